"""Finds the object that an expression names."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from pycparser import c_ast

from openclc_py.emit.printer import Printer
from openclc_py.emit.shaders.memory import Address, Memory
from openclc_py.emit.shaders.places import Lanes, Place, Places, Stored, Value, Variable
from openclc_py.emit.shaders.writer import Writer
from openclc_py.parser import types
from openclc_py.parser.nodes import Node, VectorLiteral
from openclc_py.parser.settled.layouts import Layout
from openclc_py.parser.settled.unsupported import Unsupported

if TYPE_CHECKING:
    from openclc_py.emit.shaders.program import Program


class ObjectPrinter(Printer, ABC):
    def __init__(self, program: "Program", escaped: set[object]) -> None:
        super().__init__()
        self.program = program
        self.layouts = program.layouts
        self.typer = program.layouts.typer
        self.writer = Writer()
        self.memory = Memory(
            self.writer,
            escaped,
            has_constant_arguments=program.has_constant_arguments,
            is_cpu=program.target.is_cpu,
        )
        self.places = Places(self.memory)
        self.variables: dict[object, Place] = {}

    @abstractmethod
    def value(self, node: Node) -> Value: ...

    @abstractmethod
    def initialise(self, place: Place, initialiser: Node) -> None: ...

    def type_of(self, node: Node) -> Layout:
        """Of its value, so that an array is a pointer."""
        return self.layouts.of(types.decayed(self.typer.type_of(node)))

    def address_in(self, pointer: Node) -> Address:
        address = self.value(pointer)
        assert isinstance(address, Address)
        return address

    def place(self, node: Node) -> Place:
        """What is no object gets one."""
        own, symbol = self.layouts.of_node(node), self.typer.symbols.get(node)
        match node:
            case c_ast.ID() if symbol and symbol.kind != "enumerator":
                return self.variables.get(symbol) or self.program.tables.of_variable(symbol)
            case c_ast.Constant(type="string"):
                return self.program.tables.of_string(node)
            case c_ast.StructRef():
                return self._member(node)
            case c_ast.ArrayRef():
                return self._stored_at(self._element(node), node)
            case c_ast.UnaryOp(op="*"):
                return self._stored_at(self.address_in(node.expr), node)
            case c_ast.CompoundLiteral() if not isinstance(node, VectorLiteral):
                made = self.program.allocated(node, own, "literal", self.places)
                self.initialise(made, node.init)
                return made
            case c_ast.ID() | c_ast.Constant():
                raise Unsupported(f"the expression {Printer().visit(node)}")
        value = self.value(node)
        if not own.element and isinstance(value, Address):
            return Stored(value, own)
        self.places.store(made := self.places.scratch(own), value)
        return made

    def stored(self, node: Node) -> Stored:
        """For what needs an address."""
        place = self.place(node)
        if isinstance(place, Stored):
            return place
        if isinstance(place, Variable):
            self.memory.escaped.add(place.owner)
        self.places.store(copy := self.places.scratch(place.type), self.places.load(place))
        return copy._replace(
            address=Address(copy.address.homes, 4, owner=getattr(place, "owner", None))
        )

    def _stored_at(self, address: Address, node: Node) -> Stored:
        return Stored(address, self.layouts.of_node(node), self.typer.typed[node].is_volatile)

    def _element(self, node: Node) -> Address:
        base, index = [*node][:: -1 if self.type_of(node.subscript).kind == "pointer" else 1]
        whole = self.type_of(base)
        address = self.stored(base).address if whole.kind == "vector" else self.address_in(base)
        text = self.places.text(self.value(index))
        return address.indexed(text, self.type_of(index).element, whole.target.size)

    def _member(self, node: Node) -> Place:
        whole: Any
        if node.type == "->":
            whole = Stored(self.address_in(node.name), self.type_of(node.name).target)
        else:
            whole = self.place(node.name)
        if not whole.type.element:
            _, offset = whole.type.part_at(whole.type.type.path_to(node.field.name))
            return self._stored_at(whole.address.moved(offset), node)
        if whole.type.kind != "vector":
            raise Unsupported(f"the expression {Printer().visit(node)[:40]}")
        lane, count = whole.type.target, whole.type.count + (whole.type.count == 3)
        if isinstance(whole, Stored):
            is_volatile = self.typer.typed[node].is_volatile
            parts = [
                Stored(whole.address.moved(i * lane.size), lane, is_volatile) for i in range(count)
            ]
        else:
            parts = [*whole.parts, self.places.scratch(lane)]
        chosen = [parts[index] for index in _lanes_named(node.field.name, count)]
        return chosen[0] if len(chosen) == 1 else Lanes(chosen, self.layouts.of_node(node))


def _lanes_named(name: str, count: int) -> list[int]:
    halves = {
        "lo": range(count // 2),
        "hi": range(count // 2, count),
        "even": range(0, count, 2),
        "odd": range(1, count, 2),
    }
    if name in halves:
        return [*halves[name]]
    if name[0] in "sS":
        return [int(digit, 16) for digit in name[1:]]
    return ["xyzwrgba".index(letter) % 4 for letter in name]
