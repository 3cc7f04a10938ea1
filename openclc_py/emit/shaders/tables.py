"""The bytes of `constant` variables and of strings, which a shader holds in one array."""

from pycparser import c_ast

from openclc_py.emit.printer import Printer
from openclc_py.emit.shaders import scalars
from openclc_py.emit.shaders.memory import TABLES, Address
from openclc_py.emit.shaders.places import Stored
from openclc_py.parser.nodes import Node, VectorLiteral
from openclc_py.parser.settled.initialisers import parts_of
from openclc_py.parser.settled.layouts import Layout, Layouts
from openclc_py.parser.settled.unsupported import Unsupported
from openclc_py.parser.typer import Symbol
from openclc_py.parser.types import Number


class Tables:
    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        self._data = bytearray()
        self._places: dict[Node, Stored] = {}

    @property
    def words(self) -> list[int]:
        return [*memoryview(bytes(self._data) + bytes(-len(self._data) % 4 + 4)).cast("I")]

    def of_variable(self, symbol: Symbol) -> Stored:
        own = self.layouts.of(symbol.typed.type)
        if symbol.typed.space != "constant" or not symbol.node.init:
            raise Unsupported(f"the variable {symbol.name}, which outlives a launch", symbol.name)
        return self._placed(own, symbol.node.init)

    def of_string(self, literal: Node) -> Stored:
        return self._placed(self.layouts.of_node(literal), literal)

    def _placed(self, own: Layout, initialiser: Node) -> Stored:
        if initialiser not in self._places:
            data = self._whole(own, initialiser)
            self._data += bytes(-len(self._data) % max(own.alignment, 4))
            self._places[initialiser] = Stored(Address((TABLES,), 4, offset=len(self._data)), own)
            self._data += data
        return self._places[initialiser]

    def _whole(self, whole: Layout, initialiser: Node) -> bytes:
        data = bytearray(whole.size)
        for offset, own, item in parts_of(self.layouts, whole, initialiser):
            part = self._part(own, item)[: own.size]
            data[offset : offset + len(part)] = part
        return bytes(data)

    def _part(self, own: Layout, item: Node) -> bytes:
        if own.kind == "array":
            return self.layouts.text_of(item)
        if own.kind != "pointer" and own.element:
            value = self.layouts.constants.as_number(item, Number(own.element))
            if value is not None:
                return scalars.to_bytes(value, own.element) * own.count
        if isinstance(item, VectorLiteral) and len(item.init.exprs) == 1:
            return self._part(own, item.init.exprs[0])
        if isinstance(item, c_ast.CompoundLiteral):
            return self._whole(own, c_ast.InitList(item.init.exprs))
        if isinstance(item, c_ast.Cast) and own.kind == "vector":
            return self._part(own, item.expr)
        if isinstance(item, c_ast.InitList):
            counts = [self.layouts.of_node(each).count for each in item.exprs]
            return b"".join(
                self._part(Layout.of_number(own.element, count), each)[: count * own.target.size]
                for each, count in zip(item.exprs, counts, strict=True)
            )
        raise Unsupported(f"the constant {Printer().visit(item)[:40]}", "constant")
