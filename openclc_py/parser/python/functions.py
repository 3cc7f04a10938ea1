"""Finds the source of a Python function, and notes what it takes from outside itself."""

import ast
import builtins
import inspect
import linecache
import os
import time
from collections.abc import Callable
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from openclc_py.deferred import finish_import
from openclc_py.diagnostics import Location, refuse
from openclc_py.parser.python.control import Liveness, simplified

MISSING = object()


class Definition(NamedTuple):
    function: Any
    node: ast.FunctionDef
    lines: list[str]
    body: list[ast.stmt]
    liveness: Liveness

    def location(self, node: ast.expr | ast.stmt | ast.arg) -> Location:
        before = self.quote(node).encode()[: node.col_offset].decode()
        return Location(self.function.__code__.co_filename, node.lineno, len(before) + 1)

    def quote(self, node: ast.expr | ast.stmt | ast.arg) -> str:
        return self.lines[node.lineno - 1].rstrip("\n")


def read_definition(function: FunctionType, lines: list[str], *, is_helper: bool) -> Definition:
    """`lines` are those of its file."""
    code = function.__code__
    first = code.co_firstlineno
    at = Location(code.co_filename, first, 1)
    if code.co_name == "<lambda>":
        raise refuse("a kernel cannot use a lambda; write it with def", at)
    if not lines:
        raise refuse(
            f"the source of {code.co_name} is not available; define it in a file or in a notebook",
            at,
        )
    try:
        text = "".join(inspect.getblock(lines[first - 1 :]))
        # As the body of an `if`, an indented function keeps its columns.
        is_indented = text[:1] in " \t"
        (node,) = ast.parse("\n" * (first - 1 - is_indented) + "if 1:\n" * is_indented + text).body
        node = node.body[0] if isinstance(node, ast.If) else node
    except (SyntaxError, ValueError):
        node = ast.Pass()
    if isinstance(node, ast.AsyncFunctionDef):
        raise refuse("a kernel cannot use an async function; write it with a plain def", at)
    if not isinstance(node, ast.FunctionDef) or node.name != code.co_name:
        raise refuse(
            f"cannot find the source of {code.co_name} here; a kernel launches no other", at
        )
    body = simplified(node.body, is_helper=is_helper)
    return Definition(function, node, lines, body, Liveness(body))


def current_lines(function: FunctionType, earlier: list[str], since: float) -> list[str]:
    """Those of its file. If that was saved after `since`, they must hold this very function.

    `earlier` is what the file once had, which serves if the function is from then.
    """
    code = function.__code__
    path = code.co_filename
    linecache.checkcache(path)
    lines = linecache.getlines(path, function.__globals__)
    if not path.endswith(".py"):
        return earlier or lines
    if not (os.path.exists(path) and since < os.path.getmtime(path) <= time.time()):
        return lines or earlier
    for candidate in (lines, earlier):
        with suppress(SyntaxError):
            if _holds(compile("".join(candidate), path, "exec", dont_inherit=True), code):
                return candidate
    message = f"{code.co_name} has changed on disk since it was imported; reload its module"
    raise refuse(message, Location(path, code.co_firstlineno, 1))


def _holds(outer: CodeType, code: CodeType) -> bool:
    inner = (each for each in outer.co_consts if isinstance(each, CodeType))
    return outer == code or any(_holds(each, code) for each in inner)


class Captures:
    """What a kernel was compiled with, so that each launch can tell whether that still holds."""

    def __init__(self) -> None:
        self._scope: dict[str, Any] = {}
        self._tests: dict[str, None] = {}

    def name(self, function: FunctionType, name: str) -> Any:
        """Its value, or `MISSING`."""
        if name in (free := function.__code__.co_freevars) and function.__closure__:
            return self.attribute(function.__closure__[free.index(name)], "cell_contents")
        if name in (scope := function.__globals__):
            finish_import(scope, name)
            return self.item(scope, name)
        self._tests[f"{name!r} not in {self._named(scope)}"] = None
        return getattr(builtins, name, MISSING)

    def item(self, owner: dict[str, Any], name: str) -> Any:
        self._tests[f"{self._named(owner)}[{name!r}] is {self._named(owner[name])}"] = None
        return owner[name]

    def attribute(self, owner: object, name: str) -> Any:
        try:
            value = getattr(owner, name)
        except (AttributeError, ValueError):
            return MISSING
        self._tests[f"{self._named(owner)}.{name} is {self._named(value)}"] = None
        return value

    def test(self) -> Callable[[], bool]:
        """It raises `KeyError`, `AttributeError` or `ValueError` if something has been deleted."""
        function: Callable[[], bool] = eval(
            f"lambda: {' and '.join(self._tests) or True}", self._scope
        )
        return function

    def _named(self, thing: object) -> str:
        self._scope[name := f"o{id(thing)}"] = thing
        return name
