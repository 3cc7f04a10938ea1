"""Writes a function's control flow with `if`, endless loops and forward `goto` alone.

    for (int i = 0; i < n; i++) {       { int i = 0;
        if (x[i]) continue;               for (;;) { if (!(i < n)) goto oclc_break1;
        ...                                          { if (x[i]) goto oclc_continue1; ... }
    }                                                oclc_continue1: ; i++; }
                                          oclc_break1: ; }

Every jump is then to the end of something that encloses it. A statement that no jump leaves, and
that holds nothing of interest, stays as it is.
"""

from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

from pycparser import c_ast

from openclc_py.diagnostics import Refusal, refuse
from openclc_py.parser.nodes import LOOPS, Node, declaration, walk
from openclc_py.parser.typer import Typer
from openclc_py.parser.types import Number, promoted
from openclc_py.transform.syntax import location_of


class _Targets(NamedTuple):
    on_return: str
    result: str
    on_break: str = ""
    on_continue: str = ""


def refuse_at(node: Node, what: str) -> Refusal:
    message = f"{what} is not supported in a kernel whose threads must run in lockstep"
    return refuse(message, location_of(node))


def label(name: str) -> Node:
    return c_ast.Label(name, c_ast.EmptyStatement())


def block(*statements: Node) -> Node:
    return c_ast.Compound([*statements])


def endless(body: Node) -> Node:
    return c_ast.For(None, None, None, body)


def negated(condition: Node) -> Node:
    return c_ast.UnaryOp("!", condition, condition.coord)


class Straightener:
    def __init__(
        self, is_of_interest: Callable[[Node], bool], typer: Typer, numbers: Iterator[int]
    ) -> None:
        self.typer = typer
        self.is_of_interest = is_of_interest
        self.numbers = numbers
        self.loops: set[Node] = set()
        """The endless loops that were made here."""
        self.tests: set[Node] = set()
        """The `if` statements that stand for their conditions."""

    def body_of(self, function: Node, result: str = "") -> Node:
        """`result` names the variable that gets what the function returns."""
        for inner in filter(_jumps_out, _statement_expressions(function.body)):
            raise refuse_at(inner, "a jump out of a statement expression")
        end = f"oclc_return{next(self.numbers)}"
        items = self._items(function.body.block_items or [], _Targets(end, result))
        return block(*items, label(end))

    def _items(self, statements: list[Node], targets: _Targets) -> list[Node]:
        items = [new for old in statements for new in self._statement(old, targets)]
        # What follows a label that is jumped back to becomes a loop.
        for index, item in reversed([*enumerate(items)]):
            if not isinstance(item, c_ast.Label):
                continue
            rest = block(*items[index + 1 :])
            if back := [n for n in walk(rest) if isinstance(n, c_ast.Goto) and n.name == item.name]:
                again, out = f"oclc_again_{item.name}", f"oclc_out_{item.name}"
                for jump in back:
                    jump.name = again
                items[index + 1 :] = [self._loop(rest, c_ast.Goto(out), label(again)), label(out)]
        return items

    def _loop(self, *statements: Node) -> Node:
        self.loops.add(loop := endless(block(*statements)))
        return loop

    def _statement(self, node: Node, targets: _Targets) -> Iterator[Node]:
        if isinstance(node, c_ast.Pragma):
            return
        if isinstance(node, c_ast.DeclList):
            yield from node.decls
        elif not _leaves(node) and not self.is_of_interest(node):
            yield node
        elif isinstance(node, c_ast.Compound):
            yield block(*self._items(node.block_items or [], targets))
        elif isinstance(node, c_ast.AttributedStatement):
            yield from self._statement(node.stmt, targets)
        elif isinstance(node, c_ast.If):
            first, second = (self._block(each, targets) for each in (node.iftrue, node.iffalse))
            yield c_ast.If(node.cond, first, second if node.iffalse else None, coord=node.coord)
        elif isinstance(node, LOOPS):
            yield self._any_loop(node, targets)
        elif isinstance(node, c_ast.Switch):
            yield self._switch(node, targets)
        elif isinstance(node, c_ast.Label):
            yield label(node.name)
            yield from self._statement(node.stmt, targets)
        elif isinstance(node, c_ast.Return):
            if node.expr and targets.result:
                yield c_ast.Assignment("=", c_ast.ID(targets.result), node.expr, node.coord)
            elif node.expr:
                yield node.expr
            yield c_ast.Goto(targets.on_return, coord=node.coord)
        elif isinstance(node, c_ast.Break | c_ast.Continue):
            is_break = isinstance(node, c_ast.Break)
            yield c_ast.Goto(
                targets.on_break if is_break else targets.on_continue, coord=node.coord
            )
        else:
            yield node

    def _block(self, node: Node, targets: _Targets) -> Node:
        return block(*self._items([node] if node else [], targets))

    def _any_loop(self, loop: Node, targets: _Targets) -> Node:
        number = next(self.numbers)
        inner = targets._replace(
            on_break=f"oclc_break{number}", on_continue=f"oclc_continue{number}"
        )
        leave = block(c_ast.Goto(inner.on_break, coord=loop.coord))
        test = [c_ast.If(negated(loop.cond), leave, None, coord=loop.coord)] if loop.cond else []
        self.tests.update(test)
        body = [self._block(loop.stmt, inner), label(inner.on_continue)]
        step = [loop.next] if getattr(loop, "next", None) else []
        parts = [*body, *test] if isinstance(loop, c_ast.DoWhile) else [*test, *body, *step]
        start = self._items([loop.init] if getattr(loop, "init", None) else [], targets)
        return block(*start, self._loop(*parts), label(inner.on_break))

    def _switch(self, switch: Node, targets: _Targets) -> Node:
        number = next(self.numbers)
        end = otherwise = f"oclc_break{number}"
        value, tests, body = c_ast.ID(f"oclc_switch{number}"), [], []
        waiting = (
            (switch.stmt.block_items or [])[::-1]
            if isinstance(switch.stmt, c_ast.Compound)
            else [switch.stmt]
        )
        while waiting:
            item = waiting.pop()
            if not isinstance(item, c_ast.Case | c_ast.Default):
                if _has_case(item):
                    raise refuse_at(item, "a case inside another statement")
                body.append(item)
                continue
            body.append(label(name := f"oclc_case{number}_{len(body)}"))
            waiting += item.stmts[::-1]
            if isinstance(item, c_ast.Default):
                otherwise = name
            else:
                is_equal = c_ast.BinaryOp("==", c_ast.ID(value.name), item.expr)
                tests.append(c_ast.If(is_equal, c_ast.Goto(name, coord=item.coord), None))
        # With the switch's own type, `case -1` matches an unsigned value too.
        kind = promoted(self.typer.type_of(switch.cond))
        start = declaration(
            kind.name if isinstance(kind, Number) else "long", value.name, switch.cond
        )
        items = [start, *tests, c_ast.Goto(otherwise, coord=switch.coord), *body]
        return block(*self._items(items, targets._replace(on_break=end)), label(end))


def _has_case(node: Node) -> bool:
    """Of the `switch` around it."""
    if isinstance(node, c_ast.Case | c_ast.Default):
        return True
    return not isinstance(node, c_ast.Switch) and any(map(_has_case, node))


def _statement_expressions(body: Node) -> Iterator[Node]:
    """The blocks that stand for a value, as in `x = ({ ... })`."""
    for node in walk(body):
        for place, child in node.children():
            is_branch = isinstance(node, c_ast.If) and place != "cond"
            is_statement = is_branch or place.startswith(("stmt", "block_items"))
            if isinstance(child, c_ast.Compound) and not is_statement:
                yield child


def _jumps_out(node: Node) -> bool:
    own = {each.name for each in walk(node) if isinstance(each, c_ast.Label)}
    return _leaves(node, own)


def _leaves(
    node: Node, own: Container[str] = (), *, can_break: bool = True, can_continue: bool = True
) -> bool:
    """Whether a jump may leave or enter it. Its `own` labels do not count."""
    if isinstance(node, c_ast.Return):
        return True
    if isinstance(node, c_ast.Goto | c_ast.Label) and node.name not in own:
        return True
    if isinstance(node, c_ast.Break | c_ast.Continue):
        return can_break if isinstance(node, c_ast.Break) else can_continue
    can_continue &= not isinstance(node, LOOPS)
    can_break &= not isinstance(node, LOOPS | c_ast.Switch)
    return any(_leaves(each, own, can_break=can_break, can_continue=can_continue) for each in node)
