"""Prints each variant as an OpenCL C program, and describes them all in a kernel table."""

from functools import cache

from openclc_py.emit.printer import print_node, print_nodes
from openclc_py.emit.sound_built_ins import ONLY_FOR_POCL, conversions_for_pocl
from openclc_py.options import Options
from openclc_py.parser.chunks import Kind
from openclc_py.parser.device_side import Declaration
from openclc_py.runtime.table import Program, Table, Variant
from openclc_py.transform import access_order
from openclc_py.transform.entry import bytes_definition
from openclc_py.transform.variants import CONTRACTION_PRAGMA, Plan

_NO_CONTRACTION = "#pragma OPENCL FP_CONTRACT OFF\n"
# As OpenCL C 2.0, a PoCL that lacks such variables builds them, and loses their values.
_REFUSE_LOST_STATE = """\
#if defined(POCL_DEVICE_ADDRESS_BITS) && __OPENCL_C_VERSION__ == 200
#error "on PoCL, a writable program scope variable needs a newer PoCL, and -cl-std=CL3.0"
#endif
"""
_PREAMBLES = (_NO_CONTRACTION, access_order.MARK_DEFINITION, ONLY_FOR_POCL)


def make_table(plans: list[Plan], options: Options) -> Table:
    """A program per variant, so that a launch builds no more than it runs."""
    flags = f"-w -cl-std={options.driver_cl_std}"
    shares_state = any(_is_mutable(each) for plan in plans for each in plan.shared)
    print_once = cache(lambda declaration: print_nodes(declaration.nodes))

    def print_shared(declarations: list[Declaration]) -> list[str]:
        return [
            text for text in map(print_once, declarations) if not CONTRACTION_PRAGMA.match(text)
        ]

    kernels = []
    programs: list[Program] = []
    for plan in plans:
        common = [] if shares_state else print_shared(plan.shared)
        params = plan.kernel.params
        common += dict.fromkeys(bytes_definition(params[p.within[0]]) for p in params if p.within)
        common += map(print_node, plan.copies)
        variants = []
        for entry in plan.entries:
            name = "__".join((plan.kernel.name, *(entry.rewrites or ["as_written"])))
            hidden = tuple(value for _, value in entry.hidden)
            index = 0 if shares_state else len(programs)
            variants.append(Variant(entry.name, name, index, hidden, entry.guards, entry.block))
            sources = [*common, "".join(map(print_node, entry.nodes(name)))]
            programs.append(_program(sources, flags, entry.pocl_options))
        kernels.append(plan.kernel._replace(variants=tuple(variants)))
    if shares_state:
        # Kernels see the same program-scope variables only if they are built together.
        shared = sorted({each for plan in plans for each in plan.shared}, key=lambda d: d.order)
        own = dict.fromkeys(
            text
            for program in programs
            for text in program.sources
            if not text.startswith(_PREAMBLES)
        )
        pocl_options = " ".join(sorted({program.pocl_options for program in programs})).strip()
        programs = [
            _program([_REFUSE_LOST_STATE, *print_shared(shared), *own], flags, pocl_options)
        ]
    return Table(tuple(kernels), tuple(programs))


def _program(sources: list[str], flags: str, pocl_options: str) -> Program:
    has_mark = any(access_order.MARK in text for text in sources)
    preamble = [_NO_CONTRACTION, *[access_order.MARK_DEFINITION] * has_mark]
    preamble += filter(None, [conversions_for_pocl("".join(sources))])
    return Program((*preamble, *sources), flags, pocl_options)


def _is_mutable(declaration: Declaration) -> bool:
    chunk = declaration.chunk
    if chunk.kind is Kind.VARIABLE:
        return bool(chunk.words & {"global", "__global"})
    body = chunk.tokens[next((i for i, t in enumerate(chunk.tokens) if t.text == "{"), 0) :]
    has_static = chunk.has_body and any(token.text == "static" for token in body)
    return has_static and not chunk.words & {"constant", "__constant"}
