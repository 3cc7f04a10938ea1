"""Completes the typing pass, for overloads and for the extensions that rewrites leave alone."""

from collections import ChainMap
from dataclasses import replace
from typing import NamedTuple

from clang.cindex import TypeKind
from pycparser import c_ast

from openclc_py.parser import cursors, types
from openclc_py.parser.cursors import ClangType
from openclc_py.parser.nodes import Node, StatementExpression, arguments_of, called_name, innermost
from openclc_py.parser.settled.source import WholeSource
from openclc_py.parser.settled.syntax import MEASURES
from openclc_py.parser.typer import Symbol, Typer
from openclc_py.parser.types import UNKNOWN, VOID, Number, Pointer, Type, Typed, decayed

REINTERPRET, EXPECT, CLEAR = "__builtin_astype", "__builtin_expect", "__builtin_memset"
SPACE_CASTS = {f"to_{space}": space for space in ("global", "local", "private")}


class Callee(NamedTuple):
    node: Node
    """A definition, or else a declaration."""
    name: str
    result: Type
    parameters: list[tuple[Node, Type]]


class WholeTyper(Typer):
    def __init__(self, source: WholeSource, *, generic_pointers: bool) -> None:
        super().__init__(generic_pointers=generic_pointers)
        self.source = source
        self.callees: dict[Node, Callee] = {}
        """For each call that is not to one of clang's own."""
        self._described: dict[Node, Callee] = {}
        for node in source.declarations():
            self.add(node)

    def described(self, function: Node) -> Callee:
        if function not in self._described:
            head = function.decl if isinstance(function, c_ast.FuncDef) else function
            inner, self._scope = self._scope, ChainMap({}, self._scope.maps[-1])
            given = [
                (each, self._passed(self._resolve(each)).type) for each in head.type.args or ()
            ]
            parameters = [(each, own) for each, own in given if own != VOID]
            result, self._scope = self._resolve(head.type).type, inner
            self._described[function] = Callee(function, head.name, result, parameters)
        return self._described[function]

    def _declare(self, node: Node, kind: str) -> Symbol:
        known = self.file_scope_symbol(node.name)
        if known and known.kind == "variable" and "extern" in node.storage and not node.init:
            self._scope[node.name] = self.symbols[node] = known
            return known
        if isinstance(getattr(node.type, "type", None), c_ast.InferredType):
            node.type.type = c_ast.TypeOf("typeof", c_ast.ExprList([node.init]))
        symbol = super()._declare(node, kind)
        if kind == "type" and symbol.typed.type is UNKNOWN:
            stated = self.source.cursor_at(innermost(node)).type
            symbol.typed = symbol.typed._replace(type=_number_of(stated))
        if symbol.kind == "variable" and node.init:
            symbol.typed = self._with_length(symbol.typed, innermost(node))
        return symbol

    def _resolve(self, node: Node) -> Typed:
        if not isinstance(node, c_ast.TypeOf):
            return super()._resolve(node)
        is_type = isinstance(node.expr, c_ast.Typename)
        typed = self._resolve(node.expr) if is_type else self._expression(node.expr)
        # A value is typed as private, though it is in no space.
        return typed._replace(space="") if typed.space == "private" else typed

    def _enum(self, node: Node) -> Type:
        whole = super()._enum(node)
        if node.values:
            whole = _number_of(self.source.cursor_at(node).type)
            self._scope[f"struct {node.name}"].typed = Typed(whole)
        return whole

    def _type_ID(self, node: Node) -> Typed:
        typed = super()._type_ID(node)
        symbol = self.symbols.get(node)
        is_constant = not symbol or symbol.kind == "enumerator"
        return self._as_clang_has(node) if is_constant else typed

    def _type_Constant(self, node: Node) -> Typed:
        typed = super()._type_Constant(node)
        if isinstance(typed.type, Pointer):
            return self._with_length(typed._replace(space="constant"), node)
        return self._as_clang_has(node) if typed.type is UNKNOWN else typed

    def _type_UnaryOp(self, node: Node) -> Typed:
        return self._as_clang_has(node) if node.op in MEASURES else super()._type_UnaryOp(node)

    def _type_CompoundLiteral(self, node: Node) -> Typed:
        return self._with_length(super()._type_CompoundLiteral(node), node)

    def _type_StatementExpression(self, node: Node) -> Typed:
        self.add(c_ast.Compound(node.block_items))
        last = self.typed.get(node.block_items[-1]) if node.block_items else None
        return Typed(decayed(last.type) if last else VOID)

    def _type_TernaryOp(self, node: Node) -> Typed:
        typed = super()._type_TernaryOp(node)
        condition, left, right = (decayed(self.type_of(each)) for each in node)
        if isinstance(left, Pointer) and isinstance(right, Pointer):
            pointers = [left, right]
            own = [p for p, arm in zip(pointers, [*node][1:], strict=True) if not _is_null(arm)]
            return Typed(_composite(own or pointers))
        match condition, left, right:
            case Number(count=count), Number(count=1) as a, Number(count=1) as b if count > 1:
                return Typed(Number(types.wider(a, b).element, count))
        return typed

    def _type_FuncCall(self, node: Node) -> Typed:
        name = called_name(node)
        if name == "__builtin_offsetof":
            return super()._type_FuncCall(node)
        given = [decayed(self._expression(each).type) for each in arguments_of(node)]
        if name in (REINTERPRET, EXPECT, CLEAR):
            return Typed({REINTERPRET: given[-1], EXPECT: types.LONG, CLEAR: given[0]}[name])
        if not (function := self.source.callee_of(node)):
            if name in SPACE_CASTS and isinstance(given[0], Pointer):
                return Typed(replace(given[0], space=SPACE_CASTS[name]))
            return Typed(_number_of(self.source.cursor_at(node.name).referenced.result_type))
        self.callees[node] = self.described(function)
        return Typed(self.callees[node].result)

    def _with_length(self, typed: Typed, node: Node) -> Typed:
        """For an array that its initialiser sizes."""
        own = typed.type
        if not isinstance(own, Pointer) or not own.is_array or own.extent is not None:
            return typed
        length = self.source.cursor_at(node).type.get_canonical().get_array_size()
        self.add(extent := c_ast.Constant("int", str(length)))
        return typed._replace(type=replace(own, extent=extent))

    def _as_clang_has(self, node: Node) -> Typed:
        return Typed(_number_of(self.source.cursor_at(node).type))

    def add(self, node: Node) -> None:
        if isinstance(node, StatementExpression):
            self._expression(node)
        elif not isinstance(node, c_ast.StaticAssert):
            super().add(node)


def _number_of(stated: ClangType) -> Type:
    own, count = stated.get_canonical(), 1
    if own.kind == TypeKind.ENUM:
        own = own.get_declaration().enum_type.get_canonical()
    elif own.kind in (TypeKind.EXTVECTOR, TypeKind.VECTOR):
        own, count = own.element_type.get_canonical(), own.element_count
    element = types.BUILT_IN.get(cursors.SCALARS.get(own.kind, ""), UNKNOWN)
    # `long long` has 128 bits, and no size is worked out here for other numbers of lanes.
    number = replace(element, count=count) if isinstance(element, Number) else None
    return number if number and number.size == stated.get_size() else UNKNOWN


def _is_null(node: Node) -> bool:
    return isinstance(node, c_ast.Cast) and getattr(node.expr, "value", "") == "0"


def _composite(pointers: list[Pointer]) -> Pointer:
    first, last = pointers[0], pointers[-1]
    return Pointer(
        last.target if last.target == VOID else first.target,
        first.space if first.space == last.space else "generic",
        is_volatile=first.is_volatile or last.is_volatile,
    )
