"""Lowers the statements of one call of a function."""

import ast
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from openclc_py.diagnostics import Refusal
from openclc_py.parser import vocabulary
from openclc_py.parser.python import code
from openclc_py.parser.python.arrays import Element
from openclc_py.parser.python.builder import Unreachable
from openclc_py.parser.python.code import Allocate, Block, Const, Counter, Expr, Jump, Op
from openclc_py.parser.python.control import assigned_in
from openclc_py.parser.python.expressions import OPERATORS, Expressions
from openclc_py.parser.python.iteration import trips_over
from openclc_py.parser.python.values import (
    UNBOUND,
    Group,
    Record,
    Value,
    View,
    described,
    is_none,
    leaves_of,
)
from openclc_py.parser.python.variables import Bindings, Edge, are_alike, may_be_unbound

_OUTSIDE = "a kernel defines no functions or classes; define it outside the kernel"
_IMPORT = "a kernel has no imports; import it outside the kernel"
_UNSUPPORTED: dict[type, str] = {
    **dict.fromkeys((ast.FunctionDef, ast.ClassDef), _OUTSIDE),
    **dict.fromkeys((ast.Import, ast.ImportFrom), _IMPORT),
    ast.Try: "a kernel cannot catch an exception; test with if first",
    ast.Match: "a kernel has no match; write if and elif",
}
_MOST_PASSES = 32


class _Exits(NamedTuple):
    breaks: list[Edge]
    continues: list[Edge]


class Statements(Expressions):
    loops: tuple[_Exits, ...] = ()

    def run(self, body: list[ast.stmt]) -> None:
        for node in body:
            with self.at(node):
                if not (method := getattr(self, f"_{type(node).__name__}", None)):
                    advice = "a kernel cannot have this statement; move it to the host"
                    raise self.builder.refuse(_UNSUPPORTED.get(type(node), advice))
                method(node)

    def _Pass(self, node: ast.Pass) -> None:
        pass

    def _Global(self, node: ast.Global | ast.Nonlocal) -> None:
        if assigned_in(self.definition.node) & {*node.names}:
            raise self.builder.refuse(
                "a kernel cannot assign to an outer variable; write to an array"
            )

    _Nonlocal = _Global

    def _Expr(self, node: ast.Expr) -> None:
        if isinstance(node.value, ast.Constant):
            return
        start, result = len(self.builder.block), self.value(node.value)
        match self.builder.block[start:][-1:] if not assigned_in(node) else []:
            case [code.Assign(variable, Op() as call)] if variable is result and not variable.slot:
                # The optimizer can merge atomics whose result is not used.
                self.builder.block.pop()
                self.builder.emit(code.Evaluate(call))

    def _Assign(self, node: ast.Assign) -> None:
        value, parts = self.value(node.value), [n for each in node.targets for n in ast.walk(each)]
        match node.targets:
            case [ast.Subscript() | ast.Attribute() as target]:
                with self.at(target):
                    value, found = self.builder.in_order(
                        lambda: value, partial(self._written, target)
                    )
                    self.arrays.write(found, value)
                return
            case [ast.Name()]:
                pass
            case _:
                may_store = len(node.targets) > 1 or any(
                    isinstance(n, ast.Subscript | ast.Attribute) for n in parts
                )
                value = self.builder.frozen(value, assigned_in(*node.targets), may_store=may_store)
        for each in node.targets:
            self.assign(each, value)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self._Assign(ast.Assign([node.target], node.value))

    def assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.variables.bind(target.id, value)
        elif isinstance(target, ast.Tuple | ast.List):
            items = self._unpacked(value, len(target.elts))
            for part, item in zip(target.elts, items, strict=True):
                self.assign(part, item)
        else:
            with self.at(target):
                self.arrays.write(self._written(target), value)

    def _unpacked(self, value: Value, count: int) -> tuple[Value, ...]:
        if isinstance(value, View) and value.shape:
            is_right = self.arithmetic.compare("==", value.shape[0], Const(count, code.ZERO.type))
            self.builder.check([is_right], f"ValueError: expected {count} values to unpack")
            items = (self.arrays.item(value, Const(i, code.ZERO.type)) for i in range(count))
            value = self.builder.frozen(Group(tuple(items)), None)
        if isinstance(value, Record):
            fields = (
                self.arrays.read(self.arrays.field(value, name)) for name in value.dtype.names or ()
            )
            value = self.builder.frozen(Group(tuple(fields)), None)
        if not isinstance(value, Group) or len(value.items) != count:
            raise self.builder.refuse(f"cannot unpack {described(value)} into {count} names")
        return value.items

    def _written(self, target: ast.expr) -> View | Element:
        found: object = None
        if isinstance(target, ast.Subscript):
            found = self.located(target, "write")
        elif isinstance(target, ast.Attribute):
            if isinstance(owner := self.value(target.value), Record | View):
                found = self.arrays.field(owner, target.attr)
        else:
            self.value(target)
        if not isinstance(found, View | Element):
            raise self.builder.refuse("this cannot be changed; use an array or a variable")
        return found

    def _AugAssign(self, node: ast.AugAssign) -> None:
        name, target = OPERATORS[type(node.op)], node.target
        if isinstance(target, ast.Name):
            old, change = self.values(ast.copy_location(ast.Name(target.id), target), node.value)
            self.variables.bind(target.id, self._updated(name, old, change))
            return
        found = self._written(target)
        if isinstance(found, Element) and not _is_plain(node.value):
            found = found._replace(place=self.builder.frozen(Record(*found), None, "index").place)
        old, change = self.builder.in_order(
            partial(self.arrays.read, found), partial(self.value, node.value)
        )
        self.arrays.write(found, self._updated(name, old, change))

    def _updated(self, name: str, old: Value, change: Value) -> Value:
        result = self.binary(name, old, change)
        match result:
            case Op("+" | "-", (total, Op("*", (first, second)))) if (
                self.loops and self.lowering.fuses and result.type.kind == "f"
            ):
                first = first if name == "+" else Op(code.NEGATE, (first,), first.type)
                return Op("fma", (first, second, total), result.type)
        return result

    def _If(self, node: ast.If) -> None:
        arms = partial(self.run, node.body), partial(self.run, node.orelse)
        self.branch(self.condition(node.test), *arms, self.definition.liveness.after[node])

    def _Return(self, node: ast.Return) -> None:
        if node.value and not is_none(self.value(node.value)):
            raise self.builder.refuse("a kernel returns nothing; write the result to an array")
        self.builder.emit(Jump("return"))
        raise Unreachable

    def _Assert(self, node: ast.Assert) -> None:
        if sys.flags.optimize:
            return
        message = self._message(node.msg) if node.msg else ""
        text = f"assertion `{ast.unparse(node.test)}` failed{message}"
        self.builder.require([self.condition(node.test)], vocabulary.RAISE, code.text(text))

    def _Raise(self, node: ast.Raise) -> None:
        call = node.exc if isinstance(node.exc, ast.Call) else None
        named = call.func if call else node.exc
        kind = getattr(self.value(named), "object", None) if named else None
        if not (isinstance(kind, type) and issubclass(kind, BaseException)):
            raise self.builder.refuse('a kernel raises a class, as in raise ValueError("text")')
        message = "".join(map(self._message, call.args if call else ()))
        self.builder.fail(vocabulary.RAISE, code.text(kind.__name__ + message))

    def _message(self, node: ast.expr) -> str:
        """What is not constant is shown as it was written."""
        is_text = isinstance(node, ast.Constant)
        return f": {getattr(node, 'value', '') if is_text else ast.unparse(node)}"

    def _Break(self, node: ast.Break | None) -> None:
        self._jump("break", self.loops[-1].breaks)

    def _Continue(self, node: ast.Continue) -> None:
        self._jump("continue", self.loops[-1].continues)

    def _jump(self, word: str, edges: list[Edge]) -> None:
        self.builder.emit(jump := Jump(word))
        edges.append(Edge(self.variables.bindings, jump.copies))
        raise Unreachable

    def _While(self, node: ast.While) -> None:
        def start() -> Expr:
            condition = self.condition(node.test)
            if not self.builder.block and not assigned_in(node.test):
                return condition
            live = self.definition.liveness.after[node]
            self.branch(condition, lambda: None, partial(self._Break, None), live)
            return code.TRUE

        self._loop(node, start, None)

    def _For(self, node: ast.For) -> None:
        name = node.target.id if isinstance(node.target, ast.Name) else "index"
        counter, condition, item = trips_over(node.iter, name, assigned_in(node), self)

        def start() -> Expr:
            self.assign(node.target, item())
            return condition

        self._loop(node, start, counter)

    def _loop(
        self, node: ast.For | ast.While, start: Callable[[], Expr], counter: Counter | None
    ) -> None:
        """Lowers the body until the types of the variables that it changes have settled."""
        variables, liveness = self.variables, self.definition.liveness
        entry, at_head = variables.bindings, liveness.at_head[node]
        carried = sorted(assigned_in(node) & (at_head | liveness.after[node]))
        first = {n: entry.get(n, UNBOUND) if n in at_head else UNBOUND for n in carried}
        head = first

        def edges_for(name: str, exits: _Exits) -> list[Edge]:
            is_live_after = name in liveness.after[node]
            return exits.continues * (name in at_head) + exits.breaks * is_live_after

        for _ in range(_MOST_PASSES):
            try:
                condition, body, exits = self._pass(node, entry | head, start)
            except Refusal:
                # A first value, such as -1 for none yet, may be wrong only where it is never used.
                unknown = {name: variables.unknown(name, value) for name, value in head.items()}
                if all(are_alike(head[name], unknown[name]) for name in carried):
                    raise
                head = unknown
                continue
            settled = {}
            for name in carried:
                edges = edges_for(name, exits)
                values = [first[name], head[name], *(e.bindings.get(name, UNBOUND) for e in edges)]
                is_sure = name[0] == "<" or not (
                    name in at_head or any(map(may_be_unbound, values[2:]))
                )
                settled[name] = variables.merged(name, values, head[name], is_sure=is_sure)
            if all(are_alike(head[name], settled[name]) for name in carried):
                break
            head = settled
        else:
            raise self.builder.refuse(
                "the types of this loop's variables never settle; convert them"
            )
        self._refuse_carried_arrays(head, body)
        for name in carried:
            variables.copy(head[name], first[name])
            for edge in edges_for(name, exits):
                with self.builder.within(edge.copies):
                    variables.copy(head[name], edge.bindings.get(name, UNBOUND))
        variables.bindings = entry | head
        self.builder.emit(code.Loop(condition, body, counter))
        if isinstance(condition, Const) and condition.value and not exits.breaks:
            raise Unreachable

    def _pass(
        self, node: ast.For | ast.While, bindings: Bindings, start: Callable[[], Expr]
    ) -> tuple[Expr, Block, _Exits]:
        outer, exits = self.loops, _Exits([], [])
        condition: Expr = code.TRUE
        self.variables.bindings, self.loops = dict(bindings), (*outer, exits)
        try:
            with self.builder.within([]) as body, suppress(Unreachable):
                condition = start()
                self.run(node.body)
                exits.continues.append(Edge(self.variables.bindings, body))
        finally:
            self.loops = outer
        return condition, body, exits

    def _refuse_carried_arrays(self, head: Bindings, body: Block) -> None:
        """Each trip would have to get a new one."""
        made = {
            each.variable.type for each in code.statements_in(body) if isinstance(each, Allocate)
        }
        for name, value in head.items():
            if any(leaf.type in made for leaf in leaves_of(value).values()):
                raise self.builder.refuse(
                    f"'{name}' may keep an array from an earlier trip; make it before the loop"
                )


def _is_plain(node: ast.expr) -> bool:
    """Whether it surely changes nothing."""
    return not any(isinstance(n, ast.Call | ast.NamedExpr) for n in ast.walk(node))
