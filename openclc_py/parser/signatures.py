"""Asks libclang for the kernels' signatures, the structs' layouts and the constants' values."""

from collections.abc import Container, Iterator, Sequence
from typing import Any

from clang import cindex
from clang.cindex import CursorKind, TypeKind

from openclc_py.diagnostics import Location, refuse
from openclc_py.model import Interface, Signature
from openclc_py.parser import vocabulary
from openclc_py.parser.chunks import Kind
from openclc_py.parser.cursors import ARRAYS, SCALARS, enumerators_of, evaluate
from openclc_py.parser.device_side import Declaration, DeviceSide
from openclc_py.parser.tokens import closing, comma_separated, spell, spell_in_place
from openclc_py.runtime.table import Field, Helper, Kernel, Param, Struct

_FILE = "device.cl"
_PROBE = "oclc_probe_"
_RECORDS = (CursorKind.STRUCT_DECL, CursorKind.UNION_DECL, CursorKind.CLASS_DECL)
_POINTER = "pointer"
# The host has two spellings of each, such as `long` and `long long`, and these types take both.
_WITH_TWINS = {"char": "oclc_chars", "long": "oclc_longs", "unsigned long": "oclc_ulongs"}

_ON_EVERY_HOST = {"char": "signed char", "long": "long long", "unsigned long": "unsigned long long"}


def read_interface(
    side: DeviceSide,
    clang_flags: Sequence[str],
    macros: dict[str, str] | None = None,
    called: Container[str] = (),
) -> Interface:
    """With `macros` (name to directive), the host's types and those macros' values count too."""
    kernels: dict[str, Declaration] = {}
    for each in side.declarations:
        if each.chunk.kind is Kind.KERNEL and each.chunk.name:
            name = each.chunk.name.text
            kernels[name] = each if each.defines_kernel else kernels.get(name, each)
    text = side.text_for_compiler(with_host_types=macros is not None)
    text += "".join(_block_probes(kernels))
    text += "".join(f"{directive}\n" for directive in (macros or {}).values())
    for name, directive in (macros or {}).items():
        if _may_be_number(name, directive):
            text += f"void {_PROBE}{name}(void) {{ __auto_type value = ({name}); }}\n"
    unit = cindex.Index.create().parse(
        _FILE, [*clang_flags, "-ferror-limit=0"], [(_FILE, text.encode(errors="replace"))]
    )
    reader = _Reader()
    for cursor in unit.cursor.get_children():
        if cursor.location.file and cursor.location.file.name == _FILE:
            reader.read(cursor)
    signatures = {
        name: reader.signature(name, declaration, side.new_names.get(name, name))
        for name, declaration in kernels.items()
    }
    functions = (
        each
        for each in side.declarations
        if each.chunk.kind is Kind.FUNCTION and each.chunk.has_body
    )
    helpers = tuple(
        reader.helper(each, side)
        for each in functions
        if each.chunk.name and each.chunk.name.text in called and each.order >= 0
    )
    return Interface(
        signatures,
        reader.structs,
        reader.aliases,
        reader.constants,
        reader.number_types,
        {},
        helpers,
    )


def _block_probes(kernels: dict[str, Declaration]) -> Iterator[str]:
    for name, declaration in kernels.items():
        tokens = declaration.tokens
        for index, token in enumerate(tokens):
            if token.text.strip("_") == "reqd_work_group_size":
                sizes = comma_separated(tokens, index + 2, closing(tokens, index + 1))
                for axis, size in enumerate(sizes):
                    value = spell(tokens[size.start : size.stop])
                    yield f"enum {{ {_PROBE}{axis}_{name} = {value} }};\n"


def _may_be_number(name: str, directive: str) -> bool:
    """Brackets that do not match would derail the probes that follow."""
    body = directive.removeprefix(f"#define {name}")
    return (
        body.startswith(" ")
        and not body.isspace()
        and not set(body) & set('{};"')
        and body.count("(") == body.count(")")
    )


class _Reader:
    def __init__(self) -> None:
        self.structs: dict[str, Struct] = {}
        self.aliases: dict[str, str] = {}
        self.constants: dict[str, int | float] = {}
        self.number_types: dict[str, Struct] = {}
        self.functions: dict[str, Any] = {}
        self.block_sizes: dict[str, int] = {}
        self.record_names: dict[str, str] = {}

    def read(self, cursor: Any) -> None:
        name = cursor.spelling
        if cursor.kind == CursorKind.LINKAGE_SPEC:
            for child in cursor.get_children():
                self.read(child)
        elif cursor.kind == CursorKind.FUNCTION_DECL and name.startswith(_PROBE):
            for inner in cursor.walk_preorder():
                if inner.kind == CursorKind.VAR_DECL:
                    self.add_constant(name.removeprefix(_PROBE), inner)
        elif cursor.kind == CursorKind.FUNCTION_DECL:
            if cursor.is_definition() or name not in self.functions:
                self.functions[name] = cursor
        elif cursor.kind == CursorKind.VAR_DECL:
            self.add_constant(name, cursor)
        elif cursor.kind == CursorKind.ENUM_DECL:
            for member, value in enumerators_of(cursor):
                values = self.block_sizes if member.spelling.startswith(_PROBE) else self.constants
                values[member.spelling] = value
        elif cursor.kind in (*_RECORDS, CursorKind.TYPEDEF_DECL) and name.isidentifier():
            record = cursor.type.get_canonical()
            if record.kind == TypeKind.RECORD and record.get_size() > 0:
                self.aliases[name] = self.type_name(record)
            elif record.kind in (*SCALARS, TypeKind.EXTVECTOR) and record.get_size() > 0:
                self.number_types[name] = Struct(name, record.get_size(), ())

    def add_constant(self, name: str, variable: Any) -> None:
        scalar = SCALARS.get(variable.type.get_canonical().kind)
        if scalar and (value := evaluate(variable)) is not None:
            self.constants[name] = value

    def type_name(self, clang_type: Any) -> str:
        """Of a canonical type; for an array, of its elements."""
        kind = clang_type.kind
        if kind in SCALARS:
            return SCALARS[kind]
        if kind == TypeKind.EXTVECTOR:
            element = self.type_name(clang_type.element_type.get_canonical())
            return f"{element}{clang_type.element_count}"
        if kind in ARRAYS:
            return self.type_name(clang_type.element_type.get_canonical())
        if kind == TypeKind.ENUM:
            return self.type_name(clang_type.get_declaration().enum_type.get_canonical())
        if kind == TypeKind.ATOMIC:
            inner = clang_type.spelling.partition("_Atomic(")[2].rstrip(")")
            return str(inner.replace("unsigned ", "u"))
        if kind == TypeKind.RECORD and clang_type.get_size() > 0:
            return self.struct_name(clang_type.get_declaration().type)
        return _POINTER if kind == TypeKind.POINTER else "void"

    def layout(self, type_name: str) -> object:
        struct = self.structs.get(type_name)
        fields = struct.fields if struct else ()
        return (
            (struct.size, [(self.layout(f.type), *f[2:]) for f in fields]) if struct else type_name
        )

    def struct_name(self, record: Any) -> str:
        key = record.get_declaration().get_usr() + record.spelling
        if key not in self.record_names:
            is_named = record.spelling.replace(" ", "_").isidentifier()
            name = record.spelling if is_named else f"<unnamed {len(self.record_names)}>"
            self.record_names[key] = name
            self.structs[name] = Struct(name, record.get_size(), tuple(self.fields(record, 0)))
        return self.record_names[key]

    def fields(self, record: Any, base: int) -> Iterator[Field]:
        for member in record.get_fields():
            offset = base + member.get_field_offsetof() // 8
            member_type = member.type.get_canonical()
            if not member.spelling.isidentifier():
                yield from self.fields(member_type, offset)
                continue
            shape = []
            while member_type.kind in ARRAYS:
                shape.append(max(member_type.get_array_size(), 0))
                member_type = member_type.element_type.get_canonical()
            yield Field(member.spelling, self.type_name(member_type), offset, tuple(shape))

    def signature(self, name: str, declaration: Declaration, device_name: str) -> Signature:
        location = (declaration.chunk.name or declaration.tokens[0]).location
        if device_name not in self.functions:
            raise refuse(
                f"kernel '{name}' is a template or overloaded, which is not supported", location
            )
        arguments = list(self.functions[device_name].get_arguments())
        types = [cursor.type.get_canonical() for cursor in arguments]
        names = [cursor.spelling or f"argument{i + 1}" for i, cursor in enumerate(arguments)]
        params = [self.param(*each, location) for each in zip(names, types, strict=True)]
        for position, param in enumerate(params[:]):
            if param.kind == "value":
                params += self.pointers_in(types[position], param.name, (position, 0), location)
        block = [self.block_sizes.get(f"{_PROBE}{axis}_{name}", 0) for axis in range(3)]
        kernel = Kernel(name, tuple(params), required_block=tuple(block) if all(block) else ())
        host_types = tuple(
            _host_type(param, declared)
            for param, declared in zip(params, types, strict=False)
            if param in kernel.passed
        )
        fingerprint = repr(
            [(p.kind == "value", p.kind == "local", self.layout(p.type)) for p in params]
        )
        return Signature(kernel, host_types, location, declaration.defines_kernel, fingerprint)

    def helper(self, declaration: Declaration, side: DeviceSide) -> Helper:
        name = declaration.chunk.name
        assert name
        function = self.functions[side.new_names.get(name.text, name.text)]
        params = []
        for argument in function.get_arguments():
            declared = argument.type.get_canonical()
            param, target = (
                self.param(argument.spelling, declared, name.location),
                _target(declared),
            )
            is_private = param.kind == "global" and "__global" not in _outer(target)
            params.append(param._replace(kind="private") if is_private else param)
        # What the library supplies is found again by its name.
        reached = [
            each for each in (*side.reached_from([declaration]), declaration) if each.order >= 0
        ]
        sources = tuple((each.order, spell_in_place(each.chunk.tokens)) for each in reached)
        return Helper(
            name.text, self.type_name(function.result_type.get_canonical()), tuple(params), sources
        )

    def param(self, name: str, declared: Any, location: Location) -> Param:
        spelling = declared.spelling.split()
        if (target := _target(declared)) is not None:
            space = next((s for s in ("local", "constant") if f"__{s}" in _outer(target)), "global")
            is_written = space == "global" and "const" not in _outer(target)
            while target.kind in ARRAYS:
                target = target.element_type.get_canonical()
            size, alignment = max(target.get_size(), 1), max(target.get_align(), 1)
            return Param(name, space, self.type_name(target), size, alignment, is_written)
        if spelling[-1] in vocabulary.IMAGE_TYPES:
            return Param(name, "image", spelling[-1], written="__read_only" not in spelling)
        if spelling[-1] == "sampler_t":
            return Param(name, "sampler", "sampler_t")
        if (type_name := self.type_name(declared)) == "void":
            raise refuse(
                f"parameter '{name}' is a {spelling[-1]}, which a launch cannot pass", location
            )
        return Param(name, "value", type_name, declared.get_size(), declared.get_align())

    def pointers_in(
        self, member: Any, path: str, within: tuple[int, int], at: Location
    ) -> Iterator[Param]:
        """The pointers in a struct argument. Each travels as a parameter of its own."""
        position, offset = within
        if member.kind == TypeKind.POINTER:
            param = self.param(path, member, at)
            if param.kind != "global" or "__global" not in _outer(_target(member)):
                raise refuse(f"'{path}' must be a global pointer to be passed in a struct", at)
            yield param._replace(within=within)
        elif member.kind == TypeKind.CONSTANTARRAY and _holds_pointer(member):
            element = member.element_type.get_canonical()
            for index in range(member.get_array_size()):
                place = position, offset + index * element.get_size()
                yield from self.pointers_in(element, f"{path}[{index}]", place, at)
        elif member.kind == TypeKind.RECORD and _holds_pointer(member):
            if member.get_declaration().kind == CursorKind.UNION_DECL:
                raise refuse(f"'{path}' is a union with a pointer, which a launch cannot pass", at)
            for field in member.get_fields():
                inner = f"{path}.{field.spelling}" if field.spelling.isidentifier() else path
                place = position, offset + field.get_field_offsetof() // 8
                yield from self.pointers_in(field.type.get_canonical(), inner, place, at)


def _holds_pointer(member: Any) -> bool:
    if member.kind in ARRAYS:
        return _holds_pointer(member.element_type.get_canonical())
    if member.kind == TypeKind.RECORD:
        return any(_holds_pointer(field.type.get_canonical()) for field in member.get_fields())
    return bool(member.kind == TypeKind.POINTER)


def _target(declared: Any) -> Any:
    """What a pointer parameter points to. An array parameter is such a pointer."""
    if declared.kind == TypeKind.POINTER:
        return declared.get_pointee().get_canonical()
    return declared if declared.kind in ARRAYS else None


def _outer(clang_type: Any) -> list[str]:
    """The words that qualify a type itself, and not what it points to."""
    return str(clang_type.spelling).rpartition("*")[2].split()


def _host_type(param: Param, declared: Any) -> str:
    if param.kind in ("local", "image", "sampler"):
        return {"local": "oclc_local", "image": "oclcImage", "sampler": "oclcSampler"}[param.kind]
    name = param.type
    if name in ("uchar", "ushort", "uint", "ulong"):
        name = f"unsigned {name[1:]}"
    if param.kind == "value":
        return _ON_EVERY_HOST.get(name, name)
    target = _target(declared)
    if target is declared:
        target = declared.element_type.get_canonical()
    is_plain = target.kind in (*SCALARS, TypeKind.EXTVECTOR, TypeKind.RECORD)
    if not is_plain or name.startswith(("<", "half", "bool")):
        name = "void"
    if name in _WITH_TWINS:
        return _WITH_TWINS[name]
    return f"{name} *" if param.written else f"const {name} *"
