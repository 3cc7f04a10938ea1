"""Prints statements as Slang. It has no `goto`, so every jump but `break` and `return` sets a flag.

    if (done) goto end;             if (done) jump = 1;
    x = 1;                          if (jump == 0) x = 1;
    end: ;                          if (jump == 1) jump = 0;

Work-items that jump thus meet the others again at the label, as barriers need.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pycparser import c_ast

from openclc_py.emit.shaders.expressions import ExpressionPrinter
from openclc_py.parser import types
from openclc_py.parser.nodes import Node, walk
from openclc_py.parser.settled.layouts import Layout
from openclc_py.parser.settled.syntax import RANGE
from openclc_py.parser.settled.unsupported import Unsupported

JUMP = "jump"
_CASES = c_ast.Case | c_ast.Default
_SILENT = c_ast.EmptyStatement | c_ast.Typedef | c_ast.StaticAssert | c_ast.AttributeDeclaration
_UNROLL = re.compile(r"\b(?:opencl_)?unroll(?:_hint)?\b[ (]*(\w*)")
_MOST_UNROLLED = 256
Pending = frozenset[int]
"""The labels that control may be on its way to."""
_NONE: Pending = frozenset()


class _Breakable(NamedTuple):
    end: int
    again: int
    """The label of a `continue`."""
    depth: int
    """Of Slang's loops, in its body. A `switch` has none of its own."""


class SlangPrinter(ExpressionPrinter):
    """Lines go to the writer, and each `visit_` of a statement gives what is then `Pending`."""

    result: Layout
    _depth = 0
    _open: tuple[_Breakable, ...] = ()
    _unroll: str | None = None
    """The factor that the next loop is to be unrolled by, which may be empty."""

    def body(self, node: Node, result: Layout) -> None:
        self.result, self.labels = result, dict[object, int]()
        self.gotos = dict[int, Node]()
        if pending := self._statement(node):
            goto = next(each for label, each in self.gotos.items() if label in pending)
            raise Unsupported("a jump into a block", "goto", self.typer.source.location_of(goto))

    def _label(self, key: object) -> int:
        return self.labels.setdefault(key, len(self.labels) + 1)

    def _jump(self, label: int) -> Pending:
        self.writer.emit(f"{JUMP} = {label};")
        return frozenset({label})

    def _statement(self, node: Node) -> Pending:
        try:
            if _is_label(node):
                return self._block([node])
            if isinstance(node, _SILENT):
                return _NONE
            if node in self.typer.typed:
                self.value(node)
                return _NONE
            pending: Any = self.visit(node)
            return pending or _NONE
        except Unsupported as error:
            error.location = error.location or self.typer.source.location_of(node)
            raise

    def _block(self, statements: list[Node], pending: Pending = _NONE) -> Pending:
        items: list[int | Node] = [
            self._label(getattr(each, "name", each)) if _is_label(each) else each
            for each in _flattened(statements)
        ]
        passed, backward = set[int](), set[int]()
        for item in items if any(isinstance(each, int) for each in items) else ():
            if isinstance(item, int):
                passed.add(item)
            else:
                backward |= passed & {*map(self._label, _targets_in(item))}
        if not backward:
            return self._guarded(items, pending)
        start = next(i for i, item in enumerate(items) if item in backward)
        end = max(
            i
            for i, item in enumerate(items)
            if not isinstance(item, int) and backward & {*map(self._label, _targets_in(item))}
        )
        pending = self._guarded(items[:start], pending)
        self._depth += 1
        with self.writer.block("for (;;)"):
            pending = self._guarded(items[start : end + 1], pending | backward) - backward
            self.writer.emit(f"if ({' && '.join(f'{JUMP} != {each}' for each in backward)}) break;")
        self._depth -= 1
        return self._guarded(items[end + 1 :], pending)

    def _guarded(self, items: list[int | Node], pending: Pending) -> Pending:
        index = 0
        while index < len(items):
            if isinstance(item := items[index], int):
                if item in pending:
                    self.writer.emit(f"if ({JUMP} == {item}) {JUMP} = 0;")
                pending, index = pending - {item}, index + 1
                continue
            with self.writer.apart() as lines:
                more = _NONE
                while not more and index < len(items) and not isinstance(item := items[index], int):
                    more, index = self._statement(item), index + 1
            if pending:
                self.writer.enclose(f"if ({JUMP} == 0)", lines)
            else:
                self.writer.lines += lines
            pending |= more
        return pending

    def visit_Compound(self, node: Node) -> Any:
        return self._block(node.block_items or [])

    def visit_StatementExpression(self, node: Node) -> Any:
        own, items = self.type_of(node), node.block_items or []
        if self._block(items if own.kind == "void" else items[:-1]):
            raise Unsupported("a jump out of an expression", "goto")
        return None if own.kind == "void" else self.places.kept(self.value(items[-1]), own)

    def visit_DeclList(self, node: Node) -> Any:
        return self._block(node.decls)

    def visit_Decl(self, node: Node, no_type: bool = False) -> Any:
        symbol = self.typer.symbols.get(node)
        if not symbol or symbol.kind != "variable":
            return
        own, space = self.layouts.of(symbol.typed.type), symbol.typed.space
        self.program.allowed(own.element)
        if space not in ("constant", "global"):
            place = self.variables[symbol] = self.program.allocated(
                symbol, own, node.name, self.places, is_local=space == "local"
            )
            if node.init:
                self.initialise(place, node.init)

    def visit_If(self, node: Node) -> Any:
        condition, *branches = node
        pending = _NONE
        for head, branch in zip((f"if ({self.test(condition)})", "else"), branches, strict=False):
            with self.writer.block(head):
                pending |= self._statement(branch)
        return pending

    def visit_Return(self, node: Node) -> Any:
        value = node.expr and self.value_as(node.expr, self.result)
        is_void = self.result.kind == "void"
        self.writer.emit(
            "return;" if is_void else f"return {self.places.passed(value, self.result)};"
        )

    def visit_Goto(self, node: Node) -> Any:
        self.gotos.setdefault(label := self._label(node.name), node)
        return self._jump(label)

    def visit_Continue(self, node: Node) -> Any:
        return self._jump(self._open[-1].again)

    def visit_Break(self, node: Node) -> Any:
        if self._open[-1].depth != self._depth:
            return self._jump(self._open[-1].end)
        self.writer.emit("break;")
        return _NONE

    def visit_Switch(self, node: Node) -> Any:
        own, end = (
            self.layouts.of(types.promoted(self.typer.type_of(node.cond))),
            self._label((node, "end")),
        )
        value = self.writer.simple(self.places.text(self.value_as(node.cond, own)), own.element)
        is_block = isinstance(node.stmt, c_ast.Compound)
        statements = (node.stmt.block_items or []) if is_block else [node.stmt]
        tests, otherwise = {}, end
        for each in _flattened(statements):
            if isinstance(each, c_ast.Case):
                tests[self._label(each)] = self._matches(value, own, each.expr)
            elif isinstance(each, c_ast.Default):
                otherwise = self._label(each)
            elif not _is_label(each) and _has_case(each):
                raise Unsupported("a case inside another statement", "case")
        self._jump(otherwise)
        self.writer.lines += [f"if ({test}) {JUMP} = {label};" for label, test in tests.items()]
        outer = self._open
        self._open += (_Breakable(end, outer[-1].again if outer else 0, -1),)
        pending = self._block(statements, frozenset({*tests, otherwise}))
        self._open = outer
        return self._guarded([end], pending)

    def _matches(self, value: str, own: Layout, case: Node) -> str:
        if getattr(case, "op", "") != RANGE:
            return f"{value} == {self.value_as(case, own)}"
        low, high = (self.value_as(each, own) for each in case)
        return f"{low} <= {value} && {value} <= {high}"

    def visit_Pragma(self, node: Node) -> Any:
        self._note_hint(node.string)

    def visit_AttributedStatement(self, node: Node) -> Any:
        for specifier in node.attributes:
            self._note_hint(specifier.attributes[0].arguments)
        return self._statement(node.stmt)

    def _note_hint(self, text: str) -> None:
        if hint := _UNROLL.search(text):
            self._unroll = hint[1]

    def visit_While(self, node: Node) -> Any:
        return self._loop(node, node.cond, None, None)

    def visit_DoWhile(self, node: Node) -> Any:
        return self._loop(node, None, None, node.cond)

    def visit_For(self, node: Node) -> Any:
        if node.init:
            self._statement(node.init)
        return self._loop(node, node.cond, node.next, None)

    def _loop(self, node: Node, before: Node, step: Node, after: Node) -> Pending:
        """`before` and `after` are its conditions."""
        head = "[unroll] " * self._is_unrolled(node) + "for (;;)"
        outer, self._depth, self._unroll = self._open, self._depth + 1, None
        own = _Breakable(self._label((node, "end")), self._label((node, "again")), self._depth)
        self._open += (own,)
        with self.writer.block(head):
            if before:
                self.writer.emit(f"if (!{self.test(before)}) break;")
            if pending := self._guarded([own.again], self._statement(node.stmt)):
                self.writer.emit(f"if ({JUMP} != 0) break;")
            if step:
                self.value(step)
            if after:
                self.writer.emit(f"if (!{self.test(after)}) break;")
        self._open, self._depth = outer, self._depth - 1
        return self._guarded([own.end], pending)

    def _is_unrolled(self, loop: Node) -> bool:
        """Drivers unroll a loop whole or not at all, and whole is the nearer if it is short."""
        if not self._unroll:
            return self._unroll == ""
        is_counted = isinstance(loop, c_ast.For) and isinstance(loop.cond, c_ast.BinaryOp)
        bounds = map(self.layouts.constants.of, loop.cond if is_counted else ())
        return self._unroll != "1" and any(each and each <= _MOST_UNROLLED for each in bounds)


def _is_label(node: Node) -> bool:
    return isinstance(node, c_ast.Label | _CASES)


def _flattened(statements: list[Node]) -> Iterator[Node]:
    """Each label is followed by the statements that the tree has inside it."""
    for node in statements:
        yield node
        if _is_label(node):
            yield from _flattened([node.stmt] if isinstance(node, c_ast.Label) else node.stmts)


def _targets_in(node: Node) -> Iterator[str]:
    return (each.name for each in walk(node) if isinstance(each, c_ast.Goto))


def _has_case(node: Node) -> bool:
    is_inner = not isinstance(node, c_ast.Switch)
    return isinstance(node, _CASES) or (is_inner and any(map(_has_case, node)))
