"""Splitting a .pycl file."""

import ast
import re
import sysconfig
import textwrap
import tokenize
import warnings
from pathlib import Path

import pytest

from openclc_py.errors import CompileError
from openclc_py.parser.pycl import split_pycl
from openclc_py.parser.source import source_of

KERNEL = "kernel void k(void) {}\n"


def split(text):
    return split_pycl(source_of("app.pycl", text), lambda device_text: {"FROM_HEADER"})


def test_the_standard_library_comes_through_unchanged():
    checked = 0
    for path in Path(sysconfig.get_path("stdlib")).rglob("*.py"):
        if "site-packages" in path.parts:
            continue
        try:
            with tokenize.open(path) as file:
                text = file.read()
        except (SyntaxError, UnicodeError):
            continue
        try:
            device, python = split(text)
        except CompileError as error:
            device, python = str(error), None
        if python != text:
            try:
                with warnings.catch_warnings(action="ignore"):
                    ast.parse(text)
            except (SyntaxError, ValueError):
                continue
            # Only a comment that is also a C directive may be taken for one.
            assert re.search(r"(?m)^#(if|define|include|else|endif)\b", text), (path, device)
            assert python is None or ast.dump(ast.parse(python)) == ast.dump(ast.parse(text)), path
        checked += 1
    assert checked > 400


@pytest.mark.parametrize(
    "python",
    [
        "kernel = 1\nvoid = kernel * 2\n",
        "global x, y\nglobal z\n",
        "match x:\n    case float(): pass\n",
        "type X = int\n",
        "x if y else z\nnot x\na is b\nprint(x)\nfloat(3)\n",
        "a * f(x for x in y)\na * f(not b)\na * f(b if c else d)\n",
        'x = """\n#define N 1\nkernel void no(void) { k<<<1>>>(); }\n"""\n',
        "x = [\n#define N\n1]\n",
        "x = 1 << 2 < 3 >> 1 > (0)  # k<<<1>>>()\n",
        "f'{x[\"#\"]:{w}} {{' + f\"{d[\"'\"]!r:'>9}\" + r'\\'' + f'\\N{DASH}'\n",
        "#if x:\n#else:\n#pragma: no cover\n# define N\n#defined\n",
        "x = \\\nfloat\n",
    ],
)
def test_python_stays_python(python):
    assert split(KERNEL + python) == (KERNEL.rstrip(), "\n" + python)


@pytest.mark.parametrize(
    "c",
    [
        "#define SQUARE(x) \\\n    ((x) * (x))",
        "// it's a comment",
        "#if 1\n#  define A\n#endif",
        "typedef float real;\nreal\nsquare(real x)\n{ return x * x; }",
        "/* a\nx = 1\n*/",
        "typedef struct\n{\n    int a; // }\n}\nPair;",
        "enum { A, B };",
        "struct __attribute__((packed)) P { char c; }\n;",
        "constant float table[] = { 1, 2 }\n    , other[] = { 3 };",
        "global int *f(global int *p) { return p; }",
        "Pair *first(Pair *p)\n{\n#if 1\n    return p;\n#endif\n}",
        "Pair * none(void) {\n return 0; }",
        '__attribute__((reqd_work_group_size(1, 1, 1)))\nkernel void\nj(void) { printf("}#"); }',
        "__kernel\nvoid j(void) {} int g(void) { return 1; }",
        "#define MAKE(T) kernel void k_##T(void) {}\nMAKE(int)\nMAKE(float);",
        '#include "macros.h"\nFROM_HEADER(j)\n{\n}',
    ],
)
def test_c_is_taken_out(c):
    device, python = split(f"{KERNEL}x = 1\n{c}\ny = 2")
    assert device == f"{KERNEL}\n{c}"
    assert python == "\nx = 1" + "\n" * (c.count("\n") + 2) + "y = 2"


@pytest.mark.parametrize(
    ("launch", "python"),
    [
        ("k<<<n>>>(x)", "k.over(n)(x)"),
        ("k<<<(w, h)>>>()", "k.over((w, h))()"),
        ("mod.ks[0]<<<n >> 1, f(a, b), 0, s>>> (x)", "mod.ks[0][n >> 1, f(a, b), 0, s] (x)"),
        ("k<<<a,  # >>>(\n   b>>>(x)", "k[a,  # >>>(\n   b](x)"),
        ("[k<<<*shape>>>(x) for x in xs]", "[k[*shape](x) for x in xs]"),
    ],
)
def test_launch(launch, python):
    assert (
        split(f"def f():\n{textwrap.indent(launch, ' ')}").python
        == f"def f():\n{textwrap.indent(python, ' ')}"
    )


def test_inside_a_conditional_c_may_be_indented_and_python_may_not_stand():
    device, python = split("#if 1\n    #define S 2\n    typedef int T;\n    # a remark\n#endif\n")
    assert device.split() == [
        "#if",
        "1",
        "#define",
        "S",
        "2",
        "typedef",
        "int",
        "T;",
        "#endif",
    ] and python.split() == ["#", "a", "remark"]
    with pytest.raises(CompileError, match="cannot stand inside"):
        split("#ifdef DEBUG\nprint(1)\n#endif\n")
