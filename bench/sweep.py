"""Looks for slow corners: times every operation of pdrt beside NumPy, worst ratio first.

A ratio is NumPy's best time over pdrt's, on the same arrays, after their results have been
compared. NumPy writes into a given output wherever it can, and its time includes Python's call.
The seeded expressions are also timed in numexpr and PyTorch.
"""

import argparse
import itertools
import re
import statistics
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

from vectors_harness import created_stream, race

# isort: split
import numpy as np
from sweep_cases import GROUPS, Case


def through(interface: str, case: Case) -> Callable[[], Any] | None:
    """pdrt's call, or None where that interface has none that takes NumPy's arrays."""
    job = case.ours
    if interface == "stream":
        job.stream = created_stream()
    if interface != "python":
        return job
    import pdrt

    names = {name.decode(): value for name, value in job.arguments.items()}
    if not job.what.startswith("y = ") or any(a.dtype.name == "bfloat16" for a in names.values()):
        return None
    return partial(pdrt.evaluate, job.what.removeprefix("y = "), names, out=names.pop("y"))


def check_agreement(name: str, case: Case, call: Callable[[], Any]) -> None:
    if case.outcome is None:
        return
    before = case.output.copy()
    call()
    ours = np.array(case.outcome(None), np.float64)
    case.output[...] = before
    theirs = np.array(case.outcome(case.peers["numpy"]()), np.float64)
    tolerance = {"float16": 1e-2, "bfloat16": 1e-1}.get(case.output.dtype.name, 1e-3)
    if not np.allclose(ours, theirs, tolerance, tolerance, equal_nan=True):
        raise AssertionError(f"{name}: pdrt gave {ours}, and NumPy {theirs}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--sizes", nargs="+", type=float, default=[1, 1e3, 1e4, 1e5, 1e6])
    parser.add_argument(
        "--interface",
        choices=["c", "stream", "python"],
        default="c",
        help="C on the default stream, C on a created one, or pdrt.evaluate",
    )
    parser.add_argument("--match", default="", help="a regular expression for the cases' names")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--below", type=float, default=1, help="list the ratios under this")
    arguments = parser.parse_args()
    np.seterr(all="ignore")

    lines, ratios = [], defaultdict(list)
    for group, size in itertools.product(arguments.groups, map(int, arguments.sizes)):
        for name, make in GROUPS[group](size):
            if not re.search(arguments.match, name):
                continue
            case = make()
            ours = through(arguments.interface, case)
            if ours is None:
                continue
            check_agreement(name, case, ours)
            turn, apart = (2e-2, "numpy") if group == "products" else (2e-4, "numexpr")
            seconds = race({**case.peers, "pdrt": ours}, arguments.rounds, turn, apart)
            for peer in case.peers:
                ratios[group, size, peer].append(seconds[peer] / seconds["pdrt"])
            lines.append((seconds["numpy"] / seconds["pdrt"], 1e6 * seconds["pdrt"], size, name))

    print(f"{'ratio':>6}{'pdrt, us':>11}{'elements':>12}  case")
    for ratio, microseconds, size, name in sorted(lines):
        if ratio < arguments.below:
            print(f"{ratio:6.2f}{microseconds:11.2f}{size:12,}  {name}")
    print(
        f"\n{'':12}{'elements':>12} {'peer':8}{'cases':>6}{'behind':>7}{'worst':>7}  geometric mean"
    )
    for (group, size, peer), found in ratios.items():
        counts = f"{len(found):6}{sum(ratio < 1 for ratio in found):7}"
        mean = statistics.geometric_mean(found)
        print(f"{group:12}{size:12,} {peer:8}{counts}{min(found):7.2f}{mean:8.2f}")


if __name__ == "__main__":
    main()
