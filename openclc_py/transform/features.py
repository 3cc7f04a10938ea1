"""Which parts of the language a kernel reaches. Names alone decide, so verbatim code counts too."""

from collections.abc import Iterable
from typing import NamedTuple

from openclc_py.parser import vocabulary
from openclc_py.parser.device_side import Declaration

_DOUBLES = {"double", *(f"double{size}" for size in vocabulary.VECTOR_SIZES)}


class Features(NamedTuple):
    built_ins: frozenset[str]
    """The built-in functions that it calls."""
    words: frozenset[str]

    @staticmethod
    def of(declarations: Iterable[Declaration]) -> "Features":
        used: set[str] = set()
        declared: set[str] = set()
        words: set[str] = set()
        for declaration in declarations:
            used.update(declaration.chunk.uses)
            words |= declaration.chunk.words
            if not declaration.defines_kernel:
                declared.update(declaration.chunk.declares)
        built_ins = filter(vocabulary.is_built_in_function, used - declared)
        return Features(frozenset(built_ins), frozenset(words))

    @property
    def cooperation(self) -> str:
        """How the work-items of a group work together, if they do."""
        for name in sorted(self.built_ins):
            if name in vocabulary.BARRIERS or vocabulary.GROUP_FUNCTION.fullmatch(name):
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
    def has_atomics(self) -> bool:
        return any(vocabulary.ATOMIC.fullmatch(name) for name in self.built_ins)

    @property
    def names_double(self) -> bool:
        return bool(self.words & _DOUBLES)
