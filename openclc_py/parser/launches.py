"""Rewrites each `k<<<grid, block>>>(args)` in host code into a call of that kernel's stub.

The user's expressions stay where they are, so the host compiler reports them at their own lines:

    add<<<n / 32, 32>>>(a, b)
    ({ oclc_config oclc_how = ... n / 32 ... 32 ...; oclc_launch_add(a, b, &oclc_how); })
"""

import difflib
from collections.abc import Iterator
from typing import NamedTuple

from openclc_py.diagnostics import Diagnostic, Refusal, refuse
from openclc_py.model import Launch, Signature
from openclc_py.parser.tokens import (
    Edit,
    Token,
    c_string,
    closing,
    comma_separated,
    outermost,
    resume_at,
    tokens_of,
)

STUB_PREFIX = "oclc_launch_"
HIDDEN_COMMA = "\x01"
NEVER_CLOSED = "this '<<<' is never closed: expected '>>>('"
WRONG_SETTINGS = (
    "a launch is configured as <<<work-items>>> or <<<grid, block[, local bytes[, stream]]>>>"
)

# Each conversion is explicit, so that -Wconversion has nothing to say.
_EXTENT = (
    "_Generic({0}, dim3: oclc_extent_of_dim3, unsigned long: oclc_extent_of_size,"
    " float: oclc_extent_of_real, double: oclc_extent_of_real, default: oclc_extent_of_number)({0})"
)


class Brackets(NamedTuple):
    """Token indices. `<<<` and `>>>` are two tokens each, which may have space between them."""

    opening: int
    closing: int


def hide_commas(text: str) -> str:
    """Keep `TIME(k<<<a, b>>>(x))` one macro argument, by respelling that comma until later."""
    if "<<" not in text or HIDDEN_COMMA in text:
        return text
    tokens = tokens_of(text)
    characters = list(text)
    depth = resume = 0
    for index, token in enumerate(tokens):
        depth = max(0, depth + (token.text == "(") - (token.text == ")"))
        if depth and index >= resume and opens_launch(tokens, index):
            end, is_closed = _find_closing(tokens, index)
            resume = end
            for part in comma_separated(tokens, index + 2, end)[:-1] if is_closed else ():
                if tokens[part.stop + 1].text != "##":
                    characters[tokens[part.stop].start] = HIDDEN_COMMA
    return "".join(characters)


def first_launch(tokens: list[Token]) -> Token | None:
    return next(
        (t for i, t in enumerate(tokens) if t.text == "<<" and opens_launch(tokens, i)), None
    )


def rewrite_launches(
    tokens: list[Token], signatures: dict[str, Signature], *, is_cpp: bool
) -> Iterator[tuple[Launch, list[Edit]] | Diagnostic]:
    for index, token in enumerate(tokens):
        if token.text == "<<" and opens_launch(tokens, index):
            try:
                yield _rewrite(tokens, launch_brackets(tokens, index), signatures, is_cpp)
            except Refusal as refusal:
                yield from refusal.diagnostics


def opens_launch(tokens: list[Token], index: int) -> bool:
    spelling = [token.text for token in tokens[index : index + 2]]
    return spelling == ["<<", "<"] and index > 0 and tokens[index - 1].text != "operator"


def _find_closing(tokens: list[Token], opening: int) -> tuple[int, bool]:
    for index in outermost(tokens, opening + 2, len(tokens)):
        spelling = [token.text for token in tokens[index : index + 3]]
        if spelling[:2] in ([">>", ">"], [">", ">>"]) and spelling[2:] in (["("], [";"]):
            return index, True
        if spelling[0] in (";", ")", "]", "}") or opens_launch(tokens, index):
            return index, False
    return len(tokens), False


def launch_brackets(tokens: list[Token], opening: int) -> Brackets:
    end, is_closed = _find_closing(tokens, opening)
    if not is_closed:
        raise refuse(NEVER_CLOSED, tokens[opening].location)
    if tokens[end + 2].text != "(":
        raise refuse("expected the kernel's arguments after '>>>'", tokens[end + 2].location)
    return Brackets(opening, end)


def _rewrite(
    tokens: list[Token], at: Brackets, signatures: dict[str, Signature], is_cpp: bool
) -> tuple[Launch, list[Edit]]:
    name = tokens[at.opening - 1]
    signature = _signature(name, signatures)
    first = at.opening - 1
    while is_cpp and first > 0 and tokens[first - 1].text == "::":
        is_qualified = tokens[first - 2].kind == "name" and tokens[first - 2].text not in (
            "else",
            "do",
            "return",
        )
        first -= 2 if is_qualified else 1
    scope = "".join(token.text for token in tokens[first : at.opening - 1])
    last = closing(tokens, at.closing + 2)
    settings = comma_separated(tokens, at.opening + 2, at.closing)
    arguments = comma_separated(tokens, at.closing + 3, last)
    if not is_cpp or _commas_are_plain(tokens, at.opening + 2, at.closing):
        _check_settings(settings, signature, tokens[at.opening])
    if not is_cpp or _commas_are_plain(tokens, at.closing + 3, last):
        _check_arguments(len(arguments), signature, name)

    site = f"{c_string(name.file)}, {name.line}"
    if is_cpp:
        joints = [
            f"oclc_config oclc_how = oclc_configure({site}, ",
            *[","] * (len(settings) - 1),
            ")",
        ]
    else:
        joints = _c_joints(site, len(settings))
    respelled = dict.fromkeys([*range(first, at.opening + 2), at.closing + 1], "")
    respelled[at.opening] = f" __extension__ ({{ {joints[0]}"
    for setting, joint in zip(settings, joints[1:], strict=False):
        respelled[setting.stop] = joint
    respelled[at.closing] = f"{joints[-1]}; {scope}{STUB_PREFIX}{name.text}"
    # The closing bracket stays at its own column, where a compiler points if a `;` is missing.
    respelled[last] = (
        f"{', ' if arguments else ''}&oclc_how); }}{resume_at(tokens[last].location)})"
    )
    edits = [Edit.of(tokens[index], text) for index, text in respelled.items()]
    return Launch(signature, name.location, tokens[last].line), edits


def _c_joints(site: str, count: int) -> list[str]:
    """The text around the settings. C has no overloads to tell a `dim3` from a number."""
    grid, block = _EXTENT.format("oclc_grid"), _EXTENT.format("oclc_block")
    configure = f"); oclc_config oclc_how = oclc_configure({site}, {grid}, "
    start = "__auto_type oclc_grid = ("
    if count == 1:
        return [start, f"{configure}oclc_no_block(), 0, 0)"]
    joints = [start, "); __auto_type oclc_block = (", f"{configure}{block}, (long long)(", "), "]
    return [*joints[:count], {2: f"{configure}{block}, 0, 0)", 3: "), 0)", 4: ")"}[count]]


def _commas_are_plain(tokens: list[Token], start: int, stop: int) -> bool:
    """Whether no C++ template or pack can change the count."""
    return all(tokens[index].text not in ("<", "...") for index in outermost(tokens, start, stop))


def _signature(name: Token, signatures: dict[str, Signature]) -> Signature:
    if name.kind != "name":
        raise refuse("expected a kernel's name before '<<<'", name.location)
    if name.text not in signatures:
        similar = difflib.get_close_matches(name.text, signatures, 1)
        advice = (
            f"did you mean '{similar[0]}'?"
            if similar
            else f"if another file defines it, declare it here: kernel void {name.text}(...);"
        )
        raise refuse(f"unknown kernel '{name.text}'; {advice}", name.location)
    return signatures[name.text]


def _check_settings(settings: list[range], signature: Signature, opening: Token) -> None:
    if not 1 <= len(settings) <= 4 or not all(settings):
        raise refuse(WRONG_SETTINGS, opening.location)
    if len(settings) == 1 and (reason := signature.kernel.needs_block):
        raise refuse(
            f"kernel '{signature.name}' needs an explicit block, as in <<<grid, block>>>,"
            f" because it {reason}",
            opening.location,
        )


def _check_arguments(count: int, signature: Signature, name: Token) -> None:
    passed = signature.kernel.passed
    if count == len(passed):
        return
    names = f" ({', '.join(param.name for param in passed)})" if passed else ""
    plural = "" if len(passed) == 1 else "s"
    message = f"kernel '{name.text}' takes {len(passed)} argument{plural}{names}, not {count}"
    if len(passed) < len(signature.kernel.params):
        message += "; its local parameter gets its size from <<<grid, block, bytes>>>"
    raise refuse(message, name.location)
