"""Prints a work-item's code for another launch than the user's.

Its ids come from variables, and the sizes of the user's launch from the hidden parameter.
"""

import re
from collections.abc import Callable, Iterable, Mapping

from pycparser import c_ast

from openclc_py.emit.printer import Printer
from openclc_py.parser.nodes import Node, called_name, innermost
from openclc_py.parser.typer import Typer
from openclc_py.transform.optimizer.effects import OWN_IDS, axis_of
from openclc_py.transform.optimizer.item import AXES

# A 64-bit division takes a GPU several times as long as a 32-bit one.
AS_LAUNCHED = {
    "get_global_id": "{id}",
    "get_global_size": "oclc_launch.size_{axis}",
    "get_local_size": "oclc_launch.block_{axis}",
    "get_num_groups": "oclc_launch.groups_{axis}",
    "get_local_id": "((uint){id} % (uint)oclc_launch.block_{axis})",
    "get_group_id": "((uint){id} / (uint)oclc_launch.block_{axis})",
}


def id_name(axis: int) -> str:
    return f"oclc_{AXES[axis]}"


def extent_name(axis: int) -> str:
    return f"oclc_launch.extent_{AXES[axis]}"


def as_written(node: Node) -> str:
    """For a message."""
    return re.sub(r"\boclc_\d+_", "", Printer().visit(node))


def indented(lines: Iterable[str]) -> str:
    depth, result = 1, []
    for line in filter(None, map(str.strip, "\n".join(lines).splitlines())):
        result.append("  " * (depth - line.startswith("}")) + line)
        depth += line.endswith("{") - line.startswith("}")
    return "\n".join(result).lstrip()


class Speller(Printer):
    def __init__(
        self,
        typer: Typer,
        hints: Mapping[str, str],
        *,
        name_of: Callable[[str], str] = str,
        id_of: Callable[[int], str] = id_name,
        instead: Callable[[Node], str | None] = lambda node: None,
    ) -> None:
        super().__init__()
        self.typer = typer
        self.hints = hints
        self.name_of = name_of
        self.id_of = id_of
        self.instead = instead

    def visit(self, node: Node) -> str:
        return self.instead(node) or str(super().visit(node))

    def statements(self, *nodes: Node) -> list[str]:
        return [self._generate_stmt(node) for node in nodes]

    def value(self, node: Node) -> str:
        return f"({self._visit_expr(node)})"

    def hint(self, loop: Node) -> str:
        hint = self.hints.get(str(loop.coord))
        return f"\n#pragma {hint}\n" if hint else ""

    def visit_For(self, node: Node) -> str:
        return self.hint(node) + str(super().visit_For(node))

    def visit_ID(self, node: Node) -> str:
        return self.name_of(node.name) if node in self.typer.symbols else str(node.name)

    def visit_Decl(self, node: Node, no_type: bool = False) -> str:
        if node not in self.typer.symbols or isinstance(node.type, c_ast.FuncDecl):
            return str(super().visit_Decl(node, no_type))
        named = innermost(node)
        named.declname = self.name_of(node.name)
        text = str(super().visit_Decl(node, no_type))
        named.declname = node.name
        return text

    def visit_FuncCall(self, node: Node) -> str:
        template, axis = AS_LAUNCHED.get(called_name(node)), axis_of(node)
        if template is None or axis is None:
            return str(super().visit_FuncCall(node))
        own = self.id_of(axis) if called_name(node) in OWN_IDS else ""
        return f"((size_t){template.format(id=own, axis=AXES[axis])})"
