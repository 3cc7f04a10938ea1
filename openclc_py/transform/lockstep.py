"""Takes every work-item of a group through every barrier, so that warps work on any device.

    if (i >= n) return;             if (i >= n) oclc_waiting = 1;
    s[t] = x[i];                    if (!oclc_waiting) s[t] = x[i];
    __syncthreads();                __syncthreads();
    v = __shfl_sync(~0u, v, 0);     v = oclc_lockstep_shfl_sync(oclc_slots, !oclc_waiting, ...);

A work-item that would skip a barrier goes along without acting, and `oclc_waiting` has the number
of the place at which it joins in again. Warp functions go through local memory.
"""

from collections.abc import Iterator
from functools import cache
from itertools import groupby

from pycparser import c_ast

from openclc_py.parser import vocabulary
from openclc_py.parser.nodes import (
    Node,
    arguments_of,
    call,
    called_name,
    clone,
    declaration,
    parameters_of,
    rewrite,
    walk,
)
from openclc_py.parser.types import Number, Pointer
from openclc_py.transform.divergence import Divergence
from openclc_py.transform.jumps import block, label, negated, refuse_at
from openclc_py.transform.meeting_points import Flattener, is_meeting, volatile_names_in
from openclc_py.transform.pointers import Flow, Flows
from openclc_py.transform.syntax import integer, is_dereference, target_of

MOST_WORK_ITEMS = 1024
_WAITING, _SLOTS = "oclc_waiting", "oclc_slots"


def in_lockstep(
    kernel: Node, shared: list[Node], written: list[bool], flows: Flows, numbers: Iterator[int]
) -> Node:
    """Nothing if the kernel is right as it is. `shared` is what it reaches."""
    typer = flows.typer
    flattener = Flattener(typer, volatile_names_in([*shared, kernel]), numbers)
    function = flattener.flattened(kernel)
    symbols = [typer.symbols[each] for each in parameters_of(function)]
    unchanged = {
        symbol for symbol, is_written in zip(symbols, written, strict=False) if not is_written
    }
    divergence = Divergence(
        function, flattener.straightener.loops, Flow(function, flows), unchanged
    )
    meetings = [node for node in walk(function) if is_meeting(node)]
    if not flattener.adds_meetings and divergence.partial.isdisjoint(meetings):
        return None
    # PoCL 7 crashes on barriers that any branch can skip, other than a loop's own test.
    skipping = {
        node
        for node in walk(function)
        if isinstance(node, c_ast.If)
        and any(is_meeting(part) or isinstance(part, c_ast.Goto) for part in walk(node))
    }
    divergence.split(skipping - flattener.straightener.tests)
    predicator = _Predicator(divergence)
    body = predicator.block(function.body, frozenset()).block_items
    start = [declaration("int", _WAITING, integer(0))]
    if predicator.uses_slots:
        slots = declaration("ulong", _SLOTS)
        slots.type.quals = ["local"]
        slots.type = c_ast.ArrayDecl(slots.type, integer(MOST_WORK_ITEMS), [])
        start.append(slots)
    function.body = block(*start, *body)
    typer.add(function)
    return function


def _is_acting() -> Node:
    return negated(c_ast.ID(_WAITING))


def _wait_for(place: int) -> Node:
    return c_ast.Assignment("=", c_ast.ID(_WAITING), integer(place))


def _unless_waiting(value: Node) -> Node:
    is_constant = isinstance(value, c_ast.Constant)
    return value if is_constant else c_ast.TernaryOp(c_ast.ID(_WAITING), integer(0), value)


class _Predicator:
    def __init__(self, divergence: Divergence) -> None:
        self.divergence = divergence
        self.typer = divergence.typer
        self.places: dict[object, int] = {}
        self.uses_slots = False
        self.meets = cache(self._meets)

    def _meets(self, node: Node) -> bool:
        return is_meeting(node) or any(map(self.meets, node))

    def place(self, key: object) -> int:
        return self.places.setdefault(key, len(self.places) + 1)

    def rejoin(self, key: object) -> Node:
        is_here = c_ast.BinaryOp("==", c_ast.ID(_WAITING), integer(self.place(key)))
        return c_ast.If(is_here, _wait_for(0), None)

    def block(self, node: Node, labels: frozenset[str]) -> Node:
        """`labels` are those that a work-item can wait for."""
        items = node.block_items
        labels |= {item.name for item in items if isinstance(item, c_ast.Label)}
        statements: list[Node] = []
        for is_plain, run in groupby(items, self._is_plain):
            if is_plain:
                statements += self._plain([*run], labels)
            else:
                statements += (new for old in run for new in self._special(old, labels))
        return block(*statements)

    def _is_plain(self, node: Node) -> bool:
        is_declaration = isinstance(node, c_ast.Decl | c_ast.Typedef | c_ast.Label)
        return not is_declaration and not self.meets(node)

    def _plain(self, run: list[Node], labels: frozenset[str]) -> Iterator[Node]:
        """Statements with no meeting are skipped as a whole, and keep their own control flow."""
        whole, skip = block(*run), f"oclc_skip{self.place(run[0])}"
        own = {node.name for node in walk(whole) if isinstance(node, c_ast.Label)}
        is_left = False

        def waiting_instead(node: Node) -> Node:
            nonlocal is_left
            if (
                not isinstance(node, c_ast.Goto)
                or node.name in own
                or node not in self.divergence.partial
            ):
                return node
            if node.name not in labels:
                raise refuse_at(node, "a jump into a block")
            is_left = True
            return block(_wait_for(self.place(node.name)), c_ast.Goto(skip))

        rewrite(whole, waiting_instead)
        yield c_ast.If(_is_acting(), whole, None) if run[0] in self.divergence.partial else whole
        if is_left:
            yield label(skip)

    def _special(self, node: Node, labels: frozenset[str]) -> Iterator[Node]:
        is_split = node in self.divergence.splitting
        if isinstance(node, c_ast.Label):
            yield node
            if node.name in self.places:
                yield self.rejoin(node.name)
        elif isinstance(node, c_ast.Decl):
            yield from self._declaration(node)
        elif isinstance(node, c_ast.Compound):
            yield self.block(node, labels)
        elif isinstance(node, c_ast.If) and is_split:
            yield from self._both_branches(node, labels)
        elif isinstance(node, c_ast.If):
            branches = [each and self.block(each, labels) for each in (node.iftrue, node.iffalse)]
            yield c_ast.If(node.cond, *branches)
        elif isinstance(node, c_ast.For):
            node.stmt = self.block(node.stmt, labels)
            if is_split:
                is_anyone_left = self._through_slots("syncthreads_or", integer(1))
                node.stmt.block_items.append(c_ast.If(negated(is_anyone_left), c_ast.Break(), None))
            yield node
        else:
            yield node

    def _both_branches(self, node: Node, labels: frozenset[str]) -> Iterator[Node]:
        skips = c_ast.BinaryOp("&&", _is_acting(), negated(node.cond))
        yield c_ast.If(skips, _wait_for(self.place(node)), None)
        yield self.block(node.iftrue, labels)
        if node.iffalse:
            yield c_ast.If(_is_acting(), _wait_for(self.place(node.iffalse)), None)
        yield self.rejoin(node)
        if node.iffalse:
            yield self.block(node.iffalse, labels)
            yield self.rejoin(node.iffalse)

    def _through_slots(self, function: str, *arguments: Node) -> Node:
        self.uses_slots = True
        return call(f"oclc_lockstep_{function}", c_ast.ID(_SLOTS), _is_acting(), *arguments)

    def _declaration(self, node: Node) -> Iterator[Node]:
        value, symbol = node.init, self.typer.symbols.get(node)
        if (name := called_name(value)) in vocabulary.COLLECTIVES:
            arguments = map(_unless_waiting, arguments_of(value))
            node.init = self._through_slots(name.lstrip("_"), *arguments)
        elif value and symbol and node in self.divergence.partial and not self._is_harmless(value):
            declared = symbol.typed.type
            if isinstance(declared, Number | Pointer):
                node.init = self._guarded(value)
            else:
                yield from self._assigned_later(node)
                return
        yield node

    def _assigned_later(self, node: Node) -> Iterator[Node]:
        value, node.init = node.init, None
        node.quals = node.type.quals = [word for word in node.type.quals if word != "const"]
        if isinstance(value, c_ast.InitList):
            nameless = clone(node.type)
            nameless.declname = None
            value = c_ast.CompoundLiteral(c_ast.Typename(None, [], None, nameless), value, [])
        yield node
        yield c_ast.If(_is_acting(), c_ast.Assignment("=", c_ast.ID(node.name), value), None)

    def _guarded(self, value: Node) -> Node:
        if isinstance(value, c_ast.InitList):
            return c_ast.InitList([self._guarded(item) for item in value.exprs])
        if isinstance(value, c_ast.NamedInitializer):
            return c_ast.NamedInitializer(value.name, self._guarded(value.expr))
        if self._is_harmless(value):
            return value
        if not isinstance(self.typer.type_of(value), Number | Pointer):
            raise refuse_at(value, "a computed struct in an array's initialiser")
        return _unless_waiting(value)

    def _is_harmless(self, value: Node) -> bool:
        """Whether a work-item that waits may evaluate it all the same."""
        return all(
            getattr(node, "op", "") not in ("/", "%")
            and not (target_of(node) or is_dereference(node) or isinstance(node, c_ast.Compound))
            and (not called_name(node) or called_name(node) in vocabulary.WORK_ITEM_FUNCTIONS)
            for node in walk(value)
        )
