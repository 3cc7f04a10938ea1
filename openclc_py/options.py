"""What a user can ask of a compilation."""

from typing import NamedTuple

from openclc_py.runtime.ranking import OLDEST_CUDA
from openclc_py.runtime.table import RACES, check_wish

CL_STANDARDS = ("CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CLC++", "CLC++2021")
SPIRV_VERSIONS = ("1.0", "1.1", "1.2", "1.3", "1.4", "1.5", "1.6")
TUNING_SUFFIX = ".tune"
TRIAL_VARIABLE = "OPENCLC_TRIAL"
"""How `openclc tune` gives `Options.trial` to the builds of the program that it runs."""
TRIAL_FOLDER_VARIABLE = "OPENCLC_TRIAL_FOLDER"
"""Where that program leaves each Python kernel that it compiles, which no file shows."""
EVERY_VARIANT, NO_VARIANT, UNTUNED = "all", "none", "default"
ACCESSES = "accesses"


class Options(NamedTuple):
    includes: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    """Each as it follows `-W`."""
    level: str = "2"
    debug: bool = False
    cl_std: str = "CL1.2"
    spirv_version: str = "1.0"
    host_compiler: str | None = None
    host_flags: tuple[str, ...] = ()
    link_flags: tuple[str, ...] = ()
    other_preprocessor_flags: tuple[str, ...] = ()
    architecture: int = OLDEST_CUDA
    """The oldest NVIDIA GPU that PTX is for, as in sm_70."""
    fast_math: bool = False
    fuses: bool = True
    """Whether multiply-adds may be fused."""
    all_cuda: bool = False
    """Whether `.c` and `.cpp` files are read as CUDA."""
    trial: str = ""
    """Sets any tuning file aside. It is `EVERY_VARIANT`, `NO_VARIANT`, `UNTUNED`, or a class of
    device and which of its candidates each kernel gets, as in `gpu 3`."""
    check: str = ""
    """`ACCESSES` or `RACES`, if kernels are to be checked."""
    tests_its_indices: bool = False
    """Whether the source does that itself, so that no launch needs refusing."""
    is_exported: bool = False
    """Whether other programs load the kernels, which then have no mailbox."""
    target: str = ""
    """The system that host code is built for, if not this machine."""

    @property
    def has_cpp_kernels(self) -> bool:
        return "++" in self.cl_std

    @property
    def driver_cl_std(self) -> str:
        """Versions before 1.2 reject `static`, which generated code uses."""
        return "CL1.2" if self.cl_std in ("CL1.0", "CL1.1") else self.cl_std

    @property
    def preprocessor_flags(self) -> list[str]:
        flags = [part for folder in self.includes for part in ("-I", folder)]
        flags += [f"-D{define}" for define in self.defines]
        return [*flags, *self.other_preprocessor_flags]

    @property
    def warning_flags(self) -> list[str]:
        return [f"-W{warning}" for warning in self.warnings]


def wanted_check(is_asked: bool) -> str:
    """`openclc run --check` tells the builds of the program that it runs."""
    wish = check_wish()
    return RACES if wish == RACES else ACCESSES if wish or is_asked else ""
