"""Lowers expressions. Each conversion that C++ implies is written out."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from clang.cindex import CursorKind, TypeKind

from openclc_py.diagnostics import refuse
from openclc_py.parser.cuda import types
from openclc_py.parser.cuda.calls import Calls
from openclc_py.parser.cuda.categories import (
    CASTS,
    changes_its_first_operand,
    has_effect,
    is_comma,
    is_default_assignment,
    is_null,
    is_object,
    is_only_a_value_in_c,
    is_read,
    unwrapped,
)
from openclc_py.parser.cuda.lambdas import closure
from openclc_py.parser.cuda.members import is_base, is_empty, name_of, path_to_base
from openclc_py.parser.cuda.model import This, Value
from openclc_py.parser.cuda.objects import Objects
from openclc_py.parser.cuda.scope import Scope
from openclc_py.parser.cuda.spaces import Conflict, Space, Spaces, tested, unite
from openclc_py.parser.cuda.types import Unsupported, canonical, is_pointer, scalar_name
from openclc_py.parser.cursors import (
    ARRAYS,
    ClangType,
    Cursor,
    evaluate,
    identity,
    location_of,
    operands_of,
    type_of,
    unary_operator,
    users_location,
)
from openclc_py.parser.nodes import STEPS
from openclc_py.parser.tokens import resume_at
from openclc_py.parser.vocabulary import CUDA_IDS

_CONSTRUCTS = {
    "CXX_NEW_EXPR": "new",
    "CXX_DELETE_EXPR": "delete",
    "CXX_THROW_EXPR": "an exception",
    "CXX_DYNAMIC_CAST_EXPR": "dynamic_cast",
    "CXX_TYPEID_EXPR": "typeid",
}
_CUDA_SPACES = {"local": "shared", "private": "a thread's own"}
_EFFECT = re.compile(r"\+\+|--|(?:(?<![=!<>])|<<|>>)= |\0c|\batomic\w+\(")


class MixedSpaces(Exception):
    """Holds the refusal, for when no other home for `__constant__` variables avoids it."""


@contextmanager
def at(cursor: Cursor) -> Iterator[None]:
    """Gives an error its place, unless something within has done so."""
    try:
        yield
    except Unsupported as error:
        if location := location_of(cursor):
            construct, *advice = error.args
            message = "; ".join([f"{construct} is not supported in device code", *advice])
            raise refuse(message, location) from None
        raise
    except Conflict as error:
        if not location_of(cursor):
            raise
        first, second = sorted(_CUDA_SPACES.get(name, name) for name in error.args)
        message = (
            f"a pointer would point to both {first} and {second} memory, which one that comes from"
            " the host cannot; use a pointer, or a struct, for each"
        )
        raise MixedSpaces(refuse(message, location_of(cursor))) from None


class Expressions:
    def __init__(self, scope: Scope, block_value: Callable[[Cursor], Value]) -> None:
        self.scope = scope
        self.block_value = block_value
        """Lowers the statements of GNU's `({ ... })`."""
        self.types = scope.types
        self.statement_line = 0
        self.calls = Calls(self)
        self.objects = Objects(self)
        self._addresses: list[Space] = []
        """Of the pointers that became integers, one of which an integer may become again."""

    def value(self, cursor: Cursor) -> Value:
        kind = cursor.kind
        with at(cursor):
            method = self._cast if kind in CASTS else getattr(self, f"_{kind.name.lower()}", None)
            if method is None:
                return self._constant(cursor)
            return method(cursor)

    def converted(self, cursor: Cursor, target: ClangType) -> Value:
        with at(cursor):
            source, target = canonical(type_of(cursor)), canonical(target)
            if scalar_name(source) and scalar_name(target) not in ("", "void", "bool"):
                is_literal = cursor.kind in (
                    CursorKind.INTEGER_LITERAL,
                    CursorKind.FLOATING_LITERAL,
                )
                if is_literal and scalar_name(target) in ("float", "double", "long", "ulong"):
                    number = evaluate(cursor) or 0
                    if isinstance(number, int) and number < 1 << 24:
                        return Value(types.literal(number, target))
            return self.convert(self.value(cursor), source, target)

    def convert(
        self, value: Value, source: ClangType, target: ClangType, *, keeps_bits: bool = False
    ) -> Value:
        if source.kind == target.kind == TypeKind.POINTER and not keeps_bits:
            value = self._within_family(value, source.get_pointee(), target.get_pointee())
        if source.kind in ARRAYS and target.kind not in ARRAYS:
            value = Value(
                value.text,
                (value.home or self.scope.private, *value.spaces),
                None,
                value.is_primary,
            )
            is_exact = is_pointer(target) and _same(source.element_type, target.get_pointee())
            if is_exact:
                return value
        elif _same(source, target) or (types.is_record(source) and source.kind == target.kind):
            if types.is_record(source) and not types.is_same_record(source, target):
                for base, _ in path_to_base(source, target) or ():
                    value = self.member(
                        value if value.home else self.address_of(value, source).dereferenced(), base
                    )
            return value
        if types.is_record(source) and target.kind != TypeKind.VOID:
            raise Unsupported("an implied conversion inside braces")
        if target.kind == TypeKind.BOOL:
            tested(value.spaces)
            return Value(f"({value.tight} != 0)")
        spaces = self.types.new_spaces(target)
        if spaces and value.spaces:
            # `void *` has one level, and says nothing of those below it.
            unite(spaces, value.spaces)
        elif spaces and value.text != "0":
            self.scope.function.follows_pointers = True
            for address in self._addresses:
                unite(spaces, (address,))
        elif value.spaces and target.kind != TypeKind.VOID:
            self._addresses.append(value.spaces[0])
        return Value(
            f"({self.types.declare(target, '', spaces)}){value.tight}", spaces, None, False
        )

    def address(self, cursor: Cursor) -> Value:
        """A pointer to what a reference would bind to, which may be a new temporary."""
        with at(cursor):
            operands, kind = operands_of(cursor), cursor.kind
            is_wrapper = kind in (CursorKind.PAREN_EXPR, CursorKind.UNEXPOSED_EXPR) or kind in CASTS
            if is_wrapper and operands and _same(type_of(operands[-1]), type_of(cursor)):
                # `float(x)` reads `x`, and a cast to a reference does not.
                if kind not in CASTS or is_object(operands[-1]) or not scalar_name(cursor.type):
                    return self.address(operands[-1])
                if is_read(operands[-1]):
                    return self.address_of(self.value(cursor)._replace(home=None), cursor.type)
            elif kind == CursorKind.CONDITIONAL_OPERATOR:
                # What is read stands inside a conversion, and makes the result a mere value.
                if not scalar_name(cursor.type) or all(is_object(each) for each in operands[1:]):
                    condition = self.value(operands[0])
                    first, second = map(self.address, operands[1:])
                    choice = self._choice(
                        condition, first, second, type_of(cursor), is_address=True
                    )
                    return Value(choice.tight, choice.spaces)
            elif changes_its_first_operand(cursor):
                target = self.address(operands[0])
                return Value(
                    f"({self.value(cursor).text}, {_repeatable(target.text)})", target.spaces
                )
            elif is_comma(cursor):
                first, last = self.value(operands[0]), self.address(operands[1])
                return Value(f"({first.text}, {last.text})", last.spaces)
            elif is_default_assignment(cursor):
                return self.calls.assigned_address(cursor)
            value = (
                self.object(cursor) if kind == CursorKind.MEMBER_REF_EXPR else self.value(cursor)
            )
            return self.address_of(value, type_of(cursor))

    def object(self, cursor: Cursor) -> Value:
        """What is to be changed. C++ has more kinds of such expression than C."""
        inner = unwrapped(cursor)
        if not is_only_a_value_in_c(inner):
            return self.value(cursor)
        if inner.kind == CursorKind.MEMBER_REF_EXPR:
            return self.member(self.object(operands_of(inner)[0]), inner.referenced)
        return self.address(inner).dereferenced()

    def after_owner(self, access: Cursor, value: Value, declared: ClangType) -> Value:
        """In `next().limit`, the member is static and the call still takes place."""
        owners = operands_of(access) if access.kind == CursorKind.MEMBER_REF_EXPR else []
        if not owners or not any(map(has_effect, owners[0].walk_preorder())):
            return value
        effect = self.value(owners[0]).text
        if value.home is None:
            return Value(f"({effect}, {value.text})", value.spaces)
        pointer = self.address_of(value, declared)
        return Value(f"({effect}, {pointer.text})", pointer.spaces).dereferenced()

    def address_of(self, value: Value, clang_type: ClangType) -> Value:
        if value.home is not None:
            return Value(f"&{value.tight}", (value.home, *value.spaces), None, False)
        copy = self.scope.temporary(clang_type, value.spaces)
        return Value(
            f"({copy.text} = {value.text}, &{copy.text})", (self.scope.private, *value.spaces)
        )

    def _constant(self, cursor: Cursor) -> Value:
        if scalar_name(cursor.type) and (number := evaluate(cursor)) is not None:
            return Value(types.literal(number, cursor.type))
        raise Unsupported(_CONSTRUCTS.get(cursor.kind.name, "this kind of expression"))

    def _string_literal(self, cursor: Cursor) -> Value:
        return Value(
            cursor.spelling.removeprefix("u8"), (), self.scope.program.inference.new("constant")
        )

    def _cxx_null_ptr_literal_expr(self, cursor: Cursor) -> Value:
        return Value("0")

    _gnu_null_expr = _cxx_null_ptr_literal_expr

    def _cxx_this_expr(self, cursor: Cursor) -> Value:
        return self._this().pointer

    def _this(self) -> This:
        if self.scope.this is None:
            raise Unsupported("a default value that uses another member")
        return self.scope.this

    def implied_this(self, member: Cursor) -> Value:
        """libclang hides it, and with it any conversion to the base that has the member."""
        (pointer, record), owner = self._this(), member.semantic_parent
        # The members of a struct or union with no name count as those of the one around it.
        while (path := path_to_base(record, owner.type)) is None:
            owner = owner.semantic_parent
        part = pointer.dereferenced()
        for base, _ in path:
            part = self.member(part, base)
        return self.address_of(part, owner.type) if path else pointer

    def _paren_expr(self, cursor: Cursor) -> Value:
        inner = self.value(operands_of(cursor)[0])
        return inner._replace(text=inner.tight, is_primary=True)

    def _unexposed_expr(self, cursor: Cursor) -> Value:
        """Nearly always a conversion. With no operand, it is a type's zero."""
        operands = operands_of(cursor)
        if len(operands) == 1:
            return self.converted(operands[0], type_of(cursor))
        if not operands and not scalar_name(cursor.type):
            return self.objects.zero(type_of(cursor))
        return self._constant(cursor)

    def _cast(self, cursor: Cursor) -> Value:
        operand, target = operands_of(cursor)[-1], canonical(type_of(cursor))
        value, source = self.value(operand), canonical(type_of(operand))
        # A number that is read stands inside a conversion, so a bare one is cast to a reference.
        is_bare = unwrapped(operand).kind != CursorKind.UNEXPOSED_EXPR
        is_object = value.home is not None and (is_bare or types.is_record(source))
        keeps_bits = cursor.kind == CursorKind.CXX_REINTERPRET_CAST_EXPR
        if is_object and target.kind != TypeKind.VOID and not _same(source, target):
            pointer = self.address_of(value, source)
            pointer = pointer if keeps_bits else self._within_family(pointer, source, target)
            spaces = (pointer.spaces[0], *self.types.new_spaces(target))
            unite(spaces, pointer.spaces)
            cast = f"({self.types.pointer_to(type_of(cursor), '', spaces)}){pointer.text}"
            return Value(cast, spaces, None, False).dereferenced()
        value = self.convert(value, source, target, keeps_bits=keeps_bits)
        return value._replace(text=value.tight, is_primary=True)

    def _decl_ref_expr(self, cursor: Cursor) -> Value:
        # A template's parameter holds its argument.
        if not cursor.spelling and (operands := operands_of(cursor)):
            return self.value(operands[-1])
        return self._named(cursor, cursor.referenced)

    def _named(self, cursor: Cursor, declaration: Cursor) -> Value:
        if identity(declaration) not in self.scope.variables:
            if ids := _id_function(declaration):
                axes = ", ".join(f"(uint){ids}({axis})" for axis in range(3))
                return Value(f"(({self.types.declare(type_of(cursor), '', ())}){{ {axes} }})")
            if scalar_name(cursor.type) and (number := evaluate(cursor)) is not None:
                return Value(types.literal(number, cursor.type))
        if declaration.kind not in (CursorKind.VAR_DECL, CursorKind.PARM_DECL):
            is_function = canonical(declaration.type).kind == TypeKind.FUNCTIONPROTO
            other = "a structured binding, or a variable template that is no constant number,"
            raise Unsupported("a pointer to a function" if is_function else other)
        return self.scope.find(declaration)

    def _member_ref_expr(self, cursor: Cursor) -> Value:
        member, operands = cursor.referenced, operands_of(cursor)
        if member.kind != CursorKind.FIELD_DECL:
            return self.after_owner(cursor, self._named(cursor, member), type_of(cursor))
        is_named = operands and operands[0].kind == CursorKind.DECL_REF_EXPR
        if is_named and operands[0].spelling and (ids := _id_function(operands[0].referenced)):
            return Value(f"(uint){ids}({'xyz'.index(member.spelling)})", is_primary=False)
        if canonical(member.type).kind in ARRAYS and is_only_a_value_in_c(cursor):
            return self.object(cursor)
        owner = self.value(operands[0]) if operands else self.implied_this(member)
        if not operands or is_pointer(type_of(operands[0])):
            owner = owner.dereferenced()
        value = self.member(owner, member)
        return value.dereferenced() if canonical(member.type).kind in types.REFERENCES else value

    def member(self, owner: Value, member: Cursor) -> Value:
        if is_base(member) and is_empty(member.type):
            assert owner.home
            pointer = self.types.pointer_to(member.type, "", (owner.home,))
            return Value(f"(*({pointer})&{owner.tight})", (), owner.home)
        if not (name := name_of(member)):
            return owner
        return Value(f"{owner.tight}.{name}", self.types.member_spaces(member), owner.home)

    def _within_family(self, pointer: Value, source: ClangType, target: ClangType) -> Value:
        """Moves a pointer by as much as a base lies into its class, whichever is the target."""
        if not types.is_record(source) or not types.is_record(target):
            return pointer
        up, down = path_to_base(source, target), path_to_base(target, source)
        if not (by := sum(each for _, each in up or ()) - sum(each for _, each in down or ())):
            return pointer
        moved = f"({pointer.spaces[0]}char *){pointer.tight} + {by}"
        return Value(f"({_repeatable(pointer.tight)} ? {moved} : 0)", pointer.spaces)

    def _array_subscript_expr(self, cursor: Cursor) -> Value:
        base, index = map(self.value, operands_of(cursor))
        base, index = (base, index) if base.spaces else (index, base)
        # A fault is reported at the line of its subscript.
        place = users_location(cursor.extent.start)
        start = resume_at(place) if place and place.line > self.statement_line else ""
        return Value(f"{base.tight}[{start}{index.text}]", base.spaces[1:], base.spaces[0])

    def _unary_operator(self, cursor: Cursor) -> Value:
        operator, (operand,) = unary_operator(cursor), operands_of(cursor)
        if operator == "&":
            return self.address(operand)
        value = self.object(operand) if operator in STEPS else self.value(operand)
        if operator == "*":
            return value.dereferenced()
        if operator.startswith("p"):
            return Value(f"{value.tight}{operator[1:]}", value.spaces, None, False)
        return Value(f"{operator}{value.tight}", value.spaces, None, False)

    def _binary_operator(self, cursor: Cursor) -> Value:
        operator, operands = cursor.spelling, operands_of(cursor)
        if operator in (".*", "->*", "<=>"):
            raise Unsupported(f"the operator {operator}")
        is_assignment = changes_its_first_operand(cursor)
        left = self.object(operands[0]) if is_assignment else self.value(operands[0])
        right = self.value(operands[1])
        if operator == ",":
            return Value(f"({left.text}, {right.text})", right.spaces)
        unite(left.spaces, right.spaces)
        if operator in ("==", "!=") and any(map(is_null, operands)):
            tested(left.spaces)
        spaces = (left.spaces or right.spaces) if is_pointer(type_of(cursor)) else ()
        if (
            cursor.kind == CursorKind.COMPOUND_ASSIGNMENT_OPERATOR
            and scalar_name(cursor.type) == "bool"
        ):
            operation = f"{_repeatable(left.text)} {operator[:-1]} {right.tight}"
            return Value(f"{left.text} = ({operation}) != 0", (), None, False)
        return Value(f"{left.text} {operator} {right.text}", spaces, None, False)

    _compound_assignment_operator = _binary_operator

    def _conditional_operator(self, cursor: Cursor) -> Value:
        condition, first, second = map(self.value, operands_of(cursor))
        declared = canonical(type_of(cursor))
        if declared.kind not in ARRAYS:
            return self._choice(
                condition, first, second, declared if is_pointer(declared) else None
            )
        first, second = (self.address_of(each, declared) for each in (first, second))
        return self._choice(condition, first, second, declared, is_address=True).dereferenced()

    def _choice(
        self,
        condition: Value,
        first: Value,
        second: Value,
        declared: ClangType,
        *,
        is_address: bool = False,
    ) -> Value:
        """Pointers to a `declared`, or of that type, may be to different spaces."""
        spaces: Spaces = ()
        texts = [first.text, second.tight]
        if declared is not None:
            spaces = (
                *[self.scope.program.inference.new()] * is_address,
                *self.types.new_spaces(declared),
            )
            spell = self.types.pointer_to if is_address else self.types.declare
            texts = [f"({spell(declared, '', spaces)}){each.tight}" for each in (first, second)]
            unite(spaces, first.spaces)
            unite(spaces, second.spaces)
        return Value(f"{condition.text} ? {texts[0]} : {texts[1]}", spaces, None, False)

    def _call_expr(self, cursor: Cursor) -> Value:
        return self.calls.call(cursor)

    def _stmtexpr(self, cursor: Cursor) -> Value:
        return self.block_value(next(cursor.get_children()))

    def _lambda_expr(self, cursor: Cursor) -> Value:
        return closure(self, cursor)

    def _init_list_expr(self, cursor: Cursor) -> Value:
        return self.objects.from_list(cursor, type_of(cursor))

    def _compound_literal_expr(self, cursor: Cursor) -> Value:
        return self.objects.from_list(operands_of(cursor)[-1], type_of(cursor))


def _id_function(declaration: Cursor) -> str:
    is_cudas = declaration.spelling in CUDA_IDS and declaration.location.is_in_system_header
    return CUDA_IDS[declaration.spelling] if is_cudas else ""


def _same(first: ClangType, second: ClangType) -> bool:
    """Apart from their own qualifiers, and a `const` on what they point to."""
    first, second = canonical(first), canonical(second)
    if first.kind == second.kind == TypeKind.POINTER:
        first, second = first.get_pointee(), second.get_pointee()
        is_plain = types.depth_of(first) == 0 and canonical(first).kind not in ARRAYS
        return bool(first == second) or (
            is_plain
            and first.is_volatile_qualified() == second.is_volatile_qualified()
            and first.is_const_qualified() <= second.is_const_qualified()
            and _same(first, second)
        )
    if first.kind in ARRAYS and second.kind in ARRAYS:
        return _same(first.element_type, second.element_type)
    if name := scalar_name(first):
        return name == scalar_name(second)
    return bool(first == second) or types.is_same_record(first, second)


def _repeatable(text: str) -> str:
    if _EFFECT.search(text):
        raise Unsupported("a second effect within this assignment")
    return text
