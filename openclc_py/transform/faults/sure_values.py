"""Evaluates a function's expressions symbolically, and notes each access that they surely make."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pycparser import c_ast

from openclc_py.parser import types, vocabulary
from openclc_py.parser.built_in_types import integer_value
from openclc_py.parser.nodes import STEPS, Node, arguments_of, called_name, parameters_of, walk
from openclc_py.parser.typer import Symbol, Typer
from openclc_py.parser.types import Number, Pointer, Record, Type
from openclc_py.runtime.table import Param, Struct
from openclc_py.transform.faults import symbolic
from openclc_py.transform.faults.built_in_accesses import accesses_of_call
from openclc_py.transform.faults.sites import is_in_library
from openclc_py.transform.faults.symbolic import (
    ALWAYS,
    Address,
    Integer,
    Members,
    Needs,
    Truth,
    Value,
)
from openclc_py.transform.optimizer.effects import axis_of
from openclc_py.transform.optimizer.facts import WORDS, text_of
from openclc_py.transform.optimizer.polynomials import ONE, Poly
from openclc_py.transform.syntax import is_lvalue

_ONE = Integer(ONE, types.INT, is_exact=True)
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


class SureAccess(NamedTuple):
    """It happens for all ids and trips at which the address's needs are met."""

    address: Address
    size: int
    node: Node


class Arguments(NamedTuple):
    """What is known of them besides the variables."""

    inner_pointers: Mapping[tuple[Symbol, str], int]
    """The position of each pointer in a struct argument that the kernel does not change."""
    struct_sizes: Mapping[Type, int]

    @staticmethod
    def of(kernel: Node, params: tuple[Param, ...], typer: Typer) -> "Arguments":
        symbols = [typer.symbols[each] for each in parameters_of(kernel)]
        changed = {*changed_in(kernel.body, typer), *addressed_in(kernel.body, typer)}
        inner = {
            (symbols[param.within[0]], param.name): position
            for position, param in enumerate(params)
            if param.within and symbols[param.within[0]] not in changed and "[" not in param.name
        }
        targets = (getattr(symbol.typed.type, "target", None) for symbol in symbols)
        pairs = zip(targets, params, strict=False)
        return Arguments(
            inner, {each: param.size for each, param in pairs if isinstance(each, Record)}
        )

    def inner_pointer(self, member: Node, typer: Typer) -> int | None:
        owner = member
        while isinstance(owner, c_ast.StructRef):
            owner = owner.name
        symbol = typer.symbols.get(owner) if self.inner_pointers else None
        return self.inner_pointers.get((symbol, text_of(member))) if symbol else None


def changed_in(root: Node, typer: Typer) -> Iterator[Symbol]:
    """The variables that are assigned to, even in part, once for each time."""
    steps = (node.expr for node in walk(root) if getattr(node, "op", "") in STEPS)
    targets = (node.lvalue for node in walk(root) if isinstance(node, c_ast.Assignment))
    return _variables_of([*steps, *targets], typer)


def addressed_in(root: Node, typer: Typer) -> Iterator[Symbol]:
    unary = (node for node in walk(root) if isinstance(node, c_ast.UnaryOp))
    return _variables_of([node.expr for node in unary if node.op == "&"], typer)


def _variables_of(lvalues: list[Node], typer: Typer) -> Iterator[Symbol]:
    for lvalue in lvalues:
        while isinstance(lvalue, c_ast.StructRef) and lvalue.type == ".":
            lvalue = lvalue.name
        if symbol := typer.symbols.get(lvalue):
            yield symbol


class Evaluator:
    """A subclass follows statements, and what an expression evaluates only on some condition."""

    def __init__(self, typer: Typer, arguments: Arguments, structs: Mapping[str, Struct]) -> None:
        self.structs = structs
        self.typer = typer
        self.arguments = arguments
        self.variables: dict[Symbol, Value] = {}
        self.untracked: set[Symbol] = set()
        """Those whose address is taken, and structs that are changed."""
        self.path: Needs | None = ALWAYS
        """What is enough for a work-item to get here, if anything is known to be."""
        self.found: list[SureAccess] = []
        self.users_call: Node = None
        """The innermost, which an access in a library's function is reported at."""

    def branch(self, truth: Truth, first: Node, second: Node) -> tuple[Value, Value]:
        raise NotImplementedError

    def skip(self, node: Node) -> None:
        raise NotImplementedError

    def enter(self, function: Node, arguments: list[Value]) -> Value:
        raise NotImplementedError

    def assign(self, symbol: Symbol | None, value: Value) -> Value:
        if symbol is None or symbol in self.untracked or symbol.typed.space != "private":
            return None
        self.variables[symbol] = symbolic.converted(value, symbol.typed.type)
        return self.variables[symbol]

    def value(self, node: Node) -> Value:
        match node:
            case c_ast.Constant():
                return self._constant(node)
            case c_ast.ID() if symbol := self.typer.symbols.get(node):
                return self._variable(symbol)
            case c_ast.StructRef() if (
                position := self.arguments.inner_pointer(node, self.typer)
            ) is not None:
                return Address(position)
            case c_ast.StructRef() if member := self._member(node):
                return member
            case c_ast.ArrayRef() | c_ast.StructRef() | c_ast.UnaryOp(op="*"):
                self._access(node)
            case c_ast.UnaryOp():
                return self._unary(node)
            case c_ast.BinaryOp(op="&&" | "||"):
                return self._logical(node)
            case c_ast.BinaryOp():
                return self._binary(node.op, node.left, self.value(node.left), node.right)
            case c_ast.Assignment():
                return self._assignment(node)
            case c_ast.Cast():
                return symbolic.converted(self.value(node.expr), self.typer.type_of(node))
            case c_ast.TernaryOp():
                self.branch(self.truth(node.cond), node.iftrue, node.iffalse)
            case c_ast.FuncCall():
                return self._call(node)
            case c_ast.ExprList():
                return [self.value(each) for each in node.exprs][-1]
            case c_ast.InitList() | c_ast.CompoundLiteral():
                for each in getattr(node, "init", node):
                    self.value(each)
            case _:
                self.skip(node)
        return None

    def truth(self, condition: Node) -> Truth:
        return symbolic.truth_of(self.value(condition)) if condition else Truth(ALWAYS)

    def _constant(self, node: Node) -> Value:
        number, own = integer_value(node.value), self.typer.type_of(node)
        if number is None or not isinstance(own, Number) or not Poly.of(number).is_modest:
            return None
        return Integer(Poly.of(number), own, is_exact=True)

    def _variable(self, symbol: Symbol) -> Value:
        is_named_number = symbol.kind == "enumerator" or symbol.typed.space == "constant"
        if is_named_number and symbol.typed.type in WORDS:
            given = symbol.node.value if symbol.kind == "enumerator" else symbol.node.init
            is_scalar = given and not isinstance(given, c_ast.InitList)
            return symbolic.converted(self.value(given), symbol.typed.type) if is_scalar else None
        return self.variables.get(symbol)

    def _member(self, node: Node) -> Value:
        """An integer or a struct, if it is part of an argument."""
        if isinstance(node, c_ast.ID):
            return self.variables.get(self.typer.symbols.get(node))  # type: ignore[arg-type]
        owner = isinstance(node, c_ast.StructRef) and node.type == "." and self._member(node.name)
        if not isinstance(owner, Members):
            return None
        own = self.typer.type_of(node)
        for name, type_name, offset, shape in owner.layout.fields:
            if name != node.field.name or shape:
                continue
            place = owner.position, owner.offset + offset
            if type_name in self.structs:
                return symbolic.converted(Members(*place, self.structs[type_name]), own)
            if isinstance(own, Number) and own in WORDS and types.BUILT_IN.get(type_name) == own:
                return Integer(Poly.of(f"{own.element}_argument{place}"), own, is_exact=True)
        return None

    def _unary(self, node: Node) -> Value:
        if node.op == "&":
            address, is_whole = self._locate(node.expr)
            return address if is_whole else None
        if node.op in STEPS:
            old = self.value(node.expr)
            new = self._combined(node.op[-1], node.expr, old, _ONE)
            new = self.assign(self.typer.symbols.get(node.expr), new)
            return old if node.op[0] == "p" else new
        if node.op == "!":
            return Truth(*reversed(self.truth(node.expr)))
        if node.op in ("+", "-", "~"):
            sign = Integer(Poly.of(-1 if node.op == "-" else 1), types.INT, is_exact=True)
            operand = self.value(node.expr)
            return None if node.op == "~" else symbolic.calculated("*", operand, sign)
        return None

    def _logical(self, node: Node) -> Truth:
        """`a || b` is worked out as `!(!a && !b)`."""
        order = 1 if node.op == "&&" else -1
        first = Truth(*self.truth(node.left)[::order])
        second = Truth(*symbolic.truth_of(self.branch(first, node.right, None)[0])[::order])
        both = None
        if first.if_true is not None and second.if_true is not None:
            both = first.if_true | second.if_true
        either = second.if_false if first.if_false is None else first.if_false
        return Truth(*(both, either)[::order])

    def _binary(self, operator: str, left: Node, first: Value, right: Node) -> Value:
        second = self.value(right)
        if operator in _COMPARISONS:
            return symbolic.compared(operator, first, second)
        if isinstance(second, Address) and operator == "+":
            return self._combined(operator, right, second, first)
        return self._combined(operator, left, first, second)

    def _combined(self, operator: str, left: Node, first: Value, second: Value) -> Value:
        if not isinstance(first, Address):
            return symbolic.calculated(operator, first, second)
        size = self._target_size(left)
        return symbolic.moved(first, second, size and (-size if operator == "-" else size))

    def _assignment(self, node: Node) -> Value:
        if node.op == "=":
            new = self.value(node.rvalue)
            self._access(node.lvalue)
        else:
            # C++ has this order, and C leaves it open.
            operand = self.value(node.rvalue)
            new = self._combined(node.op[:-1], node.lvalue, self.value(node.lvalue), operand)
        return self.assign(self.typer.symbols.get(node.lvalue), new)

    def _call(self, node: Node) -> Value:
        name, arguments = called_name(node), arguments_of(node)
        if callee := self.typer.definition_called_by(node):
            values, outer = [self.value(each) for each in arguments], self.users_call
            self.users_call = outer if is_in_library(node) else node
            result = self.enter(callee, values)
            self.users_call = outer
            return symbolic.converted(result, self.typer.type_of(node))
        is_built_in = vocabulary.is_built_in_function(name) and node.name not in self.typer.symbols
        if not is_built_in or name in ("vec_step", *vocabulary.FAILURES):
            self.skip(node)
            return None
        values = [self.value(each) for each in arguments]
        for access in accesses_of_call(node, self.typer):
            size, address = self._target_size(arguments[access.pointer]), values[access.pointer]
            if access.offset is not None:
                address = symbolic.moved(
                    address, values[access.offset], size and size * access.step
                )
            if size and access.length:
                self._note(address, size * access.length, node)
        if name in vocabulary.WORK_ITEM_FUNCTIONS and (axis := axis_of(node)) is not None:
            return symbolic.query(name, axis)
        is_extreme = name in ("min", "max") and self.typer.type_of(node) in WORDS
        return symbolic.calculated(name, *values) if is_extreme else None

    def _target_size(self, pointer: Node) -> int | None:
        target = getattr(self.typer.type_of(pointer), "target", types.UNKNOWN)
        return (
            target.size if isinstance(target, Number) else self.arguments.struct_sizes.get(target)
        )

    def _locate(self, lvalue: Node) -> tuple[Value, bool]:
        """The address of the element that it is in, and whether it is all of that."""
        if isinstance(lvalue, c_ast.UnaryOp) and lvalue.op == "*":
            return self.value(lvalue.expr), True
        if isinstance(lvalue, c_ast.StructRef):
            is_pointed_to = lvalue.type == "->"
            return self.value(lvalue.name) if is_pointed_to else self._locate(lvalue.name)[0], False
        if isinstance(lvalue, c_ast.ArrayRef):
            base = self.typer.type_of(lvalue.name)
            if isinstance(base, Pointer) and not base.is_array:
                pointer = self.value(lvalue.name)
                return self._binary("+", lvalue.name, pointer, lvalue.subscript), True
            self._locate(lvalue.name)
            self.value(lvalue.subscript)
        elif not is_lvalue(lvalue):
            self.value(lvalue)
        return None, False

    def _access(self, lvalue: Node) -> None:
        (address, is_whole), own = self._locate(lvalue), self.typer.type_of(lvalue)
        if isinstance(own, Number) and is_whole:
            self._note(address, Number(own.element).size * own.count, lvalue)
        elif own is not types.UNKNOWN and not getattr(own, "is_array", False):
            if isinstance(address, Address) and not is_whole:
                # A member can be in bounds though its struct starts before them.
                needs = address.needs | symbolic.at_least_zero(address.offset)
                address = address._replace(needs=needs)
            self._note(address, 1, lvalue)

    def _note(self, address: Value, size: int, node: Node) -> None:
        if isinstance(address, Address) and self.path is not None:
            reached = address._replace(needs=address.needs | self.path)
            self.found.append(
                SureAccess(reached, size, self.users_call if is_in_library(node) else node)
            )
