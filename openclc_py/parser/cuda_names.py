"""Lets OpenCL C use `threadIdx` and its kin, wherever a file does not declare them itself."""

from collections.abc import Iterator

from openclc_py.parser.chunks import Chunk, cut_into_chunks
from openclc_py.parser.tokens import Token, inserted
from openclc_py.parser.vocabulary import CUDA_IDS

_WORDS = {"warpSize": "32", "__shared__": "local"}


def with_cuda_names_spelled(chunks: list[Chunk]) -> list[Chunk]:
    free = {*CUDA_IDS, *_WORDS} - {name for chunk in chunks for name in chunk.declares}
    if not any(free & chunk.uses.keys() for chunk in chunks):
        return chunks
    return cut_into_chunks([token for chunk in chunks for token in _spelled(chunk, free)])


def _spelled(chunk: Chunk, free: set[str]) -> Iterator[Token]:
    names = set() if chunk.is_host_entry else (free & chunk.uses.keys()) - chunk.local_names
    tokens, index = chunk.tokens, 0
    while index < len(tokens):
        token, index = tokens[index], index + 1
        if token.text not in names or tokens[index - 2].text in (".", "->"):
            yield token
            continue
        text = _WORDS.get(token.text)
        if text is None:
            axes = {f".{x}": f"(uint){CUDA_IDS[token.text]}({i})" for i, x in enumerate("xyz")}
            axis = axes.get("".join(each.text for each in tokens[index : index + 2]))
            text = f"({axis})" if axis else f"((uint3)({', '.join(axes.values())}))"
            index += 2 * bool(axis)
        yield from inserted(text, token)
