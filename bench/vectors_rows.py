"""The operations that vectors.py times, each as pdrt and as every peer that has a way to do it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from vectors_harness import HISTOGRAM_BINS, Job, empty, placed

# isort: split
import numexpr
import numpy as np
import torch
import vectors_numba as jit
from torch import from_numpy as tensor

COLUMNS = 768
aten = torch.ops.aten
generator = np.random.default_rng(0)


@dataclass
class Row:
    ours: Job
    peers: dict[str, Callable[[], Any]]
    # What has to agree, from a contender's name and what its call returned.
    outcome: Callable[[str, Any], Any]
    loop: tuple[str, list[Any]] | None = None
    reset: Callable[[], Any] = field(default=lambda: None)
    tolerance: float = 1e-4


@cache
def arrays(size: int) -> list[Any]:
    """Three inputs of normal variates, and three arrays to write."""
    made = [empty(size) for _ in range(6)]
    for seed, array in enumerate(made):
        Job("normal", y=array)(1 + seed if seed < 3 else 1)
    return made


def writing(y: Any, ours: Job, loop: Any = None, **peers: Callable[[], Any]) -> Row:
    return Row(ours, peers, lambda *_: sample(y), loop, reset=lambda: sample(y).fill(1))


def sample(array: Any) -> Any:
    """All of a short array, and a million elements from all over a long one."""
    return array.reshape(-1)[:: array.size // 1_000_000 | 1]


def evaluator(text: str, out: Any, **names: Any) -> Callable[[], Any]:
    names = {k: v if isinstance(v, np.ndarray) else np.float32(v) for k, v in names.items()}
    return lambda: numexpr.evaluate(text, names, out=out)


def drawing(y: Any, ours: Job, **peers: Callable[[], Any]) -> Row:
    row = writing(y, ours, **peers)
    row.outcome = lambda *_: [sample(y).mean(), sample(y).std()]
    row.tolerance = 8 / sample(y).size ** 0.5
    return row


def uniform(size: int) -> Row:
    y = arrays(size)[3]
    return drawing(
        y,
        Job("uniform", y=y),
        numpy=lambda: generator.random(out=y, dtype=np.float32),
        torch=tensor(y).uniform_,
        numba=lambda: jit.uniform(y),
    )


def normal(size: int) -> Row:
    y = arrays(size)[3]
    return drawing(
        y,
        Job("normal", y=y),
        numpy=lambda: generator.standard_normal(out=y, dtype=np.float32),
        torch=tensor(y).normal_,
        numba=lambda: jit.normal(y),
    )


def gelu(size: int) -> Row:
    x, y = arrays(size)[2:4]
    tx, ty = tensor(x), tensor(y)
    ours = Job("y = 0.5 * x * (1 + tanh(0.7978845608 * (x + 0.044715 * x**3)))", y=y, x=x)
    return writing(
        y,
        ours,
        numpy=lambda: np.multiply(
            0.5 * x, 1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x)), y
        ),
        numexpr=evaluator(
            "h * x * (1 + tanh(k * (x + c * x**3)))", y, x=x, h=0.5, k=0.7978845608, c=0.044715
        ),
        torch=lambda: aten.gelu.out(tx, approximate="tanh", out=ty),
        numba=lambda: jit.gelu(y, x),
    )


def histogram(size: int) -> Row:
    x = arrays(size)[0]
    bits, ours = x.view(np.uint32), Job("histogram", x=x)

    def outcome(name: str, counts: Any) -> Any:
        if name == "pdrt":
            return ours.histogram().reshape(2, HISTOGRAM_BINS)[:, 896 : 896 + 254]
        return counts.reshape(2, 256)[:, 1:255]

    peers = {
        "numpy": lambda: np.bincount(bits >> 23, minlength=512),
        "numba": lambda: jit.histogram(bits),
    }
    return Row(ours, peers, outcome, tolerance=0)


def matrices(size: int) -> list[Any]:
    rows = size // COLUMNS
    return [array[: rows * COLUMNS].reshape(rows, COLUMNS) for array in arrays(size)[2:4]]


def layer_norm(size: int) -> Row:
    x, y = matrices(size)
    gain, bias = (placed(array[:COLUMNS]) for array in arrays(size)[:2])
    text = "d = x - row_mean(x); y = d * rsqrt(row_mean(d * d) + 1e-5) * gain + bias"
    tx, affine = tensor(x), (tensor(gain), tensor(bias))

    def with_numpy() -> None:
        np.subtract(x, x.mean(1, keepdims=True), y)
        np.divide(y, np.sqrt(np.vecdot(y, y)[:, None] / COLUMNS + 1e-5), y)
        np.add(np.multiply(y, gain, y), bias, y)

    row = writing(
        y,
        Job(text, x=x, y=y, gain=gain, bias=bias),
        numpy=with_numpy,
        torch=lambda: torch.layer_norm(tx, (COLUMNS,), *affine),
        numba=lambda: jit.layer_norm(y, x, gain, bias),
    )
    row.outcome = lambda name, made: sample(made.numpy() if name == "torch" else y)
    return row


def softmax(size: int) -> Row:
    x, y = matrices(size)
    tx, ty = tensor(x), tensor(y)

    def with_numpy() -> None:
        np.exp(np.subtract(x, x.max(1, keepdims=True), y), y)
        np.divide(y, y.sum(1, keepdims=True), y)

    ours = Job("e = exp(x - row_max(x)); y = e / row_sum(e)", x=x, y=y)
    row = writing(y, ours, numpy=with_numpy, torch=lambda: aten._softmax.out(tx, 1, False, out=ty))
    row.tolerance = 1e-6
    return row


def gather(size: int) -> Row:
    x, y = arrays(size)[2:4]
    ids = empty(size, "int64")
    Job("integers", y=ids, classes=size)()
    tx, ty, tids = tensor(x), tensor(y), tensor(ids)
    return writing(
        y,
        Job("gather", y=y, x=x, ids=ids),
        numpy=lambda: x.take(ids, out=y, mode="wrap"),
        torch=lambda: torch.gather(tx, 0, tids, out=ty),
        numba=lambda: jit.gather(y, x, ids),
    )


def arithmetic(size: int) -> Row:
    a, b, c, y = arrays(size)[:4]
    ta, tb, tc, ty = map(tensor, (a, b, c, y))
    return writing(
        y,
        Job("y = 2*a + 3*b*c", y=y, a=a, b=b, c=c),
        ("three_to_one", [y, a, b, c]),
        numpy=lambda: np.add(2 * a, 3 * b * c, y),
        numexpr=evaluator("2*a + 3*b*c", y, a=a, b=b, c=c),
        torch=lambda: torch.mul(ta, 2, out=ty).addcmul_(tb, tc, value=3),
        numba=lambda: jit.arithmetic(y, a, b, c),
    )


def adam(size: int) -> Row:
    """A late step, where the corrections for bias have reached 1."""
    g, w, m, v = arrays(size)[2:]
    v.fill(1)
    text = "m = 0.9*m + 0.1*g; v = 0.999*v + 0.001*g*g; w -= 0.001*m / (sqrt(v) + 1e-8)"
    passes = [
        evaluator("k*m + r*g", m, m=m, g=g, k=0.9, r=0.1),
        evaluator("k*v + r*g*g", v, v=v, g=g, k=0.999, r=0.001),
        evaluator("w - r*m / (sqrt(v) + e)", w, w=w, m=m, v=v, r=0.001, e=1e-8),
    ]
    lists = [*([tensor(array)] for array in (w, g, m, v)), [], [torch.tensor(1e6)]]
    settings = {"lr": 0.001, "beta1": 0.9, "beta2": 0.999, "weight_decay": 0.0, "eps": 1e-8}

    def with_numpy() -> None:
        np.add(0.9 * m, 0.1 * g, m)
        np.add(0.999 * v, 0.001 * g * g, v)
        np.subtract(w, 0.001 * m / (np.sqrt(v) + 1e-8), w)

    peers: dict[str, Callable[[], Any]] = {
        "numpy": with_numpy,
        "numexpr": lambda: [one() for one in passes],
        "torch": lambda: torch._fused_adam_(*lists, **settings, amsgrad=False, maximize=False),
        "numba": lambda: jit.adam(w, m, v, g),
    }
    return Row(
        Job(text, w=w, m=m, v=v, g=g),
        peers,
        lambda *_: [sample(array) for array in (w, m, v)],
        ("update_three", [w, m, v, g]),
        lambda: [sample(array).fill(1) for array in (w, m, v)],
        1e-6,
    )


def sigmoid(size: int) -> Row:
    x, y = arrays(size)[2:4]
    tx, ty = tensor(x), tensor(y)
    return writing(
        y,
        Job("y = sigmoid(x)", y=y, x=x),
        numpy=lambda: np.divide(1, 1 + np.exp(-x), y),
        numexpr=evaluator("1 / (1 + exp(-x))", y, x=x),
        torch=lambda: torch.sigmoid(tx, out=ty),
    )


def fill(size: int) -> Row:
    y = arrays(size)[3]
    ty = tensor(y)
    return writing(
        y,
        Job("fill", y=y, value=1.5),
        ("write", [y]),
        numpy=lambda: y.fill(1.5),
        torch=lambda: ty.fill_(1.5),
        numba=lambda: jit.fill(y),
    )


def reducing(operation: str, x: Any, scale: float, **peers: Callable[[], Any]) -> Row:
    """The peers sum in f32, so their error is judged against `scale`."""
    ours = Job(operation, x=x)
    return Row(
        ours,
        peers,
        lambda name, got: (ours.result() if name == "pdrt" else float(got)) / scale,
        ("read", [x]),
        tolerance=2e-2 if operation == "abs_sum" else 1e-3,
    )


def total(size: int) -> Row:
    x = arrays(size)[0]
    return reducing(
        "sum", x, size**0.5, numpy=x.sum, torch=tensor(x).sum, numba=lambda: jit.total(x)
    )


def absolute_total(size: int) -> Row:
    x = arrays(size)[0]
    return reducing(
        "abs_sum",
        x,
        size,
        numpy=lambda: np.abs(x).sum(),
        torch=lambda: tensor(x).abs().sum(),
        numba=lambda: jit.absolute_total(x),
    )


def maximum(size: int) -> Row:
    x = arrays(size)[0]
    return reducing("max", x, 1, numpy=x.max, torch=tensor(x).amax)


def axpy(size: int) -> Row:
    x, y = arrays(size)[2:4]
    tx, ty = tensor(x), tensor(y)
    return writing(
        y,
        Job("y += 0.5 * x", y=y, x=x),
        ("update", [y, x]),
        numpy=lambda: np.add(y, 0.5 * x, y),
        numexpr=evaluator("y + h * x", y, y=y, x=x, h=0.5),
        torch=lambda: ty.add_(tx, alpha=0.5),
        numba=lambda: jit.axpy(y, x),
    )


ROWS: dict[str, Callable[[int], Row]] = {
    "uniform": uniform,
    "normal": normal,
    "gelu": gelu,
    "histogram": histogram,
    "layer_norm": layer_norm,
    "softmax": softmax,
    "gather": gather,
    "2a+3bc": arithmetic,
    "adam": adam,
    "sigmoid": sigmoid,
    "fill": fill,
    "sum": total,
    "abs_sum": absolute_total,
    "max": maximum,
    "axpy": axpy,
}
