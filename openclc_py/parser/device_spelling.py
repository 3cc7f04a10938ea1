"""Writes in OpenCL C what a declaration says in C or C++, so that it means the same there."""

import re
from typing import TYPE_CHECKING

from openclc_py.diagnostics import refuse
from openclc_py.parser import c_library, vocabulary
from openclc_py.parser.chunks import Chunk, Kind
from openclc_py.parser.tokens import Token, c_string, inserted
from openclc_py.reachability import reachable

if TYPE_CHECKING:
    from openclc_py.parser.device_side import Declaration

_RENAMED = "oclc_"
"""Goes before a function's name where a driver's own headers may already have that name."""
_BESIDE_LONG = vocabulary.C_QUALIFIERS | {"signed", "unsigned", "int"}


class Speller:
    def __init__(self, chunks: list[Chunk], reached: set["Declaration"], cpp_host: bool) -> None:
        self.cpp_host = cpp_host
        scopes = [chunk.tokens for chunk in chunks if chunk.kind is Kind.SCOPE]
        self.namespaces = {"std", *(t.text for scope in scopes for t in scope if t.kind == "name")}
        self.typedef_names = {name for chunk in chunks for name in chunk.declares}
        self.called_by_host = _called_by_host(chunks)
        self.new_names: dict[str, str] = {}
        for declaration in reached:
            name = declaration.chunk.name
            if name and "overloadable" not in declaration.chunk.words:
                is_taken = vocabulary.is_built_in_function(name.text) or name.text == "main"
                if is_taken or name.text in c_library.DEFINITIONS:
                    self.new_names[name.text] = _RENAMED + name.text

    def tokens_of(self, declaration: "Declaration") -> list[Token]:
        chunk = declaration.chunk
        helpers = {each.chunk.name.text for each in declaration.needs if each.chunk.name}
        tokens: list[Token] = []
        for index, token in enumerate(chunk.tokens):
            before = chunk.tokens[index - 1].text
            if before == "(" and chunk.tokens[index - 2].text in vocabulary.FAILURES:
                tokens += inserted(f"{c_string(f'{token.file}:{token.line}')},", token)
            if token is chunk.name or (token.text in helpers and before not in (".", "->")):
                token = token.respelled(self.new_names.get(token.text, token.text))
            elif token.text == "::" and before in self.namespaces and self.cpp_host:
                _refuse_hidden_name(chunk, index + 1)
                token = tokens.pop().respelled("")._replace(end=token.end)
            elif token.text == "abs" and "abs" in chunk.uses and chunk in self.called_by_host:
                # OpenCL's is unsigned.
                tokens += inserted("(long)" if self.cpp_host else "(int)", token)
            elif token.text == "__func__" and chunk.name:
                token = token.respelled(c_string(chunk.name.text))._replace(kind="string")
            elif token.text == "long" and _follows_long(chunk.tokens, index):
                token = token.respelled("")
            elif token.kind != "punctuation":
                token = _with_the_hosts_meaning(token)
            tokens.append(token)
        if chunk.kind in (Kind.FUNCTION, Kind.KERNEL):
            return _function(chunk, tokens)
        if chunk.kind is Kind.VARIABLE:
            return _variable(chunk, tokens)
        return self._cpp_type(chunk, tokens) if self.cpp_host else tokens

    def _cpp_type(self, chunk: Chunk, tokens: list[Token]) -> list[Token]:
        first, last = tokens[0], tokens[-1]
        if first.text == "using" and len(tokens) > 4 and tokens[2].text == "=":
            return [
                first.respelled("typedef"),
                *tokens[3:-1],
                *inserted(f"{tokens[1].text};", last),
            ]
        if first.text not in ("struct", "union", "enum") or not chunk.declares:
            return tokens
        # In C++ a tag is a type's name too.
        tag = chunk.declares[0].removeprefix("struct ")
        if tag in self.typedef_names:
            return tokens
        self.typedef_names.add(tag)
        return tokens + inserted(f"typedef {first.text} {tag} {tag};", last)


def _called_by_host(chunks: list[Chunk]) -> set[Chunk]:
    functions = {
        chunk.declares[0]: chunk
        for chunk in chunks
        if chunk.kind is Kind.FUNCTION and chunk.declares and chunk.has_body
    }

    def callees(chunk: Chunk) -> list[Chunk]:
        return [functions[name] for name in chunk.uses if name in functions]

    called = (each for chunk in chunks if chunk.is_host_entry for each in callees(chunk))
    return reachable(called, callees)


def _refuse_hidden_name(chunk: Chunk, index: int) -> None:
    """Device code has no namespaces, so a local name would take the qualified one's place."""
    tokens = chunk.tokens
    name = tokens[index]
    if name.text in chunk.local_names and name.text not in chunk.declares:
        message = f"a local '{name.text}' hides this one in device code, which has no namespaces"
        raise refuse(message, name.location)


def _follows_long(tokens: list[Token], index: int) -> bool:
    """OpenCL C's `long long` would have 128 bits, and so would `long unsigned long`."""
    earlier = (tokens[each].text for each in range(index - 1, -1, -1))
    return next((word for word in earlier if word not in _BESIDE_LONG), "") == "long"


def _with_the_hosts_meaning(token: Token) -> Token:
    if token.kind in ("string", "char"):
        # Drivers read trigraphs, and differ on what is not ASCII.
        data = re.sub(r"(?<=\?)\?", r"\\?", token.text).encode(errors="surrogateescape")
        return token.respelled("".join(chr(b) if b < 128 else f"\\{b:03o}" for b in data))
    if token.kind == "number" and token.text[-1] in "lLuU":
        return token.respelled(re.sub("ll|LL", "L", token.text))
    return token


def _function(chunk: Chunk, tokens: list[Token]) -> list[Token]:
    if tokens[0].text == "extern" and tokens[1].kind == "string":
        tokens = tokens[2:]
    # C99's bare `inline` defines no symbol, which fails where a driver does not inline.
    unwanted = chunk.specifiers & {"inline", "__inline", "__inline__", "constexpr"}
    if "static" in chunk.specifiers and chunk.kind is Kind.FUNCTION:
        unwanted &= {"constexpr"}
    start = next((i for i, token in enumerate(tokens) if token.text == "{"), len(tokens))
    for index, token in enumerate(tokens):
        # A function's own table can be private, unless a pointer to it may be returned.
        is_table = (
            token.text == "static"
            and index > start
            and tokens[index + 1].text in ("const", "constexpr")
            and "*" not in chunk.specifiers
            and not {each.text for each in tokens[index : index + 4]} & vocabulary.ADDRESS_SPACES
        )
        if is_table or (index < start and token.text in unwanted):
            tokens[index] = token.respelled("")
        elif token.text == "constexpr":
            tokens[index] = token.respelled("const")
    return tokens


def _variable(chunk: Chunk, tokens: list[Token]) -> list[Token]:
    if chunk.words & vocabulary.ADDRESS_SPACES or "sampler_t" in chunk.specifiers:
        return tokens
    index = next((i for i, t in enumerate(tokens) if t.text in ("const", "constexpr")), None)
    if index is not None:
        tokens[index] = tokens[index].respelled("constant")
    return tokens
