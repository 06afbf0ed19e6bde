"""What vectors.py and sweep.py share: pdrt's C API on NumPy's arrays, and interleaved timing.

Importing this holds the peers to pdrt's threads and instruction set, so it comes before them.
"""

import ctypes
import itertools
import mmap
import os
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from train import ROOT, peer_environment


def hold_peers() -> None:
    environment = peer_environment()
    if "OMP_NUM_THREADS" in environment:
        threads = environment["OMP_NUM_THREADS"]
        environment.update(NUMBA_NUM_THREADS=threads, NUMEXPR_NUM_THREADS=threads)
    if environment.get("PDRT_CPU_ISA") == "avx2":
        environment.update(NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR")
        environment.update(
            OPENBLAS_CORETYPE="Haswell", NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES=""
        )
    os.environ.clear()
    os.environ.update(environment, NUMBA_THREADING_LAYER="omp", OPENBLAS_THREAD_TIMEOUT="23")


hold_peers()
import numpy as np  # noqa: E402

OPERATIONS = [
    *("expression", "fill", "sequence", "equal", "copy", "uniform", "normal", "integers"),
    *("gather", "scatter", "scatter_add", "matmul", "histogram"),
    *("sum", "abs_sum", "min", "max", "abs_max", "argmin", "argmax"),
]
TYPES = ["float32", "float64", "float16", "bfloat16", "int32", "int64", "uint8", "bool"]
MAX_RANK = 8
HISTOGRAM_BINS = 2046
HUGE_PAGE = 2 << 20
SPIN_SECONDS = 0.01
WARM_CALLS = 3

BUILD = Path(os.environ.get("PDRT_BUILD", ROOT / "build/release"))
library = ctypes.CDLL(str(BUILD / "bench/libbench_vectors.so"))
library.pdrt_last_error.restype = ctypes.c_char_p
library.bench_result.restype = ctypes.c_double
library.bench_histogram.restype = ctypes.POINTER(ctypes.c_uint64)


class Shape(ctypes.Structure):
    _fields_ = (("rank", ctypes.c_size_t), ("dims", ctypes.c_size_t * MAX_RANK))


class Layout(ctypes.Structure):
    _fields_ = (
        ("shape", Shape),
        ("strides", ctypes.c_ssize_t * MAX_RANK),
        ("start", ctypes.c_size_t),
    )


def check(status: int) -> None:
    if status:
        raise RuntimeError(library.pdrt_last_error().decode())


device = ctypes.c_void_p()
check(library.pdrt_device_open(None, b"cpu", ctypes.byref(device)))
skews = itertools.cycle(range(0, 8 * 4608, 4608))


def empty(shape: Any, dtype: Any = "float32") -> Any:
    """Every contender gets the same memory: aligned, and in huge pages if it is large."""
    count, skew = int(np.prod(shape)), next(skews)
    size = count * np.dtype(dtype).itemsize + skew
    if size > HUGE_PAGE // 2:
        size += -size % HUGE_PAGE
    pages = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, dtype, count, skew).reshape(shape)


def placed(values: Any, dtype: Any = None) -> Any:
    array = empty(values.shape, dtype or values.dtype)
    array[...] = values
    return array


class Job:
    """A named operation, with its arguments in order, or an expression, with them by name."""

    def __init__(self, what: str, **arguments: Any) -> None:
        self.what, self.handle, self.stream = what, ctypes.c_void_p(), ctypes.c_void_p()
        self.arguments = {name.encode(): value for name, value in arguments.items()}
        operation = OPERATIONS.index(what) if what in OPERATIONS else 0
        check(library.bench_create(device, operation, what.encode(), ctypes.byref(self.handle)))
        for name, value in self.arguments.items():
            if isinstance(value, np.ndarray):
                self.bind(name, value)
            else:
                number, kind = ctypes.c_double(value), TYPES.index(np.dtype(type(value)).name)
                check(library.bench_bind_scalar(self.handle, name, number, kind))

    def __del__(self) -> None:
        if self.handle:
            library.bench_release(self.handle)

    def bind(self, name: bytes, array: Any) -> None:
        shape, layout = Shape(array.ndim, array.shape), None
        low, high = np.lib.array_utils.byte_bounds(array)
        if not array.flags.c_contiguous:
            strides = tuple(stride // array.itemsize for stride in array.strides)
            start = (array.ctypes.data - low) // array.itemsize
            layout = ctypes.byref(Layout(shape, strides, start))
            shape = Shape(1, ((high - low) // array.itemsize,))
        kind, address = TYPES.index(array.dtype.name), ctypes.c_void_p(low)
        check(library.bench_bind(self.handle, name, address, kind, ctypes.byref(shape), layout))

    def __call__(self, repeats: int = 1) -> None:
        check(library.bench_run(self.handle, self.stream, ctypes.c_size_t(repeats)))

    def result(self) -> float:
        return float(library.bench_result(self.handle))

    def histogram(self) -> Any:
        """The positive bins and then the negative, which follow six words of totals."""
        words = 6 + 2 * HISTOGRAM_BINS
        return np.ctypeslib.as_array(library.bench_histogram(self.handle), (words,))[6:].copy()


@cache
def created_stream() -> ctypes.c_void_p:
    stream = ctypes.c_void_p()
    check(library.pdrt_stream_create(device, ctypes.byref(stream)))
    return stream


def plain_loop(name: str, arrays: list[Any], streams: bool) -> Callable[[], Any]:
    addresses = (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
    loop, lines = getattr(library, f"loop_{name}"), ctypes.c_size_t(arrays[0].nbytes // 64)
    return lambda: loop(addresses, lines, streams)


def seconds_a_call(contender: Callable[[], Any], repeats: int) -> float:
    start = time.perf_counter()
    if isinstance(contender, Job):
        contender(repeats)
    else:
        for _ in range(repeats):
            contender()
    return (time.perf_counter() - start) / repeats


def race(
    contenders: dict[str, Callable[[], Any]], rounds: int, turn: float, apart: str = "numexpr"
) -> dict[str, float]:
    """Each one's best time a call, over rounds in which all have a turn of about `turn` seconds.

    A short call is first made a few times untimed, to wake its threads and to move the data to
    their caches. The contender `apart` has threads that are not OpenMP's, so idle threads get time
    to stop spinning before and after its turn.
    """
    best = {name: seconds_a_call(contender, 1) for name, contender in contenders.items()}
    for _ in range(rounds):
        for name, contender in contenders.items():
            if name == apart:
                time.sleep(SPIN_SECONDS)
            if best[name] < SPIN_SECONDS:
                seconds_a_call(contender, WARM_CALLS)
            best[name] = min(best[name], seconds_a_call(contender, 1 + int(turn / best[name])))
            if name == apart:
                time.sleep(SPIN_SECONDS)
    return best
