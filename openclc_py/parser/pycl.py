"""Splits a `.pycl` file into Python and OpenCL C. Each keeps its lines, with the other blanked.

C stands at the top level only, and each piece is known by how it starts: with a directive, a C
comment, or words that no Python statement starts with, such as two names in a row.
"""

import ast
import builtins
import keyword
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from openclc_py.diagnostics import Location, Refusal, refuse
from openclc_py.parser import vocabulary
from openclc_py.parser.launches import NEVER_CLOSED, WRONG_SETTINGS
from openclc_py.parser.python_tokens import statement_tokens
from openclc_py.parser.source import Source
from openclc_py.parser.tokens import CLOSERS, TOKEN

_DIRECTIVE = re.compile(
    r"""\#([ \t]*)(?:(?:define|undef|ifdef|ifndef|pragma)[ \t]+[A-Za-z_]|include[ \t]*["<A-Z]
          |(?:if|elif)[ \t(!](?!.*:[ \t]*$)|(?:else|endif)[ \t]*(?:$|/[/*])|(?:error|warning)[ \t])
       (?:/\*(?s:.*?)\*/|\\\n|.)*""",
    re.VERBOSE | re.MULTILINE,
)
_C_WORDS = (vocabulary.C_TYPE_WORDS | vocabulary.C_QUALIFIERS | vocabulary.BUILT_IN_TYPES) | (
    vocabulary.KERNEL_WORDS | vocabulary.ADDRESS_SPACES | {"struct", "union", "enum"}
)
_C_CALLS = {"__attribute__", "_Static_assert", "_Pragma", "kernel_exec"}
_NAME = r"[^\W\d]\w*"
_TWO_NAMES = re.compile(rf"({_NAME})[ \t]+(?:/\*.*?\*/[ \t]*)?({_NAME})\b(?!['\"])")
_NOT_PYTHON = re.compile(
    rf"/[/*]|(?:enum|struct|union)\s*\{{|global[ \t]+{_NAME}[ \t*]+(?!#){_NAME}"
    rf"|(?!(?:{'|'.join(keyword.kwlist)}|match|case)\b){_NAME}[ \t]*\*[ \t*]*{_NAME}[ \t]*"
    rf"(?:\((?:[^()\"'#]*\)\s*\{{[^:]|\s*(?!(?:not|lambda|await|yield)\b){_NAME}[ \t]+"
    rf"(?!(?:if|in|is|for|and|or|not|async)\b){_NAME})|{_NAME}[ \t]*[(=;])"
)
# Valid Python that is also how a piece of C starts.
_EITHER = re.compile(rf"({_NAME})(?:[ \t]*$|[ \t]*\(|[ \t]*\*[ \t*]*{_NAME})", re.MULTILINE)
_INDENT = re.compile(r"[ \t]*")
_BODY = re.compile(r"\s*\{")


class Split(NamedTuple):
    device: str
    python: str


class _Piece(NamedTuple):
    start: int
    end: int


def split_pycl(source: Source, macros_of: Callable[[str], set[str]]) -> Split:
    """`macros_of` gives the macros that some device text defines, with its headers."""
    splitter = _Splitter(source)
    splitter.run(set(), is_final=False)
    if splitter.pieces and splitter.undecided:
        device, python = splitter.sides()
        macros = (
            macros_of(device)
            if "#include" in device
            else set(re.findall(r"(?m)^#define\s+(\w+)", device))
        )
        c_names = {name for name in splitter.undecided if name in macros | _C_WORDS | _C_CALLS}
        bound = _bound_names(python)
        # A name alone on a line does nothing in Python, and may be the type of a C function.
        c_words = set(re.findall(r"\w+", device)) - bound
        c_names |= {
            name
            for name, start in splitter.undecided.items()
            if name in c_words and not _is_call(source.text, start)
        }
        for name in sorted(c_names & bound):
            start = splitter.undecided[name]
            if name in macros or not _is_call(source.text, start):
                raise refuse(
                    f"this line could be either Python or OpenCL C, since both define '{name}';"
                    " rename one, or for C keep a function's type and name on one line,"
                    " or for Python put the line in parentheses",
                    splitter.location(start),
                )
        splitter.run(c_names - bound, is_final=True)
    return splitter.sides()


def refuse_syntax(source: Source, error: SyntaxError) -> Refusal:
    return refuse(error.msg, Location(source.path, error.lineno or 1, error.offset or 1))


def parse_python(source: Source, python: str) -> ast.Module:
    try:
        return ast.parse(python, source.path)
    except SyntaxError as error:
        raise refuse_syntax(source, error) from None
    except UnicodeEncodeError as error:
        location = _location(source.path, python, error.start)
        raise refuse(
            "this text is not UTF-8, and the file declares no other encoding", location
        ) from None
    except (RecursionError, MemoryError):
        raise refuse(f"'{source.path}' nests too deeply for Python") from None


def _ends_declaration(outermost: list[str], token: str) -> bool:
    """A `}` ends a function, but neither a struct nor an initialiser."""
    if token != "}" or "=" in outermost:
        return token == ";"
    pairs = pairwise(outermost)
    return any(after == "(" and before not in vocabulary.ATTRIBUTE_WORDS for before, after in pairs)


def _end_of_directive(text: str, position: int) -> int:
    end = re.compile(r"(?<!\\)\n").search(text, position)
    return end.start() if end else len(text)


def _is_call(text: str, start: int) -> bool:
    return bool(re.compile(rf"{_NAME}[ \t]*\(").match(text, start))


def _bound_names(python: str) -> set[str]:
    """Found without parsing, since some lines may yet turn out to be C."""
    patterns = (
        r"\b(?:def|class|as)\s+(\w+)",
        r"(?m)^\s*([\w, ]+?)\s*(?::[^=\n]+)?=(?!=)",
        r"\b(?:import|for)\s+\(?([\w, ]+)",
    )
    found = " ".join(names for pattern in patterns for names in re.findall(pattern, python))
    return {*re.findall(r"\w+", found), *dir(builtins)}


def _location(path: str, text: str, position: int) -> Location:
    return Location(
        path, text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    )


def _blanked(text: str) -> str:
    return "\n" * text.count("\n")


class _Splitter:
    def __init__(self, source: Source) -> None:
        self.path = source.path
        self.text = source.text

    def location(self, position: int) -> Location:
        return _location(self.path, self.text, position)

    def run(self, c_names: set[str], *, is_final: bool) -> None:
        """A line that could be either language is C if it starts with one of `c_names`."""
        self.pieces: list[_Piece] = []
        self.edits: list[tuple[int, int, str]] = []
        self.undecided: dict[str, int] = {}
        self.open_conditionals = 0
        text, position = self.text, 0
        while position < len(text):
            if self.open_conditionals > 0:
                # No Python can stand here, so C may be laid out freely.
                position = _INDENT.match(text, position).end()  # type: ignore[union-attr]
            either = _EITHER.match(text, position)
            directive = _DIRECTIVE.match(text, position)
            if directive and (self.open_conditionals > 0 or not directive[1]):
                end = directive.end()
                name = directive[0][1:].lstrip()
                self.open_conditionals += name.startswith("if") - name.startswith("endif")
            elif self.starts_c(position) or (either and either[1] in c_names):
                end = self.end_of_c(position)
            else:
                if either:
                    self.undecided.setdefault(either[1], position)
                position = self.python_statement(position, is_settled=is_final or not either)
                continue
            self.pieces.append(_Piece(position, end))
            position = end

    def starts_c(self, position: int) -> bool:
        if _NOT_PYTHON.match(self.text, position):
            return True
        names = _TWO_NAMES.match(self.text, position)
        if (
            names is None
            or keyword.iskeyword(names[1])
            or names[1] in ("match", "case", "type", "lazy")
        ):
            return False
        return not keyword.iskeyword(names[2])

    def end_of_c(self, start: int) -> int:
        """The end of the line on which a declaration ends, less any Python comment there."""
        text, position, depth = self.text, start, 0
        outermost: list[str] = []
        """The unfinished declaration's tokens, without what is inside its brackets."""
        while match := TOKEN.search(text, position):
            token, position = match[0], match.end()
            if token == "#" and (outermost or depth):
                position = _end_of_directive(text, position)
            elif token in ("\n", "#") and not depth:
                is_macro_call = outermost[1:] == ["(", ")"] and outermost[0] not in _C_CALLS
                if not outermost or (is_macro_call and not _BODY.match(text, position)):
                    return match.start()
            elif token != "\n" and match.lastgroup not in ("comment", "pragma"):
                depth -= token in CLOSERS.values()
                if depth < 0:
                    raise refuse(f"this '{token}' closes nothing", self.location(match.start()))
                if not depth:
                    outermost = [] if _ends_declaration(outermost, token) else [*outermost, token]
                depth += token in CLOSERS
        if not outermost or (outermost[1:] == ["(", ")"] and not depth):
            return len(text)
        message = "this is not Python, and as OpenCL C it never ends: expected ';' or '}'"
        raise refuse(message, self.location(start))

    def python_statement(self, start: int, *, is_settled: bool) -> int:
        tokens = list(statement_tokens(self.text, start))
        if (
            self.open_conditionals > 0
            and is_settled
            and tokens
            and tokens[0][0] not in ("\n", "comment")
        ):
            message = "Python code cannot stand inside '#if', which only device code obeys"
            raise refuse(message, self.location(tokens[0][1]))
        for index, (kind, begin, end) in enumerate(tokens):
            if kind == "<<<":
                self.edits += self.launch(tokens, index)
            elif kind == "comment" and not self.text[begin:end].isascii():
                self.edits.append(
                    (begin, end, re.sub("[\udc80-\udcff]", "\ufffd", self.text[begin:end]))
                )
        return tokens[-1][2] if tokens else len(self.text)

    def launch(
        self, tokens: list[tuple[str, int, int]], opening: int
    ) -> Iterator[tuple[int, int, str]]:
        depth, commas = 0, 0
        for index in range(opening + 1, len(tokens)):
            kind, start, end = tokens[index]
            if kind == ">>>" and not depth:
                commas -= tokens[index - 1][0] == ","
                if commas > 3 or index == opening + 1:
                    raise refuse(WRONG_SETTINGS, self.location(tokens[opening][1]))
                yield *tokens[opening][1:], "[" if commas else ".over("
                yield start, end, "]" if commas else ")"
                return
            depth += (kind in ("(", "[", "{", "<<<")) - (kind in (")", "]", "}", ">>>"))
            commas += (kind == "," or (kind == "*" and index == opening + 1)) and not depth
            if depth < 0:
                break
        raise refuse(NEVER_CLOSED, self.location(tokens[opening][1]))

    def sides(self) -> Split:
        text, device, python, position = self.text, [], [], 0
        for start, end in self.pieces:
            device += [_blanked(text[position:start]), text[start:end]]
            position = end
        position = 0
        blanks = [(start, end, _blanked(text[start:end])) for start, end in self.pieces]
        for start, end, replacement in sorted(blanks + self.edits):
            python += [text[position:start], replacement]
            position = end
        return Split("".join(device), "".join(python) + text[position:])
