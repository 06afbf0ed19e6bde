"""Plain values that the extension takes and returns."""

from typing import NamedTuple


class MemoryStatistics(NamedTuple):
    """In bytes, but for the last three. Always, live + pending + cached + padding = reserved."""

    live: int
    pending: int
    cached: int
    padding: int
    reserved: int
    peak_live: int
    peak_pending: int
    peak_cached: int
    peak_padding: int
    peak_reserved: int
    largest_hole: int
    limit: int | None
    live_blocks: int
    allocations: int
    backend_allocations: int


class MemoryOwner(NamedTuple):
    """The live memory under one owner's name, which is empty for vectors that gave none."""

    name: str
    bytes: int
    blocks: int


class ProgramMemory(NamedTuple):
    """What a run needs in each memory mode, beyond its scope's vectors."""

    keep_bytes: int
    collect_bytes: int
    plan_bytes: int
    arena_bytes: int
    arena_lower_bound: int
