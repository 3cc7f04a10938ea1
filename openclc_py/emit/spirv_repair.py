"""Mends the known faults in what LLVM's SPIR-V back end writes."""

from collections.abc import Iterator

from openclc_py.runtime import spirv_opcodes as op
from openclc_py.runtime.spirv_words import BOUND, Instruction, decode, encode, text_of

_ROUNDING_MODE, _ALIGNMENT = 39, 44
_CONSTANTS_AND_VARIABLES = range(41, 60)
_VECTOR_LOADS, _VECTOR_STORES = (171, 173, 174, 179), (172, 175, 176, 177, 178, 180, 181)
_PRINTF_EXTENSION = "SPV_EXT_relaxed_printf_string_address_space"


def repair(binary: bytes, *, is_optimised: bool) -> bytes:
    """Nothing, if there is a fault that the validator would miss and that cannot be mended."""
    header, code = decode(binary)
    code = _without_idle_conversions(code)
    # The back end asks for this extension though every format string is `constant`.
    code = [
        each for each in code if each[0] != op.EXTENSION or text_of(each[1:]) != _PRINTF_EXTENSION
    ]
    for instruction in code:
        if instruction[0] == op.CONSTANT_NULL:
            # A null event is given a value, which a null constant cannot have.
            del instruction[3:]
        elif instruction[0] == op.DECORATE and instruction[2] == _ALIGNMENT:
            # An alignment goes through a signed byte, and drivers crash on what comes out.
            instruction[3] &= 0xFF
            if not instruction[3]:
                return b""
    first_function = next(i for i, instruction in enumerate(code) if instruction[0] == op.FUNCTION)
    module = _Module(header, code[:first_function], code[first_function:])
    if module.shrinks_an_array() or (is_optimised and module.converts_a_signed_bit()):
        return b""
    functions = [new for old in module.functions for new in module.mended(old)]
    return encode(header, module.declarations + functions)


def _without_idle_conversions(code: list[Instruction]) -> list[Instruction]:
    """`convert_float` of a `float` must be a copy, and a copy has no rounding mode."""
    typed_values = {tuple(each[1:3]) for each in code}
    idle = {
        each[2] for each in code if each[0] == op.F_CONVERT and (each[1], each[3]) in typed_values
    }
    return [
        [op.COPY_OBJECT, *each[1:]] if each[0] == op.F_CONVERT and each[2] in idle else each
        for each in code
        if not (each[0] == op.DECORATE and each[1] in idle and each[2] == _ROUNDING_MODE)
    ]


class _Module:
    def __init__(
        self, header: list[int], declarations: list[Instruction], functions: list[Instruction]
    ) -> None:
        self.header = header
        self.declarations = declarations
        self.functions = functions
        kinds = (
            op.TYPE_BOOL,
            op.TYPE_VECTOR,
            op.TYPE_ARRAY,
            op.TYPE_STRUCT,
            op.TYPE_POINTER,
            op.TYPE_EVENT,
        )
        self.types = {each[1]: each for each in declarations if each[0] in kinds}
        # An instruction that gives a value starts with that value's type and its id.
        values = [each for each in declarations if each[0] in _CONSTANTS_AND_VARIABLES] + functions
        self.type_of = {
            each[2]: self.types[each[1]]
            for each in values
            if len(each) > 2 and each[1] in self.types
        }

    def shrinks_an_array(self) -> bool:
        """A private array of pointers or events can come out as one element, and be overrun."""
        single = {
            each[2]
            for each in self.functions
            if each[0] == op.VARIABLE
            and self.points_to(each[1]) in (op.TYPE_POINTER, op.TYPE_EVENT)
        }
        casts = [each for each in self.functions if each[0] == op.BITCAST and each[3] in single]
        single.update(cast[2] for cast in casts)
        return any(
            self.points_to(cast[1]) in (op.TYPE_ARRAY, op.TYPE_STRUCT) for cast in casts
        ) or any(
            each[0] == op.LIFETIME_START and each[1] in single and each[2] > 8
            for each in self.functions
        )

    def converts_a_signed_bit(self) -> bool:
        """`(float)(x >> 31)` can come out as a choice of 1 or 0, where it is one of -1 or 0.

        LLVM's optimizer leaves no other conversion of a choice between constants.
        """
        constants = {each[2] for each in self.declarations if each[0] in _CONSTANTS_AND_VARIABLES}
        choices = {
            each[2] for each in self.functions if each[0] == op.SELECT and constants >= {*each[4:]}
        }
        return any(each[0] == op.CONVERT_S_TO_F and each[3] in choices for each in self.functions)

    def points_to(self, pointer_type: int) -> int:
        """The opcode of the type that a pointer type points to, or 0."""
        pointer = self.types.get(pointer_type, [0])
        return self.types.get(pointer[3], [0])[0] if pointer[0] == op.TYPE_POINTER else 0

    def mended(self, instruction: Instruction) -> Iterator[Instruction]:
        if instruction[0] == op.SELECT:
            yield from self.with_vector_condition(instruction)
        elif instruction[0] == op.EXT_INST and instruction[4] in _VECTOR_LOADS + _VECTOR_STORES:
            yield from self.with_element_pointer(
                instruction, 6 if instruction[4] in _VECTOR_LOADS else 7
            )
        yield instruction

    def with_vector_condition(self, select: Instruction) -> Iterator[Instruction]:
        """Before SPIR-V 1.4, choosing between vectors takes a vector of conditions."""
        result, condition = self.types.get(select[1]), self.type_of.get(select[3])
        if result and result[0] == op.TYPE_VECTOR and condition and condition[0] == op.TYPE_BOOL:
            vector, splat = self.type_id(op.TYPE_VECTOR, condition[1], result[3]), self.new_id()
            yield [op.COMPOSITE_CONSTRUCT, vector, splat, *[select[3]] * result[3]]
            select[3] = splat

    def with_element_pointer(self, access: Instruction, operand: int) -> Iterator[Instruction]:
        """`vload4(i, array)` is given the array, and not a pointer to its first element."""
        pointer = self.type_of.get(access[operand])
        if pointer is None or pointer[0] != op.TYPE_POINTER:
            return
        element = pointer[3]
        while self.types.get(element, [0])[0] == op.TYPE_ARRAY:
            element = self.types[element][2]
        if element != pointer[3]:
            cast = self.new_id()
            yield [
                op.BITCAST,
                self.type_id(op.TYPE_POINTER, pointer[2], element),
                cast,
                access[operand],
            ]
            access[operand] = cast

    def new_id(self) -> int:
        self.header[BOUND] += 1
        return self.header[BOUND] - 1

    def type_id(self, opcode: int, *operands: int) -> int:
        for known in self.types.values():
            if known[0] == opcode and tuple(known[2:]) == operands:
                return known[1]
        declaration = [opcode, self.new_id(), *operands]
        self.declarations.append(declaration)
        self.types[declaration[1]] = declaration
        return declaration[1]
