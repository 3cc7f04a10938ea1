"""Gathers the variables that outlive a launch into two structs, which kernels get as arguments.

    __constant__ float mask[3];         struct oclc_constants { float mask[3]; };
    ... mask[i] ...                     ... oclc_constants->mask[i] ...

Each variant of a kernel is a program of its own, so programs cannot hold such variables.
"""

import ctypes
from typing import NamedTuple

from clang.cindex import CursorKind

from openclc_py.parser.cuda import initialisers
from openclc_py.parser.cuda.spaces import Space, Spaces, set_by_host
from openclc_py.parser.cuda.types import (
    ONE_FILE,
    Types,
    Unsupported,
    canonical,
    holds_pointer,
    is_pointer,
    is_record,
    scalar_name,
)
from openclc_py.parser.cursors import (
    ClangType,
    Cursor,
    evaluate,
    has_attribute,
    identity,
    initialiser_of,
    operands_of,
)
from openclc_py.parser.opencl_names import member_name, unused
from openclc_py.runtime.table import Storage

_NULLS = (CursorKind.CXX_NULL_PTR_LITERAL_EXPR, CursorKind.GNU_NULL_EXPR)
_WRAPPERS = (CursorKind.UNEXPOSED_EXPR, CursorKind.CXX_FUNCTIONAL_CAST_EXPR, CursorKind.PAREN_EXPR)


class Variable(NamedTuple):
    block: "Block"
    name: str
    offset: int
    size: int
    spaces: Spaces


class Block:
    def __init__(self, name: str, home: Space) -> None:
        self.name = name
        self.home = home
        self.members: list[str] = []
        self.names: set[str] = set()
        self.initial = bytearray()
        self.size = 0
        self.alignment = 1
        self.holds_pointer = False

    @property
    def definition(self) -> str:
        return f"struct {self.name} {{ {' '.join(self.members)} }};"

    @property
    def storage(self) -> Storage:
        size = -(-self.size // self.alignment) * self.alignment
        return Storage(self.name, f"struct {self.name}", size, bytes(self.initial.rstrip(b"\0")))


class Variables:
    def __init__(self, types: Types, constant_space: str) -> None:
        self.types = types
        self.constants = Block("oclc_constants", types.inference.new(constant_space))
        self.others = Block("oclc_variables", types.inference.new("global"))
        self.found: dict[int, Variable] = {}

    @property
    def blocks(self) -> list[Block]:
        return [block for block in (self.constants, self.others) if block.members]

    def of(self, declaration: Cursor) -> Variable:
        key = identity(declaration)
        if key not in self.found:
            self.found[key] = self._add(declaration)
        return self.found[key]

    def _add(self, declaration: Cursor) -> Variable:
        definition = declaration.get_definition() or declaration
        declared, value = canonical(definition.type), initialiser_of(definition)
        if not definition.is_definition() and value is None:
            raise Unsupported(f"a variable from another file ('{definition.spelling}')", ONE_FILE)
        is_constant = has_attribute(definition, CursorKind.CUDACONSTANT_ATTR)
        block = self.constants if is_constant else self.others
        spaces, alignment = self.types.new_spaces(declared, "global"), declared.get_align()
        set_by_host(self.types.spaces_within(declared, set()))
        # A wide load from an array is common, and relies on the alignment that nvcc gives it.
        alignment = max(alignment, 16 if declared.get_size() >= 16 else 1)
        offset, data = -(-block.size // alignment) * alignment, bytearray()
        _write(data, 0, declared, value)
        name = unused(member_name(definition.spelling), block.names)
        text = self.types.declare(declared, name, spaces)
        block.members.append(f"{text} __attribute__((aligned({alignment})));")
        if data:
            block.initial = block.initial.ljust(offset, b"\0") + data
        block.size, block.alignment = offset + declared.get_size(), max(block.alignment, alignment)
        block.holds_pointer |= holds_pointer(declared)
        return Variable(block, name, offset, declared.get_size(), spaces)


def _write(data: bytearray, offset: int, declared: ClangType, value: Cursor) -> None:
    """Lengthens `data` only for what is not zero."""
    if isinstance(value, list):
        for part in value:
            given = part.value
            if given is None and part.member is not None:
                given = initialiser_of(part.member)
            _write(data, offset + part.offset, part.type, given)
    elif value is None:
        if initialisers.needs_construction(declared):
            _write(data, offset, declared, _default_parts(declared))
    elif scalar_name(declared) and (number := evaluate(value)) is not None:
        _put(data, offset, _bytes_of(number, declared))
    elif value.kind == CursorKind.STRING_LITERAL and not is_pointer(declared):
        _put(data, offset, initialisers.bytes_in(value))
    elif value.kind == CursorKind.INIT_LIST_EXPR and initialisers.is_aggregate(declared):
        _write(data, offset, declared, initialisers.parts_of(declared, value))
    elif value.kind not in _NULLS and not (is_pointer(declared) and evaluate(value) == 0):
        _write(data, offset, declared, _source_of(value, declared))


def _default_parts(declared: ClangType) -> list[initialisers.Part]:
    if not initialisers.is_aggregate(declared):
        raise Unsupported("a constructor for a variable that outlives the launch")
    return initialisers.parts_of(declared, None)


def _source_of(value: Cursor, declared: ClangType) -> Cursor:
    """What a value that only passes another on comes from. `None` is the default value."""
    operands, target = operands_of(value), value.referenced
    if value.kind in (*_WRAPPERS, CursorKind.INIT_LIST_EXPR) and len(operands) == 1:
        return operands[0]
    if value.kind == CursorKind.DECL_REF_EXPR and is_record(declared):
        return initialiser_of(target)
    if value.kind == CursorKind.CALL_EXPR and target and target.kind == CursorKind.CONSTRUCTOR:
        if target.is_default_constructor() and not operands:
            return None
        if target.is_default_method():
            return operands[0]
    if is_pointer(declared) or value.kind == CursorKind.STRING_LITERAL:
        raise Unsupported("an address as the initial value of a variable that outlives the launch")
    raise Unsupported("an initial value for such a variable that is not made of numbers")


def _bytes_of(number: float, declared: ClangType) -> bytes:
    name, size = scalar_name(declared), int(declared.get_size())
    if name in ("float", "double"):
        return bytes(ctypes.c_float(number) if name == "float" else ctypes.c_double(number))
    whole = int(number != 0) if name == "bool" else int(number)
    return (whole & ((1 << 8 * size) - 1)).to_bytes(size, "little")


def _put(data: bytearray, offset: int, part: bytes) -> None:
    if any(part):
        data.extend(bytes(max(offset - len(data), 0)))
        data[offset : offset + len(part)] = part
