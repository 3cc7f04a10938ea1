"""What was compiled from one file. It pickles whole, so that a worker needs no source."""

import sys
from collections.abc import Callable
from functools import cached_property, lru_cache, update_wrapper
from types import ModuleType
from typing import TYPE_CHECKING, Any

from openclc_py.errors import Error
from openclc_py.runtime import dtypes, table
from openclc_py.runtime.arrays import Array
from openclc_py.runtime.devices import Device
from openclc_py.runtime.discovery import device
from openclc_py.runtime.helpers import Helper
from openclc_py.runtime.kernels import Kernel, first_use
from openclc_py.runtime.names import RESERVED
from openclc_py.runtime.variables import Variable

if TYPE_CHECKING:
    from openclc_py.runtime.launcher import Launcher, Programs

_MOST_RESTORED = 64


class Module:
    """A generated module's types and kernel table. The table is read at the first launch."""

    def __init__(
        self, format: int, read_table: Callable[[], table.Table], *structs: table.Struct
    ) -> None:
        _check_format(format)
        self._read_table = read_table
        self._structs = {struct.name: struct for struct in structs}
        self._kernels: dict[str, CompiledKernel[...]] = {}
        self._described: dict[str, table.Kernel] = {}
        self._programs: Programs | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        programs = self._read()
        # Each copy gets variables of its own, which start as they are on the current device.
        storages = [
            each._replace(initial=self.storage(each.type, device()).get().tobytes())
            if programs.has_storages
            else each
            for each in programs.table.storages
        ]
        return _restored, (table.FORMAT, self._pickled, *storages)

    def dtype(self, struct: str) -> dtypes.DType:
        return dtypes.dtype_of(struct, self._structs)

    def kernel[**P](self, name: str) -> Callable[[Callable[P, None]], Kernel[P]]:
        """Decorates a stub, which gives the kernel its signature and its documentation."""

        def declare(stub: Callable[P, None]) -> Kernel[P]:
            made: Any = self.kernel_named(name)
            update_wrapper(made, stub)
            return made  # type: ignore[no-any-return]

        return declare

    def kernel_named(self, name: str) -> Kernel[...]:
        return self._kernels.setdefault(name, CompiledKernel(name, self))

    def helper(self, *described: Any) -> Helper:
        return Helper(table.Helper(*described), self._structs)

    def variable(self, storage: str, name: str) -> Variable:
        fields: Any = self.dtype(storage).fields
        return Variable(self.storage, storage, *fields[name])

    def storage(self, type_name: str, on: Device) -> Array:
        return self._read().storage(type_name, on)

    def make_launcher(self, name: str) -> "Launcher":
        from openclc_py.runtime.launcher import Launcher

        programs = self._read()
        return Launcher(self._described[name], self._structs, programs)

    def _read(self) -> "Programs":
        from openclc_py.runtime.launcher import Programs

        with first_use:
            if self._programs is None:
                whole = self._read_table()
                self._described = {kernel.name: kernel for kernel in whole.kernels}
                self._programs = Programs(whole)
        return self._programs

    @cached_property
    def _pickled(self) -> bytes:
        import pickle

        whole = self._read().table
        return pickle.dumps((whole.kernels, whole.programs, *self._structs.values()))


class CompiledKernel[**P](Kernel[P]):
    def __init__(self, name: str, module: Module) -> None:
        super().__init__(name)
        self._module = module

    def __reduce__(self) -> tuple[Any, ...]:
        return Module.kernel_named, (self._module, self.name)

    def _make_launcher(self) -> "Launcher":
        return self._module.make_launcher(self.name)


class KernelModule(ModuleType):
    """A Python module of kernels, types and constants, which pickles as those."""

    def __reduce__(self) -> tuple[Any, ...]:
        return KernelModule, (self.__name__,), self._members()

    def _members(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self).items() if not RESERVED.fullmatch(name)}


class ProgramModule(KernelModule):
    """One with Python of its own."""

    def __reduce__(self) -> tuple[Any, ...]:
        from openclc_py.pickling import reduced_program

        return reduced_program(self.__name__, self._members())


def pickle_by_value(namespace: dict[str, Any]) -> None:
    """For the imported module that has these globals."""
    if (module := sys.modules.get(namespace["__name__"])) and vars(module) is namespace:
        module.__class__ = KernelModule


def _check_format(format: int) -> None:
    if format > table.FORMAT:
        raise Error(f"this module has format {format}, which needs a newer openclc-py")


def _restored(format: int, pickled: bytes, *storages: table.Storage) -> Module:
    """A worker gets the same module with each task, and must not build it each time."""
    _check_format(format)
    return _unpickled(format, pickled, *storages) if storages else _shared(format, pickled)


def _unpickled(format: int, pickled: bytes, *storages: table.Storage) -> Module:
    import pickle

    kernels, programs, *structs = pickle.loads(pickled)
    return Module(format, lambda: table.Table(kernels, programs, storages), *structs)


_shared = lru_cache(_MOST_RESTORED)(_unpickled)
