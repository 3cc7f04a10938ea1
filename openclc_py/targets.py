"""The systems that host code can be built for. `--target` names one as zig does."""

import platform
import re
import sys
from typing import NamedTuple

from openclc_py.diagnostics import refuse

_NAME = re.compile(r"(x86_64|aarch64)-(?:(linux)(?:-gnu(?:\.2\.\d+)?)?|(windows)(?:-gnu)?|(macos))")
_TRIPLES = {"linux": "linux-gnu", "macos": "apple-macos13", "windows": "windows-gnu"}
_MACROS = {
    "linux": ("__linux__", "__unix__", "__gnu_linux__"),
    "macos": ("__APPLE__", "__MACH__"),
    "windows": ("_WIN32", "_WIN64"),
}


class Target(NamedTuple):
    processor: str
    system: str

    @property
    def triple(self) -> str:
        """As clang spells it."""
        return f"{self.processor}-{_TRIPLES[self.system]}"

    @property
    def macros(self) -> list[str]:
        """Those of the host's compiler that device code sees too."""
        return [*_MACROS.get(self.system, ()), f"__{self.processor}__"]


def target_named(name: str) -> Target:
    """No name means this machine."""
    if not name:
        processor = platform.machine().replace("arm64", "aarch64")
        return Target(processor, sys.platform.replace("darwin", "macos"))
    if not (found := _NAME.fullmatch(name)):
        raise refuse(
            f"there is no target '{name}'; it is x86_64 or aarch64, and then -linux, -windows or"
            " -macos, as in aarch64-linux"
        )
    return Target(*filter(None, found.groups()))


def zig_name(name: str) -> str:
    """For Linux zig would take musl, whose static executables cannot load a driver."""
    return f"{name}-gnu" if name.endswith("-linux") else name
