"""Compiles OpenCL C to PTX."""

import re
from collections.abc import Mapping

from openclc_py.emit.library import library
from openclc_py.emit.ptx_instructions import with_better_instructions
from openclc_py.emit.ptx_tables import with_padded_triples
from openclc_py.emit.vector_formats import without_vector_formats
from openclc_py.runtime.table import EXACT_OPTION, Kernel
from openclc_py.toolchain import nvptx

_DEFINITION = re.compile(r"^define (?:dso_local |internal )?(.*? @\"?([^(\"]+).*?#\d+)", re.M)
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
    ptx = with_better_instructions(ptx)
    # Unlike OpenCL's driver, CUDA's finds only what is marked so.
    ptx = re.sub(r"^\.func(?=.* vprintf\n)", ".extern .func", ptx, flags=re.M)
    return re.sub(r"^\.entry ", ".visible .entry ", ptx, flags=re.M)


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
    ir = with_padded_triples(ir)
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
