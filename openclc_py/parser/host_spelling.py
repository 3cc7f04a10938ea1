"""Writes in C or C++ what a declaration says in OpenCL C."""

import math
from collections.abc import Iterator

from openclc_py.parser import vocabulary
from openclc_py.parser.chunks import Chunk, Kind
from openclc_py.parser.tokens import Edit, Token, closing, comma_separated

_FLOAT_CONSTANTS = {
    f"M_{name}_F": f"{value}f"
    for name, value in {
        "E": math.e, "LOG2E": 1 / math.log(2), "LOG10E": 1 / math.log(10), "LN2": math.log(2),
        "LN10": math.log(10), "PI": math.pi, "PI_2": math.pi / 2, "PI_4": math.pi / 4,
        "1_PI": 1 / math.pi, "2_PI": 2 / math.pi, "2_SQRTPI": 2 / math.sqrt(math.pi),
        "SQRT2": math.sqrt(2), "SQRT1_2": math.sqrt(0.5),
    }.items()
}  # fmt: skip


def host_spellings(
    chunk: Chunk, is_cpp: bool, system_words: frozenset[str]
) -> Iterator[tuple[Token, str]]:
    """A declaration that both sides share may use OpenCL C's qualifiers, constants and `bool`."""
    spellings = {} if is_cpp else {"bool": "_Bool", "true": "1", "false": "0"}
    spellings |= _FLOAT_CONSTANTS
    if "half" not in system_words:
        spellings["half"] = "oclc_half"
    if is_cpp:
        spellings["restrict"] = "__restrict"
    tokens = chunk.tokens
    for index, token in enumerate(tokens):
        if token.text in spellings and token.text not in chunk.declares:
            yield token, spellings[token.text]
        elif token.text in vocabulary.ADDRESS_SPACES and not chunk.is_host_entry:
            neighbours = {each.text for each in tokens[max(index - 2, 0) : index + 3]}
            is_constant = token.text.endswith("constant")
            text = "const" if is_constant and "const" not in neighbours else ""
            if is_constant and index == 0 and chunk.kind is Kind.VARIABLE:
                # Every file has its own device code, and so its own copy of a table.
                text = text if chunk.specifiers & {"static", "extern"} else f"static {text}"
            yield token, text


def brace_vector_literals(chunk: Chunk) -> Iterator[Edit]:
    """`(float2)(x, y)` becomes `(float2){ x, y }`, and `(float2)(x)` becomes `(float2){ x, x }`."""
    tokens = chunk.tokens
    for index in range(1, len(tokens) - 2) if chunk.words & vocabulary.VECTOR_TYPES else ():
        name = tokens[index].text
        around = [tokens[index + offset].text for offset in (-1, 1, 2)]
        if name not in vocabulary.VECTOR_TYPES or around != ["(", ")", "("]:
            continue
        end, size = closing(tokens, index + 2), int(name.lstrip("abcdefghijklmnopqrstuvwxyz"))
        count = len(comma_separated(tokens, index + 3, end))
        inside = [token.text for token in tokens[index + 3 : end]]
        can_repeat = not any(text in ("(", "++", "--") or text.endswith("=") for text in inside)
        if count == size or (count == 1 and can_repeat):
            yield Edit.of(tokens[index + 2], "{")
            yield Edit.of(tokens[end], f", {' '.join(inside)}" * (size - count) + "}")
