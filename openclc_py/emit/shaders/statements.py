"""Translates statements. Slang has no `goto`, so every jump but `break` and `return` sets a flag.

    if (done) goto end;             if (done) jump = 1;
    x = 1;                          if (jump == 0) x = 1;
    end: ;                          if (jump == 1) jump = 0;

Work-items that jump thus meet the others again at the label, as barriers need.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clang.cindex import CursorKind

from openclc_py.diagnostics import Location
from openclc_py.emit.shaders import scalars
from openclc_py.emit.shaders.expressions import Expressions
from openclc_py.emit.shaders.places import Value
from openclc_py.emit.shaders.syntax import Node, Type, Unsupported
from openclc_py.parser import cursors
from openclc_py.parser.tokens import outermost, tokens_of

JUMP = "jump"
_LABELS = (CursorKind.LABEL_STMT, CursorKind.CASE_STMT, CursorKind.DEFAULT_STMT)
_UNROLL = re.compile(r"[^{;]*?\b(?:opencl_)?unroll(?:_hint)?\b[ (]*(\w*)")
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


class Statements(Expressions):
    result: Type
    _depth = 0
    _open: tuple[_Breakable, ...] = ()

    def body(self, node: Node, result: Type) -> None:
        self.result, self.labels = result, dict[object, int]()
        self.gotos = dict[int, Location]()
        if pending := self._statement(node):
            error = Unsupported("a jump into a block", "goto")
            error.location = min((self.gotos[n] for n in pending if n in self.gotos), default=None)
            raise error

    def _label(self, key: object) -> int:
        return self.labels.setdefault(key, len(self.labels) + 1)

    def _jump(self, label: int) -> Pending:
        self.writer.emit(f"{JUMP} = {label};")
        return frozenset({label})

    def _statement(self, node: Node) -> Pending:
        try:
            if node.kind.is_expression():
                self.value(node)
                return _NONE
            if node.kind in _LABELS:
                return self._block([node])
            if not (method := getattr(self, f"_{node.kind.name.lower()}", None)):
                raise Unsupported(
                    "assembly" if "ASM" in node.kind.name else f"the statement {node.text[:40]}",
                    "__asm__",
                )
            return method(node) or _NONE
        except Unsupported as error:
            if not error.location and self.program.is_users(node):
                error.location = node.location
            raise

    def _flattened(self, statements: list[Node]) -> Iterator[int | Node]:
        for node in statements:
            while node.kind in _LABELS:
                yield self._label(node.cursor.spelling or node.span)
                node = node.children[-1]
            yield node

    def _block(self, statements: list[Node], pending: Pending = _NONE) -> Pending:
        items = [*self._flattened(statements)]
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
            if isinstance(item, Node) and backward & {*map(self._label, _targets_in(item))}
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
                while not more and index < len(items) and isinstance(item := items[index], Node):
                    more, index = self._statement(item), index + 1
            if pending:
                self.writer.enclose(f"if ({JUMP} == 0)", lines)
            else:
                self.writer.lines += lines
            pending |= more
        return pending

    def _compound_stmt(self, node: Node) -> Pending:
        return self._block(node.children)

    def _stmtexpr(self, node: Node) -> Value:
        *others, last = node.children[0].children
        if self._block(others):
            raise Unsupported("a jump out of an expression", "goto")
        if node.type.kind == "void":
            self._statement(last)
            return None
        return self.places.kept(self.value(last), node.type)

    def _null_stmt(self, node: Node) -> None:
        pass

    def _decl_stmt(self, node: Node) -> None:
        for each in (child for child in node.children if child.kind == CursorKind.VAR_DECL):
            own, identity = each.type, cursors.identity(each.cursor)
            self.program.allowed(own.element)
            if own.space in ("constant", "global"):
                continue
            place = self.variables[identity] = self.program.allocated(
                identity, own, each.cursor.spelling, self.places
            )
            if initialiser := cursors.initialiser_of(each.cursor):
                self.initialise(place, Node(initialiser, node.tree))

    def _if_stmt(self, node: Node) -> Pending:
        condition, *branches = node.children
        pending = _NONE
        for head, branch in zip((f"if ({self.test(condition)})", "else"), branches, strict=False):
            with self.writer.block(head):
                pending |= self._statement(branch)
        return pending

    def _return_stmt(self, node: Node) -> None:
        values = [self.value(each) for each in node.operands]
        is_void = self.result.kind == "void"
        self.writer.emit(
            "return;" if is_void else f"return {self.places.passed(values[0], self.result)};"
        )

    def _goto_stmt(self, node: Node) -> Pending:
        self.gotos[label := self._label(node.children[0].cursor.spelling)] = node.location
        return self._jump(label)

    def _continue_stmt(self, node: Node) -> Pending:
        return self._jump(self._open[-1].again)

    def _break_stmt(self, node: Node) -> Pending:
        if self._open[-1].depth != self._depth:
            return self._jump(self._open[-1].end)
        self.writer.emit("break;")
        return _NONE

    def _switch_stmt(self, node: Node) -> Pending:
        condition, body = node.children
        element, end = condition.type.element, self._label(node.span)
        value = self.writer.simple(self.places.text(self.value(condition)), element)
        statements, tests, otherwise = (
            body.children if body.kind == CursorKind.COMPOUND_STMT else [body],
            {},
            end,
        )
        for each in statements:
            while each.kind in _LABELS:
                *bounds, inner = each.children
                low, high = (
                    (
                        scalars.literal(cursors.evaluate(b.cursor) or 0, element)
                        for b in (bounds * 2)[:2]
                    )
                    if bounds
                    else ("", "")
                )
                if bounds:
                    tests[self._label(each.span)] = (
                        f"{value} == {low}"
                        if low == high
                        else f"{low} <= {value} && {value} <= {high}"
                    )
                elif each.kind == CursorKind.DEFAULT_STMT:
                    otherwise = self._label(each.span)
                each = inner
            if any(_cases_in(each)):
                raise Unsupported("a case inside another statement", "case")
        self._jump(otherwise)
        self.writer.lines += [f"if ({test}) {JUMP} = {label};" for label, test in tests.items()]
        outer = self._open
        self._open += (_Breakable(end, outer[-1].again if outer else 0, -1),)
        pending = self._block(statements, frozenset({*tests, otherwise}))
        self._open = outer
        return self._guarded([end], pending)

    def _unexposed_stmt(self, node: Node) -> Pending:
        """One with an attribute, or with a pragma."""
        start = len(self.writer.lines)
        pending = self._statement(node.children[-1])
        loops = (
            i for i, line in enumerate(self.writer.lines) if i >= start and line.startswith("for (")
        )
        if _is_unrolled(node) and (index := next(loops, None)) is not None:
            self.writer.lines[index] = f"[unroll] {self.writer.lines[index]}"
        return pending

    def _while_stmt(self, node: Node) -> Pending:
        return self._loop(node, node.children[0], node.children[1], None, None)

    def _do_stmt(self, node: Node) -> Pending:
        return self._loop(node, None, node.children[0], None, node.children[1])

    def _for_stmt(self, node: Node) -> Pending:
        *given, body = node.children
        if 0 < len(given) < 3:
            # libclang does not say which are missing.
            tokens = tokens_of(node.tree.text[node.span[0] : body.span[0]].decode(errors="replace"))
            ends = [1, *(i for i in outermost(tokens, 2, len(tokens)) if tokens[i].text == ";")]
            parts = [given.pop(0) if tokens[end + 1].text not in ";)" else None for end in ends]
        else:
            parts = [*given, None, None, None][:3]
        if parts[0]:
            self._statement(parts[0])
        return self._loop(node, parts[1], body, parts[2], None)

    def _loop(
        self, node: Node, before: Node | None, body: Node, step: Node | None, after: Node | None
    ) -> Pending:
        """`before` and `after` are its conditions."""
        outer, self._depth = self._open, self._depth + 1
        own = _Breakable(self._label(node.span), self._label((node.span, "again")), self._depth)
        self._open += (own,)
        with self.writer.block("for (;;)"):
            if before:
                self.writer.emit(f"if (!{self.test(before)}) break;")
            if pending := self._guarded([own.again], self._statement(body)):
                self.writer.emit(f"if ({JUMP} != 0) break;")
            if step:
                self.value(step)
            if after:
                self.writer.emit(f"if (!{self.test(after)}) break;")
        self._open, self._depth = outer, self._depth - 1
        return self._guarded([own.end], pending)


def _is_unrolled(hinted: Node) -> bool:
    """Drivers unroll a loop whole or not at all, and whole is the nearer if it is short."""
    if not (hint := _UNROLL.match(hinted.text)) or not (factor := hint[1]):
        return bool(hint)
    parts = hinted.children[-1].children
    bounds = [each.constant for each in parts[1].operands] if len(parts) == 4 else []
    return factor != "1" and any(each and each <= _MOST_UNROLLED for each in bounds)


def _targets_in(node: Node) -> Iterator[str]:
    if node.kind == CursorKind.GOTO_STMT:
        yield node.children[0].cursor.spelling
    elif not node.kind.is_expression():
        for child in node.children:
            yield from _targets_in(child)


def _cases_in(node: Node) -> Iterator[Node]:
    if node.kind in _LABELS[1:]:
        yield node
    elif node.kind != CursorKind.SWITCH_STMT and not node.kind.is_expression():
        for child in node.children:
            yield from _cases_in(child)
