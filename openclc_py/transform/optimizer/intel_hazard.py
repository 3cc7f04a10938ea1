"""Keeps a rewrite from leading Intel's CPU driver into a fault that the kernel itself avoids.

    if (x < n && y < m) c[y * n + x] = (a[x * m + y] & 7) * b[m - 1 - y];

Vectorising along `x`, that driver may load `b[m - 1 - y]` though no lane has passed the test.
"""

from openclc_py.transform.optimizer.item import Item


def has_uniform_load(item: Item, axis: int) -> bool:
    """One that depends on other axes alone. The driver does skip a loop that no lane enters."""
    facts = item.facts
    counts = {node: facts.span(loop) for node, loop in facts.loops.items()}
    in_loops = facts.effects(
        *(node.stmt for node, count in counts.items() if count.atoms or (count.constant or 0) > 64)
    ).accesses
    others = set(item.axes) - {axis}
    sources = (item.dependence.of(a.node) for a in facts.whole.accesses if a not in in_loops)
    return any(axis not in each and each & others for each in sources)
