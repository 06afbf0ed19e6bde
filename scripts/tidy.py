"""Runs clang-tidy once on each of the project's sources that a build tree compiles.

Usage: tidy.py BUILD_DIR JOBS
"""

import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

GCC_ONLY_FLAGS = re.compile(r" (-fsched|-mmemset-strategy)\S*")


def one_command_per_source(build: Path) -> list[dict[str, str]]:
    """Of a source that is compiled for each instruction set, takes the last and widest."""
    commands = json.loads((build / "compile_commands.json").read_text())
    for entry in commands:
        entry["command"] = GCC_ONLY_FLAGS.sub("", entry["command"])
    by_source = {entry["file"]: entry for entry in commands}
    return [entry for source, entry in by_source.items() if build not in Path(source).parents]


def is_clean(database: str, source: str) -> bool:
    command = ["clang-tidy", "--quiet", "--extra-arg=-Wno-error", "-p", database, source]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main(build: Path, jobs: int) -> int:
    commands = one_command_per_source(build)
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(jobs) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(commands))
        results = list(pool.map(lambda entry: is_clean(database, entry["file"]), commands))
    print(f"clang-tidy: {sum(results)} of {len(results)} sources are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), int(sys.argv[2])))
