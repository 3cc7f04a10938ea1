"""`openclc tune FILE`: runs the program under each candidate, and saves the fastest."""

import math
import os
import pickle
import subprocess
import sys
import tempfile
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from openclc_py import tuning
from openclc_py.builds.hostless import read_units
from openclc_py.commands.children import Event, events_in, own_command, tracing_into
from openclc_py.commands.run import built_program
from openclc_py.diagnostics import refuse
from openclc_py.files import write_whole
from openclc_py.inputs import InputKind, kind_of, suffix_of
from openclc_py.options import (
    EVERY_VARIANT,
    NO_VARIANT,
    TRIAL_FOLDER_VARIABLE,
    TRIAL_VARIABLE,
    UNTUNED,
    Options,
)
from openclc_py.planning import Unit, compile_python_kernels
from openclc_py.runtime.devices import Device
from openclc_py.runtime.discovery import device
from openclc_py.transform.entry import ON_CPU, ON_GPU

_CLEAR_GAIN = 1.04
"""Less may be noise, and the cost model also suits the sizes that were not run."""
_SIZE_MARGIN = 2


class _Kernel(NamedTuple):
    source: str
    fingerprint: str
    candidates: list[str]


class _Timing(NamedTuple):
    """Of one kernel's launches in one run."""

    microseconds: float
    variants: frozenset[str]
    items: list[int]


def tune_program(
    inputs: list[str], options: Options, spelled: list[str], arguments: list[str]
) -> int:
    """`spelled` has the inputs and the options as they were given. A `.py` input is the program."""
    scripts = [path for path in inputs if suffix_of(path) == ".py"]
    if len(scripts) > 1:
        raise refuse("give one script, and any files that it loads its kernels from")
    launcher = [sys.executable, *scripts] if scripts else [*own_command(), "run", *spelled, "--"]
    command = [*launcher, *arguments]
    if options.check:
        raise refuse("there is nothing to tune while kernels are checked")
    if options.level == "0":
        raise refuse("there is nothing to tune at -O0")
    target = device()
    kind = ON_GPU if target.kind == "gpu" else ON_CPU
    has_python = InputKind.PYTHON in map(kind_of, inputs)
    thorough = options._replace(trial=EVERY_VARIANT)
    units = [*read_units([path for path in inputs if path not in scripts], thorough)]
    units += _python_units(command, thorough) if has_python else ()
    kernels = {
        kernel.name: _Kernel(
            unit.source.path,
            plan.fingerprint,
            [each.entry.name for each in plan.offers if each.device in ("", kind)],
        )
        for unit in units
        for kernel, plan in zip(unit.table.kernels, unit.plans, strict=True)
    }
    count = max((len(each.candidates) for each in kernels.values()), default=0)
    trials = [NO_VARIANT, UNTUNED, *(f"{kind} {index}" for index in range(count))]
    if not has_python:
        _build_ahead(inputs, [options._replace(trial=trial) for trial in trials])
    runs = {trial: _timed(command, trial) for trial in tqdm(trials, "tuning", unit="run")}
    if not runs[NO_VARIANT].keys() & kernels.keys():
        raise refuse("the program launched no kernel of the files that were given")
    choices: dict[str, list[tuning.Choice]] = defaultdict(list)
    print(f"{'Kernel':24} {'As written':>12} {'Default':>12} {'Best':>12}  Variant")
    for name, kernel in kernels.items():
        if name in runs[NO_VARIANT]:
            timings = {trial: run[name] for trial, run in runs.items() if name in run}
            choices[kernel.source] += _best(name, kernel, timings, target)

    def is_replaced(old: tuning.Choice) -> bool:
        """What was measured on other devices stays, and so for kernels that did not run."""
        is_stale = old.kernel in kernels and old.fingerprint != kernels[old.kernel].fingerprint
        return old.device == target.name and (is_stale or old.kernel in runs[NO_VARIANT])

    for source, new in choices.items():
        _save(tuning.path_for(source), new, is_replaced)
    return 0


def _python_units(command: list[str], options: Options) -> list[Unit]:
    """The last specialisation of each `@oc.kernel` function that a run launches."""
    with tempfile.TemporaryDirectory(prefix="openclc-") as folder:
        _timed(command, NO_VARIANT, **{TRIAL_FOLDER_VARIABLE: folder})
        left = [pickle.loads(path.read_bytes()) for path in Path(folder).iterdir()]
    return [
        compile_python_kernels(source, translation, options)
        for source, translation in left
        if source.on_disk
    ]


def _build_ahead(inputs: list[str], builds: list[Options]) -> None:
    """Into the cache, on every core, so that no build disturbs a timing."""
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        built = pool.map(partial(built_program, inputs, warns=False), builds)
        deque(tqdm(built, "building", len(builds), unit="build"), 0)


def _timed(command: list[str], trial: str, **variables: str) -> dict[str, _Timing]:
    with tempfile.TemporaryDirectory(prefix="openclc-") as scratch:
        result = subprocess.run(
            command,
            env=os.environ | tracing_into(scratch) | {TRIAL_VARIABLE: trial} | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=False,
        )
        if result.returncode:
            printed = result.stderr.decode(errors="replace").rstrip()
            raise refuse(f"the program ended with status {result.returncode}\n{printed}".rstrip())
        events = [event for event in events_in(scratch) if event["cat"] == "kernel"]
    launches = defaultdict(list)
    for event in events:
        launches[event["name"]].append(event)
    return {name: _summed(own) for name, own in launches.items()}


def _summed(events: list[Event]) -> _Timing:
    """A variant's first launch may include its compilation, so another stands in for it."""
    times = [event["dur"] for event in events]
    first, *later = events
    alike = (each["dur"] for each in later if each["args"] == first["args"])
    times[0] = min(times[0], next(alike, times[0]))
    variants = frozenset(event["args"]["variant"] for event in events)
    return _Timing(sum(times), variants, [math.prod(event["args"]["size"]) for event in events])


def _best(
    name: str, kernel: _Kernel, timings: dict[str, _Timing], target: Device
) -> list[tuning.Choice]:
    """Prints the kernel's row. There is no choice if the cost model's is as good."""
    written, default = timings[NO_VARIANT], timings.get(UNTUNED, timings[NO_VARIANT])
    # Runs that took the same variants measured the same thing.
    times: dict[frozenset[str], float] = {}
    for timing in timings.values():
        times[timing.variants] = min(timing.microseconds, times.get(timing.variants, math.inf))
    single = [variants for variants in times if len(variants) == 1]
    best = min(single, key=times.__getitem__)
    gains = times[best] * _CLEAR_GAIN < times[default.variants]
    best = best if gains else default.variants
    cells = (f"{times[each] / 1e3:9.3f} ms" for each in (written.variants, default.variants, best))
    print(f"{name:24}", *cells, f" {', '.join(sorted(best))}{' (the default)' * (not gains)}")
    where = target.name, target.kind == "gpu", target.is_nvidia, target.compute_units
    sizes = min(written.items) // _SIZE_MARGIN, max(written.items) * _SIZE_MARGIN
    return [tuning.Choice(name, kernel.fingerprint, min(best), *where, *sizes)] * gains


def _save(
    path: str, new: list[tuning.Choice], is_replaced: Callable[[tuning.Choice], bool]
) -> None:
    old, problems = tuning.read_choices(path)
    if problems:
        raise refuse(f"'{path}' is not a tuning file that this openclc can read; remove it first")
    kept = [each for each in old if not is_replaced(each)]
    write_whole(path, tuning.encoded(new + kept))
    print(f"Saved {len(new)} choice{'s' * (len(new) != 1)} in {path}")
