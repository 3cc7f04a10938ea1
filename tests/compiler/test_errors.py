"""Each file in errors/ marks the diagnostics that it must get, with a caret under the place."""

import re

import pytest
from helpers import TESTS, openclc, write

import openclc_py as oc

MARK = re.compile(r"(?://|#) *\^ (line )?(error|note): (.*)")


@pytest.mark.parametrize("path", sorted((TESTS / "errors").iterdir()), ids=lambda path: path.name)
def test_diagnostics(path, tmp_path):
    lines = path.read_text().splitlines()
    report = openclc(path, "-o", "out.py" if path.suffix == ".pycl" else "out", status=1).stderr
    marks = [(number, mark) for number, line in enumerate(lines) if (mark := MARK.fullmatch(line))]
    assert marks
    for number, mark in marks:
        any_column, severity, text = mark.groups()
        column = mark[0].index("^") + 1
        place = rf"{re.escape(str(path))}:{number}:" + (r"\d+" if any_column else str(column))
        caret = " *" if any_column else " " * (column - 1)
        expected = rf"{place}: {severity}: .*{re.escape(text)}.*\n{re.escape(lines[number - 1])}\n{caret}\^\n"
        assert re.search(expected, report), report
    assert "oclc_" not in report
    assert not list(tmp_path.iterdir())


def test_an_error_in_a_header_names_the_header():
    write("lib/k.h", "\nkernel void k(global int *x) {\tx[0] = nope; }\n")
    write("app.cl", '#include "k.h"\n')
    report = openclc("app.cl", "-Ilib", "-c", status=1).stderr
    assert report.startswith("lib/k.h:2:39: error:")
    assert report.endswith("\t       ^\n")


def test_a_missing_header_stops_a_python_module_too():
    write(
        "k.cl",
        '#include <math.h>\n#include "openclc_rt.h"\n#include "tuning.h"\nkernel void k(void) {}\n',
    )
    assert (
        "k.cl:3:10: error: 'tuning.h' file not found"
        in openclc("k.cl", "-o", "k.py", status=1).stderr
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"x" * (17 << 20), "larger than the limit of 16 MiB"),
        ("kernel void k(void) {}".encode("utf-16"), "UTF-16"),
        (
            b"kernel void k(global int *x) { *x = " + b"(" * 5000 + b"1" + b")" * 5000 + b"; }",
            "limit of 200",
        ),
        (b'#include "bad.cl"\n', "nested"),
        (
            b"#define A0 "
            + b"x" * 999
            + b"".join(b"\n#define A%d A%d A%d" % (i + 1, i, i) for i in range(40))
            + b"\nA40",
            "limit of 32 MiB",
        ),
        (b"kernel void k(void) {}", "no main function"),
        (bytes(range(1, 256)), "error"),
    ],
    ids=["size", "utf-16", "nesting", "endless include", "endless macro", "no main", "noise"],
)
def test_refusal(text, message):
    write("bad.cl", text)
    assert message in openclc("bad.cl", status=1, timeout=30).stderr


def test_very_long_expressions_compile():
    write("k.cl", "kernel void k(global int *x) { *x = " + " + ".join(["x[1]"] * 2000) + "; }")
    openclc("k.cl", "-c")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("constant int N = nope; struct Unused { int a[N]; };", "identifier 'nope'"),
        ("int x = threadIdx;", "program scope variable"),
    ],
)
def test_an_error_that_no_kernel_reaches(text, message):
    with pytest.raises(oc.CompileError, match=message):
        oc.compile(f"kernel void k(void) {{}}\n{text}")
