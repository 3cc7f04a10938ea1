"""Prints a kernel's body, and a copy of each helper that it calls, with `--check`'s checks."""

from typing import Any

from pycparser import c_ast

from openclc_py.emit.printer import Printer
from openclc_py.parser import vocabulary
from openclc_py.parser.nodes import (
    Node,
    Verbatim,
    arguments_of,
    called_name,
    clone,
    declaration,
    parameters_of,
    rename,
    shallow_copy,
    walk,
)
from openclc_py.parser.typer import Symbol
from openclc_py.parser.types import VOID, Number, Pointer
from openclc_py.transform.faults.bounded_pointers import ARRAYS, FAULT, Known
from openclc_py.transform.faults.checked_expressions import ExpressionPrinter
from openclc_py.transform.faults.sites import is_in_library
from openclc_py.transform.meeting_points import is_meeting
from openclc_py.transform.optimizer.facts import text_of
from openclc_py.transform.optimizer.structure import outlives_work_item
from openclc_py.transform.optimizer.workshop import redeclared
from openclc_py.transform.searches import search_for
from openclc_py.transform.syntax import is_lvalue

POST = f"oclc_post({FAULT})"
_RESULT = "oclc_result_bounds"


class Helpers:
    """Those of one variant of a kernel."""

    def __init__(
        self, known: Known, may_overflow: set[Node], prefix: str, *, has_volatile: bool
    ) -> None:
        self.known = known
        self.prefix = prefix
        self.may_overflow = may_overflow
        self.has_volatile = has_volatile
        self.heads: dict[tuple[Node, Node], str] = {}
        self.definitions: list[str] = []
        self.can_fail = False
        self.meets = search_for(
            lambda node: is_meeting(node) or vocabulary.GROUP_FUNCTION.fullmatch(called_name(node)),
            known.typer,
        )
        self.may_wait = search_for(_uses_an_atomic, known.typer)

    @property
    def texts(self) -> tuple[str, ...]:
        return (*(f"{head};" for head in self.heads.values()), *self.definitions)

    def copy_of(self, function: Node, users_call: Node) -> str:
        key = function, users_call if is_in_library(function.decl) else None
        number = [*self.heads, key].index(key)
        name = f"{self.prefix}{number}_{function.decl.name}"
        if key in self.heads:
            return name
        printer, head = FunctionPrinter(self, function), clone(function.decl)
        rename(head, name)
        head.storage, printer.users_call = ["static"], key[1]
        added = {FAULT: "oclc_fault", ARRAYS: "oclc_bounds", _RESULT: "oclc_bounds"}
        start = []
        for position, parameter in enumerate(parameters_of(function)):
            if isinstance(self.known.typer.symbols[parameter].typed.type, Pointer):
                added[f"oclc_given{position}"] = "oclc_bounds"
                if beside := printer.bounds_beside(parameter):
                    start.append(f"{beside} = *oclc_given{position};")
        pointers = (declaration(f"private {kind} *", each) for each, kind in added.items())
        head.type.args = c_ast.ParamList([*parameters_of(function), *pointers])
        self.heads[key] = text_of(head)
        body = printer.body(start)
        self.can_fail |= printer.can_fail
        # A loop that has no other end does end after a fault.
        if self.known.typer.symbols[function.decl].typed.type != VOID:
            zero = text_of(
                redeclared(
                    c_ast.Decl("", [], [], [], [], head.type.type, None, None), "oclc_zero", None
                )
            )
            body += (
                f"{zero}; __builtin_memset(&oclc_zero, 0, sizeof oclc_zero); return oclc_zero;\n"
            )
        self.definitions.append(f"{self.heads[key]}\n{{\n{body}}}")
        return name


class FunctionPrinter(ExpressionPrinter):
    def __init__(self, helpers: Helpers, function: Node, *, is_kernel: bool = False) -> None:
        super().__init__(helpers.known, function, helpers.may_overflow)
        self.helpers = helpers
        self.function = function
        self.is_kernel = is_kernel
        self._labels: set[str] = set()
        self._constants: dict[Symbol, bool] = {}

    def body(self, start: list[str]) -> str:
        statements = self._generate_body(self.function.body.block_items or [])
        null = self.known.sites.number("NULL")
        bounds = [
            f"oclc_bounds {each} = oclc_bounds_of(0, 0, 0, {null}, 1);" for each in self.variables
        ]
        return "\n".join([*bounds, *start, statements])

    def visit_Decl(self, node: Node, no_type: bool = False) -> str:
        if not node.init:
            return str(super().visit_Decl(node, no_type))
        bare = shallow_copy(node)
        bare.init, beside = None, self.bounds_beside(node)
        if outlives_work_item(node) or self._names_constant(node):
            value = Printer()._visit_expr(node.init)
        elif beside:
            (first, *_) = node.init.exprs if isinstance(node.init, c_ast.InitList) else [node.init]
            value = self.pointer(first, beside)
        else:
            value = self._visit_expr(node.init)
        return f"{super().visit_Decl(bare, no_type)} = {value}"

    def _names_constant(self, node: Node) -> bool:
        """Whether it is a number that clang would take as an array's length."""
        symbol = self.typer.symbols.get(node)
        if not symbol or symbol.kind == "enumerator":
            return bool(symbol)
        if symbol not in self._constants:
            self._constants[symbol] = False
            is_fixed = isinstance(symbol.typed.type, Number) and {"const", "constant"} & {
                *symbol.node.quals
            }
            self._constants[symbol] = bool(
                is_fixed and symbol.node.init and self._folds(symbol.node.init)
            )
        return self._constants[symbol]

    def _folds(self, node: Node) -> bool:
        if isinstance(node, c_ast.ID):
            return self._names_constant(node)
        operator = getattr(node, "op", "")
        if operator in ("sizeof", "_Alignof") or called_name(node) == "vec_step":
            return True
        is_access = isinstance(node, c_ast.FuncCall) or is_lvalue(node)
        return not is_access and all(map(self._folds, node))

    def _generate_type(self, n: Node, *arguments: Any, **keywords: Any) -> str:
        return Printer()._generate_type(n, *arguments, **keywords)

    def visit_Case(self, node: Node) -> str:
        return f"case {text_of(node.expr)}:\n{self._generate_body(node.stmts, add_indent=True)}"

    def visit_StaticAssert(self, node: Node) -> str:
        return text_of(node)

    def visit_ID(self, node: Node) -> str:
        is_report = node.name.startswith(f"({vocabulary.REPORT}(")
        return f"({POST}, {node.name})" if is_report else str(node.name)

    def visit_FuncCall(self, node: Node) -> str:
        name = called_name(node)
        if text := self.call(node, self.new_bounds()):
            return text
        if node.name in self.typer.symbols:
            cause = (
                f"{name} is overloaded, is a kernel, or has a static variable, assembly or typeof"
            )
            listed = ", ".join(map(self.operand, arguments_of(node)))
            return f"({self.unchecked(cause, node)}, {name}({listed}))"
        text = self.built_in_call(node)
        # The first fault must be the first to arrive, ahead of those that follow from it.
        return f"({POST}, {text})" if name in (*vocabulary.BARRIERS, vocabulary.REPORT) else text

    def call(self, node: Node, into: str) -> str | None:
        callee = self.typer.definition_called_by(node)
        if not callee or not is_checkable(callee):
            return None
        values, given = [], []
        for parameter, argument in zip(parameters_of(callee), arguments_of(node), strict=False):
            if isinstance(self.typer.symbols[parameter].typed.type, Pointer):
                given.append(bounds := self.new_bounds())
                values.append(self.pointer(argument, bounds))
            else:
                values.append(self.operand(argument))
        listed = ", ".join([*values, FAULT, ARRAYS, *(f"&{each}" for each in (into, *given))])
        return f"{self.helpers.copy_of(callee, self.users_call or node)}({listed})"

    def visit_Return(self, node: Node) -> str:
        if self.is_kernel:
            return f"{{ {self.operand(node.expr) if node.expr else ''}; {POST}; return; }}"
        is_pointer = isinstance(self.typer.symbols[self.function.decl].typed.type, Pointer)
        if node.expr and is_pointer:
            return f"return {self.pointer(node.expr, f'(*{_RESULT})')};"
        return str(super().visit_Return(node))

    def visit_For(self, node: Node) -> str:
        init, step = (self._visit_expr(each, allow_comma=True) for each in (node.init, node.next))
        body = self._generate_stmt(node.stmt, add_indent=True)
        return f"for ({init}; {self._condition(node)}; {step})\n{body}"

    def visit_DoWhile(self, node: Node) -> str:
        return (
            f"do\n{self._generate_stmt(node.stmt, add_indent=True)}while ({self._condition(node)});"
        )

    def visit_Label(self, node: Node) -> str:
        self._labels.add(node.name)
        return str(super().visit_Label(node))

    def visit_Goto(self, node: Node) -> str:
        if node.name in self._labels and not self.helpers.meets(self.function):
            return f"{{ if (!{FAULT}->site) goto {node.name}; }}"
        return f"goto {node.name};"

    def _condition(self, loop: Node) -> str:
        """Past the end of an array a loop might never end, nor one that waits for a failed item."""
        condition = self.operand(loop.cond) if loop.cond else "1"
        if self.helpers.meets(loop):
            return condition
        if self.helpers.has_volatile or self.helpers.may_wait(loop):
            return f"!oclc_has_any_failed({FAULT}, {self.known.sites.first}) && {condition}"
        return f"!{FAULT}->site && {condition}"


def _uses_an_atomic(node: Node) -> bool:
    """Its result, which a block's own statement does not."""
    has_atomic = any(vocabulary.ATOMIC.fullmatch(called_name(each)) for each in node)
    return has_atomic and not isinstance(node, c_ast.Compound)


def is_checkable(helper: Node) -> bool:
    """A copy of one with a variable that it can change would not share that variable."""
    return "kernel" not in helper.decl.funcspec and not any(
        isinstance(node, Verbatim)
        or (getattr(node, "storage", None) == ["static"] and "constant" not in node.quals)
        for node in walk(helper.body)
    )
