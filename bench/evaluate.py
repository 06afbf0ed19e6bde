"""Times pdrt.evaluate beside numexpr and NumPy, interleaved, as the best of several rounds.

All three get their variables from one dict and return a new array. The peers' times are in
multiples of pdrt's.
"""

import argparse
import timeit
from typing import Any

import numexpr
import numpy as np
import pdrt

ROUNDS = 7
ROUND_SECONDS = 0.005

# The text, the type and how the operands lie in memory.
CASES = [
    ("2*a + 3*b*c", "float32", "contiguous"),
    ("2*a + 3*b*c", "float64", "contiguous"),
    ("a*b + c", "float64", "contiguous"),
    ("2*a + 3*b*c", "int32", "contiguous"),
    ("where(a > b, a, c)", "float32", "contiguous"),
    ("sin(a)**2 + exp(b) * c", "float32", "contiguous"),
    ("sin(a)**2 + exp(b) * c", "float64", "contiguous"),
    ("2*a + 3*b*c", "float64", "every other"),
    ("2*a + 3*b*c", "float64", "column-major"),
    ("2*a + 3*b*c", "float64", "broadcast"),
]


def make_operands(size: int, dtype: str, arrangement: str) -> dict[str, Any]:
    generator = np.random.default_rng(0)
    count = 2 * size if arrangement == "every other" else size
    a, b, c = ((4 * generator.random(count, np.float32)).astype(dtype) for _ in range(3))
    columns = 1000 if size >= 10**6 else 40
    if arrangement == "every other":
        a, b, c = a[::2], b[::2], c[::2]
    elif arrangement == "column-major":
        a, b, c = (operand.reshape(-1, columns).T for operand in (a, b, c))
    elif arrangement == "broadcast":
        a, b, c = a.reshape(-1, columns), b[:columns], c[: size // columns, None]
    return {"a": a, "b": b, "c": c}


def measure(text: str, operands: dict[str, Any]) -> list[float]:
    """Seconds a call for pdrt, numexpr and NumPy, which must agree."""
    names = {**vars(np), **operands, "pdrt": pdrt, "numexpr": numexpr, "operands": operands}
    calls = [f"pdrt.evaluate({text!r}, operands)", f"numexpr.evaluate({text!r}, operands)", text]
    np.testing.assert_allclose(eval(calls[0], names), eval(text, names), rtol=1e-5)
    timers = [timeit.Timer(call, globals=names) for call in calls]
    counts = [1 + int(ROUND_SECONDS / min(timer.repeat(2, 1))) for timer in timers]
    rounds = [
        [timer.timeit(count) / count for timer, count in zip(timers, counts, strict=True)]
        for _ in range(ROUNDS)
    ]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sizes", type=int, nargs="*", default=[10**3, 10**6, 10**7], help="multiples of 1000"
    )
    sizes = parser.parse_args().sizes
    device = pdrt.Device("cpu")
    numexpr.set_num_threads(device.threads)
    print(f"{device.name}, {device.threads} threads")
    print(f"{'elements':>9} {'case':<46} {'pdrt, us':>10} {'numexpr':>8} {'NumPy':>8}")
    for size in sizes:
        for text, dtype, arrangement in CASES:
            own, *peers = measure(text, make_operands(size, dtype, arrangement))
            ratios = " ".join(f"{peer / own:7.2f}x" for peer in peers)
            case = f"{text}, {dtype}, {arrangement}"
            print(f"{size:9} {case:<46} {own * 1e6:10.2f} {ratios}", flush=True)


if __name__ == "__main__":
    main()
