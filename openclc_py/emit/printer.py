"""Prints the tree as OpenCL C."""

from pycparser import c_ast, c_generator

from openclc_py.parser.nodes import Node, VectorLiteral, Verbatim, first_coord
from openclc_py.parser.tokens import c_string

_ORDERS = ("<", "<=", ">", ">=")


def print_node(node: Node) -> str:
    """One top-level node, with its `;` if it needs one."""
    return print_nodes([node])


def print_nodes(nodes: list[Node], printer: "type[Printer] | None" = None) -> str:
    if nodes and isinstance(nodes[0], Verbatim):
        return f"{nodes[0].name}\n"
    return (printer or Printer)().visit(c_ast.FileAST(nodes))


class Printer(c_generator.CGenerator):
    def __init__(self) -> None:
        super().__init__(reduce_parentheses=True)

    def visit_Verbatim(self, node: Verbatim) -> str:
        return str(node.name)

    def visit_VectorLiteral(self, node: VectorLiteral) -> str:
        # A second pair of parentheses would make the parts one comma expression.
        return f"({self.visit(node.type)})({self.visit(node.init)})"

    def visit_While(self, node: c_ast.While) -> str:
        # A macro can put a pragma before `for`, and could not tell this from the end of a `do`.
        return str(self.visit(c_ast.For(None, node.cond, None, node.stmt, coord=node.coord)))

    def visit_BinaryOp(self, node: c_ast.BinaryOp) -> str:
        # To clang, `a < b < c` is an error.
        if node.op in _ORDERS and getattr(node.left, "op", "") in _ORDERS:
            node = c_ast.BinaryOp(node.op, Verbatim(f"({self.visit(node.left)})"), node.right)
        return str(super().visit_BinaryOp(node))

    def visit_Cast(self, node: c_ast.Cast) -> str:
        # `(float4)(p + 1)[i]` would index a vector literal.
        operand = self._visit_expr(node.expr)
        is_bare = self._is_simple_node(node.expr) and not operand.startswith("(")
        return f"({self.visit(node.to_type)})" + (operand if is_bare else f"({operand})")

    def visit_AttributeSpecifier(self, node: c_ast.AttributeSpecifier) -> str:
        return f"__attribute__(({node.attributes[0].arguments}))"

    def _generate_stmt(self, n: Node, add_indent: bool = False) -> str:
        if isinstance(n, Verbatim):
            return f"{self._make_indent()}{n.name}\n"
        return super()._generate_stmt(n, add_indent)


class LinePrinter(Printer):
    """Keeps each statement at the user's line, for a driver that reports lines."""

    def _generate_stmt(self, n: Node, add_indent: bool = False) -> str:
        coord = first_coord(n)
        start = f"\n#line {coord.line} {c_string(coord.file)}\n" if coord else ""
        return start + super()._generate_stmt(n, add_indent)
