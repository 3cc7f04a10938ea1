"""Settles which multiply-adds are fused, so that no driver decides it anew for each variant.

    y[i] += a * x[i];       y[i] = fma(a, x[i], y[i]);

As in C, a product is fused only with a sum in the same expression. Programs then switch
contraction off.
"""

from pycparser import c_ast

from openclc_py.parser import types, vocabulary
from openclc_py.parser.nodes import Node, call, called_name, rewrite, type_name, walk
from openclc_py.parser.typer import Typer
from openclc_py.parser.types import Number, Typed
from openclc_py.transform.syntax import target_of


def fuse_multiply_adds(function: Node, typer: Typer) -> None:
    declarations = [node for node in walk(function) if isinstance(node, c_ast.Decl)]
    if any(declaration.name == "fma" for declaration in declarations):
        return
    folded = [d for d in declarations if "constant" in d.quals or "static" in d.storage]
    fuser = _Fuser(typer, {node for declaration in folded for node in walk(declaration)})
    rewrite(function.body, fuser.replacement)


class _Fuser:
    def __init__(self, typer: Typer, folded: set[Node]) -> None:
        self.typer = typer
        self.folded = folded

    def replacement(self, node: Node) -> Node:
        if node in self.folded:
            return node
        if isinstance(node, c_ast.BinaryOp) and node.op in ("+", "-"):
            return self.fused(node.left, node.op, node.right) or node
        if isinstance(node, c_ast.Assignment) and node.op in ("+=", "-="):
            can_repeat = not any(map(_has_effect, walk(node.lvalue)))
            if can_repeat and (fused := self.fused(node.lvalue, node.op[0], node.rvalue)):
                node.op, node.rvalue = "=", fused
        return node

    def fused(self, left: Node, operator: str, right: Node) -> Node:
        result = types.common(self.typer.type_of(left), self.typer.type_of(right))
        if not isinstance(result, Number) or result.element not in ("float", "double"):
            return None
        if self.is_product(left, result):
            operands, negated = [left.left, left.right, right], 2
        elif self.is_product(right, result):
            operands, negated = [right.left, right.right, left], 0
        else:
            return None
        operands = [self.converted(operand, result) for operand in operands]
        if operator == "-":
            operands[negated] = self.typed(c_ast.UnaryOp("-", operands[negated]), result)
        return self.typed(call("fma", *operands), result, left)

    def is_product(self, node: Node, result: Number) -> bool:
        if (
            not isinstance(node, c_ast.BinaryOp)
            or node.op != "*"
            or self.typer.type_of(node) != result
        ):
            return False
        variables = [
            n for n in walk(node) if n in self.typer.symbols or isinstance(n, c_ast.FuncCall)
        ]
        if result.element == "float":
            return bool(variables)
        # `x * 0.5` is a float where a device has no doubles, so it must not be cast to one.
        return any(
            not isinstance(part, c_ast.Constant | c_ast.BinaryOp | c_ast.UnaryOp | c_ast.FuncCall)
            and (not isinstance(part, c_ast.ID) or part in self.typer.symbols)
            and getattr(self.typer.type_of(part), "element", "") == "double"
            for part in (walk(node) if variables else ())
        )

    def converted(self, operand: Node, result: Number) -> Node:
        if self.typer.type_of(operand) == result:
            return operand
        return self.typed(c_ast.Cast(type_name(result.name), operand), result, operand)

    def typed(self, node: Node, result: Number, located_at: Node = None) -> Node:
        self.typer.typed[node] = Typed(result)
        node.coord = (located_at or node.expr).coord
        return node


def _has_effect(node: Node) -> bool:
    if isinstance(node, c_ast.FuncCall):
        name = called_name(node)
        return name not in vocabulary.WORK_ITEM_FUNCTIONS | vocabulary.NUMBER_FUNCTIONS
    return bool(target_of(node)) or isinstance(node, c_ast.Compound)
