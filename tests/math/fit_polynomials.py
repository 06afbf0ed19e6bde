"""Prints the polynomial coefficients of include/pdrt/math/, lowest power first.

Needs NumPy and mpmath. Arguments, if any, name the polynomials to print.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]
import numpy as np

Function = Callable[[Any], Any]


@dataclass
class Single:
    """An f32 polynomial that minimises the largest `weight * (polynomial - function)`."""

    function: Function
    weight: Function
    low: float
    high: float
    terms: int

    def fit(self) -> tuple[list[str], float]:
        angles = (np.arange(400) + 0.5) * np.pi / 400
        points = (self.low + self.high + (self.high - self.low) * np.cos(angles)) / 2
        weights = np.array([float(self.weight(mp.mpf(x))) for x in points])
        residual = np.array([float(self.function(mp.mpf(x))) for x in points]) * weights
        basis = np.vander(points, self.terms, increasing=True) * weights[:, None]
        coefficients = []
        # The higher terms make up for the rounding of the lower ones.
        for power in range(self.terms):
            coefficient = np.float32(minimax(basis[:, power:], residual)[0])
            residual = residual - float(coefficient) * basis[:, power]
            coefficients.append(f"{coefficient!s}f")
        return coefficients, float(abs(residual).max())


@dataclass
class Double:
    """An f64 polynomial that interpolates `function` at the Chebyshev points."""

    function: Function
    low: float
    high: float
    terms: int

    def fit(self) -> tuple[list[str], float]:
        found, error = mp.chebyfit(self.function, [self.low, self.high], self.terms, error=True)
        return [repr(float(term)) for term in reversed(found)], float(error)


def minimax(basis: Any, target: Any) -> Any:
    """Lawson's iteration: least squares, reweighted towards the worst points."""
    emphasis = np.ones(len(target))
    norms = np.linalg.norm(basis, axis=0)
    for _ in range(100):
        root = np.sqrt(emphasis)
        solution = np.linalg.lstsq(basis / norms * root[:, None], target * root)[0] / norms
        emphasis *= abs(basis @ solution - target) + 1e-30
        emphasis /= emphasis.sum()
    return solution


def odd_tail(function: Function, high: float, terms: int) -> Single:
    """P in function(x) = x + x^3 P(x^2), to a relative error."""
    return Single(
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        0,
        high**2,
        terms,
    )


def normal_ratio(w: Any) -> Any:
    """The normal quantile of (1 + x) / 2, over x, where w = -log2(1 - x^2)."""
    x = mp.sqrt(1 - mp.mpf(2) ** -w)
    return mp.sqrt(2) * mp.erfinv(x) / x if x else mp.sqrt(mp.pi / 2)


def relative(function: Function, low: float, high: float, terms: int) -> Single:
    return Single(function, lambda x: 1 / function(x), low, high, terms)


def atanh_tail(z: Any) -> Any:
    """P in 2 atanh(s) = 2 s + s^3 P(s^2)."""
    return 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z if z else mp.mpf(2) / 3


POLYNOMIALS: dict[str, Single | Double] = {
    "exp": Single(
        lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / abs(mp.expm1(r)), -0.3467, 0.3467, 5
    ),
    "tanh": odd_tail(mp.tanh, 0.27, 3),
    "erf_small": Single(
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
        0,
        1,
        7,
    ),
    "erf_large": Single(
        lambda t: mp.log(mp.erfc(t + 1), 2), lambda t: mp.erfc(t + 1) * mp.ln2, 0, 3, 7
    ),
    "erf_exp2": Single(lambda r: (2**r - 1) / r, lambda r: abs(r) / 2**r, -0.5, 0.5, 5),
    "log": Single(
        lambda f: (mp.log1p(f) - f) / f**2, lambda f: f**2 / abs(mp.log1p(f)), -0.293, 0.4143, 9
    ),
    "pow": Single(lambda z: (atanh_tail(z) - mp.mpf(2) / 3) / z, lambda z: z * z / 2, 0, 0.0295, 3),
    "sin": odd_tail(mp.sin, 0.8, 3),
    "cos": Single(lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2, lambda z: z * z, 0, 0.8**2, 3),
    "tan": odd_tail(mp.tan, 0.8, 7),
    "atan": odd_tail(mp.atan, 1, 9),
    "normal_log2": Single(lambda f: mp.log(1 + f, 2) / f, abs, -0.293, 0.4143, 7),
    "normal_centre": relative(lambda t: normal_ratio(4 - t), -4, 4, 9),
    "normal_tail": relative(lambda t: normal_ratio((t + 4) ** 2), -1.18, 1.57, 9),
    "log_f64": Double(atanh_tail, 0, 0.0295, 7),
    "normal_centre_f64": Double(lambda t: normal_ratio(t + 4.5), -4.5, 4.5, 24),
    "normal_tail_f64": Double(lambda t: normal_ratio((t + 4) ** 2), -1, 1, 22),
    "normal_far_f64": Double(lambda t: normal_ratio((t + 6.5) ** 2), -1.5, 1.5, 21),
}


def main() -> None:
    mp.mp.dps = 50
    for name in sys.argv[1:] or POLYNOMIALS:
        coefficients, error = POLYNOMIALS[name].fit()
        print(f"{name} (error {error:.2g}): {{{', '.join(coefficients)}}}")


if __name__ == "__main__":
    main()
