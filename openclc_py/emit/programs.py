"""Prints each variant as an OpenCL C program, and describes them all in a kernel table."""

import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from openclc_py.emit.library import library
from openclc_py.emit.opencl import cuda_preamble
from openclc_py.emit.printer import LinePrinter, Printer, print_nodes
from openclc_py.emit.sound_built_ins import conversions_from_source
from openclc_py.options import Options
from openclc_py.parser.chunks import Kind
from openclc_py.parser.device_side import Declaration, DeviceSide
from openclc_py.parser.nodes import Node
from openclc_py.reachability import reachable
from openclc_py.runtime.table import EXACT_OPTION, MAILBOX, RACES, Program, Table, Variant
from openclc_py.transform import access_order
from openclc_py.transform.entry import ELSEWHERE, bytes_definition
from openclc_py.transform.variants import CONTRACTION_PRAGMA, Plan

if TYPE_CHECKING:
    from openclc_py.planning import Unit

_NO_CONTRACTION = "#pragma OPENCL FP_CONTRACT OFF\n"
_DEFINED = re.compile(r"\b(?!__attribute__)(\w+)\((?!\()")
# As OpenCL C 2.0, a PoCL that lacks such variables builds them, and loses their values.
_REFUSE_LOST_STATE = """\
#if defined(POCL_DEVICE_ADDRESS_BITS) && __OPENCL_C_VERSION__ == 200
#error "on PoCL, a writable program scope variable needs a newer PoCL, and -cl-std=CL3.0"
#endif
"""


def make_table(plans: list[Plan], side: DeviceSide, options: Options, *, is_cuda: bool) -> Table:
    """A program per variant, so that a launch builds no more than it runs."""
    flags = build_options(options, is_cuda=is_cuda)
    shares_state = any(_is_mutable(each) for plan in plans for each in plan.shared)
    printer = LinePrinter if options.check == RACES else Printer
    print_once = cache(lambda declaration: print_nodes(declaration.nodes, printer))

    def print_node(node: Node) -> str:
        return print_nodes([node], printer)

    def print_shared(declarations: Iterable[Declaration]) -> list[str]:
        return [
            text for text in map(print_once, declarations) if not CONTRACTION_PRAGMA.match(text)
        ]

    kernels = []
    drafts: list[Program] = []
    for plan in plans:
        params = plan.kernel.params
        common = [*dict.fromkeys(bytes_definition(params[p.within[0]]) for p in params if p.within)]
        common += map(print_node, plan.copies)
        variants: list[Variant] = []
        for entry in plan.entries:
            name = f"{plan.kernel.name}__{entry.name.replace('+', '__').replace('-', '_')}"
            guards = (*entry.guards, *(f"apart{pair}" for pair in sorted(entry.apart)))
            # One variant may serve two kinds of launch.
            if twin := next((each for each in variants if each.entry == name), None):
                variants.append(twin._replace(guards=guards, size=entry.size))
                continue
            hidden = tuple(value for _, value in entry.hidden)
            index = 0 if shares_state else len(drafts)
            variants.append(
                Variant(entry.name, name, index, hidden, guards, entry.block, entry.size)
            )
            own = [
                *common,
                *(f"{each}\n" for each in entry.helpers),
                "".join(map(print_node, entry.nodes(name))),
            ]
            texts = [] if shares_state else print_shared(plan.shared)
            if ELSEWHERE in entry.guards:
                texts = _without_inlined(texts, own, side.helper_names)
            drafts.append(Program((*texts, *own), flags, entry.pocl_options))
        kernels.append(plan.kernel._replace(variants=tuple(variants)))
    if shares_state:
        # Kernels see the same program-scope variables only if they are built together.
        shared = sorted({each for plan in plans for each in plan.shared}, key=lambda d: d.order)
        own = [*dict.fromkeys(text for draft in drafts for text in draft.sources)]
        pocl_options = " ".join(sorted({draft.pocl_options for draft in drafts})).strip()
        drafts = [Program((_REFUSE_LOST_STATE, *print_shared(shared), *own), flags, pocl_options)]
    return Table(tuple(kernels), tuple(_with_preamble(draft, side) for draft in drafts))


def build_options(options: Options, *, is_cuda: bool) -> str:
    """CUDA divides and takes roots exactly, unless it is asked for fast maths."""
    accuracy = "-cl-denorms-are-zero" if options.fast_math else EXACT_OPTION * is_cuda
    return f"-w -cl-std={options.driver_cl_std} {accuracy}".strip()


def options_as_written(unit: "Unit", options: Options) -> str:
    """For the user's own signatures. OpenCL C 1.2 lets no kernel take a struct with pointers."""
    has_pointers = any(param.within for kernel in unit.table.kernels for param in kernel.params)
    return build_options(options, is_cuda=unit.is_exact) + " -cl-std=CL2.0" * has_pointers


def _without_inlined(texts: list[str], own: list[str], helpers: set[str]) -> list[str]:
    """A helper that lockstep has inlined may have what only NVIDIA's compiler takes."""
    defined = {
        match[1]: text
        for text in texts
        if text.rstrip().endswith("}") and (match := _DEFINED.search(text)) and match[1] in helpers
    }

    def called(text: str) -> list[str]:
        return [defined[word] for word in re.findall(r"\w+", text) if word in defined]

    kept = reachable([*own, *(text for text in texts if text not in defined.values())], called)
    return [text for text in texts if text in kept]


def _with_preamble(program: Program, side: DeviceSide) -> Program:
    text = "".join(program.sources)
    preamble = [_NO_CONTRACTION, *[access_order.MARK_DEFINITION] * (access_order.MARK in text)]
    preamble += cuda_preamble(text, side)
    preamble += library("faults").definitions_for(text) if MAILBOX in text else ()
    preamble += filter(None, [conversions_from_source(text)])
    return program._replace(sources=(*preamble, *program.sources))


def _is_mutable(declaration: Declaration) -> bool:
    chunk = declaration.chunk
    if chunk.kind is Kind.VARIABLE:
        return bool(chunk.words & {"global", "__global"})
    body = chunk.tokens[next((i for i, t in enumerate(chunk.tokens) if t.text == "{"), 0) :]
    has_static = chunk.has_body and any(token.text == "static" for token in body)
    return has_static and not chunk.words & {"constant", "__constant"}
