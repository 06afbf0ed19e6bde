"""Writes seeded allocation logs of several kinds, for the allocator's benchmark."""

import argparse
import random
from collections.abc import Callable
from pathlib import Path


class Log:
    """Lifetimes on a clock that ticks at each allocation and free."""

    def __init__(self) -> None:
        self.rows: list[list[int]] = []
        self.clock = 0

    def allocate(self, size: int) -> int:
        self.rows.append([self.clock, 0, size])
        self.clock += 1
        return len(self.rows) - 1

    def free(self, *blocks: int) -> None:
        for block in blocks:
            self.rows[block][1] = self.clock
            self.clock += 1

    def write(self, path: Path) -> None:
        lines = (
            f"{row},{lower},{upper or self.clock},{size}\n"
            for row, (lower, upper, size) in enumerate(self.rows)
        )
        path.write_text("id,lower,upper,size\n" + "".join(lines))


def train(log: Log, layers: list[tuple[int, list[int]]]) -> None:
    """One step over layers, each with the bytes of its weights and of what it saves."""
    saved = []
    for _, sizes in layers:
        scratch = log.allocate(sizes[0])
        saved.append([log.allocate(size) for size in sizes])
        log.free(scratch)
    gradients = []
    flowing = log.allocate(layers[-1][1][0])
    for (weights, sizes), blocks in zip(reversed(layers), reversed(saved), strict=True):
        gradients.append(log.allocate(weights))
        for size, block in zip(reversed(sizes), reversed(blocks), strict=True):
            earlier, flowing = flowing, log.allocate(size)
            log.free(earlier, block)
    log.free(flowing)
    for weights, _ in layers:
        log.free(log.allocate(weights), log.allocate(4))
    log.free(*gradients)


def transformer(log: Log, generator: random.Random) -> None:
    """Training on batches that are padded to a different length each time."""
    width, depth = generator.choice([512, 768, 1024]), generator.choice([8, 12, 16])
    weights = 48 * width * width
    for _ in range(3 * depth):
        log.allocate(weights)
    for _ in range(60):
        length = generator.randint(64, 512)
        tokens = 16 * length
        state, scores = 4 * tokens * width, 4 * tokens * length * (width // 64)
        sizes = [state, 4 * tokens, 3 * state, scores, state, 4 * tokens, 4 * state, 4 * state]
        train(log, [(weights, sizes)] * depth)


def convolutions(log: Log, generator: random.Random) -> None:
    """Training on images whose resolution changes from batch to batch."""
    channels = [64 << stage for stage in range(4) for _ in range(generator.randint(3, 8))]
    for count in channels * 2:
        log.allocate(36 * count * count)
    for _ in range(120):
        area = 32 * generator.randint(40, 96) * generator.randint(40, 96)
        states = [4 * area * 64 * 64 // count for count in channels]
        pairs = zip(channels, states, strict=True)
        train(log, [(36 * count * count, [state, 8 * count, state]) for count, state in pairs])


def serving(log: Log, generator: random.Random) -> None:
    """Decoding for requests that come and go, each with caches that grow by copying."""
    depth, token = 12, 4096
    for _ in range(depth):
        log.allocate(24 << 20)
    requests: list[tuple[int, list[int]]] = []
    for _ in range(200):
        requests += [(generator.randint(16, 900), []) for _ in range(8 - len(requests))]
        continuing = []
        for length, caches in requests:
            grown = []
            for layer in range(depth):
                scores = log.allocate(64 * length)
                grown.append(log.allocate(token * length))
                log.free(*caches[layer : layer + 1], scores)
            if generator.random() < 0.03:
                log.free(*grown)
            else:
                continuing.append((length + 1, grown))
        requests = continuing


def noise(log: Log, generator: random.Random) -> None:
    """Sizes from 16 bytes to 256 MiB, freed in no order."""
    live: list[int] = []
    for _ in range(30000):
        live.append(log.allocate(int(2 ** generator.uniform(4, 28))))
        if len(live) > 1000:
            log.free(live.pop(generator.randrange(len(live))))


KINDS: list[Callable[[Log, random.Random], None]] = [transformer, convolutions, serving, noise]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for kind in KINDS:
        log = Log()
        kind(log, random.Random(arguments.seed))
        log.write(arguments.folder / f"{kind.__name__}_{arguments.seed}.csv")


if __name__ == "__main__":
    main()
