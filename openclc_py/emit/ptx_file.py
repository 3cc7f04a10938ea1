"""`-o k.ptx`: one module for other programs to load. Kernels keep the user's own signature."""

from typing import TYPE_CHECKING

from openclc_py.diagnostics import refuse
from openclc_py.emit.opencl import emit_opencl
from openclc_py.emit.programs import options_as_written
from openclc_py.emit.ptx import Unsupported, compile_ptx
from openclc_py.emit.ptx_entries import with_own_signatures
from openclc_py.options import Options

if TYPE_CHECKING:
    from openclc_py.planning import Unit


def emit_ptx(unit: "Unit", options: Options) -> str:
    # These have the user's own parameters, and the implied ones.
    kernels = {
        name: signature.kernel._replace(
            params=tuple(p for p in signature.kernel.params if not p.within)
        )
        for name, signature in unit.interface.signatures.items()
    }
    source = emit_opencl(unit.side)
    flags = options_as_written(unit, options) + " -DOCLC_WHOLE_GRID"
    flags += "" if options.fuses else " -ffp-contract=off"
    try:
        ptx = compile_ptx(source, flags, kernels, options.architecture)
    except Unsupported as error:
        raise refuse(f"cannot make PTX of '{unit.source.path}': {error}") from None
    ptx = with_own_signatures(ptx, kernels, unit.table.storages)
    for own_name, kernel in unit.kernels.items():
        ptx = ptx.replace(f".entry {own_name}(", f".entry {kernel.name}(")
    return ptx
