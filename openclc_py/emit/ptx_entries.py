"""Fits the entry points of PTX to whoever loads it.

One text serves both of NVIDIA's drivers. OpenCL's takes it as it is. CUDA's takes it with each
`//cuda:` removed, which brings in what OpenCL would have supplied: the grid's description, and the
addresses of local and constant memory.

From compute capability 9.0, each `//overlap:` is removed too. A kernel then begins by waiting for
the one before it, so the GPU can set it up while that one still runs.
"""

import re
from collections.abc import Mapping, Sequence

from openclc_py.runtime.ranking import OLDEST_OVERLAP
from openclc_py.runtime.table import CUDA_ONLY, OVERLAP_ONLY, Kernel, Storage

_OPENCLS_SPACES = re.compile(r"\.ptr \.(?:shared|const) \.align \d+")
_ENTRY = re.compile(r"^(?:\.visible )?\.entry (\S+?)\((.*?)\)(.*?^\}\n)", re.M | re.S)
_HEADER = re.compile(r"\.version .*\n\.target sm_(\d+)(.*)\n")
_CANNOT_OVERLAP = re.compile(r" oclc_constants\[|\b(?:shfl|vote)\.(?!sync)")
"""Constants may be read before the wait, and the newer target refuses these old instructions."""


def for_both_drivers(ptx: str, kernels: Mapping[str, Kernel]) -> str:
    """`ptx` with the entry points in `kernels` alone, and with the lines that CUDA needs."""
    declarations = [".extern .shared .align 128 .b8 oclc_shared[];"]

    def adapted(entry: re.Match[str]) -> str:
        name, params, body = entry.groups()
        if name not in kernels:
            return ""
        local_count = 0
        for position, param in enumerate(kernels[name].params):
            if param.kind == "local":
                step = "add.u{0} {1}, {1}, base;" if local_count else "mov.u{0} {1}, base;"
                found = f"{{{{ .reg .u{{0}} base; mov.u{{0}} base, oclc_shared; {step} }}}}"
                body = _after_load(body, f"{name}_param_{position}", f" {CUDA_ONLY} {found}")
                local_count += 1
            elif param.kind == "constant" and ".const" in params:
                declarations.append(f".const .align 256 .b8 oclc_constants[{param.size}];")
                found = f" {CUDA_ONLY} mov.u{{0}} {{1}}, oclc_constants;"
                body = _after_load(body, f"{name}_param_{position}", found)
        body = _without_offsets(body, name, kernels[name])
        # CUDA refuses a parameter in these spaces, so for it the words become a comment.
        params = _OPENCLS_SPACES.sub(rf"{CUDA_ONLY}/*\n\t\g<0> {CUDA_ONLY}*/\n\t", params)
        grid = f"{',' * bool(params.strip())} .param .align 8 .b8 oclc_grid[40]"
        return f".visible .entry {name}({params.rstrip()}\n\t{CUDA_ONLY} {grid}\n){body}"

    ptx = _ENTRY.sub(adapted, ptx)
    ptx = _declaring(ptx, [f"{CUDA_ONLY} {each}" for each in dict.fromkeys(declarations)])
    return ptx if _CANNOT_OVERLAP.search(ptx) else _overlapping(ptx)


def _overlapping(ptx: str) -> str:
    def waiting(entry: re.Match[str]) -> str:
        return entry[0].replace("\n{\n", f"\n{{\n\t{OVERLAP_ONLY} griddepcontrol.wait;\n", 1)

    # The wait does not order the loads that bypass coherence.
    ptx = ptx.replace("ld.global.nc.", "ld.global.")
    return _HEADER.sub(_with_newer_target, _ENTRY.sub(waiting, ptx), 1)


def _with_newer_target(header: re.Match[str]) -> str:
    if int(header[1]) >= OLDEST_OVERLAP:
        return header[0]
    newer = f".version 7.8 .target sm_{OLDEST_OVERLAP}{header[2]}"
    return f"{OVERLAP_ONLY}/*\n{header[0]}{OVERLAP_ONLY}*/ {newer}\n"


def with_own_signatures(
    ptx: str, kernels: Mapping[str, Kernel], storages: Sequence[Storage]
) -> str:
    """For other programs to load: what a CUDA kernel does not declare is no parameter."""
    declarations = [".extern .shared .align 128 .b8 oclc_shared[];"]
    by_type = {storage.type: storage for storage in storages}

    def adapted(entry: re.Match[str]) -> str:
        name, params, body = entry.groups()
        kept = params.split(",")
        for position, param in reversed([*enumerate(kernels[name].params)]):
            if not param.is_implied:
                continue
            symbol = "oclc_shared"
            if storage := by_type.get(param.type):
                symbol, space = storage.name, ".const" if ".const" in kept[position] else ".global"
                values = f" = {{{', '.join(map(str, storage.initial))}}}" * bool(storage.initial)
                declarations.append(
                    f".visible {space} .align 256 .b8 {symbol}[{storage.size}]{values};"
                )
            load = rf"ld\.param\.\w(\d+)(\s+%\w+, )\[{re.escape(name)}_param_{position}\]"
            body = re.sub(load, rf"mov.u\1\2{symbol}", body)
            del kept[position]
        listed = ",".join(kept).rstrip()
        return f".visible .entry {name}({listed}\n){body}"

    return _declaring(_ENTRY.sub(adapted, ptx), [*dict.fromkeys(declarations)])


def _declaring(ptx: str, declarations: list[str]) -> str:
    header, separator, rest = ptx.partition(".address_size 64\n")
    used = [each for each in declarations if re.findall(r"oclc_\w+", each)[0] in rest]
    return header + separator + "".join(f"{each}\n" for each in used) + rest


def _without_offsets(body: str, entry: str, kernel: Kernel) -> str:
    """CUDA's back ends add each offset to its pointer, and pass zeros."""
    count = sum(p.kind in ("global", "constant") and not p.is_implied for p in kernel.params)

    def zeroed(load: re.Match[str]) -> str:
        registers = re.findall(r"%\w+", load[1])[: max(count - int(load[2] or 0) // 8, 0)]
        return load[0] + f" {CUDA_ONLY}" + "".join(f" mov.b64 {each}, 0;" for each in registers)

    hidden = f"{re.escape(entry)}_param_{len(kernel.params)}"
    return re.sub(rf"ld\.param\.(?:v2\.)?b64\s+(.*), \[{hidden}(?:\+(\d+))?\];", zeroed, body)


def _after_load(body: str, param: str, template: str) -> str:
    load = rf"ld\.param\.\w(\d+)\s+(%\w+), \[{re.escape(param)}\];"
    return re.sub(load, lambda match: match[0] + template.format(*match.groups()), body)
