"""From a CUDA file to its device code as OpenCL C, and to what its host code must know of that."""

import os
import sys
from collections.abc import Sequence
from typing import NamedTuple

from clang.cindex import CursorKind

from openclc_py.diagnostics import Diagnostic, Location, Refusal, refuse
from openclc_py.options import Options
from openclc_py.parser import cursors
from openclc_py.parser.cuda.constants import Constants
from openclc_py.parser.cuda.expressions import MixedSpaces, at
from openclc_py.parser.cuda.program import Program
from openclc_py.parser.cuda.reading import read_cuda
from openclc_py.parser.cuda.templates import key_of, template_arguments
from openclc_py.parser.cuda.types import REFERENCES, Unsupported, canonical, is_pointer, scalar_name
from openclc_py.parser.cursors import Cursor, has_attribute, location_of
from openclc_py.parser.opencl_names import identifier, member_name, unused, variable_name
from openclc_py.parser.source import Source
from openclc_py.runtime.table import Storage

MANAGED_SUFFIX = "_oclc_managed"
"""For the host's own declaration of such a variable, whose name goes to a reference."""
_MOST_FRAMES = 20_000


class Instance(NamedTuple):
    """A kernel that is compiled. A template has one for each set of arguments."""

    name: str
    device_name: str
    """The same, unless that is a keyword in OpenCL C."""
    key: tuple[str, ...]
    """The template's arguments, as C++ types."""
    launch_bounds: tuple[int, ...]
    follows_pointers: bool
    shared_bytes: int
    """Of its static `__shared__` variables."""
    bool_pointers: set[str]
    """The parameters that OpenCL C knows only as pointers to bytes."""


class Definition(NamedTuple):
    """A `__global__` function as it was written."""

    name: str
    location: Location | None
    parameters: tuple[str, ...]
    references: tuple[str, ...]
    key: tuple[str, ...]
    """The template's parameters, as C++ types."""
    instances: list[Instance]


class Symbol(NamedTuple):
    """A `__constant__` or `__device__` variable that host code can name."""

    qualified_name: str
    storage: str
    member: str
    offset: int
    size: int
    is_managed: bool

    @property
    def host_name(self) -> str:
        return self.qualified_name + MANAGED_SUFFIX * self.is_managed


class Lowered(NamedTuple):
    text: str
    definitions: list[Definition]
    storages: tuple[Storage, ...]
    symbols: list[Symbol]
    constants: dict[str, int | float]
    host_errors: list[Diagnostic]
    without_return: set[tuple[str, int, str]]
    """The file's name, the line and the name of each host function that lacks a last `return`."""
    headers: list[str]

    @property
    def instances(self) -> list[Instance]:
        return [instance for each in self.definitions for instance in each.instances]


def lower_cuda(source: Source, options: Options, system_folders: Sequence[str]) -> Lowered:
    reading = read_cuda(source, options, system_folders)
    if reading.errors:
        raise Refusal(*reading.errors)
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _MOST_FRAMES))
    constants = Constants(reading.declarations)
    without_return = {
        (os.path.basename(each.location.file.name), each.location.line, each.spelling)
        for each in reading.without_return
    }
    # In global memory, `__constant__` variables can share a pointer with a kernel's arguments.
    for constant_space in ("constant", "global"):
        program = Program(options, constant_space)
        try:
            symbols = _symbols(program, reading.declarations)
            definitions = _kernels(program, reading.declarations, constants)
        except MixedSpaces as error:
            refusal = error.args[0]
            continue
        except RecursionError:
            raise refuse(f"the device code of '{source.path}' nests too deeply") from None
        storages = tuple(block.storage for block in program.variables.blocks)
        text = program.text(source.path)
        return Lowered(
            text,
            definitions,
            storages,
            symbols,
            constants.exported,
            reading.host_errors,
            without_return,
            reading.headers,
        )
    raise refusal


def _symbols(program: Program, declarations: list[Cursor]) -> list[Symbol]:
    symbols = {}
    for each in declarations:
        kinds = (CursorKind.CUDACONSTANT_ATTR, CursorKind.CUDADEVICE_ATTR)
        is_variable = each.kind == CursorKind.VAR_DECL and each.is_definition()
        if is_variable and any(has_attribute(each, kind) for kind in kinds):
            if has_attribute(each, CursorKind.CUDASHARED_ATTR):
                continue
            with at(each):
                variable, name = program.variables.of(each), cursors.qualified_name(each)
            is_managed = any(note.spelling == "managed" for note in cursors.annotations_of(each))
            place = variable.block.name, variable.name, variable.offset, variable.size
            symbols[name] = Symbol(name, *place, is_managed)
    return list(symbols.values())


def _kernels(
    program: Program, declarations: list[Cursor], constants: Constants
) -> list[Definition]:
    found = [
        each
        for each in declarations
        if each.kind in (CursorKind.FUNCTION_DECL, CursorKind.FUNCTION_TEMPLATE)
        and each.is_definition()
        and has_attribute(each, CursorKind.CUDAGLOBAL_ATTR)
    ]
    # An instance has the very place of its template.
    templates = {e.location.int_data: e for e in found if e.kind == CursorKind.FUNCTION_TEMPLATE}
    written = [e for e in found if templates.get(e.location.int_data, e) is e]
    definitions = {each.location.int_data: _definition(each) for each in written}
    taken: set[str] = set()
    problems: list[Diagnostic] = []
    compiled = {cursors.identity(e): e for e in found if e.kind == CursorKind.FUNCTION_DECL}
    for each in compiled.values():
        template = templates.get(each.location.int_data)
        arguments = template_arguments(each)
        is_overloaded = not arguments and sum(w.spelling == each.spelling for w in written) > 1
        details = [p.type.spelling for p in each.get_arguments()] if is_overloaded else arguments
        name = unused(identifier(" ".join([each.spelling, *details])), taken)
        try:
            with at(each):
                kernel = program.add_kernel(each, member_name(name))
                key = key_of(template, arguments) if template else ()
        except Refusal as refusal:
            problems += refusal.diagnostics
            continue
        instance = Instance(
            name,
            kernel.name,
            key,
            constants.launch_bounds(each),
            kernel.follows_pointers,
            sum(kernel.shared_sizes.values()),
            _bool_pointers(each),
        )
        definitions[each.location.int_data].instances.append(instance)
    if problems:
        raise Refusal(*dict.fromkeys(problems))
    return list(definitions.values())


def _definition(function: Cursor) -> Definition:
    parameters = [c for c in function.get_children() if c.kind == CursorKind.PARM_DECL]
    with at(function):
        if "..." in function.type.spelling:
            raise Unsupported("a kernel with a parameter pack")
        is_template = function.kind == CursorKind.FUNCTION_TEMPLATE
        key = key_of(function, None) if is_template else ()
    names = tuple(parameter.spelling for parameter in parameters)
    references = tuple(
        each.spelling
        for each in parameters
        if each.spelling and canonical(each.type).kind in REFERENCES
    )
    return Definition(function.spelling, location_of(function), names, references, key, [])


def _bool_pointers(kernel: Cursor) -> set[str]:
    pointers = (each for each in kernel.get_arguments() if is_pointer(each.type))
    return {
        variable_name(each.spelling)
        for each in pointers
        if scalar_name(each.type.get_canonical().get_pointee()) == "bool"
    }
