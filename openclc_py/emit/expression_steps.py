"""Translates launch expressions to the steps that the C library evaluates.

An expression is its number of steps, and then each step as an operation and two operands. An
operator's operands are the places of earlier steps, so what is repeated is worked out once.

size_x // 2         4, OCLC_VALUE, OCLC_SIZE_X, 0, OCLC_NUMBER, 2, 0, OCLC_DIVIDE, 0, 1, ...
"""

import ast
from collections.abc import Iterator
from functools import cache, reduce

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "ADD",
    ast.Sub: "SUBTRACT",
    ast.Mult: "MULTIPLY",
    ast.FloorDiv: "DIVIDE",
    ast.Mod: "REMAINDER",
    ast.Lt: "LESS",
    ast.LtE: "AT_MOST",
    ast.Eq: "EQUAL",
    ast.And: "AND",
    ast.Or: "OR",
}
_MIRRORED: dict[type[ast.AST], str] = {ast.Gt: "LESS", ast.GtE: "AT_MOST"}


@cache
def to_steps(*expressions: str) -> str:
    """The items of a C array that holds each expression in turn."""
    return ", ".join(map(_items, expressions)) or "0"


def to_step(query: str) -> str:
    """The one step that reads an argument."""
    steps = _Steps()
    steps.place_of(ast.parse(query, mode="eval").body)
    return ", ".join(steps.places)


def _items(expression: str) -> str:
    steps = _Steps()
    *required, last = _conjuncts(ast.parse(expression, mode="eval").body)
    for each in required:
        steps.add("REQUIRE", steps.place_of(each))
    steps.add("RESULT", steps.place_of(last))
    return ", ".join([str(len(steps.places)), *steps.places])


def _conjuncts(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        for each in node.values:
            yield from _conjuncts(each)
    else:
        yield node


class _Steps:
    def __init__(self) -> None:
        self.places: dict[str, int] = {}

    def add(self, operation: str, first: object, second: object = 0) -> int:
        return self.places.setdefault(f"OCLC_{operation}, {first}, {second}", len(self.places))

    def place_of(self, node: ast.expr) -> int:
        add, place_of = self.add, self.place_of
        match node:
            case ast.Constant(value=int(value)):
                return add("NUMBER", value)
            case ast.Name(id=name):
                return add("VALUE", f"OCLC_{name.upper()}")
            case ast.Compare(left, [operator], [right]) if type(operator) in _MIRRORED:
                return add(_MIRRORED[type(operator)], place_of(right), place_of(left))
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return add(_OPERATORS[type(operator)], place_of(left), place_of(right))
            case ast.BoolOp(operator, values):
                operation = _OPERATORS[type(operator)]
                return reduce(lambda a, b: add(operation, a, b), map(place_of, values))
            case ast.IfExp(condition, chosen, otherwise):
                holds = place_of(condition)
                fails = add("EQUAL", holds, add("NUMBER", 0))
                arms = add("AND", holds, place_of(chosen)), add("AND", fails, place_of(otherwise))
                return add("ADD", *arms)
            case ast.Call(ast.Name(id="min" | "max" as function), [first, second]):
                return add(function.upper(), place_of(first), place_of(second))
            case ast.Call(ast.Name(id=query), arguments):
                return add(query.upper(), *map(ast.literal_eval, arguments))
        raise ValueError(f"not a launch expression: {ast.unparse(node)}")
