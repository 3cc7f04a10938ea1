"""The objects that expressions name, and the values that they hold."""

from typing import NamedTuple

from openclc_py.emit.shaders import scalars
from openclc_py.emit.shaders.memory import Address, Memory
from openclc_py.parser.settled.layouts import Layout

Value = str | list[str] | Address | None
"""A number; a vector's lanes; where a pointer points, or where a struct is; or nothing."""


class Variable(NamedTuple):
    """A scalar that is one of Slang's own."""

    name: str
    type: Layout
    owner: object


class Stored(NamedTuple):
    address: Address
    type: Layout
    is_volatile: bool = False


class Lanes(NamedTuple):
    """A swizzle."""

    parts: list[Stored]
    type: Layout


Place = Variable | Stored | Lanes


class Places:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.writer = memory.writer

    def scratch(self, own: Layout, owner: object = None, name: str = "t") -> Stored:
        words = self.writer.words(-(-own.size // 4), name)
        return Stored(Address((words,), 4, owner=owner), own)

    def text(self, value: Value) -> str:
        """Of a number or a pointer."""
        assert isinstance(value, str | Address)
        return value if isinstance(value, str) else self.memory.number(value)

    def from_text(self, text: str, own: Layout) -> Value:
        return self.memory.pointed_to(text, own) if own.kind == "pointer" else text

    def load(self, place: Place) -> Value:
        own = place.type
        if isinstance(place, Variable):
            return self.from_text(place.name, own)
        if isinstance(place, Lanes):
            return [self.text(self.load(each)) for each in place.parts]
        if not own.element:
            return place.address
        words = self.memory.read(place.address, own.size, is_volatile=place.is_volatile)
        lanes = self.memory.lanes(words, own.element, own.count)
        return lanes if own.kind == "vector" else self.from_text(lanes[0], own)

    def store(self, place: Place, value: Value) -> Value:
        """Gives the value, in a form that the store has not changed."""
        own = place.type
        if isinstance(place, Variable):
            self.writer.emit(f"{place.name} = {self.text(value)};")
            return self.load(place)
        if isinstance(place, Stored) and not own.element:
            assert isinstance(value, Address)
            self.memory.copy(place.address, value, own.size)
            return place.address
        given = value if isinstance(value, list) else [self.text(value)]
        lanes = [self.writer.simple(each, own.element) for each in given]
        if isinstance(place, Lanes):
            for part, lane in zip(place.parts, lanes, strict=True):
                self.store(part, lane)
        else:
            words = self.memory.packed(lanes, own.element, own.size)
            self.memory.write(place.address, own.size, words, is_volatile=place.is_volatile)
        return lanes if isinstance(value, list) else self.from_text(lanes[0], own)

    def kept(self, value: Value, own: Layout) -> Value:
        """As it is now, whatever is assigned later."""
        if isinstance(value, list):
            return [self.writer.temporary(each, own.element) for each in value]
        if own.is_scalar:
            return self.from_text(self.writer.temporary(self.text(value), own.element), own)
        return value and self.store(self.scratch(own), value)

    def holder(self, own: Layout) -> Place:
        """For a value that branches give."""
        return (
            Variable(self.writer.variable(own.element), own, None)
            if own.is_scalar
            else self.scratch(own)
        )

    def passed(self, value: Value, own: Layout) -> str:
        """To or from a function."""
        if own.is_scalar:
            return self.text(value)
        self.store(place := self.scratch(own), value)
        return place.address.homes[0]


def declared(own: Layout) -> str:
    """The type of a parameter or a result."""
    if own.kind == "void":
        return "void"
    return scalars.name_of(own.element) if own.is_scalar else f"uint[{max(-(-own.size // 4), 1)}]"
