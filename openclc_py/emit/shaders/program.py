"""Translates kernels, and all that they reach, to one Slang source."""

import re
from typing import NamedTuple

from clang import cindex
from clang.cindex import CursorKind

from openclc_py.emit.render import render
from openclc_py.emit.shaders import scalars
from openclc_py.emit.shaders.initialisers import parts_of
from openclc_py.emit.shaders.memory import ARGUMENTS, GLOBAL, LOCAL, STACK, TABLES, Address
from openclc_py.emit.shaders.places import Place, Places, Stored, Variable, declared
from openclc_py.emit.shaders.statements import JUMP, Statements
from openclc_py.emit.shaders.syntax import Node, Tree, Type, Unsupported
from openclc_py.emit.shaders.writer import plain
from openclc_py.parser import cursors
from openclc_py.parser.tokens import bytes_of
from openclc_py.parser.vocabulary import LIBRARY_FILE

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
    def __init__(
        self, unit: cindex.TranslationUnit, text: bytes, target: Target, *, is_exact: bool
    ) -> None:
        self.unit = unit
        self.tree = Tree(text)
        self.target = target
        self.is_exact = is_exact
        self.has_constant_arguments = False
        self._names: dict[object, str] = {}
        self._definitions: list[str] = []
        self._open: set[object] = set()
        self._escaped: set[object] = set()
        self._fixed: dict[object, Stored] = {}
        self._sizes = {LOCAL: 0, STACK: 0}
        self._tables = bytearray()

    def shader(self, names: list[str]) -> Shader:
        defined = (c for c in self.unit.cursor.get_children() if c.kind == CursorKind.FUNCTION_DECL)
        found = {
            c.spelling: Node(c, self.tree)
            for c in defined
            if c.spelling in names and c.is_definition()
        }
        self.has_constant_arguments = any(
            each.type.kind == "pointer" and each.type.target.space == "constant"
            for kernel in found.values()
            for each in self._parameters(kernel)
        )
        bodies, entries = zip(*(self._entry(found[name]) for name in names), strict=True)
        size = -(-max(each.end for each in entries) // 16) * 16
        code, is_pushed = "\n".join(self._definitions), size <= self.target.push_constant_bytes
        source = render(
            "shader.slang.j2",
            target=self.target,
            is_pushed=is_pushed,
            argument_bytes=size,
            local_words=max(self._sizes[LOCAL] // 4, 1),
            stack_words=max(self._sizes[STACK] // 4, 1),
            tables=memoryview(bytes(self._tables) + bytes(-len(self._tables) % 4 + 4)).cast("I"),
            code=code,
            called=set(re.findall(r"(\w+)\(", code)),
            entries=zip(entries, bodies, strict=True),
        )
        return Shader(source, [*entries], size, is_pushed)

    def allowed(self, element: str) -> str:
        if element == "double" and self.target.name == "metal":
            raise Unsupported("double", "double")
        return element

    def is_users(self, node: Node) -> bool:
        return node.location.file != LIBRARY_FILE

    def allocated(
        self, key: object, own: Type, name: str, places: Places, *, is_aggregate: bool = False
    ) -> Place:
        """Nothing is recursive, so a variable whose address is kept can have a fixed one."""
        if own.space != "local" and key not in self._escaped:
            if own.is_scalar and not is_aggregate:
                return Variable(places.writer.variable(own.element, name), own, key)
            return places.scratch(own, key, name)
        if key not in self._fixed:
            home, alignment = LOCAL if own.space == "local" else STACK, max(own.alignment, 4)
            start = -(-self._sizes[home] // alignment) * alignment
            self._sizes[home] = start + -(-own.size // 4) * 4
            self._fixed[key] = Stored(Address((home,), 4, offset=start), own)
        return self._fixed[key]

    def table_of(self, node: Node) -> Stored:
        """For a `constant` variable or a string."""
        is_text = node.kind == CursorKind.STRING_LITERAL
        key, own = node.span if is_text else cursors.identity(node.cursor), node.type
        if not is_text and own.space != "constant":
            raise Unsupported(
                f"the variable {node.cursor.spelling}, which outlives a launch",
                node.cursor.spelling,
            )
        if key not in self._fixed:
            data = self._bytes_of(
                own, node if is_text else Node(cursors.initialiser_of(node.cursor), self.tree)
            )
            self._tables += bytes(-len(self._tables) % max(own.alignment, 4))
            self._fixed[key] = Stored(Address((TABLES,), 4, offset=len(self._tables)), own)
            self._tables += data
        return self._fixed[key]

    def _bytes_of(self, whole: Type, initialiser: Node) -> bytes:
        data = bytearray(whole.size)
        for offset, own, item in parts_of(whole, initialiser):
            part = self._constant_bytes(own, item)[: own.size]
            data[offset : offset + len(part)] = part
        return bytes(data)

    def _constant_bytes(self, own: Type, item: Node) -> bytes:
        if item.kind == CursorKind.STRING_LITERAL:
            return bytes_of(item.cursor.spelling.removeprefix("u8"))
        if (
            own.kind != "pointer"
            and item.type.kind == "number"
            and (value := cursors.evaluate(item.cursor)) is not None
        ):
            return scalars.to_bytes(value, own.element) * own.count
        if own.kind == "vector" and item.kind == CursorKind.INIT_LIST_EXPR:
            parts = (
                self._constant_bytes(each.type if each.type.count > 1 else own.target, each)
                for each in item.operands
            )
            return b"".join(
                part[: each.type.count * own.target.size]
                for part, each in zip(parts, item.operands, strict=True)
            )
        if item.kind == CursorKind.COMPOUND_LITERAL_EXPR:
            return self._bytes_of(own, item.operands[-1])
        if (
            item.kind
            in (CursorKind.PAREN_EXPR, CursorKind.UNEXPOSED_EXPR, CursorKind.CSTYLE_CAST_EXPR)
            and own.kind != "pointer"
        ):
            return self._constant_bytes(own, item.operands[-1])
        raise Unsupported(f"the constant {item.text[:40]}", "constant")

    def function(self, call: Node) -> str:
        name = call.cursor.spelling
        if name.startswith(_PRIMITIVE):
            return str(name.removeprefix(_PRIMITIVE))
        if name.startswith(_MISSING):
            raise Unsupported(name.removeprefix(_MISSING).replace("_bit", "-bit").replace("_", " "))
        if not (definition := call.declaration and call.declaration.get_definition()):
            raise Unsupported(name, name)
        try:
            return self._defined(Node(definition, self.tree))
        except Unsupported as error:
            error.words.append(name)
            raise

    def _parameters(self, function: Node) -> list[Node]:
        try:
            parameters = [Node(each, self.tree) for each in function.cursor.get_arguments()]
            for each in parameters:
                self.allowed(each.type.element)
        except Unsupported as error:
            error.location = function.location if self.is_users(function) else None
            raise
        return parameters

    def _defined(self, function: Node) -> str:
        key, name = cursors.identity(function.cursor), function.cursor.spelling
        if key in self._open:
            raise Unsupported(f"recursion, in {name}", name)
        if key not in self._names:
            self._open.add(key)
            known = -1
            while known != len(self._escaped):
                known = len(self._escaped)
                head, body = self._translated(function)
            self._open.remove(key)
            self._names[key] = f"{plain(name)}_f{len(self._names)}"
            self._definitions.append(f"{head.format(self._names[key])}\n{{\n{body}}}\n")
        return self._names[key]

    def _translated(self, function: Node) -> tuple[str, str]:
        own, result = (
            Statements(self, self._escaped),
            self.tree.type_for(function.cursor.result_type),
        )
        listed = []
        for parameter in self._parameters(function):
            given, key = own.writer.fresh("given"), cursors.identity(parameter.cursor)
            listed.append(f"{declared(parameter.type)} {given}")
            place = own.variables[key] = self.allocated(
                key, parameter.type, parameter.cursor.spelling, own.places
            )
            source = (
                Variable(given, parameter.type, None)
                if parameter.type.is_scalar
                else Stored(Address((given,), 4), parameter.type)
            )
            own.places.store(place, own.places.load(source))
        own.body(function.children[-1], result)
        lines = [f"int {JUMP} = 0;", *own.writer.declarations, *own.writer.lines]
        # C lets a function end without its result, and Slang does not.
        lines += [f"{declared(result)} none = {{}}; return none;"] * (result.kind != "void")
        return f"{declared(result)} {{}}({', '.join(listed)})", "".join(
            f"    {line}\n" for line in lines
        )

    def _entry(self, kernel: Node) -> tuple[list[str], EntryPoint]:
        # Kernels that share a file do not share their local memory.
        others, self._sizes[LOCAL] = self._sizes[LOCAL], 0
        name = self._defined(kernel)
        local_bytes = -(-self._sizes[LOCAL] // LOCAL_ALIGNMENT) * LOCAL_ALIGNMENT
        self._sizes[LOCAL] = max(others, local_bytes)
        own, arguments, passed, end = Statements(self, self._escaped), [], [], 0
        for parameter in self._parameters(kernel):
            given = parameter.type
            start = -(-end // given.alignment) * given.alignment
            end = start + given.size
            arguments.append(Argument(parameter.cursor.spelling, start, given.size))
            value = own.places.load(Stored(Address((ARGUMENTS,), 4).moved(start), given))
            if isinstance(value, Address) and given.kind == "pointer" and GLOBAL not in value.homes:
                value = value.moved(local_bytes)
            passed.append(own.places.passed(value, given))
        grid = -(-end // 8) * 8
        lines = [*own.writer.declarations, *own.writer.lines, f"{name}({', '.join(passed)});"]
        end = grid + (12 if self.target.is_exported else 40)
        return lines, EntryPoint(kernel.cursor.spelling, arguments, grid, end, local_bytes)
