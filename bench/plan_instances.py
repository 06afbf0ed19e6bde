"""Seeded packing problems for the planner's benchmark."""

import csv
import random
from pathlib import Path
from typing import NamedTuple

GRID = 1024
CAPACITY = GRID * GRID


class Buffer(NamedTuple):
    lower: int
    upper: int
    size: int


def read(path: Path) -> list[Buffer]:
    with path.open(newline="") as file:
        rows = csv.DictReader(file)
        return [Buffer(int(row["lower"]), int(row["upper"]), int(row["size"])) for row in rows]


def write(path: Path, buffers: list[Buffer]) -> None:
    rows = (f"{i},{b.lower},{b.upper},{b.size}\n" for i, b in enumerate(buffers))
    path.write_text("id,lower,upper,size\n" + "".join(rows))


def disguise(buffers: list[Buffer], seed: int) -> list[Buffer]:
    """The same problem in another order, and with time reversed for odd seeds."""
    end = max(buffer.upper for buffer in buffers)
    copy = [Buffer(end - b.upper, end - b.lower, b.size) if seed % 2 else b for b in buffers]
    random.Random(seed).shuffle(copy)
    return copy


def _halves(tile: Buffer, rng: random.Random) -> list[Buffer]:
    lower, upper, size = tile
    if rng.random() < 0.5:
        cut = rng.randrange(lower + 1, upper)
        return [Buffer(lower, cut, size), Buffer(cut, upper, size)]
    cut = rng.randrange(1, size)
    return [Buffer(lower, upper, cut), Buffer(lower, upper, size - cut)]


def _pinwheel(tile: Buffer, rng: random.Random) -> list[Buffer]:
    """Four blades around a centre, which no straight cut separates."""
    lower, upper, size = tile
    early, late = sorted(rng.sample(range(lower + 1, upper), 2))
    low, high = sorted(rng.sample(range(1, size), 2))
    return [
        Buffer(lower, late, low),
        Buffer(late, upper, high),
        Buffer(early, upper, size - high),
        Buffer(lower, early, size - low),
        Buffer(early, late, high - low),
    ]


def tiling(count: int, seed: int, pinwheels: float, holes: float) -> list[Buffer]:
    """Cuts up a rectangle of height CAPACITY, so that a plan of that height exists.

    `pinwheels` is the share of cuts that are not straight, and `holes` that of tiles left out.
    """
    rng = random.Random(seed)
    tiles = [Buffer(0, GRID, GRID)]
    while len(tiles) * (1 - holes) < count:
        areas = [(tile.upper - tile.lower) * tile.size for tile in tiles]
        (index,) = rng.choices(range(len(tiles)), areas)
        tile = tiles[index]
        if min(tile.upper - tile.lower, tile.size) >= 3:
            cut = _pinwheel if rng.random() < pinwheels else _halves
            tiles[index : index + 1] = cut(tile, rng)
    return [Buffer(t.lower, t.upper, t.size * GRID) for t in rng.sample(tiles, count)]


def scattered(count: int, seed: int) -> list[Buffer]:
    """Uniform starts, lifetimes and sizes, with about 500 buffers live at once."""
    rng = random.Random(seed)
    starts = (rng.randrange(count) for _ in range(count))
    return [Buffer(s, s + rng.randint(1, 1000), rng.randint(1, CAPACITY)) for s in starts]
