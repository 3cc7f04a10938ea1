"""What each kind of input file holds."""

import os
import re
from enum import Enum, auto

from openclc_py.diagnostics import refuse


class InputKind(Enum):
    MIXED = auto()
    """Kernels, with or without host code."""
    PYTHON = auto()
    """Kernels, with Python as the host."""
    HOST = auto()
    OBJECT = auto()


SUFFIXES = {
    **dict.fromkeys((".cl", ".ocl", ".clpp", ".clcpp", ".cu"), InputKind.MIXED),
    **dict.fromkeys((".pycl", ".py"), InputKind.PYTHON),
    **dict.fromkeys((".c", ".cpp", ".cc", ".cxx"), InputKind.HOST),
    **dict.fromkeys((".o", ".a", ".so", ".dylib"), InputKind.OBJECT),
}


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def has_device_code(path: str, *, all_cuda: bool) -> bool:
    """Whether a file of its kind can."""
    kind = kind_of(path)
    return all_cuda if kind is InputKind.HOST else kind is not InputKind.OBJECT


def kind_of(path: str) -> InputKind:
    suffix = suffix_of(re.sub(r"(?<=\.so)[.\d]+$", "", path))
    if suffix not in SUFFIXES:
        raise refuse(f"'{path}' is of no known kind; inputs end in {', '.join(SUFFIXES)}")
    return SUFFIXES[suffix]
