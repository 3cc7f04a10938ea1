"""`openclc run FILE`: builds a program unless the cache has it, and becomes it."""

import os
import signal
import sys
from typing import TYPE_CHECKING, NoReturn

from openclc_py.builds.cached import cached_build
from openclc_py.diagnostics import refuse, render
from openclc_py.inputs import InputKind, kind_of
from openclc_py.options import Options

if TYPE_CHECKING:
    from openclc_py.model import Product

_SEARCH_PATHS = ("PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH")


def run_program(inputs: list[str], options: Options, arguments: list[str]) -> int:
    if any(kind_of(path) is InputKind.PYTHON for path in inputs):
        if len(inputs) > 1:
            raise refuse("a Python file runs alone; its arguments go after --")
        from openclc_py.commands.script import run_script

        return run_script(inputs[0], options, arguments)

    executable, path = built_program(inputs, options)
    command = [os.path.splitext(inputs[0])[0], *arguments]
    if path:
        become(path, command)
    return _run_uncached(executable, command)


def built_program(
    inputs: list[str], options: Options, *, warns: bool = True
) -> tuple[bytes, str | None]:
    """The executable, and where the cache has it."""

    def build_executable() -> "Product":
        from openclc_py.builds.native import build_native

        product = build_native(inputs, "exe", options)
        if product.warnings and warns:
            print(render(product.warnings), file=sys.stderr)
        return product

    request = os.getcwd(), inputs, [os.environ.get(name) for name in _SEARCH_PATHS]
    return cached_build(request, options, build_executable)


def become(path: str, command: list[str]) -> NoReturn:
    # Python ignores these, and a program that it becomes would go on ignoring them.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    sys.stdout.flush()
    os.execv(path, command)


def _run_uncached(executable: bytes, command: list[str]) -> int:
    import tempfile

    from openclc_py.commands.children import run_child
    from openclc_py.files import write_whole

    with tempfile.TemporaryDirectory(prefix="openclc-") as scratch:
        path = os.path.join(scratch, "program")
        write_whole(path, executable, 0o700)
        return run_child(command, {}, path)
