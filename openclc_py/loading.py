"""Compiles kernels from inside Python: `oc.load` and `oc.compile`."""

import marshal
import os
import sys
import warnings
from collections.abc import Iterable, Mapping
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from openclc_py.builds.cached import cached_build
from openclc_py.diagnostics import refuse, render
from openclc_py.inputs import InputKind, kind_of, suffix_of
from openclc_py.options import CL_STANDARDS, TRIAL_VARIABLE, Options, wanted_check
from openclc_py.runtime.names import RESERVED

if TYPE_CHECKING:
    from openclc_py.model import Product

Path = str | os.PathLike[str]
Defines = Mapping[str, object]


def load(
    path: Path,
    *,
    defines: Defines | None = None,
    includes: Iterable[Path] = (),
    optimize: bool = True,
    check: bool = False,
    cl_std: str = "CL1.2",
) -> ModuleType:
    """The kernels, types and constants of a file. A `.pycl` file's Python runs, as on import."""
    path = os.path.abspath(path)
    module = new_module(os.path.splitext(os.path.basename(path))[0], path)
    module.__file__ = path
    if suffix_of(path) == ".spv":
        from openclc_py.runtime.spirv_files import kernels_in

        if check:
            raise refuse(f"'{path}' is compiled already, and only a source can be checked")
        vars(module).update(kernels_in(path))
    else:
        execute(
            code_of(path, None, make_options(defines, includes, optimize, check, cl_std)),
            vars(module),
        )
    return module


def compile(
    text: str,
    *,
    defines: Defines | None = None,
    includes: Iterable[Path] = (),
    optimize: bool = True,
    check: bool = False,
    cl_std: str = "CL1.2",
    language: str = "opencl",
) -> ModuleType:
    """The kernels, types and constants of some OpenCL C, or with `language="cuda"` of some CUDA."""
    if language not in ("opencl", "cuda"):
        raise ValueError(f"language is opencl or cuda, not {language!r}")
    name = "<string>" + ".cu" * (language == "cuda")
    module = new_module("kernels", name)
    execute(
        code_of(name, text, make_options(defines, includes, optimize, check, cl_std)), vars(module)
    )
    return module


def new_module(name: str, path: str) -> ModuleType:
    from openclc_py.runtime.modules import KernelModule, ProgramModule

    return (ProgramModule if suffix_of(path) in (".pycl", ".py") else KernelModule)(name)


def make_options(
    defines: Defines | None, includes: Iterable[Path], optimize: bool, check: bool, cl_std: str
) -> Options:
    if cl_std not in CL_STANDARDS:
        raise ValueError(f"cl_std is one of {', '.join(CL_STANDARDS)}, not {cl_std!r}")
    folders = [includes] if isinstance(includes, str | os.PathLike) else includes
    return Options(
        includes=tuple(os.path.abspath(folder) for folder in folders),
        defines=tuple(_define(name, value) for name, value in (defines or {}).items()),
        level="2" if optimize else "0",
        cl_std=cl_std,
        trial=os.environ.get(TRIAL_VARIABLE, ""),
        check=wanted_check(check),
    )


def code_of(
    path: str, text: str | None, options: Options, *, is_pycl: bool = False
) -> tuple[CodeType, CodeType]:
    """The code that declares the kernels, and the host's. `text` stands in for the file."""

    def build() -> "Product":
        from openclc_py.builds.hostless import build_hostless
        from openclc_py.parser.source import read_source, source_of

        if text is None and kind_of(path) not in (InputKind.MIXED, InputKind.PYTHON):
            raise refuse(f"'{path}' is not a file of kernels")
        source = read_source(path) if text is None else source_of(path, text)
        product = build_hostless(source, "code", options, is_pycl=is_pycl)
        if product.warnings:
            warnings.warn(f"\n{render(product.warnings)}", stacklevel=5)
        return product

    is_anchored = all(map(os.path.isabs, (path, *options.includes)))
    request = (
        sys.implementation.cache_tag,
        sys.flags.optimize,
        path,
        text,
        is_pycl,
        is_anchored or os.getcwd(),
    )
    code: tuple[CodeType, CodeType] = marshal.loads(cached_build(request, options, build)[0])
    return code


def execute(code: tuple[CodeType, CodeType], namespace: dict[str, Any]) -> None:
    declare(code[0], namespace)
    exec(code[1], namespace)


def declare(kernels: CodeType, namespace: dict[str, Any]) -> None:
    """Apart from `namespace`, which may get other kernels later, as a notebook's does."""
    own = {"__name__": namespace.get("__name__")}
    exec(kernels, own)
    namespace.update({name: value for name, value in own.items() if not RESERVED.fullmatch(name)})


def _define(name: str, value: object) -> str:
    """`None` defines the name as 1, like `-DNAME`."""
    spelled = str(int(value) if isinstance(value, bool) else 1 if value is None else value)
    if "\n" in name + spelled or "\0" in name + spelled or "=" in name:
        raise ValueError(f"cannot define {name!r} as {spelled!r}: a macro is a name and one line")
    return f"{name}={spelled}"
