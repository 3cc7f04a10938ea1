"""Collects the statements of one function."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager

from openclc_py.emit.shaders import scalars


class Writer:
    def __init__(self) -> None:
        self.declarations: list[str] = []
        """They go first, so that no jump or guard hides one."""
        self.lines: list[str] = []
        self._numbers = itertools.count(1)

    def fresh(self, name: str) -> str:
        return f"{plain(name)}_{next(self._numbers)}"

    def emit(self, line: str) -> None:
        self.lines.append(line)

    def variable(self, element: str, name: str = "t") -> str:
        self.declarations.append(f"{scalars.name_of(element)} {(own := self.fresh(name))};")
        return own

    def words(self, count: int, name: str = "t") -> str:
        self.declarations.append(f"uint {(own := self.fresh(name))}[{max(count, 1)}];")
        return own

    def temporary(self, value: str, element: str) -> str:
        """Its value as it is now."""
        return (
            value
            if isinstance(value, scalars.Known)
            else self.named(value, scalars.name_of(element))
        )

    def simple(self, value: str, element: str) -> str:
        return value if value.isidentifier() else self.temporary(value, element)

    def named(self, value: str, type_name: str) -> str:
        self.emit(f"{type_name} {(name := self.fresh('t'))} = {value};")
        return name

    @contextmanager
    def apart(self) -> Iterator[list[str]]:
        outer, self.lines = self.lines, []
        try:
            yield self.lines
        finally:
            self.lines = outer

    @contextmanager
    def block(self, head: str) -> Iterator[None]:
        with self.apart() as inner:
            yield
        self.enclose(head, inner)

    def enclose(self, head: str, lines: list[str]) -> None:
        self.lines += [f"{head} {{", *(f"    {line}" for line in lines), "}"]


def plain(name: str) -> str:
    return re.sub(r"[^0-9A-Za-z]+", "_", name).strip("_0123456789") or "v"
