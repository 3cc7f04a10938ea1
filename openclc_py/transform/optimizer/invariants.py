"""Moves ahead of a loop the indices and pointers that have the same value on each trip.

    for (...) { int at = i * n + j; c[at] += ...; }         int at = i * n + j; for (...) ...

`c[at]` is then plainly one element for the whole loop.
"""

from pycparser import c_ast

from openclc_py.parser.nodes import LOOPS, Node
from openclc_py.parser.types import Pointer
from openclc_py.transform.optimizer.facts import WORDS, Facts
from openclc_py.transform.optimizer.structure import bodies_in, items_of


def hoist_declarations(facts: Facts) -> bool:
    """Whether any moved. A loop's effects stay those of before, which only errs towards staying."""
    has_moved = False
    for body in reversed(bodies_in(facts.body)):
        for loop in (each for each in items_of(body) if isinstance(each, LOOPS)):
            inside = facts.effects(loop)
            changing = {*inside.writes, *inside.declares, *facts.whole.escapes}
            for statement in items_of(loop.stmt):
                if _is_free(statement, facts) and not facts.effects(statement).reads & changing:
                    loop.stmt.block_items.remove(statement)
                    body.block_items.insert(body.block_items.index(loop), statement)
                    changing.remove(statement.name)
                    has_moved = True
    return has_moved


def _is_free(statement: Node, facts: Facts) -> bool:
    """Whether it may run though the loop has no trip."""
    if not isinstance(statement, c_ast.Decl) or statement.name in facts.changing:
        return False
    declared, effects = facts.typer.symbols[statement].typed.type, facts.effects(statement)
    is_index = declared in WORDS or (isinstance(declared, Pointer) and not declared.is_array)
    return is_index and effects.is_pure and not effects.may_fail
