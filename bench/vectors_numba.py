"""The rows of vectors.py as a numba user would write them for speed."""

from typing import Any

import numpy as np
from numba import get_num_threads, njit, prange

kernel = njit(parallel=True, fastmath=True, error_model="numpy", cache=True)
f32 = np.float32


@kernel
def uniform(y: Any) -> None:
    for i in prange(y.size):
        y[i] = np.random.random()


@kernel
def normal(y: Any) -> None:
    for i in prange(y.size):
        y[i] = np.random.standard_normal()


@kernel
def gelu(y: Any, x: Any) -> None:
    for i in prange(y.size):
        a = x[i]
        inner = f32(0.7978845608) * (a + f32(0.044715) * a * a * a)
        y[i] = f32(0.5) * a * (f32(1) + np.tanh(inner))


@kernel
def count_exponents(bits: Any, threads: int) -> Any:
    counts = np.zeros((threads, 512), np.int64)
    for thread in prange(threads):
        own = counts[thread]
        for word in bits[bits.size * thread // threads : bits.size * (thread + 1) // threads]:
            own[word >> 23] += 1
    return counts


def histogram(bits: Any) -> Any:
    return count_exponents(bits, get_num_threads()).sum(0)


@kernel
def layer_norm(y: Any, x: Any, gain: Any, bias: Any) -> None:
    columns = x.shape[1]
    for i in prange(x.shape[0]):
        total = squares = f32(0)
        for j in range(columns):
            total += x[i, j]
        mean = total / f32(columns)
        for j in range(columns):
            squares += (x[i, j] - mean) * (x[i, j] - mean)
        scale = f32(1) / np.sqrt(squares / f32(columns) + f32(1e-5))
        for j in range(columns):
            y[i, j] = (x[i, j] - mean) * scale * gain[j] + bias[j]


@kernel
def gather(y: Any, x: Any, ids: Any) -> None:
    for i in prange(y.size):
        y[i] = x[ids[i]]


@kernel
def arithmetic(y: Any, a: Any, b: Any, c: Any) -> None:
    for i in prange(y.size):
        y[i] = f32(2) * a[i] + f32(3) * b[i] * c[i]


@kernel
def adam(w: Any, m: Any, v: Any, g: Any) -> None:
    for i in prange(w.size):
        first = m[i] = f32(0.9) * m[i] + f32(0.1) * g[i]
        second = v[i] = f32(0.999) * v[i] + f32(0.001) * g[i] * g[i]
        w[i] -= f32(0.001) * first / (np.sqrt(second) + f32(1e-8))


@kernel
def fill(y: Any) -> None:
    for i in prange(y.size):
        y[i] = f32(1.5)


@kernel
def total(x: Any) -> Any:
    result = f32(0)
    for i in prange(x.size):
        result += x[i]
    return result


@kernel
def absolute_total(x: Any) -> Any:
    result = f32(0)
    for i in prange(x.size):
        result += abs(x[i])
    return result


@kernel
def axpy(y: Any, x: Any) -> None:
    for i in prange(y.size):
        y[i] += f32(0.5) * x[i]
