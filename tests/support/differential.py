"""Forces every variant of a kernel, and compares its buffers with those of -O0, bit for bit.

`python differential.py FIRST STOP` does so for the random kernels with those seeds.
"""

import sys
import tempfile
from collections import Counter, defaultdict

import numpy as np
import random_kernels

import openclc_py as oc
from openclc_py.compiler import compile_device_code
from openclc_py.emit.binaries import add_binaries
from openclc_py.options import EVERY_VARIANT, Options
from openclc_py.parser.preprocess import make_input
from openclc_py.parser.source import source_of
from openclc_py.runtime.launcher import Launcher, Programs
from openclc_py.runtime.shapes import Config


def unit_of(source, **options):
    with tempfile.TemporaryDirectory() as scratch:
        given = make_input(source_of("k.cl", source), scratch)
        return compile_device_code(given, Options(**options), without_host=True)


def in_few_programs(table):
    """A driver takes longer to start a build than to compile one more variant."""
    (kernel,) = table.kernels
    groups = defaultdict(dict)
    for program in table.programs:
        groups[program.options, program.pocl_options].update(dict.fromkeys(program.sources))
    places = [[*groups].index((each.options, each.pocl_options)) for each in table.programs]
    variants = tuple(each._replace(program=places[each.program]) for each in kernel.variants)
    programs = tuple(type(table.programs[0])(tuple(texts), *key) for key, texts in groups.items())
    return table._replace(kernels=(kernel._replace(variants=variants),), programs=programs)


def on_device(launch):
    """The arguments, and the arrays that they are parts of."""
    views = [each for each in launch.arguments if isinstance(each, random_kernels.View)]
    if "Oclgrind" in oc.device().name:
        import pyopencl.array

        # It sees an access beyond a view only if that is an allocation of its own.
        queue = oc.current_stream().queue
        hosts = {view: launch.buffers[view[0]][view[1] : view[2]].copy() for view in views}
        parts = {view: oc.asarray(pyopencl.array.to_device(queue, hosts[view])) for view in hosts}
        arrays = [*parts.values()]
    else:
        arrays = [oc.array(each) for each in launch.buffers]
        parts = {view: arrays[view[0]][view[1] : view[2]] for view in views}
    return [parts.get(each, each) for each in launch.arguments], arrays


def results(launcher, launch):
    arguments, arrays = on_device(launch)
    grid = launch.size
    if launch.block:
        grid = tuple(size // side for size, side in zip(launch.size, launch.block, strict=True))
    launcher.bind(Config(launcher.kernel, grid, launch.block, offset=launch.offset))(*arguments)
    try:
        oc.synchronize()
        failed_at = None
    except oc.KernelError as error:
        failed_at = error.lineno
    return [array.get().tobytes() for array in arrays], failed_at


def compare(source, launches, is_wanted=lambda offer: True):
    """How many of the launches each variant took. Its own guards may turn one down."""
    plain, unit = unit_of(source, level="0"), unit_of(source, trial=EVERY_VARIANT)
    structs, (plan,) = unit.interface.structs, unit.plans
    reference = Launcher(plain.table.kernels[0], structs, Programs(plain.table))
    expected = [results(reference, launch) for launch in launches]
    wanted = {offer.entry.name for offer in plan.offers if is_wanted(offer)}
    variants = [*{v.name: v for v in unit.table.kernels[0].variants if v.name in wanted}.values()]
    if not variants:
        return Counter()
    programs = [unit.table.programs[each.program] for each in variants]
    variants = [each._replace(program=index) for index, each in enumerate(variants)]
    kernel = unit.table.kernels[0]._replace(variants=tuple(variants))
    table = in_few_programs(unit.table._replace(kernels=(kernel,), programs=tuple(programs)))
    if oc.device().backend == "cuda":
        with tempfile.TemporaryDirectory() as scratch:
            table = add_binaries(table, Options(), scratch)
    programs, taken = Programs(table), Counter()
    for variant in table.kernels[0].variants:
        for index, launch in enumerate(launches):
            # With no other variant, a launch that this one turns down builds nothing.
            launcher = Launcher(kernel._replace(variants=(variant,)), structs, programs)
            try:
                found = results(launcher, launch)
            except oc.LaunchError as error:
                # A launch would go on to the next variant.
                assert "bytes of local memory" in str(error)
                continue
            if oc.device().made_for(launcher):
                assert found == expected[index], f"{variant.name} differs on launch {index}"
                taken[variant.name] += 1
    return taken


def suits_device(offer):
    """What is made for GPUs trips PoCL's barriers, and with turned axes Intel's vectoriser."""
    device, name = oc.device(), offer.entry.name
    is_turned = any(word in name for word in ("swapped", "spread", "unflattened"))
    is_at_risk = device.is_pocl or (
        "Intel" in device.platform and is_turned and "staged" not in name
    )
    return offer.device != "gpu" or not is_at_risk


def compare_seed(seed):
    case = random_kernels.make_case(seed)
    return compare(case.source, case.launches, suits_device)


def compare_seeds(compare_seed):
    np.seterr(all="ignore")
    total, failures = Counter(), 0
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        try:
            total += compare_seed(seed)
        except Exception as error:
            failures += 1
            print(f"seed {seed}: {type(error).__name__}: {str(error)[:600]}", flush=True)
    kinds = Counter()
    for name, count in total.items():
        kinds.update(
            dict.fromkeys((part.rstrip("0123456789xs") for part in name.split("+")), count)
        )
    print(f"{failures} failures; {total.total()} launches agree:", dict(kinds))
    sys.exit(bool(failures))


if __name__ == "__main__":
    compare_seeds(compare_seed)
