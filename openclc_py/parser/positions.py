"""Moves a diagnostic from a column of preprocessed text to the same token in the user's line.

Preprocessing keeps lines but not columns, so the two forms of the line are aligned token by token:

    y[i] = ((2) * x[j]);        the compiler points at `j`
    y[i]   = TWICE(x[j]);       and so does the result
"""

import difflib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from openclc_py.diagnostics import Diagnostic, Location, Refusal
from openclc_py.parser.source import Source, read_text
from openclc_py.parser.tokens import Preprocessed, Token, tokens_of

_LONGEST_ALIGNED = 2000
_LONGEST_INVOCATION = 20


def place(
    diagnostics: Iterable[Diagnostic], source: Source, seen: Preprocessed | None = None
) -> list[Diagnostic]:
    """Quote the user's line in each diagnostic. `seen` is the text that its columns count in."""
    lines = {source.path: source.text.split("\n")}
    placed = []
    for diagnostic in diagnostics:
        at = diagnostic.location
        if at and diagnostic.quote is None:
            if at.file not in lines:
                lines[at.file] = read_text(at.file).split("\n") if os.path.isfile(at.file) else []
            written = lines[at.file]
            if 0 < at.line <= len(written):
                at = _align(at, written, seen) if seen else at
                diagnostic = diagnostic._replace(location=at, quote=written[at.line - 1])
        placed.append(diagnostic)
    return placed


@contextmanager
def placing(source: Source, seen: Preprocessed | None = None) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(*place(refusal.diagnostics, source, seen)) from None


def _align(at: Location, written: list[str], seen: Preprocessed) -> Location:
    in_file = [token for token in seen.tokens if token.file == at.file]
    expanded = [token for token in in_file if token.line == at.line]
    # A macro's arguments can run on, over lines that the preprocessor leaves empty.
    next_line = min((token.line for token in in_file if token.line > at.line), default=at.line + 1)
    last_line = min(next_line - 1, at.line + _LONGEST_INVOCATION)
    original = tokens_of("\n".join(written[at.line - 1 : last_line]), at.file, at.line)
    if not expanded or not original or len(expanded) + len(original) > _LONGEST_ALIGNED:
        return at._replace(column=min(at.column, len(written[at.line - 1]) + 1))
    index = min(range(len(expanded)), key=lambda i: _distance(expanded[i], at.column))
    matcher = difflib.SequenceMatcher(
        None, [token.text for token in expanded], [token.text for token in original], False
    )
    for tag, start, stop, original_start, _ in matcher.get_opcodes():
        if start <= index < stop:
            if tag == "equal":
                token = original[original_start + index - start]
                inside = max(0, min(at.column - expanded[index].column, len(token.text)))
                return token.location._replace(column=token.column + inside)
            return original[min(original_start, len(original) - 1)].location
    return at


def _distance(token: Token, column: int) -> tuple[bool, int]:
    return token.column > column, abs(column - token.column)
