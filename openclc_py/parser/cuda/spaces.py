"""Infers the address spaces that CUDA's pointers do not state.

Each pointer in a type gets a `Space`, and whatever makes two pointers meet unites theirs. What a
function leaves open, each call settles for itself, and the function is printed for each result.
Pointers that meet objects in several spaces are `generic`.
"""

import re
from collections.abc import Callable, Iterable

_PLACEHOLDER = re.compile(r"\0(\w)(\d+)\0")


class Space:
    def __init__(self, number: int, name: str = "", *, is_common: bool = False) -> None:
        self.number = number
        self.name = name
        """Set if it is known from the start, as an object's is."""
        self.met = {name} - {""}
        """The spaces of the objects that it can point to."""
        self.is_common = is_common or bool(name)
        """Whether it is the same for every call, as that of a struct's member is."""
        self.is_hosts = False
        """Whether the host sets such pointers, which must then be global."""
        self.is_tested = False
        """Whether it is compared with null, which is a valid address in some spaces."""
        self.parent = self

    def __str__(self) -> str:
        return placeholder("s", self.number)

    @property
    def root(self) -> "Space":
        space = self
        while space.parent is not space:
            space.parent = space.parent.parent
            space = space.parent
        return space

    @property
    def settled(self) -> str:
        """A pointer that has met nothing is only ever null."""
        met = self.root.met
        is_generic = len(met) > 1 or (self.root.is_tested and met == {"local"})
        return "generic" if is_generic else next(iter(met), "global")


Spaces = tuple[Space, ...]
"""Where a pointer points, then where the pointer found there points, and so on."""


class Conflict(Exception):
    """One pointer would be in two spaces, whose names are the arguments."""


class Inference:
    def __init__(self) -> None:
        self.all: list[Space] = []

    def new(self, name: str = "", *, is_common: bool = False) -> Space:
        self.all.append(Space(len(self.all), name, is_common=is_common))
        return self.all[-1]

    def copied(self, spaces: Iterable[Space], copies: dict[Space, Space]) -> Spaces:
        """For one call. `copies` gets the new space for each open one."""
        roots = [space.root for space in spaces]
        for root in roots:
            if not root.is_common and root not in copies:
                copies[root] = self.new()
                copies[root].met |= root.met
                copies[root].is_tested = root.is_tested
        return tuple(copies.get(root, root) for root in roots)


def unite(first: Spaces, second: Spaces) -> None:
    for one, other in zip(first, second, strict=False):
        kept, joined = sorted((one.root, other.root), key=lambda space: space.name)
        met, is_hosts = kept.met | joined.met, kept.is_hosts or joined.is_hosts
        # A generic pointer cannot point to constant memory.
        if len(met) > 1 and (kept.name or is_hosts or "constant" in met):
            raise Conflict(*sorted(met)[:2])
        kept.met = met
        kept.is_tested |= joined.is_tested
        if kept.is_tested and "constant" in met and not kept.name:
            raise Conflict("constant", "no")
        if not joined.name:
            joined.parent = kept
            kept.is_common, kept.is_hosts = kept.is_common or joined.is_common, is_hosts


def tested(spaces: Spaces) -> None:
    for space in spaces[:1]:
        if not space.root.name:
            space.root.is_tested = True
            unite((space,), (space,))


def set_by_host(spaces: Iterable[Space]) -> None:
    for space in spaces:
        space.root.is_hosts = True
        unite((space,), (Space(0, "global"),))


def placeholder(kind: str, number: int) -> str:
    """Stands in text for what is known only once the whole program has been read."""
    return f"\0{kind}{number}\0"


def filled(text: str, value: Callable[[str, int], str]) -> str:
    return _PLACEHOLDER.sub(lambda match: value(match[1], int(match[2])), text)
