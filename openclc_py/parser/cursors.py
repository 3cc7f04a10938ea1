"""What libclang can tell of a cursor, and its Python bindings do not offer."""

import ctypes
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from clang import cindex
from clang.cindex import CursorKind, TypeKind

from openclc_py.diagnostics import Location

Cursor = Any
ClangType = Any
"""Neither has annotations that are of use."""

SCALARS = {
    TypeKind.VOID: "void",
    TypeKind.BOOL: "bool",
    TypeKind.CHAR_S: "char",
    TypeKind.SCHAR: "char",
    TypeKind.CHAR_U: "uchar",
    TypeKind.UCHAR: "uchar",
    TypeKind.SHORT: "short",
    TypeKind.USHORT: "ushort",
    TypeKind.CHAR16: "ushort",
    TypeKind.INT: "int",
    TypeKind.WCHAR: "int",
    TypeKind.UINT: "uint",
    TypeKind.CHAR32: "uint",
    TypeKind.LONG: "long",
    TypeKind.LONGLONG: "long",
    TypeKind.ULONG: "ulong",
    TypeKind.ULONGLONG: "ulong",
    TypeKind.HALF: "half",
    TypeKind.FLOAT: "float",
    TypeKind.DOUBLE: "double",
}
ARRAYS = (TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY)
_UNARY_OPERATORS = ("", "p++", "p--", "++", "--", "&", "*", "+", "-", "~", "!")
_PASSING_ON = (
    CursorKind.UNEXPOSED_EXPR,
    CursorKind.PAREN_EXPR,
    CursorKind.UNARY_OPERATOR,
    CursorKind.BINARY_OPERATOR,
    CursorKind.COMPOUND_ASSIGNMENT_OPERATOR,
    CursorKind.CONDITIONAL_OPERATOR,
)
_INTEGER, _REAL = 1, 2


@cache
def _function(name: str, result: Any) -> Any:
    function = cindex.conf.lib[f"clang_{name}"]
    function.restype = result
    return function


def identity(declaration: Cursor) -> int:
    """Equal for all declarations of one thing."""
    return int(declaration.canonical.data[0])


def qualified_name(declaration: Cursor) -> str:
    """With `::` first, and without the scopes that a use need not name."""
    parent = declaration.semantic_parent
    if parent is None:
        return ""
    is_open = declaration.kind == CursorKind.LINKAGE_SPEC or (
        declaration.kind == CursorKind.ENUM_DECL and not declaration.is_scoped_enum()
    )
    is_named = declaration.spelling.isidentifier() and not is_open
    return qualified_name(parent) + (f"::{declaration.spelling}" if is_named else "")


def location_of(cursor: Cursor) -> Location | None:
    return users_location(cursor.location)


def users_location(at: Any) -> Location | None:
    """Nothing within a library's header."""
    is_users = at.file and not at.is_in_system_header
    return Location(at.file.name, at.line, at.column) if is_users else None


def presumed_location(at: Any) -> Location:
    """As line markers have it."""
    file, line, column = cindex._CXString(), ctypes.c_uint(), ctypes.c_uint()
    _function("getPresumedLocation", None)(at, *map(ctypes.byref, (file, line, column)))
    return Location(cindex._CXString.from_result(file), line.value, column.value)


def operands_of(cursor: Cursor) -> list[Cursor]:
    return [child for child in cursor.get_children() if child.kind.is_expression()]


def type_of(cursor: Cursor) -> ClangType:
    """A parameter that is declared as an array is a pointer, and so is what is computed from it.

    libclang gives the array's type for all of them.
    """
    if cursor.type.get_canonical().kind not in (*ARRAYS, TypeKind.VARIABLEARRAY):
        return cursor.type
    kind, sources = cursor.kind, []
    if kind == CursorKind.PARM_DECL:
        function = cursor.semantic_parent
        passed = zip(
            function.get_arguments(), function.type.get_canonical().argument_types(), strict=True
        )
        return next((pointer for each, pointer in passed if each == cursor), cursor.type)
    if kind == CursorKind.DECL_REF_EXPR:
        sources = [cursor.referenced]
    elif kind == CursorKind.VAR_DECL:
        sources = [initialiser_of(cursor)]
    elif kind == CursorKind.UNARY_OPERATOR and unary_operator(cursor) == "*":
        return type_of(operands_of(cursor)[0]).get_canonical().get_pointee()
    elif kind in _PASSING_ON:
        sources = operands_of(cursor)[
            kind == CursorKind.CONDITIONAL_OPERATOR or cursor.spelling == "," :
        ]
    found = (type_of(each) for each in sources if each)
    return next(
        (each for each in found if each.get_canonical().kind == TypeKind.POINTER), cursor.type
    )


def has_attribute(declaration: Cursor, kind: CursorKind) -> bool:
    # A template has those of its function.
    may_have = declaration.has_attrs() or declaration.kind == CursorKind.FUNCTION_TEMPLATE
    return may_have and any(c.kind == kind for c in declaration.get_children())


def has_constructor_template(record: ClangType) -> bool:
    """A type's methods leave templates out, and an instance of a class may list no children."""
    declaration = record.get_declaration()
    children = [*declaration.get_children()]
    if not children and declaration.specialized_template:
        children = [*declaration.specialized_template.get_children()]
    kind_of = _function("getTemplateCursorKind", ctypes.c_int)
    return any(kind_of(child) == CursorKind.CONSTRUCTOR.value for child in children)


def annotations_of(declaration: Cursor) -> list[Cursor]:
    children = declaration.get_children() if declaration.has_attrs() else ()
    return [child for child in children if child.kind == CursorKind.ANNOTATE_ATTR]


def evaluate(cursor: Cursor) -> int | float | None:
    """Of an expression or a variable, if it is a constant number."""
    result = ctypes.c_void_p(_function("Cursor_Evaluate", ctypes.c_void_p)(cursor))
    if not result:
        return None
    kind = _function("EvalResult_getKind", ctypes.c_int)(result)
    value: int | float | None = None
    if kind == _REAL:
        value = _function("EvalResult_getAsDouble", ctypes.c_double)(result)
    elif kind == _INTEGER and _function("EvalResult_isUnsignedInt", ctypes.c_uint)(result):
        value = _function("EvalResult_getAsUnsigned", ctypes.c_ulonglong)(result)
    elif kind == _INTEGER:
        value = _function("EvalResult_getAsLongLong", ctypes.c_longlong)(result)
    _function("EvalResult_dispose", None)(result)
    return value


def enumerators_of(enum: Cursor) -> Iterator[tuple[Cursor, int]]:
    """The bindings' `enum_value` takes a typedef, such as `uint8_t`, for a signed type."""
    for member in enum.get_children():
        if member.kind == CursorKind.ENUM_CONSTANT_DECL:
            holder = member.type.get_canonical()
            holder = enum.enum_type.get_canonical() if holder.kind == TypeKind.ENUM else holder
            is_unsigned = SCALARS.get(holder.kind, "").startswith(("u", "bool"))
            unsigned = _function("getEnumConstantDeclUnsignedValue", ctypes.c_ulonglong)
            yield member, unsigned(member) if is_unsigned else member.enum_value


def initialiser_of(declaration: Cursor) -> Cursor:
    """Of a variable, a parameter or a member; or `None`."""
    if declaration.kind == CursorKind.FIELD_DECL:
        # An array's length is a child too, and a bit-field is refused before it comes to this.
        text = printed(declaration)
        return operands_of(declaration)[-1] if "=" in text or "{" in text else None
    found = _function("Cursor_getVarDeclInitializer", cindex.Cursor)(declaration)
    return cindex.Cursor.from_result(found, declaration)


def unary_operator(cursor: Cursor) -> str:
    """As pycparser spells it, or nothing for one of GNU's."""
    kind = _function("getCursorUnaryOperatorKind", ctypes.c_int)(cursor)
    return str(_UNARY_OPERATORS[kind]) if kind < len(_UNARY_OPERATORS) else ""


def assembly_parts(statement: Cursor) -> tuple[str, list[list[tuple[str, Cursor]]], list[str]]:
    """The template, the outputs and the inputs with their constraints, and the clobbers."""

    def text(name: str, *arguments: object) -> str:
        found = _function(f"Cursor_getGCCAssembly{name}", cindex._CXString)(statement, *arguments)
        return str(cindex._CXString.from_result(found))

    def count(name: str) -> range:
        return range(_function(f"Cursor_getGCCAssemblyNum{name}s", ctypes.c_uint)(statement))

    def operand(name: str, index: int) -> tuple[str, Cursor]:
        constraint, value = cindex._CXString(), cindex.Cursor()
        read = _function(f"Cursor_getGCCAssembly{name}", ctypes.c_uint)
        read(statement, index, ctypes.byref(constraint), ctypes.byref(value))
        return cindex._CXString.from_result(constraint), cindex.Cursor.from_result(value, statement)

    operands = [[operand(name, index) for index in count(name)] for name in ("Output", "Input")]
    # libclang has the template as LLVM spells it.
    template = re.sub(r"%|\$\$|\$\{:uid\}|\$(\d+)|\$\{(\d+):(\w)\}", _as_written, text("Template"))
    return template, operands, [text("Clobber", index) for index in count("Clobber")]


def _as_written(part: re.Match[str]) -> str:
    operand = f"%{part[3] or ''}{part[1] or part[2]}"
    return {"%": "%%", "$$": "$", "${:uid}": "%="}.get(part[0], operand)


def is_volatile_assembly(statement: Cursor) -> bool:
    return bool(_function("Cursor_isGCCAssemblyVolatile", ctypes.c_uint)(statement))


def printed(declaration: Cursor) -> str:
    """With macros expanded and templates filled in."""
    return str(declaration.pretty_printed(cindex.PrintingPolicy.create(declaration)))
