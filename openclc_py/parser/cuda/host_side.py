"""Turns preprocessed CUDA into host code. C++ itself then resolves each launch, as under nvcc.

__global__ void k(int *x) { ... }       void k(int *x) { launch the kernel with &x }
__device__ int f() { ... }              inline int f() { __builtin_trap(); }
__managed__ int n;                      int n_oclc_managed; static auto &n = ...;
k<<<grid, block>>>(x)                   (oclc_cuda_launch(file, line, grid, block), k(x))
"""

import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from openclc_py.diagnostics import refuse
from openclc_py.model import CudaBody, HostCode, HostPart, Tables
from openclc_py.parser import vocabulary
from openclc_py.parser.cuda.lowering import MANAGED_SUFFIX, Lowered
from openclc_py.parser.host_side import assembled
from openclc_py.parser.launches import launch_brackets, opens_launch
from openclc_py.parser.tokens import (
    CLOSERS,
    Edit,
    Preprocessed,
    Token,
    c_string,
    closing,
    outermost,
    resume_at,
    spell,
)

_MARKS = re.compile(r"\b__(?:global|device|host|shared|constant|managed)__\b")
_UNROLL = re.compile(r"\s*#\s*pragma\s+(?:unroll|nounroll|nv_\w+|hd_warning_disable)\b")
_BEFORE_EXPRESSION = vocabulary.words("return else do if for while switch")
_KEPT = {"__host__", "constexpr"}


def make_cuda_host_code(seen: Preprocessed, lowered: Lowered) -> HostCode:
    tokens = seen.tokens
    changes: list[tuple[int, int, list[HostPart]]] = []
    edits = [
        Edit(*match.span(), " " * len(match[0]))
        for stretch in seen.stretches
        if stretch.is_system and "__" in seen.text[stretch.start : stretch.end]
        for match in _MARKS.finditer(seen.text, stretch.start, stretch.end)
        if match[0] in ("__device__", "__host__")
    ]
    counts: Counter[str] = Counter()
    bodies: dict[int, tuple[int, list[HostPart]]] = {}
    unfinished = {name for _, _, name in lowered.without_return}
    static_kernels: set[str] = set()
    index = 0
    while index < len(tokens):
        token = tokens[index]
        if index in bodies:
            end, parts = bodies[index]
            changes.append(
                (token.start, tokens[end].start, [*parts, resume_at(tokens[end].location)])
            )
            index = end
        elif _MARKS.fullmatch(token.text):
            name, brace, words = _function_at(tokens, index)
            if name and token.text == "__global__":
                # nvcc lets a kernel that was declared `static` be defined as `extern "C"`.
                if name.text in static_kernels and tokens[index - 1].text == '"C"':
                    edits += (Edit.of(each, "") for each in tokens[index - 2 : index])
                if "static" in words:
                    static_kernels.add(name.text)
            if name and brace and token.text == "__global__":
                body = CudaBody(_position(lowered, name, counts))
                bodies[brace] = closing(tokens, brace), ["{", body]
            elif brace and token.text == "__device__" and not words & _KEPT:
                bodies[brace] = closing(tokens, brace), ["{ __builtin_trap();"]
            elif token.text == "__managed__":
                edits += _managed(tokens, index, lowered)
            # Each file that includes a device function has its own.
            is_inline = (
                name
                and token.text == "__device__"
                and not words & {"__host__", "inline", "__inline__"}
            )
            edits.append(Edit.of(token, "inline" if is_inline else ""))
        elif token.kind == "pragma" and _UNROLL.match(token.text):
            edits.append(Edit.of(token, ""))
        elif token.text == "<<" and opens_launch(tokens, index):
            edits += _launch(tokens, index)
        elif token.text in unfinished:
            edits += _last_return(tokens, index, lowered)
        index += 1
    changes += [(edit.start, edit.end, [edit.text]) for edit in edits]
    return HostCode([*assembled(seen.text, changes), Tables()], [], is_cpp=True, calls_opencl=False)


def _position(lowered: Lowered, name: Token, counts: Counter[str]) -> int:
    """Both sides list the kernels of one name in the same order."""
    positions = [i for i, each in enumerate(lowered.definitions) if each.name == name.text]
    counts[name.text] += 1
    if counts[name.text] > len(positions):
        message = f"kernel '{name.text}' is under a condition that holds only on the host"
        raise refuse(message, name.location)
    return positions[counts[name.text] - 1]


def _last_return(tokens: list[Token], name: int, lowered: Lowered) -> Iterator[Edit]:
    """Old programs leave it out, which crashes only once optimized, as nvcc's host code is not."""
    token = tokens[name]
    if (os.path.basename(token.file), token.line, token.text) in lowered.without_return:
        following = [*islice(outermost(tokens, name + 1, len(tokens)), 3)]
        brace = next((index for index in following if tokens[index].text in ("{", ";", "}")), name)
        if tokens[name + 1].text == "(" and tokens[brace].text == "{":
            yield Edit.of(tokens[closing(tokens, brace)], "return {}; }")


def _managed(tokens: list[Token], mark: int, lowered: Lowered) -> Iterator[Edit]:
    """Each name of the declaration becomes a reference to the memory that the kernels use."""
    known = {each.qualified_name.rpartition(":")[2] for each in lowered.symbols if each.is_managed}
    references, in_value = "", False
    for token in (tokens[index] for index in outermost(tokens, mark, len(tokens))):
        in_value = token.text == "=" or (in_value and token.text != ",")
        if token.text == ";":
            is_declared_only = "extern" in (each.text for each in tokens[mark - 2 : mark + 3])
            yield Edit.of(token, ";" if is_declared_only else f";{references}")
            return
        if token.text in known and not in_value:
            own = token.text + MANAGED_SUFFIX
            references += f" static auto &{token.text} = oclc_cuda_managed({own});"
            yield Edit.of(token, own)


def _function_at(tokens: list[Token], mark: int) -> tuple[Token | None, int, set[str]]:
    """The name, the body's brace and the specifiers of the function with this mark, if any."""
    start = mark
    while start and tokens[start - 1].kind in ("name", "string"):
        start -= 1
    name, brace, has_parameters, in_initialisers = None, 0, False, False
    words = {token.text for token in tokens[start:mark]}
    for index in outermost(tokens, mark, len(tokens)):
        text, before = tokens[index].text, tokens[index - 1]
        if text in (";", ")", "}") or (text == "=" and "operator" not in words):
            break
        if text == "(" and not has_parameters and before.text not in vocabulary.ATTRIBUTE_WORDS:
            inside = tokens[index + 1]
            if inside.kind == "number" or (inside.text in ("*", "-") and "operator" not in words):
                break
            has_parameters, name = True, tokens[_before_arguments(tokens, index - 1)]
        elif text == "{" and has_parameters and not (in_initialisers and before.text not in ")}"):
            brace = index
            break
        in_initialisers |= has_parameters and text == ":"
        if not has_parameters:
            words.add(text)
    is_lambda = mark and tokens[start - 1].text == "]" and tokens[start - 2].text != "]"
    return (None, 0, words) if is_lambda else (name, brace, words)


def _before_arguments(tokens: list[Token], last: int) -> int:
    """Passes backwards over a template's arguments, if they end at `last`."""
    depth = 0
    for index in range(last, 0, -1) if tokens[last - 1].text != "operator" else ():
        text = tokens[index].text
        if not depth and text not in (">", ">>"):
            return index
        # Within parentheses these are comparisons, and then so is their partner.
        if _nesting(tokens, index, last) == 0:
            depth += {">": 1, ">>": 2, "<": -1}.get(text, 0)
    return last


def _nesting(tokens: list[Token], start: int, last: int) -> int:
    texts = [token.text for token in tokens[start : last + 1]]
    return sum((text in CLOSERS.values()) - (text in CLOSERS) for text in texts)


def _start_of_callee(tokens: list[Token], last: int) -> int:
    index = _before_arguments(tokens, last)
    if tokens[index].text in (")", "]"):
        opener = next(i for i in range(index, -1, -1) if _nesting(tokens, i, index) == 0)
        before = tokens[opener - 1]
        is_postfix = tokens[index].text == "]" or (
            before.kind == "name" and before.text not in _BEFORE_EXPRESSION
        )
        return _start_of_callee(tokens, opener - 1) if is_postfix else opener
    index -= tokens[index - 1].text == "template"
    if tokens[index - 1].text not in ("::", ".", "->"):
        return index
    outer = tokens[index - 2]
    is_qualified = (
        outer.kind == "name" and outer.text not in _BEFORE_EXPRESSION
    ) or outer.text in (">", "]")
    return (
        _start_of_callee(tokens, index - 2)
        if is_qualified or tokens[index - 1].text != "::"
        else index - 1
    )


def _launch(tokens: list[Token], opening: int) -> Iterator[Edit]:
    brackets, first = launch_brackets(tokens, opening), _start_of_callee(tokens, opening - 1)
    callee, last = tokens[first:opening], tokens[closing(tokens, brackets.closing + 2)]
    site = f"{c_string(callee[0].file)}, {callee[0].line}"
    yield from (
        Edit.of(token, "") for token in (*callee, tokens[opening + 1], tokens[brackets.closing + 1])
    )
    yield Edit.of(tokens[opening], f"(oclc_cuda_launch({site}, ")
    yield Edit.of(
        tokens[brackets.closing], f"), {resume_at(callee[0].location)}{spell(callee).lstrip()}"
    )
    yield Edit.of(last, "))")
