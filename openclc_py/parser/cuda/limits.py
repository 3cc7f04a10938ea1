"""Names the part of CUDA that a file needs, where a compiler only says that a name is missing."""

import re
from collections.abc import Iterable, Iterator

from openclc_py.diagnostics import Diagnostic

# Each has a pattern for its headers and its identifiers.
_PARTS = {
    "texture or surface memory": (
        r"texture|(?:tex|surf)(?:[123]D|Cubemap)\w*|(?:texture|surface)_\w+\.h"
        r"|cuda\w*(?:Texture|Surface|Array|Channel|ReadMode|FilterMode|AddressMode)\w*"
        r"|cudaResource(?:Desc|Type)\w*"
    ),
    "half precision": r"cuda_(?:fp\d+|bf16)\.h|__half2?|half2|(?:__)?nv_bfloat162?|__\w+2half\w*",
    "a tensor core": r"mma\.h|nvcuda",
    "Thrust": r"thrust/.+",
    "CUB": r"cub/.+",
    "libcu++": r"cuda/.+",
    "this part of cooperative groups": r"cooperative_groups/.+|cudaLaunchCooperative\w+",
    **{
        name: rf"{name.lower()}\w*\.h"
        for name in ("cuBLAS", "cuRAND", "cuFFT", "cuSPARSE", "cuSOLVER", "cuDNN", "NCCL", "NVRTC")
    },
    "this part of NVTX": r"nvToolsExt\w+\.h|nvtx3/.+|nvtx[A-Z]\w+",
    "sharing with a graphics API": r"cuda_\w+_interop\.h|cuda(?:Graphics|GL)\w+",
    "the graph API": r"cudaGraph\w+|cudaStream\w*Capture\w*",
    "the driver API": r"cu(?:Init|(?:Ctx|Device|Module|Mem|Launch|Stream)\w+)"
    r"|CU(?:result|context|device|deviceptr|module|function|stream|_[A-Z_]+)",
    "this part of the runtime API": r"cuda(?:Ipc|\w*Pool|Launch(?:KernelEx|Config)|Access[PD])\w*",
    "this intrinsic": (
        r"__(?:[fd](?:add|sub|mul|div|rcp|sqrt)|fmaf?)_r[zud]|__v[a-z]+[24]|__trap|__brkpt|__fns"
        r"|clock64|__funnelshift_[lr]c|__dp2a_(?:lo|hi)|__match_all_sync|erfcxf?|cyl_bessel_i[01]f?"
    ),
}
# The host has these, so clang finds them, and no overload for a device.
_HOST_ONLY = r"malloc|calloc|free|clock|rand|exit|[jy][01n]f?|cuda[A-Z]\w+"
_MISSING = re.compile(
    r"^(\S+): No such file|'(\S+)' (?:file not found|(?:was|has) not (?:been )?declared|undeclared"
    r"|does not name a type)|(?:undeclared identifier|unknown type name|no template named) '(\w+)'"
)


def explain_limits(diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    return (each._replace(message=_reworded(each.message)) for each in diagnostics)


def _reworded(message: str) -> str:
    if "kernel launch from __device__" in message:
        return "dynamic parallelism (a launch from device code) is not supported"
    if member := re.match(r"no \w+ named '(\w+)' in namespace 'cooperative_groups'", message):
        return f"this part of cooperative groups ('{member[1]}') is not supported"
    # Those of CUDA's headers that refuse something give the reason themselves.
    if reason := re.search(
        r"(?:is unavailable|static assertion failed.*): (.* is not supported)$", message
    ):
        return reason[1]
    if missing := _MISSING.search(message):
        name = "".join(missing.groups(""))
        for part, pattern in _PARTS.items():
            if re.fullmatch(pattern, name):
                return f"{part} ('{name}') is not supported"
    return message


def explain_device_limits(diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    for each in explain_limits(diagnostics):
        call = re.fullmatch(f"no matching function for call to '({_HOST_ONLY})'", each.message)
        message = f"'{call[1]}' is not supported in device code" if call else each.message
        yield each._replace(message=message)
