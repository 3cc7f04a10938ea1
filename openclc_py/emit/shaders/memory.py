"""Loads and stores, with C's layout in every address space.

Global memory is reached by its address. All other memory is in arrays of words: one each for local
memory, for constant tables and for the variables whose address is kept, and one for each other
struct, array or vector. A pointer to one of the first three is an offset, with a tag above it.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from openclc_py.emit.shaders import scalars
from openclc_py.emit.shaders.scalars import Known, converted, literal
from openclc_py.emit.shaders.unseen import unseen
from openclc_py.emit.shaders.writer import Writer
from openclc_py.parser.settled.layouts import Layout

GLOBAL, LOCAL, STACK, TABLES = "global", "local_memory", "stack", "tables"
ARGUMENTS = "arguments"
_TAGS = {LOCAL: 1, STACK: 2, TABLES: 3}
_TAG_SHIFT = 60
_HOMES = {
    "global": (GLOBAL,),
    "local": (LOCAL,),
    "private": (STACK,),
    "generic": (LOCAL, STACK, GLOBAL),
}
_MOST_UNROLLED = 256
_GLOBAL_TYPES = {1: "uint8_t", 2: "uint16_t", 4: "uint", 8: "uint2", 16: "uint4"}


@dataclass(frozen=True)
class Address:
    homes: tuple[str, ...]
    """`GLOBAL` or an array of words; or several, of which the base's tag tells one."""
    alignment: int
    base: str = ""
    """For one array, a `uint` that has this alignment."""
    terms: tuple[tuple[str, str, int], ...] = ()
    """Integers, each with its type and the bytes that it counts."""
    offset: int = 0
    owner: object = None
    """The variable whose own array it is in."""
    number: str = ""
    """The pointer that it was made from, which keeps a null one apart from offset 0."""

    def moved(self, offset: int) -> "Address":
        alignment = math.gcd(self.alignment, offset)
        return replace(self, offset=self.offset + offset, alignment=alignment, number="")

    def indexed(self, index: str, element: str, scale: int) -> "Address":
        if isinstance(index, Known):
            return self.moved(int(literal(index.value, "long").value) * scale)
        return replace(
            self,
            terms=(*self.terms, (index, element, scale)),
            alignment=math.gcd(self.alignment, scale),
            number="",
        )

    def total(self, element: str, unit: int = 1) -> str:
        """The sum of its parts, each of which `unit` divides."""
        parts = [self.base if unit == 1 else f"({self.base} / {unit}u)"] * bool(self.base)
        for index, own, scale in self.terms:
            # A conversion would hide a constant index from the driver.
            term = f"uint({index})" if element == "uint" else converted(index, own, element)
            parts.append(term if scale == unit else f"{term} * {literal(scale // unit, element)}")
        parts += [literal(self.offset // unit, element)] * (bool(self.offset) or not parts)
        return parts[0] if len(parts) == 1 and not self.terms else f"({' + '.join(parts)})"


class Memory:
    def __init__(
        self, writer: Writer, escaped: set[object], *, has_constant_arguments: bool, is_cpu: bool
    ) -> None:
        """`escaped` gets each variable that turns out to need an address."""
        self.writer = writer
        self.escaped = escaped
        self.is_cpu = is_cpu
        self.homes = _HOMES | {"constant": (TABLES, *[GLOBAL] * has_constant_arguments)}

    def number(self, address: Address) -> str:
        if address.number:
            return address.number
        home = address.homes[0]
        if home == GLOBAL or len(address.homes) > 1:
            return address.total("ulong")
        if home not in _TAGS:
            self.escaped.add(address.owner)
        # An offset can be negative on its way to an element.
        offset = converted(f"int({address.total('uint')})", "int", "ulong")
        return f"({literal(_TAGS.get(home, 0) << _TAG_SHIFT, 'ulong')} + {offset})"

    def pointed_to(self, number: str, pointer: Layout) -> Address:
        homes = self.homes[pointer.type.space]
        is_offset = len(homes) == 1 and homes != (GLOBAL,)
        base = f"uint({number})" if is_offset else number
        return Address(homes, pointer.target.alignment, base, number=number)

    def if_in_space(self, address: Address, pointer: Layout) -> Address:
        """As such a pointer, which is null if the address is in another space."""
        number = self.writer.simple(self.number(address), "ulong")
        (home,) = self.homes[pointer.type.space]
        return self.pointed_to(f"({_is_in(number, home)} ? {number} : 0ull)", pointer)

    def realigned(self, address: Address, alignment: int) -> Address:
        """A cast promises this of the whole, and not of each part."""
        if alignment <= address.alignment:
            return address
        is_wide = GLOBAL in address.homes
        whole = address.total("ulong" if is_wide else "uint")
        return Address(address.homes, alignment, whole, owner=address.owner, number=address.number)

    def read(self, address: Address, size: int, *, is_volatile: bool = False) -> list[str]:
        """Words. Of a last one that is not full, only the low bytes count."""
        if len(address.homes) > 1:
            words = [self.writer.variable("uint") for _ in range(0, size, 4)]
            for own in self._in_each_home(address):
                for word, value in zip(
                    words, self.read(own, size, is_volatile=is_volatile), strict=True
                ):
                    self.writer.emit(f"{word} = {value};")
            return words
        found: list[list[str]] = [[] for _ in range(0, size, 4)]
        for start, width in self._pieces(address, size, is_volatile):
            parts = self._read_piece(address.moved(start), width, is_volatile)
            if width < 4:
                parts = [f"({parts[0]} << {start % 4 * 8})"] if start % 4 else parts
            for index, part in enumerate(parts):
                found[start // 4 + index].append(part)
        return [each[0] if len(each) == 1 else f"({' | '.join(each)})" for each in found]

    def write(
        self, address: Address, size: int, words: list[str], *, is_volatile: bool = False
    ) -> None:
        if len(address.homes) > 1:
            for own in self._in_each_home(address):
                self.write(own, size, words, is_volatile=is_volatile)
            return
        for start, width in self._pieces(address, size, is_volatile):
            parts = words[start // 4 :][: max(width // 4, 1)]
            parts = [f"({parts[0]} >> {start % 4 * 8})"] if start % 4 else parts
            self._write_piece(address.moved(start), width, parts, is_volatile)

    def copy(self, to: Address, source: Address, size: int) -> None:
        self._over(
            size, lambda move, count: self.write(move(to), count, self.read(move(source), count))
        )

    def clear(self, address: Address, size: int) -> None:
        self._over(
            size, lambda move, count: self.write(move(address), count, ["0u"] * -(-count // 4))
        )

    def _over(self, size: int, act: Callable[[Callable[[Address], Address], int], None]) -> None:
        """`act` gets a function that moves an address to a part, and that part's size."""
        looped = size // 16 * 16 if size > _MOST_UNROLLED else 0
        if looped:
            index = self.writer.fresh("i")
            with self.writer.block(f"for (int {index} = 0; {index} < {looped // 16}; {index}++)"):
                act(lambda address: address.indexed(index, "int", 16), 16)
        act(lambda address: address.moved(looped), size - looped)

    def _in_each_home(self, address: Address) -> Iterator[Address]:
        number = self.writer.simple(address.total("ulong"), "ulong")
        for home in address.homes:
            with self.writer.block(f"if ({_is_in(number, home)})"):
                yield Address(
                    (home,), address.alignment, number if home == GLOBAL else f"uint({number})"
                )

    def _pieces(self, address: Address, size: int, is_volatile: bool) -> Iterator[tuple[int, int]]:
        start, widest = 0, 16 if address.homes == (GLOBAL,) and not is_volatile else 4
        while start < size:
            width = min(widest, address.alignment, 1 << (size - start).bit_length() - 1)
            yield start, width
            start += width

    def _word(self, address: Address) -> tuple[str, str]:
        """The element that holds it, and the bit at which it starts there."""

        def element(index: object) -> str:
            # In a uniform buffer, only an array of `uint4` has no gaps.
            is_wide = address.homes == (ARGUMENTS,)
            return (
                f"{ARGUMENTS}.words[{index} / 4u][{index} % 4u]"
                if is_wide
                else f"{address.homes[0]}[{index}]"
            )

        if address.alignment >= 4:
            return element(address.total("uint", 4)), "0"
        if not address.base and not address.terms:
            return element(f"{address.offset // 4}u"), str(address.offset % 4 * 8)
        byte = self.writer.temporary(address.total("uint"), "uint")
        return element(f"({byte} / 4u)"), f"({byte} % 4u * 8u)"

    def _read_piece(self, address: Address, width: int, is_volatile: bool) -> list[str]:
        is_fixed = not address.base and not address.terms
        if self.is_cpu and address.homes[0] in (GLOBAL, LOCAL) and not is_fixed:
            # lavapipe loads from an address that all lanes share, even once all have left the loop.
            address = address.indexed("zero_by_lane", "uint", 16)
        if address.homes == (GLOBAL,):
            place, kind = address.total("ulong"), _GLOBAL_TYPES[width]
            value = f"fresh_word({place})" if is_volatile and width == 4 else f"*({kind}*){place}"
            name = self.writer.named(
                value if width > 2 else f"uint({value})", kind if width > 2 else "uint"
            )
            return [f"{name}.{lane}" for lane in "xyzw"[: width // 4]] if width > 4 else [name]
        word, shift = self._word(address)
        value = word if width == 4 else f"(({word} >> {shift}) & {(1 << 8 * width) - 1}u)"
        return [self.writer.temporary(value, "uint")]

    def _write_piece(
        self, address: Address, width: int, words: list[str], is_volatile: bool
    ) -> None:
        emit = self.writer.emit
        if address.homes == (GLOBAL,):
            place, kind = address.total("ulong"), _GLOBAL_TYPES[width]
            if is_volatile and width == 4:
                return emit(f"publish_word({place}, {words[0]});")
            return emit(f"*({kind}*){place} = {kind}({', '.join(words)});")
        word, shift = self._word(address)
        if address.homes == (TABLES,):
            return None
        if width == 4:
            return emit(f"{word} = {words[0]};")
        mask = f"{(1 << 8 * width) - 1}u"
        kept, new = f"~({mask} << {shift})", f"({unseen(words[0])} & {mask}) << {shift}"
        if address.homes == (LOCAL,):
            # Others may be storing to the rest of the word.
            return emit(f"InterlockedAnd({word}, {kept}); InterlockedOr({word}, {new});")
        return emit(f"{word} = ({word} & {kept}) | ({new});")

    def lanes(self, words: list[str], element: str, count: int) -> list[str]:
        size = scalars.bits_of(element) // 8
        starts = range(0, count * size, size)
        parts = (
            [f"({words[s // 4]} >> {s % 4 * 8})"] if s % 4 else words[s // 4 :] for s in starts
        )
        return [scalars.from_words(each, element) for each in parts]

    def packed(self, lanes: list[str], element: str, size: int) -> list[str]:
        """Any room that is left over gets zeros."""
        width, found = scalars.bits_of(element) // 8, [list[str]() for _ in range(0, size, 4)]
        for index, lane in enumerate(lanes):
            start = index * width
            words = scalars.to_words(
                self.writer.simple(lane, element) if width > 4 else lane, element
            )
            if width < 4 and len(lanes) > 1:
                words = [f"(({unseen(words[0])} & {(1 << 8 * width) - 1}u) << {start % 4 * 8})"]
            for step, word in enumerate(words):
                found[start // 4 + step].append(word)
        return [
            f"({' | '.join(each)})" if len(each) > 1 else "".join(each) or "0u" for each in found
        ]


def _is_in(number: str, home: str) -> str:
    return f"uint({number} >> {_TAG_SHIFT}) == {_TAGS.get(home, 0)}u"
