"""Makes a failed assertion write to the mailbox, and end its work-item.

    assert(i < n);          if (!(i < n)) { oclc_report(7, get_global_id(0), 0, 0); return; }

A helper that asserts is inlined first. Where the others wait at a barrier, `lockstep` then takes
the work-item along, as after any early return.
"""

import ast
from collections.abc import Iterator

from pycparser import c_ast

from openclc_py.diagnostics import Refusal
from openclc_py.parser.device_side import Declaration
from openclc_py.parser.nodes import (
    Node,
    Verbatim,
    arguments_of,
    call,
    called_name,
    clone,
    innermost,
    rewrite,
    walk,
)
from openclc_py.parser.tokens import Token, closing, outermost, spell
from openclc_py.parser.typer import Typer
from openclc_py.parser.vocabulary import FAILED_ASSERTION, REPORT
from openclc_py.runtime.table import MAILBOX
from openclc_py.transform.faults.sites import Sites, place_of
from openclc_py.transform.jumps import block, negated
from openclc_py.transform.meeting_points import Flattener
from openclc_py.transform.optimizer.effects import OWN_IDS, axis_of
from openclc_py.transform.optimizer.structure import outlives_work_item


class _AssertionFlattener(Flattener):
    def is_wanted(self, node: Node) -> bool:
        return called_name(node) == FAILED_ASSERTION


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
        twin.decl.name = innermost(twin.decl).declname = f"oclc_asserting{next(numbers)}"
        twin.body = rewrite(twin.body, _with_assertions_as_branches)
        typer.add(twin)
        if asserting or _count_failures(twin) != _count_failures(twin, as_statements=True):
            twin = flattener.flattened(twin)
    except (Refusal, RecursionError):
        return None
    ids = _ids_for(nodes)

    def reported(node: Node) -> Node:
        if called_name(node) != FAILED_ASSERTION:
            return node
        site = sites.number(_message(arguments_of(node)[-1].value), *place_of(node))
        report = call(REPORT, c_ast.Constant("int", str(site)), *map(clone, ids))
        return block(report, c_ast.Return(None, coord=node.coord))

    twin.body = rewrite(twin.body, reported)
    typer.add(twin)
    return twin


def reporting_assertions(
    kernel: Declaration, shared: list[Declaration], sites: Sites
) -> tuple[list[Node], Node]:
    """For any other kernel, on its tokens: copies of its helpers, and its body.

    Only on NVIDIA's GPUs does the work-item then stop.
    """
    names = {FAILED_ASSERTION}
    while (
        more := {
            _name_of(each)
            for each in shared
            if each.chunk.has_body and names & {token.text for token in each.tokens}
        }
        - names
    ):
        names |= more
    helpers = [each.tokens for each in shared if each.chunk.name and _name_of(each) in names]
    copies = [Verbatim(_with_mailbox(tokens, names, sites)) for tokens in helpers]
    *_, brace = outermost(kernel.tokens, 0, len(kernel.tokens))
    return copies, block(Verbatim(_with_mailbox(kernel.tokens[brace:], names, sites)[1:-1]))


def _name_of(declaration: Declaration) -> str:
    name = declaration.chunk.name
    assert name
    return next(each.text for each in declaration.tokens if each.location == name.location)


def _with_mailbox(tokens: list[Token], names: set[str], sites: Sites) -> str:
    changed = list(tokens)
    body = next(
        (i for i in outermost(tokens, 0, len(tokens)) if tokens[i].text == "{"), len(tokens)
    )
    for index, token in enumerate(tokens):
        if token.text not in names or tokens[index + 1].text != "(":
            continue
        end = closing(tokens, index + 1)
        if token.text == FAILED_ASSERTION:
            site = sites.number(_message(tokens[end - 1].text), token.file, token.line)
            ids = ", ".join(f"get_global_id({axis})" for axis in range(3))
            changed[index : end + 1] = (each.respelled("") for each in tokens[index : end + 1])
            changed[index] = token.respelled(f"({REPORT}({site}, {ids}), oclc_halt())")
            continue
        mailbox = MAILBOX if index > body else f"global struct {MAILBOX} *{MAILBOX}"
        is_alone = spell(tokens[index + 2 : end]).strip() in ("", "void")
        changed[index] = token.respelled(f"oclc_{token.text}_{sites.first}")
        changed[index + 1] = tokens[index + 1].respelled(f"({mailbox}{', ' * (not is_alone)}")
        if is_alone and end > index + 2:
            changed[index + 2] = tokens[index + 2].respelled("")
    return spell(changed).strip()


def _message(literal: str) -> str:
    text = ast.literal_eval("b" + literal.replace("\\?", "?")).decode(errors="replace")
    return f"assertion `{text}` failed"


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
    for place in (
        ("stmt", "iftrue", "iffalse")
        if isinstance(node, c_ast.If | c_ast.For | c_ast.While)
        else ()
    ):
        if isinstance(inner := getattr(node, place, None), c_ast.TernaryOp):
            setattr(node, place, block(as_branch(inner)))
    return node


def _count_failures(function: Node, *, as_statements: bool = False) -> int:
    nodes = [*walk(function)]
    if as_statements:
        nodes = [item for node in nodes if isinstance(node, c_ast.Compound) for item in node]
    return sum(called_name(node) == FAILED_ASSERTION for node in nodes)


def _ids_for(nodes: list[Node]) -> list[Node]:
    """Along an axis that the kernel never asks about, the first work-item fails as any does."""
    asked = {axis_of(node) for node in nodes if called_name(node) in OWN_IDS}
    is_vague = None in asked or any(
        called_name(node).endswith(("linear_id", "sub_group_id", "sub_group_local_id"))
        for node in nodes
    )
    numbers = [c_ast.Constant("int", str(axis)) for axis in range(3)]
    return [
        call("get_global_id", number) if is_vague or axis in asked else numbers[0]
        for axis, number in enumerate(numbers)
    ]
