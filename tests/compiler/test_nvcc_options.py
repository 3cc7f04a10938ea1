"""nvcc's spellings of options, as makefiles have them."""

import shlex

import pytest

from openclc_py.commands.arguments import parse_build
from openclc_py.commands.nvcc import without_nvcc_options
from openclc_py.errors import CompileError


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("-Werror all-warnings,reorder a.cu", "a.cu"),
        ("-Werror a.cu", "-Werror a.cu"),
        ("--std c++03 -std=gnu++14", "-std=c++11 -Xcompiler=-Wno-narrowing -std=gnu++14"),
        ("-lto -lib --output-directory=out", "-lib -odir out"),
        ("-run-args -t a.cu", "-run-args=-t a.cu"),
        ("--optimize 3 --optimize=1", "-O3 -O1"),
        ("-lm,cudart,z -link --keep-dir here", "-lm -lz"),
        ("""-Xcompiler '"-O2 -Wall"' -pg""", "-Xcompiler=-O2 -Xcompiler=-Wall -Xcompiler=-pg"),
    ],
)
def test_translation(given, expected):
    assert without_nvcc_options(shlex.split(given)) == expected.split()


def test_machine_code_is_refused():
    with pytest.raises(CompileError, match="only NVIDIA's own tools make -cubin output"):
        without_nvcc_options(["-cubin", "a.cu"])


def test_a_value_is_not_taken_for_an_option():
    _, options = parse_build(["-D", "check=1", "-I", "explain", "a.cl"], to_run=True)
    assert (options.defines, options.includes) == (("check=1",), ("explain",))
