"""PTX at a kernel's first launch, for a module that was built without the `cuda` extra."""

from openclc_py.errors import DeviceError
from openclc_py.runtime import cache
from openclc_py.runtime.table import Kernel, Program
from openclc_py.version import VERSION


def ptx_for(program: Program, kernels: dict[str, Kernel], architecture: int) -> bytes:
    key = cache.digest(VERSION, program.sources, program.options, kernels, architecture)
    if ptx := cache.read("binaries", key):
        return ptx
    from openclc_py.emit.ptx import Unsupported, compile_ptx
    from openclc_py.emit.ptx_entries import for_both_drivers

    try:
        whole = compile_ptx("".join(program.sources), program.options, kernels, architecture)
    except Unsupported as error:
        advice = 'run it in `with oc.device("opencl"):`'
        raise DeviceError(f"there is no PTX for it ({error}); {advice}") from None
    ptx = for_both_drivers(whole, kernels).encode()
    cache.write("binaries", key, ptx)
    return ptx
