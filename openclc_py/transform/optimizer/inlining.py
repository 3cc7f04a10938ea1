"""Brings into a kernel the helpers that hide its ids, indices, loops or accesses."""

from pycparser import c_ast

from openclc_py.parser import vocabulary
from openclc_py.parser.nodes import (
    LOOPS,
    Node,
    arguments_of,
    called_name,
    parameters_of,
    rewrite,
    shallow_copy,
    walk,
)
from openclc_py.parser.types import VOID, Number, Opaque, Pointer, Record
from openclc_py.transform.jumps import block
from openclc_py.transform.optimizer.effects import EffectAnalysis, surely_evaluated
from openclc_py.transform.optimizer.notes import Obstacle
from openclc_py.transform.optimizer.structure import (
    blocks_in,
    items_of,
    refuse_unstructured,
    structured,
)
from openclc_py.transform.optimizer.workshop import (
    Workshop,
    converted_as,
    copied,
    redeclared,
    replace,
)
from openclc_py.transform.searches import search_for
from openclc_py.transform.syntax import is_unary, target_of

_MOST_NODES = 3000
"""Of all that is inlined into one kernel."""
_MOST_ROUNDS = 8


def inline_helpers(kernel: Node, workshop: Workshop) -> None:
    # A parameter could hide a name that a helper uses.
    if any(workshop.is_taken(param.name) for param in parameters_of(kernel)):
        return
    inliner = _Inliner(workshop)
    for _ in range(_MOST_ROUNDS):
        rewrite(kernel.body, _without_round_trip)
        room, inliner.effects = inliner.room, workshop.analysed(kernel)
        if not any(map(inliner.is_wanted, walk(kernel.body))):
            return
        inliner.expand_expressions(kernel.body)
        if inliner.room == room:
            inliner.expand_statements(kernel.body)
        if inliner.room == room:
            return


def _without_round_trip(node: Node) -> Node:
    """A reference leaves `*&x` and `(&x)->y` behind."""
    if is_unary(node, "*") and is_unary(node.expr, "&"):
        return node.expr.expr
    if isinstance(node, c_ast.StructRef) and node.type == "->" and is_unary(node.name, "&"):
        node.name, node.type = node.name.expr, "."
    return node


class _Inliner:
    effects: EffectAnalysis

    def __init__(self, workshop: Workshop) -> None:
        self.workshop = workshop
        self.typer = workshop.typer
        self.room = _MOST_NODES
        self.asks_for_ids = search_for(
            lambda node: called_name(node) in vocabulary.WORK_ITEM_FUNCTIONS, self.typer
        )

    def is_wanted(self, node: Node) -> bool:
        helper = self.typer.definition_called_by(node) if called_name(node) else None
        if helper is None or not all(map(self.can_be_variable, parameters_of(helper))):
            return False
        takes_pointer = any(isinstance(self.typer.type_of(a), Pointer) for a in arguments_of(node))
        result = self.typer.type_of(node)
        is_index = isinstance(result, Pointer) or (
            isinstance(result, Number) and not result.is_real
        )
        fits = len([*walk(helper.body)]) < self.room
        return fits and (takes_pointer or is_index or self.asks_for_ids(helper.body))

    def can_be_variable(self, param: Node) -> bool:
        """An image cannot, and a typedef could hide an array."""
        declared = self.typer.symbols[param].typed.type
        is_hidden = isinstance(declared, Pointer) and isinstance(param.type, c_ast.TypeDecl)
        return not (is_hidden or isinstance(declared, Opaque))

    def expand_expressions(self, node: Node) -> None:
        """Calls of a helper that only returns a value. Inner ones wait for the next round."""
        for child in [*node]:
            if expanded := self.is_wanted(child) and self.as_expression(child):
                replace(node, {child: expanded})
            else:
                self.expand_expressions(child)

    def as_expression(self, call: Node) -> Node:
        definition = self.typer.definition_called_by(call)
        first = next(iter(items_of(definition.body)), None)
        if not isinstance(first, c_ast.Return) or not first.expr:
            return None
        helper = self.workshop.own_copy(definition, is_helper=True)
        value = helper.body.block_items[0].expr
        inner = self.workshop.analysed(helper).of(value)
        is_changed = inner.writes or inner.escapes or inner.declares or inner.stores or inner.counts
        if is_changed or self.writes_indirectly(helper):
            return None
        if not self.effects.of(*arguments_of(call)).is_pure:
            return None
        pairs = zip(parameters_of(helper), arguments_of(call), strict=True)
        value = self.substituted(value, {p.name: self.as_passed(p, each) for p, each in pairs})
        self.room -= len([*walk(value)])
        is_record = isinstance(self.typer.type_of(call), Record)
        return value if is_record else converted_as(_result_of(helper), value)

    def as_passed(self, param: Node, argument: Node) -> Node:
        declared = self.typer.symbols[param].typed.type
        is_same = declared == self.typer.type_of(argument) or isinstance(declared, Record)
        return argument if is_same else converted_as(param, argument)

    def substituted(self, node: Node, values: dict[str, Node]) -> Node:
        uses = [n for n in walk(node) if isinstance(n, c_ast.ID) and n in self.typer.symbols]
        return replace(node, {use: copied(values[use.name]) for use in uses if use.name in values})

    def expand_statements(self, body: Node) -> None:
        items = []
        for statement in items_of(body):
            for inner in blocks_in(statement):
                self.expand_statements(inner)
            items += self.expanded(statement)
        body.block_items = items

    def expanded(self, statement: Node) -> list[Node]:
        if isinstance(statement, LOOPS | c_ast.Switch):
            return [statement]
        whole = getattr(statement, "init", None) or getattr(statement, "cond", None) or statement
        if isinstance(whole, c_ast.Assignment) and whole.op == "=":
            whole = whole.rvalue if isinstance(whole.lvalue, c_ast.ID) else whole
        for call in filter(self.is_wanted, surely_evaluated(statement)):
            has_no_value = self.typer.type_of(call) == VOID and call is not statement
            if has_no_value or self.effects.of(call).reads & self.effects.of(statement).declares:
                continue
            try:
                before, result, changes_memory = self.as_statements(call)
            except Obstacle:
                continue
            if call is whole or not (changes_memory or self.has_other_effects(whole, call)):
                self.room -= len([*walk(block(*before))])
                return (
                    before if call is statement else [*before, replace(statement, {call: result})]
                )
        return [statement]

    def has_other_effects(self, node: Node, call: Node) -> bool:
        """Besides the last assignment. The call must not be moved ahead of them."""
        if not any(each is call for each in walk(node)):
            return not self.effects.of(node)._replace(is_indirect=False).is_pure
        if node is call:
            return not self.effects.of(*arguments_of(call)).is_pure
        is_ordered = isinstance(node, c_ast.ExprList) and node in self.typer.typed
        return is_ordered or any(self.has_other_effects(each, call) for each in node)

    def as_statements(self, call: Node) -> tuple[list[Node], Node, bool]:
        """What runs in its place, its result, and whether it may change anything else."""
        definition = self.typer.definition_called_by(call)
        refuse_unstructured(definition.body)
        helper = self.workshop.own_copy(definition, is_helper=True)
        inner = self.workshop.analysed(helper).of(helper.body)
        result, before, addresses = self.workshop.fresh("result"), [], {}
        for param, argument in zip(parameters_of(helper), arguments_of(call), strict=True):
            is_variable = is_unary(argument, "&") and isinstance(argument.expr, c_ast.ID)
            is_fixed = param.name not in inner.writes | inner.escapes
            if is_variable and is_fixed and self.as_passed(param, argument) is argument:
                addresses[param.name] = argument
            else:
                before.append(redeclared(param, param.name, argument))
        if self.typer.type_of(call) == VOID:
            result = ""
        else:
            before.append(redeclared(_result_of(helper), result, None))
        changes_memory = bool(inner.stores or inner.counts) or self.writes_indirectly(helper)
        body = rewrite(self.substituted(helper.body, addresses), lambda n: _returning(n, result))
        body = structured(body, self.workshop.hints)
        if any(isinstance(node, c_ast.Return) for node in walk(body)):
            raise Obstacle("it returns from a loop")
        return [*before, *items_of(body)], c_ast.ID(result, call.coord), changes_memory

    def writes_indirectly(self, helper: Node) -> bool:
        effects = self.workshop.analysed(helper)
        targets = filter(None, map(target_of, walk(helper.body)))
        calls = filter(called_name, walk(helper.body))
        return effects.of(*targets, *calls).is_indirect


def _result_of(helper: Node) -> Node:
    """A declaration of the type that it returns."""
    declaration = shallow_copy(helper.decl)
    declaration.type, declaration.storage, declaration.funcspec = helper.decl.type.type, [], []
    return declaration


def _returning(node: Node, result: str) -> Node:
    if not isinstance(node, c_ast.Return) or not node.expr:
        return node
    last = c_ast.Assignment("=", c_ast.ID(result), node.expr, node.coord) if result else node.expr
    return block(last, c_ast.Return(None))
