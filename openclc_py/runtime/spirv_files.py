"""The kernels of a `.spv` file. They keep their own signatures, and have no variants."""

import ast
from collections.abc import Iterator

from openclc_py.errors import CompileError
from openclc_py.runtime import spirv_opcodes as op
from openclc_py.runtime import spirv_words, table
from openclc_py.runtime.modules import Module
from openclc_py.runtime.names import python_names
from openclc_py.runtime.spirv_words import Instruction, text_of

_LOCAL_SIZE = 17
_WORKGROUP = 4
_KERNEL_MODEL = 6
_PACKED = 10
_SPACES = {0: "constant", 4: "local", 5: "global"}
_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long"}
_REALS = {16: "half", 32: "float", 64: "double"}


def kernels_in(path: str) -> dict[str, object]:
    """The kernels and the struct types, by their names in Python."""
    try:
        with open(path, "rb") as file:
            binary = file.read()
        if not binary.startswith(spirv_words.MAGIC) or len(binary) % 4:
            raise ValueError("it does not start as SPIR-V does")
        code = spirv_words.decode(binary)[1]
        kernels, structs, aliases, pocl_options = _described(code) or _Reflection(code).described()
        pocl_options = "" if _needs_inlining(code) else pocl_options
    except OSError as error:
        raise CompileError(f"cannot read '{path}': {error.strerror}") from None
    except (ValueError, LookupError, SyntaxError, TypeError, RecursionError) as error:
        raise CompileError(f"'{path}' is not a SPIR-V module of OpenCL kernels: {error}") from None
    kernels = [
        each._replace(variants=(table.Variant("as-written", each.name, 0),)) for each in kernels
    ]
    program = table.Program((), "", pocl_options, binary)
    module = Module(table.FORMAT, lambda: table.Table(tuple(kernels), (program,)), *structs)
    found: dict[str, object] = {name: module.dtype(key) for name, key in aliases.items()}
    found |= {kernel.name: module.kernel_named(kernel.name) for kernel in kernels}
    return found | dict(zip(python_names(list(found)), found.values(), strict=True))


def _needs_inlining(code: list[Instruction]) -> bool:
    """Unoptimized, PoCL loses a `local` variable of a kernel that clang has put in a wrapper."""
    wrapped = {
        e[1] for e in code if e[0] == op.NAME and text_of(e[2:]).startswith("__clang_ocl_kern_imp_")
    }
    return any(each[0] == op.VARIABLE and each[3] == _WORKGROUP for each in code) and any(
        each[0] == op.FUNCTION_CALL and each[3] in wrapped for each in code
    )


_Description = tuple[list[table.Kernel], list[table.Struct], dict[str, str], str]


def _described(code: list[Instruction]) -> _Description | None:
    """What openclc wrote into the file. SPIR-V's own types lack signs and members' names."""
    notes = [text_of(each[1:]) for each in code if each[0] == op.SOURCE_EXTENSION]
    parts = [
        note.removeprefix(spirv_words.NOTE) for note in notes if note.startswith(spirv_words.NOTE)
    ]
    if not parts:
        return None
    version, *description = ast.literal_eval("".join(parts))
    if version > table.FORMAT:
        raise ValueError(f"it has format {version}, which needs a newer openclc-py")
    kernels, structs, aliases, pocl_options = description
    return (
        [
            table.Kernel(name, tuple(table.Param(*p) for p in params), *rest)._replace(
                demands=tuple(table.Demand(*each) for each in demands)
            )
            for name, params, *rest, demands in kernels
        ],
        [
            table.Struct(name, size, tuple(table.Field(*f) for f in fields))
            for name, size, fields in structs
        ],
        aliases,
        pocl_options,
    )


class _Reflection:
    """Reads signatures from the types in a file that another compiler made."""

    def __init__(self, code: list[Instruction]) -> None:
        self.code = code
        self.names = {each[1]: text_of(each[2:]) for each in code if each[0] == op.NAME}
        self.types = {each[1]: each for each in code if op.TYPE_INT <= each[0] <= op.TYPE_POINTER}
        self.constants = {each[2]: each[3] for each in code if each[0] == op.CONSTANT}
        self.packed = {each[1] for each in code if each[0] == op.DECORATE and each[2] == _PACKED}
        self.starts = {each[2]: i for i, each in enumerate(code) if each[0] == op.FUNCTION}
        self.structs: dict[str, table.Struct] = {}

    def described(self) -> _Description:
        blocks = {
            e[1]: tuple(e[3:])
            for e in self.code
            if e[0] == op.EXECUTION_MODE and e[2] == _LOCAL_SIZE
        }
        kernels = [
            table.Kernel(
                text_of(each[3:]), tuple(self.params(each[2])), (), blocks.get(each[2], ())
            )
            for each in self.code
            if each[0] == op.ENTRY_POINT and each[1] == _KERNEL_MODEL
        ]
        if not kernels:
            raise ValueError("it has no kernel")
        # Nothing tells whether PoCL would reorder this code's accesses.
        return kernels, list(self.structs.values()), {}, table.NO_OPTIMIZATION_OPTION

    def params(self, function: int) -> Iterator[table.Param]:
        if function not in self.starts:
            raise ValueError("a kernel's code is missing")
        for position, instruction in enumerate(self.code[self.starts[function] + 1 :], 1):
            if instruction[0] != op.FUNCTION_PARAMETER:
                return
            name, declared = self.names.get(instruction[2], ""), self.types[instruction[1]]
            name = name if name.isidentifier() else f"argument{position}"
            if declared[0] == op.TYPE_IMAGE:
                yield table.Param(name, "image", f"image{declared[3] + 1}d_t", written=True)
            elif declared[0] == op.TYPE_SAMPLER:
                yield table.Param(name, "sampler", "sampler_t")
            elif declared[0] == op.TYPE_POINTER and declared[2] in _SPACES:
                kind, (spelled, size, alignment) = _SPACES[declared[2]], self.layout(declared[3])
                # LLVM types a pointer as bytes where it does not know better.
                is_untyped = size == 1 or spelled in self.structs
                spelled = "void" if is_untyped else _either_sign(spelled)
                yield table.Param(name, kind, spelled, size, alignment, written=kind == "global")
            else:
                spelled, size, alignment = self.layout(
                    declared[3] if declared[0] == op.TYPE_POINTER else declared[1]
                )
                yield table.Param(name, "value", _either_sign(spelled), size, alignment)

    def layout(self, type_id: int) -> tuple[str, int, int]:
        """A type's name, size and alignment. An array has the name of its elements."""
        opcode, _, *operands = self.types[type_id]
        if opcode in (op.TYPE_INT, op.TYPE_FLOAT):
            return (
                (_INTEGERS if opcode == op.TYPE_INT else _REALS)[operands[0]],
                operands[0] // 8,
                operands[0] // 8,
            )
        if opcode == op.TYPE_VECTOR:
            element, size, _ = self.layout(operands[0])
            size *= 4 if operands[1] == 3 else operands[1]
            return f"{element}{operands[1]}", size, size
        if opcode == op.TYPE_ARRAY:
            element, size, alignment = self.layout(operands[0])
            return element, size * self.constants[operands[1]], alignment
        if opcode != op.TYPE_STRUCT:
            return "pointer", 8, 8
        fields, end, widest = [], 0, 1
        for index, member in enumerate(operands):
            element, size, alignment = self.layout(member)
            alignment = 1 if type_id in self.packed else alignment
            offset = -(-end // alignment) * alignment
            fields.append(table.Field(f"m{index}", element, offset, self.shape(member)))
            end, widest = offset + size, max(widest, alignment)
        struct = table.Struct(f"struct {type_id}", -(-end // widest) * widest, tuple(fields))
        self.structs[struct.name] = struct
        return struct.name, struct.size, widest

    def shape(self, type_id: int) -> tuple[int, ...]:
        declared = self.types[type_id]
        return (
            (self.constants[declared[3]], *self.shape(declared[2]))
            if declared[0] == op.TYPE_ARRAY
            else ()
        )


def _either_sign(name: str) -> str:
    return f"{name} or u{name}" if name.rstrip("0123456789") in _INTEGERS.values() else name
