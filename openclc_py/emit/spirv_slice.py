"""Cuts a SPIR-V module down to some of its entry points, so that a driver builds only those."""

from collections.abc import Iterator

from openclc_py.reachability import reachable
from openclc_py.runtime import spirv_opcodes as op
from openclc_py.runtime.spirv_words import Instruction, decode, encode, text_of

_TYPES = range(19, 39)


def slices(binary: bytes, groups: list[set[str]]) -> Iterator[bytes]:
    """A module for each group of entry points."""
    header, code = decode(binary)
    declarations: list[Instruction] = []
    functions: dict[int, list[Instruction]] = {}
    section = declarations
    for instruction in code:
        if instruction[0] == op.FUNCTION:
            section = functions[instruction[2]] = []
        section.append(instruction)
    types = {each[1] for each in declarations if each[0] in _TYPES}
    # A label has only its id, and any other value has its type and then its id.
    owner = {
        each[1] if each[0] == op.LABEL else each[2]: function
        for function, body in functions.items()
        for each in body
        if each[0] == op.LABEL or (len(each) > 2 and each[1] in types)
    }
    entries = {text_of(each[3:]): each[2] for each in declarations if each[0] == op.ENTRY_POINT}
    callees = {
        function: [each[3] for each in body if each[0] == op.FUNCTION_CALL]
        for function, body in functions.items()
    }
    for group in groups:
        kept = reachable((entries[name] for name in group), callees.__getitem__)
        remaining = [each for each in declarations if owner.get(_subject(each), 0) in (0, *kept)]
        bodies = [each for function, body in functions.items() if function in kept for each in body]
        yield encode(header, remaining + bodies)


def _subject(declaration: Instruction) -> int:
    """The id that a declaration is about, or 0."""
    if declaration[0] == op.ENTRY_POINT:
        return declaration[2]
    return declaration[1] if declaration[0] in (op.NAME, op.EXECUTION_MODE, op.DECORATE) else 0
