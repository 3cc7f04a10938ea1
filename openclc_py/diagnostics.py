"""The one type for messages about a source, and the one place where they become text."""

from collections.abc import Iterable
from typing import NamedTuple

from openclc_py.errors import CompileError

_WIDEST_QUOTE = 160


class Location(NamedTuple):
    file: str
    line: int
    column: int


class Diagnostic(NamedTuple):
    message: str
    location: Location | None = None
    severity: str = "error"
    quote: str | None = None
    """The user's line. Until it is set, the column is one of the preprocessed text."""


class Refusal(CompileError):
    """A compile error that still has its diagnostics apart."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return render(self.diagnostics)


def refuse(message: str, location: Location | None = None) -> Refusal:
    return Refusal(Diagnostic(message, location))


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity == "error" for diagnostic in diagnostics)


def render(diagnostics: Iterable[Diagnostic]) -> str:
    text = "\n".join(_render_one(diagnostic) for diagnostic in diagnostics)
    return text.encode(errors="surrogateescape").decode(errors="replace")


def _render_one(diagnostic: Diagnostic) -> str:
    message, location, severity, quote = diagnostic
    if location is None:
        return f"openclc: {severity}: {message}"
    heading = f"{location.file}:{location.line}:{location.column}: {severity}: {message}"
    if quote is None:
        return heading
    start = location.column - _WIDEST_QUOTE // 2 if location.column > _WIDEST_QUOTE else 0
    shown = quote[start : start + _WIDEST_QUOTE]
    shown = "".join(c if c == "\t" or c >= " " else "?" for c in shown)
    indent = "".join(c if c == "\t" else " " for c in shown[: location.column - 1 - start])
    return f"{heading}\n{shown}\n{indent}^"
