"""Prints expressions with a check on each access, integer division and operation of an index.

    x[i]        ({ float *p = x; long j = i; oclc_is_within(...) ? p[j] : (float)0; })

An access that fails its check is left out, and a load then gives zero. A work-item that has failed
goes on, since others may wait for it, but writes no more global memory.
"""

from collections.abc import Callable
from typing import NamedTuple

from pycparser import c_ast

from openclc_py.parser import types
from openclc_py.parser.built_in_types import integer_value
from openclc_py.parser.nodes import STEPS, Node, arguments_of, called_name
from openclc_py.parser.types import Number, Pointer, Record, Type
from openclc_py.transform.faults.bounded_pointers import FAULT, Known, PointerPrinter, plain
from openclc_py.transform.faults.built_in_accesses import accesses_of_call
from openclc_py.transform.faults.index_arithmetic import OPERATIONS
from openclc_py.transform.optimizer.facts import text_of

_UNFAILED = f"!{FAULT}->site"
_SHARED = ("global", "generic")


class _Path(NamedTuple):
    """An object, with each pointer and index on the way to it evaluated once."""

    setup: list[str]
    tests: list[str]
    text: str
    is_in_memory: bool = False
    """Whether it is behind a pointer that needs no test."""


class ExpressionPrinter(PointerPrinter):
    def __init__(self, known: Known, function: Node, may_overflow: set[Node]) -> None:
        super().__init__(known, function)
        self.may_overflow = may_overflow
        self.is_proven: Callable[[Node], bool] = lambda pointer: False
        """Whether the launch keeps a pointer in bounds."""

    def unchecked(self, cause: str, node: Node) -> str:
        site = self.site(f"it is not checked here, since {cause}", node)
        return f"oclc_unchecked({FAULT}->mailbox, {site})"

    def visit_ArrayRef(self, node: Node) -> str:
        if getattr(self.typer.type_of(node), "is_array", False):
            return self.pointer(node, self.new_bounds())
        return self._accessed(node, self._path(node, "read of"), str)

    def visit_StructRef(self, node: Node) -> str:
        return self.visit_ArrayRef(node)

    def visit_UnaryOp(self, node: Node) -> str:
        if node.op == "*":
            return self.visit_ArrayRef(node)
        if node.op == "&":
            return self.pointer(node, self.new_bounds())
        if node.op in STEPS:
            spelling = f"{{}}{node.op[1:]}" if node.op[0] == "p" else f"{node.op}{{}}"
            return self._accessed(node.expr, self._to_store(node.expr), spelling.format)
        return text_of(node) if node.op[-1].isalpha() else str(super().visit_UnaryOp(node))

    def visit_BinaryOp(self, node: Node) -> str:
        if node in self.may_overflow:
            return self._without_overflow(node, node.op, node.left, node.right)
        if node.op in ("/", "%"):
            return f"{self.operand(node.left)} {node.op} {self._right_side(node.op, *node)}"
        return str(super().visit_BinaryOp(node))

    def visit_Assignment(self, node: Node) -> str:
        target = node.lvalue
        if node.op == "=" and (beside := self.bounds_beside(target)):
            bounds = self.new_bounds()
            value = self.pointer(node.rvalue, bounds)
            return f"({target.name} = {value}, {beside} = {bounds}, {target.name})"
        if node in self.may_overflow:
            return (
                f"{target.name} = {self._without_overflow(node, node.op[0], target, node.rvalue)}"
            )
        path, value = self._to_store(target), self._right_side(node.op[:-1], target, node.rvalue)
        if path.tests:
            kept = self.type_for(target if node.op == "=" else node.rvalue)
            path.setup.append(f"{kept} {(name := self.fresh())} = {value};")
            value = name
        return self._accessed(target, path, lambda text: f"({text} {node.op} {value})")

    def built_in_call(self, node: Node) -> str:
        name, arguments = called_name(node), arguments_of(node)
        if name in ("vec_step", "__builtin_offsetof"):
            return text_of(node)
        if not (accesses := [*accesses_of_call(node, self.typer)]):
            return str(super().visit_FuncCall(node))
        names, bounds, path = [], [], _Path([], [], "")
        for argument in arguments:
            names.append(self.fresh())
            bounds.append(self.new_bounds())
            if isinstance(argument, c_ast.Constant):
                names[-1] = plain(argument)
            else:
                value = self.pointer(argument, bounds[-1])
                path.setup.append(f"{self.type_for(argument)} {names[-1]} = {value};")
        for access in accesses:
            pointer, own = names[access.pointer], self.typer.type_of(arguments[access.pointer])
            index = "0" if access.offset is None else f"{names[access.offset]} * {access.step}L"
            count = str(access.length or _copied_elements(name, names, own))
            site = self.site(f"out-of-bounds {'write to' if access.is_store else 'read of'}", node)
            test = _is_within(site, bounds[access.pointer], pointer, own, index, count)
            path.tests.append(test if access.length else f"(!{names[2]} || {test})")
            if access.is_store and access.length and getattr(own, "space", "") in _SHARED:
                path.tests.append(_UNFAILED)
        if accesses[0].length:
            return _if_all(path, f"{name}({', '.join(names)})", f"(__typeof__{plain(node)})0")
        # The whole group must call an asynchronous copy, so it is left with nothing to copy.
        names[2] = f"{' && '.join(path.tests)} ? {names[2]} : 0"
        return f"({{ {' '.join(path.setup)} {name}({', '.join(names)}); }})"

    def _without_overflow(self, node: Node, operator: str, left: Node, right: Node) -> str:
        function = f"oclc_{OPERATIONS[operator]}_{self.type_for(node)}"
        site = self.site("signed overflow in an index", node)
        return f"{function}({FAULT}, {site}, {self.operand(left)}, {self.operand(right)})"

    def _right_side(self, operator: str, left: Node, right: Node) -> str:
        own, text = self.typer.type_of(right), self.operand(right)
        is_real = any(getattr(self.typer.type_of(each), "is_real", False) for each in (left, right))
        is_known = isinstance(right, c_ast.Constant) and integer_value(right.value)
        if operator not in ("/", "%") or is_real or is_known:
            return text
        if not isinstance(own, Number) or not isinstance(self.typer.type_of(left), Number):
            return f"({self.unchecked('the type of a division is unknown', right)}, {text})"
        name, site = self.fresh(), self.site("integer division by zero", right)
        is_zero = f"{name} == ({own.name})0"
        test = f"oclc_holds({FAULT}, {site}, !{'any' * (own.count > 1)}({is_zero}))"
        divisor = f"({own.name})({is_zero} ? ({own.name})1 : {name})"
        return f"({{ {own.name} {name} = {text}; {test}; {divisor}; }})"

    def _accessed(self, lvalue: Node, path: _Path, use: Callable[[str], str]) -> str:
        if not (path.setup or path.tests):
            return use(path.text)
        kind, own, name = self.typer.type_of(lvalue), self.type_for(lvalue), self.fresh()
        if isinstance(kind, Number | Pointer):
            return f"(({own}){_if_all(path, use(path.text), f'({own})0')})"
        zero = f"{own} {name}; __builtin_memset(&{name}, 0, sizeof {name});"
        # A struct may have `const` members, and an event cannot be an arm of a choice.
        if isinstance(kind, Record):
            return _if_all(path, use(path.text), f"({{ {zero} {name}; }})")
        access = f"if ({' && '.join(path.tests) or 1}) {name} = {use(path.text)};"
        return f"({{ {' '.join(path.setup)} {zero} {access} {name}; }})"

    def _to_store(self, lvalue: Node) -> _Path:
        path = self._path(lvalue, "write to")
        if (path.tests or path.is_in_memory) and self.typer.typed[lvalue].space in _SHARED:
            path.tests.append(_UNFAILED)
        return path

    def _path(self, node: Node, verb: str) -> _Path:
        match node:
            case c_ast.StructRef():
                is_pointed_to = node.type == "->"
                path = (
                    self._element(node, node.name, None, verb)
                    if is_pointed_to
                    else self._path(node.name, verb)
                )
                return path._replace(text=f"{path.text}.{node.field.name}")
            case c_ast.ArrayRef():
                is_swapped = isinstance(self.typer.type_of(node.subscript), Pointer)
                base, index = [*node][:: -1 if is_swapped else 1]
                return self._element(node, base, index, verb)
            case c_ast.UnaryOp(op="*"):
                return self._element(node, node.expr, None, verb)
        return _Path([], [], self.operand(node))

    def _element(self, node: Node, base: Node, subscript: Node, verb: str) -> _Path:
        own, index = self.typer.type_of(base), self.fresh()
        value = self.operand(subscript) if subscript else "0"
        if not isinstance(own, Number | Pointer):
            notice = self.unchecked("the type of this pointer is unknown", node)
            return _Path([f"{notice};"], [], f"{self.operand(base)}[{value}]")
        if isinstance(own, Pointer) and not own.is_array and self.is_proven(base):
            return _Path([], [], f"{self.operand(base)}[{value}]", is_in_memory=True)
        site = self.site(f"out-of-bounds {verb}", node)
        if isinstance(own, Number) or self.is_sized(base):
            setup, tests, text, _ = self._path(base, verb)
            count = getattr(own, "count", f"sizeof{plain(base)} / sizeof({plain(base)}[0])")
            test = f"oclc_is_below({FAULT}, {site}, {self.array_number(base)}, {index}, {count})"
        else:
            text, bounds, tests = self.fresh(), self.new_bounds(), []
            setup = [f"{self.type_for(base)} {text} = {self.pointer(base, bounds)};"]
            test = _is_within(site, bounds, text, own, index, "1")
        return _Path([*setup, f"long {index} = {value};"], [*tests, test], f"{text}[{index}]")


def _is_within(site: int, bounds: str, pointer: str, own: Type, index: str, count: str) -> str:
    """In integers, since C lets a compiler assume that an address is in bounds."""
    target = getattr(own, "target", types.UNKNOWN)
    size = f"{target.size}UL" if isinstance(target, Number) else f"sizeof *{pointer}"
    address = f"oclc_address({pointer}) + {index} * {size}"
    # A `float3` can be the last twelve bytes of its array.
    spare = target.size // 4 if isinstance(target, Number) and target.count == 3 else 0
    return f"oclc_is_within({FAULT}, {site}, {bounds}, {address}, {count} * {size} - {spare})"


def _copied_elements(function: str, arguments: list[str], pointer: Type) -> str:
    is_strided = "strided" in function and getattr(pointer, "space", "") != "local"
    return f"(({arguments[2]} - 1UL) * {arguments[3]} + 1)" if is_strided else arguments[2]


def _if_all(path: _Path, value: str, otherwise: str) -> str:
    return f"({{ {' '.join(path.setup)} {' && '.join(path.tests) or 1} ? {value} : {otherwise}; }})"
