"""`@oc.kernel`: a Python function as a kernel, compiled for the arguments that it gets."""

import linecache
import time
from collections.abc import Callable
from functools import partial, update_wrapper
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple, cast, overload

from openclc_py.runtime.kernels import Kernel

if TYPE_CHECKING:
    from openclc_py.builds.dispatch import Dispatcher

_STARTED = time.time()


class Settings(NamedTuple):
    check: bool
    fuse: bool
    optimize: bool


class PythonKernel[**P](Kernel[P]):
    def __init__(self, function: Callable[P, None], settings: Settings) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(f"oc.kernel takes a function, not {type(function).__name__}")
        update_wrapper(self, function)  # type: ignore[arg-type]
        super().__init__(function.__name__)
        self.python_function: Any = function
        self.settings: Settings = settings
        self._path = path = function.__code__.co_filename
        linecache.checkcache(path)
        # The file may have been edited by the first launch.
        self._lines = linecache.getlines(path, function.__globals__)
        self.brought_lines: dict[CodeType, list[str]] = {}
        """Of each function that was pickled with it."""

    def __reduce__(self) -> tuple[Any, ...]:
        from openclc_py.pickling import reduced

        return reduced(self)

    def source(self, *arguments: Any, **keywords: Any) -> str:
        """The OpenCL C for these arguments, with the checks that they alone cannot rule out."""
        return self.dispatcher.source(None, *arguments, **keywords)

    @property
    def dispatcher(self) -> "Dispatcher":
        return cast("Dispatcher", self._start())

    def lines_of(self, function: FunctionType) -> list[str]:
        """Those of its file, as Python has it."""
        from openclc_py.parser.python.functions import current_lines

        if brought := self.brought_lines.get(function.__code__):
            return brought
        is_beside = function.__code__.co_filename == self._path
        return current_lines(function, self._lines if is_beside else [], _STARTED)

    def _make_launcher(self) -> "Dispatcher":
        from openclc_py.builds.dispatch import Dispatcher

        return Dispatcher(self)


@overload
def kernel[**P](function: Callable[P, None], /) -> PythonKernel[P]: ...
@overload
def kernel[**P](
    *, check: bool = True, fuse: bool = True, optimize: bool = True
) -> Callable[[Callable[P, None]], PythonKernel[P]]: ...
def kernel(
    function: Any = None, /, *, check: bool = True, fuse: bool = True, optimize: bool = True
) -> Any:
    """Makes a kernel of a Python function.

    Without `check`, an index out of bounds is undefined. With `fuse`, `total += a * b` in a loop
    is rounded once.
    """
    make = partial(PythonKernel, settings=Settings(check, fuse, optimize))
    return make if function is None else make(function)
