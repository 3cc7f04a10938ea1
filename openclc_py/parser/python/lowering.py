"""Lowers a kernel for one set of argument types, with every helper inlined."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from types import FunctionType
from typing import Any, NamedTuple

from openclc_py.deferred import signature_of
from openclc_py.diagnostics import Diagnostic, Location
from openclc_py.parser.python import code
from openclc_py.parser.python.arithmetic import Arithmetic
from openclc_py.parser.python.arrays import Arrays, Element
from openclc_py.parser.python.builder import Builder, Unreachable
from openclc_py.parser.python.c_types import unsupported_part
from openclc_py.parser.python.calls import Calls
from openclc_py.parser.python.code import Block, Place, Pointer, Var
from openclc_py.parser.python.control import RESULT
from openclc_py.parser.python.expressions import Expressions
from openclc_py.parser.python.functions import Captures, Definition, read_definition
from openclc_py.parser.python.kinds import ArrayKind, Kind, TupleKind
from openclc_py.parser.python.scalars import INT, Scalar
from openclc_py.parser.python.statements import Statements
from openclc_py.parser.python.values import NONE, UNBOUND, Complex, Group, Known, Value

_MOST_CALLS = 5000


class Length(NamedTuple):
    variable: Var
    position: int
    axis: int


class Lowered(NamedTuple):
    name: str
    at: Location
    params: list[tuple[Var, Kind]]
    """One for each array, number and record among the arguments."""
    lengths: list[Length]
    body: Block
    c_sources: list[str]
    is_current: Callable[[], bool]


class Lowering:
    def __init__(
        self,
        lines_of: Callable[[FunctionType], list[str]],
        *,
        is_checked: bool,
        has_double: bool,
        fuses: bool,
    ) -> None:
        """`lines_of` gives those of a function's file."""
        self.lines_of = lines_of
        self.fuses = fuses
        self.builder = Builder(Location("", 0, 0), is_checked=is_checked, has_double=has_double)
        self.arithmetic = Arithmetic(self.builder)
        self.arrays = Arrays(self.arithmetic)
        self.calls = Calls(self)
        self.captures = Captures()
        self.c_sources: dict[tuple[int, int], str] = {}
        self._params: list[tuple[Var, Kind]] = []
        self._lengths: list[Length] = []
        self._helpers: dict[FunctionType, Definition] = {}
        self._active: list[list[object]] = []
        self._call_count = 0

    def kernel(self, function: FunctionType, kinds: dict[str, Kind]) -> Lowered:
        definition = read_definition(function, self.lines_of(function), is_helper=False)
        frame, self._active = Statements(self, definition), [[function]]
        self.captures.attribute(function, "__code__")
        with frame.at(definition.node):
            at = self.builder.at
            frame.variables.bindings = {
                name: self._parameter(name, kind) for name, kind in kinds.items()
            }
            with suppress(Unreachable):
                frame.run(definition.body)
        sources = [text for _, text in sorted(self.c_sources.items())]
        described = self._params, self._lengths, self.builder.block, sources
        return Lowered(function.__name__, at, *described, self.captures.test())

    def captures_of(self, frame: Expressions) -> Captures:
        return Captures() if frame.is_hidden else self.captures

    def inline(
        self, function: Any, arguments: Sequence[Value], keywords: dict[str, Value]
    ) -> Value:
        builder, name = self.builder, function.__name__
        # A function that takes another may be entered again with a different one.
        call = [function, *(each for each in arguments if isinstance(each, Known))]
        if call in self._active:
            raise builder.refuse(f"{name}() is recursive, which a kernel cannot be; write a loop")
        self._call_count += 1
        if self._call_count > _MOST_CALLS:
            raise builder.refuse("this kernel makes too many calls to inline; use loops")
        if function not in self._helpers:
            self._helpers[function] = read_definition(
                function, self.lines_of(function), is_helper=True
            )
        frame = Statements(self, self._helpers[function])
        self._pass_arguments(frame, arguments, keywords)
        note = Diagnostic(f"{name}() is called here", builder.at, "note", builder.quote)
        notes, builder.notes = builder.notes, [*builder.notes, *[note] * (not frame.is_hidden)]
        self._active.append(call)
        try:
            frame.run(frame.definition.body)
        finally:
            self._active.pop()
            builder.notes = notes
        result = frame.variables.bindings.get(RESULT, UNBOUND)
        return NONE if result is UNBOUND else frame.usable(result, f"the result of {name}()")

    def _pass_arguments(
        self, frame: Statements, arguments: Sequence[Value], keywords: dict[str, Value]
    ) -> None:
        function = frame.definition.function
        signature = signature_of(function)
        try:
            given = signature.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise self.builder.refuse(f"{function.__name__}(): {error}") from None
        captures = self.captures_of(frame)
        captures.attribute(function, "__code__")
        if len(given) < len(signature.parameters):
            captures.attribute(function, "__defaults__")
            for name in (defaults := captures.attribute(function, "__kwdefaults__") or {}):
                captures.item(defaults, name)
        for name, parameter in signature.parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                raise self.builder.refuse(
                    f"{function.__name__}() takes **{name}; name each parameter"
                )
            if parameter.kind is parameter.VAR_POSITIONAL:
                value: Value = Group(tuple(given.get(name, ())))
            else:
                value = (
                    given[name]
                    if name in given
                    else frame.captured(parameter.default, f"the default of '{name}'")
                )
            frame.variables.bind(name, value)

    def _parameter(self, name: str, kind: Kind) -> Value:
        if kind is None:
            return NONE
        if isinstance(kind, TupleKind):
            labels: Sequence[object] = kind.names or range(len(kind.items))
            items = (
                self._parameter(f"{name}_{label}", each)
                for label, each in zip(labels, kind.items, strict=True)
            )
            return Group(tuple(items), kind.names)
        kind = self.builder.supported(kind) if isinstance(kind, Scalar) else kind
        if problem := unsupported_part(kind.dtype, has_double=self.builder.has_double):
            raise self.builder.refuse(f"argument '{name}': {problem}")
        position = len(self._params)
        if isinstance(kind, ArrayKind):
            variable = Var(name, Pointer("global", kind.dtype), is_input=True)
            self._params.append((variable, kind))
            labels = {1: ["length"], 2: ["rows", "columns"]}.get(kind.ndim) or [
                f"shape{axis}" for axis in range(kind.ndim)
            ]
            shape = [Var(f"{name}_{label}", INT, is_input=True) for label in labels]
            self._lengths += [Length(each, position, axis) for axis, each in enumerate(shape)]
            return self.arrays.contiguous(Place(variable), kind.dtype, shape)
        variable = Var(name, kind.dtype if kind.kind in "cV" else kind, is_input=True)
        self._params.append((variable, kind))
        if kind.kind == "c":
            return Complex(
                *(code.Load(Place(variable, (part,)), kind.part) for part in ("real", "imag"))
            )
        return (
            self.arrays.read(Element(Place(variable), kind.dtype)) if kind.kind == "V" else variable
        )
