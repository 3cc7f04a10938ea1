"""Finds the counters that PoCL 3 shares among work-items across a barrier.

    while (x[i] > 1) { x[i] /= 2; steps++; }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = steps;                     PoCL gives each the last work-item's count

It takes a variable for uniform if the values that it is given are, though a loop that work-items
leave at different times gives them. Such a kernel is built unoptimized there.
"""

from collections.abc import Iterator

from pycparser import c_ast

from openclc_py.parser.nodes import LOOPS, Node, called_name, parameters_of, walk
from openclc_py.parser.typer import Symbol, Typer
from openclc_py.transform.divergence import OWN_IDS
from openclc_py.transform.syntax import target_of

_EXITS = c_ast.Break | c_ast.Goto | c_ast.Return


def counts_in_divergent_loop(function: Node, typer: Typer, *, is_kernel: bool) -> bool:
    """A helper's arguments, and what it returns, may vary or not."""
    changes = list(_changes(function, typer))
    varying: set[Symbol] = set()
    while new := {s for s, node in changes if s not in varying and _uses(node, varying, typer)}:
        varying |= new
    doubtful = varying | {typer.symbols[p] for p in parameters_of(function) if not is_kernel}
    while new := {s for s, n in changes if s not in doubtful and _may_vary(n, doubtful, typer)}:
        doubtful |= new
    for loop in _loops(function):
        tests = [getattr(loop, "cond", None)]
        tests += [
            node.cond
            for node in walk(loop)
            if isinstance(node, c_ast.If) and any(isinstance(n, _EXITS) for n in walk(node))
        ]
        if any(test and _may_vary(test, doubtful, typer) for test in tests):
            counters = {symbol for symbol, _ in _changes(loop, typer)} - varying
            if counters & _used_after(loop, function, typer):
                return True
    return False


def _loops(function: Node) -> Iterator[Node]:
    yield from (node for node in walk(function) if isinstance(node, LOOPS))
    labels: set[str] = set()
    for node in walk(function):
        if isinstance(node, c_ast.Label):
            labels.add(node.name)
        elif isinstance(node, c_ast.Goto) and node.name in labels:
            yield function.body


def _used_after(loop: Node, function: Node, typer: Typer) -> set[Symbol | None]:
    """With what a pointer parameter points to, and less what a later `for` starts anew."""
    nodes = list(walk(function.body))
    later = nodes if loop is function.body else nodes[nodes.index(loop) + len([*walk(loop)]) :]
    used: dict[Symbol | None, bool] = {}
    for node in later:
        if isinstance(node, c_ast.For) and getattr(node.init, "op", "") == "=":
            used.setdefault(typer.symbols.get(node.init.lvalue), False)
        elif isinstance(node, c_ast.ID):
            used.setdefault(typer.symbols.get(node), True)
    pointers = {typer.symbols[each] for each in parameters_of(function)}
    return {symbol for symbol, is_used in used.items() if is_used} | pointers


def _changes(root: Node, typer: Typer) -> Iterator[tuple[Symbol, Node]]:
    """Each private variable that is given a value, with the expression that gives it."""
    for node in walk(root):
        target = target_of(node)
        if isinstance(node, c_ast.Decl) and node in typer.symbols:
            yield typer.symbols[node], node
        elif target and getattr(typer.typed.get(target), "space", "") == "private":
            named = next((each for each in walk(target) if each in typer.symbols), None)
            yield from [(typer.symbols[named], node)] if named else ()


def _uses(expression: Node, symbols: set[Symbol], typer: Typer) -> bool:
    return any(
        typer.symbols.get(node) in symbols or called_name(node) in OWN_IDS
        for node in walk(expression)
    )


def _may_vary(expression: Node, symbols: set[Symbol], typer: Typer) -> bool:
    calls = (node for node in walk(expression) if isinstance(node, c_ast.FuncCall))
    is_opaque = any(c.name in typer.symbols or called_name(c).startswith("atom") for c in calls)
    return is_opaque or _uses(expression, symbols, typer)
