"""Damaged programs get a result or a diagnostic, and never a traceback."""

import os
import random
import re

import pytest
from helpers import ROOT, TESTS

from openclc_py.builds.hostless import build_hostless
from openclc_py.builds.native import build_native
from openclc_py.errors import CompileError
from openclc_py.options import Options
from openclc_py.parser.source import read_source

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
    "<<<",
    ">>>",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    ";",
    ",",
    "=",
    "*",
    "#",
    '"',
    "'",
    "/*",
    "\\",
    "::",
    ".",
    "kernel",
    "global",
    "constant",
    "struct",
    "enum",
    "typedef",
    "dim3",
    "__attribute__",
    "namespace",
]
ROUNDS = int(os.environ.get("OPENCLC_FUZZ_ROUNDS", "3"))


def damaged(text, rng):
    tokens = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens))
        tokens[at : at + rng.choice([0, 1, 1, 4])] = rng.choice(
            [[], [f" {rng.choice(PIECES)} "], [rng.choice(tokens)]]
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
