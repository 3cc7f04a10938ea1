"""The one typing pass: gives each expression a type and an address space, and each name its symbol.

clang has accepted the code, so nothing is checked here. What this pass cannot work out is
`UNKNOWN`, and no rewrite touches it.
"""

import re
from collections import ChainMap
from dataclasses import dataclass

from pycparser import c_ast

from openclc_py.parser import built_in_types, types, vocabulary
from openclc_py.parser.nodes import Node, Verbatim, arguments_of, called_name, parameters_of
from openclc_py.parser.types import INT, UNKNOWN, Number, Pointer, Record, Type, Typed

_COMPARISONS = {"<", ">", "<=", ">=", "==", "!=", "&&", "||"}
_UNTYPED = Typed(UNKNOWN)


@dataclass(eq=False)
class Symbol:
    name: str
    typed: Typed
    """For a function, of its result."""
    kind: str
    """`parameter`, `variable`, `function`, `overloaded`, `enumerator` or `type`."""
    node: Node = None
    """Its declaration; for a function, its definition."""


class Typer:
    def __init__(self, *, generic_pointers: bool) -> None:
        self.default_space = "generic" if generic_pointers else "private"
        self.typed: dict[Node, Typed] = {}
        self.symbols: dict[Node, Symbol] = {}
        """For each name in an expression, and for each declaration."""
        self._scope: ChainMap[str, Symbol] = ChainMap()
        self._records: dict[Node, Record] = {}

    def type_of(self, expression: Node) -> Type:
        return self.typed.get(expression, _UNTYPED).type

    def file_scope_symbol(self, name: str) -> Symbol | None:
        return self._scope.maps[-1].get(name)

    def definition_called_by(self, function_call: Node) -> Node:
        symbol = self.symbols.get(function_call.name)
        return symbol.node if symbol and symbol.kind == "function" else None

    def add(self, node: Node) -> None:
        """Type one top-level node, or one statement."""
        if isinstance(node, c_ast.FuncDef):
            self._function(node)
        elif isinstance(node, c_ast.Decl | c_ast.Typedef):
            self._declare(node, "type" if isinstance(node, c_ast.Typedef) else "variable")
        elif isinstance(node, c_ast.Compound | c_ast.For):
            self._scope = self._scope.new_child()
            self._add_children(node)
            self._scope = self._scope.parents
        elif hasattr(self, f"_type_{type(node).__name__}"):
            self._expression(node)
        else:
            self._add_children(node)

    def _add_children(self, node: Node) -> None:
        for child in node:
            self.add(child)

    def _function(self, definition: Node) -> None:
        symbol = self._declare(definition.decl, "function")
        symbol.node = definition
        self._scope = self._scope.new_child()
        for param in parameters_of(definition):
            self._declare(param, "parameter")
        self._add_children(definition.body)
        self._scope = self._scope.parents

    def _declare(self, node: Node, kind: str) -> Symbol:
        typed = self._resolve(node.type)
        symbol = Symbol(node.name, typed, kind, node)
        if isinstance(node.type, c_ast.FuncDecl):
            symbol = Symbol(node.name, Typed(typed.type), "function")
            if "overloadable" in _attribute_text(node) + _attribute_text(node.type):
                symbol = Symbol(node.name, _UNTYPED, "overloaded")
            symbol = self._scope.maps[-1].setdefault(node.name, symbol)
        elif kind == "parameter" and isinstance(typed.type, Pointer) and typed.type.is_array:
            symbol.typed = Typed(Pointer(typed.type.target, typed.space or self.default_space))
        elif kind != "type":
            # What outlives a work-item is global without saying so, unless it is a sampler.
            lasts = len(self._scope.maps) == 1 or {"static", "extern"} & {*node.storage}
            is_global = lasts and typed.type != types.BUILT_IN["sampler_t"]
            unwritten = "global" if is_global else "private"
            symbol.typed = _in_space(typed.type, typed.space or unwritten)
        if node.name:
            self._scope[node.name] = self.symbols[node] = symbol
        if getattr(node, "init", None):
            self.add(node.init)
        return symbol

    def _resolve(self, node: Node) -> Typed:
        """The type that a declarator gives. The space is empty unless one is written."""
        written = next(
            (q for q in getattr(node, "quals", ()) if q in vocabulary.ADDRESS_SPACES), ""
        )
        if isinstance(node, c_ast.IdentifierType):
            alias = self._scope.get(node.names[0])
            is_alias = alias is not None and alias.kind == "type"
            return alias.typed if alias and is_alias else Typed(types.from_keywords(node.names), "")
        if isinstance(node, c_ast.Struct | c_ast.Union):
            return Typed(self._record(node), "")
        if isinstance(node, c_ast.Enum):
            return Typed(self._enum(node), "")
        if not isinstance(getattr(node, "type", None), c_ast.Node):
            return Typed(UNKNOWN, "")
        inner = self._resolve(node.type)
        if isinstance(node, c_ast.PtrDecl):
            space = inner.space or self.default_space
            return Typed(Pointer(_in_space(inner.type, space).type, space), written)
        if isinstance(node, c_ast.ArrayDecl):
            if node.dim:
                self.add(node.dim)
            return Typed(Pointer(inner.type, inner.space, is_array=True), inner.space)
        if re.search(r"vector|\b(?:__)?mode", _attribute_text(node)):
            return Typed(UNKNOWN, inner.space)
        return (
            Typed(inner.type, written or inner.space) if isinstance(node, c_ast.TypeDecl) else inner
        )

    def _enum(self, node: Node) -> Type:
        """An enum is unsigned unless a member is negative, which only a literal rules out here."""
        tag = f"struct {node.name}"
        if node.values:
            for member in node.values:
                self._scope[member.name] = Symbol(member.name, Typed(INT), "enumerator", member)
            values = [member.value for member in node.values if member.value]
            is_unsigned = all(isinstance(value, c_ast.Constant) for value in values)
            is_signed = any(
                getattr(value, "op", "") == "-" and hasattr(value, "expr") for value in values
            )
            whole = types.UINT if is_unsigned else INT if is_signed else UNKNOWN
            self._scope[tag] = Symbol(tag, Typed(whole), "type")
        return self._scope[tag].typed.type if tag in self._scope else UNKNOWN

    def _record(self, node: Node) -> Record:
        if node not in self._records:
            tag = f"struct {node.name}"
            known = (self._scope if node.decls is None else self._scope.maps[0]).get(tag)
            record = known.typed.type if known and node.name else None
            if not isinstance(record, Record):
                record = Record(isinstance(node, c_ast.Union))
                self._scope[tag] = Symbol(tag, Typed(record), "type")
            self._records[node] = record
            for member in node.decls or ():
                member_type = (
                    self._resolve(member.type).type if isinstance(member, c_ast.Decl) else None
                )
                if member_type and member.name:
                    record.fields[member.name] = member_type
                    record.open_end = member.name if _is_open_ended(member.type) else ""
                elif isinstance(member_type, Record):
                    record.fields.update(member_type.fields)
                    record.is_union |= member_type.is_union
        return self._records[node]

    def _expression(self, node: Node) -> Typed:
        method = getattr(self, f"_type_{type(node).__name__}", None)
        if method is None:
            self.add(node)
        typed: Typed = method(node) if method else _UNTYPED
        self.typed[node] = typed
        return typed

    def _type_Verbatim(self, node: Verbatim) -> Typed:
        return _UNTYPED

    def _type_Constant(self, node: Node) -> Typed:
        return Typed(built_in_types.of_literal(node.value))

    def _type_ID(self, node: Node) -> Typed:
        if symbol := self._scope.get(node.name):
            self.symbols[node] = symbol
            return symbol.typed
        return Typed(built_in_types.of_constant(node.name))

    def _type_ArrayRef(self, node: Node) -> Typed:
        base, index = self._expression(node.name), self._expression(node.subscript)
        if isinstance(base.type, Number) and base.type.count > 1:
            return Typed(Number(base.type.element), base.space)
        return _dereferenced(index.type if isinstance(index.type, Pointer) else base.type)

    def _type_StructRef(self, node: Node) -> Typed:
        base, name = self._expression(node.name), node.field.name
        if node.type == "->":
            base = _dereferenced(base.type)
        if isinstance(base.type, Record):
            return _in_space(base.type.fields.get(name, UNKNOWN), base.space)
        if not isinstance(base.type, Number):
            return Typed(UNKNOWN, base.space)
        if name in ("lo", "hi", "even", "odd"):
            count = (base.type.count + 1) // 2
        else:
            count = len(name) - (name[0] in "sS")
        return Typed(Number(base.type.element, count), base.space)

    def _type_UnaryOp(self, node: Node) -> Typed:
        operand = self._expression(node.expr)
        if node.op in ("sizeof", "_Alignof"):
            return Typed(types.ULONG)
        if node.op == "&":
            return Typed(Pointer(operand.type, operand.space))
        if node.op == "*":
            return _dereferenced(operand.type)
        if node.op == "!":
            return Typed(types.truth(operand.type))
        return Typed(types.promoted(operand.type) if node.op in "+-~" else operand.type)

    def _type_BinaryOp(self, node: Node) -> Typed:
        left, right = self._expression(node.left).type, self._expression(node.right).type
        pointers = [operand for operand in (left, right) if isinstance(operand, Pointer)]
        if node.op in _COMPARISONS:
            return Typed(INT if pointers else types.truth(types.common(left, right)))
        if pointers:
            return Typed(types.LONG if len(pointers) == 2 else _decayed(pointers[0]))
        return Typed(types.promoted(left) if node.op in ("<<", ">>") else types.common(left, right))

    def _type_Assignment(self, node: Node) -> Typed:
        self._expression(node.rvalue)
        return Typed(self._expression(node.lvalue).type)

    def _type_TernaryOp(self, node: Node) -> Typed:
        condition, left, right = (self._expression(child).type for child in node)
        if not isinstance(left, Number) or not isinstance(right, Number):
            candidates = [side for side in (left, right) if not isinstance(side, Number)]
            return _UNTYPED if UNKNOWN in candidates else Typed(_decayed(candidates[0]))
        result = types.common(left, right)
        if left.count == right.count == 1 and not _is_scalar(condition):
            if isinstance(condition, Number) and left == right:
                return Typed(Number(left.element, condition.count))
            return _UNTYPED
        return Typed(result)

    def _type_Cast(self, node: Node) -> Typed:
        self._expression(node.expr)
        return Typed(self._resolve(node.to_type).type)

    def _type_CompoundLiteral(self, node: Node) -> Typed:
        self._add_children(node.init)
        return _in_space(self._resolve(node.type).type, "private")

    _type_VectorLiteral = _type_CompoundLiteral

    def _type_Typename(self, node: Node) -> Typed:
        return Typed(self._resolve(node).type)

    def _type_ExprList(self, node: Node) -> Typed:
        return Typed(_decayed([self._expression(child) for child in node][-1].type))

    def _type_NamedInitializer(self, node: Node) -> Typed:
        for designator in node.name:
            if isinstance(designator, c_ast.ArrayDesignator):
                self._add_children(designator)
        return self._expression(node.expr)

    def _type_FuncCall(self, node: Node) -> Typed:
        if called_name(node) == "__builtin_offsetof":
            return Typed(types.ULONG)
        arguments = [self._expression(argument).type for argument in arguments_of(node)]
        result = self._expression(node.name)
        if node.name in self.symbols:
            return result
        return Typed(built_in_types.of_call(called_name(node), arguments))


def _attribute_text(node: Node) -> str:
    """tree.py keeps an attribute as one of these two, depending on where it stands."""
    return f"{getattr(node, 'attributes', '')}{getattr(node, 'quals', '')}"


def _is_open_ended(declarator: Node) -> bool:
    if not isinstance(declarator, c_ast.ArrayDecl):
        return False
    return declarator.dim is None or getattr(declarator.dim, "value", "") in ("0", "1")


def _is_scalar(condition: Type) -> bool:
    return isinstance(condition, Pointer) or (
        isinstance(condition, Number) and condition.count == 1
    )


def _dereferenced(pointer: Type) -> Typed:
    if isinstance(pointer, Pointer):
        return _in_space(pointer.target, pointer.space)
    return Typed(UNKNOWN, "generic")


def _in_space(object_type: Type, space: str) -> Typed:
    """An array's elements are wherever the array is."""
    if isinstance(object_type, Pointer) and object_type.is_array:
        object_type = Pointer(_in_space(object_type.target, space).type, space, is_array=True)
    return Typed(object_type, space)


def _decayed(value_type: Type) -> Type:
    return (
        Pointer(value_type.target, value_type.space)
        if isinstance(value_type, Pointer)
        else value_type
    )
