"""A file's named numbers, for a Python module and for `__launch_bounds__`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

from clang.cindex import CursorKind

from openclc_py.parser import cursors
from openclc_py.parser.cuda.templates import template_arguments, template_parameters
from openclc_py.parser.cuda.types import scalar_name
from openclc_py.parser.cursors import Cursor, qualified_name

_CLASSES = (CursorKind.STRUCT_DECL, CursorKind.CLASS_DECL)


class Constants:
    def __init__(self, declarations: list[Cursor]) -> None:
        numbers = [(qualified_name(each), each, value) for each, value in _numbers(declarations)]
        # Of those that share a name, the outermost comes last, and so keeps it.
        numbers.sort(key=lambda number: -number[0].count("::"))
        self._by_qualified_name = {name: value for name, _, value in numbers}
        self.exported = {
            each.spelling: value
            for _, each, value in numbers
            if each.semantic_parent.kind not in _CLASSES
        }

    def launch_bounds(self, kernel: Cursor) -> tuple[int, ...]:
        """libclang has them only as text. They are a hint, so more than arithmetic is left."""
        notes = (note.spelling for note in cursors.annotations_of(kernel))
        text = next((n.removeprefix("bounds ") for n in notes if n.startswith("bounds ")), "")
        names = (each.spelling for each in template_parameters(kernel.specialized_template))
        arguments = dict(zip(names, template_arguments(kernel), strict=False))

        def value(name: re.Match[str]) -> str:
            return arguments.get(name[0].partition("::")[0]) or str(self._find(name[0], kernel))

        text = re.sub(r"(?:::)?[A-Za-z_][\w:]*", value, re.sub(r"\b(\d+)[uUlL]+\b", r"\1", text))
        if not re.fullmatch(r"(?:[\d ()+*/,-]|<<|>>)+", text):
            return ()
        # What is octal in C is no number in Python.
        with suppress(SyntaxError):
            return tuple(takewhile(bool, eval(f"[{text.replace('/', '//')}]", {})[:2]))
        return ()

    def _find(self, name: str, user: Cursor) -> int | float | None:
        """From the user's namespace outwards, and then wherever a `using` could lead."""
        known = self._by_qualified_name
        scopes = qualified_name(user.semantic_parent).split("::")
        for depth in range(len(scopes), 0, -1):
            if (qualified := "::".join([*scopes[:depth], name])) in known:
                return known[qualified]
        values = {value for qualified, value in known.items() if qualified.endswith(f"::{name}")}
        return values.pop() if len(values) == 1 else known.get(name)


def _numbers(declarations: list[Cursor]) -> Iterator[tuple[Cursor, int | float]]:
    for each in declarations:
        if each.kind == CursorKind.ENUM_DECL:
            yield from cursors.enumerators_of(each)
        elif each.kind == CursorKind.VAR_DECL and each.type.is_const_qualified():
            value = cursors.evaluate(each) if scalar_name(each.type) else None
            if value is not None:
                yield each, value
