"""Simplifies the control flow of a function's syntax tree, and finds which variables are live."""

import ast
from collections.abc import Iterator
from copy import copy
from typing import Any

RESULT = "<result>"
_DONE = "<returned>"
_LOOPS = ast.For, ast.While
Names = frozenset[str]


def simplified(body: list[ast.stmt], *, is_helper: bool) -> list[ast.stmt]:
    """No loop has an `else`, and a helper leaves its result in `RESULT` and never returns."""
    body = _without_loop_else(body)
    if not is_helper:
        return body
    last = _at(body[-1], ast.Return(None))
    return [
        _set(last, _DONE, ast.Constant(False)),
        *_without_returns([*body, last], is_in_loop=False),
    ]


def assigned_in(*nodes: ast.AST) -> Names:
    return _names(nodes, ast.Store)


def _names(nodes: Any, context: type) -> Names:
    found = (each for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name))
    return frozenset(each.id for each in found if isinstance(each.ctx, context))


def _at[Node: ast.AST](place: ast.AST, node: Node) -> Node:
    return ast.fix_missing_locations(ast.copy_location(node, place))


def _set(place: ast.AST, name: str, value: ast.expr) -> ast.stmt:
    return _at(place, ast.Assign([ast.Name(name, ast.Store())], value))


def _when(place: ast.AST, name: str, then: list[ast.stmt], otherwise: list[ast.stmt]) -> ast.stmt:
    return _at(place, ast.If(ast.Name(name, ast.Load()), then, otherwise))


def _with(node: Any, body: list[ast.stmt], orelse: list[ast.stmt]) -> Any:
    twin = copy(node)
    twin.body, twin.orelse = body, orelse
    return twin


def _without_loop_else(body: list[ast.stmt], flag: str = "") -> list[ast.stmt]:
    """A `break` in `body` sets any `flag`."""
    result = []
    for node in body:
        if isinstance(node, ast.If):
            result.append(
                _with(node, *(_without_loop_else(b, flag) for b in (node.body, node.orelse)))
            )
        elif isinstance(node, _LOOPS):
            own = f"<left_loop{node.lineno}>" * bool(node.orelse)
            result += [_set(node, own, ast.Constant(False))] * bool(own)
            result.append(_with(node, _without_loop_else(node.body, own), []))
            result += [_when(node, own, [], _without_loop_else(node.orelse, flag))] * bool(own)
        else:
            is_noted = bool(flag) and isinstance(node, ast.Break)
            result += [*[_set(node, flag, ast.Constant(True))] * is_noted, node]
    return result


def _without_returns(body: list[ast.stmt], *, is_in_loop: bool) -> list[ast.stmt]:
    def converted(statements: list[ast.stmt]) -> list[ast.stmt]:
        return _without_returns(statements, is_in_loop=is_in_loop)

    for index, node in enumerate(body):
        if not any(isinstance(each, ast.Return) for each in ast.walk(node)):
            continue
        before, rest, leave = body[:index], body[index + 1 :], [_at(node, ast.Break())]
        if isinstance(node, ast.Return):
            result = _set(node, RESULT, node.value or ast.Constant(None))
            return [*before, result, _set(node, _DONE, ast.Constant(True)), *leave * is_in_loop]
        if isinstance(node, ast.If):
            first, second = node.body, node.orelse
            if _always_ends(first):
                second, rest = second + rest, []
            elif _always_ends(second):
                first, rest = first + rest, []
            own = _with(node, converted(first), converted(second))
        elif isinstance(node, _LOOPS):
            own = _with(node, _without_returns(node.body, is_in_loop=True), [])
            rest = [] if _always_ends([node]) else rest
        else:
            return body
        then: list[ast.stmt] = [*leave] if is_in_loop else []
        return [*before, own, *[_when(node, _DONE, then, converted(rest))] * bool(rest or then)]
    return body


def _always_ends(body: list[ast.stmt]) -> bool:
    for node in body:
        is_endless = _is_endless(node)
        if (
            isinstance(node, ast.Return | ast.Raise)
            or (isinstance(node, ast.If) and _always_ends(node.body) and _always_ends(node.orelse))
            or (is_endless and not any(_breaks_in(getattr(node, "body", []))))
        ):
            return True
    return False


def _breaks_in(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.Break):
            yield node
        elif isinstance(node, ast.If):
            yield from _breaks_in(node.body + node.orelse)


class Liveness:
    """The variables whose value may yet be read."""

    def __init__(self, body: list[ast.stmt]) -> None:
        self.after: dict[ast.stmt, Names] = {}
        self.at_head: dict[ast.stmt, Names] = {}
        self._before(body, frozenset({RESULT}), frozenset(), frozenset())

    def _before(
        self, body: list[ast.stmt], live: Names, on_break: Names, on_continue: Names
    ) -> Names:
        for node in reversed(body):
            self.after[node] = live
            match node:
                case ast.If(test, first, second):
                    branches = (
                        self._before(b, live, on_break, on_continue) for b in (first, second)
                    )
                    live = _names([test], ast.Load).union(*branches)
                case ast.For() | ast.While():
                    live = self._before_loop(node, live)
                case ast.Break() | ast.Continue():
                    live = on_break if isinstance(node, ast.Break) else on_continue
                case ast.Assign(targets):
                    live = live - _unpacked(*targets) | _names([node], ast.Load)
                case ast.AugAssign(target):
                    live |= _names([node], ast.Load) | assigned_in(target)
                case _:
                    live |= _names([node], ast.Load)
        return live

    def _before_loop(self, node: ast.For | ast.While, after: Names) -> Names:
        if isinstance(node, ast.For):
            first, repeated, targets = (
                _names([node.iter], ast.Load),
                _names([node.target], ast.Load),
                _unpacked(node.target),
            )
        else:
            first, repeated, targets = frozenset(), _names([node.test], ast.Load), frozenset()
        is_endless = _is_endless(node)
        head = (
            self.at_head.get(node, frozenset()) | repeated | (frozenset() if is_endless else after)
        )
        while (more := head | self._before(node.body, head, after, head) - targets) != head:
            head = more
        self.at_head[node] = head
        return head | first


def _unpacked(*targets: ast.expr) -> Names:
    names = frozenset(each.id for each in targets if isinstance(each, ast.Name))
    inner = (each.elts for each in targets if isinstance(each, ast.Tuple | ast.List))
    return names.union(*(_unpacked(*each) for each in inner))


def _is_endless(node: ast.stmt) -> bool:
    test = node.test if isinstance(node, ast.While) else None
    return isinstance(test, ast.Constant) and bool(test.value)
