"""evaluate gives NumPy's types and values."""

import itertools
import random

import numpy as np
import pdrt
import pytest

TYPES = [np.dtype(name) for name in ("f4", "f8", "f2", "i4", "i8", "u1", "?")]
OPERATORS = ["+", "-", "*", "/", "//", "%", "<", "<=", ">", ">=", "==", "!=", "&", "|", "^"]
EXACT_FORMS = [f"({{}} {operator} {{}})" for operator in OPERATORS] + [
    *(f"{name}({{}})" for name in ("-", "~", "abs", "sign", "square", "sqrt", "floor", "ceil")),
    *(f"{name}({{}})" for name in ("round", "trunc", "isnan", "isinf", "isfinite")),
    "minimum({}, {})",
    "maximum({}, {})",
    "where({}, {}, {})",
    "({} ** 2)",
]
ROUNDED_FORMS = ["arctan2({}, {})", "(abs({}) ** 1.5)"] + [
    f"{name}({{}})"
    for name in ("exp", "expm1", "log", "log1p", "log2", "log10", "sin", "cos", "tan", "tanh")
]


def by_numpy(text, values):
    """None where NumPy refuses, or gives a type that pdrt lacks."""
    try:
        with np.errstate(all="ignore"):
            result = np.asarray(eval(text, vars(np).copy(), values))
    except (TypeError, OverflowError):
        return None
    return result if result.dtype in TYPES else None


def make_values(generator, dtype, shape):
    if dtype.kind == "b":
        return np.asarray(generator.random(shape) < 0.5)
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        low, high = (limits.min, limits.max) if generator.random() < 0.3 else (limits.min % -9, 9)
        return np.asarray(generator.integers(low, high, shape, dtype, endpoint=True))
    special = generator.choice([0, 1, -1, 0.5, 2.5, np.inf, -np.inf, np.nan], shape)
    usual = generator.normal(0, 4, shape)
    return np.where(generator.random(shape) < 0.2, special, usual).astype(dtype)


def make_strided(generator, dtype, shape):
    """An array with permuted axes, gaps and negative strides."""
    order = generator.permutation(len(shape))
    steps = generator.choice([1, 1, 1, -1, 2, -3], len(shape))
    whole = make_values(generator, dtype, [shape[i] * abs(steps[i]) for i in order])
    return whole.transpose(np.argsort(order))[(*(slice(None, None, step) for step in steps), ...)]


def make_operand(generator, shape):
    """An array that broadcasts to the shape, or now and then a NumPy scalar."""
    dtype = generator.choice(TYPES)
    if generator.random() < 0.1:
        return make_values(generator, dtype, ())[()]
    kept = shape[generator.integers(len(shape) + 1) :] if generator.random() < 0.3 else shape
    own = [1 if generator.random() < 0.15 else size for size in kept]
    array = make_strided(generator, dtype, own)
    return np.broadcast_to(array, kept) if generator.random() < 0.1 else array


def make_text(chooser, values, depth):
    while depth:
        form = chooser.choice(EXACT_FORMS)
        parts = [make_text(chooser, values, chooser.randrange(depth)) for _ in range(3)]
        if form.count("{}") > 1 and chooser.random() < 0.3:
            parts[chooser.randrange(2)] = chooser.choice(["2", "0", "1.5", "integer", "real"])
        text = form.format(*parts)
        if by_numpy(text, values) is not None:
            return text
    return chooser.choice("abc")


@pytest.mark.parametrize("seed", range(8))
def test_random_expressions_over_random_types_shapes_and_strides(seed):
    generator, chooser = np.random.default_rng(seed), random.Random(seed)
    for _ in range(200):
        shape = list(
            generator.choice([0, 1, 2, 3, 5, 7], chooser.randrange(4), p=[0.05] + [0.19] * 5)
        )
        shape += chooser.choice([[], [4], [37], [130]])
        values = {name: make_operand(generator, shape) for name in "abc"}
        values |= {"integer": chooser.randrange(-3, 200), "real": chooser.uniform(-2, 2)}
        text = make_text(chooser, values, 4)
        expected = by_numpy(text, values)
        context = f"{text} with { {name: np.asarray(v).dtype for name, v in values.items()} }"
        np.testing.assert_array_equal(pdrt.evaluate(text, values), expected, context, strict=True)

        wide = generator.choice(
            [t for t in TYPES[:2] + TYPES[3:] if np.can_cast(expected.dtype, t, "same_kind")]
        )
        out = make_strided(generator, wide, shape)
        pdrt.evaluate(text, values, out)
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(
                out, np.broadcast_to(expected.astype(wide), shape), context
            )


@pytest.mark.parametrize("form", EXACT_FORMS + ROUNDED_FORMS)
def test_each_function_on_each_pair_of_types(form):
    generator = np.random.default_rng(1)
    text = form.format("a", "b", "a")
    for first, second in itertools.product(TYPES, TYPES if form.count("{}") > 1 else TYPES[:1]):
        values = {"a": make_values(generator, first, 70), "b": make_values(generator, second, 70)}
        expected = by_numpy(text, values)
        if expected is None:
            continue
        result = pdrt.evaluate(text, values)
        context = f"{first} and {second}"
        if form in EXACT_FORMS:
            np.testing.assert_array_equal(result, expected, context, strict=True)
        else:
            tolerance = 8 * np.finfo(expected.dtype).eps
            np.testing.assert_allclose(
                result, expected, tolerance, 1e-30, err_msg=context, strict=True
            )


@pytest.mark.parametrize(
    "text", ["sum(a)", "min(a)", "max(a)", "mean(a)", "argmin(a)", "argmax(a)"]
)
@pytest.mark.parametrize("dtype", ["f8", "i4"])
def test_reductions_see_the_logical_order(text, dtype):
    a = np.random.default_rng(2).integers(-1000, 1000, (5, 6, 70)).astype(dtype)
    for view in (a, a.T, a[::-1, :, ::3]):
        expected = by_numpy(text, {"a": view})
        np.testing.assert_array_equal(pdrt.evaluate(text, {"a": view}), expected, strict=True)
