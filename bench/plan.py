"""Measures `pdrt plan` beside omnimalloc, on one thread each and in turn on every input.

Needs `pip install omnimalloc`. DATA is a folder with hard/, models/ and steps/, which hold CSV
files of id,lower,upper,size; without it, only generated inputs run. Times leave out reading and
writing files on both sides; pdrt's include its checker, and are those of a fresh process.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import omnimalloc
import plan_instances
from omnimalloc import _cpp as native
from omnimalloc.allocators import supermalloc
from omnimalloc.benchmark.sources import PinwheelSource, TilingSource
from omnimalloc.common.constants import DEFAULT_WORK_BUDGET
from plan_instances import CAPACITY, Buffer

SHAPES = {"straight": (0.0, 0.0), "mixed": (0.3, 0.0), "pinwheel": (1.0, 0.0), "holed": (0.3, 0.1)}


class Run(NamedTuple):
    seconds: float
    height: int | None  # None if no plan was found in time
    lower_bound: int = 0

    def excess(self, lower_bound: int) -> str:
        return "none" if self.height is None else f"{self.height / lower_bound - 1:.2%}"


def run_pdrt(program: Path, buffers: list[Buffer], *flags: str) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.csv")
        plan_instances.write(path, buffers)
        command = [str(program), "plan", str(path), "--json", "--validate", *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise RuntimeError(done.stderr)
    report = json.loads(done.stdout)
    height = report["height"] if report["validated"] else None
    return Run(report["seconds"], height, report["lower_bound"])


def allocations_of(buffers: list[Buffer]) -> list[Any]:
    return [omnimalloc.Allocation(i, b.size, b.lower, b.upper) for i, b in enumerate(buffers)]


def buffers_of(allocations: Iterable[Any]) -> list[Buffer]:
    return [Buffer(one.start, one.end, one.size) for one in allocations]


def run_peer_greedy(buffers: list[Buffer]) -> Run:
    """omnimalloc's default allocator, without the checks in Python around it."""
    allocations = allocations_of(buffers)
    start = time.perf_counter()
    placed = native.omni_place(allocations, DEFAULT_WORK_BUDGET)
    seconds = time.perf_counter() - start
    return Run(seconds, max((one.offset or 0) + one.size for one in placed))


def run_peer_search(buffers: list[Buffer], timeout: float) -> Run:
    """omnimalloc's search, aimed straight at the capacity, which its own front end cannot be.

    On one thread it tries its orderings one after another, so a poor first one would hide the rest.
    Each is run alone instead and the fastest counts, which flatters it.
    """
    allocations = allocations_of(buffers)
    best = Run(timeout, None)
    for ordering in supermalloc.DEFAULT_HEURISTICS:
        start = time.perf_counter()
        partition = native.Partition.from_allocations(allocations).reorder("".join(ordering))
        solution = native.try_solve_many(
            [partition.with_bound(CAPACITY + 1)],
            CAPACITY + 1,
            None,
            canonical=True,
            dominance=True,
            floor_inference=True,
            monotonic_floor=True,
            decompose=True,
            timeout=best.seconds,
            num_threads=1,
        )
        seconds = time.perf_counter() - start
        if solution is not None and seconds < best.seconds:
            best = Run(seconds, solution.peak)
    return best


def summarize(runs: list[Run]) -> str:
    solved = sum(run.height is not None for run in runs)
    return f"{statistics.median(run.seconds for run in runs):9.4f} s {solved:3}/{len(runs)} solved"


def compare_searches(options: argparse.Namespace, rows: dict[str, list[list[Buffer]]]) -> None:
    """Prints the median of each row, then the median over the columns of their sums."""
    flags = (f"--capacity={CAPACITY}", f"--timeout={options.timeout}s")
    ours: list[list[Run]] = []
    theirs: list[list[Run]] = []
    for name, problems in rows.items():
        ours.append([])
        theirs.append([])
        for index, buffers in enumerate(problems):
            ours[-1].append(run_pdrt(options.pdrt, buffers, *flags))
            if index < options.peer_copies:
                theirs[-1].append(run_peer_search(buffers, options.timeout))
        peer = f"   omnimalloc {summarize(theirs[-1])}" if theirs[-1] else ""
        print(f"{name:14} pdrt {summarize(ours[-1])}{peer}", flush=True)
    for name, table in (("pdrt", ours), ("omnimalloc", theirs)):
        sums = [sum(run.seconds for run in column) for column in zip(*table, strict=True)]
        if sums:
            spread = f"{min(sums):.3f} to {max(sums):.3f}"
            print(f"all rows, {name}: median {statistics.median(sums):.3f} s ({spread})")


def files_in(options: argparse.Namespace, *folders: str) -> list[Path]:
    paths = [path for name in folders for path in sorted((options.data / name).glob("*.csv"))]
    if not paths:
        raise SystemExit(f"{options.data} has no CSV files under {' or '.join(folders)}")
    return paths


def measure_hard(options: argparse.Namespace) -> None:
    rows = {}
    for path in files_in(options, "hard"):
        buffers = plan_instances.read(path)
        seeds = range(options.seed, options.seed + options.copies)
        rows[path.stem] = [plan_instances.disguise(buffers, seed) for seed in seeds]
    compare_searches(options, rows)


def measure_generated(options: argparse.Namespace) -> None:
    seeds = range(options.seed, options.seed + options.copies)
    rows = {
        f"{name} {count}": [plan_instances.tiling(count, seed, *shape) for seed in seeds]
        for count in (150, 300)
        for name, shape in SHAPES.items()
    }
    for source in (TilingSource, PinwheelSource):
        made = (source(301, capacity=CAPACITY, seed=seed).get_allocations() for seed in seeds)
        rows[source.__name__] = [buffers_of(allocations) for allocations in made]
    compare_searches(options, rows)


def measure_models(options: argparse.Namespace) -> None:
    for path in files_in(options, "models", "steps"):
        buffers = plan_instances.read(path)
        ours = min(run_pdrt(options.pdrt, buffers, "--effort=1") for _ in range(options.copies))
        line = f"{path.parent.name + '/' + path.stem:20} pdrt {ours.seconds * 1e3:6.2f} ms"
        line += f" {ours.excess(ours.lower_bound)} over"
        if options.peer_copies:
            peer = min(run_peer_greedy(buffers) for _ in range(options.peer_copies))
            line += f"   omnimalloc {peer.seconds * 1e3:7.1f} ms"
            line += f" {peer.excess(ours.lower_bound)} over   {peer.seconds / ours.seconds:.0f}x"
        print(line, flush=True)


def measure_random(options: argparse.Namespace) -> None:
    for count in (100_000, 1_000_000):
        run = run_pdrt(options.pdrt, plan_instances.scattered(count, options.seed), "--effort=1")
        print(f"{count:9} buffers  pdrt {run.seconds:.3f} s {run.excess(run.lower_bound)} over")


PARTS: dict[str, Callable[[argparse.Namespace], None]] = {
    "hard": measure_hard,
    "generated": measure_generated,
    "models": measure_models,
    "random": measure_random,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", nargs="?")
    parser.add_argument("--pdrt", type=Path, default=Path("build/release/bin/pdrt"))
    parser.add_argument("--part", choices=PARTS, action="append", help="default: all")
    parser.add_argument("--copies", type=int, default=9, help="runs of pdrt on each input")
    parser.add_argument("--peer-copies", type=int, default=3, help="how many the peer runs too")
    parser.add_argument("--timeout", type=float, default=10, help="seconds for each search")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    omnimalloc.set_max_threads(1)
    for name in options.part or PARTS:
        if options.data is None and name in ("hard", "models"):
            continue
        print(f"== {name}")
        PARTS[name](options)


if __name__ == "__main__":
    main()
