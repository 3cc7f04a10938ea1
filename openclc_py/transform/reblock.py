"""Lets a kernel run with a better block than the one that it was launched with.

                                        if (get_global_id(0) >= size_x || ...) return;
    out[get_global_id(0)] =             out[get_global_id(0)] =
        get_group_id(0);                    (size_t)((uint)get_global_id(0) / (uint)block_x);

The grid is rounded up to the new block, and the surplus work-items return at once. Every id
function still gives what the user's launch implies.
"""

from pycparser import c_ast

from openclc_py.parser import vocabulary
from openclc_py.parser.built_in_types import integer_value
from openclc_py.parser.nodes import Node, Verbatim, arguments_of, called_name, clone, rewrite, walk
from openclc_py.transform import cost_model
from openclc_py.transform.entry import Entry
from openclc_py.transform.features import Features

_AFFECTED = vocabulary.WORK_ITEM_FUNCTIONS - vocabulary.GLOBAL_IDS
_AXES = {0: "x", 1: "y", 2: "z"}
# A 64-bit division takes a GPU several times as long as a 32-bit one.
_REPLACEMENTS = {
    "get_global_size": "(size_t)oclc_launch.size_{axis}",
    "get_local_size": "(size_t)oclc_launch.block_{axis}",
    "get_num_groups": "(size_t)((uint)oclc_launch.size_{axis} / (uint)oclc_launch.block_{axis})",
    "get_local_id": "(size_t)((uint)get_global_id({index}) % (uint)oclc_launch.block_{axis})",
    "get_group_id": "(size_t)((uint)get_global_id({index}) / (uint)oclc_launch.block_{axis})",
}


def reblock(entry: Entry, features: Features, helpers: Features) -> Entry | None:
    """`features` covers the kernel and its helpers, and `helpers` only the latter."""
    if features.cooperation or features.relies_on_ordering or helpers.built_ins & _AFFECTED:
        return None
    body = c_ast.Compound(entry.body)
    queries = [node for node in walk(body) if called_name(node) in _AFFECTED]
    if any(called_name(query) not in _REPLACEMENTS or _axis(query) is None for query in queries):
        return None
    if queries:
        body = rewrite(clone(body), _as_launched)
    values = [f"size_{axis}" for axis in _AXES.values()]
    guards = [cost_model.BLOCK_IS_POOR]
    group_queries = [query for query in queries if called_name(query) in vocabulary.GROUP_IDS]
    for axis in sorted({_AXES[_axis(query) or 0] for query in group_queries}):
        values.append(f"block_{axis}")
        guards.append(f"size_{axis} < {1 << 32}")
    is_surplus = " || ".join(
        f"get_global_id({i}) >= oclc_launch.size_{a}" for i, a in _AXES.items()
    )
    return entry._replace(
        body=[Verbatim(f"if ({is_surplus}) return;"), *body.block_items],
        rewrites=(*entry.rewrites, "reblocked"),
        hidden=entry.hidden + tuple((value, value) for value in values),
        guards=(*guards, *entry.guards),
        block=cost_model.BETTER_BLOCK,
    )


def _axis(query: Node) -> int | None:
    (argument,) = arguments_of(query)
    index = integer_value(argument.value) if isinstance(argument, c_ast.Constant) else None
    return index if index in _AXES else None


def _as_launched(node: Node) -> Node:
    if called_name(node) not in _AFFECTED:
        return node
    index = _axis(node) or 0
    text = _REPLACEMENTS[called_name(node)].format(index=index, axis=_AXES[index])
    return c_ast.ID(f"({text})", node.coord)
