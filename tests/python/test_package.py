"""The package agrees with its stubs, its manual and the C headers."""

import ast
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import pdrt
import pytest

PACKAGE = Path(pdrt.__file__).parent
CHECKOUT = Path(__file__).parents[2]
SAMPLES = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/python.md").read_text(), re.DOTALL)


def declarations(body):
    return {node.name: node for node in body if isinstance(node, ast.ClassDef | ast.FunctionDef)}


def public(names):
    return {name for name in names if not name.startswith("_")}


def check_signature(node, function):
    arguments = node.args.posonlyargs + node.args.args + node.args.kwonlyargs
    declared = [each.arg for each in arguments if each.arg not in ("self", "cls")]
    assert declared == [name for name in inspect.signature(function).parameters if name != "self"]


def test_stubs_match_the_extension_and_everything_has_a_docstring():
    stubs = declarations(ast.parse((PACKAGE / "_native.pyi").read_text()).body)
    assert set(stubs) == public(dir(pdrt._native)) <= set(pdrt.__all__)
    for name, node in stubs.items():
        value = getattr(pdrt, name)
        assert value.__doc__
        if isinstance(node, ast.FunctionDef):
            check_signature(node, value)
            continue
        members = declarations(node.body)
        assert public(members) == public(dir(value))
        if "__new__" in members:
            check_signature(members["__new__"], value)
        for member in public(members):
            assert getattr(value, member).__doc__
            if not members[member].decorator_list:
                check_signature(members[member], getattr(value, member))


def test_each_status_has_an_exception():
    statuses = re.findall(r"X\((PDRT_\w+)\)", (CHECKOUT / "include/pdrt/status.h").read_text())
    assert set(pdrt.errors.BY_STATUS) == set(statuses) - {"PDRT_OK"}
    assert all(kind.__name__ in pdrt.__all__ for kind in pdrt.errors.BY_STATUS.values())


def test_the_command_finds_the_packages_own_plugins(tmp_path):
    command = [sys.executable, "-m", "pdrt", "info", "--json"]
    report = json.loads(subprocess.check_output(command, cwd=tmp_path))
    cpu = next(backend for backend in report["backends"] if backend["name"] == "cpu")
    assert Path(cpu["library"]) == (PACKAGE / "lib/pdrt/libpdrt_cpu.so").resolve()


@pytest.mark.parametrize("number", range(len(SAMPLES)))
def test_the_manuals_samples_run(number):
    exec(SAMPLES[number], {})
