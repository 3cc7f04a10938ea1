"""Where an access goes: its array, its index, and how that moves with an id or a counter."""

from dataclasses import dataclass, replace
from enum import IntEnum

from pycparser import c_ast

from openclc_py.parser.nodes import Node
from openclc_py.parser.types import Pointer, Record
from openclc_py.transform.optimizer.dependence import Dependence
from openclc_py.transform.optimizer.effects import Access
from openclc_py.transform.optimizer.facts import Facts, text_of
from openclc_py.transform.optimizer.polynomials import ZERO, Poly
from openclc_py.transform.pointers import ANYWHERE
from openclc_py.transform.syntax import is_lvalue, is_unary

Pairs = frozenset[tuple[int, int]]
"""Positions of pointer arguments that must not overlap."""
_ROW = "<row>"
_NEAR_UP_TO = 4


class Stride(IntEnum):
    NONE = 0
    NEAR = 1
    FAR = 2


@dataclass(frozen=True)
class Place:
    base: str
    index: Poly
    offsets: tuple[Node, ...] = ()
    """The expressions that the index is made of."""
    fields: tuple[str, ...] = ()

    @property
    def is_flat(self) -> bool:
        """Whether the index counts elements of the base. In nested arrays it is only a guide."""
        return _ROW not in self.index.atoms and not self.base.endswith(_ROW)


class Places:
    def __init__(self, facts: Facts, dependence: Dependence) -> None:
        self.facts = facts
        self.typer = facts.typer
        self.dependence = dependence

    def of(self, access: Access) -> Place:
        if not isinstance(access.node, c_ast.FuncCall):
            return self._object(access.node)
        return Place(_ROW, self.facts.atom(access.node))

    def stride(self, access: Access, source: int | str) -> Stride:
        """A guess, for the cost model: a clamped index counts as the index."""
        return self._stride(self.of(access).index, source)

    def _stride(self, index: Poly, source: int | str) -> Stride:
        stride = Stride.NONE
        for atom in index.atoms - {_ROW}:
            node, step = self.facts.atoms[atom], index.coefficient(atom).constant
            if source not in self.dependence.of(node) or getattr(node, "op", "") in ("/", ">>"):
                continue
            if loop := self.facts.counters.get(atom):
                is_near = abs(loop.step.constant or _NEAR_UP_TO + 1) <= _NEAR_UP_TO
                start = self._stride(self.facts.poly(loop.counter.init), source)
                own = start if atom != source else Stride.NEAR if is_near else Stride.FAR
            else:
                definitions = self.facts.definitions_of(node) or ()
                is_loaded = self.facts.effects(node, *definitions).accesses
                own = Stride.FAR if is_loaded else Stride.NEAR
            is_scaled = step is None or abs(step) > _NEAR_UP_TO
            stride = max(stride, Stride.FAR if own and is_scaled else own)
        return stride

    def distance(self, first: Node, second: Node) -> Poly | None:
        """From the second object to the first, if equal polynomials would mean one address."""
        typed = [self.typer.typed.get(each) for each in (first, second)]
        if not (is_lvalue(first) and is_lvalue(second)) or typed[0] != typed[1]:
            return None
        one, other = self._object(first), self._object(second)
        if (one.base, one.fields, one.offsets[:-1]) != (
            other.base,
            other.fields,
            other.offsets[:-1],
        ):
            return None
        last = (*one.offsets[-1:], *other.offsets[-1:])
        narrow = (self.facts.poly(part) for each in last for part in self.facts.narrow_parts(each))
        may_wrap = any(not poly.is_simple for poly in narrow)
        if may_wrap or len({*map(self.typer.type_of, last)}) != 1 or not one.is_flat:
            return None
        return one.index - other.index

    def are_same(self, first: Node, second: Node) -> bool:
        """Whether two objects are one, if their variables have not changed in between."""
        return text_of(first) == text_of(second) or self.distance(first, second) == ZERO

    def separation(self, first: Access, second: Access, *, at_once: bool = False) -> Pairs | None:
        """What keeps two accesses from one address, if anything can.

        `at_once` says that what their indices have in common has the same value in both.
        """
        one, other = self.of(first), self.of(second)
        if one.base == other.base and one.is_flat and other.is_flat:
            gap = (one.index - other.index).constant
            is_aside = any(a != b for a, b in zip(one.fields, other.fields, strict=False))
            if is_aside or (at_once and gap and abs(gap) < 1 << 31):
                return frozenset()
        if first.origins & second.origins or ANYWHERE in first.origins | second.origins:
            return None
        ones, others = (
            [self.facts.positions[each.name] for each in origins if each.kind == "parameter"]
            for origins in (first.origins, second.origins)
        )
        return frozenset((min(a, b), max(a, b)) for a in ones for b in others)

    def separation_of_all(
        self, firsts: list[Access], seconds: list[Access], *, at_once: bool = False
    ) -> Pairs | None:
        """Two loads need none."""
        pairs: Pairs = frozenset()
        for first in firsts:
            for second in (each for each in seconds if each.is_store or first.is_store):
                if (needed := self.separation(first, second, at_once=at_once)) is None:
                    return None
                pairs |= needed
        return pairs

    def _object(self, node: Node) -> Place:
        if isinstance(node, c_ast.StructRef):
            record = self.typer.type_of(node.name)
            outer = self.pointed_to(node.name) if node.type == "->" else self._object(node.name)
            record = getattr(record, "target", record)
            is_member = isinstance(record, Record) and not record.is_union
            if is_member and outer.fields[-1:] != ("",):
                return replace(outer, fields=(*outer.fields, node.field.name))
            return replace(outer, base=outer.base + _ROW, fields=("",))
        if isinstance(node, c_ast.ArrayRef):
            if isinstance(self.typer.type_of(node.name), Pointer):
                return self._moved(self.pointed_to(node.name), "+", node.subscript)
        elif isinstance(node, c_ast.UnaryOp):
            return self.pointed_to(node.expr)
        elif isinstance(node, c_ast.ID):
            return Place(node.name, ZERO)
        return Place(_ROW, self.facts.atom(node))

    def pointed_to(self, node: Node) -> Place:
        own = self.typer.type_of(node)
        if getattr(own, "is_array", False) and not isinstance(node, c_ast.ID):
            outer = self._object(node)
            return Place(outer.base + _ROW, outer.index * Poly.of(_ROW))
        inner = node.expr if isinstance(node, c_ast.Cast) else self.facts.value_of(node)
        if inner and getattr(self.typer.type_of(inner), "target", 0) == getattr(own, "target", 1):
            return self.pointed_to(inner)
        if isinstance(node, c_ast.BinaryOp) and isinstance(self.typer.type_of(node.left), Pointer):
            return self._moved(self.pointed_to(node.left), node.op, node.right)
        if is_unary(node, "&"):
            place = self._object(node.expr)
            return replace(place, base=place.base + _ROW) if place.fields else place
        effects = self.facts.effects(node)
        if effects.reads <= self.facts.positions.keys() and not (effects.accesses or effects.axes):
            return Place(text_of(node), ZERO)
        return Place(_ROW, self.facts.atom(node))

    def _moved(self, place: Place, operator: str, offset: Node) -> Place:
        step = self.facts.poly(offset)
        index = place.index + (step if operator == "+" else -step)
        return replace(place, index=index, offsets=(*place.offsets, offset))
