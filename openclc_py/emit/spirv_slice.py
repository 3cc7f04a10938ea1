"""Cuts a SPIR-V module down to some of its entry points, so that a driver builds only those."""

from collections.abc import Iterator

from openclc_py.runtime.spirv_words import Instruction, decode, encode, text_of

_NAME, _ENTRY_POINT, _EXECUTION_MODE, _DECORATE = 5, 15, 16, 71
_FUNCTION, _FUNCTION_CALL, _LABEL = 54, 57, 248
_TYPES = range(19, 39)


def slices(binary: bytes, groups: list[set[str]]) -> Iterator[bytes]:
    """A module for each group of entry points."""
    header, code = decode(binary)
    declarations: list[Instruction] = []
    functions: dict[int, list[Instruction]] = {}
    section = declarations
    for instruction in code:
        if instruction[0] == _FUNCTION:
            section = functions[instruction[2]] = []
        section.append(instruction)
    types = {each[1] for each in declarations if each[0] in _TYPES}
    # A label has only its id, and any other value has its type and then its id.
    owner = {
        each[1] if each[0] == _LABEL else each[2]: function
        for function, body in functions.items()
        for each in body
        if each[0] == _LABEL or (len(each) > 2 and each[1] in types)
    }
    entries = {text_of(each[3:]): each[2] for each in declarations if each[0] == _ENTRY_POINT}
    for group in groups:
        kept = _called_from({entries[name] for name in group}, functions)
        remaining = [each for each in declarations if owner.get(_subject(each), 0) in (0, *kept)]
        bodies = [each for function, body in functions.items() if function in kept for each in body]
        yield encode(header, remaining + bodies)


def _called_from(roots: set[int], functions: dict[int, list[Instruction]]) -> set[int]:
    reached, waiting = set(roots), list(roots)
    while waiting:
        callees = {each[3] for each in functions[waiting.pop()] if each[0] == _FUNCTION_CALL}
        waiting += callees - reached
        reached |= callees
    return reached


def _subject(declaration: Instruction) -> int:
    """The id that a declaration is about, or 0."""
    if declaration[0] == _ENTRY_POINT:
        return declaration[2]
    return declaration[1] if declaration[0] in (_NAME, _EXECUTION_MODE, _DECORATE) else 0
