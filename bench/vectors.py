"""Times f32 vector operations through pdrt's C API beside NumPy, numexpr, PyTorch and numba.

All take turns on the same arrays and threads, after their results have been compared. A ratio is
the other's best time over pdrt's. "loop" is a plain C loop with the same reads and writes, with
cached or streaming stores, whichever is faster. PDRT_CPU_ISA=avx2 holds the peers to AVX2 too.
"""

import argparse
import json
from pathlib import Path
from typing import Any

from vectors_harness import plain_loop, race

# isort: split
import numpy as np
from vectors_chart import draw
from vectors_rows import ROWS, Row, arrays

PEERS = ["numpy", "numexpr", "torch", "numba"]


def check_agreement(name: str, row: Row) -> None:
    row.reset()
    row.ours()
    ours = np.array(row.outcome("pdrt", None))
    for peer, call in row.peers.items():
        row.reset()
        theirs = row.outcome(peer, call())
        np.testing.assert_allclose(
            ours, theirs, rtol=0, atol=row.tolerance, err_msg=f"{name}, {peer}"
        )


def measure(name: str, size: int, peers: list[str], rounds: int) -> dict[str, Any]:
    row = ROWS[name](size)
    row.peers = {peer: call for peer, call in row.peers.items() if peer in peers}
    check_agreement(name, row)
    contenders = dict(row.peers)
    if row.loop:
        contenders["loop"] = plain_loop(*row.loop, streams=False)
        contenders["streaming"] = plain_loop(*row.loop, streams=True)
    seconds = race({**contenders, "pdrt": row.ours}, rounds, turn=0.002)
    if row.loop:
        seconds["loop"] = min(seconds["loop"], seconds.pop("streaming"))
    best = min(row.peers, key=seconds.__getitem__, default=None)
    ratios = {other: time / seconds["pdrt"] for other, time in seconds.items() if other != "pdrt"}
    return {"name": name, "size": size, "seconds": seconds, "ratios": ratios, "best_peer": best}


def format_result(result: dict[str, Any]) -> str:
    ratios, best = result["ratios"], result["best_peer"]
    cells = [
        f"{ratios[key]:8.2f}" if key in ratios else f"{'-':>8}" for key in (*PEERS, "loop", best)
    ]
    microseconds = 1e6 * result["seconds"]["pdrt"]
    return (
        f"{result['name']:11}{result['size']:11,}{microseconds:10.1f}{''.join(cells)} {best or ''}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--sizes", nargs="+", type=float, default=[1e6, 6.4e7])
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--json", type=Path, help="where to write the results")
    parser.add_argument("--chart", type=Path, help="where to write an SVG chart")
    arguments = parser.parse_args()
    if min(arguments.sizes) < 1000:
        parser.error("sizes start at 1000; sweep.py times smaller ones")

    columns = "".join(f"{name:>8}" for name in (*PEERS, "loop", "best"))
    print(f"{'':11}{'elements':>11}{'pdrt, us':>10}{columns}")
    results = []
    for size in arguments.sizes:
        for name in arguments.rows:
            results.append(measure(name, int(size), arguments.peers, arguments.rounds))
            print(format_result(results[-1]), flush=True)
        arrays.cache_clear()
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=1) + "\n")
    if arguments.chart:
        arguments.chart.write_text(draw(results))


if __name__ == "__main__":
    main()
