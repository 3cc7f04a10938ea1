"""Makes unsigned indices signed, for arrays that an `int` can index.

    x[i + 1]        x[(int)(i + 1)]

Intel's CPU driver gathers and scatters what an unsigned word indexes, though it be contiguous.
"""

from pycparser import c_ast

from openclc_py.parser import types
from openclc_py.parser.nodes import Node, type_name, walk
from openclc_py.transform.optimizer.facts import Facts
from openclc_py.transform.optimizer.item import INT_LIMIT, Item
from openclc_py.transform.optimizer.notes import Note

_NOTE = Note("unsigned indices become signed, so that the driver sees which are adjacent", None)


def with_signed_indices(item: Item) -> Item:
    if not unsigned_elements(item.facts):
        return item
    item, conditions = item.copy(), dict[str, None]()
    for element in unsigned_elements(item.facts):
        own, position = item.facts.typer.type_of(element), item.facts.positions[element.name.name]
        size = own.size if isinstance(own, types.Number) else 1
        conditions[f"(before({position}) + after({position})) // {size} < {INT_LIMIT}"] = None
        element.subscript = c_ast.Cast(type_name("int"), element.subscript)
    return item.changed(notes=(_NOTE,), conditions=(*conditions,))


def unsigned_elements(facts: Facts) -> list[Node]:
    """Those of pointer arguments."""
    pointers = {
        name
        for name, own in facts.param_types.items()
        if isinstance(own, types.Pointer) and own.space == "global" and name not in facts.changing
    }
    return [
        node
        for node in walk(facts.body)
        if isinstance(node, c_ast.ArrayRef)
        and isinstance(node.name, c_ast.ID)
        and node.name.name in pointers
        and _is_unsigned_word(node.subscript, facts)
    ]


def _is_unsigned_word(index: Node, facts: Facts) -> bool:
    """Also one that was widened, as in `size_t i = blockIdx.x * blockDim.x + threadIdx.x`."""
    own = facts.typer.type_of(index)
    parts = facts.narrow_parts(index) if own == types.ULONG else (index,)
    changing = (part for part in parts if facts.poly(part).constant is None)
    return {*map(facts.typer.type_of, changing)} == {types.UINT}
