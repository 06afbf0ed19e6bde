"""Scopes, sequences and programs, on the device that PDRT_BACKEND selects."""

import numpy as np
import pdrt
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def scope_of(**arrays):
    scope = pdrt.Scope()
    for name, array in arrays.items():
        scope[name] = pdrt.array(array)
    return scope


def test_a_child_shadows_its_parent_and_is_hidden_from_it():
    parent = scope_of(a=[1], b=[2])
    child = pdrt.Scope(parent)
    child["a"] = child["c"] = pdrt.array([3])
    assert [child[name].get(0) for name in "abc"] == [3, 2, 3]
    assert "b" in child and "c" not in parent
    with pytest.raises(KeyError, match="'b'"):
        del child["b"]
    with pytest.raises(pdrt.AlreadyExistsError):
        child.rename("a", "c")
    del child["a"]
    child.rename("c", "d")
    assert (child.names(), child["a"].get(0)) == (["d"], 1)
    parent.delete_children()
    assert "d" not in child


def test_sequences_are_sliced_pooled_and_padded():
    lod = pdrt.Lod([[0, 1, 3], np.array([0, 2, 2, 5])])
    rows = pdrt.Vector((5, 1)).sequence().with_lod(lod)
    assert (rows.lod, lod.rows, lod.longest(1), rows.with_lod(None).lod) == (lod, 5, 3, None)
    assert rows.slice_sequences(1, 1).lod.levels == [[0, 2], [0, 0, 3]]
    pooled = pdrt.Vector((3, 1))
    for pooling, expected in dict(sum=[1, 0, 9], mean=[0.5, 0, 3], max=[1, 0, 4]).items():
        pdrt.pool(pooled, rows, pooling, level=1)
        assert_array_equal(pooled.reshape(3), expected)
    ids = pdrt.Vector(5, "i64")
    assert_array_equal(lod.positions(ids, 1), [0, 1, 0, 1, 2])
    assert_array_equal(lod.sequence_ids(ids, 1), [0, 0, 2, 2, 2])
    assert_array_equal(lod.unpad_ids(ids, 4), [0, 1, 4, 5, 6])
    assert_array_equal(lod.pad_ids(pdrt.Vector((2, 3), "i64"), 9), [[0, 1, 9], [2, 3, 4]])


@pytest.mark.parametrize("levels", [[], [[]], [[1, 2]], [[0, 2, 1]], [[0, 2], [0, 5]]])
def test_bad_offsets_are_refused(levels):
    with pytest.raises(pdrt.Error):
        pdrt.Lod(levels)


@pytest.mark.parametrize("mode", ["plan", "collect", "keep"])
def test_a_program_runs_at_any_batch_size(mode):
    table, w = np.random.default_rng(0).normal(size=(2, 6, 6)).astype("f4")
    program = pdrt.Program(mode=mode)
    program.input("ids", "i64", "batch")
    program.persistent("table, w runs")
    program.scalar("scale")
    program.gather("x", "table", "ids")
    program.matmul("h", "x", "w", transpose_b=True, alpha=2)
    program.reshape("pairs", "h", "batch, 2, 3")
    program.transpose("swapped", "pairs", (0, 2, 1))
    program.expr("y = tanh(z) * scale", "z=swapped")
    program.expr("runs = runs + 1")
    program.fetch("y")
    scope = scope_of(table=table, w=w, runs=[0])
    results = []
    for ids in ([1, 4], [5, 0, 2, 2]):
        scope["ids"] = pdrt.array(ids)
        program.run(scope, {"scale": 3})
        results.append((ids, scope["y"]))
    for ids, y in results:
        expected = 3 * np.tanh(2 * table[ids] @ w.T).reshape(-1, 2, 3).swapaxes(1, 2)
        assert_allclose(y.numpy(), expected, atol=1e-5)
    assert scope["runs"].get(0) == 2
    assert program.measure(scope, {"scale": 3}).keep_bytes >= 3 * 4 * 6 * 4
    assert "y f32[4,3,2]" in program.format_plan(scope, {"scale": 3})
    with pytest.raises(pdrt.Error, match="scale"):
        program.run(scope)


def test_a_programs_generator_draws_as_a_plain_one():
    program, scope = pdrt.Program(), pdrt.Scope()
    program.variable("u n", "f32", "8")
    program.variable("k", "i64", "8")
    program.uniform("u", 1, 2)
    program.normal("n", 3, 4)
    program.integers("k", 5)
    program.slice_rows("part", "k", "2", "3")
    program.expr("tail = part + 0")
    program.fetch("u n tail")
    plain = pdrt.Generator(3, 10)
    program.set_generator(plain)
    program.run(scope)
    assert_array_equal(scope["u"], plain.uniform(pdrt.Vector(8), 1, 2))
    assert_array_equal(scope["n"], plain.normal(pdrt.Vector(8), 3, 4))
    assert_array_equal(scope["tail"], plain.integers(pdrt.Vector(8, "i64"), 5).slice(2, 3))
    assert program.get_generator().offset == plain.offset


def test_a_body_runs_for_each_sequence_and_is_then_fixed():
    body = pdrt.Program()
    body.input("rows", "f32", "length, 1")
    body.persistent("centred")
    body.expr("centred = rows - mean(rows)")
    program = pdrt.Program()
    program.input("x", "f32", "tokens, 1")
    program.variable("centred", "f32", "tokens, 1")
    program.for_each_sequence(body, "x", "rows=x")
    program.pool("top", "centred", "x", "max")
    program.fetch("top")
    scope = pdrt.Scope()
    scope["x"] = pdrt.Vector((5, 1)).sequence().with_lod(pdrt.Lod([[0, 2, 5]]))
    program.run(scope)
    assert_array_equal(scope["top"], [[0.5], [1]])
    with pytest.raises(ValueError, match="body of another"):
        body.scalar("late")
