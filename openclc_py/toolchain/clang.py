"""clang, as zig carries it, for the device side."""

import os
from collections.abc import Sequence

from openclc_py.diagnostics import Refusal
from openclc_py.options import Options
from openclc_py.runtime.installation import package_folder
from openclc_py.targets import target_named
from openclc_py.toolchain.process import Result, run, run_preprocessor

INCLUDE_FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "emit", "include")
CUDA_FOLDER = os.path.join(INCLUDE_FOLDER, "cuda")

# `#ifdef cl_...` is settled at build time, so only what nearly every device has is defined.
_PORTABLE_EXTENSIONS = (
    *("cl_khr_fp64", "cl_khr_byte_addressable_store", "__opencl_c_fp64", "__opencl_c_images"),
    *(
        f"cl_khr_{of}_{kind}_atomics"
        for of in ("global_int32", "local_int32", "int64")
        for kind in ("base", "extended")
    ),
)


def zig() -> str:
    return os.path.join(package_folder("ziglang"), "zig")


def libclang_flags(options: Options) -> list[str]:
    return ["-target", "spirv64", *_language(options), "-w", "-I", headers()]


def bare_libclang_flags() -> list[str]:
    """For what `expand` gives."""
    return ["-target", "spirv64", "-x", "cl", "-w", "-cl-no-stdinc", "-fbracket-depth=2000"]


def expand(text: str, flags: Sequence[str]) -> str:
    """Preprocessed, with OpenCL's own macros and types, and with none of its functions."""
    base = os.path.join(headers(), "opencl-c-base.h")
    extensions = "-cl-ext=-all," + ",".join(f"+{name}" for name in _PORTABLE_EXTENSIONS)
    command = [zig(), "clang", "-cc1", "-triple", "spirv64", "-x", "cl", "-E", "-w", extensions]
    result = run([*command, *flags, "-include", base, "-"], text=text)
    if not result.succeeded:
        raise Refusal(*result.diagnostics)
    return result.output


def preprocess(path: str, options: Options, flags: Sequence[str]) -> Result:
    """System headers are for the host, so here they are passed over as missing."""
    macros = [*target_named(options.target).macros, "__opencl_c_int64"]
    version = "200" if options.has_cpp_kernels else options.cl_std[2::2] + "0"
    macros.append(f"__OPENCL_VERSION__={version}")
    command = [
        *_compiler(options),
        *(
            "-E",
            "-w",
            "-fno-trigraphs",
            "-fgnuc-version=4.2.1",
            "-U__SPIRV__",
            "-U__SPIRV64__",
            "-ferror-limit",
            "0",
        ),
        *(
            "-nostdsysteminc",
            "-nobuiltininc",
            "-MG",
            "-MT",
            "unused",
            "-dependency-file",
            os.devnull,
        ),
        "-cl-ext=-all," + ",".join(f"+{name}" for name in _PORTABLE_EXTENSIONS),
        *("-include", os.path.join(INCLUDE_FOLDER, "openclc_device.h")),
        *(f"-D{macro}" for macro in macros),
    ]
    return run_preprocessor([*command, *options.preprocessor_flags, *flags, path], path)


def check(text: str, options: Options, *, has_inline_ptx: bool) -> Result:
    command = [*_compiler(options), *_built_ins(), "-fsyntax-only", "-fno-caret-diagnostics"]
    if has_inline_ptx:
        # Only this target knows PTX's constraints.
        command += ["-triple", "nvptx64-nvidia-nvcl", "-cl-ext=+all"]
    # Macros are expanded already, which these would take for the user's own spelling.
    quiet = ["-Wno-unknown-warning-option", "-Wno-gnu-line-marker", "-Wno-parentheses-equality"]
    # `struct { int local; }` loses its member, and only with a warning.
    strict = ["-Werror=missing-declarations", "-ferror-limit", "20"]
    return run([*command, *options.warning_flags, *quiet, *strict, "-"], text=text)


def compile_spirv(text: str, flags: Sequence[str], options: Options) -> tuple[bytes, str]:
    """The binary, or why there is none.

    One process can take many files, but LLVM's SPIR-V back end then mixes up their ids.
    """
    command = [
        *_compiler(options),
        *_built_ins(),
        *("-w", "-emit-obj", "-discard-value-names", *flags),
        *("-mllvm", "-spirv-ext=+SPV_EXT_relaxed_printf_string_address_space", "-o", "-", "-"),
    ]
    result = run(command, text=text)
    if not result.succeeded:
        return b"", result.diagnostics[0].message.partition("\n")[0]
    return result.output.encode(errors="surrogateescape"), ""


def _compiler(options: Options) -> list[str]:
    return [
        zig(),
        "clang",
        "-cc1",
        "-triple",
        f"spirv64v{options.spirv_version}",
        *_language(options),
    ]


def _language(options: Options) -> list[str]:
    return ["-x", "clcpp" if options.has_cpp_kernels else "cl", f"-cl-std={options.driver_cl_std}"]


def _built_ins() -> list[str]:
    return ["-finclude-default-header", "-fdeclare-opencl-builtins", "-isystem", headers()]


def headers() -> str:
    """zig lacks `opencl-c-base.h`, which libclang's wheel has."""
    return os.path.join(package_folder("clang"), "native", "resource", "include")
