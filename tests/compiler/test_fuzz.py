"""Damaged programs get a result or a diagnostic, and never a traceback."""

import contextlib
import os
import random
import re

import pytest
from helpers import ROOT, TESTS

from openclc_py.builds.hostless import build_hostless, read_unit
from openclc_py.builds.native import build_native
from openclc_py.errors import CompileError
from openclc_py.options import Options
from openclc_py.parser.device_side import select_device_side
from openclc_py.parser.launches import hide_commas, rewrite_launches
from openclc_py.parser.pycl import parse_python, split_pycl
from openclc_py.parser.source import read_source, source_of
from openclc_py.parser.tokens import Preprocessed

SAMPLES = sorted(
    [
        *(TESTS / "programs").glob("*.cl*"),
        *(
            path
            for kind in ("cl", "clpp", "cu", "pycl")
            for path in ROOT.glob(f"examples/*.{kind}")
        ),
        TESTS / "support" / "language.cl",
    ]
)
PIECES = [
    *("<<<", ">>>", "<<", ">>", "<", ">", *"(){}[];,=*#\"'\\.:@?&", "/*", "*/", "//", "::", "..."),
    *("kernel", "global", "constant", "struct", "enum", "typedef", "dim3", "__attribute__"),
    *("namespace", "template", "operator", "extern", "using", "def", "lambda", 'f"{', '"""', 'R"('),
    *("\n", "\n    ", "\n#if 1\n", "\n#define A ", "\\\n", "\f", "\0", "\u00e9", "k<<<1>>>("),
]
pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
ROUNDS = int(os.environ.get("OPENCLC_FUZZ_ROUNDS", "3"))


def damaged(text, rng):
    tokens = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens) or 1)
        tokens[at : at + rng.choice([0, 1, 1, 4])] = rng.choice(
            [[], [f" {rng.choice(PIECES)} "], [rng.choice(tokens or PIECES)]]
        )
    return "".join(tokens[: len(tokens) if rng.random() < 0.9 else at])


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_damage(sample, tmp_path):
    rng, path = random.Random(sample.name), tmp_path / sample.name
    options = Options(includes=(str(sample.parent),), level="0")
    for _ in range(ROUNDS):
        path.write_text(damaged(sample.read_text(), rng))
        try:
            if path.suffix == ".pycl" or rng.random() < 0.2:
                assert build_hostless(read_source(str(path)), "python", options).data
            else:
                assert build_native([str(path)], "object", options).data
        except CompileError as error:
            assert "error: " in str(error)


@pytest.mark.parametrize("sample", [s for s in SAMPLES if s.suffix != ".cu"], ids=lambda s: s.name)
def test_the_splitters_and_the_rewriter_alone(sample):
    """With no compiler to start, they take many more rounds."""
    rng, source, is_cpp = (
        random.Random(sample.name),
        read_source(str(sample)),
        "pp" in sample.suffix,
    )
    if sample.suffix == ".pycl":
        text, signatures = source.text, {}
    else:
        text = re.sub(r"(?m)^#.*|//.*", "", source.text)
        options = Options(includes=(str(sample.parent),), level="0", cl_std="CL2.0")
        unit = read_unit(source, options)
        signatures = unit.interface.signatures
    for _ in range(10 * ROUNDS):
        broken = damaged(damaged(text, rng), rng)
        with contextlib.suppress(CompileError):
            if sample.suffix == ".pycl":
                source = source_of(sample.name, broken)
                python = split_pycl(source, lambda _: set()).python
                assert python.count("\n") == source.text.count("\n")
                parse_python(source, python)
            else:
                assert len(hide_commas(broken)) == len(broken)
                tokens = Preprocessed(broken).tokens
                list(rewrite_launches(tokens, signatures, is_cpp=is_cpp))
                select_device_side(tokens, cpp_host=is_cpp)
