"""Turns preprocessed text into host code: device code is cut out and launches become calls."""

import re
from collections.abc import Iterator

from openclc_py.diagnostics import Diagnostic, Refusal
from openclc_py.model import (
    HostCode,
    HostPart,
    Interface,
    Launch,
    LayoutCheck,
    Signature,
    Stub,
    Tables,
)
from openclc_py.parser import vocabulary
from openclc_py.parser.chunks import Chunk, Kind, cut_into_chunks
from openclc_py.parser.dim3 import Dim3Padder
from openclc_py.parser.host_roles import HostRoles, parameter_types
from openclc_py.parser.host_spelling import brace_vector_literals, host_spellings
from openclc_py.parser.host_types import mismatches
from openclc_py.parser.launches import rewrite_launches
from openclc_py.parser.tokens import Edit, Preprocessed, Token, resume_at
from openclc_py.runtime.table import Struct

_DEVICE_PRAGMA = re.compile(r"\s*#\s*pragma\s+(?:OPENCL|unroll|nounroll)\b")
_TOKEN_TEXT = re.compile(r"^(?!# \d).+", re.MULTILINE)
_VECTOR_HEADER = "openclc_vectors.h"


def make_host_code(
    seen: Preprocessed,
    interface: Interface,
    device_names: set[str],
    elsewhere: dict[str, Signature],
    *,
    is_cpp: bool,
) -> HostCode:
    """`elsewhere` has the kernels of the other files in this compilation."""
    chunks = cut_into_chunks(seen.tokens)
    roles = HostRoles(chunks, device_names, seen)
    signatures = {**elsewhere, **interface.signatures}
    writer = _Writer(seen, is_cpp)
    for chunk in chunks:
        if chunk.kind is Kind.KERNEL:
            writer.kernel(chunk, interface)
        elif chunk.is_host_entry:
            writer.launches_in(chunk, signatures)

    launched = {launch.signature.name: launch.signature for launch in writer.launches}
    needed = roles.needed(parameter_types(launched.values()))
    portable = [
        helper
        for helper in roles.offered()
        if not any(mismatches(each, seen.system_words) for each in roles.reached_from([helper]))
    ]
    offered = roles.reached_from(portable) - needed
    padder = Dim3Padder()
    for chunk in chunks:
        if chunk not in needed and chunk not in offered:
            writer.cut(chunk)
            continue
        writer.check_plain_calls(chunk, signatures, roles)
        if not is_cpp and padder.words & chunk.words:
            writer.edits += padder.edits(chunk.tokens)
        writer.edits += brace_vector_literals(chunk)
        writer.edits += [Edit.of(t, "") for t in chunk.tokens if _is_device_pragma(t)]
        if roles.is_shared(chunk) or chunk.has_opencl_syntax:
            spellings = host_spellings(chunk, is_cpp, seen.system_words)
            writer.edits += (Edit.of(token, text) for token, text in spellings)
            writer.problems += mismatches(chunk, seen.system_words)
            writer.layout_checks(chunk, interface)
        if chunk in offered:
            writer.weaken(chunk)
    if writer.problems:
        raise Refusal(*writer.problems)
    writer.place_stubs(launched)
    writer.give_way_to({name for chunk in needed | offered for name in chunk.declares})
    calls_opencl = any(
        re.match("cl[A-Z]", name) and name not in roles.by_name
        for chunk in needed
        for name in chunk.uses
    )
    return HostCode(list(writer.parts()), writer.launches, is_cpp, calls_opencl)


def layouts_in(chunk: Chunk, interface: Interface) -> Iterator[Struct]:
    """The device's, of the types that a declaration defines."""
    if chunk.kind is not Kind.TYPE:
        return
    has_members = "{" in [token.text for token in chunk.tokens]
    layouts = interface.structs if has_members else interface.number_types
    for name in chunk.declares:
        for spelling in dict.fromkeys((name, name.replace("struct ", "union "))):
            if struct := layouts.get(spelling):
                yield struct


def _is_device_pragma(token: Token) -> bool:
    return token.kind == "pragma" and bool(_DEVICE_PRAGMA.match(token.text))


class _Writer:
    def __init__(self, seen: Preprocessed, is_cpp: bool) -> None:
        self.seen = seen
        self.is_cpp = is_cpp
        self.edits: list[Edit] = []
        self.problems: list[Diagnostic] = []
        self.launches: list[Launch] = []
        self.insertions: list[tuple[Token, HostPart]] = []
        self.stub_places: dict[str, Token] = {}

    def kernel(self, chunk: Chunk, interface: Interface) -> None:
        if chunk.name is None:
            return
        name = chunk.name.text
        if name not in interface.signatures or (
            chunk.has_body and not interface.signatures[name].is_defined
        ):
            message = (
                f"kernel '{name}' is under a condition that holds only on the host;"
                " device code sees neither C++'s macros nor those of system headers"
            )
            self.problems.append(Diagnostic(message, chunk.name.location))
        self.stub_places.setdefault(name, chunk.tokens[0])

    def launches_in(self, chunk: Chunk, signatures: dict[str, Signature]) -> None:
        for result in rewrite_launches(chunk.tokens, signatures, is_cpp=self.is_cpp):
            if isinstance(result, Diagnostic):
                self.problems.append(result)
            else:
                self.launches.append(result[0])
                self.edits += result[1]
                self.stub_places.setdefault(result[0].signature.name, chunk.tokens[0])

    def check_plain_calls(
        self, chunk: Chunk, signatures: dict[str, Signature], roles: HostRoles
    ) -> None:
        if self.is_cpp or chunk.uses.keys().isdisjoint(signatures):
            return
        for before, use, after in zip(
            chunk.tokens, chunk.tokens[1:], chunk.tokens[2:], strict=False
        ):
            name = use.text
            is_call = (
                name in signatures
                and name in chunk.uses
                and after.text == "("
                and before.text not in (".", "->")
            )
            if is_call and name not in roles.by_name and name not in roles.system_words:
                message = f"'{name}' is a kernel: launch it as {name}<<<grid, block>>>(...)"
                self.problems.append(Diagnostic(message, use.location))

    def cut(self, chunk: Chunk) -> None:
        start, end = chunk.tokens[0].start, chunk.tokens[-1].end
        blank = _TOKEN_TEXT.sub("", self.seen.text[start:end])
        last = chunk.tokens[-1]
        taken = 1 if "\n" in blank else chunk.tokens[0].column
        self.edits.append(Edit(start, end, blank + " " * (last.column + len(last.text) - taken)))

    def weaken(self, chunk: Chunk) -> None:
        """Two files' kernels may each have a helper or a table of the same name."""
        first = chunk.tokens[0]
        is_definition = chunk.has_body or (chunk.kind is Kind.VARIABLE and not self.is_cpp)
        if is_definition and not chunk.specifiers & {"static", "inline", "extern", "constexpr"}:
            self.edits.append(Edit.before(first, "__attribute__((weak)) "))

    def layout_checks(self, chunk: Chunk, interface: Interface) -> None:
        last = chunk.tokens[-1]
        after = last._replace(start=last.end, column=last.column + 1)
        for struct in layouts_in(chunk, interface):
            self.insertions.append((after, LayoutCheck(struct, chunk.tokens[0].location)))

    def place_stubs(self, launched: dict[str, Signature]) -> None:
        for name, signature in launched.items():
            self.insertions.append((self.stub_places[name], Stub(signature, signature.location)))

    def give_way_to(self, user_names: set[str]) -> None:
        """Host code may have its own `float3` or `uint`."""
        taken = user_names & (vocabulary.VECTOR_TYPES | vocabulary.PORTABLE_TYPES)
        taken |= {
            name for name in user_names if name.removeprefix("make_") in vocabulary.VECTOR_TYPES
        }
        for stretch in self.seen.stretches if taken else ():
            if stretch.file.endswith(_VECTOR_HEADER):
                for match in re.compile(r"\w+").finditer(
                    self.seen.text, stretch.start, stretch.end
                ):
                    if match[0] in taken:
                        self.edits.append(Edit(*match.span(), f"oclc_{match[0]}"))

    def parts(self) -> Iterator[HostPart]:
        first = self.seen.tokens[:1]
        changes: list[tuple[int, int, list[HostPart]]] = [
            (token.start, token.start, [part, resume_at(token.location)])
            for token, part in [*((token, Tables()) for token in first), *self.insertions]
        ]
        changes += [(edit.start, edit.end, [edit.text]) for edit in self.edits]
        yield from assembled(self.seen.text, changes)
        if not first:
            yield Tables()


def assembled(text: str, changes: list[tuple[int, int, list[HostPart]]]) -> Iterator[HostPart]:
    """Each change gives a stretch of the text, and what takes its place."""
    position = 0
    for start, end, parts in sorted(changes, key=lambda change: change[:2]):
        yield text[position:start]
        yield from parts
        position = end
    yield text[position:]
