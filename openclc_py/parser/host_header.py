"""Selects what the callers of a library need from its source: types, kernels and host functions."""

import re
from collections.abc import Iterator

from openclc_py.diagnostics import Refusal
from openclc_py.model import Header, HeaderPart, Interface, LayoutCheck, SharedType
from openclc_py.parser import c_library, vocabulary
from openclc_py.parser.chunks import Chunk, Kind, cut_into_chunks
from openclc_py.parser.device_side import type_apart
from openclc_py.parser.host_roles import NOT_EXPORTED, HostRoles, parameter_types
from openclc_py.parser.host_side import layouts_in
from openclc_py.parser.host_spelling import host_spellings
from openclc_py.parser.host_types import UNSIGNED_CHAR, mismatches
from openclc_py.parser.preprocess import Directives
from openclc_py.parser.tokens import Preprocessed, Token, outermost, spell

_IN_EVERY_HEADER = re.compile(r"(?i:oclc)\w+|dim3|size_t|ptrdiff_t|u?intptr_t|bool|_Bool")
_UNNAMED = "namespace {"
_PACKING = re.compile(r"\s*#\s*pragma\s+pack\b")


def make_header(
    seen: Preprocessed,
    directives: Directives,
    interface: Interface,
    device_names: set[str],
    *,
    is_cpp: bool,
) -> Header:
    chunks = [part for chunk in cut_into_chunks(seen.tokens) for part in type_apart(chunk)]
    roles = HostRoles(chunks, device_names, seen)
    kernels = {name: each for name, each in interface.signatures.items() if each.is_defined}
    scopes = dict(_with_scopes(chunks))
    prototypes = _prototypes([c for c in chunks if _UNNAMED not in scopes[c]], roles)
    types = _types(roles, interface, prototypes)
    shared = [chunk for chunk in chunks if chunk in types and roles.is_shared(chunk)]
    if problems := [each for chunk in shared for each in mismatches(chunk, seen.system_words)]:
        raise Refusal(*problems)

    def text_of(chunk: Chunk) -> str:
        is_shared = roles.is_shared(chunk) or chunk.has_opencl_syntax
        new = dict(host_spellings(chunk, True, seen.system_words) if is_shared else ())
        # C and C++ both read these spellings.
        either = {"_Bool": "bool", "restrict": "__restrict"}
        tokens = (t.respelled(new.get(t, either.get(t.text, t.text))) for t in chunk.tokens)
        return spell(token for token in tokens if token.text).strip()

    parts: list[HeaderPart] = []
    for chunk in chunks:
        if chunk.kind is Kind.SCOPE or _PACKING.match(chunk.tokens[0].text):
            parts.append(text_of(chunk))
        elif chunk in types:
            parts.append(SharedType(text_of(chunk), scopes[chunk]))
            layouts = layouts_in(chunk, interface) if chunk in shared else ()
            parts += (LayoutCheck(each, chunk.tokens[0].location) for each in layouts)
        elif chunk in prototypes:
            parts.append(text_of(prototypes[chunk]))
        elif chunk.kind is Kind.KERNEL and chunk.name and chunk.name.text in kernels:
            parts.append(kernels.pop(chunk.name.text))
    needs_system = any(
        name in seen.system_words and name not in roles.by_name and not _is_supplied(name)
        for chunk in (*types, *prototypes.values())
        for name in (each.removeprefix("struct ") for each in chunk.uses)
    )
    return Header(
        parts,
        {name: value for name, value in interface.constants.items() if name in directives.macros},
        directives.system_headers if needs_system else [],
        is_cpp,
        has_unsigned_char=UNSIGNED_CHAR in seen.system_words,
    )


def _prototypes(chunks: list[Chunk], roles: HostRoles) -> dict[Chunk, Chunk]:
    """For each host function that other files can call, its declaration."""
    needed = roles.needed(())
    return {
        chunk: cut_into_chunks(_without_body(chunk.tokens))[0]
        for chunk in chunks
        if chunk in needed
        and chunk.kind is Kind.FUNCTION
        and chunk.has_body
        and chunk.name
        and chunk.name.text != "main"
        and not any(each.specifiers & NOT_EXPORTED for each in roles.declaring(chunk.name.text))
    }


def _with_scopes(chunks: list[Chunk]) -> Iterator[tuple[Chunk, str]]:
    """Each with the text that opens the namespaces around it."""
    scopes: list[str] = []
    for chunk in chunks:
        if chunk.kind is Kind.SCOPE:
            text = " ".join(token.text for token in chunk.tokens)
            scopes = scopes[:-1] if text == "}" else [*scopes, text]
        yield chunk, "".join(each for each in scopes if not each.startswith("extern"))


def _without_body(tokens: list[Token]) -> list[Token]:
    end = next(i for i in outermost(tokens, 0, len(tokens)) if tokens[i].text in ("{", "try"))
    last = tokens[end - 1]
    return [*tokens[:end], last._replace(kind="punctuation", text=";", start=last.end)]


def _types(roles: HostRoles, interface: Interface, prototypes: dict[Chunk, Chunk]) -> set[Chunk]:
    """With the constants that they use."""
    names = [name for prototype in prototypes.values() for name in prototype.uses]
    names += parameter_types(interface.signatures.values())
    roots = [chunk for name in names for chunk in roles.declaring(name)]
    roots += (
        chunk
        for chunk in roles.chunks
        if chunk.kind is Kind.TYPE
        and chunk not in roles.device_only
        and (roles.is_shared(chunk) or interface.constants.keys() & chunk.declares)
    )
    return {
        chunk
        for chunk in roles.reached_from(roots)
        if chunk.kind is Kind.TYPE
        or (chunk.kind is Kind.VARIABLE and chunk.specifiers & {"const", "constexpr", "constant"})
    }


def _is_supplied(name: str) -> bool:
    is_known = vocabulary.is_built_in(name) or name in c_library.DEFINITIONS
    return is_known or bool(_IN_EVERY_HEADER.fullmatch(name))
