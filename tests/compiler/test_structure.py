"""Imports go one way: the runtime needs no compiler, and the compiler no driver."""

import ast
import shutil

import pytest
from helpers import ADD, NO_DRIVERS, ROOT, need, openclc, python, run, write

PACKAGE = ROOT / "openclc_py"
COMPILER = (
    "pycparser",
    "clang",
    "jinja2",
    *(f"openclc_py.{s}" for s in ("parser", "transform", "emit", "toolchain")),
)


def imported_by(folder):
    for path in (PACKAGE / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_runtime_imports_no_compiler():
    assert [name for name in imported_by("runtime") if name.startswith(COMPILER)] == []


def test_compiling_loads_no_driver():
    write("k.cl", ADD)
    script = """
        import sys
        from openclc_py import cli
        try:
            sys.argv[1:] = ["k.cl", "-shared"]
            cli.main()
        finally:
            print({"pyopencl", "numpy"} & set(sys.modules))
    """
    assert python(script, env=NO_DRIVERS).stdout == "set()\n"


def test_a_generated_module_loads_no_compiler_and_no_driver_until_it_launches():
    openclc(write("k.cl", ADD), "-o", "k.py")
    script = f"""
        import sys, k, numpy as np, openclc_py as oc
        oc.Array, oc.Stream, oc.Graph
        print("pyopencl" in sys.modules)
        x = np.ones(1, np.int32)
        k.add.over(1)(x, x, x)
        print(x[0], [name for name in sys.modules if name.startswith({COMPILER})])
    """
    assert python(script).stdout == "False\n2 []\n"


@pytest.mark.parametrize(
    "path", sorted((PACKAGE / "runtime" / "c").glob("*.c")), ids=lambda path: path.name
)
def test_each_c_file_compiles_alone(path):
    need(shutil.which("cc"), "a C compiler")
    flags = ["-std=c11", "-O2", "-Wall", "-Wextra", "-Werror", "-I", PACKAGE / "emit" / "include"]
    assert run("cc", *flags, "-c", path).stderr == ""
