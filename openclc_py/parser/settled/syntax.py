"""Also parses the extensions that rewrites leave verbatim, such as `typeof` and `case 1 ... 3`."""

from typing import Any

from pycparser import c_ast

from openclc_py.parser import vocabulary
from openclc_py.parser.nodes import Node, StatementExpression
from openclc_py.parser.tokens import Token
from openclc_py.parser.tree import Parser

MEASURES = ("sizeof", "_Alignof", "__alignof", "__alignof__", "vec_step")
"""They all parse as `sizeof` does."""
RANGE = "..."
"""The operator of a range of cases."""


class WholeParser(Parser):
    deepest = 5000
    keywords = Parser.keywords | {
        **dict.fromkeys(vocabulary.TYPEOF_WORDS, "TYPEOF"),
        **dict.fromkeys(MEASURES, "SIZEOF"),
        "__auto_type": "AUTO",
    }

    def nodes_in(self, tokens: list[Token]) -> list[Node]:
        """A body that does not parse is verbatim, and has the place where parsing stops."""
        if (nodes := self.try_parse(tokens)) is not None:
            return nodes
        stop = self._peek()
        if tokens[-1].text == "}" and (nodes := self.with_verbatim_body(tokens)):
            nodes[0].body.block_items[0].coord = stop and self._tok_coord(stop)
        return nodes or []

    def _is_inferred_auto(self, spec: Any) -> bool:
        return "__auto_type" in spec["storage"]

    def _parse_primary_expression(self) -> Any:
        node = super()._parse_primary_expression()
        is_block = type(node) is c_ast.Compound
        return StatementExpression(node.block_items, node.coord) if is_block else node

    def _parse_assignment_expression(self) -> Any:
        """Some of clang's built-in functions take a type."""
        if self._starts_declaration():
            return self._parse_type_name()
        return super()._parse_assignment_expression()

    def _parse_constant_expression(self) -> Any:
        low = super()._parse_constant_expression()
        if self._accept("ELLIPSIS"):
            return c_ast.BinaryOp(RANGE, low, super()._parse_constant_expression(), low.coord)
        return low
