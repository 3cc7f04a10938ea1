"""Takes a kernel through the analyses, and builds what the cost models ask for."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from types import ModuleType
from typing import NamedTuple

from openclc_py.parser import vocabulary
from openclc_py.parser.nodes import Node, called_name, walk
from openclc_py.parser.typer import Symbol
from openclc_py.runtime.table import Param
from openclc_py.transform.accesses import Region
from openclc_py.transform.entry import ON_CPU, ON_GPU, ON_POCL, Entry
from openclc_py.transform.features import Features
from openclc_py.transform.optimizer import cpu_model, gpu_model, vector_width, widen
from openclc_py.transform.optimizer.design import Design, entry_for
from openclc_py.transform.optimizer.effects import axis_of
from openclc_py.transform.optimizer.global_ids import find_global_ids, narrows_global_id
from openclc_py.transform.optimizer.intel_hazard import has_uniform_load
from openclc_py.transform.optimizer.item import Item
from openclc_py.transform.optimizer.normal_form import normal_form
from openclc_py.transform.optimizer.notes import Note, Obstacle
from openclc_py.transform.optimizer.privatise import privatise
from openclc_py.transform.optimizer.reblock import CAN_GROW, reblock
from openclc_py.transform.optimizer.recipes import Counting, Recipe
from openclc_py.transform.optimizer.recurrences import carry_recurrences
from openclc_py.transform.optimizer.registers import hold_in_registers
from openclc_py.transform.optimizer.regroup import Layout, regroup
from openclc_py.transform.optimizer.restrict import NoAlias, with_restrict
from openclc_py.transform.optimizer.signed_indices import with_signed_indices
from openclc_py.transform.optimizer.spelling import AS_LAUNCHED
from openclc_py.transform.optimizer.spread import spread
from openclc_py.transform.optimizer.staged_loops import StagedLoops
from openclc_py.transform.optimizer.staging import stage
from openclc_py.transform.optimizer.tallies import refuse_waiting
from openclc_py.transform.optimizer.tiles import Tiling
from openclc_py.transform.optimizer.traits import Traits
from openclc_py.transform.optimizer.unflatten import unflatten
from openclc_py.transform.optimizer.workshop import Workshop
from openclc_py.transform.pointers import Flows

_MODELS = {ON_GPU: gpu_model, ON_CPU: cpu_model}
_RELAUNCH, _LANES = "other block or axes", "merging of work-items"
_STAGING = "staging in local memory"
_MOST_COST = 4000
"""Of a work-item's code, times its lanes."""
_QUERIES = vocabulary.WORK_ITEM_FUNCTIONS - {"get_global_offset"}


class Offer(NamedTuple):
    entry: Entry
    """Its guards are only those that its results depend on."""
    device: str
    """The guard for the class of device that it is for, if only one."""
    wanted: tuple[str, ...] | None
    notes: tuple[Note, ...]


class Subject(NamedTuple):
    """A kernel to optimize."""

    function: Node
    params: tuple[Param, ...]
    as_written: Entry
    features: Features
    events: Region | None
    pointers: Mapping[Symbol, int]
    requires_block: bool


class Optimizer:
    def __init__(self, subject: Subject, flows: Flows, *, is_thorough: bool) -> None:
        """If `is_thorough`, it also offers what no cost model wants."""
        self.subject = subject
        self.is_thorough = is_thorough
        self.workshop = Workshop(flows)
        self.obstacles: dict[str, Note] = {}
        """What stopped each rewrite."""
        self.no_alias = self._attempt("restrict", self._no_alias)
        self.item = self._attempt(_RELAUNCH, self._item)

    def offers(self) -> Iterator[Offer]:
        """Best first."""
        if self.item and self._attempt(_LANES, self._regroupable):
            yield from self._regrouped(self.item)
        entries: list[tuple[Entry, tuple[Note, ...]]] = [(self.subject.as_written, ())]
        if self.no_alias and (entry := self.no_alias.applied_to(entries[0][0], orders_stores=True)):
            entries.insert(0, (entry, self._restrict_notes(entry)))
        gains = cpu_model.likes_restrict(bool(self.no_alias and self.no_alias.frees_stores))
        if design := self._attempt(_RELAUNCH, self._reblocked):
            is_poor = f"({gpu_model.BLOCK_IS_POOR}) if gpu else ({cpu_model.BLOCK_IS_POOR})"
            for entry, notes in entries:
                reblocked = entry_for(entry, design, self.item)
                wanted = *[gains] * bool(notes), CAN_GROW, is_poor
                yield Offer(reblocked, "", wanted, (*notes, *design.notes))
        for entry, notes in entries[:-1]:
            yield Offer(entry, "", (gains,), notes)
        if self.is_thorough:
            yield Offer(self.subject.as_written, "", None, ())

    def _attempt[Result](self, rewrite: str, action: Callable[[], Result]) -> Result | None:
        try:
            return action()
        except Obstacle as obstacle:
            self.obstacles.setdefault(rewrite, obstacle.note)
            return None

    def _events(self) -> Region:
        if self.subject.events is None:
            raise Obstacle("it reaches code that the optimizer cannot represent")
        return self.subject.events

    def _no_alias(self) -> NoAlias:
        return NoAlias(self._events(), self.subject.pointers, self.subject.features)

    def _item(self) -> Item | None:
        self._events()
        if cooperation := self.subject.features.cooperation:
            raise Obstacle(f"it {cooperation}")
        if self.subject.features.relies_on_ordering:
            raise Obstacle("it has volatile, a fence or assembly")
        if self.subject.requires_block:
            raise Obstacle("it requires one block size")
        for name in (param.name for param in self.subject.params):
            if name.startswith(("barrier", "atom", "get_")) and vocabulary.is_built_in_function(
                name
            ):
                raise Obstacle(f"its parameter {name} hides a built-in function")
        make = partial(normal_form, self.subject.function, self.subject.params, self.workshop)
        item = self._attempt(_LANES, make)
        self._refuse_hidden_ids(item.facts.body if item else self.subject.function.body, set())
        return item and find_global_ids(item)

    def _refuse_hidden_ids(self, body: Node, helpers: set[Node]) -> None:
        for node in filter(called_name, walk(body)):
            name, helper = called_name(node), self.workshop.typer.definition_called_by(node)
            if name in _QUERIES and (helpers or name not in AS_LAUNCHED or axis_of(node) is None):
                raise Obstacle(f"this call of {name} could not be given the user's launch", node)
            if helper and helper not in helpers:
                self._refuse_hidden_ids(helper.body, helpers | {helper})

    def _reblocked(self) -> Design | None:
        if _RELAUNCH in self.obstacles:
            return None
        body = self.item.facts.body if self.item else self.subject.function.body
        return reblock(body, self.workshop.typer, self.workshop.hints)

    def _regroupable(self) -> bool:
        assert self.item
        if "printf" in self.subject.features.built_ins:
            raise Obstacle("it prints")
        if self.subject.features.has_atomics:
            refuse_waiting(self.item)
        return True

    def _regrouped(self, item: Item) -> Iterator[Offer]:
        traits = Traits(item)
        narrows = narrows_global_id(self.subject.function, self.workshop.typer)
        spread_out = unflattened = None
        if traits.loops:
            spread_out = self._attempt("spreading of a loop", partial(spread, item))
            unflattened = self._attempt("second axis", partial(unflatten, item))
        for shaped in filter(None, (spread_out, unflattened, item)):
            held = Traits(hold_in_registers(carry_recurrences(shaped)), narrows_global_id=narrows)
            stageable = cache(partial(self._stageable, held.item))
            for device, model in _MODELS.items():
                pays = model.spreading_pays(traits, held) if shaped is spread_out else ()
                for recipe in self._recipes(model, held, stageable, pays, shaped is spread_out):
                    yield from self._offer(held.item, recipe, stageable, device)

    def _recipes(
        self,
        model: ModuleType,
        traits: Traits,
        stageable: gpu_model.Stageable,
        pays: tuple[str, ...] | None,
        is_reshaped: bool,
    ) -> Iterator[Recipe]:
        for shape, wanted in model.recipes(traits, stageable, is_reshaped=is_reshaped):
            if pays is not None and wanted is not None:
                yield Recipe(shape, (*pays, *wanted))
            elif self.is_thorough:
                yield Recipe(shape, None)

    def _stageable(self, item: Item, axes: tuple[int, ...]) -> StagedLoops | None:
        return self._attempt(_STAGING, partial(StagedLoops, item, axes))

    def _offer(
        self, item: Item, recipe: Recipe, stageable: gpu_model.Stageable, device: str
    ) -> Iterator[Offer]:
        shape = recipe.shape
        if device == ON_CPU and isinstance(shape, Layout) and ON_POCL not in (recipe.wanted or ()):
            item = with_signed_indices(item)
        if not (design := self._design(item, shape, stageable, device)):
            return
        has_lanes = isinstance(shape, Counting) or math.prod(shape.lanes) > 1
        for base, wanted in self._bases(item, recipe, device):
            notes = (*self._restrict_notes(base), *item.notes, *design.notes)
            entry = entry_for(base, design, item)._replace(has_lanes=has_lanes)
            if isinstance(shape, Layout) and shape.is_wide:
                entry = widen.widened(entry, item, shape.unrolled or shape.lanes[0])
                notes = (*notes, widen.NOTE)
            if isinstance(shape, Layout) and shape.hints_width:
                entry, notes = vector_width.with_width_hint(entry), (*notes, vector_width.NOTE)
            if isinstance(shape, Layout) and device == ON_CPU:
                # The driver vectorises along the first axis, which may now be another.
                is_turned = shape.order[0] != 0 or bool(item.rewrites)
                if is_turned and has_uniform_load(item, shape.order[0]):
                    entry = entry._replace(guards=(ON_POCL, *entry.guards))
            yield Offer(entry, device, wanted, notes)

    def _design(
        self,
        item: Item,
        shape: Counting | Layout | Tiling,
        stageable: gpu_model.Stageable,
        device: str,
    ) -> Design | None:
        if isinstance(shape, Counting):
            return self._attempt("counting in local memory", partial(privatise, item, *shape))
        if item.facts.whole.cost * math.prod(shape.lanes) > _MOST_COST:
            return None
        if isinstance(shape, Layout):
            return self._attempt(
                _LANES, partial(regroup, item, shape, merges_tests=device == ON_CPU)
            )
        staged = stageable(shape.axes)
        assert staged
        return self._attempt(_STAGING, partial(stage, item, staged, shape))

    def _bases(
        self, item: Item, recipe: Recipe, device: str
    ) -> Iterator[tuple[Entry, tuple[str, ...] | None]]:
        """The kernel's head with `restrict` or without, and the launches that want each."""
        plain, (shape, wanted) = self.subject.as_written, recipe
        promised = isinstance(shape, Layout) and self.no_alias and self.no_alias.applied_to(plain)
        if isinstance(shape, Tiling):
            # Work-items now load what others store, which the user's own `restrict` would deny.
            yield with_restrict(plain, {*self.subject.pointers.values()}, is_wanted=False), wanted
        elif not promised or (device == ON_CPU and Traits(item).loops):
            yield plain, wanted
        elif device == ON_GPU or ON_POCL in (wanted or ()):
            yield promised, wanted
        else:
            if cpu_model.OFF_POCL not in (wanted or ()):
                yield promised, wanted and (ON_POCL, *wanted)
            yield plain, wanted

    def _restrict_notes(self, entry: Entry) -> tuple[Note, ...]:
        note = Note("pointers are restrict, so loads may move ahead of stores", None)
        return (note,) * ("restrict" in entry.rewrites)
