"""Translates a launch expression to the steps that the C library evaluates.

size_x // 2 > 8         OCLC_VALUE, OCLC_SIZE_X, OCLC_NUMBER, 2, OCLC_DIVIDE, ...
"""

import ast
from collections.abc import Iterator
from functools import cache

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "ADD",
    ast.Sub: "SUBTRACT",
    ast.Mult: "MULTIPLY",
    ast.FloorDiv: "DIVIDE",
    ast.Mod: "REMAINDER",
    ast.Lt: "LESS",
    ast.LtE: "AT_MOST",
    ast.Eq: "EQUAL",
}
_MIRRORED: dict[type[ast.AST], str] = {ast.Gt: "LESS", ast.GtE: "AT_MOST"}


@cache
def to_postfix(*expressions: str) -> str:
    """The items of a C array that holds each expression in turn."""
    trees = [ast.parse(expression, mode="eval").body for expression in expressions]
    return ", ".join(step for tree in trees for step in (*_steps(tree), "OCLC_END")) or "OCLC_END"


def _steps(node: ast.expr) -> Iterator[str]:
    match node:
        case ast.Constant(value=int(value)):
            yield from ("OCLC_NUMBER", str(value))
        case ast.Name(id=name):
            yield from ("OCLC_VALUE", f"OCLC_{name.upper()}")
        case ast.BinOp(left, operator, right):
            yield from _applied(_OPERATORS[type(operator)], left, right)
        case ast.Compare(left, [operator], [right]) if type(operator) in _MIRRORED:
            yield from _applied(_MIRRORED[type(operator)], right, left)
        case ast.Compare(left, [operator], [right]):
            yield from _applied(_OPERATORS[type(operator)], left, right)
        case ast.BoolOp(operator, [first, *others]):
            rest = [*_steps(others[0] if len(others) == 1 else ast.BoolOp(operator, others))]
            yield from _steps(first)
            if isinstance(operator, ast.And):
                yield from ("OCLC_SKIP_IF_FALSE", str(len(rest)), *rest)
            else:
                yield from (*rest, "OCLC_OR")
        case ast.IfExp(condition, chosen, otherwise):
            yield from _applied("CHOOSE", condition, chosen, otherwise)
        case ast.Call(ast.Name(id=function), arguments):
            yield from _applied(function.upper(), *arguments)
        case _:
            raise ValueError(f"not a launch expression: {ast.unparse(node)}")


def _applied(operation: str, *operands: ast.expr) -> Iterator[str]:
    for operand in operands:
        yield from _steps(operand)
    yield f"OCLC_{operation}"
