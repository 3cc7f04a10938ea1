"""Slang's compiler, as slangpy carries it. slangpy's own interface would need a device."""

import ctypes
import glob
import os
import threading
from functools import cache
from typing import Any

from openclc_py.diagnostics import refuse
from openclc_py.runtime.installation import package_folder

_SLANG_SOURCE, _COMPUTE_STAGE = 1, 6
_FLAGS = {
    "vulkan": "-target spirv -profile spirv_1_5 -fvk-use-entrypoint-name -O0",
    "metal": "-target metal -line-directive-mode none",
}
_lock = threading.Lock()
_POINTER, _TEXT, _INT = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "CreateSession": (_POINTER, _TEXT),
    "CreateCompileRequest": (_POINTER, _POINTER),
    "DestroyCompileRequest": (None, _POINTER),
    "ProcessCommandLineArguments": (_INT, _POINTER, _POINTER, _INT),
    "AddTranslationUnit": (_INT, _POINTER, _INT, _TEXT),
    "AddTranslationUnitSourceString": (None, _POINTER, _INT, _TEXT, _TEXT),
    "AddEntryPoint": (_INT, _POINTER, _INT, _TEXT, _INT),
    "Compile": (_INT, _POINTER),
    "GetDiagnosticOutput": (_TEXT, _POINTER),
    "GetCompileRequestCode": (_POINTER, _POINTER, _POINTER),
}


@cache
def _session() -> tuple[Any, int]:
    folder = package_folder("slangpy")
    if not (paths := folder and glob.glob(os.path.join(glob.escape(folder), "libslang-compiler*"))):
        raise refuse("Vulkan and Metal need the [vulkan] extra: pip install 'openclc-py[vulkan]'")
    library = ctypes.CDLL(paths[0])
    for name, (result, *parameters) in _FUNCTIONS.items():
        function = getattr(library, f"sp{name}")
        function.restype, function.argtypes = result, parameters
    return library, library.spCreateSession(None)


def compile_slang(source: str, entry_count: int, target: str) -> tuple[bytes, str]:
    """SPIR-V for `vulkan` or MSL for `metal`; or nothing, and why. Entry points are `entry0`..."""
    flags = [each.encode() for each in f"{_FLAGS[target]} -whole-program".split()]
    with _lock:
        slang, session = _session()
        request, size = slang.spCreateCompileRequest(session), ctypes.c_size_t()
        try:
            slang.spProcessCommandLineArguments(request, (_TEXT * len(flags))(*flags), len(flags))
            unit = slang.spAddTranslationUnit(request, _SLANG_SOURCE, b"kernel")
            slang.spAddTranslationUnitSourceString(request, unit, b"kernel.slang", source.encode())
            for index in range(entry_count):
                slang.spAddEntryPoint(request, unit, b"entry%d" % index, _COMPUTE_STAGE)
            if slang.spCompile(request) < 0:
                return b"", slang.spGetDiagnosticOutput(request).decode(errors="replace")
            code = slang.spGetCompileRequestCode(request, ctypes.byref(size))
            return ctypes.string_at(code, size.value), ""
        finally:
            slang.spDestroyCompileRequest(request)
