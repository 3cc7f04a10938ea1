"""Selects the device code of a file: the kernels, and whatever they reach by name."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from openclc_py.diagnostics import Diagnostic, Refusal, refuse
from openclc_py.parser import c_library, vocabulary
from openclc_py.parser.chunks import Chunk, Kind, cut_into_chunks
from openclc_py.parser.cuda_names import with_cuda_names_spelled
from openclc_py.parser.device_spelling import Speller
from openclc_py.parser.launches import first_launch
from openclc_py.parser.tokens import Token, closing, spell, spell_in_place, tokens_of
from openclc_py.reachability import reachable

_DEVICE_PRAGMA = re.compile(r"\s*#\s*pragma\s+(?:OPENCL(?!.*:\s*disable)|pack)\b")


@dataclass(eq=False)
class Declaration:
    """One top-level piece of device code."""

    chunk: Chunk
    order: int
    tokens: list[Token] = field(default_factory=list)
    """The chunk's tokens, as OpenCL C spells them."""
    needs: list["Declaration"] = field(default_factory=list)
    first_use: Token | None = None
    nodes: list[Any] = field(default_factory=list)
    """Its part of the tree, once that is built."""
    portable: list[Any] = field(default_factory=list)
    """The kernel in lockstep, after its own helpers, if only NVIDIA's GPUs can run it as it is."""

    @property
    def defines_kernel(self) -> bool:
        return self.chunk.kind is Kind.KERNEL and self.chunk.has_body

    @cached_property
    def text(self) -> str:
        return spell(self.tokens)


@dataclass
class DeviceSide:
    declarations: list[Declaration]
    host_types: list[Declaration]
    """Types and enums that no kernel reaches, which a Python module still offers."""
    new_names: dict[str, str]

    @cached_property
    def names(self) -> set[str]:
        return {name for each in self.declarations for name in each.chunk.declares}

    @cached_property
    def helper_names(self) -> set[str]:
        """As they are spelled in OpenCL C."""
        helpers = (each.chunk for each in self.declarations if each.chunk.kind is Kind.FUNCTION)
        return {name for chunk in helpers for name in chunk.declares if name not in self.new_names}

    @cached_property
    def pragmas(self) -> list[Declaration]:
        return [each for each in self.declarations if each.chunk.kind is Kind.PRAGMA]

    def reached_from(self, roots: Iterable[Declaration]) -> list[Declaration]:
        """What `roots` need, with the pragmas, in the order of the source."""
        needed = (each for root in roots for each in root.needs)
        found = reachable(needed, lambda declaration: declaration.needs) | set(self.pragmas)
        return sorted(found, key=lambda declaration: declaration.order)

    def text_for_compiler(self, *, with_host_types: bool = False) -> str:
        chosen = self.declarations + (self.host_types if with_host_types else [])
        chosen.sort(key=lambda declaration: declaration.order)
        return "".join(spell_in_place(each.tokens) for each in chosen) + "\n"


def select_device_side(
    tokens: list[Token], *, cpp_host: bool, called: Container[str] = ()
) -> DeviceSide:
    """`called` has the names that Python kernels may call."""
    chunks = with_cuda_names_spelled(cut_into_chunks(tokens))
    chunks = [part for chunk in chunks for part in type_apart(chunk)]
    selector = _Selector(chunks, cpp_host)
    roots = [
        each
        for each in selector.declarations
        if each.chunk.kind is Kind.KERNEL
        or (each.chunk.kind is Kind.PRAGMA and _DEVICE_PRAGMA.match(each.chunk.tokens[0].text))
        or (
            each.chunk.kind is Kind.FUNCTION and any(name in called for name in each.chunk.declares)
        )
        # An unused helper is checked too, or its errors would be reported by neither side.
        or (each.chunk.has_opencl_syntax and not each.chunk.is_host_entry)
    ]
    reached = selector.follow(roots)
    for declaration in sorted(reached, key=lambda each: each.order):
        if launch := first_launch(declaration.chunk.tokens):
            raise refuse("device code cannot launch a kernel", launch.location)
    if selector.problems:
        raise Refusal(*selector.problems)
    spare = [e for e in selector.declarations if e.chunk.kind is Kind.TYPE and e not in reached]
    host_types = selector.follow(spare, reached)
    speller = Speller(chunks, reached, cpp_host)
    for declaration in reached | host_types:
        declaration.tokens = speller.tokens_of(declaration)
    return DeviceSide(
        sorted(reached, key=lambda each: each.order),
        sorted(host_types, key=lambda each: each.order),
        speller.new_names,
    )


def type_apart(chunk: Chunk) -> list[Chunk]:
    """`struct P { ... } origin;` gives the device its type, though not its variable."""
    tokens = chunk.tokens
    if chunk.kind is not Kind.VARIABLE or _device_can_read(chunk):
        return [chunk]
    tag = next((i for i, token in enumerate(tokens) if token.text in vocabulary.TAG_WORDS), None)
    if tag is None or "{" not in [token.text for token in tokens[tag + 1 : tag + 3]]:
        return [chunk]
    brace = next(i for i, token in enumerate(tokens) if token.text == "{")
    end = closing(tokens, brace)
    definition = cut_into_chunks([*tokens[tag : end + 1], tokens[end].respelled(";")])[0]
    chunk.declares = [name for name in chunk.declares if name not in definition.declares]
    return [definition, chunk]


class _Selector:
    def __init__(self, chunks: list[Chunk], cpp_host: bool) -> None:
        self.declarations = [Declaration(chunk, order) for order, chunk in enumerate(chunks)]
        self.problems: list[Diagnostic] = []
        self.by_name: dict[str, list[Declaration]] = defaultdict(list)
        for declaration in self.declarations:
            for name in declaration.chunk.declares:
                self.by_name[name].append(declaration)
                if cpp_host and name.startswith("struct "):
                    self.by_name[name.removeprefix("struct ")].append(declaration)

    def follow(
        self, roots: list[Declaration], known: Container[Declaration] = ()
    ) -> set[Declaration]:
        """The roots and what they reach, short of `known`."""
        reached = set(roots)
        waiting = roots[::-1]
        while waiting:
            user = waiting.pop()
            user.needs = []
            for name, use in user.chunk.uses.items():
                for needed in self.resolve(name, use, user):
                    user.needs.append(needed)
                    if needed not in reached and needed not in known:
                        needed.first_use = use
                        reached.add(needed)
                        waiting.append(needed)
        return reached

    def resolve(self, name: str, use: Token, user: Declaration) -> list[Declaration]:
        if name in vocabulary.BUILT_IN_TYPES:
            return []
        found = self.by_name.get(name, [])
        if vocabulary.is_built_in_function(name) or name in c_library.DEFINITIONS:
            found = [each for each in found if _hides_built_in(each)]
        # Only a tag can be used before it is declared.
        if not found or (found[0].order > user.order and not name.startswith("struct ")):
            return self.from_library(name)
        kind = found[0].chunk.kind
        if kind is Kind.VARIABLE and not _device_can_read(found[0].chunk):
            self.complain(name, use, "is a host variable; pass it as an argument", found[0])
        elif kind in (Kind.FUNCTION, Kind.KERNEL) and not any(e.chunk.has_body for e in found):
            if vocabulary.is_built_in_function(name) or name in c_library.DEFINITIONS:
                return self.from_library(name)
            reason = "has no body in this file or its headers, so only the host can call it"
            self.complain(name, use, reason, found[0])
        return found

    def from_library(self, name: str) -> list[Declaration]:
        if name not in c_library.DEFINITIONS:
            return []
        key = f"library {name}"
        if key not in self.by_name:
            (chunk,) = cut_into_chunks(
                tokens_of(c_library.DEFINITIONS[name], vocabulary.LIBRARY_FILE)
            )
            self.by_name[key] = [Declaration(chunk, -len(self.by_name))]
        return self.by_name[key]

    def complain(self, name: str, use: Token, reason: str, declaration: Declaration) -> None:
        where = declaration.chunk.name or declaration.chunk.tokens[0]
        self.problems.append(Diagnostic(f"device code uses '{name}', which {reason}", use.location))
        self.problems.append(Diagnostic(f"'{name}' is declared here", where.location, "note"))


def _hides_built_in(declaration: Declaration) -> bool:
    """A kernel named `dot` may call `dot`, and so may one beside a host variable of that name."""
    chunk = declaration.chunk
    return chunk.kind is not Kind.KERNEL and (
        chunk.kind is not Kind.VARIABLE or _device_can_read(chunk)
    )


def _device_can_read(variable: Chunk) -> bool:
    return bool(
        variable.specifiers & {"const", "constexpr", "sampler_t", *vocabulary.ADDRESS_SPACES}
        or variable.words & {"constant", "__constant"}
    )
