"""Gives two axes to a kernel that splits its one id into a row and a column.

int row = id / n, column = id % n;          int row = get_global_id(1), column = get_global_id(0);
"""

from pycparser import c_ast

from openclc_py.parser.nodes import Node, call, called_name, type_name, walk
from openclc_py.parser.types import Number
from openclc_py.transform.jumps import block
from openclc_py.transform.optimizer.effects import OWN_IDS
from openclc_py.transform.optimizer.facts import WORDS, query
from openclc_py.transform.optimizer.global_ids import global_id
from openclc_py.transform.optimizer.item import INT_LIMIT, Item
from openclc_py.transform.optimizer.notes import Obstacle, note_at
from openclc_py.transform.optimizer.polynomials import ONE, Poly
from openclc_py.transform.optimizer.ranges import Ranges
from openclc_py.transform.optimizer.spelling import extent_name
from openclc_py.transform.optimizer.workshop import copied, replace
from openclc_py.transform.syntax import integer

_ID = Poly.of(query("global_id", 0))


def unflatten(item: Item) -> Item | None:
    item = item.copy()
    facts, ranges = item.facts, Ranges(item, is_guarded=False)
    operations = [n for n in walk(facts.body) if isinstance(n, c_ast.BinaryOp)]
    operations = [node for node in operations if facts.typer.type_of(node) in WORDS]
    splits = [n for n in operations if n.op in ("/", "%") and facts.poly(n.left) == _ID]
    queries = [node for node in walk(facts.body) if called_name(node) in OWN_IDS]
    if item.axes != [0] or not splits:
        return None
    if {*map(called_name, queries)} != {"get_global_id"}:
        raise Obstacle("it also asks for its group, or its place in that", splits[0])
    divisor = facts.poly(splits[0].right)
    splits = [node for node in splits if facts.poly(node.right) == divisor]
    for node in splits:
        ranges.require_exact(node.left)
        ranges.require_exact(node.right)
    width = ranges.value(divisor)
    ranges.require(ONE, width)
    columns = [_ID - facts.poly(node) * divisor for node in splits if node.op == "/"]
    parts = {node: int(node.op == "/") for node in splits}
    parts |= {node: 0 for node in operations if node.op == "-" and facts.poly(node) in columns}
    length = c_ast.Cast(type_name("size_t"), c_ast.ID(extent_name(0)))
    flat = c_ast.BinaryOp("+", c_ast.BinaryOp("*", global_id(1), length), global_id(0))
    replacements = {node: copied(flat) for node in queries}
    replacements |= {node: _as_type_of(node, global_id(axis), item) for node, axis in parts.items()}
    note = note_at(splits[0], "the row and the column each get an axis")
    replace(facts.body, replacements)
    is_launched = c_ast.BinaryOp("<", flat, call("get_global_size", integer(0)))
    facts.function.body = block(c_ast.If(is_launched, facts.body, None))
    conditions = [*ranges.conditions, *["size_y * size_z == 1"] * facts.whole.counts]
    conditions.append(f"size_x + {width} < {INT_LIMIT}")
    extents = {0: f"max(1, {width})", 1: f"((size_x - 1) // max(1, {width}) + 1)"}
    return item.changed("unflattened", (note,), tuple(conditions), extents=extents)


def _as_type_of(node: Node, value: Node, item: Item) -> Node:
    number = item.facts.typer.type_of(node)
    assert isinstance(number, Number)
    return c_ast.Cast(type_name(number.name), value, node.coord)
