"""Promises the driver that arguments do not overlap, for launches in which they do not.

    kernel void k(global float *c, global const float *a)
    kernel void k(global float *restrict c, global const float *restrict a)     if apart(0, 1)

The driver can then keep `c[i] += ...` in a register, and move loads ahead of stores.
"""

from openclc_py.parser.nodes import clone
from openclc_py.transform.entry import Entry
from openclc_py.transform.features import Features


def add_restrict(
    entry: Entry, features: Features, accessed: list[int], written: list[int]
) -> Entry | None:
    """`accessed` and `written` are the positions of pointer parameters."""
    # `restrict` also promises that no other work-item changes the memory meanwhile.
    if features.has_barrier or features.has_atomics or features.relies_on_ordering:
        return None
    pairs = sorted({(min(a, b), max(a, b)) for a in written for b in accessed if a != b})
    if not pairs:
        return None
    head = clone(entry.head)
    for position in accessed:
        pointer = head.type.args.params[position].type
        pointer.quals = [*(word for word in pointer.quals if word != "restrict"), "restrict"]
    guards = tuple(f"apart({first}, {second})" for first, second in pairs)
    return entry._replace(
        head=head, rewrites=(*entry.rewrites, "restrict"), guards=entry.guards + guards
    )
