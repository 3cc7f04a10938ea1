"""Takes each launch of a Python kernel to the launcher for its arguments.

A launch that is like an earlier one, in its types, shapes and integers, costs one look-up here.
"""

import inspect
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from openclc_py.builds.specialisations import Specialisation
from openclc_py.deferred import annotations_of, signature_of
from openclc_py.diagnostics import Location, refuse
from openclc_py.errors import CompileError
from openclc_py.parser.python.c_kernels import translate
from openclc_py.parser.python.intervals import Interval
from openclc_py.parser.python.kinds import Kind, annotated_kind, kind_of
from openclc_py.runtime import table
from openclc_py.runtime.arrays import Array
from openclc_py.runtime.devices import Device
from openclc_py.runtime.launcher import Bound, Launcher
from openclc_py.runtime.properties import KernelLimits
from openclc_py.runtime.shapes import Config
from openclc_py.runtime.streams import current_stream

if TYPE_CHECKING:
    from openclc_py.python_kernels import PythonKernel

_MOST_REMEMBERED = 1024
_MOST_SPECIALISATIONS = 64
_MOST_RANGES = 16
_INTEGERS = int, np.integer
_Limit = tuple[int, int, int]
"""An integer argument's position, and its least and greatest value."""
_DELETED = KeyError, AttributeError, ValueError
"""What a test of captures raises for one that is gone."""
_FORM = (
    "({0}._tag, {0}._shape, {0}._memory.device.has_double)"
    " if (_oc_own := _oc_type({0})) is _oc_Array"
    " else {0} if _oc_own is _oc_int else _oc_own if _oc_own is _oc_float else _oc_form({0})"
)
_BINDER = """
def _oc_bind(_oc_known, _oc_find):
    def _oc_launch({declared}):
        _oc_key = ({forms})
        try:
            _oc_run, _oc_is_current = _oc_known[_oc_key]
            if not _oc_is_current():
                raise KeyError
        except _oc_Missing:
            _oc_run = None
        (_oc_run or _oc_find(_oc_key, ({names})))({names})
    return _oc_launch
"""


class Dispatcher:
    def __init__(self, owner: "PythonKernel[...]") -> None:
        function = owner.python_function
        self.owner = owner
        self.kernel = table.Kernel(owner.name, ())
        self.signature = signature_of(function)
        parameters = self.signature.parameters.values()
        if any(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in parameters):
            at = Location(function.__code__.co_filename, function.__code__.co_firstlineno, 1)
            raise refuse(f"kernel {owner.name} cannot take * or **; name each parameter", at)
        annotations = annotations_of(function)
        self.annotated = {
            each.name: annotated_kind(annotations.get(each.name)) for each in parameters
        }
        self._specialisations: dict[object, Specialisation] = {}
        self._lock = threading.RLock()
        bare = [each.replace(default=each.empty) for each in parameters]
        source = _BINDER.format(
            declared=str(inspect.Signature(bare))[1:-1],
            forms="".join(f"{_FORM.format(each.name)}, " for each in bare),
            names="".join(f"{each.name}, " for each in bare),
        )
        scope: dict[str, Any] = {"_oc_type": type, "_oc_int": int, "_oc_float": float}
        scope |= {"_oc_Array": Array, "_oc_form": _form_of, "_oc_Missing": _DELETED}
        exec(compile(source, f"<launch of {owner.name}>", "exec"), scope)
        self._bind = scope["_oc_bind"]

    def bind(self, config: Config) -> Bound:
        launches = _Launches(self, config)
        launch = self._bind(launches.known, launches.find)
        function = self.owner.python_function
        launch.__name__ = launch.__qualname__ = self.kernel.name
        launch.__defaults__, launch.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
        launch.source = partial(self.source, config)
        return launch  # type: ignore[no-any-return]

    def limits(self, device: Device) -> KernelLimits:
        specialisation = self.annotated_specialisation(has_double=device.has_double)
        return specialisation.general_launcher().limits(device)

    def annotated_specialisation(self, *, has_double: bool) -> Specialisation:
        return self.specialisation(self._declared_kinds(), has_double=has_double)

    def source(self, config: Config | None, /, *arguments: Any, **keywords: Any) -> str:
        given = None
        if arguments or keywords or not self.annotated:
            bound = self.signature.bind(*arguments, **keywords)
            bound.apply_defaults()
            given = [*bound.arguments.values()]
        kinds = self._declared_kinds() if given is None else self._kinds(given)
        specialisation = self.specialisation(
            kinds, has_double=_device_of(given or (), config).has_double
        )
        return translate([(specialisation.lowered, specialisation.claims(config, given))]).readable

    def _declared_kinds(self) -> dict[str, Kind]:
        code = self.owner.python_function.__code__
        for name in (name for name, kind in self.annotated.items() if kind is None):
            raise refuse(
                f"without arguments, kernel {self.kernel.name} needs a type for '{name}', such as"
                " int, np.float32 or oc.Array[np.float32, 2]",
                Location(code.co_filename, code.co_firstlineno, 1),
            )
        return self.annotated

    def specialisation(self, kinds: dict[str, Kind], *, has_double: bool) -> Specialisation:
        key = *kinds.values(), has_double
        with suppress(*_DELETED):
            if (found := self._specialisations[key]).lowered.is_current():
                return found
        if len(self._specialisations) >= _MOST_SPECIALISATIONS:
            self._specialisations.clear()
        made = self._specialisations[key] = Specialisation(self.owner, kinds, has_double=has_double)
        return made

    def _kinds(self, arguments: Sequence[Any]) -> dict[str, Kind]:
        pairs = zip(self.annotated.items(), arguments, strict=True)
        return {
            name: kind or kind_of(value, f"argument '{name}' of {self.kernel.name}")
            for (name, kind), value in pairs
        }

    def launcher(
        self, config: Config, arguments: Sequence[Any]
    ) -> tuple[Specialisation, Launcher, list[Interval]]:
        has_double = _device_of(arguments, config).has_double
        with self._lock:
            specialisation = self.specialisation(self._kinds(arguments), has_double=has_double)
            return specialisation, *specialisation.launcher(config, arguments)


class _Launches:
    """What the launches of one shape have run."""

    def __init__(self, dispatcher: Dispatcher, config: Config) -> None:
        self.dispatcher = dispatcher
        self.config = config
        self.known: dict[object, tuple[Bound, Callable[[], bool]]] = {}
        self._bound: dict[Launcher, Bound] = {}
        self._alike: dict[object, list[tuple[Bound, Callable[[], bool], list[_Limit]]]] = {}
        """By all but the integers, which come with the range that each may be in."""

    def find(self, key: tuple[Any, ...], arguments: Sequence[Any]) -> Bound:
        likeness = (
            *[
                type(each) if isinstance(each, _INTEGERS) else form
                for form, each in zip(key, arguments)  # noqa: B905
            ],
        )
        try:
            for run, is_current, ranges in self._alike[likeness]:
                for position, low, high in ranges:
                    if not low <= arguments[position] <= high:
                        break
                else:
                    if is_current():
                        if len(self.known) < _MOST_REMEMBERED:
                            self.known[key] = run, is_current
                        return run
        except _DELETED:
            pass
        return self._find_anew(key, likeness, arguments)

    def _find_anew(self, key: object, likeness: object, arguments: Sequence[Any]) -> Bound:
        try:
            specialisation, launcher, ranges = self.dispatcher.launcher(self.config, arguments)
        except CompileError as error:
            # The message has the user's line, which the compiler's own frames would bury.
            raise error.with_traceback(None) from None
        for remembered in (self.known, self._bound, self._alike):
            if len(remembered) >= _MOST_REMEMBERED:
                remembered.clear()
        if not (run := self._bound.get(launcher)):
            own = copy(self.config)
            own.plans = {}
            run = launcher.bind(own)
            run = self._bound[launcher] = (
                run if specialisation.is_flat else partial(_flattening, run, specialisation)
            )
        self.known[key] = run, (is_current := specialisation.lowered.is_current)
        if specialisation.is_flat:
            pairs = zip(specialisation.integers, ranges, strict=True)
            limits = [(p, *each) for p, each in pairs if isinstance(arguments[p], _INTEGERS)]
            earlier = self._alike.get(likeness, [])[:_MOST_RANGES]
            self._alike[likeness] = [(run, is_current, limits), *earlier]
        return run


def _flattening(run: Bound, specialisation: Specialisation, *arguments: Any) -> None:
    run(*specialisation.flattened(arguments))


def _form_of(value: Any) -> object:
    """All that decides which launcher an argument gets."""
    if isinstance(value, np.integer | int):
        return type(value), value
    if isinstance(value, np.generic):
        return value.dtype
    if isinstance(value, tuple):
        return type(value), *map(_form_of, value)
    if isinstance(value, Array):
        return value._tag, value.shape, value.device.has_double
    if value is None or isinstance(value, float | complex):
        return type(value)
    if isinstance(shape := getattr(value, "shape", None), tuple) and hasattr(value, "dtype"):
        return type(value), value.dtype, shape, current_stream().device.has_double
    return object()


def _device_of(arguments: Sequence[Any], config: Config | None) -> Device:
    stream = config and config.stream
    on_device = (each.device for each in arguments if isinstance(each, Array))
    return stream.device if stream else next(on_device, None) or current_stream().device
