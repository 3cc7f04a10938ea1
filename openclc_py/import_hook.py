"""Lets `import kernels` find `kernels.pycl`, `kernels.cl` or `kernels.cu`."""

import os
import sys
from collections.abc import Iterable, Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from types import ModuleType

from openclc_py.loading import Defines, Path, code_of, execute, make_options, new_module
from openclc_py.options import Options


class _Importer(Loader):
    def __init__(self, options: Options) -> None:
        self.options = options

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """A Python module of that name wins if it is in the same folder, or in an earlier one."""
        folders = [
            folder for folder in (sys.path if path is None else path) if isinstance(folder, str)
        ]
        for index, folder in enumerate(folders):
            stem = os.path.abspath(os.path.join(folder, fullname.rpartition(".")[2]))
            for file in (f"{stem}/__init__.pycl", f"{stem}.pycl", f"{stem}.cl", f"{stem}.cu"):
                if os.path.isfile(file):
                    rival = PathFinder.find_spec(fullname, folders[: index + 1], target)
                    if rival and rival.loader and rival.origin:
                        return None
                    inside = [stem] if os.path.dirname(file) == stem else None
                    return spec_from_file_location(
                        fullname, file, loader=self, submodule_search_locations=inside
                    )
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return new_module(spec.name, spec.origin or "")

    def exec_module(self, module: ModuleType) -> None:
        execute(code_of(module.__file__ or "", None, self.options), vars(module))


def install_import_hook(
    *,
    defines: Defines | None = None,
    includes: Iterable[Path] = (),
    optimize: bool = True,
    check: bool = False,
    cl_std: str = "CL1.2",
) -> None:
    """Calling it again only changes the options for later imports."""
    options = make_options(defines, includes, optimize, check, cl_std)
    finders = [finder for finder in sys.meta_path if not isinstance(finder, _Importer)]
    finders.insert(finders.index(PathFinder), _Importer(options))
    sys.meta_path[:] = finders
