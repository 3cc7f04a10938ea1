"""Keeps Intel's CPU driver from vectorising a work-item's own loops.

It does that for the work-items that do not fill a vector. It then adds floats in another order, and
gets a sum that subtracts wrong altogether.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from openclc_py.runtime.properties import Properties

_VARIABLE, _OPTION = "CL_CONFIG_LLVM_OPTIONS", "-disable-auto-vec-dir-insert"
_IN_SOURCE = "".join(
    f'#define {word} _Pragma("clang loop vectorize(disable)") {word}\n' for word in ("for", "do")
)
may_have_started = True
"""The driver reads its options once, when a program makes its first context. The loader clears
this if pyopencl was not yet there to make one."""


def _is_affected(device: Properties) -> bool:
    """A driver that does not know the option would end the process."""
    is_intels = device.kind == "cpu" and device.platform == "Intel(R) OpenCL"
    return is_intels and device.driver.startswith("2026.")


@contextmanager
def loops_kept_whole(device: Properties) -> Iterator[None]:
    """Around the making of a context. Options that the user has set for the driver stand."""
    sets_option = _is_affected(device) and _VARIABLE not in os.environ
    if sets_option:
        os.environ[_VARIABLE] = _OPTION
    try:
        yield
    finally:
        if sets_option:
            del os.environ[_VARIABLE]


def source_prefix(device: Properties, sources: tuple[str, ...]) -> str:
    """If this is not empty, the option may have come too late, and the source must be built."""
    has_loop = any("for (" in text or "while (" in text for text in sources)
    return _IN_SOURCE * (may_have_started and has_loop and _is_affected(device))
