"""Looks for a kind of node within another, and in the helpers that it calls."""

from collections.abc import Callable
from functools import cache

from openclc_py.parser.nodes import Node, called_name, walk
from openclc_py.parser.typer import Typer
from openclc_py.reachability import reachable


def functions_from(first: Node, typer: Typer) -> set[Node]:
    """That function, and each helper that it leads to."""

    def callees(function: Node) -> list[Node]:
        calls = filter(called_name, walk(function.body))
        return [*filter(None, map(typer.definition_called_by, calls))]

    return reachable([first], callees)


def search_for(is_wanted: Callable[[Node], object], typer: Typer) -> Callable[[Node], bool]:
    """Gives the test, which remembers its answers."""

    @cache
    def function_has(function: Node) -> bool:
        reached = functions_from(function, typer)
        return any(is_wanted(node) for each in reached for node in walk(each.body))

    @cache
    def has(node: Node) -> bool:
        if is_wanted(node) or any(map(has, node)):
            return True
        callee = typer.definition_called_by(node) if called_name(node) else None
        return bool(callee) and function_has(callee)

    return has
