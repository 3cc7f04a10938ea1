"""Finds the types that mean one thing to the host's compiler, and another on the device."""

import re
from collections.abc import Iterator
from itertools import groupby

from openclc_py.diagnostics import Diagnostic, refuse
from openclc_py.options import Options
from openclc_py.parser.chunks import Chunk
from openclc_py.parser.tokens import Preprocessed, Token

# openclc_launch.h declares each of these names where it holds, whichever option made it so.
UNSIGNED_CHAR, SHORT_LONG, SHORT_FAST = "oclc_unsigned_char", "oclc_short_long", "oclc_short_fast"
REASONS = {
    UNSIGNED_CHAR: "char is unsigned on this host and signed on the device;"
    " use signed char or unsigned char, or build with -fsigned-char",
    SHORT_LONG: "long has 32 bits on this host and 64 on the device; use int64_t or long long",
    SHORT_FAST: "the int_fast types are narrower on this host than on the device;"
    " use a type of an exact width",
}
_SPECIFIERS = {"signed", "unsigned", "char", "int", "long", "double", "const", "volatile"}
_SPELLINGS = {
    UNSIGNED_CHAR: re.compile(r"'\\(?:x[89a-fA-F][0-9a-fA-F]|[23][0-7]{2})'"),
    SHORT_LONG: re.compile(r"(?:\d+|0[xXbB][0-9a-fA-F]+)[uU]?[lL][uU]?"),
    SHORT_FAST: re.compile(r"u?int_fast(?:16|32)_t"),
}


def mismatches(chunk: Chunk, system_words: frozenset[str]) -> list[Diagnostic]:
    """Of a declaration that both sides have: the first use of each such type."""
    differences = system_words & REASONS.keys()
    first: dict[str, Token] = {}
    for difference, token in _uses(chunk.tokens) if differences else ():
        first.setdefault(difference, token)
    return [
        Diagnostic(f"both sides use this, but {REASONS[difference]}", token.location)
        for difference, token in first.items()
        if difference in differences
    ]


def cuda_type_flag(host: Preprocessed, options: Options) -> str:
    """CUDA's device code has the host's types. Its target gives all of them but `char`."""
    if SHORT_LONG in host.text and not options.target:
        raise refuse("this host compiler's long has 32 bits; for Windows, use --target")
    return "-funsigned-char" if UNSIGNED_CHAR in host.text else "-fsigned-char"


def _uses(tokens: list[Token]) -> Iterator[tuple[str, Token]]:
    for is_type, group in groupby(tokens, lambda token: token.text in _SPECIFIERS):
        run = list(group)
        words = [token.text for token in run]
        if not is_type:
            yield from (
                (difference, token)
                for token in run
                for difference, spelling in _SPELLINGS.items()
                if spelling.fullmatch(token.text)
            )
        elif "char" in words and not {"signed", "unsigned"} & {*words}:
            yield UNSIGNED_CHAR, run[words.index("char")]
        elif words.count("long") == 1 and "double" not in words:
            yield SHORT_LONG, run[words.index("long")]
