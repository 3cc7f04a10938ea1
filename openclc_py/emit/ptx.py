"""Compiles OpenCL C to PTX, as one text for both of NVIDIA's drivers.

OpenCL's takes it as it is. CUDA's takes it with each `//cuda:` removed, which brings in what OpenCL
would have supplied: the grid's description, and the addresses of local and constant memory.
"""

import re
from collections.abc import Mapping, Sequence

from openclc_py.emit.library import library
from openclc_py.emit.vector_formats import without_vector_formats
from openclc_py.runtime.table import CUDA_ONLY, EXACT_OPTION, Kernel, Storage
from openclc_py.toolchain import nvptx

_DEFINITION = re.compile(r"^define (?:dso_local |internal )?(.*? @\"?([^(\"]+).*?#\d+)", re.M)
_OPENCLS_SPACES = re.compile(r"\.ptr \.(?:shared|const) \.align \d+")
_ENTRY = re.compile(r"^(?:\.visible )?\.entry (\S+?)\((.*?)\)(.*?^\}\n)", re.M | re.S)
_STORE = re.compile(r"^\t(st\.\S*\.b(8|16|32)\s.*\], )(.*);$", re.M)
_ABOUT_A_CONSTANT_NULL = re.compile(r"ptr addrspace\(4\).*\bnull\b")


class Unsupported(Exception):
    """There is no PTX for a source. The message says why."""


def compile_ptx(source: str, options: str, kernels: Mapping[str, Kernel], architecture: int) -> str:
    """`kernels` has each entry point's kernel."""
    if any(p.kind in ("image", "sampler") for kernel in kernels.values() for p in kernel.params):
        raise Unsupported("images and samplers need OpenCL")
    whole = "".join(library("ptx", "portable").definitions_for(source)) + without_vector_formats(
        source
    )
    with nvptx.code_generator(
        needs_maths="__nv_" in whole, is_exact=EXACT_OPTION in options, architecture=architecture
    ) as generate:
        result = nvptx.to_ir(whole, options.split(), architecture)
        if result.succeeded:
            result = generate(_adapted(result.output, kernels))
    if not result.succeeded:
        raise Unsupported(result.diagnostics[0].message.partition("\n")[0])
    ptx = re.sub(r"^\s*// .*\n|^//\n", "", result.output, flags=re.M)
    ptx = _STORE.sub(_narrowed_first, ptx)
    # Unlike OpenCL's driver, CUDA's finds only what is marked so.
    ptx = re.sub(r"^\.func(?=.* vprintf\n)", ".extern .func", ptx, flags=re.M)
    return re.sub(r"^\.entry ", ".visible .entry ", ptx, flags=re.M)


def _narrowed_first(store: re.Match[str]) -> str:
    """Told to store the low bits of a real number, NVIDIA's assembler converts it to an integer."""
    start, bits, values = store[1], max(int(store[2]), 16), store[3]
    lines: list[str] = []
    for register, kind in dict.fromkeys(re.findall(r"(%(rd?)\d+)\b", values)):
        if (width := 64 if kind == "rd" else 32) > bits:
            low = f"low{len(lines)}"
            lines.append(f".reg .b{bits} {low}; cvt.u{bits}.u{width} {low}, {register};")
            values = re.sub(rf"{register}\b", low, values)
    return f"\t{{ {' '.join(lines)} {start}{values}; }}" if lines else store[0]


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
    return _declaring(ptx, [f"{CUDA_ONLY} {each}" for each in dict.fromkeys(declarations)])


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


def _adapted(ir: str, kernels: Mapping[str, Kernel]) -> str:
    def definition(match: re.Match[str]) -> str:
        if "ptx_kernel" not in match[1]:
            # Only a kernel can read its parameter with the grid.
            return f"define internal {match[1]} alwaysinline"
        kernel = kernels.get(match[2])
        own = next((v.block for v in kernel.variants if v.entry == match[2]), ()) if kernel else ()
        if own:
            is_fixed = all(map(str.isdigit, own))
            return match[0] + f' "nvvm.maxntid"="{",".join(own)}"' * is_fixed
        if kernel and kernel.required_block:
            return f'{match[0]} "nvvm.maxntid"="{",".join(map(str, kernel.required_block))}"'
        if kernel and kernel.launch_bounds:
            pairs = zip(("maxntid", "minctasm"), kernel.launch_bounds, strict=False)
            return match[0] + "".join(f' "nvvm.{name}"="{value}"' for name, value in pairs)
        return match[0]

    ir = re.sub(
        r"(?m)^attributes .*",
        lambda match: re.sub(r" (?:noinline|optnone)\b", "", match[0]),
        _DEFINITION.sub(definition, ir),
    )
    # In constant memory an object can be at zero, which is also the null pointer.
    ir = re.sub(r"icmp ne ptr addrspace\(4\) @[\w.]+, null", "icmp ne i1 true, false", ir)
    needs_null = _ABOUT_A_CONSTANT_NULL.search(ir)
    # CUDA cannot put an argument there, nor print from there.
    has_constant_argument = any(
        param.kind == "constant" and not param.is_implied
        for kernel in kernels.values()
        for param in kernel.params
    )
    if needs_null or has_constant_argument or "@printf(" in ir:
        ir = re.sub(r"(?<=\.)p4\b", "p1", ir.replace("addrspace(4)", "addrspace(1)"))
        declared = re.findall(r"(?m)^declare .*?@([\w.]+)\(", ir)
        for name in {name for name in declared if declared.count(name) > 1}:
            ir = re.sub(
                rf"(?m)^declare .*?@{re.escape(name)}\(.*\n", "", ir, count=declared.count(name) - 1
            )
    # LLVM passes variadic arguments as vprintf takes them.
    return ir.replace("@printf(", "@vprintf(")
