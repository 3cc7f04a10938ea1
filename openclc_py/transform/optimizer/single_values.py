"""Gives each value of a variable a variable of its own, where the control flow allows.

    int i, k;
    i = get_global_id(0);               int i = get_global_id(0);
    a += i * n;                         global float *a1 = a + i * n;
    for (k = 0; ...)                    for (int k1 = 0; ...)

Most variables then never change, and an analysis can read their value off their declaration.
"""

from collections.abc import Iterator

from pycparser import c_ast

from openclc_py.parser.nodes import LOOPS, Node, parameters_of, walk
from openclc_py.parser.types import Number, Pointer
from openclc_py.transform.jumps import negated
from openclc_py.transform.optimizer.structure import blocks_in, bodies_in, items_of
from openclc_py.transform.optimizer.workshop import Workshop, converted_as, redeclared


def split_variables(kernel: Node, workshop: Workshop) -> None:
    _copy_changed_parameters(kernel, workshop)
    splitter = _Splitter(kernel, workshop)
    if splitter.choose_without_branches():
        splitter = _Splitter(kernel, workshop)
    splitter.split(kernel.body, frozenset())
    used = {node.name for node in walk(kernel.body) if isinstance(node, c_ast.ID)}
    for body in bodies_in(kernel.body):
        body.block_items = [
            each
            for each in items_of(body)
            if not isinstance(each, c_ast.Decl) or each.init or each.name in used
        ]


def _copy_changed_parameters(kernel: Node, workshop: Workshop) -> None:
    effects = workshop.analysed(kernel).of(kernel.body)
    for param in parameters_of(kernel):
        if param.name in effects.writes | effects.escapes:
            name = workshop.fresh(param.name)
            _rename_uses([kernel.body], param.name, name, workshop)
            kernel.body.block_items.insert(0, redeclared(param, name, c_ast.ID(param.name)))


def _rename_uses(roots: list[Node], old: str, new: str, workshop: Workshop) -> None:
    for node in (each for root in roots if root for each in walk(root)):
        if isinstance(node, c_ast.ID) and node.name == old and node in workshop.typer.symbols:
            node.name = new


class _Splitter:
    def __init__(self, kernel: Node, workshop: Workshop) -> None:
        self.workshop = workshop
        self.typer = workshop.typer
        self.body = kernel.body
        self.effects = workshop.analysed(kernel)
        self.escapes = self.effects.of(kernel.body).escapes

    def assigned(self, statement: Node) -> Node:
        """The declaration of the variable that it does nothing but assign to."""
        if not isinstance(statement, c_ast.Assignment):
            return None
        symbol = self.typer.symbols.get(statement.lvalue)
        if symbol is None or symbol.typed.space != "private" or symbol.name in self.escapes:
            return None
        is_scalar = isinstance(symbol.typed.type, Number | Pointer)
        is_simple = symbol.name not in self.effects.of(statement.rvalue).writes
        return symbol.node if is_simple and (statement.op == "=" or is_scalar) else None

    def choose_without_branches(self) -> bool:
        """`if (i < 0) i = 0;` becomes `i = i < 0 ? 0 : i;`, for integers."""
        is_changed = False
        for body in bodies_in(self.body):
            for index, statement in enumerate(items_of(body)):
                if choice := self.as_choice(statement):
                    body.block_items[index], is_changed = choice, True
        return is_changed

    def as_choice(self, statement: Node) -> Node:
        if not isinstance(statement, c_ast.If) or not self.effects.of(statement.cond).is_pure:
            return None
        branches = [items_of(each) for each in blocks_in(statement)]
        declared = {self.assigned(each[0]) if len(each) == 1 else None for each in branches}
        if len(declared) > 1 or (variable := declared.pop()) is None:
            return None
        number = self.typer.symbols[variable].typed.type
        if not isinstance(number, Number) or number.is_real or number.count > 1:
            return None
        if not all(each in self.typer.typed for (each,) in branches):
            return None
        first, second, *_ = *(_value_of(each) for (each,) in branches), c_ast.ID(variable.name)
        arms = converted_as(variable, first), converted_as(variable, second)
        # OpenCL C takes no real as the condition of a choice.
        is_real = getattr(self.typer.type_of(statement.cond), "is_real", False)
        choice = c_ast.TernaryOp(
            negated(negated(statement.cond)) if is_real else statement.cond, *arms, statement.coord
        )
        return c_ast.Assignment("=", c_ast.ID(variable.name), choice, statement.coord)

    def exposed(self, statements: list[Node]) -> frozenset[str]:
        """The variables whose earlier value they may read."""
        names: frozenset[str] = frozenset()
        for statement in reversed(statements):
            if isinstance(statement, c_ast.For) and statement.init:
                names = self.after(statement.init, names | self.repeated(statement))
            elif isinstance(statement, LOOPS):
                names |= self.repeated(statement)
            elif isinstance(statement, c_ast.If):
                names |= self.effects.of(statement.cond).reads
                names = names.union(*(self.exposed(items_of(b)) for b in blocks_in(statement)))
            else:
                names = self.after(statement, names)
        return names

    def after(self, statement: Node, needed_later: frozenset[str]) -> frozenset[str]:
        effects = self.effects.of(statement)
        overwritten = {self.assigned(statement).name} if self.assigned(statement) else set()
        return (needed_later - overwritten - effects.declares) | effects.reads

    def repeated(self, loop: Node) -> frozenset[str]:
        header = self.effects.of(loop.cond, getattr(loop, "next", None))
        return header.reads | self.exposed(items_of(loop.stmt))

    def split(self, body: Node, needed_outside: frozenset[str]) -> None:
        for block, index in [*self.starts(body, needed_outside)]:
            statement = block.block_items[index]
            if isinstance(statement, c_ast.For):
                scope = [statement.cond, statement.next, statement.stmt]
                statement.init = c_ast.DeclList([self.declared(statement.init, scope)])
            else:
                block.block_items[index] = self.declared(statement, block.block_items[index + 1 :])

    def starts(self, body: Node, needed_outside: frozenset[str]) -> Iterator[tuple[Node, int]]:
        """The assignments whose value cannot leave their block or their loop, last first."""
        items = items_of(body)
        for index, statement in reversed([*enumerate(items)]):
            needed, start = needed_outside, statement
            if blocks_in(statement):
                needed |= self.exposed(items[index + 1 :])
                start = getattr(statement, "init", None)
                again = self.repeated(statement) if isinstance(statement, LOOPS) else frozenset()
                for inner in blocks_in(statement):
                    yield from self.starts(inner, needed | again)
            if (variable := self.assigned(start)) and variable.name not in needed:
                yield body, index

    def declared(self, assignment: Node, scope: list[Node]) -> Node:
        variable = self.assigned(assignment)
        name = self.workshop.fresh(variable.name)
        _rename_uses(scope, variable.name, name, self.workshop)
        declaration = redeclared(variable, name, _value_of(assignment))
        declaration.coord = assignment.coord
        return declaration


def _value_of(assignment: Node) -> Node:
    if assignment.op == "=":
        return assignment.rvalue
    return c_ast.BinaryOp(
        assignment.op[:-1], assignment.lvalue, assignment.rvalue, assignment.coord
    )
