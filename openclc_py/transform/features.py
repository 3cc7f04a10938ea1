"""Which parts of the language a kernel reaches. Names alone decide, so verbatim code counts too."""

import re
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from openclc_py.parser import vocabulary
from openclc_py.parser.device_side import Declaration
from openclc_py.runtime.table import Site

_DOUBLES = {"double", *(f"double{size}" for size in vocabulary.VECTOR_SIZES)}
_RARE = re.compile(
    "|".join(
        each.pattern
        for each in (vocabulary.ATOMIC, vocabulary.IMAGE_FUNCTION, vocabulary.GROUP_FUNCTION)
    )
    + r"|printf|goto|case|half|__asm__|_Generic|__builtin_\w+"
)
_PTX_INSTRUCTION = re.compile(r"\b[a-z]\w*(?:\.\w+)+\s|\b(?:trap|exit|brkpt)\s*;|membar\.")


class Features(NamedTuple):
    built_ins: frozenset[str]
    """The built-in functions that it calls."""
    words: frozenset[str]
    inline_ptx: str = ""
    """The file and line of the first."""

    @staticmethod
    def of(declarations: Iterable[Declaration]) -> "Features":
        used: set[str] = set()
        declared: set[str] = set()
        words: set[str] = set()
        inline_ptx = ""
        for declaration in declarations:
            inline_ptx = inline_ptx or _inline_ptx(declaration)
            used.update(declaration.chunk.uses)
            words |= declaration.chunk.words
            if not declaration.defines_kernel:
                declared.update(declaration.chunk.declares)
        built_ins = filter(vocabulary.is_built_in_function, used - declared)
        return Features(frozenset(built_ins), frozenset(words), inline_ptx)

    @property
    def cooperation(self) -> str:
        """How the work-items of a group work together, if they do."""
        for name in sorted(self.built_ins):
            is_collective = name in vocabulary.BARRIERS or name in vocabulary.COLLECTIVES
            if is_collective or vocabulary.GROUP_FUNCTION.fullmatch(name):
                return f"calls {name}"
        return "uses local memory" if self.words & {"local", "__local"} else ""

    @property
    def group_dependence(self) -> str:
        """Why the kernel's results depend on its block, if they do."""
        if ids := sorted(self.built_ins & vocabulary.GROUP_IDS):
            return f"calls {ids[0]}"
        is_required = any(word.strip("_") == "reqd_work_group_size" for word in self.words)
        return self.cooperation or ("requires one block size" if is_required else "")

    @property
    def has_barrier(self) -> bool:
        return self.cooperation.startswith("calls")

    @property
    def relies_on_ordering(self) -> bool:
        """Whether it may count on memory changing under it, or on a warp's lockstep."""
        keywords = {"volatile", "__volatile__", *vocabulary.ASSEMBLY_WORDS}
        return bool(self.words & keywords or self.built_ins & vocabulary.FENCES)

    @property
    def has_collectives(self) -> bool:
        return bool(self.built_ins & vocabulary.COLLECTIVES)

    @property
    def has_atomics(self) -> bool:
        return any(vocabulary.ATOMIC.fullmatch(name) for name in self.built_ins)

    @property
    def names_double(self) -> bool:
        return bool(self.words & _DOUBLES)


def landmarks_in(kernel: Declaration, shared: list[Declaration]) -> tuple[Site, ...]:
    """A variant has no lines, so these place what a target then finds that it cannot express."""
    name = kernel.chunk.name or kernel.chunk.tokens[0]
    found = {"": Site("", name.file, name.line)}
    for declaration in (kernel, *shared):
        rare = {word for word in declaration.chunk.words if _RARE.fullmatch(word)}
        for token in (each for each in declaration.chunk.tokens if each.text in rare):
            found.setdefault(token.text, Site(token.text, token.file, token.line))
    return tuple(found.values())


def _inline_ptx(declaration: Declaration) -> str:
    tokens = declaration.chunk.tokens if declaration.chunk.words & vocabulary.ASSEMBLY_WORDS else []
    for index, token in enumerate(tokens):
        if token.text in vocabulary.ASSEMBLY_WORDS:
            rest = takewhile(lambda each: each.text not in (":", "::", ";"), tokens[index:])
            if any(each.kind == "string" and _PTX_INSTRUCTION.search(each.text) for each in rest):
                return f"{token.file}:{token.line}"
    return ""
