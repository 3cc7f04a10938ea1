"""A Python kernel for one set of argument types, and its launchers for what launches prove."""

import os
import pickle
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from openclc_py.builds.cached import cached_build
from openclc_py.diagnostics import render
from openclc_py.loading import make_options
from openclc_py.model import Product
from openclc_py.options import TRIAL_FOLDER_VARIABLE
from openclc_py.parser.python import code
from openclc_py.parser.python.c_kernels import Translation, translate
from openclc_py.parser.python.intervals import Interval
from openclc_py.parser.python.kinds import Kind, TupleKind
from openclc_py.parser.python.lowering import Lowering
from openclc_py.parser.python.proofs import Claims, Prover
from openclc_py.parser.source import Source
from openclc_py.runtime.cache import digest
from openclc_py.runtime.launcher import Launcher, Programs
from openclc_py.runtime.shapes import Config

if TYPE_CHECKING:
    from openclc_py.python_kernels import PythonKernel

_MOST_LAUNCHERS = 6
"""After that, a launch takes one that claims no more than it proves."""
_MOST_REMEMBERED = 1024
_ANY_LENGTH = 0, (1 << 62) - 1


class Specialisation:
    def __init__(
        self, kernel: "PythonKernel[...]", kinds: dict[str, Kind], *, has_double: bool
    ) -> None:
        self.kernel = kernel
        self.kinds = [*kinds.values()]
        check, fuse, _ = kernel.settings
        lowering = Lowering(kernel.lines_of, is_checked=check, has_double=has_double, fuses=fuse)
        self.lowered = lowering.kernel(kernel.python_function, kinds)
        self.prover = Prover(self.lowered)
        self.integers = [
            i for i, (each, _) in enumerate(self.lowered.params) if code.is_integer(each)
        ]
        """Their positions among the flattened arguments."""
        self.is_flat = not any(each is None or isinstance(each, TupleKind) for each in self.kinds)
        self._launchers: dict[tuple[bool, ...], Launcher] = {}
        self._by_text: dict[str, Launcher] = {}
        self._latest: list[Interval] = []
        self._in_ranges: dict[object, tuple[bool, ...] | None] = {}

    def flattened(self, arguments: Sequence[Any]) -> list[Any]:
        """One for each parameter of the C kernel."""

        def parts(kinds: Sequence[Kind], values: Sequence[Any]) -> Iterator[Any]:
            for kind, value in zip(kinds, values, strict=True):
                if isinstance(kind, TupleKind):
                    yield from parts(kind.items, value)
                elif kind is not None:
                    yield value

        return [*parts(self.kinds, arguments)]

    def launcher(self, config: Config, arguments: Sequence[Any]) -> tuple[Launcher, list[Interval]]:
        """Also gives, for each of `integers`, the values that it would serve as well."""
        answers, ranges = self._answers(_queries(config), self._inputs(arguments))
        if answers not in self._launchers and len(self._by_text) >= _MOST_LAUNCHERS:
            weaker = (own for own in self._launchers if all(map(bool.__le__, own, answers)))
            answers = max(weaker, key=sum, default=(False,) * len(answers))
        return self._launcher_for(answers), ranges[: len(self.integers)]

    def general_launcher(self) -> Launcher:
        return self._launcher_for(self._prove(None, None))

    def claims(self, config: Config | None, arguments: Sequence[Any] | None) -> Claims:
        """Without a `config`, those that hold for any; and so too without `arguments`."""
        return self.prover.claims(self._prove(config, arguments))

    def _launcher_for(self, answers: tuple[bool, ...]) -> Launcher:
        if answers not in self._launchers:
            translation = translate([(self.lowered, self.prover.claims(answers))])
            if (text := translation.text) not in self._by_text:
                self._by_text[text] = self._built(translation)
            self._launchers[answers] = self._by_text[text]
        return self._launchers[answers]

    def _prove(self, config: Config | None, arguments: Sequence[Any] | None) -> tuple[bool, ...]:
        inputs = (
            self._inputs(arguments)
            if arguments is not None
            else [
                *(self.lowered.params[each][0].type.limits for each in self.integers),
                *[_ANY_LENGTH] * len(self.lowered.lengths),
            ]
        )
        return self.prover.prove(_queries(config), inputs)

    def _inputs(self, arguments: Sequence[Any]) -> list[Interval]:
        """Only what is in the dispatcher's key may prove anything."""
        flat, inputs = arguments if self.is_flat else self.flattened(arguments), []
        for position in self.integers:
            low, high = limits = self.lowered.params[position][0].type.limits
            value = (
                int(flat[position]) if isinstance(flat[position], int | np.integer) else high + 1
            )
            inputs.append((value, value) if low <= value <= high else limits)
        for _, position, axis in self.lowered.lengths:
            shape = getattr(flat[position], "shape", ())
            inputs.append((shape[axis],) * 2 if axis < len(shape) else _ANY_LENGTH)
        return inputs

    def _answers(
        self, queries: list[list[Interval]], inputs: list[Interval]
    ) -> tuple[tuple[bool, ...], list[Interval]]:
        """An integer that keeps changing, such as a step's number, is tried as a range."""
        latest, self._latest, count = self._latest or inputs, inputs, len(self.integers)
        ranges = [
            now if now == then else _range_around(now)
            for now, then in zip(inputs[:count], latest, strict=False)
        ]
        ranges += inputs[count:]
        key = (*ranges, *(interval for axis in queries for interval in axis))
        if (known := self._in_ranges.get(key)) is not None:
            return known, ranges
        answers = self.prover.prove(queries, inputs)
        if key not in self._in_ranges and ranges != inputs:
            if len(self._in_ranges) >= _MOST_REMEMBERED:
                self._in_ranges.clear()
            self._in_ranges[key] = (
                answers if self.prover.prove(queries, ranges) == answers else None
            )
        return answers, inputs if self._in_ranges.get(key) is None else ranges

    def _built(self, translation: Translation) -> Launcher:
        path = self.lowered.at.file
        source = Source(
            path, "".join(self.kernel.lines_of(self.kernel.python_function)), os.path.isfile(path)
        )
        options = make_options(None, (), self.kernel.settings.optimize, False, "CL1.2")
        options = options._replace(tests_its_indices=self.kernel.settings.check)

        if folder := os.environ.get(TRIAL_FOLDER_VARIABLE):
            Path(folder, digest(self.lowered.name)).write_bytes(pickle.dumps((source, translation)))

        def build() -> Product:
            from openclc_py.planning import compile_python_kernels

            unit = compile_python_kernels(source, translation, options)
            if unit.warnings:
                warnings.warn(f"\n{render(unit.warnings)}", stacklevel=2)
            return Product(pickle.dumps(unit.table), [path] * source.on_disk, [])

        interface = translation.interface
        request = translation.text, translation.users_names, interface.signatures
        table = pickle.loads(cached_build(request, options, build)[0])
        return Launcher(table.kernels[0], interface.structs, Programs(table))


def _range_around(value: Interval) -> Interval:
    low, high = value
    if low != high or low == 0:
        return value
    if low < 0:
        nearest, farthest = _range_around((-low, -low))
        return -farthest, -nearest
    return 1 << low.bit_length() - 1, (1 << low.bit_length()) - 1


def _queries(config: Config | None) -> list[list[Interval]]:
    """Along each axis, in the order of `code.QUERIES`."""
    if config is None:
        return [
            [
                _ANY_LENGTH,
                (1, _ANY_LENGTH[1]),
                (0, 1 << 20),
                (1, 1 << 20),
                _ANY_LENGTH,
                (1, _ANY_LENGTH[1]),
            ]
        ] * 3
    axes = []
    for size, block, start in zip(
        config.size, config.block or (1, 1, 1), (*(config.offset or ()), 0, 0, 0), strict=False
    ):
        size, block = max(size, 1), max(block, 1)
        groups = max(size // block, 1)
        axes.append(
            [
                (start, start + size - 1),
                (size, size),
                (0, block - 1),
                (block, block),
                (0, groups - 1),
                (groups, groups),
            ]
        )
    return axes
