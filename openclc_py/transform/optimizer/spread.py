"""Gives each trip of a work-item's outer loop a work-item of its own.

    for (int j = i; j < n; j++) work(i, j);         int j = get_global_id(1);
                                                    if (j >= i && j < n) work(i, j);

    for (i = id; i < n; i += size) work(i);         if (id < n) work(id);

The launch grows to match. The trips must not depend on each other.
"""

from pycparser import c_ast

from openclc_py.parser.nodes import LOOPS, Node
from openclc_py.transform.jumps import block
from openclc_py.transform.optimizer.facts import CountedLoop, query
from openclc_py.transform.optimizer.global_ids import global_id, single_group
from openclc_py.transform.optimizer.independence import Independence
from openclc_py.transform.optimizer.item import INT_LIMIT, Guard, Item
from openclc_py.transform.optimizer.notes import Obstacle, note_at
from openclc_py.transform.optimizer.places import Pairs
from openclc_py.transform.optimizer.polynomials import ONE, ZERO, Poly
from openclc_py.transform.optimizer.ranges import Ranges
from openclc_py.transform.optimizer.spelling import as_written, extent_name
from openclc_py.transform.optimizer.structure import home_of
from openclc_py.transform.optimizer.tallies import find_tallies
from openclc_py.transform.optimizer.workshop import converted_as, copied, users_name


def spread(item: Item) -> Item:
    return _Spreader(item.copy()).spread()


class _Spreader:
    def __init__(self, item: Item) -> None:
        self.item = item
        self.facts = facts = item.facts
        loops = [each for each in item.core if isinstance(each, LOOPS)]
        if len(loops) != 1:
            raise Obstacle("its work is not one loop")
        loop = facts.loops.get(loops[0])
        if loop is None or not loop.is_upward or facts.effects(*item.core).jumps:
            raise Obstacle("the loop's trips cannot be counted ahead", loops[0])
        if loop.has_jumps:
            raise Obstacle("the loop may be left early", loop.node)
        self.loop: CountedLoop = loop
        count = next(
            index
            for index, each in enumerate(item.core)
            if not isinstance(each, c_ast.Decl) or not facts.effects(each).is_pure
        )
        self.shared = item.core[:count]
        """The declarations that every trip repeats."""
        self.once = [each for each in item.core[count:] if each is not loop.node]
        self.guards = [step for step in item.steps if isinstance(step, Guard)]
        self.ranges = Ranges(item)

    def spread(self) -> Item:
        apart, loop = self.require_independence(), self.loop
        # This gathers the conditions under which the counter does not wrap.
        last = self.ranges.bounds(Poly.of(loop.name))[1]
        if (axis := self.strided_axis()) is not None:
            extent, test = f"max(1, {last + ONE})", loop.node.cond
            loop.counter.init = converted_as(loop.counter, global_id(axis))
        else:
            axis, extent, test = self.new_axis(last)
        is_last = c_ast.BinaryOp("==", global_id(axis), c_ast.ID(f"({extent_name(axis)} - 1)"))
        otherwise = block(c_ast.If(is_last, block(*self.once), None)) if self.once else None
        home = home_of(loop.node, self.facts.body)
        home.block_items = [*self.shared, loop.counter, c_ast.If(test, loop.node.stmt, otherwise)]
        note = note_at(loop.node, "each trip of this loop gets a work-item of its own")
        conditions = tuple(self.ranges.conditions)
        return self.item.changed("spread", (note,), conditions, apart, {axis: extent})

    def require_independence(self) -> Pairs:
        facts, loop = self.facts, self.loop
        inside, once = facts.effects(loop.node), facts.effects(*self.once)
        carried = (inside.writes - inside.declares) | (once.writes - once.declares)
        carried |= (inside.reads & once.declares) | (facts.whole.escapes - inside.declares)
        if carried:
            raise Obstacle(f"{users_name(min(carried))} is carried from trip to trip", loop.node)
        if any(guard.otherwise for guard in self.guards):
            raise Obstacle("it has other work than the loop", loop.node)
        tallies, apart = find_tallies(self.item)
        accesses = [each for each in inside.accesses if each.node not in tallies]
        ahead = [getattr(step, "condition", step) for step in self.item.steps]
        repeated = [*facts.effects(*ahead, *self.shared, loop.counter, loop.end).accesses]
        independence = Independence(self.item, loop, self.ranges)
        independence.require(accesses, accesses, are_inside=True)
        independence.require(accesses, [*repeated, *once.accesses], are_inside=False)
        if (pairs := self.item.places.separation_of_all(repeated, once.stores)) is None:
            raise Obstacle(f"{as_written(once.stores[0].node)} may change what each trip reads")
        return apart | independence.apart | pairs

    def strided_axis(self) -> int | None:
        """That of a grid-stride loop, in which the work-item's own id plays no other part."""
        facts, loop = self.facts, self.loop
        for axis in self.item.axes:
            size, groups, width = (
                Poly.of(query(name, axis)) for name in ("global_size", "num_groups", "local_size")
            )
            strides = [
                size,
                groups * width,
                *[width] * (single_group(axis) in self.item.conditions),
            ]
            starts_at_id = facts.poly(loop.counter.init) == Poly.of(query("global_id", axis))
            used = facts.effects(
                loop.node.stmt, loop.end, *(each.condition for each in self.guards)
            )
            own = used.reads - used.declares - {loop.name}
            varying = [
                node
                for node in (*self.item.steps, *self.shared)
                if isinstance(node, c_ast.Decl) and axis in self.item.dependence.of(node)
            ]
            is_used = axis in used.axes or any(node.name in own for node in varying)
            is_free = not (is_used or self.once or facts.effects(*varying).may_fail)
            if starts_at_id and loop.step in strides and is_free:
                return axis
        return None

    def new_axis(self, last: Poly) -> tuple[int, str, Node]:
        """Also its extent, and the test for a trip that the loop has."""
        loop, start = self.loop, self.loop.counter.init
        axis = next((each for each in self.item.extents if each not in self.item.axes), None)
        if axis is None or loop.step != ONE:
            raise Obstacle("the loop does not count in ones, or no axis is free", loop.node)
        if self.facts.whole.counts:
            self.ranges.conditions[f"{self.item.extents[axis]} == 1"] = None
        place, test = converted_as(loop.counter, global_id(axis)), loop.node.cond
        first = converted_as(loop.counter, copied(start))
        lowest, highest = self.ranges.bounds(self.facts.poly(start))
        # Counting from zero keeps the counter uniform along the other axes.
        if self.item.dependence.of(start) and not self.item.dependence.of(loop.end):
            self.ranges.require(ZERO, lowest)
            loop.counter.init, trips = place, last + ONE
            test = c_ast.BinaryOp("&&", c_ast.BinaryOp(">=", c_ast.ID(loop.name), first), test)
        else:
            loop.counter.init, trips = c_ast.BinaryOp("+", first, place), self.ranges.trips(loop)
            self.ranges.require(highest + trips, Poly.of(INT_LIMIT))
        return axis, f"max(1, {trips + Poly.of(int(bool(self.once)))})", test
