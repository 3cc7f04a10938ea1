"""Typed copies of functions, which the optimizer is free to change."""

import itertools

from pycparser import c_ast

from openclc_py.parser import vocabulary
from openclc_py.parser.nodes import (
    Node,
    innermost,
    parameters_of,
    rename,
    rewrite,
    set_child,
    shallow_copy,
    walk,
)
from openclc_py.transform.optimizer.effects import EffectAnalysis
from openclc_py.transform.pointers import Flow, Flows

PREFIX = "oclc_"


class Workshop:
    def __init__(self, flows: Flows) -> None:
        self.flows = flows
        self.typer = flows.typer
        self.hints: dict[str, str] = {}
        """The user's `#pragma unroll`, by the position of its loop."""
        self._numbers = itertools.count(1)

    def fresh(self, name: str) -> str:
        return f"{PREFIX}{next(self._numbers)}_{users_name(name)}"

    def analysed(self, function: Node) -> EffectAnalysis:
        """To be called again after every change."""
        self.typer.add(function)
        return EffectAnalysis(Flow(function, self.flows))

    def own_copy(self, function: Node, *, is_helper: bool) -> Node:
        """Each variable has a name that nothing else has. A kernel's parameters keep theirs."""
        twin = copied(function)
        rename(twin.decl, f"{PREFIX}work_item")
        self.typer.add(twin)
        params = parameters_of(twin)
        seen, names = {param.name for param in params}, {}
        for node in [*params * is_helper, *walk(twin.body)]:
            if isinstance(node, c_ast.Decl):
                if is_helper or node.name in seen or self.is_taken(node.name):
                    names[self.typer.symbols[node]] = self.fresh(node.name)
                seen.add(node.name)
        for node in walk(twin):
            if (symbol := self.typer.symbols.get(node)) in names:
                rename(node, names[symbol])
        return twin

    def is_taken(self, name: str) -> bool:
        return bool(self.typer.file_scope_symbol(name)) or vocabulary.is_built_in(name)


def users_name(name: str) -> str:
    number, _, rest = name.removeprefix(PREFIX).partition("_")
    return rest if number.isdigit() else name


def copied(node: Node) -> Node:
    """Unlike a clone, it has no node in two places."""
    twin = shallow_copy(node)
    for place, child in node.children():
        set_child(twin, place, copied(child))
    return twin


def replace(root: Node, replacements: dict[Node, Node]) -> Node:
    return rewrite(root, lambda node: replacements.get(node, node))


def redeclared(declaration: Node, name: str, value: Node) -> Node:
    """A variable of the same type, which may be assigned to."""
    twin = shallow_copy(declaration)
    twin.type, twin.init = copied(declaration.type), value
    if isinstance(twin.type, c_ast.ArrayDecl):
        twin.type = c_ast.PtrDecl([], twin.type.type)
    twin.type.quals = [word for word in twin.type.quals if word not in ("const", "restrict")]
    rename(twin, name)
    return twin


def converted_as(declaration: Node, value: Node) -> Node:
    """`value` cast to the type of a variable, or of a function's result."""
    declarator = redeclared(declaration, "", None).type
    innermost(declarator).declname = None
    return c_ast.Cast(c_ast.Typename(None, [], None, declarator), value, value.coord)
