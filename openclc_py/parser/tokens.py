"""Tokens of C and C++, each with the file and line that it came from."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from openclc_py.diagnostics import Location
from openclc_py.toolchain.clang import CUDA_FOLDER

TOKEN = re.compile(
    r"""(?P<newline>\n)
    |(?P<pragma>^[ \t]*\#[ \t]*(?:pragma|ident)\b.*)
    |(?P<comment>//(?:\\\n|.)*|/\*(?s:.*?)(?:\*/|\Z))
    |(?P<string>(?:u8|[uUL])?(?:R"(?P<fence>[^\s()\\]{0,16})\((?s:.*?)\)(?P=fence)"
                               |"(?:[^"\\\n]|\\(?s:.))*+"))
    |(?P<char>(?:u8|[uUL])?'(?:[^'\\\n]|\\.)++')
    |(?P<name>(?:[^\W\d]|\$|\\[uU])(?:[\w$]|\\[uU])*+)
    |(?P<number>\.?\d(?:[eEpP][+-]|'\w|[\w.])*+)
    |(?P<punctuation>\.\.\.|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||::|\#\#|[-+*/%&|^<>=!]=|\S)""",
    re.VERBOSE | re.MULTILINE,
)
_LINE_MARKER = re.compile(r'^# (\d+) "(.*)"((?: \d)*)$\n?', re.MULTILINE)
CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    kind: str
    text: str
    file: str
    line: int
    column: int
    start: int
    end: int
    """`start` and `end` are offsets into the preprocessed text."""

    @property
    def location(self) -> Location:
        return Location(self.file, self.line, self.column)

    def respelled(self, text: str) -> "Token":
        return self._replace(text=text)


class Edit(NamedTuple):
    """A replacement of part of the preprocessed text."""

    start: int
    end: int
    text: str

    @staticmethod
    def of(token: Token, text: str) -> "Edit":
        """What follows the token keeps its column, for the compiler's messages."""
        width = token.end - token.start
        if len(text) > width:
            text += resume_at(token.location._replace(column=token.column + width))
        return Edit(token.start, token.end, text.ljust(width))

    @staticmethod
    def before(token: Token, text: str) -> "Edit":
        return Edit.of(token._replace(end=token.start), text)


class Stretch(NamedTuple):
    """Preprocessed text between two line markers."""

    file: str
    line: int
    start: int
    end: int
    is_system: bool


class Preprocessed:
    """A preprocessor's output. System headers in it are kept as text and never tokenised."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.stretches = list(_stretches(text))

    @cached_property
    def tokens(self) -> list[Token]:
        user_text = (stretch for stretch in self.stretches if not stretch.is_system)
        return [token for stretch in user_text for token in tokenise(self.text, stretch)]

    @cached_property
    def system_words(self) -> frozenset[str]:
        parts = (self.text[s.start : s.end] for s in self.stretches if s.is_system)
        return frozenset(re.findall(r"\w+", " ".join(parts)))

    @property
    def files(self) -> list[str]:
        names = dict.fromkeys(stretch.file for stretch in self.stretches)
        return [name for name in names if os.path.isfile(name)]


def tokenise(text: str, stretch: Stretch) -> Iterator[Token]:
    file, line, line_start = stretch.file, stretch.line, stretch.start
    for match in TOKEN.finditer(text, stretch.start, stretch.end):
        kind = match.lastgroup or ""
        start, end = match.span()
        if kind == "newline":
            line, line_start = line + 1, end
            continue
        spelling = match[0]
        if kind == "name" and "\\" in spelling:
            # gcc spells a non-ASCII letter as an escape, and clang as itself.
            spelling = re.sub(r"\\U([0-9a-f]{8})", lambda m: chr(int(m[1], 16)), spelling)
        if kind != "comment":
            yield Token(kind, spelling, file, line, start - line_start + 1, start, end)
        if "\n" in spelling:
            line, line_start = line + spelling.count("\n"), text.rindex("\n", start, end) + 1


def tokens_of(text: str, file: str = "", line: int = 1) -> list[Token]:
    return list(tokenise(text, Stretch(file, line, 0, len(text), False)))


def inserted(text: str, at: Token) -> list[Token]:
    """New tokens, which a compiler reports at the place of `at`."""
    return [token._replace(column=at.column) for token in tokens_of(f" {text}", at.file, at.line)]


def spell(tokens: Iterable[Token]) -> str:
    """Tokens as text, laid out as they were."""
    parts: list[str] = []
    last: Token | None = None
    for token in tokens:
        if last is None or not _share_a_line(last, token):
            parts.append("\n" * bool(last) + " " * (token.column - 1))
        elif token.start != last.end:
            parts.append(" ")
        parts.append(token.text)
        last = token
    return "".join(parts)


def spell_in_place(tokens: Iterable[Token]) -> str:
    """Tokens as text for a compiler, which then reports each at its own line and column."""
    parts: list[str] = []
    last: Token | None = None
    for token in tokens:
        gap = token.column - last.column - len(last.text) if last else -1
        is_joined = last is not None and token.start == last.end
        if last and _share_a_line(last, token) and gap >= (0 if is_joined else 1):
            parts.append(" " * gap + token.text)
        else:
            parts.append(resume_at(token.location) + token.text)
        last = token
    return "".join(parts)


def _share_a_line(first: Token, second: Token) -> bool:
    is_same = first.line == second.line and first.file == second.file
    return is_same and first.kind != "pragma" and second.kind != "pragma"


def closing(tokens: list[Token], opener: int) -> int:
    """The index of the bracket that closes `tokens[opener]`, in balanced tokens."""
    depth = 0
    for index in range(opener, len(tokens)):
        text = tokens[index].text
        if text in CLOSERS:
            depth += 1
        elif text in (")", "]", "}"):
            depth -= 1
            if depth == 0:
                return index
    return len(tokens) - 1


def outermost(tokens: list[Token], start: int, stop: int) -> Iterator[int]:
    """Indices in a range, passing from each opening bracket to what follows its partner."""
    while start < stop:
        yield start
        start = closing(tokens, start) + 1 if tokens[start].text in CLOSERS else start + 1


def comma_separated(tokens: list[Token], start: int, stop: int) -> list[range]:
    if start == stop:
        return []
    commas = [index for index in outermost(tokens, start, stop) if tokens[index].text == ","]
    starts = [start, *(comma + 1 for comma in commas)]
    return [range(*ends) for ends in zip(starts, [*commas, stop], strict=True)]


def resume_at(location: Location) -> str:
    """Text after which a compiler counts from `location`."""
    return f"\n# {location.line} {_quoted(location.file)}\n{' ' * (location.column - 1)}"


_C_BYTES = [
    chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}"
    for byte in range(256)
]


def c_string(value: str | bytes) -> str:
    """A C string literal that holds exactly `value`, whatever is in it."""
    data = value.encode(errors="surrogateescape") if isinstance(value, str) else value
    return '"' + "".join([_C_BYTES[byte] for byte in data]) + '"'


def bytes_of(literal: str) -> bytes:
    """What a C string literal holds, as `c_string` or clang spells it."""
    return bytes(ast.literal_eval("b" + re.sub(r"\\\?|(\\.)", lambda m: m[1] or "?", literal)))


_quoted = cache(c_string)


def _stretches(text: str) -> Iterator[Stretch]:
    system_files = {"<built-in>", "<command-line>", "<command line>"}
    names: dict[str, str] = {}
    file, line, start = "", 1, 0
    for marker in _LINE_MARKER.finditer(text):
        yield Stretch(file, line, start, marker.start(), file in system_files)
        if marker[2] not in names:
            escaped = marker[2].encode(errors="surrogateescape")
            names[marker[2]] = os.fsdecode(escaped.decode("unicode_escape").encode("latin-1"))
        file, line, start = names[marker[2]], int(marker[1]), marker.end()
        # gcc also puts flag 3 around a system macro that is used in the user's file.
        if marker[3].startswith(" 1 3") or file.startswith(CUDA_FOLDER):
            system_files.add(file)
    yield Stretch(file, line, start, len(text), file in system_files)
