"""The error for valid code that a target has no way to say."""

from openclc_py.diagnostics import Location


class Unsupported(Exception):
    """`words` are how the source may spell the construct."""

    def __init__(self, construct: str, word: str = "", location: Location | None = None) -> None:
        super().__init__(construct)
        self.words = [word] * bool(word)
        self.location = location

    def message(self, target: str) -> str:
        return f"{target.capitalize()} cannot express {self}"
