"""Fails if a folder of core/ includes a header of a folder above it."""

import re
import sys
from pathlib import Path

CORE = Path(__file__).resolve().parent.parent / "core"


def layers() -> list[str]:
    listed = re.search(r"set\(PDRT_LAYERS ([^)]*)\)", (CORE / "CMakeLists.txt").read_text())
    assert listed, "core/CMakeLists.txt lists no layers"
    return listed[1].split()


def breaches(order: list[str]) -> list[str]:
    found = []
    for path in sorted(CORE.glob("*/**/*.[ch]")):
        layer = path.relative_to(CORE).parts[0]
        allowed = order[: order.index(layer) + 1]
        for number, line in enumerate(path.read_text().splitlines(), 1):
            included = re.match(r'#include "([^/"]*)', line)
            if included and included[1] not in allowed:
                found.append(f"{path}:{number}: {layer}/ may not include {included[1]}/")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(breaches(layers())) or None)
