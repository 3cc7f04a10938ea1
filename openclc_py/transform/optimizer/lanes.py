"""Prints the code of several work-items, its lanes, as that of one.

    sum += a[y * n + k] * b[k];         y0_sum += a[y0 * n + k] * b[k];
                                        y1_sum += a[y1 * n + k] * b[k];

A variable or a statement is repeated only along the axes that it depends on, so a uniform loop is
shared. Any order of work-items that have no race gives the same result, and this is one such order.
"""

import itertools
from collections.abc import Callable, Container, Iterator, Mapping

from pycparser import c_ast

from openclc_py.parser.nodes import LOOPS, Node, called_name, walk
from openclc_py.parser.types import Number, Pointer
from openclc_py.transform.optimizer.dependence import Sources
from openclc_py.transform.optimizer.folding import hidden_id, may_fold
from openclc_py.transform.optimizer.item import AXES, Item
from openclc_py.transform.optimizer.notes import Obstacle
from openclc_py.transform.optimizer.spelling import Speller, id_name
from openclc_py.transform.optimizer.structure import blocks_in, items_of
from openclc_py.transform.optimizer.workshop import PREFIX, converted_as, redeclared
from openclc_py.transform.syntax import is_dereference

Lane = Mapping[int, int]
"""A place along some of the axes."""
ACTIVE = "oclc_active"
"""A bit for each lane that is in the grid and has passed the kernel's guards."""


class Lanes:
    def __init__(
        self,
        item: Item,
        counts: Mapping[int, int],
        instead: Callable[[Node, Lane], str | None] = lambda node, lane: None,
        omitted: Container[Node] = (),
    ) -> None:
        self.item = item
        self.facts = item.facts
        self.counts = {axis: count for axis, count in sorted(counts.items()) if count > 1}
        self.omitted = omitted
        self.all = self.each(frozenset(self.counts), {})
        self.hidden_axes = [axis for axis in self.counts if may_fold(item.facts, axis)]
        self.instead = instead
        """Gives the text that stands for an expression, if any does."""

    def each(self, sources: Sources, bound: Lane) -> list[Lane]:
        free = [axis for axis in reversed(self.counts) if axis in sources and axis not in bound]
        places = itertools.product(*(range(self.counts[axis]) for axis in free))
        return [{**bound, **dict(zip(free, place, strict=True))} for place in places]

    def id_of(self, axis: int, lane: Lane) -> str:
        return f"{id_name(axis)}{lane[axis] if axis in self.counts else ''}"

    def speller(self, lane: Lane) -> Speller:
        def name_of(name: str) -> str:
            sources = self.item.dependence.variables.get(name, ())
            place = "".join(f"{AXES[axis]}{lane[axis]}" for axis in self.counts if axis in sources)
            return f"{PREFIX}{place}_{name.removeprefix(PREFIX)}" if place else name

        def id_of(axis: int) -> str:
            own = self.id_of(axis, lane)
            return hidden_id(own, axis) if axis in self.hidden_axes else own

        return Speller(
            self.facts.typer,
            self.facts.workshop.hints,
            name_of=name_of,
            id_of=id_of,
            instead=lambda node: self.instead(node, lane),
        )

    def bits(self, lane: Lane) -> str:
        bits = sum(
            1 << index for index, each in enumerate(self.all) if lane.items() <= each.items()
        )
        return f"{bits:#x}{'UL' if len(self.all) > 32 else 'U'}"

    def fused(self, statements: list[Node], bound: Lane, *, is_masked: bool) -> Iterator[str]:
        """If `is_masked`, a lane that is not active does nothing that could show."""
        for statement in statements:
            if statement in self.omitted:
                continue
            dependence = self.item.dependence
            is_simple = not blocks_in(statement)
            sources = dependence.of(statement) if is_simple else dependence.of_control(statement)
            lanes = self.each(sources, bound)
            if len(lanes) > 1 and not is_masked and self._is_plain_store(statement):
                yield from self._loads_first(statement, lanes)
                continue
            for lane in lanes:
                is_active = f"{ACTIVE} & {self.bits(lane)}"
                if not is_masked:
                    yield from self._one(statement, lane, is_masked=False)
                elif isinstance(statement, c_ast.Decl):
                    yield self.declared_if(is_active, statement, self.speller(lane))
                elif self._is_harmless(statement, lane):
                    yield from self._one(statement, lane, is_masked=False)
                else:
                    is_partial = len(lane) < len(self.counts)
                    yield f"if ({is_active}) {{"
                    yield from self._one(statement, lane, is_masked=is_partial)
                    yield "}"

    def declared_if(self, condition: str, declaration: Node, speller: Speller) -> str:
        """The variable is zero if the condition fails, unless its value is harmless."""
        value = declaration.init
        if value and self._is_harmless(value, self.all[0]):
            return f"{speller.visit(declaration)};"
        declared = self.facts.typer.symbols[declaration].typed.type
        is_array = isinstance(declared, Pointer) and declared.is_array
        zero = "0" if isinstance(declared, Number | Pointer) and not is_array else "{}"
        if not value:
            return f"{speller.visit(declaration)} = {zero};"
        # A literal that it points to would not outlive the condition.
        has_literal = any(type(part) is c_ast.CompoundLiteral for part in walk(value))
        if is_array or (has_literal and self.facts.effects(value).is_indirect):
            raise Obstacle("this value cannot be given under a condition", declaration)
        name, text = speller.name_of(declaration.name), speller.value(value)
        if isinstance(value, c_ast.InitList):
            text = f"({speller.visit(converted_as(declaration, value).to_type)}){text[1:-1]}"
        variable = speller.visit(redeclared(declaration, name, None))
        return f"{variable} = {zero};\nif ({condition}) {name} = {text};"

    def _one(self, statement: Node, lane: Lane, *, is_masked: bool) -> Iterator[str]:
        speller = self.speller(lane)
        if not blocks_in(statement):
            yield from speller.statements(statement)
            return
        first, *second = (
            self.fused(items_of(each), lane, is_masked=is_masked) for each in blocks_in(statement)
        )
        condition = speller.visit(statement.cond) if statement.cond else ""
        if isinstance(statement, c_ast.For | c_ast.While):
            parts = (getattr(statement, part, None) for part in ("init", "next"))
            start, step = (speller.visit(part) if part else "" for part in parts)
            yield f"{speller.hint(statement)}for ({start}; {condition}; {step}) {{"
        elif isinstance(statement, c_ast.DoWhile):
            yield "do {"
        else:
            yield f"if ({condition}) {{"
        yield from first
        yield from ("} else {", *second[0]) if second else ()
        yield f"}} while ({condition});" if isinstance(statement, c_ast.DoWhile) else "}"

    def _is_plain_store(self, statement: Node) -> bool:
        if not isinstance(statement, c_ast.Assignment):
            return False
        effects, number = self.facts.effects(statement), self.facts.typer.type_of(statement.lvalue)
        is_number = isinstance(number, Number) and number.element != "half"
        parts = self.facts.effects(statement.lvalue, statement.rvalue)
        return is_number and bool(effects.stores) and parts.is_pure

    def _loads_first(self, statement: Node, lanes: list[Lane]) -> Iterator[str]:
        """A driver cannot know that one lane's store leaves the next one's loads alone."""
        number = self.facts.typer.type_of(statement.lvalue)
        assert isinstance(number, Number)
        targets = [self.speller(lane).visit(statement.lvalue) for lane in lanes]
        yield "{"
        for index, (lane, target) in enumerate(zip(lanes, targets, strict=True)):
            old = f"{target} {statement.op[:-1]} " * (statement.op != "=")
            value = self.speller(lane).value(statement.rvalue)
            yield f"{number.name} oclc_value{index} = {old}{value};"
        yield from (f"{target} = oclc_value{index};" for index, target in enumerate(targets))
        yield "}"

    def _is_harmless(self, node: Node, lane: Lane) -> bool:
        """Whether it changes only private variables, whatever values it is given."""
        effects = self.facts.effects(node)
        is_plain = not (effects.may_fail or effects.is_indirect or effects.counts)
        if is_plain or self.instead(node, lane):
            return True
        if isinstance(node, c_ast.FuncCall):
            own = self.facts.effects_of_call(node)
            if own.may_fail or own.is_indirect or not called_name(node):
                return False
        elif getattr(node, "op", "")[:1] in ("/", "%"):
            if not getattr(self.facts.typer.type_of(node), "is_real", False):
                return False
        elif isinstance(node, LOOPS | c_ast.ID) or is_dereference(node):
            return False
        return all(self._is_harmless(part, lane) for part in node)
