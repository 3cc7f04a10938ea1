"""clang's NVPTX back end, in two steps, so that the IR can be changed between them."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager

from openclc_py.diagnostics import refuse
from openclc_py.runtime import installation
from openclc_py.runtime.ranking import OLDEST_CUDA
from openclc_py.toolchain.clang import headers, zig
from openclc_py.toolchain.process import Result, run, waiting

_PTX_VERSIONS = {
    70: 63, 72: 63, 75: 63, 80: 70, 86: 71, 87: 74, 89: 78, 90: 80, 100: 86, 103: 88, 110: 90,
    120: 87, 121: 88,
}  # fmt: skip
_OWN_SPELLINGS = {"-cl-denorms-are-zero": "-fdenormal-fp-math-f32=preserve-sign,preserve-sign"}
_EXTENSIONS = (
    "+cl_khr_fp64,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics"
    ",+__opencl_c_atomic_order_seq_cst"
)


def to_ir(source: str, flags: list[str], architecture: int) -> Result:
    """Not yet optimized. `flags` are those that a driver would build the source with."""
    flags = [_OWN_SPELLINGS.get(flag, flag) for flag in flags]
    is_cpp = any("++" in flag for flag in flags)
    language = ["-x", "clcpp" if is_cpp else "cl", *flags, f"-cl-ext={_EXTENSIONS}"]
    base = ["-include", os.path.join(headers(), "opencl-c-base.h")]
    # Kernels read one buffer as several types, and nvcc lets them.
    settings = ["-relaxed-aliasing", "-discard-value-names"]
    # A shuffle is often given a variable that only one lane has set.
    settings.append("-no-enable-noundef-analysis")
    output = ["-disable-llvm-passes", "-emit-llvm", "-o", "-", "-"]
    return run([*_compiler(architecture), *language, *base, *settings, *output], text=source)


def code_generator(
    *, needs_maths: bool, is_exact: bool, architecture: int
) -> AbstractContextManager[Callable[[str], Result]]:
    """From IR to PTX.

    Unless `is_exact`, a float's division and root are those of NVIDIA's OpenCL compiler.
    """
    command = [*_compiler(architecture), "-x", "ir", "-S", "-fno-verbose-asm", "-ffp-contract=off"]
    if not is_exact:
        command += ["-mllvm", "-nvptx-prec-divf32=1", "-mllvm", "-nvptx-prec-sqrtf32=0"]
    if needs_maths:
        if not (libdevice := installation.libdevice()):
            raise refuse("PTX for the maths library needs the [cuda] extra of openclc-py")
        command += ["-mlink-builtin-bitcode", libdevice]
    return waiting([*command, "-o", "-", "-"])


def _compiler(architecture: int) -> list[str]:
    known = max(each for each in _PTX_VERSIONS if each <= max(architecture, OLDEST_CUDA))
    target = ["-target-cpu", f"sm_{known}", "-target-feature", f"+ptx{_PTX_VERSIONS[known]}"]
    return [zig(), "clang", "-cc1", "-triple", "nvptx64-nvidia-nvcl", *target, "-O3", "-w"]
