"""Compares the public ABI with a baseline, or renews the baseline.

Usage: abi.py check|renew BASELINE LIBRARY...

An interface is C text: the headers' constants and types, and the functions that the libraries
export. abidiff compares two probes that are compiled from such texts, so it sees no private type,
and the baseline depends on no compiler, processor or version of libabigail.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

INCLUDE = Path(__file__).resolve().parent.parent / "include"
HEADERS = ("pdrt.h", "backend.h", "mpi.h")
PROLOGUE = """\
/* Written by `make abi-baseline`. */
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
"""
EXPORTED = '__attribute__((visibility("default"))) '
INTEGER_MACRO = re.compile(r"#define PDRT_\w+ (\(|\d|\w+_MAX$)")
# These follow every addition.
MOVING = re.compile(r"PDRT_\w*(_MINOR|(?<!_MAX)_COUNT)\b")


def run(*command: str | Path, text: str = "") -> str:
    return subprocess.check_output(command, input=text, text=True)


def own_lines() -> Iterator[str]:
    """The preprocessed headers, without the system's."""
    source = "".join(f"#include <pdrt/{header}>\n" for header in HEADERS)
    is_own = False
    for line in run("mpicc", "-std=c11", "-E", "-dD", "-I", INCLUDE, "-", text=source).splitlines():
        if line.startswith("# "):
            is_own = f'"{INCLUDE}/' in line
        elif is_own:
            yield line


def declarations(code: str) -> Iterator[str]:
    """Splits at the top level, and leaves out inline functions."""
    start = depth = 0
    for token in re.finditer(r'"(?:\\.|[^"\\])*"|[{};]', code):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        is_inline = code[start : token.end()].lstrip().startswith("static")
        if depth == 0 and token[0] == ("}" if is_inline else ";"):
            if not is_inline:
                yield code[start : token.end()].strip()
            start = token.end()


def function_name(declaration: str) -> str | None:
    match = re.match(r"(?!typedef )[\w *]*?(\w+)\(", declaration)
    return match[1] if match else None


def interface(libraries: list[str]) -> str:
    exports = run("nm", "--dynamic", "--defined-only", "-j", *libraries).split()
    lines = list(own_lines())
    kept = [line for line in lines if INTEGER_MACRO.match(line) and not MOVING.search(line)]
    code = " ".join(" ".join(line for line in lines if not line.startswith("#")).split())
    for declaration in declarations(code.replace(EXPORTED, "")):
        name = function_name(declaration)
        if not name or name in exports:
            ends = "[,{]" if re.match("(typedef )?enum", declaration) else "[;{]"
            kept.append(re.sub(r"\s+}", "\n}", re.sub(f"({ends}) ", r"\1\n  ", declaration)))
    return PROLOGUE + "".join(f"{entry}\n" for entry in kept)


def probe(text: str) -> str:
    """Adds a variable for each function, type and constant, which brings it before abidiff."""
    lines = text.splitlines()
    code = " ".join(line for line in lines if not line.startswith(("#", "/*")))
    source = [line for line in lines if line.startswith("#")]
    for declaration in declarations(code):
        if unnamed := re.match(r"enum { *(\w+)", declaration):
            source.append(f"enum {unnamed[1]}_ {declaration[5:-1]} abi_{unnamed[1]};")
            continue
        source.append(declaration)
        named = re.match(r"typedef (?:[^{]*?\(\*?(\w+)\)|.*\b(\w+);)", declaration)
        if subject := named[1] or named[2] if named else function_name(declaration):
            source.append(f"__typeof__({subject}) *abi_{subject};")
    for name in re.findall(r"^#define (\w+)", text, re.MULTILINE):
        source.append(f"enum {name}_ {{ {name}_value = {name} }} abi_{name};")
    return "\n".join(source)


def describe(text: str, folder: Path) -> ElementTree.Element:
    library = folder / "probe.so"
    run("mpicc", "-std=c11", "-g", "-shared", "-fPIC", "-o", library, "-xc", "-", text=probe(text))
    corpus = ElementTree.fromstring(run("abidw", "--no-show-locs", library))
    for enum in corpus.iter("enum-decl"):
        for enumerator in enum.findall("enumerator"):
            if MOVING.match(enumerator.attrib["name"]):
                enum.remove(enumerator)
    return corpus


def size_tagged(corpus: ElementTree.Element) -> dict[str, ElementTree.Element]:
    return {
        struct.attrib["name"]: struct
        for struct in corpus.iter("class-decl")
        if struct.find("data-member[1]/var-decl[@name='struct_size']") is not None
    }


def cut_growth(old: ElementTree.Element, new: ElementTree.Element) -> None:
    """Cuts each size-tagged struct to its old size, as the library does with a caller's.

    A suppression that allowed the growth would hide other changes to the same struct.
    """
    before, after = size_tagged(old), size_tagged(new)
    for name in before.keys() & after.keys():
        struct, bits = after[name], int(before[name].attrib["size-in-bits"])
        for member in struct.findall("data-member"):
            if int(member.attrib["layout-offset-in-bits"]) >= bits:
                struct.remove(member)
                struct.set("size-in-bits", str(bits))


def breaks(old_text: str, new_text: str) -> str:
    """abidiff's report, or nothing where the new interface serves all users of the old."""
    with tempfile.TemporaryDirectory() as folder:
        old, new = (describe(text, Path(folder)) for text in (old_text, new_text))
        cut_growth(old, new)
        for name, corpus in (("old", old), ("new", new)):
            Path(folder, name).write_bytes(ElementTree.tostring(corpus))
        command = ["abidiff", "--no-default-suppression", "--no-added-syms", "old", "new"]
        result = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode not in (0, 4, 12):
        result.check_returncode()
    return result.stdout if result.returncode else ""


def main(action: str, baseline: Path, libraries: list[str]) -> str | None:
    if action == "renew":
        baseline.write_text(interface(libraries))
    elif report := breaks(baseline.read_text(), interface(libraries)):
        return f"{report}The ABI changed incompatibly. If that is meant, run `make abi-baseline`."
    return None


if __name__ == "__main__":
    if len(sys.argv) < 4 or sys.argv[1] not in ("check", "renew"):
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:]))
