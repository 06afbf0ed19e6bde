"""Measures pdrt's f32 vector operations on a GPU, in turn with PyTorch and CuPy.

Each figure is the best of five rounds of many calls and one wait, on the host's clock, after a call
that compiles. pdrt is called from C and the peers from Python, which matters for small sizes. Peers
allocate an expression's result from their caches, as their users' code does.
"""

import argparse
import importlib
import importlib.util
import math
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch.nn import functional

ROUNDS = 5
Function = Callable[..., Any]
cupy: Any = importlib.import_module("cupy") if importlib.util.find_spec("cupy") else None


class Case(NamedTuple):
    name: str
    operation: str  # as bench_gpu_vectors takes it
    inputs: int
    moved_bytes: int  # for each element, at the least
    in_torch: Function
    in_cupy: Function | None = None
    fuses: bool = False


def triad(a: Any, b: Any, c: Any) -> Any:
    return 2 * a + 3 * b * c


def adam(w: Any, m: Any, v: Any, g: Any) -> None:
    m *= 0.9
    m += 0.1 * g
    v *= 0.999
    v += 0.001 * g * g
    w -= 0.001 * m / ((torch if isinstance(v, torch.Tensor) else cupy).sqrt(v) + 1e-8)


ADAM = "m = 0.9*m + 0.1*g; v = 0.999*v + 0.001*g*g; w = w - 0.001*m/(sqrt(v) + 1e-8)"
GELU = "y = 0.5*x*(1 + tanh(0.7978845608*(x + 0.044715*x*x*x)))"
SOFTMAX = "e = exp(x - row_max(x)); y = e / row_sum(e)"
LAYER_NORM = "d = x - row_mean(x); y = d * rsqrt(row_mean(d*d) + 1e-5)"
CASES = [
    Case("copy", "copy", 2, 8, lambda y, x: y.copy_(x), lambda y, x: cupy.copyto(y, x)),
    Case("fill", "fill", 1, 4, lambda y: y.fill_(1.5), lambda y: y.fill(1.5)),
    Case("sum", "sum", 1, 4, lambda x: x.sum().item(), lambda x: x.sum().item()),
    Case("uniform", "uniform", 1, 4, lambda y: y.uniform_()),
    Case("normal", "normal", 1, 4, lambda y: y.normal_()),
    Case("gather", "gather", 1, 16, torch.take, lambda x, ids: x.take(ids)),
    Case("2*a+3*b*c", "y = 2*a + 3*b*c", 3, 16, triad, triad, True),
    Case("Adam", ADAM, 4, 28, adam, adam, True),
    Case(
        "tanh GELU",
        GELU,
        1,
        8,
        lambda x: functional.gelu(x, approximate="tanh"),
        lambda x: 0.5 * x * (1 + cupy.tanh(0.7978845608 * (x + 0.044715 * x * x * x))),
        True,
    ),
    Case("softmax", SOFTMAX, 1, 8, lambda x: x.softmax(-1), None, True),
    Case(
        "layer norm", LAYER_NORM, 1, 8, lambda x: functional.layer_norm(x, x.shape[1:]), None, True
    ),
]


class Bench(NamedTuple):
    program: Path
    device: str
    compiles: bool

    def time_pdrt(self, operation: str, rows: int, columns: int, calls: int) -> float:
        """NaN if it fails, for the reason that it prints."""
        command = [str(self.program), operation, str(rows), str(columns), str(calls)]
        environment = {"PDRT_BACKEND": self.device, **os.environ}
        run = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=False)
        return math.nan if run.returncode else float(run.stdout)

    def time_peer(self, function: Function, arguments: list[Any], calls: int) -> float:
        def time_round(count: int) -> float:
            start = time.perf_counter()
            for _ in range(count):
                function(*arguments)
            if self.device == "cuda":
                torch.cuda.synchronize()
            return (time.perf_counter() - start) / count

        time_round(1)
        return min(time_round(calls) for _ in range(ROUNDS))

    def time_peers(self, case: Case, rows: int, columns: int, calls: int) -> list[float]:
        """PyTorch, torch.compile and CuPy, with NaN for one that does not apply."""
        tensors = [torch.rand(rows, columns, device=self.device) for _ in range(case.inputs)]
        if case.operation == "gather":
            tensors.append(torch.randint(rows * columns, (rows * columns,), device=self.device))
        times = [self.time_peer(case.in_torch, tensors, calls), math.nan, math.nan]
        if case.fuses and self.compiles:
            times[1] = self.time_peer(torch.compile(case.in_torch, dynamic=False), tensors, calls)
        if case.in_cupy and cupy and self.device == "cuda":
            function = cupy.fuse(case.in_cupy) if case.fuses else case.in_cupy
            times[2] = self.time_peer(function, [cupy.from_dlpack(x) for x in tensors], calls)
        return times


def print_row(name: str, values: list[float]) -> None:
    cells = ["" if math.isnan(value) else f"{value:.2f}" for value in values]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def print_heading(title: str, *columns: str) -> None:
    print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")


def report_vectors(bench: Bench, rows: int, columns: int, calls: int) -> list[float]:
    print_heading(f"{rows} x {columns}, us", "pdrt", "PyTorch", "compiled", "CuPy", "pdrt, GB/s")
    times = []
    for case in CASES:
        ours = bench.time_pdrt(case.operation, rows, columns, calls)
        row = [1e6 * seconds for seconds in [ours, *bench.time_peers(case, rows, columns, calls)]]
        print_row(case.name, [*row, case.moved_bytes * rows * columns / ours / 1e9])
        times.append(ours)
    return times


def report_products(bench: Bench, sizes: list[tuple[int, int]], calls: int) -> list[float]:
    print_heading("m x n x k, GFLOP/s", "pdrt", "PyTorch, without TF32")
    torch.set_float32_matmul_precision("highest")
    times = []
    for m, n in sizes:
        matrices = [torch.rand(rows, n, device=bench.device) for rows in (m, n)]
        both = [bench.time_pdrt("matmul", m, n, calls), bench.time_peer(torch.mm, matrices, calls)]
        print_row(f"{m} x {n} x {n}", [2e-9 * m * n * n / seconds for seconds in both])
        times.append(both[0])
    return times


def report_allocation(bench: Bench, calls: int) -> list[float]:
    print_heading("Allocate and free, ns", "pdrt", "cuMemAllocAsync")
    both = [bench.time_pdrt(name, 512, 512, calls) for name in ("allocate", "driver_pool")]
    print_row("1 MiB", [1e9 * seconds for seconds in both])
    return both[:1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the built bench_gpu_vectors")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="PyTorch's")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to try out the script")
    options = parser.parse_args()
    bench = Bench(options.program, options.device, compiles=not options.quick)
    if options.quick:
        times = report_vectors(bench, 4, 768, 1) + report_products(bench, [(8, 16)], 1)
    else:
        times = report_vectors(bench, 1, 1000, 2000) + report_vectors(bench, 1302, 768, 200)
        times += report_vectors(bench, 83333, 768, 20)
        times += report_products(bench, [(64, 256), (2000, 1536), (4096, 4096)], 20)
    times += report_allocation(bench, 10000)
    return int(any(math.isnan(seconds) for seconds in times))


if __name__ == "__main__":
    raise SystemExit(main())
