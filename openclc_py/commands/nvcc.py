"""Reads nvcc's options as ours, so that a makefile can have `NVCC=openclc`."""

import re
from collections.abc import Iterator

from openclc_py.diagnostics import refuse
from openclc_py.runtime.ranking import OLDEST_CUDA

_SAME = {
    "output-file": "-o", "compile": "-c", "dc": "-c", "device-c": "-c", "include-path": "-I",
    "define-macro": "-D", "undefine-macro": "-U", "library": "-l", "library-path": "-L",
    "pg": "-Xcompiler=-pg", "profile": "-Xcompiler=-pg",
    "debug": "-g", "compiler-bindir": "-ccbin", "pre-include": "-include",
    "gpu-architecture": "-arch", "gencode": "-arch", "generate-code": "-arch", "ptx": "--emit=ptx",
    "use-fast-math": "-use_fast_math", "w": "-Xcompiler=-w", "disable-warnings": "-Xcompiler=-w",
    "G": "-g", "device-debug": "-g", "dw": "-c", "device-w": "-c",
    "generate-dependencies": "-M", "generate-nonsystem-dependencies": "-MM",
    "generate-dependencies-with-compile": "-MD", "dependency-output": "-MF",
    "generate-nonsystem-dependencies-with-compile": "-MMD", "dependency-target-name": "-MT",
    "system-include": "-isystem", "output-directory": "-odir", "device-link": "-dlink", "x": "-x",
    "V": "--version",
}  # fmt: skip
# These tune what only NVIDIA's own tools do.
_IGNORED = re.compile(
    r"lineinfo|generate-line-info|m64|expt-[\w-]+|extended-lambda|res-usage|resource-usage|keep|MP"
    r"|Wno-deprecated-gpu-targets|forward-unknown-to-host-(?:compiler|linker)|restrict|src-in-ptx"
    r"|allow-unsupported-compiler|extra-device-vectorization|compress-all|link"
    r"|generate-dependency-targets|d?lto|dlink-time-opt|nodlink|no-device-link|save-temps|err-no"
    r"|display-error-number|source-in-ptx|no-compress|objtemp|objdir-as-tempdir"
    r"|l(?:cuda|cudart|cudart_static|cudadevrt|nvToolsExt)"
)
_IGNORED_WITH_VALUE = re.compile(
    r"Xptxas|ptxas-options|Xcudafe|Xfatbin|Xnvlink|code|gpu-code|maxrregcount|rdc|cudart|ftz|t"
    r"|relocatable-device-code|prec-div|prec-sqrt|default-stream|threads|diag-suppress|machine|m"
    r"|keep-dir|nvlink-options|cudadevrt|dopt|split-compile|diag-warn|diag-error|compress-mode"
)
_MACHINE_CODE = ("cubin", "fatbin", "ltoir", "optix-ir")
# nvcc's -Werror takes these, and ours takes nothing.
_KINDS_OF_WARNING = re.compile(
    r"(?:,?(?:all-warnings|cross-execution-space-call|reorder|default-stream-launch"
    r"|missing-launch-bounds|ext-lambda-captures-this|deprecated-declarations))+"
)


def without_nvcc_options(arguments: list[str]) -> list[str]:
    kept: list[str] = []
    for argument in arguments:
        if kept and kept[-1].lstrip("-") == "Werror" and _KINDS_OF_WARNING.fullmatch(argument):
            kept.pop()
        else:
            kept.append(argument)
    return list(_translated(iter(kept)))


def architecture_of(text: str) -> int:
    """Of `sm_80` or `arch=compute_80,code=sm_80`. `native` and `all` are left to the driver."""
    found = re.search(r"(?:sm|compute)_(\d+)", text)
    if not found and text not in ("native", "all", "all-major"):
        raise ValueError(text)
    return int(found[1]) if found else OLDEST_CUDA


def _translated(arguments: Iterator[str]) -> Iterator[str]:
    for argument in arguments:
        name, equals, value = argument.lstrip("-").partition("=")
        if not argument.startswith("-"):
            yield argument
        elif _IGNORED.fullmatch(name):
            continue
        elif _IGNORED_WITH_VALUE.fullmatch(name):
            if not equals:
                next(arguments, "")
        elif name in ("Xcompiler", "compiler-options", "Xlinker", "linker-options"):
            # nvcc hands these to a shell, so makefiles quote them twice.
            flags = re.sub(r'^"(.*)"$', r"\1", value if equals else next(arguments, ""))
            if "linker" in name:
                yield f"-Wl,{flags}"
            else:
                # nvcc takes a list. A comma that no `-` follows is within one of gcc's options.
                parts = (
                    flags.split() if flags.startswith("-Wl,") else re.split(r"[ ,]+(?=-)", flags)
                )
                yield from (f"-Xcompiler={part.strip()}" for part in parts if part)
        elif name in _MACHINE_CODE:
            raise refuse(f"only NVIDIA's own tools make {argument} output; use -ptx")
        elif name == "std":
            # Our headers need C++11, which takes nearly all older code but for narrowing in braces.
            standard = value if equals else next(arguments, "")
            newer = re.sub(r"\+\+(?:98|03)$", "++11", standard)
            yield from (f"-std={newer}", *["-Xcompiler=-Wno-narrowing"] * (newer != standard))
        elif name == "run-args":
            # They are the program's, whatever they look like.
            yield f"-run-args={value if equals else next(arguments, '')}"
        elif name == "optimize":
            yield f"-O{value if equals else next(arguments, '')}"
        elif re.fullmatch(r"-l[\w+-]+(?:,[\w+-]+)+", argument):
            yield from _translated(f"-l{library}" for library in argument[2:].split(","))
        elif name in _SAME:
            yield from (_SAME[name], *[value] * bool(equals))
        elif (
            re.match(
                r"-(?:f[\w-]|m(?:arch=|tune=|sse|avx|fma)|(?:pthread|pipe|pedantic|rdynamic)$)",
                argument,
            )
            and name != "fmad"
        ):
            yield f"-Xcompiler={argument}"
        else:
            yield argument
