"""What libclang does not say of an expression: whether it is an object, and has an effect."""

from clang.cindex import CursorKind

from openclc_py.parser.cuda import types
from openclc_py.parser.cuda.types import canonical, scalar_name
from openclc_py.parser.cursors import Cursor, evaluate, operands_of, unary_operator
from openclc_py.parser.nodes import STEPS

CASTS = (
    CursorKind.CSTYLE_CAST_EXPR,
    CursorKind.CXX_STATIC_CAST_EXPR,
    CursorKind.CXX_REINTERPRET_CAST_EXPR,
    CursorKind.CXX_CONST_CAST_EXPR,
    CursorKind.CXX_FUNCTIONAL_CAST_EXPR,
)


def is_object(cursor: Cursor) -> bool:
    inner = unwrapped(cursor)
    if inner.kind == CursorKind.UNEXPOSED_EXPR:
        # An object can gain `const`, which a number that is read never has.
        return bool(inner.type.is_const_qualified())
    if is_comma(inner):
        return is_object(operands_of(inner)[1])
    kinds = (CursorKind.DECL_REF_EXPR, CursorKind.ARRAY_SUBSCRIPT_EXPR, CursorKind.MEMBER_REF_EXPR)
    is_dereference = inner.kind == CursorKind.UNARY_OPERATOR and unary_operator(inner) == "*"
    return (
        inner.kind in (*kinds, CursorKind.CALL_EXPR, CursorKind.CONDITIONAL_OPERATOR)
        or is_dereference
        or changes_its_first_operand(inner)
    )


def is_read(number: Cursor) -> bool:
    """Whether it is a conversion that gives a mere value, which has no qualifiers."""
    own = number.type.get_canonical()
    is_qualified = own.is_const_qualified() or own.is_volatile_qualified()
    return number.kind == CursorKind.UNEXPOSED_EXPR and not is_qualified


def is_only_a_value_in_c(cursor: Cursor) -> bool:
    """Whether C++ may take it for an object, which C can reach only through its address."""
    inner = unwrapped(cursor)
    if inner.kind == CursorKind.MEMBER_REF_EXPR:
        member = inner.referenced
        is_part = member.kind == CursorKind.FIELD_DECL and (
            canonical(member.type).kind not in types.REFERENCES
        )
        owners = operands_of(inner) if is_part else []
        return any(types.is_record(each.type) and is_only_a_value_in_c(each) for each in owners)
    return (
        inner.kind == CursorKind.CONDITIONAL_OPERATOR
        or changes_its_first_operand(inner)
        or is_comma(inner)
        or is_default_assignment(inner)
    )


def is_comma(cursor: Cursor) -> bool:
    return bool(cursor.kind == CursorKind.BINARY_OPERATOR and cursor.spelling == ",")


def has_effect(cursor: Cursor) -> bool:
    """Apart from its operands. CUDA's own calls, such as `this_thread_block()`, have none."""
    if cursor.kind == CursorKind.CALL_EXPR:
        return cursor.referenced is None or not cursor.referenced.location.is_in_system_header
    is_step = cursor.kind == CursorKind.UNARY_OPERATOR and unary_operator(cursor) in STEPS
    return is_step or changes_its_first_operand(cursor)


def is_null(cursor: Cursor) -> bool:
    if cursor.kind in (CursorKind.UNEXPOSED_EXPR, CursorKind.PAREN_EXPR, *CASTS):
        return any(map(is_null, operands_of(cursor)))
    return cursor.kind.name in ("CXX_NULL_PTR_LITERAL_EXPR", "GNU_NULL_EXPR", "INTEGER_LITERAL")


def unwrapped(cursor: Cursor) -> Cursor:
    return unwrapped(operands_of(cursor)[0]) if cursor.kind == CursorKind.PAREN_EXPR else cursor


def changes_its_first_operand(cursor: Cursor) -> bool:
    """In C++ such an expression is that operand, and in C only its value."""
    if cursor.kind == CursorKind.UNARY_OPERATOR:
        return unary_operator(cursor) in ("++", "--")
    is_plain = cursor.kind == CursorKind.BINARY_OPERATOR and cursor.spelling == "="
    return bool(is_plain or cursor.kind == CursorKind.COMPOUND_ASSIGNMENT_OPERATOR)


def is_default_assignment(cursor: Cursor) -> bool:
    """Whether it calls the `operator=` that C++ supplies."""
    method = cursor.referenced if cursor.kind == CursorKind.CALL_EXPR else None
    return bool(method and method.spelling == "operator=" and method.is_default_method())


def must_run(cursor: Cursor) -> bool:
    """Whether it has an effect, which libclang passes over when it evaluates a call."""
    return any(
        part.kind != CursorKind.CALL_EXPR or (scalar_name(part.type) and evaluate(part) is None)
        for part in filter(has_effect, cursor.walk_preorder())
    )
