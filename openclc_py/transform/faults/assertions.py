"""Makes a failed assertion write to the mailbox, and end its work-item.

    assert(i < n);          if (!(i < n)) { oclc_report(7, get_global_id(0), ...); return; }

A helper that asserts is inlined first. Where the others wait at a barrier, `lockstep` then takes
the work-item along, as after any early return.
"""

import re
from collections.abc import Iterator

from pycparser import c_ast

from openclc_py.diagnostics import Refusal
from openclc_py.emit.printer import Printer, print_node
from openclc_py.parser.nodes import (
    Node,
    Verbatim,
    arguments_of,
    call,
    called_name,
    clone,
    declaration,
    parameters_of,
    rename,
    rewrite,
    walk,
)
from openclc_py.parser.tokens import bytes_of
from openclc_py.parser.typer import Typer
from openclc_py.parser.vocabulary import BAD_INDEX, FAILED_ASSERTION, FAILURES, REPORT
from openclc_py.reachability import reachable
from openclc_py.runtime.table import MAILBOX
from openclc_py.transform.faults.sites import Sites
from openclc_py.transform.jumps import block, negated
from openclc_py.transform.meeting_points import Flattener
from openclc_py.transform.optimizer.effects import OWN_IDS, axis_of
from openclc_py.transform.optimizer.structure import outlives_work_item
from openclc_py.transform.syntax import integer

_STRING = r'"(?:\\.|[^"\\])*"'
_CALL = re.compile(
    rf"{FAILED_ASSERTION}\s*\(\s*(?P<place>{_STRING})\s*,\s*(?P<text>{_STRING})\s*\)"
    rf"|{_STRING}|\b(?P<name>\w+)\s*\((?P<end>\s*\))?"
)
_ALL_IDS = [call("get_global_id", c_ast.Constant("int", axis)) for axis in "012"]


class _AssertionFlattener(Flattener):
    def is_wanted(self, node: Node) -> bool:
        return called_name(node) in FAILURES


def stopping_at_assertions(
    kernel: Node, reached: list[Node], sites: Sites, typer: Typer, numbers: Iterator[int]
) -> Node:
    """Nothing if some assertion is beyond this. `numbers` is for the names that it makes up."""
    functions = [each for each in reached if isinstance(each, c_ast.FuncDef)]
    nodes = [node for root in (*reached, kernel) for node in walk(root)]
    if any(isinstance(node, Verbatim) and "(" in node.name for node in nodes):
        return None
    flattener = _AssertionFlattener(typer, set(), numbers)
    try:
        asserting = [each for each in functions if flattener.matters(each.body)]
        if not all(_can_be_inlined(each, typer) for each in asserting):
            return None
        twin = clone(kernel)
        rename(twin.decl, f"oclc_asserting{next(numbers)}")
        twin.body = rewrite(twin.body, _with_assertions_as_branches)
        typer.add(twin)
        if asserting or _fails_in_an_expression(twin):
            twin = flattener.flattened(twin)
    except (Refusal, RecursionError):
        return None
    ids = _ids_for(nodes)

    def reported(node: Node) -> Node:
        if called_name(node) not in FAILURES:
            return node
        return block(_report(node, ids, sites), c_ast.Return(None, coord=node.coord))

    twin.body = rewrite(twin.body, reported)
    typer.add(twin)
    return twin


def reporting_assertions(kernel: Node, reached: list[Node], sites: Sites) -> list[Node]:
    """For any other kernel: copies of its helpers that take the mailbox, and last its own.

    Only on NVIDIA's GPUs does the work-item then stop.
    """
    functions = (each for each in reached if isinstance(each, c_ast.FuncDef))
    helpers = [each for each in functions if "kernel" not in each.decl.funcspec]
    words = {each: {*re.findall(r"\w+", print_node(each.body))} for each in helpers}
    names = reachable(
        FAILURES, lambda name: (each.decl.name for each in helpers if name in words[each])
    )

    def renamed(name: str) -> str:
        return f"oclc_{name}_{sites.first}"

    def report(failure: Node) -> str:
        return f"({Printer().visit(_report(failure, _ALL_IDS, sites))}, oclc_halt())"

    def in_text(match: re.Match[str]) -> str:
        if match["place"]:
            return report(
                call(
                    FAILED_ASSERTION,
                    *(c_ast.Constant("string", match[each]) for each in ("place", "text")),
                )
            )
        is_ours = match["name"] in names
        return f"{renamed(match['name'])}({MAILBOX}{match['end'] or ', '}" if is_ours else match[0]

    def with_mailbox(node: Node) -> Node:
        if isinstance(node, Verbatim):
            return Verbatim(_CALL.sub(in_text, node.name))
        if called_name(node) in FAILURES:
            return c_ast.ID(report(node), node.coord)
        if called_name(node) in names:
            node.name = c_ast.ID(renamed(called_name(node)), node.coord)
            node.args = c_ast.ExprList([c_ast.ID(MAILBOX), *arguments_of(node)])
        return node

    copies = [clone(each) for each in helpers if each.decl.name in names]
    for copy in copies:
        mailbox = declaration(f"global struct {MAILBOX} *", MAILBOX)
        copy.decl.type.args = c_ast.ParamList([mailbox, *parameters_of(copy)])
        rename(copy.decl, renamed(copy.decl.name))
        copy.decl.storage = ["static"]
    twin = clone(kernel)
    for function in (*copies, twin):
        function.body = rewrite(function.body, with_mailbox)
    return [*(clone(copy.decl) for copy in copies), *copies, twin]


def _text_of(literal: str) -> str:
    return bytes_of(literal).decode(errors="replace")


def _report(failure: Node, ids: list[Node], sites: Sites) -> Node:
    place, text, *access = arguments_of(failure)
    file, _, line = _text_of(place.value).rpartition(":")
    message, name = _text_of(text.value), called_name(failure)
    message = f"assertion `{message}` failed" if name == FAILED_ASSERTION else message
    site = sites.number(message, file, int(line))
    array = sites.number(_text_of(access[0].value)) if name == BAD_INDEX else 0
    numbers = [c_ast.Constant("int", str(each)) for each in (site, array, 0, 0)]
    return call(REPORT, numbers[0], *map(clone, ids), numbers[1], *(access[1:] or numbers[2:]))


def _can_be_inlined(function: Node, typer: Typer) -> bool:
    symbol = typer.symbols[function.decl]
    is_plain = symbol.kind == "function" and "kernel" not in function.decl.funcspec
    return is_plain and not any(map(outlives_work_item, walk(function.body)))


def _with_assertions_as_branches(node: Node) -> Node:
    """The optimizer can follow these, and not the jumps of a flattened kernel."""

    def as_branch(statement: Node) -> Node:
        if called_name(getattr(statement, "iffalse", None)) != FAILED_ASSERTION:
            return statement
        return c_ast.If(
            negated(statement.cond), block(statement.iffalse), None, coord=statement.coord
        )

    if isinstance(node, c_ast.Compound) and node.block_items:
        node.block_items = [*map(as_branch, node.block_items)]
    if isinstance(node, c_ast.If | c_ast.For | c_ast.While):
        for place in ("stmt", "iftrue", "iffalse"):
            if isinstance(inner := getattr(node, place, None), c_ast.TernaryOp):
                setattr(node, place, block(as_branch(inner)))
    return node


def _fails_in_an_expression(function: Node) -> bool:
    owners = (node for node in walk(function) if not isinstance(node, c_ast.Compound))
    return any(called_name(part) in FAILURES for node in owners for part in node)


def _ids_for(nodes: list[Node]) -> list[Node]:
    """Along an axis that the kernel never asks about, the first work-item fails as any does."""
    asked = {axis_of(node) for node in nodes if called_name(node) in OWN_IDS}
    is_vague = None in asked or any(
        called_name(node).endswith(("linear_id", "sub_group_id", "sub_group_local_id"))
        for node in nodes
    )
    return [own if is_vague or axis in asked else integer(0) for axis, own in enumerate(_ALL_IDS)]
