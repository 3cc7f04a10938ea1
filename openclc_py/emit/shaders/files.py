"""`--emit vulkan` and `-o k.metal`: shaders for other programs, and their layout as JSON."""

import json
from typing import TYPE_CHECKING, Any

from openclc_py.diagnostics import refuse
from openclc_py.emit.opencl import emit_opencl
from openclc_py.emit.programs import options_as_written
from openclc_py.emit.shaders.metal import compile_for_metal, metal_name
from openclc_py.emit.shaders.program import EntryPoint, Shader, Target
from openclc_py.emit.shaders.slang import to_slang
from openclc_py.emit.shaders.vulkan import compile_for_vulkan
from openclc_py.options import Options
from openclc_py.parser.positions import placing
from openclc_py.parser.settled.unsupported import Unsupported
from openclc_py.runtime.table import Kernel
from openclc_py.toolchain import validator

if TYPE_CHECKING:
    from openclc_py.planning import Unit

FORMAT = 1
_PROMISED_PUSH_BYTES = 128


def emit_shader(unit: "Unit", target: str, options: Options, scratch: str) -> tuple[bytes, bytes]:
    """The code, and its description. Kernels keep the user's own signature."""
    with placing(unit.source):
        try:
            shader = shader_of(
                unit,
                Target(target, _PROMISED_PUSH_BYTES * (target == "vulkan"), is_exported=True),
                options,
            )
            code = (
                compile_for_vulkan(shader)
                if target == "vulkan"
                else compile_for_metal(shader).encode()
            )
        except Unsupported as error:
            raise refuse(error.message(target), error.location) from None
    if target == "vulkan" and (problem := validator.validate([code], "vulkan1.2", scratch)):
        raise refuse(f"Slang makes no valid SPIR-V of '{unit.source.path}' ({problem})")
    kernels = [
        _described(*pair, unit, target)
        for pair in zip(unit.table.kernels, shader.entries, strict=True)
    ]
    structs = {
        name: {"size": struct.size, "fields": [each._asdict() for each in struct.fields]}
        for name, struct in unit.interface.structs.items()
    }
    binding = "push_constants" if shader.uses_push_constants else "buffer"
    layout = {
        "format": FORMAT,
        "target": target,
        "arguments_in": binding,
        "argument_bytes": shader.argument_bytes,
    }
    return (
        code,
        f"{json.dumps(layout | {'kernels': kernels, 'structs': structs}, indent=2)}\n".encode(),
    )


def shader_of(unit: "Unit", target: Target, options: Options) -> Shader:
    flags, names = options_as_written(unit, options), [*unit.kernels]
    shader = to_slang(emit_opencl(unit.side, keeps_lines=True), flags, names, target)
    entries = [
        entry._replace(name=kernel.name)
        for entry, kernel in zip(shader.entries, unit.table.kernels, strict=True)
    ]
    return shader._replace(entries=entries)


def _described(kernel: Kernel, entry: EntryPoint, unit: "Unit", target: str) -> dict[str, Any]:
    parameters = []
    for param, (_, offset, size) in zip(kernel.params, entry.arguments, strict=False):
        own = {
            "name": param.name,
            "kind": param.kind.replace("constant", "global"),
            "type": param.type,
            "offset": offset,
            "size": size,
        }
        storage = next((each for each in unit.table.storages if each.type == param.type), None)
        own |= {"written": param.written} if own["kind"] == "global" else {}
        own |= {"length_of": param.length_of} if param.length_of else {}
        own |= {"bytes": storage.size, "initial": storage.initial.hex()} if storage else {}
        parameters.append(own)
    return {
        "name": kernel.name,
        "entry": metal_name(entry.name) if target == "metal" else entry.name,
        "parameters": parameters,
        "groups_offset": entry.grid,
        "local_bytes": entry.local_bytes,
        "required_block": kernel.required_block or None,
        "max_block": kernel.max_block or None,
    }
