"""Lowers a lambda to a struct of what it captures. Its body is that struct's method."""

from typing import TYPE_CHECKING

from clang.cindex import CursorKind

from openclc_py.parser.cuda.members import is_lambda, members_of
from openclc_py.parser.cuda.model import This, Value
from openclc_py.parser.cuda.objects import refuse_own_copying
from openclc_py.parser.cuda.spaces import unite
from openclc_py.parser.cuda.types import (
    REFERENCES,
    Unsupported,
    canonical,
    element_of,
    is_pointer,
    is_record,
)
from openclc_py.parser.cursors import ARRAYS, ClangType, Cursor, identity, initialiser_of

if TYPE_CHECKING:
    from openclc_py.parser.cuda.expressions import Expressions

_NAMES = (CursorKind.DECL_REF_EXPR, CursorKind.VARIABLE_REF)


def closure(expressions: "Expressions", cursor: Cursor) -> Value:
    """libclang does not say what a member holds, but places it where that is first named."""
    scope = expressions.scope
    named = {c.location.int_data: c.referenced for c in cursor.walk_preorder() if c.kind in _NAMES}
    captures = [(each, named.get(each.location.int_data)) for each in members_of(cursor.type)]
    scope.program.lambdas[identity(canonical(cursor.type).get_declaration())] = captures
    refuse_own_copying(cursor.type)
    items = [_captured(expressions, member, variable) for member, variable in captures]
    return Value(f"(({scope.types.declare(cursor.type, '', ())}){{ {', '.join(items) or 0} }})")


def _captured(expressions: "Expressions", member: Cursor, variable: Cursor) -> str:
    scope, declared = expressions.scope, canonical(member.type)
    spaces = scope.types.member_spaces(member)
    if variable is None:
        if scope.this is None or not is_pointer(declared):
            raise Unsupported("this kind of capture")
        value = scope.this.pointer
    elif identity(variable) not in scope.variables:
        # It is declared among the captures.
        return expressions.objects.initial(initialiser_of(variable), declared, spaces)
    elif declared.kind in ARRAYS:
        raise Unsupported(f"capturing an array by value ('{variable.spelling}')")
    elif declared.kind in REFERENCES:
        value = expressions.address_of(scope.find(variable), declared.get_pointee())
    else:
        value = scope.find(variable)
    unite(spaces, value.spaces)
    return value.text


def bind_captures(expressions: "Expressions", declaration: Cursor) -> None:
    """Within the body, the names of the outer function are the struct's members."""
    scope = expressions.scope
    assert scope.this
    own, scope.this = scope.this.pointer.dereferenced(), None
    for member, variable in scope.program.lambdas.get(identity(declaration), ()):
        value = expressions.member(own, member)
        if variable is None:
            scope.this = This(value, canonical(member.type).get_pointee())
        else:
            is_reference = canonical(member.type).kind in REFERENCES
            scope.variables[identity(variable)] = value.dereferenced() if is_reference else value


def holds_lambda(declared: ClangType) -> bool:
    record = element_of(declared)
    return is_record(record) and (
        is_lambda(record.get_declaration()) or any(holds_lambda(m.type) for m in members_of(record))
    )
