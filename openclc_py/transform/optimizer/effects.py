"""What each statement and expression of a function reads, writes and may do besides."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pycparser import c_ast

from openclc_py.parser import vocabulary
from openclc_py.parser.built_in_types import integer_value
from openclc_py.parser.nodes import LOOPS, STEPS, Node, Verbatim, arguments_of, called_name, walk
from openclc_py.parser.typer import Symbol
from openclc_py.parser.types import UNKNOWN, Number, Opaque, Pointer, Record, Typed
from openclc_py.transform.pointers import ANYWHERE, Flow, Origins, is_pointer_variable
from openclc_py.transform.syntax import is_lvalue, is_unary

OWN_IDS = ("get_global_id", "get_local_id", "get_group_id")
CHEAP_FUNCTIONS = (
    vocabulary.NUMBER_FUNCTIONS | vocabulary.WORK_ITEM_FUNCTIONS | vocabulary.RELATIONS
)
CHEAP_FUNCTIONS |= {"fma", "mad", "fabs", "fmin", "fmax", "floor", "ceil", "abs", "select"}
_VARIABLES = ("variable", "parameter")
_MAILBOX = Symbol("<mailbox>", Typed(UNKNOWN, "global"), "variable")
FUNCTION_COST = 12
"""Of a division or a maths function, in simple instructions."""


class Access(NamedTuple):
    """To memory that is not private."""

    node: Node
    """The lvalue, or the call of a function that takes a pointer."""
    origins: Origins
    is_store: bool


class Effects(NamedTuple):
    """Private variables go by name, so these must be unique."""

    reads: frozenset[str] = frozenset()
    writes: frozenset[str] = frozenset()
    declares: frozenset[str] = frozenset()
    escapes: frozenset[str] = frozenset()
    """The variables whose address is taken."""
    axes: frozenset[int] = frozenset()
    """Those along which it asks where the work-item is."""
    jumps: frozenset[type] = frozenset()
    """The kinds of statement that leave it."""
    accesses: tuple[Access, ...] = ()
    counts: bool = False
    """Whether it matters how many work-items do it, as with an atomic or `printf`."""
    is_indirect: bool = False
    """Whether it may reach private memory through a pointer."""
    may_fail: bool = False
    """Whether values that the kernel never gives it could make it crash or hang."""
    cost: int = 0
    """Roughly, its instructions, with each loop counted once."""

    @property
    def stores(self) -> list[Access]:
        return [access for access in self.accesses if access.is_store]

    @property
    def is_pure(self) -> bool:
        """Whether evaluating it again, or not at all, would go unnoticed."""
        return not (self.writes or self.stores or self.jumps or self.counts or self.is_indirect)


NONE = Effects()


def joined(parts: Iterable[Effects]) -> Effects:
    listed = [part for part in parts if part is not NONE]
    if len(listed) < 2:
        return listed[0] if listed else NONE
    *sets, accesses, counts, is_indirect, may_fail, costs = zip(*listed, strict=True)
    return Effects._make(
        (
            *(frozenset().union(*each) for each in sets),
            sum(accesses, ()),
            *map(any, (counts, is_indirect, may_fail)),
            sum(costs),
        )
    )


def axis_of(query: Node) -> int | None:
    """The argument of a call such as `get_global_id(1)`."""
    argument = next(iter(arguments_of(query)), None)
    axis = integer_value(argument.value) if isinstance(argument, c_ast.Constant) else None
    return axis if axis in (0, 1, 2) else None


def surely_evaluated(expression: Node) -> Iterator[Node]:
    """It and its parts, without those that a condition may skip or that only give a type."""
    yield expression
    parts = [*expression]
    operator = getattr(expression, "op", "")
    if isinstance(expression, c_ast.TernaryOp | c_ast.If) or operator in ("&&", "||"):
        parts = parts[:1]
    elif (
        isinstance(expression, LOOPS | c_ast.Switch | c_ast.Compound | c_ast.GenericSelection)
        or operator == "sizeof"
        or called_name(expression) == "vec_step"
    ):
        parts = []
    for part in parts:
        yield from surely_evaluated(part)


class EffectAnalysis:
    def __init__(self, flow: Flow, helpers: dict[Node, Effects] | None = None) -> None:
        self._helpers = {} if helpers is None else helpers
        self.flow = flow
        self.typer = flow.typer
        self._known: dict[Node, Effects] = {}

    def of(self, *nodes: Node) -> Effects:
        for node in nodes:
            if node not in self._known:
                self._known[node] = self._find(node) if node else NONE
        return joined(self._known[node] for node in nodes)

    def _find(self, node: Node) -> Effects:
        operator = getattr(node, "op", "")
        if isinstance(node, Verbatim):
            return _unknown(node)
        if isinstance(node, c_ast.FuncCall):
            return joined([self.of(*arguments_of(node)), self.of_call(node)])
        if isinstance(node, c_ast.Assignment):
            read = self.of(node.lvalue) if operator != "=" else NONE
            step = self._operation(operator[:-1], node.lvalue, node.rvalue)
            return joined([self.of(node.rvalue), read, step, self._stored(node.lvalue)])
        if operator in STEPS:
            return joined([self.of(node.expr), self._stored(node.expr)])
        if is_unary(node, "&"):
            return self._addressed(node.expr)
        if is_lvalue(node):
            value_type = self.typer.type_of(node)
            is_array = isinstance(value_type, Pointer) and value_type.is_array
            return self._addressed(node) if is_array else self._used(node, is_store=False)
        if isinstance(node, c_ast.Decl):
            return joined([self.of(node.init, node.type), Effects(declares=frozenset({node.name}))])
        if isinstance(node, c_ast.Break | c_ast.Continue | c_ast.Return | c_ast.Goto):
            return joined([self.of(*node), Effects(jumps=frozenset({type(node)}))])
        if operator == "sizeof":
            named = self.of(node.expr)
            return Effects(reads=named.reads, axes=named.axes)
        if isinstance(node, c_ast.TypeDecl | c_ast.Constant):
            return NONE
        if isinstance(node, c_ast.CompoundLiteral) and isinstance(
            self.typer.type_of(node), Pointer
        ):
            return self._addressed(node)
        inner = self.of(*node)
        if isinstance(node, LOOPS):
            return inner._replace(jumps=inner.jumps - {c_ast.Break, c_ast.Continue}, may_fail=True)
        if isinstance(node, c_ast.Switch):
            return inner._replace(jumps=inner.jumps - {c_ast.Break})
        if isinstance(node, c_ast.BinaryOp):
            return joined([inner, self._operation(operator, node.left, node.right)])
        return inner

    def _operation(self, operator: str, left: Node, right: Node) -> Effects:
        if operator not in ("/", "%"):
            return Effects(cost=1)
        is_real = any(getattr(self.typer.type_of(n), "is_real", False) for n in (left, right))
        is_known = isinstance(right, c_ast.Constant) and bool(integer_value(right.value))
        return Effects(may_fail=not (is_real or is_known), cost=2 if is_known else FUNCTION_COST)

    def _located(self, lvalue: Node) -> tuple[Effects, str]:
        """What it takes to find an object, and the private variable that it is part of."""
        if isinstance(lvalue, c_ast.ID):
            symbol = self.typer.symbols.get(lvalue)
            if not (symbol and symbol.kind in _VARIABLES and self._is_private(lvalue)):
                return NONE, ""
            # A sampler at file scope is no variable of the work-item.
            return NONE, "" if symbol is self.typer.file_scope_symbol(symbol.name) else symbol.name
        if isinstance(lvalue, c_ast.CompoundLiteral):
            return self.of(*lvalue), ""
        if not is_lvalue(lvalue):
            return self.of(lvalue), ""
        if isinstance(lvalue, c_ast.StructRef) and lvalue.type == ".":
            return self._located(lvalue.name)
        if isinstance(lvalue, c_ast.ArrayRef):
            base = self.typer.type_of(lvalue.name)
            if isinstance(base, Opaque):
                # It may be a vector of the user's own making.
                return joined([self.of(*lvalue), self._addressed(lvalue.name)]), ""
            if getattr(base, "is_array", False) or getattr(base, "count", 1) > 1:
                outer, variable = self._located(lvalue.name)
                is_computed = not isinstance(lvalue.subscript, c_ast.Constant)
                index = [self.of(lvalue.subscript), Effects(may_fail=is_computed)]
                return joined([outer, *index]), variable
        parts = [lvalue.name] if isinstance(lvalue, c_ast.StructRef) else lvalue
        return joined([self.of(*parts), Effects(is_indirect=self._is_private(lvalue))]), ""

    def _is_private(self, lvalue: Node) -> bool:
        return lvalue not in self.typer.typed or self.typer.typed[lvalue].space == "private"

    def _used(self, lvalue: Node, *, is_store: bool) -> Effects:
        located, variable = self._located(lvalue)
        if not self._is_private(lvalue):
            is_generic = self.typer.typed[lvalue].space == "generic"
            origins = frozenset({ANYWHERE}) if is_generic else self.flow.of_object(lvalue)
            access = Access(lvalue, origins, is_store)
            own = Effects(accesses=(access,), is_indirect=is_generic, may_fail=True, cost=1)
        elif not variable:
            return located
        else:
            names, is_whole = frozenset({variable}), isinstance(lvalue, c_ast.ID)
            own = Effects(writes=names if is_store else NONE.writes)
            own = own if is_store and is_whole else own._replace(reads=names)
        return joined([located, own])

    def _stored(self, lvalue: Node) -> Effects:
        return self._used(lvalue, is_store=True)

    def _addressed(self, lvalue: Node) -> Effects:
        located, variable = self._located(lvalue)
        names = frozenset({variable} - {""})
        # No variable stands for a literal's storage.
        is_literal = not variable and any(
            isinstance(n, c_ast.CompoundLiteral) for n in walk(lvalue)
        )
        return joined([located, Effects(reads=names, escapes=names, is_indirect=is_literal)])

    def of_call(self, node: Node) -> Effects:
        """Without those of its arguments."""
        name, arguments = called_name(node), arguments_of(node)
        if definition := self.typer.definition_called_by(node):
            return self._helper(node, definition)
        is_built_in = vocabulary.is_built_in_function(name) and node.name not in self.typer.symbols
        if not is_built_in or name.startswith(("printf", "write_image")):
            return _unknown(node)
        if name == vocabulary.REPORT:
            # Like a store, it may be repeated, and neither dropped nor made on a guess.
            return Effects(accesses=(Access(node, frozenset({_MAILBOX}), True),), may_fail=True)
        if name in OWN_IDS:
            axis = axis_of(node)
            return Effects(axes=frozenset({0, 1, 2} if axis is None else {axis}))
        if name.startswith("read_image"):
            return Effects(accesses=(Access(node, frozenset({ANYWHERE}), False),), may_fail=True)
        if not all(
            isinstance(self.typer.type_of(each), Number | Pointer) or name.startswith("get_")
            for each in arguments
        ):
            return _unknown(node)
        pointers = [each for each in arguments if isinstance(self.typer.type_of(each), Pointer)]
        is_cheap = name in CHEAP_FUNCTIONS or vocabulary.CONVERSION.fullmatch(name)
        parts = [Effects(cost=1 if is_cheap or pointers else FUNCTION_COST)]
        return joined([*parts, *(self._passed(node, each) for each in pointers)])

    def _passed(self, node: Node, pointer: Node) -> Effects:
        """A pointer that a built-in function takes."""
        name, space = called_name(node), getattr(self.typer.type_of(pointer), "space", "")
        if space in ("private", "generic"):
            return _unknown(node) if space == "generic" else Effects(is_indirect=True)
        is_store = not name.startswith(("vload", "__ldg", "prefetch"))
        access = Access(node, self.flow.of_pointer(pointer), is_store)
        return Effects(accesses=(access,), counts=is_store, may_fail=True)

    def _helper(self, node: Node, definition: Node) -> Effects:
        """Known only if it takes no pointer, though a struct may hold one."""
        flow = self.flow.flows.of(definition)
        assert flow, "a kernel that reaches recursion is not optimized"
        if any(map(is_pointer_variable, flow.parameters)):
            return _unknown(node)
        if definition not in self._helpers:
            self._helpers[definition] = EffectAnalysis(flow, self._helpers).of(definition.body)
        inner = self._helpers[definition]
        takes_record = any(isinstance(each.typed.type, Record) for each in flow.parameters)
        if inner.stores or inner.counts or (inner.is_indirect and takes_record):
            return _unknown(node)
        origins = frozenset().union(*(access.origins for access in inner.accesses))
        loads = (Access(node, origins, False),) * bool(origins)
        return Effects(axes=inner.axes, accesses=loads, may_fail=inner.may_fail, cost=inner.cost)


def _unknown(node: Node) -> Effects:
    accesses = tuple(Access(node, frozenset({ANYWHERE}), is_store) for is_store in (False, True))
    return Effects(
        accesses=accesses, counts=True, is_indirect=True, may_fail=True, cost=4 * FUNCTION_COST
    )
