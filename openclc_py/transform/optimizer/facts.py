"""What is known of the variables, integers and loops of a kernel in normal form."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from pycparser import c_ast

from openclc_py.emit.printer import Printer
from openclc_py.parser import types, vocabulary
from openclc_py.parser.built_in_types import integer_value
from openclc_py.parser.nodes import STEPS, Node, called_name, parameters_of, walk
from openclc_py.parser.types import Number, Type
from openclc_py.reachability import reachable
from openclc_py.transform.optimizer.effects import axis_of
from openclc_py.transform.optimizer.polynomials import ONE, Poly
from openclc_py.transform.optimizer.structure import statements_in
from openclc_py.transform.optimizer.workshop import Workshop

WORDS = (types.INT, types.UINT, types.LONG, types.ULONG)
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def query(function: str, axis: int) -> str:
    """The atom for a call such as `get_global_id(0)`."""
    return f"get_{function}({axis})"


def text_of(node: Node) -> str:
    return str(Printer().visit(node))


class CountedLoop(NamedTuple):
    """`for (T counter = start; counter < end; counter += step)`. Only the header changes those."""

    node: Node
    counter: Node
    """Its declaration, whose value is the start."""
    comparison: str
    end: Node
    compared_as: Number
    step: Poly
    has_jumps: bool

    @property
    def name(self) -> str:
        return str(self.counter.name)

    @property
    def is_upward(self) -> bool:
        return self.comparison[0] == "<"


class Facts:
    def __init__(self, function: Node, workshop: Workshop) -> None:
        self.function = function
        self.body = function.body
        self.workshop = workshop
        self.typer = workshop.typer
        analysis = workshop.analysed(function)
        self.effects, self.effects_of_call = analysis.of, analysis.of_call
        self.whole = self.effects(function.body)
        self.positions = {param.name: i for i, param in enumerate(parameters_of(function))}
        self.declarations = {n.name: n for n in walk(self.body) if isinstance(n, c_ast.Decl)}
        unset = {name for name, node in self.declarations.items() if not node.init}
        self.changing = self.whole.writes | self.whole.escapes | unset
        self.atoms: dict[str, Node] = {}
        """An expression for each atom of the polynomials so far."""
        self.loops: dict[Node, CountedLoop] = {}
        self.counters: dict[str, CountedLoop] = {}
        self._needs: dict[str, frozenset[str] | None] = {}
        self._polys: dict[Node, Poly] = {}
        for statement in statements_in(self.body):
            if loop := isinstance(statement, c_ast.For) and self._counted(statement):
                self.loops[statement] = self.counters[loop.name] = loop

    @cached_property
    def param_types(self) -> dict[str, Type]:
        return {p.name: self.typer.symbols[p].typed.type for p in parameters_of(self.function)}

    def definitions_of(self, *nodes: Node) -> list[Node] | None:
        """The declarations that it takes to work `nodes` out from parameters, ids and counters.

        Nothing if they need another variable that changes, or have an effect.
        """
        names = self._needed_by(*nodes)
        return None if names is None else [d for n, d in self.declarations.items() if n in names]

    def _needed_by(self, *nodes: Node) -> frozenset[str] | None:
        effects = self.effects(*nodes)
        if not effects.is_pure:
            return None
        needed: frozenset[str] = frozenset()
        for name in effects.reads - effects.declares - self.positions.keys() - self.counters.keys():
            if name not in self._needs:
                self._needs[name] = None
                if name not in self.changing:
                    self._needs[name] = self._needed_by(self.declarations[name].init)
            if (inner := self._needs[name]) is None:
                return None
            needed |= inner | {name}
        return needed

    def value_of(self, node: Node) -> Node:
        """For a variable, the expression that gives the same value wherever it is in scope."""
        symbol = self.typer.symbols.get(node) if isinstance(node, c_ast.ID) else None
        if not symbol or symbol.kind != "variable" or isinstance(symbol.node.init, c_ast.InitList):
            return None
        if symbol.typed.space == "constant":
            return symbol.node.init
        definitions = None if node.name in self.counters else self.definitions_of(node)
        return symbol.node.init if definitions and not self.effects(symbol.node).accesses else None

    def poly(self, node: Node) -> Poly:
        """An integer's value modulo 2^32."""
        if node not in self._polys:
            poly = self._expanded(node) if self.typer.type_of(node) in WORDS else None
            self._polys[node] = poly if poly is not None and poly.is_modest else self.atom(node)
        return self._polys[node]

    def atom(self, node: Node) -> Poly:
        name, text = called_name(node), text_of(node)
        if name in vocabulary.WORK_ITEM_FUNCTIONS and (axis := axis_of(node)) is not None:
            text = query(name.removeprefix("get_"), axis)
        self.atoms[text] = node
        return Poly.of(text)

    def _expanded(self, node: Node) -> Poly | None:
        if isinstance(node, c_ast.Constant):
            number = integer_value(node.value)
            return None if number is None or number >> 31 else Poly.of(number)
        if inner := node.expr if isinstance(node, c_ast.Cast) else self.value_of(node):
            return self.poly(inner) if self.typer.type_of(inner) in WORDS else None
        if isinstance(node, c_ast.UnaryOp) and node.op in ("+", "-"):
            return -self.poly(node.expr) if node.op == "-" else self.poly(node.expr)
        if not isinstance(node, c_ast.BinaryOp) or not self.effects(node).is_pure:
            return None
        if not all(isinstance(self.typer.type_of(each), Number) for each in node):
            return None
        left, right = self.poly(node.left), self.poly(node.right)
        if node.op in ("+", "-", "*"):
            return left * right if node.op == "*" else left + (right if node.op == "+" else -right)
        first, second = left.constant, right.constant
        if second is None or not 0 <= second < 1 << 31:
            return None
        if node.op == "<<" and second < 31:
            return left * Poly.of(1 << second)
        is_folded = node.op == "/" and second and first is not None and 0 <= first < 1 << 31
        return Poly.of((first or 0) // second) if is_folded else None

    def narrow_parts(self, root: Node) -> Iterator[Node]:
        """The parts of an integer that have 32 bits and become 64 bits."""

        def parts_of(node: Node) -> list[Node]:
            value = self.value_of(node)
            return [
                part for part in ([value] if value else node) if self.typer.type_of(part) in WORDS
            ]

        for node in reachable([root], parts_of):
            if self.typer.type_of(node) in WORDS[2:]:
                yield from (
                    part for part in parts_of(node) if self.typer.type_of(part) in WORDS[:2]
                )

    def span(self, loop: CountedLoop) -> Poly:
        """From its start to its end."""
        return self.poly(loop.end) - self.poly(loop.counter.init)

    def is_short(self, loop: CountedLoop, trips: int) -> bool:
        """Whether it is known to have fewer."""
        span = self.span(loop).constant
        return span is not None and abs(span) < trips * abs(loop.step.constant or 1)

    def comparison(self, node: Node, name: str) -> tuple[str, Node] | None:
        """`n > k`, for the variable `k`, as `<` and `n`."""
        if not isinstance(node, c_ast.BinaryOp) or node.op not in _MIRRORED:
            return None
        sides = (node.left, node.op, node.right), (node.right, _MIRRORED[node.op], node.left)
        for own, operator, other in sides:
            # A cast must be the conversion that the comparison would make anyway.
            bare = own.expr if isinstance(own, c_ast.Cast) else own
            own_type, bare_type, other_type = map(self.typer.type_of, (own, bare, other))
            is_plain = bare is own or own_type == types.common(bare_type, other_type)
            if (
                isinstance(bare, c_ast.ID)
                and bare.name == name
                and other_type in WORDS
                and is_plain
            ):
                return operator, other
        return None

    def _counted(self, loop: Node) -> CountedLoop | None:
        (counter,) = getattr(loop.init, "decls", [None])
        if not counter or not counter.init or counter.name in self.whole.escapes:
            return None
        name, counter_type = counter.name, self.typer.symbols[counter].typed.type
        test, step = self.comparison(loop.cond, name), self._step(loop.next, name)
        if test is None or step is None or counter_type not in WORDS:
            return None
        comparison, end = test
        inside, header = self.effects(loop.stmt), self.effects(end, loop.next)
        if (
            not self.effects(counter.init, loop.cond).is_pure
            or (header.reads | {name}) & (inside.writes | self.whole.escapes)
            or name in self.effects(end).reads
            or (header.accesses and inside.stores)
            or (comparison[0] == "<") != all(factor > 0 for _, factor in step.terms)
        ):
            return None
        compared_as = types.common(*map(self.typer.type_of, loop.cond))
        assert isinstance(compared_as, Number)
        return CountedLoop(loop, counter, comparison, end, compared_as, step, bool(inside.jumps))

    def _step(self, node: Node, name: str) -> Poly | None:
        if node is None or self.effects(node).writes != {name}:
            return None
        if getattr(node, "op", "") in STEPS and isinstance(node.expr, c_ast.ID):
            return ONE if "+" in node.op else -ONE
        if not isinstance(node, c_ast.Assignment) or node.op not in ("=", "+=", "-="):
            return None
        if not isinstance(node.lvalue, c_ast.ID):
            return None
        if self.typer.type_of(node.rvalue) not in WORDS or not self.effects(node.rvalue).is_pure:
            return None
        step = self.poly(node.rvalue)
        step = {"=": step - Poly.of(name), "+=": step, "-=": -step}[node.op]
        is_fixed = name not in step.atoms and not any(
            name in self.effects(self.atoms[atom]).reads for atom in step.atoms
        )
        return step if is_fixed and step.terms else None
