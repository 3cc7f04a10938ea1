"""The ways in which control can leave a statement or an expression."""

from enum import Flag, auto

from pycparser import c_ast

from openclc_py.parser import vocabulary
from openclc_py.parser.nodes import LOOPS, Node, Verbatim, called_name
from openclc_py.parser.typer import Typer


class Exit(Flag):
    BREAK = auto()
    CONTINUE = auto()
    JUMP = auto()
    """A `return` or a `goto`."""
    HALT = auto()
    """The work-item may go no further, as after a failed assertion."""


_OF_STATEMENT = {
    c_ast.Break: Exit.BREAK,
    c_ast.Continue: Exit.CONTINUE,
    c_ast.Return: Exit.JUMP,
    c_ast.Goto: Exit.JUMP,
    Verbatim: Exit.HALT,
}


class Exits:
    def __init__(self, typer: Typer) -> None:
        self.typer = typer
        self._known: dict[Node, Exit] = {None: Exit(0)}

    def of(self, node: Node) -> Exit:
        if node not in self._known:
            # What a recursive call finds here.
            self._known[node] = Exit.HALT
            self._known[node] = self._find(node)
        return self._known[node]

    def _find(self, node: Node) -> Exit:
        found = _OF_STATEMENT.get(type(node), Exit(0))
        for child in node:
            found |= self.of(child)
        if isinstance(node, c_ast.FuncCall):
            if callee := self.typer.definition_called_by(node):
                found |= self.of(callee.body) & Exit.HALT
            elif node.name in self.typer.symbols or called_name(node) in vocabulary.FAILURES:
                found |= Exit.HALT
        elif isinstance(node, LOOPS):
            found &= ~(Exit.BREAK | Exit.CONTINUE)
        elif isinstance(node, c_ast.Switch):
            found &= ~Exit.BREAK
        return found
