"""The loads and stores that a kernel may perform on shared memory, in their order."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from pycparser import c_ast

from openclc_py.parser import vocabulary
from openclc_py.parser.built_in_types import integer_value
from openclc_py.parser.nodes import LOOPS, STEPS, Node, Verbatim, arguments_of, called_name, walk
from openclc_py.parser.typer import Symbol
from openclc_py.parser.types import UNKNOWN, Number, Pointer, Record
from openclc_py.transform.pointers import ANYWHERE, Flow, Flows, Origins, substitute
from openclc_py.transform.syntax import is_lvalue, is_unary

_MOST_EVENTS = 50_000
"""Helpers are followed call by call, which could take exponential time."""


class Address(NamedTuple):
    """Two scalars with one `base` are the same if their `offset` is, and else apart."""

    base: Hashable
    offset: tuple[int | str, ...]


class Access(NamedTuple):
    origins: Origins
    space: str
    is_store: bool
    address: Address | None
    node: Node


class Region(NamedTuple):
    """Events that may be skipped, and may run again if it `repeats`."""

    events: list["Event"]
    repeats: bool = False


class Call(NamedTuple):
    callee: Node
    binding: dict[Symbol, Origins]


class Barrier(NamedTuple):
    pass


class Jump(NamedTuple):
    """A `break`, `continue`, `return` or `goto`."""


Event = Access | Region | Call | Barrier | Jump


class Unanalysable(Exception):
    """The kernel reaches code whose accesses are unknown."""


class AccessAnalysis:
    def __init__(self, flows: Flows) -> None:
        self.flows = flows
        self._own_events: dict[Node, Region] = {}
        self._budget = 0

    def of_kernel(self, kernel: Node) -> Region | None:
        """With each call replaced by its events. Nothing if they cannot be known."""
        self._budget = _MOST_EVENTS
        try:
            return self._inline(self._events_in(kernel), None)
        except (Unanalysable, RecursionError):
            return None

    def _events_in(self, function: Node) -> Region:
        if function not in self._own_events:
            flow = self.flows.of(function)
            if flow is None:
                raise Unanalysable
            self._own_events[function] = _Collector(flow, function).region()
        return self._own_events[function]

    def _inline(self, region: Region, binding: dict[Symbol, Origins] | None) -> Region:
        self._budget -= len(region.events) + 1
        if self._budget < 0:
            raise Unanalysable
        events: list[Event] = []
        for event in region.events:
            if isinstance(event, Call):
                inner = {
                    p: substitute(origins, binding or {}) for p, origins in event.binding.items()
                }
                event = self._inline(self._events_in(event.callee), inner)
            elif isinstance(event, Region):
                event = self._inline(event, binding)
            elif isinstance(event, Access) and binding is not None:
                event = event._replace(origins=substitute(event.origins, binding), address=None)
            events.append(event)
        return Region(events, region.repeats)


def accesses_in(region: Region) -> Iterator[Access]:
    for event in region.events:
        if isinstance(event, Region):
            yield from accesses_in(event)
        elif isinstance(event, Access):
            yield event


class _Collector:
    """Lists the events of one function."""

    def __init__(self, flow: Flow, function: Node) -> None:
        self.flow = flow
        self.typer = flow.typer
        self.body = function.body
        self.has_goto = any(isinstance(node, c_ast.Goto) for node in walk(self.body))
        self.events: list[Event] = []
        self.fixed = set(flow.parameters) - flow.changed
        """The variables that have one value for as long as a work-item runs."""
        self.loop_depth = int(self.has_goto)

    def region(self) -> Region:
        self.visit(self.body)
        return Region(self.events, self.has_goto)

    def visit(self, node: Node) -> None:
        if isinstance(node, Verbatim):
            raise Unanalysable
        if isinstance(node, c_ast.FuncCall):
            self.call(node)
        elif isinstance(node, c_ast.Assignment):
            self.visit(node.rvalue)
            self.update(node, node.lvalue, also_reads=node.op != "=")
        elif is_unary(node, *STEPS):
            self.update(node, node.expr, also_reads=True)
        elif is_unary(node, "&"):
            self.locate(node.expr)
        elif is_lvalue(node):
            self.locate(node)
            self.record(node, node, is_store=False)
        elif isinstance(node, LOOPS):
            self.loop(node)
        elif isinstance(node, c_ast.If | c_ast.TernaryOp | c_ast.Case | c_ast.Default):
            for part in node:
                self.in_region([part])
        elif not is_unary(node, "sizeof"):
            for child in node:
                self.visit(child)
            if isinstance(node, c_ast.Break | c_ast.Continue | c_ast.Return | c_ast.Goto):
                self.events.append(Jump())
            elif isinstance(node, c_ast.Decl) and not self.loop_depth:
                symbol = self.typer.symbols.get(node)
                if symbol and symbol not in self.flow.changed and symbol.typed.space == "private":
                    self.fixed.add(symbol)

    def loop(self, node: Node) -> None:
        self.loop_depth += 1
        if isinstance(node, c_ast.For):
            parts = [node.init, node.cond, node.stmt, node.next]
        else:
            parts = [node.stmt, node.cond] if isinstance(node, c_ast.DoWhile) else [*node]
        self.in_region(parts, repeats=True)
        self.loop_depth -= 1

    def in_region(self, parts: list[Node], *, repeats: bool = False) -> None:
        outer, self.events = self.events, []
        for part in filter(None, parts):
            self.visit(part)
        outer.append(Region(self.events, repeats))
        self.events = outer

    def locate(self, lvalue: Node) -> None:
        """Visit what is evaluated to find an object, without reading that object."""
        if isinstance(lvalue, c_ast.StructRef):
            (self.visit if lvalue.type == "->" else self.locate)(lvalue.name)
        elif is_lvalue(lvalue):
            for child in lvalue:
                self.visit(child)
        else:
            self.visit(lvalue)

    def update(self, node: Node, lvalue: Node, *, also_reads: bool) -> None:
        self.locate(lvalue)
        if also_reads:
            self.record(node, lvalue, is_store=False)
        self.record(node, lvalue, is_store=True)

    def record(self, node: Node, lvalue: Node, *, is_store: bool) -> None:
        if lvalue not in self.typer.typed:
            return
        object_type, space, _ = self.typer.typed[lvalue]
        if space != "private" and not (isinstance(object_type, Pointer) and object_type.is_array):
            is_scalar = isinstance(object_type, Number) and object_type.count == 1
            address = self.address(lvalue) if is_scalar else None
            self.events.append(Access(self.flow.of_object(lvalue), space, is_store, address, node))

    def call(self, node: Node) -> None:
        name, arguments = called_name(node), arguments_of(node)
        for argument in arguments:
            self.visit(argument)
        if definition := self.typer.definition_called_by(node):
            callee = self.flow.flows.of(definition)
            if callee is None:
                raise Unanalysable
            self.events.append(Call(definition, self.flow.bind(callee, node)))
        elif node.name in self.typer.symbols or not vocabulary.is_built_in_function(name):
            raise Unanalysable
        elif name in vocabulary.BARRIERS:
            self.events.append(Barrier())
        else:
            for position, argument in enumerate(arguments):
                self.built_in_argument(node, argument, _writes_through(name, position))

    def built_in_argument(self, node: Node, argument: Node, is_store: bool) -> None:
        pointer = self.typer.type_of(argument)
        if isinstance(pointer, Pointer) and pointer.space != "private":
            origins = self.flow.of_pointer(argument)
            self.events.append(Access(origins, pointer.space, is_store, None, node))
        elif pointer is UNKNOWN and called_name(argument) in ("", "to_global", "to_local"):
            self.events.append(Access(frozenset({ANYWHERE}), "generic", is_store, None, node))

    def address(self, lvalue: Node) -> Address | None:
        fields: list[str] = []
        while isinstance(lvalue, c_ast.StructRef) and lvalue.type == ".":
            record = self.typer.type_of(lvalue.name)
            if not isinstance(record, Record) or record.is_union:
                return None
            fields.append(lvalue.field.name)
            lvalue = lvalue.name
        if not isinstance(lvalue, c_ast.ArrayRef):
            return None
        index, offset = _split_offset(lvalue.subscript)
        base = self.fixed_value(lvalue.name), self.fixed_value(index) if index else ()
        return None if None in base else Address(base, (offset, *fields))

    def fixed_value(self, expression: Node) -> Hashable:
        """A key that is equal for equal values, or `None` if the value can change."""
        key: list[Hashable] = []
        for node in walk(expression):
            symbol = self.typer.symbols.get(node)
            if isinstance(node, c_ast.ID) and symbol:
                is_array = isinstance(symbol.typed.type, Pointer) and symbol.typed.type.is_array
                if symbol not in self.fixed and symbol.kind != "enumerator" and not is_array:
                    return None
                key.append(symbol)
            elif isinstance(node, c_ast.BinaryOp | c_ast.Constant | c_ast.ID | c_ast.ExprList):
                key += [getattr(node, attribute) for attribute in node.attr_names]
            elif called_name(node) not in vocabulary.WORK_ITEM_FUNCTIONS:
                return None
        return tuple(key)


def _split_offset(index: Node) -> tuple[Node, int]:
    """`2 * i + 1` as `2 * i` and 1."""
    if isinstance(index, c_ast.Constant) and (value := integer_value(index.value)) is not None:
        return None, value
    if isinstance(index, c_ast.BinaryOp) and index.op in "+-":
        rest, value = _split_offset(index.right)
        if rest is None:
            base, offset = _split_offset(index.left)
            return base, offset + value if index.op == "+" else offset - value
    return index, 0


def _writes_through(built_in: str, position: int) -> bool:
    if built_in.startswith("async_work_group"):
        return position == 0
    has_output = built_in in vocabulary.FIRST_ARGUMENT_FUNCTIONS and "select" not in built_in
    return has_output or built_in.startswith(("vstore", "atom"))
