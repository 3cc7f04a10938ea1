"""One preprocessed file, as both clang and pycparser read it. Functions are parsed on demand."""

import re
from bisect import bisect
from itertools import accumulate
from typing import Any

from clang import cindex
from pycparser import c_ast

from openclc_py.diagnostics import Location
from openclc_py.parser import cursors, vocabulary
from openclc_py.parser.chunks import cut
from openclc_py.parser.cursors import Cursor
from openclc_py.parser.nodes import Node, called_name, first_coord
from openclc_py.parser.settled.syntax import WholeParser
from openclc_py.parser.settled.unsupported import Unsupported
from openclc_py.parser.tokens import tokens_of
from openclc_py.toolchain import clang

_FILE = "whole.cl"
_START = f'# 1 "{vocabulary.LIBRARY_FILE}"\n'
_UNDECLARED = re.compile(
    r"undeclared (?:identifier|function) '(\w+)'|no matching function for call to '(\w+)'"
)
_NO_SYNTAX = re.compile(r"""^# \d+ .*|\b__extension__\b""", re.MULTILINE)
_GENERIC = "__attribute__((opencl_generic))"


class WholeSource:
    """A node's `coord` is its place in the preprocessed text, whatever line markers say."""

    def __init__(self, text: str, standard: list[str], macros: list[str]) -> None:
        expanded = clang.expand(_START + text, [*standard, *macros])
        data = expanded.encode(errors="replace")
        self._unit = cindex.Index.create().parse(
            _FILE, [*clang.bare_libclang_flags(), *standard], [(_FILE, data)]
        )
        _refuse_errors(self._unit)
        self._file = self._unit.get_file(_FILE)
        self._lines = expanded.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in data.split(b"\n"))]
        # What comes before is OpenCL's own header, whose types the typer knows.
        header, _, own = expanded.partition(_START)
        own = _NO_SYNTAX.sub(lambda found: " " * len(found[0]), own)
        own = own.replace(_GENERIC, "generic".ljust(len(_GENERIC)))
        tokens = tokens_of(own, _FILE, header.count("\n") + 2)
        self._pieces = [part for kind, part in cut(tokens) if kind is None]
        self._piece_starts = [self._offset(each[0].line, each[0].column) for each in self._pieces]
        self._parser = WholeParser()
        self._parsed: dict[int, list[Node]] = {}

    def declarations(self) -> list[Node]:
        """All but the definitions of functions."""
        others = (index for index, each in enumerate(self._pieces) if each[-1].text != "}")
        return [node for index in others for node in self._nodes(index)]

    def functions_named(self, names: list[str]) -> list[Node]:
        found = {
            each.spelling: each
            for each in self._unit.cursor.get_children()
            if each.spelling in names and each.kind == cindex.CursorKind.FUNCTION_DECL
        }
        return [self._function(found[name]) for name in names]

    def callee_of(self, function_call: Node) -> Node:
        """Its definition, or else its declaration; or nothing for one of clang's own."""
        declared = self.cursor_at(function_call.name).referenced
        # At the name of some of its own, clang finds the call that this one is an argument of.
        is_named = declared and declared.spelling == called_name(function_call)
        return self._function(declared) if is_named else None

    def cursor_at(self, node: Node) -> Cursor:
        """clang's innermost, at the token that pycparser gives as the node's place."""
        return cindex.Cursor.from_location(self._unit, self._position(node.coord))

    def location_of(self, node: Node) -> Location | None:
        """Nothing unless it is the user's."""
        coord = first_coord(node)
        return coord and _users(self._position(coord))

    def _function(self, declared: Cursor) -> Node:
        index = bisect(self._piece_starts, (declared.get_definition() or declared).location.offset)
        for node in self._nodes(index - 1) if index else ():
            if (node.decl if isinstance(node, c_ast.FuncDef) else node).name == declared.spelling:
                return node
        return None

    def _nodes(self, index: int) -> list[Node]:
        if index not in self._parsed:
            self._parsed[index] = self._parser.nodes_in(self._pieces[index])
        return self._parsed[index]

    def _offset(self, line: int, column: int) -> int:
        before = self._lines[line - 1][: column - 1]
        return self._starts[line - 1] + len(before.encode(errors="replace"))

    def _position(self, coord: Node) -> Any:
        offset = self._offset(coord.line, coord.column)
        return cindex.SourceLocation.from_offset(self._unit, self._file, offset)


def _users(position: Any) -> Location | None:
    location = cursors.presumed_location(position)
    return None if location.file == vocabulary.LIBRARY_FILE else location


def _refuse_errors(unit: Any) -> None:
    """The code was valid for OpenCL, so an error tells of something that is missing here."""
    for problem in (each for each in unit.diagnostics if each.severity >= cindex.Diagnostic.Error):
        match = _UNDECLARED.search(problem.spelling)
        missing = "".join(match.groups("")) if match else ""
        construct = missing or "assembly" * ("asm" in problem.spelling) or problem.spelling
        raise Unsupported(construct, missing or "__asm__", _users(problem.location))
