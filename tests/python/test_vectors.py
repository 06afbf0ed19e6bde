"""Devices, streams, vectors and their operations, on the device that PDRT_BACKEND selects."""

import sys
import threading

import numpy as np
import pdrt
import pytest
from numpy.testing import assert_array_equal


def test_handles_of_one_device_are_equal():
    device = pdrt.Device()
    assert device == pdrt.Device(f"{device.backend}:{device.index}") == pdrt.Vector(1).device
    assert len({device, device.stream.device, pdrt.Stream().device}) == 1
    assert device != pdrt.Device(settings={})


def test_views_share_their_parents_storage_and_outlive_it():
    whole = pdrt.Vector((4, 3), np.int32).sequence()
    rows, flat = whole.slice_rows(1, 2), whole.reshape(12)
    whole.slice(4, 2).fill(-1)
    del whole
    flat.set(8, 80)
    assert_array_equal(rows.numpy(), np.array([[3, -1, -1], [6, 7, 80]], "i4"), strict=True)
    assert (rows.get(0), rows.size, rows.nbytes) == (3, 6, 24)


def test_copies_do_not_follow_their_source():
    source, stream = np.arange(100_000.0), pdrt.Stream()
    first, second = pdrt.array(source), pdrt.Vector(100_000, "f64")
    second.copy_from(source, stream)
    third = pdrt.array(first)
    source[:] = 0
    first.zero()
    for vector in (second, third):
        assert_array_equal(vector, np.arange(100_000.0))


def test_reductions():
    vector = pdrt.array([3, -7, 5, 1])
    expected = dict(sum=2, abs_sum=16, min=-7, max=5, abs_max=7, argmin=1, argmax=2)
    assert {name: vector.reduce(name) for name in expected} == expected


def test_gather_and_scatter():
    table = np.arange(12, dtype="f4").reshape(4, 3)
    source, rows = pdrt.array(table), pdrt.Vector((3, 3))
    pdrt.gather(rows, source, pdrt.array([3, 0, 3]))
    assert_array_equal(rows, table[[3, 0, 3]])
    pdrt.scatter(source, rows, [1, 2, 1], add=True)
    np.add.at(table, [1, 2, 1], table[[3, 0, 3]])
    assert_array_equal(source, table)


def test_an_id_out_of_range_fails_the_read_of_its_result():
    rows = pdrt.Vector(2)
    pdrt.gather(rows, pdrt.Vector(4).zero(), pdrt.array([0, 9]))
    with pytest.raises(IndexError, match="position 1"):
        rows.numpy()


def test_matmul_with_a_transpose_scales_and_a_batch():
    generator = np.random.default_rng(0)
    a, b, c = (
        generator.integers(-9, 9, shape).astype("f4") for shape in [(2, 3, 4), (5, 4), (2, 3, 5)]
    )
    target = pdrt.array(c)
    pdrt.matmul(target, pdrt.array(a), pdrt.array(b), transpose_b=True, alpha=2, beta=3)
    assert_array_equal(target, 2 * a @ b.T + 3 * c)


def test_a_generator_is_its_seed_and_offset():
    generator = pdrt.Generator(7)
    uniform = generator.uniform(pdrt.Vector(10_000), 2, 3).numpy()
    saved = pdrt.Generator(generator.seed, generator.offset)
    normal = generator.normal(pdrt.Vector(10_000), mean=5, deviation=2).numpy()
    assert 2 <= uniform.min() < 2.01 and 2.99 < uniform.max() < 3
    assert (normal.mean(), normal.std()) == pytest.approx((5, 2), abs=0.1)
    assert saved.offset == 2500
    assert_array_equal(saved.normal(pdrt.Vector(10_000), 5, 2), normal)
    assert set(generator.integers(pdrt.Vector(100, "i32"), 3).numpy()) == {0, 1, 2}


def test_an_expression_updates_several_vectors_in_one_run():
    expr = pdrt.Expr("m = b*m + g; w = w - rate*m")
    assert (set(expr.inputs), set(expr.assigned)) == ({"m", "b", "g", "w", "rate"}, {"m", "w"})
    m, g, w = (pdrt.Vector(3).fill(value) for value in (2, 1, 10))
    expr.run({"m": m, "g": g, "w": w, "b": 0.5, "rate": 2})
    assert (m.get(2), w.get(2)) == (2, 6)
    with pytest.raises(KeyError, match="typo"):
        expr.run({"typo": m})


def test_a_numpy_scalar_keeps_its_type_on_any_device():
    result = pdrt.evaluate("x * k", {"x": pdrt.Vector(3).sequence(), "k": np.float64(2)})
    assert_array_equal(result.numpy(), np.array([0.0, 2, 4]), strict=True)


def test_only_numpy_types_turn_to_f64_by_themselves():
    values = {"x": pdrt.Vector(3, "u8").zero()}
    assert pdrt.Expr("x / 255").evaluate(values).dtype == "f32"
    assert pdrt.Expr("x / 255", numpy_types=True).evaluate(values).dtype == "f64"


def test_events_order_and_time_streams():
    first, second, vector = pdrt.Stream(), pdrt.Stream(), pdrt.Vector(1000)
    start = first.record(timed=True)
    vector.fill(2, first)
    end = first.record(timed=True)
    second.wait_event(end)
    second.record().wait()
    assert end.query()
    assert start.elapsed(end) >= 0
    assert vector.reduce("sum", second) == 2000


def test_other_threads_run_during_a_call():
    a, c = (pdrt.Vector((300, 300), device=pdrt.Device("cpu")).zero() for _ in range(2))
    go, ran = threading.Event(), []
    thread = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now only releasing the GIL lets the thread run.
    try:
        thread.start()
        go.set()
        assert any(pdrt.matmul(c, a, a) or ran for _ in range(10_000))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_running_out_of_memory_is_a_memory_error_that_names_the_owners():
    device = pdrt.Device(settings={"PDRT_MEMORY_LIMIT": "8MiB"})
    weights = pdrt.Vector(6 << 20, "u8", device, owner="weights")
    with pytest.raises(MemoryError, match="'weights'"):
        pdrt.Vector(6 << 20, "u8", device)
    assert device.memory_owners() == [("weights", 6 << 20, 1)]
    now = device.memory_statistics()
    assert (now.live, now.limit, now.live_blocks) == (6 << 20, 8 << 20, 1)
    assert now.live + now.pending + now.cached + now.padding == now.reserved

    del weights
    device.set_memory_limit(None)
    device.trim()
    assert device.memory_statistics().peak_live == 6 << 20
    device.reset_peaks()
    now = device.memory_statistics()
    assert (now.reserved, now.peak_live, now.limit) == (0, 0, None)


def test_the_recorder_writes_lifetimes(tmp_path):
    device = pdrt.Device(settings={})
    device.start_recording()
    pdrt.Vector(1234, "u8", device)
    with pytest.raises(OSError, match="missing"):
        device.stop_recording(tmp_path / "missing" / "log.csv")
    device.stop_recording(tmp_path / "log.csv")
    assert ",1234" in (tmp_path / "log.csv").read_text()


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: pdrt.Device("abacus"), pdrt.NotFoundError, "abacus"),
        (lambda: pdrt.Device("cpu:9"), pdrt.NoDeviceError, "9"),
        (lambda: pdrt.Device(settings={"PDRT_THREADS": "many"}), ValueError, "PDRT_THREADS"),
        (lambda: pdrt.Vector(-1), ValueError, "-1"),
        (lambda: pdrt.Vector((1,) * 9), pdrt.LimitExceededError, "9"),
        (lambda: pdrt.Vector((2**40, 2**40)), pdrt.Error, str(2**40)),
        (lambda: pdrt.Vector(1, "int16"), pdrt.TypeMismatchError, "int16"),
        (lambda: pdrt.Vector(4).slice(3, 2), pdrt.OutOfRangeError, "4"),
        (lambda: pdrt.Vector(4).reshape((3, 2)), pdrt.ShapeMismatchError, "4"),
        (lambda: pdrt.Vector(4).reduce("median"), ValueError, "'median' is not one of 'sum'"),
        (lambda: pdrt.Vector(4).copy_from(np.ones(4, "i4")), TypeError, "i32"),
        (lambda: pdrt.Vector(4).copy_from(np.ones(5, "f4")), ValueError, "20"),
        (lambda: pdrt.Vector(4).zero(stream=3), TypeError, "Stream"),
        (lambda: pdrt.Event(), TypeError, "Event"),
    ],
)
def test_bad_input_raises_with_the_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()
