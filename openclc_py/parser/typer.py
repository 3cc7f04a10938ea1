"""The one typing pass: gives each expression a type and an address space, and each name its symbol.

clang has accepted the code, so nothing is checked here. What this pass cannot work out is
`UNKNOWN`, and no rewrite touches it.
"""

import re
from collections import ChainMap
from dataclasses import dataclass, replace

from pycparser import c_ast

from openclc_py.parser import built_in_types, types, vocabulary
from openclc_py.parser.nodes import (
    Node,
    Verbatim,
    arguments_of,
    attribute_text,
    called_name,
    parameters_of,
    walk,
)
from openclc_py.parser.types import INT, UNKNOWN, Number, Pointer, Record, Type, Typed, decayed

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
            if "overloadable" in attribute_text(node) + attribute_text(node.type):
                symbol = Symbol(node.name, _UNTYPED, "overloaded")
            symbol = self._scope.maps[-1].setdefault(node.name, symbol)
        elif kind == "parameter":
            symbol.typed = self._passed(typed)
        elif kind != "type":
            # What outlives a work-item is global without saying so, unless it is a sampler.
            lasts = len(self._scope.maps) == 1 or {"static", "extern"} & {*node.storage}
            is_global = lasts and typed.type != types.BUILT_IN["sampler_t"]
            unwritten = "global" if is_global else "private"
            symbol.typed = _placed(typed, typed.space or unwritten)
        if node.name:
            self._scope[node.name] = self.symbols[node] = symbol
        if getattr(node, "init", None):
            self.add(node.init)
        return symbol

    def _passed(self, parameter: Typed) -> Typed:
        if isinstance(parameter.type, Pointer) and parameter.type.is_array:
            return Typed(decayed(_placed(parameter, parameter.space or self.default_space).type))
        return parameter._replace(space=parameter.space or "private")

    def _resolve(self, node: Node) -> Typed:
        """The type that a declarator gives. The space is empty unless one is written."""
        qualifiers = getattr(node, "quals", ())
        written = next((q for q in qualifiers if q in vocabulary.ADDRESS_SPACES), "")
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
            pointer = _pointer_to(_placed(inner, inner.space or self.default_space))
            return Typed(pointer, written, "volatile" in qualifiers)
        if isinstance(node, c_ast.ArrayDecl):
            if node.dim:
                self.add(node.dim)
            return inner._replace(type=replace(_pointer_to(inner), is_array=True, extent=node.dim))
        if re.search(r"vector|\b(?:__)?mode", attribute_text(node)):
            return Typed(UNKNOWN, inner.space)
        if isinstance(node, c_ast.TypeDecl):
            is_volatile = inner.is_volatile or "volatile" in qualifiers
            return Typed(inner.type, written or inner.space, is_volatile)
        return inner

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
            if node.decls is not None:
                self._define(record, node)
        return self._records[node]

    def _define(self, record: Record, definition: Node) -> None:
        record.definition = definition
        for member in (each for each in definition.decls if isinstance(each, c_ast.Decl)):
            typed = self._resolve(member.type)
            if member.name:
                record.members.append((member.name, typed))
                record.open_end = member.name if _is_open_ended(member.type) else ""
            elif isinstance(typed.type, Record) and _is_untagged(typed.type, member):
                record.members.append(("", typed))
                record.is_union |= typed.type.is_union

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
            return base._replace(type=Number(base.type.element))
        return _dereferenced(index.type if isinstance(index.type, Pointer) else base.type)

    def _type_StructRef(self, node: Node) -> Typed:
        base, name = self._expression(node.name), node.field.name
        if node.type == "->":
            base = _dereferenced(base.type)
        if isinstance(base.type, Record):
            return _member(base, base.type.path_to(name))
        if not isinstance(base.type, Number):
            return Typed(UNKNOWN, base.space)
        if name in ("lo", "hi", "even", "odd"):
            count = (base.type.count + 1) // 2
        else:
            count = len(name) - (name[0] in "sS")
        return base._replace(type=Number(base.type.element, count))

    def _type_UnaryOp(self, node: Node) -> Typed:
        operand = self._expression(node.expr)
        if node.op in ("sizeof", "_Alignof"):
            return Typed(types.ULONG)
        if node.op == "&":
            return Typed(_pointer_to(operand))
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
            return Typed(types.LONG if len(pointers) == 2 else decayed(pointers[0]))
        return Typed(types.promoted(left) if node.op in ("<<", ">>") else types.common(left, right))

    def _type_Assignment(self, node: Node) -> Typed:
        self._expression(node.rvalue)
        return Typed(self._expression(node.lvalue).type)

    def _type_TernaryOp(self, node: Node) -> Typed:
        condition, left, right = (self._expression(child).type for child in node)
        if not isinstance(left, Number) or not isinstance(right, Number):
            candidates = [side for side in (left, right) if not isinstance(side, Number)]
            return _UNTYPED if UNKNOWN in candidates else Typed(decayed(candidates[0]))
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
        return _placed(self._resolve(node.type), "private")

    _type_VectorLiteral = _type_CompoundLiteral

    def _type_Typename(self, node: Node) -> Typed:
        return Typed(self._resolve(node).type)

    def _type_ExprList(self, node: Node) -> Typed:
        return Typed(decayed([self._expression(child) for child in node][-1].type))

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


def _is_untagged(record: Record, member: Node) -> bool:
    """With a tag, or by a typedef's name, a struct with no declarator is no member."""
    definition = record.definition
    return bool(definition and not definition.name and definition in walk(member))


def _is_open_ended(declarator: Node) -> bool:
    if not isinstance(declarator, c_ast.ArrayDecl):
        return False
    return declarator.dim is None or getattr(declarator.dim, "value", "") in ("0", "1")


def _is_scalar(condition: Type) -> bool:
    return isinstance(condition, Pointer) or (
        isinstance(condition, Number) and condition.count == 1
    )


def _pointer_to(target: Typed) -> Pointer:
    return Pointer(target.type, target.space, is_volatile=target.is_volatile)


def _dereferenced(pointer: Type) -> Typed:
    if isinstance(pointer, Pointer):
        return _placed(Typed(pointer.target, "", pointer.is_volatile), pointer.space)
    return Typed(UNKNOWN, "generic")


def _member(whole: Typed, path: list[int]) -> Typed:
    if not path or not isinstance(whole.type, Record):
        return Typed(UNKNOWN, whole.space)
    _, own = whole.type.members[path[0]]
    own = _placed(own._replace(is_volatile=own.is_volatile or whole.is_volatile), whole.space)
    return _member(own, path[1:]) if path[1:] else own


def _placed(typed: Typed, space: str) -> Typed:
    """An array's elements are wherever the array is, and as volatile."""
    own, _, is_volatile = typed
    if isinstance(own, Pointer) and own.is_array:
        element = _placed(typed._replace(type=own.target), space).type
        own = replace(own, target=element, space=space, is_volatile=is_volatile)
    return Typed(own, space, is_volatile)
