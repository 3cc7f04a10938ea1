"""Decides which top-level declarations the host compiler sees."""

import re
from collections import defaultdict
from collections.abc import Iterable

from openclc_py.model import Signature
from openclc_py.parser import c_library, vocabulary
from openclc_py.parser.chunks import Chunk, Kind
from openclc_py.parser.tokens import Preprocessed
from openclc_py.reachability import reachable

NOT_EXPORTED = vocabulary.words("static inline constexpr template")
_DECLARATION = r"\b{0}\s*\(|(?:\b(?:extern|typedef)\b[^;(){{}}]*|\}}\s*)\b{0}\s*[;[]"


def parameter_types(signatures: Iterable[Signature]) -> list[str]:
    """As a chunk declares them, with `struct` for any tag."""
    params = (param for signature in signatures for param in signature.kernel.params)
    return [param.type.replace("union ", "struct ") for param in params]


class HostRoles:
    """Host code is whatever is not written for the device, and what that reaches by name."""

    def __init__(self, chunks: list[Chunk], device_names: set[str], seen: Preprocessed) -> None:
        self.device_names = device_names
        self.seen = seen
        self.system_words = seen.system_words
        self.chunks = [chunk for chunk in chunks if chunk.kind is not Kind.KERNEL]
        self.kernel_names = {
            n for chunk in chunks if chunk.kind is Kind.KERNEL for n in chunk.declares
        }
        self.by_name: dict[str, list[Chunk]] = defaultdict(list)
        for chunk in self.chunks:
            for name in chunk.declares:
                self.by_name[name].append(chunk)
        self.device_only = self._device_only()

    def is_shared(self, chunk: Chunk) -> bool:
        return not self.device_names.isdisjoint(chunk.declares)

    def needed(self, stub_types: Iterable[str]) -> set[Chunk]:
        roots = [chunk for chunk in self.chunks if self._is_root(chunk)]
        return self.reached_from(roots + [c for name in stub_types for c in self.declaring(name)])

    def offered(self) -> list[Chunk]:
        """Portable helpers, which another file's host code may call."""
        return [
            chunk
            for chunk in self.chunks
            if chunk.kind is Kind.FUNCTION
            and chunk.name
            and chunk not in self.device_only
            and not chunk.specifiers & NOT_EXPORTED
            and chunk.name.text not in self.system_words
            and not vocabulary.is_built_in_function(chunk.name.text)
            and (not chunk.words & vocabulary.VECTOR_TYPES or self._is_in_a_header(chunk))
        ]

    def reached_from(self, roots: list[Chunk]) -> set[Chunk]:
        def needs(chunk: Chunk) -> list[Chunk]:
            return [
                each for name in (*chunk.uses, *chunk.declares) for each in self.declaring(name)
            ]

        return reachable(roots, needs)

    def declaring(self, name: str) -> list[Chunk]:
        # C++ names a struct without its keyword.
        return self.by_name.get(name) or self.by_name.get(f"struct {name}", [])

    def _is_root(self, chunk: Chunk) -> bool:
        if chunk.is_host_entry or chunk.kind in (Kind.SCOPE, Kind.PRAGMA):
            return True
        if self.is_shared(chunk) or chunk in self.device_only:
            return False
        if chunk.kind is Kind.FUNCTION and chunk.name and not self._uses_host_names(chunk):
            # Either side could use it. C++ finds functions in ways that names do not show.
            is_private = bool(chunk.specifiers & {"static", "inline"})
            return bool(chunk.words & {"constructor", "destructor", "template"}) or not (
                is_private or chunk.words & vocabulary.VECTOR_TYPES or self._hides_a_name(chunk)
            )
        return True

    def _hides_a_name(self, chunk: Chunk) -> bool:
        """A system header's members and parameters, such as `name`, leave a name free."""
        taken = self.system_words.intersection(chunk.declares) if self.kernel_names else ()
        return any(
            re.search(_DECLARATION.format(name), self.seen.text[each.start : each.end])
            for name in taken
            for each in self.seen.stretches
            if each.is_system
        )

    def _is_in_a_header(self, chunk: Chunk) -> bool:
        return len({each.tokens[0].file for each in self.declaring(chunk.declares[0])}) > 1

    def _outside_names(self, chunk: Chunk) -> list[str]:
        return [name for name in chunk.uses if not self.declaring(name)]

    def _uses_host_names(self, chunk: Chunk) -> bool:
        return any(
            not vocabulary.is_built_in(name)
            and name not in c_library.DEFINITIONS
            and name not in self.device_names
            and name not in self.kernel_names
            and name not in ("NULL", "overloadable", "always_inline")
            for name in self._outside_names(chunk)
        )

    def _device_only(self) -> set[Chunk]:
        """What does not compile on the host, unless host code itself asks for it."""
        users: dict[str, list[Chunk]] = defaultdict(list)
        for chunk in self.chunks:
            for name in (*chunk.uses, *chunk.declares):
                users[name].append(chunk)

        def dependents(chunk: Chunk) -> list[Chunk]:
            return [
                user
                for name in chunk.declares
                for user in users[name]
                if not user.is_host_entry and not self._uses_host_names(user)
            ]

        return reachable(filter(self._uses_device_names, self.chunks), dependents)

    def _uses_device_names(self, chunk: Chunk) -> bool:
        if chunk.is_host_entry:
            return False
        undeclared = [name for name in self._outside_names(chunk) if name not in self.system_words]
        if chunk.has_opencl_syntax or (self.is_shared(chunk) and undeclared):
            return True
        return not self._uses_host_names(chunk) and bool(undeclared)
