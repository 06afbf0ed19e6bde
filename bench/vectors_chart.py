"""Draws vectors.py's results as SVG: for each size, a bar for each ratio to the best peer.

The scale is logarithmic and bars start at 1, so a loss looks as large as the same gain.
"""

import math
from typing import Any
from xml.sax.saxutils import escape

LABELS, PANEL, TOP, PITCH = 100, 430, 76, 22
DOUBLING, PARITY = 50, 105  # in pixels; the second is from a panel's left edge
TICKS = (0.5, 1, 2, 4, 8, 16)


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {attributes}>{escape(words)}</text>'


def offset(ratio: float) -> float:
    return DOUBLING * math.log2(min(max(ratio, 0.25), 24))


def panel(results: list[dict[str, Any]], names: list[str], parity: float) -> list[str]:
    bottom = TOP + PITCH * len(names)
    parts = [text(parity, TOP - 10, f"{results[0]['size']:,} elements", 'font-weight="bold"')]
    for tick in TICKS:
        x, colour = parity + offset(tick), "#444" if tick == 1 else "#e6e6e6"
        parts.append(f'<path d="M{x} {TOP}V{bottom}" stroke="{colour}"/>')
        parts.append(text(x, bottom + 16, f"{tick}x", 'text-anchor="middle"'))
    for result in results:
        ratio = result["ratios"][result["best_peer"]]
        y, length = TOP + PITCH * names.index(result["name"]), offset(ratio)
        colour = "#2a6fb0" if ratio >= 1 else "#d1622b"
        parts.append(f'<path d="M{parity} {y + 4}h{length:.1f}v14H{parity}z" fill="{colour}"/>')
        parts.append(
            text(parity + max(length, 0) + 5, y + 15, f"{ratio:.2f}x {result['best_peer']}")
        )
    return parts


def draw(results: list[dict[str, Any]]) -> str:
    results = [result for result in results if result["best_peer"]]
    names = list(dict.fromkeys(result["name"] for result in results))
    sizes = list(dict.fromkeys(result["size"] for result in results))
    width, height = LABELS + PANEL * len(sizes), TOP + PITCH * len(names) + 30
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        ' font-family="sans-serif" font-size="12" fill="#222">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        text(12, 28, "pdrt's speed over the fastest peer's (f32, CPU)", 'font-size="16"'),
    ]
    for i, name in enumerate(names):
        parts.append(text(LABELS, TOP + PITCH * i + 15, name, 'text-anchor="end"'))
    for i, size in enumerate(sizes):
        own = [result for result in results if result["size"] == size]
        parts += panel(own, names, LABELS + PANEL * i + PARITY)
    return "\n".join([*parts, "</svg>\n"])
