"""clang, as zig carries it, for the device side."""

import os
import platform
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from openclc_py.options import Options
from openclc_py.runtime.installation import package_folder
from openclc_py.toolchain.process import Result, run, run_preprocessor

INCLUDE_FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "emit", "include")

_FILES_PER_PROCESS = 64
# `#ifdef cl_...` is settled at build time, so only what nearly every device has is defined.
_PORTABLE_EXTENSIONS = (
    *("cl_khr_fp64", "cl_khr_byte_addressable_store", "__opencl_c_fp64", "__opencl_c_images"),
    *(f"cl_khr_{of}_{kind}_atomics" for of in ("global_int32", "local_int32", "int64") for kind in ("base", "extended")),
)
_SYSTEM_MACROS = {"linux": ("__linux__", "__unix__", "__gnu_linux__"), "darwin": ("__APPLE__", "__MACH__")}


def zig() -> str:
    return os.path.join(package_folder("ziglang"), "zig")


def libclang_flags(options: Options) -> list[str]:
    return ["-target", "spirv64", *_language(options), "-w", "-I", _headers()]


def preprocess(path: str, options: Options, flags: Sequence[str]) -> Result:
    """System headers are for the host, so here they are passed over as missing."""
    machine = platform.machine().replace("arm64", "aarch64")
    macros = [*_SYSTEM_MACROS.get(sys.platform, ()), f"__{machine}__", "__opencl_c_int64"]
    version = "200" if options.has_cpp_kernels else options.cl_std[2::2] + "0"
    macros.append(f"__OPENCL_VERSION__={version}")
    command = [
        *_compiler(options),
        *("-E", "-w", "-fgnuc-version=4.2.1", "-U__SPIRV__", "-U__SPIRV64__", "-ferror-limit", "0"),
        *("-MG", "-MT", "unused", "-dependency-file", os.devnull),
        "-cl-ext=-all," + ",".join(f"+{name}" for name in _PORTABLE_EXTENSIONS),
        *("-include", os.path.join(INCLUDE_FOLDER, "openclc_device.h")),
        *(f"-D{macro}" for macro in macros),
    ]
    return run_preprocessor([*command, *options.preprocessor_flags, *flags, path], path)


def check(text: str, options: Options) -> Result:
    command = [*_compiler(options), *_built_ins(), "-fsyntax-only", "-fno-caret-diagnostics"]
    # Macros are expanded already, which these would take for the user's own spelling.
    quiet = ["-Wno-unknown-warning-option", "-Wno-gnu-line-marker", "-Wno-parentheses-equality"]
    # `struct { int local; }` loses its member, and only with a warning.
    strict = ["-Werror=missing-declarations", "-ferror-limit", "20"]
    return run([*command, *options.warning_flags, *quiet, *strict, "-"], text=text)


def compile_spirv(
    texts: Sequence[str], flags: Sequence[str], options: Options, scratch: str
) -> list[tuple[bytes, str]]:
    """Each text's binary, or why it has none. One process takes many, as starting one is slow."""
    command = [
        *_compiler(options),
        *_built_ins(),
        *("-I", INCLUDE_FOLDER, "-w", "-emit-obj", "-discard-value-names", *flags),
        *("-mllvm", "-spirv-ext=+SPV_EXT_relaxed_printf_string_address_space"),
    ]
    size = min(_FILES_PER_PROCESS, max(2, -(-len(texts) // (os.cpu_count() or 1))))
    batches = [texts[start : start + size] for start in range(0, len(texts), size)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda batch: _compile_batch(command, batch, scratch), batches)
        return [result for batch in results for result in batch]


def _compile_batch(command: list[str], texts: Sequence[str], scratch: str) -> list[tuple[bytes, str]]:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for index, text in enumerate(texts):
        (folder / f"{index}.cl").write_text(text, "utf-8")
    results: list[tuple[bytes, str]] = []
    while len(results) < len(texts):
        remaining = range(len(results), len(texts))
        outcome = run([*command, *(f"{index}.cl" for index in remaining)], folder=str(folder))
        for index in remaining:
            output = folder / f"{index}.o"
            if not output.exists():
                # A crash ends the process, so the files after this one need another.
                results.append((b"", outcome.diagnostics[0].message.partition("\n")[0]))
                break
            results.append((output.read_bytes(), ""))
    return results


def _compiler(options: Options) -> list[str]:
    return [zig(), "clang", "-cc1", "-triple", f"spirv64v{options.spirv_version}", *_language(options)]


def _language(options: Options) -> list[str]:
    return ["-x", "clcpp" if options.has_cpp_kernels else "cl", f"-cl-std={options.driver_cl_std}"]


def _built_ins() -> list[str]:
    return ["-finclude-default-header", "-fdeclare-opencl-builtins", "-isystem", _headers()]


def _headers() -> str:
    """zig lacks `opencl-c-base.h`, which libclang's wheel has."""
    return os.path.join(package_folder("clang"), "native", "resource", "include")
