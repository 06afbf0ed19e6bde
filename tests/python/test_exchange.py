"""Memory goes in and out without copies, and lives as long as either side needs it."""

import array
import ctypes
import hashlib
import subprocess
import sys
import time
import weakref

import numpy as np
import pdrt
import pytest
from numpy.testing import assert_array_equal

CPU = pdrt.Device("cpu")
NAMES = {"f32": "f4", "f64": "f8", "f16": "f2", "i32": "i4", "i64": "i8", "u8": "u1", "bool": "?"}
SLOW = pdrt.Expr("y = " + "sin(" * 40 + "x" + ")" * 40)


class Tensor:
    """Offers an array through DLPack alone."""

    def __init__(self, source):
        self.source = source

    def __dlpack__(self, **options):
        return self.source.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.source.__dlpack_device__()


class OldTensor(Tensor):
    def __dlpack__(self, stream=None):
        return self.source.__dlpack__(stream=stream)


class PatchedTensor(Tensor):
    """Adds to 32-bit words of the DLManagedTensorVersioned, given by their byte offsets."""

    def __init__(self, source, changes):
        self.source, self.changes = source, changes

    def __dlpack__(self, **options):
        capsule = self.source.__dlpack__(**options)
        signature = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)
        address = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(
            capsule, b"dltensor_versioned"
        )
        for offset, change in self.changes.items():
            ctypes.c_uint32.from_address(address + offset).value += change
        return capsule


WAYS_IN = [np.asarray, memoryview, Tensor, OldTensor]
WAYS_OUT = [np.asarray, np.from_dlpack, pdrt.Vector.numpy]


@pytest.mark.parametrize("way_out", WAYS_OUT)
@pytest.mark.parametrize("way_in", WAYS_IN)
@pytest.mark.parametrize("name", NAMES)
def test_arrays_go_in_and_come_back_without_copies(name, way_in, way_out):
    source = np.arange(24).astype(NAMES[name]).reshape(4, 2, 3)
    vector = pdrt.wrap(way_in(source[1:]))
    assert (vector.dtype, vector.shape) == (name, (3, 2, 3))
    back = way_out(vector.slice_rows(1, 2))
    assert back.ctypes.data == source[2:].ctypes.data
    assert back.flags.writeable
    assert_array_equal(back, source[2:], strict=True)


@pytest.mark.parametrize("way_out", WAYS_OUT)
@pytest.mark.parametrize("way_in", WAYS_IN)
@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3)])
def test_single_and_empty_arrays_keep_their_shape(shape, way_in, way_out):
    assert_array_equal(way_out(pdrt.wrap(way_in(np.ones(shape)))), np.ones(shape), strict=True)
    assert way_out(pdrt.Vector(shape, device=CPU)).shape == shape


@pytest.mark.parametrize("way_out", WAYS_OUT)
@pytest.mark.parametrize("way_in", WAYS_IN)
def test_an_array_lives_until_its_last_user_goes(way_in, way_out):
    source = np.arange(10.0)
    alive = weakref.ref(source)
    back = way_out(pdrt.wrap(way_in(source)).slice(2, 3))
    del source
    assert alive() is not None
    del back
    assert alive() is None


@pytest.mark.parametrize("way_out", [*WAYS_OUT, memoryview, pdrt.Vector.__dlpack__])
def test_a_vector_lives_until_its_last_user_goes(way_out):
    device = pdrt.Device("cpu", settings={})
    user = way_out(pdrt.Vector(100, device=device).zero())
    assert device.memory_statistics().live == 400
    del user
    assert device.memory_statistics().live == 0


def test_a_long_chain_of_wraps_is_released():
    chain = np.zeros(1)
    alive = weakref.ref(chain)
    for _ in range(100_000):
        chain = pdrt.wrap(chain).numpy()
    del chain
    assert alive() is None


def test_queued_work_keeps_an_array_and_the_callback_thread_lets_it_go():
    x, y = np.zeros(500_000), np.ones(500_000)
    alive = weakref.ref(x)
    stream = pdrt.Stream(CPU)
    SLOW.run({"x": x, "y": y}, stream)
    del x
    stream.wait()
    assert not y.any()
    deadline = time.monotonic() + 30
    while alive() is not None and time.monotonic() < deadline:
        time.sleep(0.001)
    assert alive() is None


@pytest.mark.parametrize("way_out", WAYS_OUT)
def test_handing_out_a_vector_waits_for_its_work(way_out):
    y = pdrt.Vector(500_000, "f64", CPU).fill(1)
    stream = pdrt.Stream(CPU)
    SLOW.run({"x": np.zeros(500_000), "y": y}, stream)
    assert way_out(y)[-1] == 0


@pytest.mark.parametrize("device", ["pdrt.Device('cpu')", "pdrt.Device('cpu', settings={})"])
def test_the_interpreter_exits_with_work_and_loans_in_flight(device):
    script = f"""
import numpy as np, pdrt
stream = pdrt.Stream({device})
kept = np.from_dlpack(pdrt.wrap(np.ones(9), stream.device))
for _ in range(300):
    pdrt.Expr("y = sin(x)").run(dict(x=np.ones(50_000), y=np.empty(50_000)), stream)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("way_in", [np.asarray, memoryview, Tensor])
def test_read_only_memory_stays_so_through_views_and_scopes(way_in):
    source = np.ones((2, 2), "f4")
    source.flags.writeable = False
    scope = pdrt.Scope()
    scope["w"] = pdrt.wrap(way_in(source)).slice_rows(0, 2)
    vector, other = scope["w"], pdrt.Vector((2, 2), device=CPU).zero()
    program = pdrt.Program(CPU)
    program.persistent("w")
    program.expr("w = w + 1")
    for write in (
        vector.zero,
        lambda: vector.set(0, 2),
        lambda: vector.copy_from(other),
        lambda: pdrt.matmul(vector, other, other),
        lambda: pdrt.Generator().uniform(vector),
        lambda: pdrt.Expr("w = 2").run({"w": vector}),
        lambda: pdrt.evaluate("2", out=vector),
        lambda: program.run(scope),
    ):
        with pytest.raises(ValueError, match="read-only"):
            write()
    with pytest.raises(BufferError):
        vector.__dlpack__()
    assert not any(way_out(vector).flags.writeable for way_out in WAYS_OUT)
    assert vector.reduce("sum") == 4


def test_what_cannot_be_shared_is_refused_by_wrap_and_copied_by_array():
    source = np.arange(12).reshape(3, 4)
    for data in (source.T, source[::-1], source.astype(">i8"), source.tolist()):
        with pytest.raises(ValueError, match="cannot be shared"):
            pdrt.wrap(data)
        assert_array_equal(pdrt.array(data).numpy(), data)


def test_strided_tensors_are_operands_and_targets():
    x, y = np.arange(12.0).reshape(3, 4), np.zeros((8, 3))
    pdrt.evaluate("x + 1", {"x": Tensor(x.T[::-1])}, Tensor(y[::2]))
    assert_array_equal(y[::2], x.T[::-1] + 1)
    assert not y[1::2].any()


def test_a_byte_offset_is_followed():
    tensor = PatchedTensor(np.arange(8)[:3], {72: 16})
    assert_array_equal(pdrt.wrap(tensor).numpy(), [2, 3, 4])


def test_a_refused_tensor_is_deleted():
    source = np.arange(8)
    before = sys.getrefcount(source)
    with pytest.raises(pdrt.UnsupportedError, match="version 2"):
        pdrt.wrap(PatchedTensor(source, {0: 1}))
    with pytest.raises(TypeError, match="uint64"):
        pdrt.wrap(Tensor(source.view("u8")))
    assert sys.getrefcount(source) == before


def test_dlpack_options_are_followed_or_refused():
    vector = pdrt.Vector(3, device=CPU).sequence()
    copy = np.from_dlpack(vector, copy=True)
    vector.zero()
    assert_array_equal(copy, [0, 1, 2])
    with pytest.raises(BufferError):
        vector.__dlpack__(dl_device=(2, 0))
    with pytest.raises(ValueError, match="no stream"):
        vector.__dlpack__(stream=7)


def test_bf16_travels_by_dlpack_only():
    vector = pdrt.Vector(3, "bf16", CPU).sequence()
    assert_array_equal(pdrt.evaluate("f32(x)", {"x": Tensor(vector)}), [0, 1, 2])
    with pytest.raises(TypeError, match="bf16"):
        np.asarray(vector)


def test_plain_buffers_are_shared_and_cannot_move_meanwhile():
    source = array.array("i", [1, 2, 3])
    vector = pdrt.wrap(source).fill(7)
    assert source.tolist() == [7, 7, 7]
    assert hashlib.sha256(vector).digest() == hashlib.sha256(source).digest()
    with pytest.raises(BufferError):
        source.append(4)
    assert pdrt.wrap(b"abc").read_only
