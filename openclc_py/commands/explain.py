"""`openclc FILE --explain`: what the optimizer does to each kernel, and what stops the rest."""

from collections.abc import Iterator

from openclc_py.builds.hostless import read_unit
from openclc_py.diagnostics import Location, refuse, render
from openclc_py.options import Options
from openclc_py.parser.source import read_source
from openclc_py.runtime.table import ARGUMENT_QUERY, VALUE_QUERY, Kernel
from openclc_py.transform.entry import ON_CPU, ON_GPU
from openclc_py.transform.optimizer.item import INT_LIMIT
from openclc_py.transform.optimizer.offers import Offer
from openclc_py.transform.variants import Plan

_DEVICES = {ON_GPU: "on a GPU", ON_CPU: "on a CPU"}


def explain_files(paths: list[str], options: Options) -> None:
    for path in paths:
        unit = read_unit(read_source(path, as_cuda=options.all_cuda), options)
        if unit is None or not unit.plans:
            raise refuse(f"'{path}' defines no kernel")
        print(*filter(None, [render(unit.warnings)]), end="\n" * bool(unit.warnings))
        for kernel, plan in zip(unit.table.kernels, unit.plans, strict=True):
            place = unit.interface.signatures[plan.kernel.name].location
            print(f"{_at(place)}kernel {kernel.name}")
            print(*(f"  {line}" for line in _explained(kernel, plan, options)), sep="\n")


def _at(place: Location | None) -> str:
    return f"{place.file}:{place.line}: " if place else ""


def _explained(kernel: Kernel, plan: Plan, options: Options) -> Iterator[str]:
    for offer in plan.offers:
        yield f"{offer.entry.name}, {_launches(kernel, offer)}"
        notes = (f"  {_at(note.location)}{note.message}" for note in offer.notes)
        yield from dict.fromkeys(notes)
    why = " (-O0 was given)" * (options.level == "0")
    yield f"as-written, {'otherwise' if plan.offers else 'always'}{why}"
    for rewrite, note in plan.obstacles.items():
        yield f"no {rewrite}: {_at(note.location)}{note.message}"


def _launches(kernel: Kernel, offer: Offer) -> str:
    """Those that get the variant, without the limits that only keep its integers from wrapping."""
    guards, names = offer.entry.guards, [param.name for param in kernel.params]
    device = next((_DEVICES[each] for each in guards if each in _DEVICES), "on any device")
    shown = [each for each in guards if each not in _DEVICES and str(INT_LIMIT) not in each]
    tests = [VALUE_QUERY.sub(lambda query: names[int(query[1])], each) for each in shown]
    tests = [ARGUMENT_QUERY.sub(lambda q: f"{q[1]}({names[int(q[2])]})", each) for each in tests]
    tests += [f"{names[a]} is apart from {names[b]}" for a, b in sorted(offer.entry.apart)]
    return f"{device}, if {'; '.join(tests)}" if tests else device
