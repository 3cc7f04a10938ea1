"""Just enough of Python's lexical rules to find its statements and its launches.

The standard tokenizer is no use here: it stops at the first line of C, and a launch's `<<<` does
not continue a line as a bracket does.
"""

import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r"""(?P<comment>\#.*)
    |(?P<string>(?i:[rbuft]{0,2})(?:'''|\"\"\"|'|"))
    |(?P<word>\w+)
    |(?P<continuation>\\\n)
    |(?P<symbol><<<|>>>(?=[ \t]*\()|\S|\n)""",
    re.VERBOSE,
)
_OPENERS = ("(", "[", "{", "<<<")
_CLOSERS = (")", "]", "}", ">>>")


def statement_tokens(text: str, start: int) -> Iterator[tuple[str, int, int]]:
    """The kind or symbol, start and end of each token, up to the end of one logical line."""
    depth = 0
    while match := _TOKEN.search(text, start):
        kind, start = match.lastgroup or "", match.end()
        if kind == "string":
            start = _end_of_string(text, match)
        elif kind == "symbol":
            kind = match[0]
            depth = max(0, depth + (kind in _OPENERS) - (kind in _CLOSERS))
        yield kind, match.start(), start
        if kind == "\n" and not depth:
            return


def _end_of_string(text: str, opening: re.Match[str]) -> int:
    quote = opening[0].lstrip("rbuftRBUFT")
    is_formatted = bool(set(opening[0]) & set("ftFT"))
    special = re.compile(rf"\\[^{{]|\{{\{{?|{quote}|\n")
    position = opening.end()
    while match := special.search(text, position):
        position = match.end()
        if match[0] == quote:
            return position
        if match[0] == "\n" and len(quote) == 1:
            return match.start()
        if match[0] == "{" and is_formatted and text[match.start() - 2 : match.start()] != "\\N":
            position = _end_of_field(text, position)
    return len(text)


def _end_of_field(text: str, position: int) -> int:
    """The expression in an f-string can hold any quote."""
    depth, in_format = 0, False
    while match := _TOKEN.search(text, position):
        position = match.end()
        if in_format:
            # After the colon, only braces count.
            brace = re.compile("[{}]").search(text, match.start())
            if brace is None or brace[0] == "}":
                return brace.end() if brace else len(text)
            position = _end_of_field(text, brace.end())
        elif match.lastgroup == "string":
            position = _end_of_string(text, match)
        elif match[0] in ("(", "[", "{"):
            depth += 1
        elif match[0] in (")", "]", "}"):
            if not depth:
                return position
            depth -= 1
        else:
            in_format = match[0] == ":" and not depth
    return len(text)
