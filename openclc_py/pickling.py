"""Pickles Python kernels with all the user's code that they reach, and with that code's source."""

import io
import pickle
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from openclc_py.deferred import annotations_of, finish_import, without_annotations
from openclc_py.python_kernels import PythonKernel
from openclc_py.runtime.modules import KernelModule, ProgramModule

_MOST_RESTORED = 256


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle would leave what can be imported here for the worker to import."""

    def __init__(self, file: io.BytesIO, kernel: PythonKernel[...], names: set[str]) -> None:
        super().__init__(file)
        self.kernel, self.names = kernel, names
        self.lines: dict[CodeType, list[str]] = {}

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, PythonKernel):
            return PythonKernel, (self._taken(thing.python_function), thing.settings)
        if isinstance(thing, ModuleType) and _is_users(thing.__name__):
            used = {name: getattr(thing, name) for name in [*vars(thing)] if name in self.names}
            return KernelModule, (thing.__name__,), used
        if isinstance(thing, FunctionType) and _is_users(thing.__module__):
            thing = self._taken(thing)
        return super().reducer_override(thing)

    def _taken(self, function: FunctionType) -> FunctionType:
        """As an object that its module does not have."""
        for name in _names_in(function.__code__):
            self.names.add(name)
            finish_import(function.__globals__, name)
        self.lines[function.__code__] = self.kernel.lines_of(function)
        twin = without_annotations(function)
        twin.__annotations__ = annotations_of(function)
        return twin


def reduced(kernel: PythonKernel[...]) -> tuple[Any, ...]:
    """Of a module, only the names that the code uses are taken, and each pass may find more."""
    names: set[str] = set()
    while True:
        known, pickler = len(names), _Pickler(file := io.BytesIO(), kernel, names)
        pickler.dump(kernel)
        if len(names) == known:
            return _restored, (file.getvalue(), cloudpickle.dumps(pickler.lines))


def reduced_program(name: str, members: dict[str, Any]) -> tuple[Any, ...]:
    """Its functions and classes go by value, even if the import hook has made them importable."""
    if isinstance(imported := sys.modules.get(name), ProgramModule):
        cloudpickle.register_pickle_by_value(imported)
    return _restored_program, (name, cloudpickle.dumps(members))


def _restored_program(name: str, members: bytes) -> ProgramModule:
    vars(module := ProgramModule(name)).update(pickle.loads(members))
    return module


@lru_cache(_MOST_RESTORED)
def _restored(pickled: bytes, lines: bytes) -> PythonKernel[...]:
    """A worker gets the same kernel with each task, and must not compile it each time."""
    kernel: PythonKernel[...] = pickle.loads(pickled)
    kernel.brought_lines = pickle.loads(lines)
    return kernel


def _is_users(module: str | None) -> bool:
    """As against what is installed, which a worker is taken to have too."""
    package = (module or "").partition(".")[0]
    if package in sys.stdlib_module_names or package == __package__:
        return False
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    return not {"site-packages", "dist-packages"} & {*Path(file).parts}


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names_in(inner) if isinstance(inner, CodeType) else ()
