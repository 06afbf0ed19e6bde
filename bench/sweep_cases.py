"""The cases of sweep.py, in groups. A group yields each case's name and a function to make it."""

import itertools
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from vectors_harness import Job, empty, placed

# isort: split
import ml_dtypes  # noqa: F401 (gives NumPy a bfloat16)
import numpy as np

FLOATS = {"f32": "float32", "f64": "float64", "f16": "float16", "bf16": "bfloat16"}
INTEGERS = {"i32": "int32", "i64": "int64", "u8": "uint8"}
NUMBERS = FLOATS | INTEGERS
TYPES = NUMBERS | {"bool": "bool"}
WIDTHS = (1, 3, 10, 100, 768, 100_000)


@dataclass
class Case:
    ours: Job
    peers: dict[str, Callable[[], Any]]
    output: Any
    # What has to agree, from what NumPy returned or, for pdrt, None. Random numbers have none.
    outcome: Callable[[Any], Any] | None


Cases = Iterator[tuple[str, Callable[[], Case]]]


@lru_cache(maxsize=24)
def values(size: int, kind: str, seed: int = 0) -> Any:
    """Floats from 0.5 to 2, integers from 1 to 99, or bools."""
    unit = np.random.default_rng(seed).random(size)
    if kind == "bool":
        return placed(unit < 0.5)
    return placed(0.5 + 1.5 * unit if kind in FLOATS else 1 + 99 * unit, TYPES[kind])


@lru_cache(maxsize=24)
def output(shape: Any, dtype: Any) -> Any:
    return empty(shape, dtype)


def writing(what: str, y: Any, theirs: Callable[[], Any], **arguments: Any) -> Case:
    def outcome(made: Any) -> Any:
        return (y if made is None else made).reshape(-1)[:: y.size // 1000 | 1]

    return Case(Job(what, y=y, **arguments), {"numpy": theirs}, y, outcome)


def applying(text: str, function: Any, *inputs: Any) -> Case:
    """`function` is NumPy's form of `text`, whose inputs are a, b and c."""
    model = function(*inputs)
    y = output(model.shape, model.dtype)
    theirs = partial(function, *inputs, **({"out": y} if isinstance(function, np.ufunc) else {}))
    return writing(f"y = {text}", y, theirs, **dict(zip("abc", inputs, strict=False)))


OPERATORS = [
    *(("a + b", np.add, NUMBERS), ("a - b", np.subtract, NUMBERS), ("a * b", np.multiply, NUMBERS)),
    *(
        ("a / b", np.divide, FLOATS),
        ("a // b", np.floor_divide, NUMBERS),
        ("a % b", np.mod, NUMBERS),
    ),
    *(("a ** b", np.power, NUMBERS), ("a < b", np.less, NUMBERS), ("a == b", np.equal, TYPES)),
    *(("a & b", np.bitwise_and, [*INTEGERS, "bool"]), ("~a", np.invert, [*INTEGERS, "bool"])),
    *(("-a", np.negative, NUMBERS), ("abs(a)", np.abs, NUMBERS), ("sign(a)", np.sign, NUMBERS)),
    *(("maximum(a, b)", np.maximum, NUMBERS), ("arctan2(a, b)", np.arctan2, FLOATS)),
    *(("round(a)", np.rint, FLOATS), ("a ** 3", lambda a: a**3, NUMBERS)),
    *(
        ("a // 7", lambda a: a // 7, NUMBERS),
        ("where(a < b, a, b)", lambda a, b: np.where(a < b, a, b), NUMBERS),
    ),
]
FUNCTIONS = "sqrt exp expm1 log log1p log2 log10 sin cos tan tanh floor isnan isfinite reciprocal"


def elementwise(size: int) -> Cases:
    def make(text: str, function: Any, kind: str) -> Case:
        arity = 2 if "b" in text.replace("abs", "").replace("bool", "") else 1
        return applying(text, function, *(values(size, kind, seed) for seed in range(arity)))

    functions = [(f"{name}(a)", getattr(np, name), FLOATS) for name in FUNCTIONS.split()]
    for text, function, kinds in OPERATORS + functions:
        for kind in kinds:
            yield f"{text}, {kind}", partial(make, text, function, kind)

    def cast(source: str, target: str) -> Case:
        a, y = values(size, source), output(size, TYPES[target])
        return writing(f"y = {target}(a)", y, partial(np.copyto, y, a, "unsafe"), a=a)

    for source, target in itertools.permutations(TYPES, 2):
        yield f"{target}(a), {source}", partial(cast, source, target)


def reducing(operation: str, x: Any) -> Case:
    method = operation.removeprefix("abs_")
    options = {"dtype": "float32"} if method == "sum" and x.itemsize == 2 else {}
    ours = Job(operation, x=x)

    def theirs() -> Any:
        return getattr(x if method == operation else np.abs(x), method)(**options)

    return Case(
        ours, {"numpy": theirs}, np.zeros(1), lambda got: ours.result() if got is None else got
    )


def operation_case(operation: str, size: int, kind: str) -> Case:
    x, y, generator = values(size, kind), output(size, TYPES[kind]), np.random.default_rng(0)
    if operation == "fill":
        return writing(operation, y, partial(y.fill, 1), value=True)
    if operation == "copy":
        return writing(operation, y, partial(np.copyto, y, x), x=x)
    if operation == "sequence":
        return writing(operation, y, partial(np.arange, size, dtype=y.dtype))
    if operation == "equal":
        y = output(size, "bool")
        return writing(operation, y, partial(np.equal, x, x.dtype.type(1), y), x=x, value=1)
    if operation == "integers":
        draw = partial(generator.integers, 2, size=size, dtype=y.dtype)
        return Case(Job(operation, y=y, classes=2), {"numpy": draw}, y, None)
    if operation in ("uniform", "normal"):
        method: Any = generator.random if operation == "uniform" else generator.standard_normal
        return Case(Job(operation, y=y), {"numpy": partial(method, dtype=y.dtype, out=y)}, y, None)
    return reducing(operation, x)


def named(size: int) -> Cases:
    operations: dict[str, Any] = dict.fromkeys(
        ["fill", "copy", "equal", "sum", "min", "max"], TYPES
    )
    operations |= dict.fromkeys(["abs_sum", "abs_max", "argmin", "argmax"], NUMBERS)
    operations |= dict.fromkeys(["uniform", "normal", "sequence"], ("f32", "f64"))
    operations |= {"sequence": ["f32", "f64", "i32", "i64"], "integers": [*INTEGERS, "bool"]}
    for operation, kinds in operations.items():
        for kind in kinds:
            yield f"{operation}, {kind}", partial(operation_case, operation, size, kind)


def matrix(size: int, width: int, kind: str, seed: int = 0) -> Any:
    return values(size, kind, seed)[: size // width * width].reshape(-1, width)


def indexed_case(operation: str, x: Any) -> Case:
    ids = placed(np.random.default_rng(0).integers(len(x), size=len(x)))
    y = output(x.shape, x.dtype)
    y.fill(0)
    theirs = {
        "gather": partial(x.take, ids, 0, y, "wrap"),
        "scatter": partial(y.__setitem__, ids, x),
        "scatter_add": partial(np.add.at, y, ids, x),
    }
    return writing(operation, y, theirs[operation], x=x, ids=ids)


def rows(size: int) -> Cases:
    reductions: dict[str, Callable[[Any], Any]] = {
        "row_sum(a)": lambda a: a.sum(1, keepdims=True),
        "row_max(a)": lambda a: a.max(1, keepdims=True),
        "row_argmax(a)": lambda a: a.argmax(1, keepdims=True),
        "col_sum(a)": lambda a: a.sum(0),
        "a - row_max(a)": lambda a: a - a.max(1, keepdims=True),
    }
    for width, kind in itertools.product(WIDTHS, ["f32", "f64", "i32"]):
        if width > size:
            continue
        a, b = matrix(size, width, kind), values(size, kind, 1)
        suffix = f"{width} columns, {kind}"
        for text, function in reductions.items():
            yield f"{text}, {suffix}", partial(applying, text, function, a)
        for name, other in {"row": b[:width], "column": b[: len(a), None]}.items():
            yield f"a + {name}, {suffix}", partial(applying, "a + b", np.add, a, other)
        for operation in ("gather", "scatter", "scatter_add"):
            yield (
                f"{operation}, {suffix}",
                partial(indexed_case, operation, a if width > 1 else a[:, 0]),
            )


def views(size: int) -> Cases:
    side = int(size**0.5)
    cuts: dict[str, Callable[[Any], Any]] = {
        "unaligned": lambda a: a[1 : size + 1],
        "reversed": lambda a: a[:size][::-1],
        "every other": lambda a: a[::2],
        "transposed": lambda a: a[: side * side].reshape(side, side).T,
        "half of each row": lambda a: a[: 2 * side * side].reshape(side, -1)[:, :side],
        "2 of 4 columns": lambda a: a[: size // 2 * 4].reshape(-1, 4)[:, :2],
    }
    for (name, cut), kind in itertools.product(cuts.items(), ["f32", "f64", "u8"]):
        a = cut(values(2 * size, kind))
        b = values(size, kind, 1)[: a.size].reshape(a.shape)
        yield f"a + b, a {name}, {kind}", partial(applying, "a + b", np.add, a, b)


def products(size: int) -> Cases:
    def make(batch: int, m: int, k: int, n: int, kind: str) -> Case:
        a = values(batch * m * k, kind).reshape(batch, m, k)
        b = values(batch * k * n, kind, 1).reshape(batch, k, n)
        y = output((batch, m, n), TYPES[kind])
        return writing("matmul", y, partial(np.matmul, a, b, y), a=a, b=b)

    side = int(size**0.5)
    shapes = [(1, side, side, side), (1, 1, side, side), (1, side, side, 1), (1, side, 8, side)]
    shapes += [(1, 8, side, 8), *((size // n**2 + 1, n, n, n) for n in (4, 16))]
    for shape, kind in itertools.product(shapes, ["f32", "f64"]):
        yield "{} of {}x{}x{}, {}".format(*shape, kind), partial(make, *shape, kind)


def random_text(chooser: random.Random, depth: int) -> str:
    """An expression that is smooth and stays in range, so that contenders can be compared."""
    if depth == 0:
        return chooser.choice("abc")
    left, right = (random_text(chooser, chooser.randrange(depth)) for _ in range(2))
    forms = ["({0} + {1})", "({0} - {1})", "({0} * {1})"] * 3
    forms += [
        "({0} / (1 + abs({1})))",
        "({0} * 3 + {1})",
        "sqrt(abs({0}))",
        "tanh({0})",
        "sin({0})",
    ]
    forms += ["exp(-abs({0}))", "log(1 + {0}**2)", "where(a < b, {0}, {1})"]
    return chooser.choice(forms).format(left, right)


def seeded(size: int) -> Cases:
    import numexpr
    import torch

    def make(text: str, kind: str) -> Case:
        arrays = {name: values(size, kind, i) for i, name in enumerate("abc")}
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        code, y = compile(text, "expression", "eval"), output(size, TYPES[kind])
        used = {name: array for name, array in arrays.items() if name in code.co_names}
        case = writing(f"y = {text}", y, partial(eval, code, dict(vars(np)), arrays), **used)
        case.peers["numexpr"] = partial(numexpr.evaluate, text, used, out=y)
        case.peers["torch"] = partial(eval, code, dict(vars(torch)), tensors)
        return case

    for seed in range(24):
        text, kind = random_text(random.Random(seed), 3 + seed % 4), ("f32", "f32", "f64")[seed % 3]
        yield f"{text}, {kind}", partial(make, text, kind)


GROUPS = {group.__name__: group for group in (elementwise, named, rows, views, products, seeded)}
