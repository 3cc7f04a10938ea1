"""Cuts preprocessed tokens into top-level declarations, without parsing either language."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from openclc_py.diagnostics import refuse
from openclc_py.parser import vocabulary
from openclc_py.parser.launches import first_launch
from openclc_py.parser.names import scan_names
from openclc_py.parser.source import MAX_NESTING
from openclc_py.parser.tokens import CLOSERS, Token, closing


class Kind(Enum):
    KERNEL = auto()
    FUNCTION = auto()
    TYPE = auto()
    VARIABLE = auto()
    PRAGMA = auto()
    SCOPE = auto()
    """One end of a `namespace` or `extern "C"` block."""


@dataclass(eq=False)
class Chunk:
    kind: Kind
    tokens: list[Token]
    name: Token | None = None
    """Set for kernels and functions."""
    declares: list[str] = field(default_factory=list)
    """Tags are spelled `struct Name`, whatever their keyword."""
    uses: dict[str, Token] = field(default_factory=dict)
    """Each name that the chunk takes from outside, with its first use."""
    local_names: set[str] = field(default_factory=set)

    @property
    def has_body(self) -> bool:
        return self.tokens[-1].text == "}"

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(token.text for token in self.tokens if token.kind == "name")

    @cached_property
    def specifiers(self) -> frozenset[str]:
        """The words before the first bracket or `=`, such as `static` and `constant`."""
        return frozenset(token.text for token in _head(self.tokens)[0])

    @cached_property
    def is_host_entry(self) -> bool:
        """Whether this is host code, whatever else it holds: `main`, or code with a launch."""
        return self.kind is not Kind.KERNEL and (
            self.declares == ["main"] or bool(first_launch(self.tokens))
        )

    @cached_property
    def has_opencl_syntax(self) -> bool:
        """Whether only OpenCL C reads this way. A variable named `local` does not count."""
        if self.uses.keys() & vocabulary.WORK_ITEM_FUNCTIONS:
            return True
        if not self.words & vocabulary.ADDRESS_SPACES:
            return False
        return any(
            token.text in vocabulary.ADDRESS_SPACES
            and following.kind == "name"
            and before.text not in vocabulary.TAG_WORDS
            and token.text not in self.uses
            and token.text not in self.declares
            for before, token, following in zip(
                [self.tokens[-1], *self.tokens], self.tokens, self.tokens[1:], strict=False
            )
        )


def cut_into_chunks(tokens: list[Token]) -> list[Chunk]:
    _check_brackets(tokens)
    type_names: set[str] = set()
    chunks = []
    for kind, part in cut(tokens):
        chunk = Chunk(kind or Kind.VARIABLE, part)
        if kind is None:
            _describe(chunk, type_names)
        chunks.append(chunk)
    return chunks


def _check_brackets(tokens: list[Token]) -> None:
    open_brackets: list[Token] = []
    for token in tokens:
        if token.text in CLOSERS:
            open_brackets.append(token)
            if len(open_brackets) > MAX_NESTING:
                raise refuse(
                    f"brackets nest deeper than the limit of {MAX_NESTING}", token.location
                )
        elif token.text in (")", "]", "}"):
            if not open_brackets or (open_brackets[-1].text == "{" and token.text != "}"):
                raise refuse(f"this '{token.text}' closes nothing", token.location)
            if CLOSERS[open_brackets[-1].text] != token.text:
                break
            open_brackets.pop()
    if open_brackets:
        opener = open_brackets[-1]
        message = f"this '{opener.text}' is never closed: expected '{CLOSERS[opener.text]}'"
        raise refuse(message, opener.location)


def cut(tokens: list[Token]) -> Iterator[tuple[Kind | None, list[Token]]]:
    """A declaration's kind is left open."""
    start = index = 0
    has_parameters = has_initialiser = False
    while index < len(tokens):
        token, kind, ends = tokens[index], None, False
        before = tokens[index - 1].text if index > start else ""
        if has_initialiser and token.text == "void" and before in vocabulary.KERNEL_WORDS:
            raise refuse("expected ';' after this", tokens[index - 2].location)
        if token.kind == "pragma" and index == start:
            kind = Kind.PRAGMA
        elif token.text == "}" or (token.text == "{" and _opens_scope(tokens[start:index])):
            kind = Kind.SCOPE
        elif token.text in CLOSERS:
            index = closing(tokens, index)
            if token.text == "(" and before not in vocabulary.ATTRIBUTE_WORDS:
                has_parameters = True
            elif token.text == "{" and (has_parameters or not before) and not has_initialiser:
                # C++ goes on after `member{1}` in a constructor, and after a `try` body.
                following = tokens[index + 1].text if index + 1 < len(tokens) else ""
                ends = following not in ("{", ",", "catch")
        elif token.text == "=" and before != "operator" and tokens[start].text != "template":
            has_initialiser = True
        index += 1
        if kind or ends or token.text == ";" or index == len(tokens):
            yield kind, tokens[start:index]
            start, has_parameters, has_initialiser = index, False, False


def _opens_scope(head: list[Token]) -> bool:
    if len(head) == 2 and head[0].text == "extern" and head[1].kind == "string":
        return True
    return "namespace" in [token.text for token in head[:2]] and head[-1].text != "="


def _head(tokens: list[Token]) -> tuple[list[Token], int]:
    """The tokens before the first bracket or `=`, less attributes, and where they end."""
    head = []
    index = 0
    while index < len(tokens) and tokens[index].text not in ("(", "[", "{", "=", ";"):
        if tokens[index].text in vocabulary.ATTRIBUTE_WORDS:
            index = closing(tokens, index + 1)
        else:
            head.append(tokens[index])
        index += 1
    return head, index


def _describe(chunk: Chunk, type_names: set[str]) -> None:
    head, end = _head(chunk.tokens)
    spellings = [token.text for token in head]
    after_head = [token.text for token in chunk.tokens[end : end + 2]]
    chunk.declares, chunk.uses, chunk.local_names = scan_names(chunk.tokens, type_names)
    if "typedef" in spellings or spellings[:1] == ["using"]:
        chunk.kind = Kind.TYPE
        type_names.update(chunk.declares)
    elif after_head[:1] == ["("] and after_head != ["(", "*"] and len(head) > 1:
        chunk.kind = Kind.KERNEL if _declares_kernel(spellings, type_names) else Kind.FUNCTION
        if head[-1].kind == "name" and spellings[-2] not in ("::", "operator"):
            chunk.name = head[-1]
            chunk.declares = [head[-1].text]
            chunk.uses.pop(head[-1].text, None)
        else:
            chunk.declares = []
    elif vocabulary.TAG_WORDS & set(spellings) and _ends_without_declarator(chunk.tokens):
        chunk.kind = Kind.TYPE


def _declares_kernel(head: list[str], type_names: set[str]) -> bool:
    """`kernel` is an ordinary name in host code: of a function, a variable or a type."""
    specifiers = [word for word in head[:-1] if word not in vocabulary.C_QUALIFIERS]
    if not vocabulary.KERNEL_WORDS & set(specifiers):
        return False
    return "void" in specifiers or (
        len(specifiers) > 1
        and "kernel" not in type_names
        and not {"*", "&", "::", "<", *vocabulary.TAG_WORDS} & set(specifiers)
    )


def _ends_without_declarator(tokens: list[Token]) -> bool:
    brace = next((index for index, token in enumerate(tokens) if token.text == "{"), None)
    if brace is None:
        return len(tokens) == 3
    if "=" in [token.text for token in tokens[:brace]]:
        return False
    return not _head(tokens[closing(tokens, brace) + 1 :])[0]
