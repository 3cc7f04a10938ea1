"""Looks for a kind of node within another, and in the helpers that it calls."""

from collections.abc import Callable
from functools import cache

from openclc_py.parser.nodes import Node, called_name, walk
from openclc_py.parser.typer import Typer


def search_for(is_wanted: Callable[[Node], object], typer: Typer) -> Callable[[Node], bool]:
    """Gives the test, which remembers its answers."""

    def callee_of(node: Node) -> Node:
        return typer.definition_called_by(node) if called_name(node) else None

    @cache
    def function_has(function: Node) -> bool:
        # Helpers can call each other in a circle.
        reached = [function]
        for each in reached:
            for node in walk(each.body):
                if is_wanted(node):
                    return True
                if (callee := callee_of(node)) and callee not in reached:
                    reached.append(callee)
        return False

    @cache
    def has(node: Node) -> bool:
        if is_wanted(node) or any(map(has, node)):
            return True
        return bool(callee := callee_of(node)) and function_has(callee)

    return has
