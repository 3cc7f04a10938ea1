"""`openclc FILE --explain`: what the optimizer does to each kernel, and what stops the rest."""

from collections.abc import Iterator

from openclc_py.builds.hostless import read_units
from openclc_py.commands.conditions import conditions_of, device_of
from openclc_py.diagnostics import Location, refuse, render
from openclc_py.options import Options
from openclc_py.runtime.table import Kernel
from openclc_py.transform.entry import Entry
from openclc_py.transform.variants import Plan

_WIDEST_HEADING = 96


def explain_files(paths: list[str], options: Options) -> None:
    if not (units := [unit for unit in read_units(paths, options) if unit.plans]):
        raise refuse("no file defines a kernel" if paths[1:] else f"'{paths[0]}' defines no kernel")
    for unit in units:
        if unit.warnings:
            print(render(unit.warnings))
        for kernel, plan in zip(unit.table.kernels, unit.plans, strict=True):
            place = unit.interface.signatures[plan.kernel.name].location
            print(f"{_at(place)}kernel {kernel.name}")
            print(*(f"  {line}" for line in _explained(kernel, plan, options)), sep="\n")


def _at(place: Location | None) -> str:
    return f"{place.file}:{place.line}: " if place else ""


def _explained(kernel: Kernel, plan: Plan, options: Options) -> Iterator[str]:
    for offer in plan.offers:
        yield from _heading(offer.entry, kernel)
        notes = (f"  {_at(note.location)}{note.message}" for note in offer.notes)
        yield from dict.fromkeys(notes)
    why = " (-O0 was given)" * (options.level == "0")
    yield f"as-written, {'otherwise' if plan.offers else 'always'}{why}"
    for rewrite, note in plan.obstacles.items():
        yield f"no {rewrite}: {_at(note.location)}{note.message}"


def _heading(entry: Entry, kernel: Kernel) -> list[str]:
    """A variant's name, and the launches that get it."""
    start, conditions = f"{entry.name}, {device_of(entry)}", conditions_of(entry, kernel.params)
    if not conditions:
        return [f"{entry.name}, for no launch" if conditions is None else start]
    if len(line := f"{start}, if {'; '.join(conditions)}") <= _WIDEST_HEADING:
        return [line]
    return [f"{start}, if", *(f"    - {each}" for each in conditions)]
