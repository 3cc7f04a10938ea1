"""Gives host code the initialisers that CUDA and OpenCL C programmers expect.

    dim3 a = { 32 }, b;          dim3 a = { 32, 1, 1 }, b = { 1, 1, 1 };
    dim3(8, 8)                   (dim3){ 8, 8, 1 }
    (float2)(x, y)               (float2){ x, y }

C would leave a `dim3`'s omitted members zero, and a zero makes an empty launch.
"""

from collections.abc import Iterator

from openclc_py.parser import vocabulary
from openclc_py.parser.chunks import Chunk, Kind
from openclc_py.parser.tokens import CLOSERS, Edit, Token, closing, comma_separated, outermost


def pad_dim3(chunk: Chunk, type_names: set[str]) -> Iterator[Edit]:
    """`type_names` holds `dim3` and its aliases, and gains those that `chunk` declares."""
    tokens = chunk.tokens
    if not type_names & chunk.words:
        return
    if chunk.kind is Kind.TYPE:
        if len(tokens) == 4 and tokens[1].text in type_names:
            type_names.add(tokens[2].text)
        return
    holds_variables = [True]
    for index, token in enumerate(tokens[:-2]):
        before = [each.text for each in tokens[max(index - 2, 0) : index]]
        after = [each.text for each in tokens[index + 1 : index + 3]]
        if token.text in CLOSERS:
            is_block = token.text == "{" and not vocabulary.TAG_WORDS & set(before)
            holds_variables.append(is_block or before[-1:] == ["for"])
        elif token.text in (")", "]", "}"):
            holds_variables.pop()
        elif token.text not in type_names:
            continue
        elif after == [")", "{"]:
            yield from _pad(tokens, index + 2, 0)
        elif after[0] == "(" and after[1] != "*":
            yield from _as_compound_literal(tokens, index, index + 1)
            yield from _pad(tokens, index + 1, 0)
        elif holds_variables[-1] and not {"extern", "typedef"} & set(before):
            yield from _pad_declarators(tokens, index + 1)


def brace_vector_literals(chunk: Chunk) -> Iterator[Edit]:
    tokens = chunk.tokens
    for index in range(1, len(tokens) - 2) if chunk.words & vocabulary.VECTOR_TYPES else ():
        name = tokens[index].text
        around = [tokens[index + offset].text for offset in (-1, 1, 2)]
        if name in vocabulary.VECTOR_TYPES and around == ["(", ")", "("]:
            parts = comma_separated(tokens, index + 3, closing(tokens, index + 2))
            if name.lstrip("abcdefghijklmnopqrstuvwxyz") == str(len(parts)):
                yield Edit.of(tokens[index + 2], "{")
                yield Edit.of(tokens[closing(tokens, index + 2)], "}")


def _as_compound_literal(tokens: list[Token], name: int, opener: int) -> Iterator[Edit]:
    yield Edit.of(tokens[name], "(dim3)")
    yield Edit.of(tokens[opener], "{")
    yield Edit.of(tokens[closing(tokens, opener)], "}")


def _pad_declarators(tokens: list[Token], start: int) -> Iterator[Edit]:
    ends = (i for i in outermost(tokens, start, len(tokens)) if tokens[i].text in (";", ")", "}"))
    end = next(ends, None)
    if end is None or tokens[end].text != ";":
        return
    for declarator in comma_separated(tokens, start, end):
        indices = list(outermost(tokens, declarator.start, declarator.stop))
        indices = [i for i in indices if tokens[i].text not in vocabulary.C_QUALIFIERS]
        shape = [tokens[i].text for i in indices[1:]]
        if not indices or tokens[indices[0]].kind != "name":
            continue
        if not shape:
            yield Edit.before(tokens[declarator.stop], " = { 1, 1, 1 }")
        elif shape[-2:] == ["=", "{"] and set(shape[:-2]) <= {"["}:
            yield from _pad(tokens, indices[-1], len(shape) - 2)


def _pad(tokens: list[Token], opener: int, array_depth: int) -> Iterator[Edit]:
    end = closing(tokens, opener)
    items = [item for item in comma_separated(tokens, opener + 1, end) if item]
    if array_depth:
        for item in items:
            *_, last = outermost(tokens, item.start, item.stop)
            if tokens[last].text == "{" and (last == item.start or tokens[last - 1].text == "="):
                yield from _pad(tokens, last, array_depth - 1)
        return
    given, position = set(), 0
    for item in items:
        if tokens[item.start].text == ".":
            position = "xyz".find(tokens[item.start + 1].text)
        given.add(position)
        position += 1
    if missing := [f".{axis} = 1" for index, axis in enumerate("xyz") if index not in given]:
        comma = "" if tokens[end - 1].text in (",", "{", "(") else ", "
        yield Edit.before(tokens[end], comma + ", ".join(missing))
