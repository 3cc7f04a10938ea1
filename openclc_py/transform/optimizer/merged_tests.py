"""Makes two tests of all those that lead to a work-item's main work.

    if (x < n) if (y > 0 && x > 0) ...          if (y > 0) if ((x < n) & (x > 0)) ...

Intel's CPU driver gives each branch a mask of its own, and under a few of them runs a stencil at a
third of its speed. What a whole vector shares is tested first and apart, so that it stays a branch.
"""

from collections.abc import Iterator

from pycparser import c_ast

from openclc_py.parser.nodes import Node, walk
from openclc_py.transform.jumps import negated
from openclc_py.transform.optimizer.item import Guard, Item
from openclc_py.transform.optimizer.spelling import Speller


def can_merge_tests(item: Item) -> bool:
    """Whether a work-item that one test turns away has nothing to do, and can run the others."""
    if any(isinstance(each, Guard) and each.otherwise for each in item.steps):
        return False
    early = [each.condition if isinstance(each, Guard) else each for each in item.steps]
    effects = item.facts.effects(*early)
    has_element = any(isinstance(node, c_ast.ArrayRef) for each in early for node in walk(each))
    return not (effects.accesses or effects.may_fail or has_element)


def under_merged_tests(item: Item, speller: Speller, bounds: dict[int, str]) -> Iterator[str]:
    """`bounds` keep it in the grid. Vectors run along the first of their axes."""
    vector_axis = next(iter(bounds))
    tests: dict[bool, list[str]] = {False: [], True: []}
    for axis, text in bounds.items():
        tests[axis == vector_axis].append(f"({text})")
    for step in item.steps:
        if isinstance(step, Guard):
            for part, test in _conjuncts(step.condition, is_negated=False):
                tests[vector_axis in item.dependence.of(part)].append(f"!!{speller.value(test)}")
        else:
            yield from speller.statements(step)
    yield f"if ({' & '.join(tests[False]) or 1}) if ({' & '.join(tests[True])}) {{"
    yield from (*speller.statements(*item.core), "}")


def _conjuncts(test: Node, *, is_negated: bool) -> Iterator[tuple[Node, Node]]:
    """Each part of the tree, with the test that it must pass."""
    operator = getattr(test, "op", "")
    if operator == "!":
        yield from _conjuncts(test.expr, is_negated=not is_negated)
    elif operator == ("||" if is_negated else "&&"):
        for side in test:
            yield from _conjuncts(side, is_negated=is_negated)
    else:
        yield test, negated(test) if is_negated else test
