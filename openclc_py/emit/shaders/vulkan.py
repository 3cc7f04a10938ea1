"""Compiles Slang to Vulkan's SPIR-V, and adds what Slang has no way to say."""

from collections.abc import Container

from openclc_py.emit.shaders.program import Shader
from openclc_py.parser.settled.unsupported import Unsupported
from openclc_py.runtime import spirv_opcodes as op
from openclc_py.runtime import spirv_words
from openclc_py.runtime.spirv_words import BOUND, Instruction
from openclc_py.toolchain.slang import compile_slang

_ROUNDED = (109, 110, 111, 112, 115, 129, 131, 133, 136)
"""The conversions of floats, and their sum, difference, product and quotient."""
_BUILT_IN, _WORKGROUP_SIZE, _SPEC_ID, _NO_CONTRACTION, _FMA = 11, 25, 1, 42, 50
_KEEPS_SUBNORMALS, _KEEPS_SPECIAL_VALUES = 4459, 4461
_CAPABILITIES = {_KEEPS_SUBNORMALS: 4464, _KEEPS_SPECIAL_VALUES: 4466}
_ALIGNED = 2
_TYPES = range(19, 40)


def compile_for_vulkan(shader: Shader, subnormal_widths: Container[int] = ()) -> bytes:
    """The device can keep the subnormal numbers of floats that have `subnormal_widths`."""
    binary, problem = compile_slang(shader.source, len(shader.entries), "vulkan")
    if not binary:
        raise Unsupported(f"code that Slang rejects ({problem.strip()[:600]})")
    header, code = spirv_words.decode(binary)
    # Older validators do not know Slang as a source language.
    code = [each for each in code if each[0] != op.SOURCE]
    _name_entry_points(code, [each.name for each in shader.entries])
    _align_vectors(code)
    _keep_floats_exact(code, subnormal_widths)
    _specialise_block(header, code)
    return spirv_words.encode(header, code)


def _after_last(code: list[Instruction], opcode: int, added: list[Instruction]) -> None:
    index = max(i for i, instruction in enumerate(code) if instruction[0] == opcode)
    code[index + 1 : index + 1] = added


def _before_first(
    code: list[Instruction], opcodes: Container[int], added: list[Instruction]
) -> None:
    index = next(i for i, instruction in enumerate(code) if instruction[0] in opcodes)
    code[index:index] = added


def _name_entry_points(code: list[Instruction], names: list[str]) -> None:
    """Slang would take many of the user's names for its own."""
    for entry in (each for each in code if each[0] == op.ENTRY_POINT):
        old = spirv_words.text_of(entry[3:])
        name = names[int(old.removeprefix("entry"))]
        entry[3 : 3 + len(spirv_words.words_of(old))] = spirv_words.words_of(name)


def _align_vectors(code: list[Instruction]) -> None:
    """Memory is read as a vector only where it is aligned as one."""
    sizes = {each[1]: 4 * each[3] for each in code if each[0] == op.TYPE_VECTOR}
    pointers = {
        each[1]: sizes[each[3]] for each in code if each[0] == op.TYPE_POINTER and each[3] in sizes
    }
    aligned = {
        each[2]: pointers[each[1]]
        for each in code
        if each[0] == op.CONVERT_U_TO_PTR and each[1] in pointers
    }
    for each in code:
        pointer = each[3] if each[0] == op.LOAD else each[1] if each[0] == op.STORE else 0
        if pointer in aligned and each[-2] == _ALIGNED:
            each[-1] = aligned[pointer]


def _keep_floats_exact(code: list[Instruction], subnormal_widths: Container[int]) -> None:
    """By default a driver may fuse and reorder, and need not keep infinities, NaN or -0."""
    rounded = (
        each for each in code if each[0] in _ROUNDED or (each[0] == op.EXT_INST and each[4] == _FMA)
    )
    _before_first(code, _TYPES, [[op.DECORATE, each[2], _NO_CONTRACTION] for each in rounded])
    widths = [each[2] for each in code if each[0] == op.TYPE_FLOAT]
    entries = [each[2] for each in code if each[0] == op.ENTRY_POINT]
    modes = [(_KEEPS_SPECIAL_VALUES, width) for width in widths]
    modes += [(_KEEPS_SUBNORMALS, width) for width in widths if width in subnormal_widths]
    _after_last(
        code, op.EXECUTION_MODE, [[op.EXECUTION_MODE, e, *mode] for e in entries for mode in modes]
    )
    _after_last(code, op.CAPABILITY, [[op.CAPABILITY, _CAPABILITIES[mode]] for mode in dict(modes)])


def _specialise_block(header: list[int], code: list[Instruction]) -> None:
    """Constants 0 to 2 become the block. Slang has dropped what no code reads."""
    added: list[Instruction] = []

    def fresh() -> int:
        header[BOUND] += 1
        return header[BOUND] - 1

    def declared(opcode: int, *operands: int) -> int:
        found = next((each[1] for each in code if each[0] == opcode and each[2:] == [*operands]), 0)
        added.extend([] if found else [[opcode, found := fresh(), *operands]])
        return found

    word = declared(op.TYPE_INT, 32, 0)
    vector, block = declared(op.TYPE_VECTOR, word, 3), fresh()
    sides = {each[3]: each[1] for each in code if each[0] == op.DECORATE and each[2] == _SPEC_ID}
    decorations = [[op.DECORATE, block, _BUILT_IN, _WORKGROUP_SIZE]]
    for axis in (each for each in range(3) if each not in sides):
        sides[axis] = fresh()
        added.append([op.SPEC_CONSTANT, word, sides[axis], 1])
        decorations.append([op.DECORATE, sides[axis], _SPEC_ID, axis])
    added.append([op.SPEC_CONSTANT_COMPOSITE, vector, block, *(sides[axis] for axis in range(3))])
    _before_first(code, (op.FUNCTION,), added)
    _before_first(code, _TYPES, decorations)
