"""How evaluate finds its variables, stores its result and fails."""

import sys
import weakref
from collections import ChainMap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pdrt
import pytest
from numpy.testing import assert_array_equal

offset = 100
scale = 1000


def test_names_come_from_the_callers_locals_and_then_its_globals():
    x, scale = np.arange(3), 2
    assert_array_equal(pdrt.evaluate("x*scale + offset"), x * scale + offset)


def test_any_mapping_replaces_the_locals():
    x = np.arange(3)
    assert_array_equal(pdrt.evaluate("y + offset", ChainMap({}, {"y": x})), [100, 101, 102])
    with pytest.raises(KeyError, match="'x' has no value"):
        pdrt.evaluate("x", local_dict={})


def test_the_callers_variables_are_neither_kept_nor_changed():
    x = np.arange(3)
    alive = weakref.ref(x)
    pdrt.evaluate("x + 1")
    del x
    assert alive() is None

    class Body:
        y = np.arange(3)
        z = pdrt.evaluate("y + 1")

    assert_array_equal(Body.z, Body.y + 1)


@pytest.mark.parametrize(
    ("factor", "dtype"),
    [
        (2.0, "f4"),
        (2, "f4"),
        (np.float64(2), "f8"),
        (np.array(2.0), "f8"),
        (np.int64(2), "f8"),
        ([2.0], "f8"),
    ],
)
def test_only_python_numbers_are_weak(factor, dtype):
    result = pdrt.evaluate("x * factor", {"x": np.ones(2, "f4"), "factor": factor})
    assert_array_equal(result, np.full(2, 2, dtype), strict=True)


def test_numbers_alone_give_an_array_of_no_dimensions():
    assert_array_equal(pdrt.evaluate("1 + k/2", {"k": 3}), np.array(2.5), strict=True)


def test_temporaries_are_allowed_but_inputs_are_never_assigned():
    x = np.arange(3.0)
    assert_array_equal(pdrt.evaluate("t = x + 1; t*t"), [1, 4, 9])
    with pytest.raises(ValueError, match="assigns its input 'x'"):
        pdrt.evaluate("x = x + 1; x")
    with pytest.raises(SyntaxError, match="bare expression"):
        pdrt.evaluate("y = x")
    assert_array_equal(x, [0, 1, 2])


def unaligned(values):
    array = np.zeros(8 * len(values) + 1, "u1")[1:].view("f8")
    array[:] = values
    return array


def field_of_records(values):
    records = np.zeros(len(values), [("value", "f8"), ("flag", "u1")])
    records["value"] = values
    return records["value"]


@pytest.mark.parametrize(
    "make", [unaligned, field_of_records, lambda values: np.array(values, ">f8")]
)
def test_memory_that_pdrt_cannot_address_is_copied(make):
    out = make([0, 0, 0])
    assert pdrt.evaluate("x * 2", {"x": make([1, 2, 3])}, out=out) is out
    assert_array_equal(out, [2, 4, 6])


def test_the_result_lies_in_memory_as_its_inputs_do():
    x = np.arange(24.0).reshape(2, 3, 4).transpose(2, 0, 1)
    row = np.arange(3)
    result = pdrt.evaluate("x + row")
    assert_array_equal(result, x + row)
    assert result.strides == x.strides
    assert_array_equal(pdrt.evaluate("x + col()"), x + row)
    assert_array_equal(pdrt.evaluate("x - row_max(x)"), x - x.max(-1, keepdims=True))


def test_more_dimensions_than_the_limit_are_refused():
    x = np.arange(256).reshape((2,) * 8)
    assert_array_equal(pdrt.evaluate("x - y", {"x": x, "y": x.T}), x - x.T)
    with pytest.raises(pdrt.LimitExceededError, match="9 dimensions"):
        pdrt.evaluate("x", {"x": x[None]})


@pytest.mark.parametrize("target", ["?", "u1", "u4", "i2", "i4", "i8", "f2", "f4", "f8", "c16"])
@pytest.mark.parametrize("source", ["?", "u1", "i4", "i8", "f2", "f4", "f8"])
def test_out_follows_the_same_kind_rule(source, target):
    x, out = np.array([0, 1, 200]).astype(source), np.zeros(3, target)
    if np.can_cast(source, target, "same_kind"):
        assert_array_equal(pdrt.evaluate("x", out=out), x.astype(target))
        return
    with pytest.raises(TypeError):
        pdrt.evaluate("x", out=out)
    assert not out.any()


@pytest.mark.parametrize("size", [10, 300_000])
def test_an_input_that_overlaps_out_is_read_first(size):
    x = np.arange(size) ** 2
    expected = x.copy()
    expected[1:] = expected[:-1] + 1
    pdrt.evaluate("y + 1", {"y": x[:-1]}, x[1:])
    assert_array_equal(x, expected)
    pdrt.evaluate("y", {"y": x[::-1]}, x)
    assert_array_equal(x, expected[::-1])


@pytest.mark.parametrize(
    "out", [np.zeros(4), np.broadcast_to(np.zeros(1), 3), [0.0] * 3, np.float64(0), 0.0]
)
def test_an_out_that_cannot_take_the_result_is_refused(out):
    with pytest.raises(pdrt.Error):
        pdrt.evaluate("x + 1", {"x": np.ones(3)}, out)
    assert not np.any(out)


@pytest.mark.parametrize(
    ("text", "x", "error", "words"),
    [
        ("x + 1", np.ones(2, "i2"), TypeError, "'x' is int16"),
        ("x + 1", 1j, TypeError, "complex128"),
        ("x + 1", "text", TypeError, "'x' is <U4"),
        ("x + 1", np.ma.masked_array([1, 2], [0, 1]), TypeError, "mask"),
        ("arcsinh(x)", 1.0, pdrt.Error, "arcsinh"),
        ("x +* 1", 1.0, SyntaxError, "column 4"),
        ("x + 300", np.ones(2, "u1"), OverflowError, "300"),
        ("x + 1", 2**64, OverflowError, "i64"),
        ("x < x", b"text", TypeError, "string of bytes"),
        ("x\0 + 1", 1.0, ValueError, "null"),
        (b"x", 1.0, TypeError, "str"),
    ],
)
def test_what_pdrt_lacks_is_named(text, x, error, words):
    with pytest.raises(error, match=words):
        pdrt.evaluate(text, {"x": x})


def test_a_vector_among_the_inputs_gives_a_vector():
    values = {"v": pdrt.Vector(3, device=pdrt.Device("cpu")).sequence(), "x": np.ones(3, "f4")}
    result = pdrt.evaluate("v + x", values)
    assert isinstance(result, pdrt.Vector)
    assert_array_equal(result.numpy(), [1, 2, 3])


def test_compiled_texts_are_kept_up_to_a_bound():
    texts = [f"x + {number}" for number in range(2000)]
    before = sys.getrefcount(texts[0])
    for number, text in enumerate(texts):
        assert pdrt.evaluate(text, {"x": 1}) == number + 1
    counts = sys.getrefcount(texts[0]), sys.getrefcount(texts[-2])
    assert counts == (before, before + 1)


def test_calls_leak_neither_references_nor_memory():
    x, cpu = np.ones(100), pdrt.Device("cpu")
    values = {"x": x, "bad": 1j}
    before = sys.getrefcount(x), cpu.memory_statistics().live
    for _ in range(100):
        pdrt.evaluate("x + 1", values)
        pdrt.evaluate("x + 1", values, x)
        with pytest.raises(TypeError):
            pdrt.evaluate("x + bad", values)
    assert (sys.getrefcount(x), cpu.memory_statistics().live) == before


def test_threads_get_their_own_results():
    def work(k):
        x = np.arange(1000 * k)
        return all((pdrt.evaluate("x * k", {"x": x, "k": k}) == x * k).all() for _ in range(50))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(1, 40, 3)))
