"""Prints lowered kernels as a file of OpenCL C, and describes their signatures."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from openclc_py.diagnostics import Location
from openclc_py.model import Interface, Signature
from openclc_py.parser.opencl_names import unused
from openclc_py.parser.python import code
from openclc_py.parser.python.c_expressions import ExpressionPrinter
from openclc_py.parser.python.c_types import Types, identifier
from openclc_py.parser.python.code import Allocate, Assign, Block, Const, If, Jump, Loop, Var
from openclc_py.parser.python.kinds import ArrayKind
from openclc_py.parser.python.lowering import Lowered
from openclc_py.parser.python.proofs import Claims
from openclc_py.parser.tokens import resume_at
from openclc_py.runtime.dtypes import SCALARS
from openclc_py.runtime.table import Kernel, Param, Table

_Line = tuple[Location | None, str]
_AS_WRITTEN = "#pragma OPENCL FP_CONTRACT OFF"


class Translation(NamedTuple):
    lines: list[_Line]
    interface: Interface
    users_names: dict[str, tuple[str, ...]]
    """Of each kernel, and then of its parameters."""

    @property
    def text(self) -> str:
        """For the compiler, which then counts the user's lines."""
        return (
            "".join(
                f"{resume_at(at._replace(column=1)) if at else chr(10)}{text}"
                for at, text in self.lines
            )
            + "\n"
        )

    @property
    def readable(self) -> str:
        return re.sub(r'(?m)^# \d+ ".*\n', "", "".join(f"{text}\n" for _, text in self.lines))

    def with_users_names(self, table: Table) -> Table:
        kernels = []
        for kernel in table.kernels:
            name, *names = self.users_names[kernel.name]
            params = [p._replace(name=n) for p, n in zip(kernel.params, names, strict=False)]
            kernels.append(
                kernel._replace(name=name, params=(*params, *kernel.params[len(names) :]))
            )
        return table._replace(kernels=tuple(kernels))


def translate(kernels: Sequence[tuple[Lowered, Claims]]) -> Translation:
    sources = [*dict.fromkeys(text for lowered, _ in kernels for text in lowered.c_sources)]
    types, helpers = Types(re.findall(r"\w+", " ".join(sources))), dict[str, str]()
    lines: list[_Line] = []
    signatures, users_names = {}, {}
    for lowered, claims in kernels:
        name = unused(identifier(lowered.name), types.taken)
        printer = _KernelPrinter(lowered, types, ExpressionPrinter(types, claims, helpers))
        signatures[name] = Signature(Kernel(name, printer.params), (), lowered.at, True, "")
        users_names[name] = lowered.name, *(variable.name for variable, _ in lowered.params)
        lines += printer.lines(name)
    head = [*sources, _AS_WRITTEN, *types.definitions, *helpers.values()]
    interface = Interface(signatures, types.structs, {}, {}, {}, {})
    return Translation([*((None, text) for text in head), *lines], interface, users_names)


class _KernelPrinter:
    def __init__(self, lowered: Lowered, types: Types, printer: ExpressionPrinter) -> None:
        self.lowered = lowered
        self.types = types
        self.printer = printer
        self.declared: set[Var] = set()
        self.arrays = [
            each for each in code.statements_in(lowered.body) if isinstance(each, Allocate)
        ]
        # Types get their names before any variable can take one.
        for variable in [
            *(each for each, _ in lowered.params),
            *(each.variable for each in self.arrays),
        ]:
            printer.type_of(variable)
        printer.taken |= types.taken
        own = [self._param(variable, kind) for variable, kind in lowered.params]
        lengths = [
            self._value(v)._replace(length_of=(position, axis))
            for v, position, axis in lowered.lengths
        ]
        self.params = (*own, *lengths)

    def _param(self, variable: Var, kind: object) -> Param:
        if not isinstance(kind, ArrayKind):
            return self._value(variable)
        layout = (
            self.types.name_of(kind.dtype),
            kind.dtype.itemsize,
            self.types.alignment(kind.dtype),
        )
        return Param(self.printer.name_of(variable), "global", *layout, True, dimensions=kind.ndim)

    def _value(self, variable: Var) -> Param:
        name = self.printer.type_of(variable)
        dtype = SCALARS.get(name, variable.type)
        return Param(
            self.printer.name_of(variable),
            "value",
            name,
            dtype.itemsize,
            self.types.alignment(dtype),
        )

    def lines(self, name: str) -> Iterator[_Line]:
        printer, at = self.printer, self.lowered.at
        variables = [
            *(each for each, _ in self.lowered.params),
            *(each.variable for each in self.lowered.lengths),
        ]
        listed = ", ".join(re.sub("^bool", "uchar", self._declared(each)) for each in variables)
        yield from ((each.at, self._array(each)) for each in self.arrays if each.values)
        yield at, f"kernel void {name}({listed or 'void'})"
        yield at, "{"
        yield from (
            (each.at, f"    {self._array(each)}") for each in self.arrays if not each.values
        )
        yield from self._block(self.lowered.body)
        yield at, "}"
        self.types.taken |= {printer.name_of(each.variable) for each in self.arrays if each.values}

    def _declared(self, variable: Var) -> str:
        self.declared.add(variable.storage)
        return f"{self.printer.type_of(variable)} {self.printer.name_of(variable)}".replace(
            "* ", "*"
        )

    def _array(self, array: Allocate) -> str:
        space, dtype = array.variable.type
        values = f" = {{{', '.join(map(self.printer.text, array.values))}}}" * bool(array.values)
        declared = f"{self.types.in_memory(dtype)} {self.printer.name_of(array.variable)}"
        return f"{space} {declared}[{array.length}]{values};".removeprefix("private ")

    def _block(self, block: Block) -> list[_Line]:
        return [(at, f"    {text}") for each in block for at, text in self._statement(each)]

    def _statement(self, statement: code.Statement) -> Iterator[_Line]:
        at, printer = statement.at, self.printer
        match statement:
            case Assign(variable, value):
                is_new = variable.storage not in self.declared
                target = self._declared(variable) if is_new else printer.name_of(variable)
                if value is not None:
                    yield at, f"{target} = {printer.text(value)};"
                elif is_new:
                    yield at, f"{target};"
            case code.Store(place, value):
                yield at, f"{printer.place(place)} = {printer.text(value)};"
            case code.Evaluate(value):
                yield at, f"{printer.text(value)};"
            case Jump(word, copies):
                yield from (line for each in copies for line in self._statement(each))
                yield at, f"{word};"
            case If():
                yield from self._branch(statement)
            case Loop():
                yield at, f"{self._header(statement)} {{"
                yield from self._block(statement.body)
                yield at, "}"

    def _branch(self, statement: If) -> Iterator[_Line]:
        at, condition = statement.at, self.printer.settled(statement.condition)
        if isinstance(condition, Const) and not condition.value and not statement.otherwise:
            return
        then, otherwise = self._block(statement.then), self._block(statement.otherwise)
        if not then:
            condition, then, otherwise = code.negated(condition), otherwise, then
        if then:
            yield from ((at, f"if ({self.printer.text(condition)}) {{"), *then)
            yield from ((at, "} else {"), *otherwise) if otherwise else ()
            yield at, "}"

    def _header(self, loop: Loop) -> str:
        text = self.printer.text
        if loop.counter is None:
            return f"while ({text(loop.condition)})"
        variable, start, _, step = loop.counter
        name = self.printer.name_of(variable)
        onward = {"1": f"{name}++", "-1": f"{name}--"}.get(text(step), f"{name} += {text(step)}")
        return f"for ({self._declared(variable)} = {text(start)}; {text(loop.condition)}; {onward})"
