"""Turns a memory snapshot of PyTorch's into the CSV of `pdrt replay` and `pdrt plan`.

torch.cuda.memory._dump_snapshot writes such a file, after _record_memory_history.
"""

import argparse
import os
import pickle
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from pdrt.errors import InvalidArgumentError
from pdrt.records import Lifetime


class _DataUnpickler(pickle.Unpickler):
    """A pickle can run only what it looks up by name, and a snapshot is plain data."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it refers to the code {module!r}.{name!r}")


def _load(path: str | os.PathLike[str]) -> Any:
    with open(path, "rb") as file:
        try:
            return _DataUnpickler(file).load()
        except OSError:
            raise
        except Exception as error:  # A damaged pickle can raise nearly anything.
            raise ValueError(f"it is no pickle of plain data: {error!r}") from None


def _field(record: Any, name: str, kind: type) -> Any:
    value = record.get(name) if isinstance(record, dict) else None
    if type(value) is not kind or (isinstance(value, int) and not 0 <= value < 2**64):
        raise ValueError(f"it has a record without a valid {name!r}")
    return value


def _choose_device(traces: list[Any], device: int | None) -> int:
    if not all(isinstance(trace, list) for trace in traces):
        raise ValueError("its 'device_traces' are not lists")
    traced = [index for index, trace in enumerate(traces) if trace]
    if not traced:
        raise ValueError("it has no history; call torch.cuda.memory._record_memory_history() first")
    if device is None and len(traced) == 1:
        return traced[0]
    if device is None or device not in traced:
        raise ValueError(f"it has the history of devices {traced}; choose one of them")
    return device


def _live_blocks(snapshot: Any, device: int) -> Iterator[tuple[int, int]]:
    """The address and size of what was in use when the snapshot was taken."""
    for segment in _field(snapshot, "segments", list):
        if _field(segment, "device", int) != device:
            continue
        address = _field(segment, "address", int)
        for block in _field(segment, "blocks", list):
            if _field(block, "state", str) != "inactive":
                yield address, _field(block, "requested_size", int)
            address += _field(block, "size", int)


@dataclass
class _Block:
    lower: int
    size: int
    upper: int | None = None


def _follow(trace: list[Any]) -> tuple[list[_Block], dict[int, _Block]]:
    """Gives the blocks that a history mentions, and by address those that it leaves in use."""
    blocks: list[_Block] = []
    in_use: dict[int, _Block] = {}
    for time, entry in enumerate(trace, start=1):
        action = _field(entry, "action", str)
        if action == "oom":
            blocks.append(_Block(time, _field(entry, "size", int), time + 1))
        if action not in ("alloc", "free_requested", "free_completed"):
            continue
        address = _field(entry, "addr", int)
        block = in_use.pop(address, None)
        if action == "alloc" and block and block.upper is None:
            block.upper = time  # PyTorch can be told to leave frees out of the history.
        if action == "alloc" or not block:
            # The history is a ring, so it may have lost the allocation of what it frees.
            block = _Block(time if action == "alloc" else 0, _field(entry, "size", int))
            blocks.append(block)
        if action != "alloc":
            block.upper = time
        if action != "free_completed":
            in_use[address] = block
    return blocks, in_use


def _lifetimes(snapshot: Any, device: int | None) -> list[Lifetime]:
    traces = _field(snapshot, "device_traces", list)
    device = _choose_device(traces, device)
    blocks, in_use = _follow(traces[device])
    for address, size in _live_blocks(snapshot, device):
        if address in in_use:
            in_use[address].upper = None
        else:
            blocks.append(_Block(0, size))
    end = len(traces[device]) + 1
    blocks.sort(key=lambda block: block.lower)
    return [Lifetime(block.lower, block.upper or end, block.size) for block in blocks]


def read_lifetimes(path: str | os.PathLike[str], device: int | None = None) -> list[Lifetime]:
    """The requested size and the lifetime of each block, with entries of the history as time.

    A block lives until its memory can be reused, and a refused request for one moment. `device`
    is needed only if the snapshot has the history of several. Nothing in the file is run.
    """
    try:
        return _lifetimes(_load(path), device)
    except ValueError as error:
        raise InvalidArgumentError(f"cannot use the snapshot {path}: {error}") from None


def write_csv(lifetimes: Sequence[Lifetime], path: str | os.PathLike[str]) -> None:
    """Writes the file whole or not at all. A pipe or a device is written as it is."""
    rows = (f"{i},{each.lower},{each.upper},{each.size}\n" for i, each in enumerate(lifetimes))
    text = "id,lower,upper,size\n" + "".join(rows)
    if Path(path).exists() and not Path(path).is_file():
        Path(path).write_text(text)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.write_text(text)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m pdrt.torch_snapshot", description=__doc__)
    parser.add_argument("snapshot", type=Path, help="the pickle to read")
    parser.add_argument("csv", type=Path, help="the file to write")
    parser.add_argument("--device", type=int, help="which device's history, if it has several")
    options = parser.parse_args(arguments)
    try:
        if options.csv.exists() and options.csv.samefile(options.snapshot):
            raise InvalidArgumentError(f"{options.csv} is the snapshot itself")
        write_csv(read_lifetimes(options.snapshot, options.device), options.csv)
    except (InvalidArgumentError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
