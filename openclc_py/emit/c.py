"""Host code as one C or C++ translation unit, with its kernel table and launch stubs filled in."""

import zlib
from typing import TYPE_CHECKING

from openclc_py.emit.expression_steps import to_step, to_steps
from openclc_py.emit.render import render
from openclc_py.model import CudaBody, HostCode, HostPart, Interface, LayoutCheck, Signature, Stub
from openclc_py.parser import vocabulary
from openclc_py.parser.launches import STUB_PREFIX
from openclc_py.parser.tokens import c_string, resume_at
from openclc_py.runtime import installation, probe_kernel, ranking
from openclc_py.runtime.table import FORMAT, Struct, Table, Variant
from openclc_py.transform.entry import ELSEWHERE, ON_CPU

if TYPE_CHECKING:
    from openclc_py.parser.cuda.lowering import Lowered

SYMBOL_PREFIX = "oclc_kernel_"
PARAMETER_PREFIX = "oclc_arg_"
OPENCL_MARK = "oclc_lacks_ptx"
"""A symbol of each object file that CUDA's driver cannot run."""


def emit_c(
    host: HostCode, interface: Interface, table: Table, main_file: str, lowered: "Lowered | None"
) -> str:
    def text_of(part: HostPart) -> str:
        if isinstance(part, str):
            return part
        if isinstance(part, Stub):
            return resume_at(part.location) + _stub(part.signature, table, host.is_cpp)
        if isinstance(part, LayoutCheck):
            return resume_at(part.location) + layout_check(part.struct, _assertion(host.is_cpp))
        if isinstance(part, CudaBody):
            assert lowered
            definition = lowered.definitions[part.definition]
            return " ".join(
                render("cuda_body.cpp.j2", number=part.definition, **definition._asdict()).split()
            )
        if lowered:
            return _tables(table, {}, set(), True) + render(
                "cuda_tables.cpp.j2", lowered=lowered, table=table
            )
        signatures = [interface.signatures[kernel.name] for kernel in table.kernels]
        symbols = {signature.name: symbol_of(signature) for signature in signatures}
        from_headers = {each.name for each in signatures if each.location.file != main_file}
        return _tables(table, symbols, from_headers, host.is_cpp)

    return "".join(map(text_of, host.parts))


def emit_ranking(*, needs_opencl: bool, runs_here: bool) -> str:
    """What the C library needs to pick the same device as Python."""
    return render(
        "ranking.c.j2",
        ranking=ranking,
        probe=probe_kernel,
        installation=installation,
        loader=installation.loader() * runs_here,
        cpu_driver=installation.cpu_driver() * runs_here,
        needs_opencl=needs_opencl,
        c_string=c_string,
    )


def symbol_of(signature: Signature) -> str:
    """It covers the parameters, so that a declaration that is out of date fails to link."""
    return f"{SYMBOL_PREFIX}{signature.name}_{zlib.crc32(signature.fingerprint.encode()):08x}"


def layout_check(struct: Struct, assertion: str) -> str:
    fields = [field for field in struct.fields if 0 not in field.shape]
    text = render("layout.c.j2", struct=struct, fields=fields, assertion=assertion)
    return " ".join(text.split())


def _stub(signature: Signature, table: Table, is_cpp: bool) -> str:
    params = signature.kernel.passed
    vectors = {param.type: param.size for param in params if param.type in vocabulary.VECTOR_TYPES}
    text = render(
        "stub.c.j2",
        function=STUB_PREFIX + signature.name,
        name=signature.name,
        symbol=symbol_of(signature),
        is_own=any(kernel.name == signature.name for kernel in table.kernels),
        params=[
            (host_type, PARAMETER_PREFIX + param.name)
            for host_type, param in zip(signature.host_types, params, strict=True)
        ],
        vector_sizes=vectors,
        assertion=_assertion(is_cpp),
        is_cpp=is_cpp,
    )
    # On one line, so that a message about it points at the kernel.
    return " ".join(text.split())


def _assertion(is_cpp: bool) -> str:
    return "static_assert" if is_cpp else "__extension__ _Static_assert"


def _tables(table: Table, symbols: dict[str, str], from_headers: set[str], is_cpp: bool) -> str:
    sources = dict.fromkeys(text for program in table.programs for text in program.sources)
    expressions = dict.fromkeys(
        group
        for kernel in table.kernels
        for variant in kernel.variants
        for group in (_conjunction(variant), variant.block, variant.size, variant.hidden)
    )
    expressions |= dict.fromkeys(p.reach for each in table.kernels for p in each.params if p.reach)
    demands = (demand for kernel in table.kernels for demand in kernel.demands)
    expressions |= dict.fromkeys((each,) for d in demands for each in (d.byte, d.condition))
    needs_opencl = any(
        not table.programs[variant.program].ptx and not {ELSEWHERE, ON_CPU} & {*variant.guards}
        for kernel in table.kernels
        for variant in kernel.variants
    )
    return render(
        "tables.c.j2",
        format=FORMAT,
        table=table,
        sources={text: index for index, text in enumerate(sources)},
        expressions={group: index for index, group in enumerate(expressions)},
        symbols=symbols,
        from_headers=from_headers,
        opencl_mark=OPENCL_MARK * needs_opencl,
        storages={storage.type: storage.name for storage in table.storages},
        is_cpp=is_cpp,
        c_string=c_string,
        c_lines=lambda text: "\n    ".join(map(_c_line, text.splitlines(keepends=True))) or '""',
        to_step=to_step,
        to_steps=to_steps,
        conjunction=_conjunction,
    )


def _conjunction(variant: Variant) -> tuple[str]:
    return (" and ".join(f"({guard})" for guard in variant.guards) or "1",)


def _c_line(line: str) -> str:
    return c_string(line.removesuffix("\n"))[:-1] + ('\\n"' if line.endswith("\n") else '"')
