"""Keeps a driver from working out at build time what the kernel as written does as it runs.

In a work-item with eight lanes, each lane's `i & 7` is a constant. A driver then folds
`(i & 7) / sqrt(x)`, and its result can differ in the last bit from the device's approximation.
"""

from pycparser import c_ast

from openclc_py.parser import vocabulary
from openclc_py.parser.nodes import Node, called_name, walk
from openclc_py.transform.optimizer.effects import CHEAP_FUNCTIONS
from openclc_py.transform.optimizer.facts import Facts, query
from openclc_py.transform.optimizer.spelling import extent_name


def may_fold(facts: Facts, axis: int) -> bool:
    """Whether it takes the id along this axis apart, and has anything that is approximate."""
    nodes = [*walk(facts.body)]
    return any(_splits_id(each, facts, axis) for each in nodes) and any(
        _is_approximate(each, facts) for each in nodes
    )


def hidden_id(name: str, axis: int) -> str:
    """The same number. An extent is below 2^31, which no driver can know."""
    return f"({name} ^ (int)({extent_name(axis)} >> 32))"


def _operator(node: Node) -> str:
    is_binary = isinstance(node, c_ast.BinaryOp | c_ast.Assignment)
    return str(node.op).removesuffix("=") if is_binary else ""


def _splits_id(node: Node, facts: Facts, axis: int) -> bool:
    if _operator(node) not in ("&", "%", "/", ">>") or _is_approximate(node, facts):
        return False
    sides = [facts.poly(side) for side in node]
    has_id = any(query("global_id", axis) in side.atoms for side in sides)
    return has_id and any(side.constant is not None for side in sides)


def _is_approximate(node: Node, facts: Facts) -> bool:
    """The cheap functions are exact. A helper that was not inlined may have anything."""
    name, is_real = called_name(node), getattr(facts.typer.type_of(node), "is_real", False)
    if name and not vocabulary.is_built_in_function(name):
        return True
    return bool(is_real) and (_operator(node) == "/" or bool(name and name not in CHEAP_FUNCTIONS))
