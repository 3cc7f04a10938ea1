"""SPIR-V's binary form, as a header and a list of instructions."""

from array import array

MAGIC = b"\x03\x02\x23\x07"
BOUND = 3
"""The header word that every id is below."""
NOTE = "openclc:"
"""Starts each source extension that holds a part of the kernels' signatures."""
_HEADER_WORDS = 5

Instruction = list[int]
"""The opcode, then the operands."""


def decode(binary: bytes) -> tuple[list[int], list[Instruction]]:
    words = array("I", binary).tolist()
    code, position = [], _HEADER_WORDS
    while position < len(words):
        length, opcode = divmod(words[position], 1 << 16)
        code.append([opcode, *words[position + 1 : position + length]])
        position += max(length, 1)
    return words[:_HEADER_WORDS], code


def encode(header: list[int], code: list[Instruction]) -> bytes:
    words = array("I", header)
    for opcode, *operands in code:
        words.extend([(len(operands) + 1) << 16 | opcode, *operands])
    return words.tobytes()


def text_of(words: list[int]) -> str:
    return array("I", words).tobytes().partition(b"\0")[0].decode()


def words_of(text: str) -> list[int]:
    data = text.encode()
    return array("I", data + bytes(4 - len(data) % 4)).tolist()
