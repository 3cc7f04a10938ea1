"""Asks Intel's CPU driver for vectors of 16 work-items, where with AVX2 it would take 8 or 4.

A loop down columns then uses the whole of each cache line, and has two sums in flight. A block of
four, which is meant to stay scalar, does.
"""

from openclc_py.parser.nodes import clone
from openclc_py.transform.entry import WIDTH_HINT, Entry
from openclc_py.transform.optimizer.notes import Note

NOTE = Note("Intel's CPU driver is asked for vectors of 16 work-items", None)
_DEFINITION = f"""\
#ifdef cl_intel_vec_len_hint
#define {WIDTH_HINT} __attribute__((intel_vec_len_hint(16)))
#else
#define {WIDTH_HINT}
#endif"""


def with_width_hint(entry: Entry) -> Entry:
    head = clone(entry.head)
    head.funcspec.append(WIDTH_HINT)
    rewrites, helpers = (*entry.rewrites, "vector16"), (*entry.helpers, _DEFINITION)
    return entry._replace(head=head, rewrites=rewrites, helpers=helpers)
