"""Translates kernels, and all that they reach, to one Slang source."""

import re
from typing import NamedTuple

from pycparser import c_ast

from openclc_py.emit.render import render
from openclc_py.emit.shaders.memory import ARGUMENTS, GLOBAL, LOCAL, STACK, Address
from openclc_py.emit.shaders.places import Place, Places, Stored, Variable, declared
from openclc_py.emit.shaders.statements import JUMP, SlangPrinter
from openclc_py.emit.shaders.tables import Tables
from openclc_py.emit.shaders.writer import plain
from openclc_py.parser.nodes import Node, innermost
from openclc_py.parser.settled.layouts import Layout, Layouts
from openclc_py.parser.settled.typer import Callee, WholeTyper
from openclc_py.parser.settled.unsupported import Unsupported

_PRIMITIVE, _MISSING = "oclc_slang_", "oclc_lacks_"
LOCAL_ALIGNMENT = 128


class Target(NamedTuple):
    name: str
    """`vulkan` or `metal`."""
    push_constant_bytes: int = 0
    """Arguments that need more are in a uniform buffer."""
    is_exported: bool = False
    is_cpu: bool = False
    """Its division and roots are exact already, and its `fma` may round twice."""
    may_be_nvidia: bool = True
    """Its driver must then not see the idioms of unseen.py."""


class Argument(NamedTuple):
    name: str
    offset: int
    size: int


class EntryPoint(NamedTuple):
    name: str
    arguments: list[Argument]
    grid: int
    """Where the words that describe the grid start."""
    end: int
    local_bytes: int
    """Of its own `local` variables. A launch's come after these."""


class Shader(NamedTuple):
    source: str
    entries: list[EntryPoint]
    argument_bytes: int
    uses_push_constants: bool


class Program:
    def __init__(self, typer: WholeTyper, target: Target, *, is_exact: bool) -> None:
        self.typer = typer
        self.layouts = Layouts(typer)
        self.tables = Tables(self.layouts)
        self.target = target
        self.is_exact = is_exact
        self.has_constant_arguments = False
        self._names: dict[Node, str] = {}
        self._definitions: list[str] = []
        self._open: set[Node] = set()
        self._escaped: set[object] = set()
        self._fixed: dict[object, Stored] = {}
        self._sizes = {LOCAL: 0, STACK: 0}

    def shader(self, names: list[str]) -> Shader:
        kernels = [*map(self.typer.described, self.typer.source.functions_named(names))]
        self.has_constant_arguments = any(
            own.kind == "pointer" and own.type.space == "constant"
            for kernel in kernels
            for _, own in self._parameters(kernel)
        )
        bodies, entries = zip(*map(self._entry, kernels), strict=True)
        size = -(-max(each.end for each in entries) // 16) * 16
        code, is_pushed = "\n".join(self._definitions), size <= self.target.push_constant_bytes
        source = render(
            "shader.slang.j2",
            target=self.target,
            is_pushed=is_pushed,
            argument_bytes=size,
            local_words=max(self._sizes[LOCAL] // 4, 1),
            stack_words=max(self._sizes[STACK] // 4, 1),
            tables=self.tables.words,
            code=code,
            called=set(re.findall(r"(\w+)\(", code)),
            entries=zip(entries, bodies, strict=True),
        )
        return Shader(source, [*entries], size, is_pushed)

    def allowed(self, element: str) -> str:
        if element == "double" and self.target.name == "metal":
            raise Unsupported("double", "double")
        return element

    def allocated(
        self, key: object, own: Layout, name: str, places: Places, *, is_local: bool = False
    ) -> Place:
        """Nothing is recursive, so a variable whose address is kept can have a fixed one."""
        if not is_local and key not in self._escaped:
            if own.is_scalar:
                return Variable(places.writer.variable(own.element, name), own, key)
            return places.scratch(own, key, name)
        if key not in self._fixed:
            home, alignment = LOCAL if is_local else STACK, max(own.alignment, 4)
            start = -(-self._sizes[home] // alignment) * alignment
            self._sizes[home] = start + -(-own.size // 4) * 4
            self._fixed[key] = Stored(Address((home,), 4, offset=start), own)
        return self._fixed[key]

    def function(self, callee: Callee) -> str:
        name = callee.name
        if name.startswith(_PRIMITIVE):
            return name.removeprefix(_PRIMITIVE)
        if name.startswith(_MISSING):
            raise Unsupported(name.removeprefix(_MISSING).replace("_bit", "-bit").replace("_", " "))
        if not isinstance(callee.node, c_ast.FuncDef):
            raise Unsupported(name, name)
        try:
            return self._defined(callee)
        except Unsupported as error:
            error.words.append(name)
            raise

    def _parameters(self, function: Callee) -> list[tuple[Node, Layout]]:
        try:
            parameters = [(each, self.layouts.of(own)) for each, own in function.parameters]
            for _, own in parameters:
                self.allowed(own.element)
        except Unsupported as error:
            error.location = self.typer.source.location_of(function.node)
            raise
        return parameters

    def _defined(self, function: Callee) -> str:
        key, name = function.node, function.name
        if key in self._open:
            raise Unsupported(f"recursion, in {name}", name)
        if key not in self._names:
            self._open.add(key)
            self.typer.add(key)
            known = -1
            while known != len(self._escaped):
                known = len(self._escaped)
                head, body = self._translated(function)
            self._open.remove(key)
            self._names[key] = f"{plain(name)}_f{len(self._names)}"
            self._definitions.append(f"{head.format(self._names[key])}\n{{\n{body}}}\n")
        return self._names[key]

    def _translated(self, function: Callee) -> tuple[str, str]:
        own, result, listed = (
            SlangPrinter(self, self._escaped),
            self.layouts.of(function.result),
            [],
        )
        for parameter, kind in self._parameters(function):
            given, key = own.writer.fresh("given"), self.typer.symbols.get(parameter, parameter)
            listed.append(f"{declared(kind)} {given}")
            place = own.variables[key] = self.allocated(key, kind, parameter.name or "", own.places)
            source = (
                Variable(given, kind, None)
                if kind.is_scalar
                else Stored(Address((given,), 4), kind)
            )
            own.places.store(place, own.places.load(source))
        own.body(function.node.body, result)
        lines = [f"int {JUMP} = 0;", *own.writer.declarations, *own.writer.lines]
        # C lets a function end without its result, and Slang does not.
        lines += [f"{declared(result)} none = {{}}; return none;"] * (result.kind != "void")
        return f"{declared(result)} {{}}({', '.join(listed)})", "".join(
            f"    {line}\n" for line in lines
        )

    def _entry(self, kernel: Callee) -> tuple[list[str], EntryPoint]:
        # Kernels that share a file do not share their local memory.
        others, self._sizes[LOCAL] = self._sizes[LOCAL], 0
        name = self._defined(kernel)
        local_bytes = -(-self._sizes[LOCAL] // LOCAL_ALIGNMENT) * LOCAL_ALIGNMENT
        self._sizes[LOCAL] = max(others, local_bytes)
        own, arguments, passed, end = SlangPrinter(self, self._escaped), [], [], 0
        # A typedef can align its type further.
        stated = self.typer.source.cursor_at(innermost(kernel.node.decl)).get_arguments()
        for (parameter, given), cursor in zip(self._parameters(kernel), stated, strict=True):
            alignment = given.alignment if given.kind == "pointer" else cursor.type.get_align()
            start = -(-end // alignment) * alignment
            end = start + given.size
            arguments.append(Argument(parameter.name or "", start, given.size))
            value = own.places.load(Stored(Address((ARGUMENTS,), 4).moved(start), given))
            if isinstance(value, Address) and given.kind == "pointer" and GLOBAL not in value.homes:
                value = value.moved(local_bytes)
            passed.append(own.places.passed(value, given))
        grid = -(-end // 8) * 8
        lines = [*own.writer.declarations, *own.writer.lines, f"{name}({', '.join(passed)});"]
        end = grid + (12 if self.target.is_exported else 40)
        return lines, EntryPoint(kernel.name, arguments, grid, end, local_bytes)
