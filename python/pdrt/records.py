"""Plain values that the extension takes and returns."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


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


class Gap(NamedTuple):
    """During [lower, upper) a buffer uses only its bytes [keep_from, keep_to)."""

    lower: int
    upper: int
    keep_from: int = 0
    keep_to: int = 0


class Lifetime(NamedTuple):
    """A buffer that is live during [lower, upper). An `offset` pins it there."""

    lower: int
    upper: int
    size: int
    alignment: int = 1
    offset: int | None = None
    gaps: Sequence[Gap] = ()


class Packing(NamedTuple):
    """The best plan found. It has no offsets if two pinned buffers `clash`."""

    outcome: Literal["optimal", "fits", "impossible", "none found"]
    offsets: list[int]
    height: int
    lower_bound: int
    peak_bytes: int
    peak_time: int
    steps: int
    clash: tuple[int, int] | None


class PlanVariable(NamedTuple):
    """A dimension is a number, a symbol or a product such as (3, "heads"); -1 is "batch"."""

    name: str
    shape: Sequence[int | str | tuple[int | str, ...]] | None
    dtype: str = "f32"
    persistent: bool = False
    input: bool = False
    fetched: bool = False
    on_host: bool = False
    view_of: str | None = None
    view_offset: int = 0


class PlanOperation(NamedTuple):
    """Names of variables. Each of `overwrites` permits an output to be written over an input."""

    reads: Sequence[str]
    writes: Sequence[str]
    overwrites: Sequence[tuple[str, str]] = ()
    has_sub_block: bool = False


class Placement(NamedTuple):
    """Where a variable lives if `reason` is "planned", and otherwise why it is left out."""

    name: str
    reason: str
    offset: int | None
    bytes: int | None
    first_use: int | None
    last_use: int | None
    overwrites: str | None


class ArenaPlan(NamedTuple):
    """The arena's bytes, and a placement for each variable."""

    height: int
    lower_bound: int
    placements: list[Placement]
