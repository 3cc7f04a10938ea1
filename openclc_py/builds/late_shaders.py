"""Vulkan's SPIR-V for one variant, at its first launch."""

import marshal

from openclc_py.errors import DeviceError
from openclc_py.runtime import cache
from openclc_py.runtime.table import Kernel, Program
from openclc_py.version import VERSION


def shader_for(
    program: Program,
    kernel: Kernel,
    entry: str,
    push_bytes: int,
    is_cpu: bool,
    is_nvidia: bool,
    subnormal_widths: tuple[int, ...],
) -> tuple[bytes, int, int]:
    """Also gives the bytes of its `local` variables, and those of its arguments."""
    key = cache.digest(
        VERSION,
        "vulkan",
        program.sources,
        program.options,
        entry,
        push_bytes,
        is_cpu,
        is_nvidia,
        subnormal_widths,
    )
    if not (stored := cache.read("binaries", key)):
        from openclc_py.emit.shaders.program import Target
        from openclc_py.emit.shaders.slang import to_slang
        from openclc_py.emit.shaders.vulkan import compile_for_vulkan
        from openclc_py.parser.settled.unsupported import Unsupported

        try:
            shader = to_slang(
                "".join(program.sources),
                program.options,
                [entry],
                Target("vulkan", push_bytes, is_cpu=is_cpu, may_be_nvidia=is_nvidia),
            )
            binary = compile_for_vulkan(shader, subnormal_widths)
        except Unsupported as error:
            places = {each.text: f"{each.file}:{each.line}: " for each in kernel.landmarks}
            place = next(
                (places[word] for word in error.words if word in places), places.get("", "")
            )
            raise DeviceError(f"{place}{error.message('vulkan')}") from None
        stored = marshal.dumps((binary, shader.entries[0].local_bytes, shader.argument_bytes))
        cache.write("binaries", key, stored)
    result: tuple[bytes, int, int] = marshal.loads(stored)
    return result
