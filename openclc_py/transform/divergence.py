"""Finds the statements that the work-items of a group may not all reach together.

It takes a function whose jumps are all forward. A variable is uniform, with one value for the
whole group, until it is given a value that is not, or is changed where some work-items are missing.
"""

from collections.abc import Iterator

from pycparser import c_ast

from openclc_py.parser import vocabulary
from openclc_py.parser.nodes import Node, Verbatim, called_name, parameters_of, walk
from openclc_py.parser.typer import Symbol
from openclc_py.parser.types import Number, Pointer
from openclc_py.transform.pointers import Flow
from openclc_py.transform.syntax import is_dereference, is_unary, target_of

OWN_IDS = ("get_local_id", "get_global_id", "get_local_linear_id", "get_global_linear_id")
_Awaited = frozenset[object]
"""The labels, and the ends of `if` statements, at which the missing work-items come back."""


class Divergence:
    def __init__(
        self, function: Node, loops: set[Node], flow: Flow, unchanged: set[Symbol]
    ) -> None:
        """`unchanged` has the pointer parameters that the kernel does not write through."""
        self.typer = flow.typer
        self.flow = flow
        self.loops = loops
        self.unchanged = unchanged
        self.partial: set[Node] = set()
        """The statements that some work-items may miss."""
        self.splitting: set[Node] = set()
        """The `if` statements and loops that they may not all go through in one way."""
        self.varying = set(self._reached_by_address(function))
        self._plain_functions: dict[Node, bool] = {}
        self.body = function.body
        self.split(set())

    def split(self, branches: set[Node]) -> None:
        """Count these `if` statements among those that split a group, with all that follows."""
        self.splitting |= branches
        count = -1
        while count != len(self.varying):
            count = len(self.varying)
            self._visit(self.body, frozenset())

    def _visit(self, node: Node, awaited: _Awaited) -> _Awaited:
        if isinstance(node, c_ast.Label):
            return awaited - {node.name}
        if awaited:
            self.partial.add(node)
        if isinstance(node, c_ast.Compound):
            for item in node.block_items or ():
                awaited = self._visit(item, awaited)
        elif isinstance(node, c_ast.Goto):
            return awaited | {node.name} if awaited else awaited
        elif isinstance(node, c_ast.If):
            if self._evaluate(node.cond, awaited) or node in self.splitting:
                self.splitting.add(node)
                awaited |= {node}
            branches = filter(None, (node.iftrue, node.iffalse))
            return frozenset().union(*(self._visit(each, awaited) for each in branches)) - {node}
        elif node in self.loops:
            if after := self._visit(node.stmt, awaited):
                self.splitting.add(node)
            return after if after == awaited else self._visit(node.stmt, after)
        else:
            self._evaluate(node, awaited)
        return awaited

    def _evaluate(self, node: Node, awaited: _Awaited) -> bool:
        """Whether it varies. If so, then so does whatever it changes."""
        varies = bool(awaited) or any(map(self._varies, walk(node)))
        if varies:
            self.varying.update(self._changed_by(node))
        return varies

    def _varies(self, node: Node) -> bool:
        if isinstance(node, c_ast.FuncCall):
            return not self._is_plain_call(node)
        if self.typer.symbols.get(node) in self.varying and isinstance(node, c_ast.ID):
            return True
        typed = self.typer.typed.get(node)
        if typed is None or (isinstance(typed.type, Pointer) and typed.type.is_array):
            return isinstance(node, Verbatim)
        if typed.space in ("global", "generic"):
            # Another group may change it between two work-items' reads.
            return not self.flow.of_object(node) <= self.unchanged
        return is_dereference(node) and typed.space == "private"

    def _is_plain_call(self, node: Node) -> bool:
        """Whether equal arguments give equal results."""
        name = called_name(node)
        if definition := self.typer.definition_called_by(node):
            return self._is_plain_function(definition)
        if name in OWN_IDS or name in vocabulary.COLLECTIVES or node.name in self.typer.symbols:
            return False
        families = (vocabulary.ATOMIC, vocabulary.GROUP_FUNCTION, vocabulary.VECTOR_ACCESS)
        return not any(family.fullmatch(name) for family in families)

    def _is_plain_function(self, function: Node) -> bool:
        known = self._plain_functions
        if function not in known:
            # One that calls itself finds this answer.
            known[function] = False
            params = (self.typer.symbols[each].typed.type for each in parameters_of(function))
            takes_numbers = all(isinstance(each, Number) for each in params)
            known[function] = takes_numbers and not any(map(self._varies, walk(function.body)))
        return known[function]

    def _changed_by(self, statement: Node) -> Iterator[Symbol]:
        for node in walk(statement):
            if target := node if isinstance(node, c_ast.Decl) else target_of(node):
                yield from self._variable_of(target)

    def _reached_by_address(self, function: Node) -> Iterator[Symbol]:
        for node in walk(function.body):
            if is_unary(node, "&"):
                yield from self._variable_of(node.expr)

    def _variable_of(self, target: Node) -> Iterator[Symbol]:
        """The private variable that an object is, or is a member or a lane of."""
        while getattr(target, "type", "") == "." or (
            isinstance(target, c_ast.ArrayRef)
            and isinstance(self.typer.type_of(target.name), Number)
        ):
            target = target.name
        symbol = self.typer.symbols.get(target)
        if symbol and symbol.typed.space == "private":
            yield symbol
