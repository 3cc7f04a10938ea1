"""Lowers one function, method, constructor or kernel."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from clang.cindex import CursorKind, TypeKind

from openclc_py.parser.cuda import types
from openclc_py.parser.cuda.calls import parameter_types, passed_type
from openclc_py.parser.cuda.expressions import at
from openclc_py.parser.cuda.lambdas import bind_captures, holds_lambda
from openclc_py.parser.cuda.members import is_base, is_lambda, members_of, name_of
from openclc_py.parser.cuda.model import Function, This, Value
from openclc_py.parser.cuda.scope import Scope
from openclc_py.parser.cuda.spaces import placeholder, set_by_host
from openclc_py.parser.cuda.statements import Statements
from openclc_py.parser.cuda.types import Unsupported, canonical
from openclc_py.parser.cursors import ClangType, Cursor, identity, initialiser_of
from openclc_py.parser.opencl_names import variable_name
from openclc_py.parser.tokens import resume_at

if TYPE_CHECKING:
    from openclc_py.parser.cuda.program import Program

_WITH_OBJECT = (CursorKind.CXX_METHOD, CursorKind.CONVERSION_FUNCTION, CursorKind.CONSTRUCTOR)


def lower_function(
    program: "Program", definition: Cursor, function: Function, *, is_kernel: bool
) -> None:
    """Fills in `function`."""
    scope = Scope(program, function, is_kernel=is_kernel)
    statements, declared = Statements(scope, definition), []
    first: list[str] = []
    if definition.kind in _WITH_OBJECT and not definition.is_static_method():
        this, record = (
            Value("oclc_this", (program.inference.new(),)),
            definition.semantic_parent.type,
        )
        scope.this = This(this, record)
        function.parameters.append(this.spaces)
        declared.append(program.types.pointer_to(record, this.text, this.spaces))
        if is_lambda(definition.semantic_parent):
            bind_captures(statements.expressions, definition.semantic_parent)
    result = passed_type(definition, definition.result_type)
    function.result = program.types.new_spaces(result)
    parameters = list(zip(definition.get_arguments(), parameter_types(definition), strict=True))
    values = []
    for position, (parameter, passed) in enumerate(parameters):
        with at(parameter):
            names = [each.spelling for each, _ in parameters]
            # The parameters of a pack all have its name.
            is_unique = parameter.spelling and names.count(parameter.spelling) == 1
            name = variable_name(parameter.spelling) if is_unique else f"argument{position + 1}"
            values.append(value := scope.add(parameter, passed, name, "global" * is_kernel))
            function.parameters.append(value.spaces)
            # A type that device code cannot have is refused here, at its parameter.
            program.types.declare(passed, name, value.spaces)
            if is_kernel:
                _settle_argument(scope, passed)
    children = list(definition.get_children())
    if definition.kind == CursorKind.CONSTRUCTOR:
        first += _member_steps(statements, definition, children)
    body = statements.statement(children[-1])
    for (parameter, passed), value in zip(parameters, values, strict=True):
        text = _parameter(scope, parameter, passed, value)
        # OpenCL C 1.2 lets no kernel take a pointer to a pointer.
        if is_kernel and len(value.spaces) > 1:
            first.append(f"{text} = (global void *){value.text}_addresses;")
            text = f"global ulong *{value.text}_addresses"
        declared.append(text)
    for _, capture in sorted(function.captures.items()) if is_kernel else function.captures.items():
        is_declared = is_kernel and capture.variable
        (first if is_declared else declared).append(
            capture.variable if is_declared else capture.parameter
        )
    head = f"{placeholder('n', 0)}({', '.join(declared) or 'void'})"
    head = program.types.declare(result, head, function.result)
    opening, _, rest = body.partition("{")
    start = " ".join(["{", *scope.temporaries, *first])
    place = resume_at(function.location._replace(column=1))
    function.text = f"{place}{'kernel' if is_kernel else 'static'} {head}{opening}{start}{rest}"


def _settle_argument(scope: Scope, passed: ClangType) -> None:
    """Whatever the host can hand over is in global memory."""
    passed = canonical(passed)
    if holds_lambda(passed):
        raise Unsupported("a lambda from host code")
    set_by_host(scope.types.spaces_within(passed, set()))
    scope.function.follows_pointers |= _leads_to_pointer(passed)


def _leads_to_pointer(passed: ClangType) -> bool:
    passed = types.element_of(passed)
    if passed.kind == TypeKind.RECORD:
        return any(_leads_to_pointer(member.type) for member in members_of(passed))
    return types.depth_of(passed) > 0 and types.holds_pointer(passed.get_pointee())


def _parameter(scope: Scope, parameter: Cursor, passed: ClangType, value: Value) -> str:
    name, passed = value.text, canonical(passed)
    # nvcc lets other threads change such memory across a barrier, and clang does not.
    if canonical(parameter.type).is_restrict_qualified() and passed.kind == TypeKind.POINTER:
        target = passed.get_pointee()
        if not target.is_volatile_qualified() and (
            target.is_const_qualified() or not scope.function.synchronises
        ):
            name = f"restrict {name}"
    return scope.types.declare(passed, name, value.spaces)


def _member_steps(
    statements: Statements, constructor: Cursor, children: list[Cursor]
) -> Iterator[str]:
    expressions, record = statements.expressions, constructor.semantic_parent.type
    assert statements.scope.this
    this = statements.scope.this.pointer.dereferenced()
    siblings = constructor.semantic_parent.get_children()
    if any(
        e.kind == CursorKind.USING_DECLARATION and e.location == constructor.location
        for e in siblings
    ):
        raise Unsupported("an inherited constructor")
    written = {}
    for named, value in pairwise(children):
        if value.kind.is_expression() and named.kind == CursorKind.MEMBER_REF:
            written[identity(named.referenced)] = value
        elif value.kind.is_expression() and not types.is_same_record(record, value.type):
            if named.kind != CursorKind.PARM_DECL and types.is_record(value.type):
                written[identity(canonical(value.type).get_declaration())] = value
        elif value.kind.is_expression() and named.kind.is_reference():
            # It hands over to another constructor.
            yield from (f"{step};" for step in expressions.objects.steps(this, record, value))
            return

    def steps(owner: ClangType) -> Iterator[str]:
        for member in members_of(owner):
            if not name_of(member):
                yield from steps(member.type)
                continue
            key = identity(canonical(member.type).get_declaration() if is_base(member) else member)
            value = written.get(key) or initialiser_of(member)
            yield from (
                f"{each};" for each in expressions.objects.member_steps(this, member, value)
            )

    yield from steps(record)
