"""Finds where a kernel works its global id out from its group and its place in that.

    blockIdx.x * blockDim.x + threadIdx.x           0 * blockDim.x + get_global_id(0)
    blockIdx.x * 16 + threadIdx.x                   the same, if the block is 16 wide
    blockIdx.x                                      get_global_id(0), if the block is 1 wide

The kernel then no longer depends on its block.
"""

from pycparser import c_ast

from openclc_py.parser.nodes import (
    Node,
    call,
    called_name,
    set_child,
    shallow_copy,
    type_name,
    walk,
)
from openclc_py.parser.typer import Typer
from openclc_py.transform.optimizer.effects import OWN_IDS, axis_of
from openclc_py.transform.optimizer.facts import WORDS, Facts, query
from openclc_py.transform.optimizer.item import AXES, INT_LIMIT, Item
from openclc_py.transform.optimizer.notes import Obstacle
from openclc_py.transform.optimizer.polynomials import ONE, ZERO, Poly
from openclc_py.transform.optimizer.workshop import converted_as, copied, replace
from openclc_py.transform.syntax import integer

_MOST_NODES = 5000


def global_id(axis: int) -> Node:
    return call("get_global_id", integer(axis))


def single_group(axis: int) -> str:
    return f"size_{AXES[axis]} == block_{AXES[axis]}"


def narrows_global_id(kernel: Node, typer: Typer) -> bool:
    """As `int i = get_global_id(0)` does, or one that is worked out in `size_t` from its block."""

    def is_narrowed(value: Node) -> bool:
        called = {*map(called_name, walk(value))}
        is_wide = typer.type_of(value) in WORDS[2:] and {"get_group_id", "get_local_id"} <= called
        return is_wide or "get_global_id" in called

    return any(
        isinstance(node, c_ast.Decl)
        and node in typer.symbols
        and typer.symbols[node].typed.type in WORDS[:2]
        and node.init
        and is_narrowed(node.init)
        for node in walk(kernel.body)
    )


def find_global_ids(item: Item) -> Item:
    """Changes the item's tree."""
    item = _without_unused(item)
    facts = item.facts
    replacements: dict[Node, Node] = {}
    conditions: dict[str, None] = {}
    for axis in item.axes:
        queries = [n for n in walk(facts.body) if called_name(n) in OWN_IDS and axis_of(n) == axis]
        asked, name = {called_name(node) for node in queries}, AXES[axis]
        if asked in ({"get_group_id"}, {"get_local_id"}):
            found = {node: global_id(axis) for node in queries}
            is_group = asked == {"get_group_id"}
            conditions[f"block_{name} == 1" if is_group else single_group(axis)] = None
        else:
            finder = _Finder(facts, axis)
            finder.search(facts.body)
            found = finder.found
            if found and finder.block and finder.block.constant:
                conditions[f"block_{name} == {finder.block}"] = None
        if found:
            replacements |= found
            conditions[f"size_{name} < {INT_LIMIT}"] = None
    if not replacements:
        return item
    replace(facts.body, replacements)
    return _without_unused(item.changed(conditions=tuple(conditions)))


def _without_unused(item: Item) -> Item:
    """`int tx = threadIdx.x;` may have lost its last use. A load stays, for `reach` to count."""
    facts = item.facts
    unused = [
        node
        for name, node in facts.declarations.items()
        if name not in facts.whole.reads | facts.changing
        and facts.effects(node).is_pure
        and not facts.effects(node).accesses
    ]
    blocks = [node for node in walk(facts.body) if isinstance(node, c_ast.Compound)]
    if not any(each in unused for body in blocks for each in body.block_items or ()):
        return item
    for body in blocks:
        body.block_items = [each for each in body.block_items or () if each not in unused]
    return _without_unused(item.changed())


class _Finder:
    def __init__(self, facts: Facts, axis: int) -> None:
        self.facts = facts
        self.axis = axis
        self.group, self.local = query("group_id", axis), query("local_id", axis)
        self.room = _MOST_NODES
        self.block: Poly | None = None
        self.found: dict[Node, Node] = {}

    def search(self, node: Node) -> None:
        is_sum = isinstance(node, c_ast.BinaryOp) and node.op == "+"
        if is_sum and not any(map(self.has_both, node)) and self.is_global_id(node):
            self.found[node] = self.in_one_group(node)
        else:
            for child in node:
                self.search(child)

    def has_both(self, node: Node) -> bool:
        return {self.group, self.local} <= self.facts.poly(node).atoms

    def is_global_id(self, node: Node) -> bool:
        if self.facts.typer.type_of(node) not in WORDS or not self.has_both(node):
            return False
        poly = self.facts.poly(node)
        block = poly.coefficient(self.group)
        rest = poly.substituted(self.group, ZERO).substituted(self.local, ZERO)
        is_block = block == Poly.of(query("local_size", self.axis)) or (block.constant or 0) > 0
        if poly.coefficient(self.local) != ONE or not is_block:
            return False
        # A part with 32 bits could wrap in one group and not in another.
        if self.facts.typer.type_of(node) in WORDS[2:] and (
            rest.constant is None
            or not 0 <= rest.constant < 1 << 20
            or any(getattr(part, "op", "") == "-" for part in walk(self.in_one_group(node)))
        ):
            return False
        if block.constant:
            self.block = self.block or block
        return block == self.block or not block.constant

    def in_one_group(self, node: Node) -> Node:
        """As if the first group were as large as the grid. What an atom hides stays as it is."""
        self.room -= 1
        if self.room < 0:
            raise Obstacle("its ids take too many steps to work out", node)
        if not {self.group, self.local} & self.facts.poly(node).atoms:
            return copied(node)
        if called_name(node) == "get_group_id":
            return c_ast.Cast(type_name("size_t"), integer(0))
        if called_name(node) == "get_local_id":
            return global_id(self.axis)
        if isinstance(node, c_ast.ID):
            variable = self.facts.declarations[node.name]
            return converted_as(variable, self.in_one_group(variable.init))
        twin = shallow_copy(node)
        for place, child in node.children():
            set_child(twin, place, self.in_one_group(child))
        return twin
