"""Lowers calls: of the user's functions and methods, and of CUDA's and the compiler's own."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from clang.cindex import CursorKind, TypeKind

from openclc_py.parser import c_library, vocabulary
from openclc_py.parser.cuda import types
from openclc_py.parser.cuda.categories import is_default_assignment, must_run
from openclc_py.parser.cuda.members import is_empty
from openclc_py.parser.cuda.model import Call, Value
from openclc_py.parser.cuda.objects import refuse_own_copying
from openclc_py.parser.cuda.spaces import Space, placeholder, unite
from openclc_py.parser.cuda.types import REFERENCES, Unsupported, canonical, is_pointer, scalar_name
from openclc_py.parser.cursors import (
    ClangType,
    Cursor,
    annotations_of,
    evaluate,
    initialiser_of,
    location_of,
    operands_of,
    type_of,
)

if TYPE_CHECKING:
    from openclc_py.parser.cuda.expressions import Expressions

_METHODS = (CursorKind.CXX_METHOD, CursorKind.CONVERSION_FUNCTION)
_AROUND_A_NAME = (
    CursorKind.UNEXPOSED_EXPR,
    CursorKind.PAREN_EXPR,
    CursorKind.UNARY_OPERATOR,
    CursorKind.DECL_REF_EXPR,
)
_COMPILERS_OWN = {
    "popcount": "__popc",
    "popcountll": "__popcll",
    "clz": "__clz",
    "clzll": "__clzll",
    "ffs": "__ffs",
    "abs": "labs",
}
_FAST = vocabulary.words("sinf cosf tanf expf exp10f logf log2f log10f powf")
# OpenCL's `long` is C's `long long`, and its `l` before a real means a vector.
_LENGTH = re.compile(
    r"(%%)|(%[-+ #0]*\d*(?:\.\d*)?)(?:(?:ll|[zjt])(?=[diouxX])()|[lL](?=[aefgAEFG]))"
)


def passes_by_value(function: Cursor) -> bool:
    """One like `std::min` may return either argument, and those may be in different spaces."""
    result = canonical(function.result_type)
    return function.kind == CursorKind.FUNCTION_DECL and all(
        _is_constant_number(each)
        for each in (result, *(canonical(p.type) for p in function.get_arguments()))
    )


def passed_type(function: Cursor, declared: ClangType) -> ClangType:
    """Of one of a function's parameters, or of its result."""
    is_reference = canonical(declared).kind in REFERENCES
    return (
        canonical(declared).get_pointee()
        if is_reference and passes_by_value(function)
        else declared
    )


def parameter_types(function: Cursor) -> list[ClangType]:
    """As the function's type has them, where an array is a pointer."""
    return [passed_type(function, each) for each in canonical(function.type).argument_types()]


def _is_constant_number(reference: ClangType) -> bool:
    target = reference.get_pointee()
    return (
        reference.kind in REFERENCES and target.is_const_qualified() and bool(scalar_name(target))
    )


def _named_function(called: Cursor) -> Cursor:
    """The function behind parentheses or a template's parameter, or `None`."""
    if called.kind == CursorKind.DECL_REF_EXPR and called.spelling:
        return called.referenced if called.referenced.kind == CursorKind.FUNCTION_DECL else None
    operands = operands_of(called)
    is_wrapper = called.kind in _AROUND_A_NAME and len(operands) == 1
    return _named_function(operands[0]) if is_wrapper else None


class Calls:
    def __init__(self, expressions: "Expressions") -> None:
        self.expressions = expressions
        self.scope = expressions.scope
        self.program = expressions.scope.program

    def call(self, cursor: Cursor) -> Value:
        callee, arguments = cursor.referenced, list(cursor.get_arguments())
        if callee is None:
            callee = _named_function(operands_of(cursor)[0])
        if callee is None or canonical(callee.type).kind != TypeKind.FUNCTIONPROTO:
            raise Unsupported("a call through a pointer to a function")
        if callee.kind == CursorKind.CONSTRUCTOR:
            return self.expressions.objects.construction(cursor)
        if callee.kind == CursorKind.DESTRUCTOR:
            raise Unsupported("a destructor")
        if callee.kind in _METHODS and not callee.is_static_method():
            this, arguments = self._this_and_arguments(cursor)
            if is_default_assignment(cursor):
                return self._assignment(callee, this, arguments[0])
            return self.of_function(callee, arguments, this)
        value = self._of_plain_call(cursor, callee, arguments)
        if callee.kind in _METHODS:
            (access, *_) = operands_of(operands_of(cursor)[0]) or [cursor]
            return self.expressions.after_owner(access, value, cursor.type)
        return value

    def assigned_address(self, cursor: Cursor) -> Value:
        """Carries out a default assignment, and points to what it has changed."""
        method, (this, arguments) = cursor.referenced, self._this_and_arguments(cursor)
        pointer = self.scope.temporary_pointer(cursor.type, this.spaces)
        assignment = self._assignment(method, pointer, arguments[0]).text
        return Value(f"({pointer.text} = {this.text}, {assignment}, {pointer.text})", this.spaces)

    def _of_plain_call(self, cursor: Cursor, callee: Cursor, arguments: list[Cursor]) -> Value:
        number = evaluate(cursor) if scalar_name(cursor.type) else None
        if number is not None and not any(map(must_run, arguments)):
            return Value(types.literal(number, cursor.type))
        if name := self._built_in_name(callee):
            return self._of_built_in(name, arguments)
        return self.of_function(callee, arguments)

    def of_function(
        self, declaration: Cursor, arguments: Sequence[Cursor], this: Value | None = None
    ) -> Value:
        callee, caller = self.program.function(declaration), self.scope.function
        passed = [this] if this else []
        declared = list(zip(declaration.get_arguments(), parameter_types(declaration), strict=True))
        for index, (parameter, wanted) in enumerate(declared):
            argument = arguments[index] if index < len(arguments) else None
            # A default argument has no place in the source, and nor has the 0 that `x++` passes.
            if argument is None or not argument.location.file:
                argument = initialiser_of(parameter) or argument
            if canonical(wanted).kind in REFERENCES:
                passed.append(self._bound(argument, canonical(wanted).get_pointee()))
            else:
                passed.append(self.expressions.converted(argument, wanted))
        copies: dict[Space, Space] = {}
        for value, spaces in zip(passed, callee.parameters, strict=True):
            unite(self.program.inference.copied(spaces, copies), value.spaces)
        result_spaces = self.program.inference.copied(callee.result, copies)
        caller.captures.update(callee.captures)
        caller.shared_sizes.update(callee.shared_sizes)
        caller.synchronises |= callee.synchronises
        caller.follows_pointers |= callee.follows_pointers
        texts = [value.text for value in passed]
        for name, capture in callee.captures.items():
            texts.append("&" * (self.scope.is_kernel and bool(capture.variable)) + name)
        self.program.calls.append(Call(callee, copies))
        name = placeholder("c", len(self.program.calls) - 1)
        # Device code cannot read what `...` takes, so only its effects remain.
        unread = "".join(f"{self.expressions.value(e).text}, " for e in arguments[len(declared) :])
        text = f"{name}({', '.join(texts)})"
        result = Value(f"({unread}{text})" if unread else text, result_spaces)
        is_reference = (
            canonical(passed_type(declaration, declaration.result_type)).kind in REFERENCES
        )
        return result.dereferenced() if is_reference else result

    def _bound(self, argument: Cursor, target: ClangType) -> Value:
        # Only inside braces is an argument not converted already.
        if scalar_name(argument.type) != scalar_name(target):
            return self.expressions.address_of(self.expressions.converted(argument, target), target)
        return self.expressions.address(argument)

    def _this_and_arguments(self, call: Cursor) -> tuple[Value, list[Cursor]]:
        method, arguments = call.referenced, list(call.get_arguments())
        is_operator = method.spelling.startswith("operator")
        if is_operator and len(arguments) > len(list(method.get_arguments())):
            owner, *arguments = arguments
        else:
            owner = next(iter(operands_of(operands_of(call)[0])), None)
        if owner is None:
            return self.expressions.implied_this(method), arguments
        lower = self.expressions.value if is_pointer(type_of(owner)) else self.expressions.address
        return lower(owner), arguments

    def _assignment(self, method: Cursor, this: Value, source: Cursor) -> Value:
        refuse_own_copying(method.semantic_parent.type)
        # An empty base shares its byte with a member.
        operator = "," if is_empty(method.semantic_parent.type) else " ="
        return Value(
            f"({this.dereferenced().text}{operator} {self.expressions.value(source).text})"
        )

    def _built_in_name(self, callee: Cursor) -> str:
        name: str = callee.spelling
        if name.startswith("__builtin_"):
            name = name.removeprefix("__builtin_")
            name = _COMPILERS_OWN.get(name, name)
        elif not callee.location.is_in_system_header:
            return ""
        elif renamed := annotations_of(callee):
            return str(renamed[0].spelling)
        elif callee.get_definition() is not None:
            return ""
        is_known = name in c_library.DEFINITIONS or vocabulary.is_built_in_function(name)
        if not is_known and name not in ("__assert_fail", "expect", "assume"):
            raise Unsupported(f"the function '{callee.spelling}'")
        return f"__{name}" if self.program.options.fast_math and name in _FAST else name

    def _of_built_in(self, name: str, arguments: list[Cursor]) -> Value:
        values = [self._exactly_typed(each) for each in arguments]
        texts = [value.text for value in values]
        if name in ("expect", "assume"):
            return Value(f"({texts[0]})")
        if name == "__assert_fail":
            return Value(f"{vocabulary.FAILED_ASSERTION}({texts[0]})")
        if name == "printf":
            texts[0] = _LENGTH.sub(lambda m: m[1] or m[2] + "l" * (m[3] is not None), texts[0])
        if name.startswith("atomic"):
            self.program.atomics.append((values[0].spaces[0], location_of(arguments[0])))
            texts[0] += placeholder("a", len(self.program.atomics) - 1)
        is_pure = name not in vocabulary.BARRIERS | vocabulary.FENCES | vocabulary.COLLECTIVES
        self.scope.function.synchronises |= not is_pure or name.startswith("atomic")
        return Value(f"{name}({', '.join(texts)})")

    def _exactly_typed(self, argument: Cursor) -> Value:
        """A default argument has no place in the source, and is a number here."""
        if not argument.location.file:
            return Value(types.literal(evaluate(argument) or 0, argument.type))
        return self.expressions.value(argument)
