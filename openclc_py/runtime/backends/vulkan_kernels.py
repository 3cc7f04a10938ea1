"""The Vulkan back end: building shaders and launching them."""

import math
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from openclc_py.errors import DeviceError
from openclc_py.runtime import table
from openclc_py.runtime.backends.interface import Enqueue, Refused, Signature, Span, defined
from openclc_py.runtime.backends.packing import in_parts, packing_for
from openclc_py.runtime.backends.vulkan_commands import Event
from openclc_py.runtime.backends.vulkan_driver import ffi, lib, reporting, vk
from openclc_py.runtime.geometry import Geometry, pack_words
from openclc_py.runtime.properties import KernelLimits

if TYPE_CHECKING:
    from openclc_py.runtime.backends.vulkan import Backend

_COMPUTE, _STAGE = vk.VK_PIPELINE_BIND_POINT_COMPUTE, vk.VK_SHADER_STAGE_COMPUTE_BIT
_UNIFORM = vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
_MOST_ARGUMENT_BYTES = 16384
_MOST_PIPELINES = 64
_BINDER = """
def bind(kernel, parts, bx, by, bz):
    def enqueue(queue, {names}):
        {first}
        key = bx, by, bz, local_bytes
        with commands.lock:
            pipeline = kernel.pipelines.get(key) or kernel.pipeline_for(key)
            for gx, gy, gz, tail in parts:
                pack(arguments, 0, {values})
                buffer = {pass_arguments}
                if commands.pipeline is not pipeline:
                    commands.pipeline = pipeline
                    lib.vkCmdBindPipeline(buffer, COMPUTE, pipeline)
                {push}
                lib.vkCmdDispatch(buffer, gx, gy, gz)
                commands.recorded()
    return enqueue
"""


class Bindings:
    """How every kernel gets its arguments: as push constants, or in one uniform buffer."""

    def __init__(self, backend: "Backend") -> None:
        device, self.commands = backend.context, backend.commands
        self.push_bytes = min(backend.limits.maxPushConstantsSize, 256)
        self._buffer, _ = backend.allocate(_MOST_ARGUMENT_BYTES)
        binding = vk.VkDescriptorSetLayoutBinding(
            descriptorType=_UNIFORM, descriptorCount=1, stageFlags=_STAGE
        )
        layouts = [
            vk.vkCreateDescriptorSetLayout(
                device, vk.VkDescriptorSetLayoutCreateInfo(pBindings=[binding]), None
            )
        ]
        pushed = [vk.VkPushConstantRange(_STAGE, 0, self.push_bytes)]
        self.layout = vk.vkCreatePipelineLayout(
            device,
            vk.VkPipelineLayoutCreateInfo(pSetLayouts=layouts, pPushConstantRanges=pushed),
            None,
        )
        room = vk.VkDescriptorPoolCreateInfo(
            maxSets=1, pPoolSizes=[vk.VkDescriptorPoolSize(_UNIFORM, 1)]
        )
        wanted = vk.VkDescriptorSetAllocateInfo(
            descriptorPool=vk.vkCreateDescriptorPool(device, room, None), pSetLayouts=layouts
        )
        self._sets = vk.vkAllocateDescriptorSets(device, wanted)
        whole = [vk.VkDescriptorBufferInfo(self._buffer.handle, 0, _MOST_ARGUMENT_BYTES)]
        change = vk.VkWriteDescriptorSet(
            dstSet=self._sets[0], descriptorCount=1, descriptorType=_UNIFORM, pBufferInfo=whole
        )
        vk.vkUpdateDescriptorSets(device, 1, [change], 0, None)

    def in_buffer(self, arguments: Any) -> Any:
        """Gives the command buffer for the launch that takes them."""
        lib.vkCmdUpdateBuffer(
            self.commands.next(), self._buffer.handle, 0, len(arguments), arguments
        )
        buffer = self.commands.next()
        lib.vkCmdBindDescriptorSets(buffer, _COMPUTE, self.layout, 0, 1, self._sets, 0, ffi.NULL)
        return buffer


class BuiltProgram:
    form = "vulkan"

    def __init__(self, backend: "Backend", program: table.Program) -> None:
        if not program.sources:
            log = "it takes OpenCL's SPIR-V versions: none"
            raise DeviceError(f"{backend.properties.name} cannot build it: {log}")
        self.backend = backend
        self.program = program

    def kernel(self, described: table.Kernel, variant: table.Variant) -> "BuiltKernel":
        return BuiltKernel(self, described, variant)


class BuiltKernel:
    def __init__(
        self, program: BuiltProgram, described: table.Kernel, variant: table.Variant
    ) -> None:
        self.pipelines: dict[tuple[int, ...], Any] = {}
        self.program, self.backend, self._entry = program, program.backend, variant.entry
        backend, commands, bindings = self.backend, self.backend.commands, self.backend.bindings
        # Few programs ever run on Vulkan, so no module holds this, and it needs the compiler.
        late = import_module("openclc_py.builds.late_shaders")
        is_cpu = backend.properties.kind == "cpu"
        target = bindings.push_bytes, is_cpu, backend.is_nvidia, backend.subnormal_widths
        self._code, local_bytes, size = late.shader_for(
            program.program, described, variant.entry, *target
        )
        if size > _MOST_ARGUMENT_BYTES:
            raise DeviceError(f"on Vulkan, its arguments can have {_MOST_ARGUMENT_BYTES} bytes")
        self.limits = KernelLimits(backend.properties.max_block, backend.subgroup, local_bytes, 0)
        signature, is_pushed = Signature(described, variant), size <= bindings.push_bytes
        packing, arguments = packing_for(signature, len(variant.hidden)), bytearray(size)
        source = _BINDER.format(
            names=signature.names,
            first="; ".join(packing.lines),
            values=packing.values,
            pass_arguments="commands.next()" if is_pushed else "in_buffer(data)",
            push=f"lib.vkCmdPushConstants(buffer, layout, {_STAGE}, 0, {size}, data)" * is_pushed,
        )
        scope = {"lib": lib, "commands": commands, "COMPUTE": _COMPUTE, "layout": bindings.layout}
        scope |= {"pack": packing.layout.pack_into, "in_buffer": bindings.in_buffer}
        self._bind = defined(
            source, "bind", scope | {"arguments": arguments, "data": ffi.from_buffer(arguments)}
        )

    def __del__(self) -> None:
        if not sys.is_finalizing():
            self._drop_pipelines()

    def bind(self, geometry: Geometry, hidden: tuple[int, ...]) -> Enqueue:
        if (
            max(
                size + start
                for size, start in zip(geometry.size, geometry.offset or (0, 0, 0), strict=False)
            )
            >> 32
        ):
            return partial(_refuse, "on Vulkan, global ids must be below 2^32")
        x, y, z = self.backend.limits.maxComputeWorkGroupCount
        return self._bind(self, *in_parts(geometry, pack_words[len(hidden)](*hidden), (x, y, z)))

    def bind_timed(self, geometry: Geometry, hidden: tuple[int, ...]) -> Callable[..., Span]:
        commands, enqueue = self.backend.commands, self.bind(geometry, hidden)

        def timed(queue: object, *arguments: Any) -> Span:
            before = Event(commands, is_timed=True)
            enqueue(queue, *arguments)
            after = Event(commands, is_timed=True)
            return lambda: (self.backend.time_of(before), self.backend.time_of(after))

        return timed

    def pipeline_for(self, key: tuple[int, int, int, int]) -> Any:
        """By its block, and the bytes of its `local` arguments."""
        *block, dynamic_bytes = key
        device, needed = self.backend.context, self.limits.local_bytes + dynamic_bytes
        if (
            math.prod(block) > self.limits.max_block
            or needed > self.backend.properties.local_memory
        ):
            raise Refused("its block or its local memory is too large for this device")
        if len(self.pipelines) >= _MOST_PIPELINES:
            self._drop_pipelines()
        values = ffi.new("uint32_t[]", [*block, max(-(-needed // 4), 1)])
        places = [vk.VkSpecializationMapEntry(index, 4 * index, 4) for index in range(4)]
        constants = vk.VkSpecializationInfo(pMapEntries=places, dataSize=16, pData=values)
        try:
            with reporting():
                module = vk.vkCreateShaderModule(
                    device,
                    vk.VkShaderModuleCreateInfo(codeSize=len(self._code), pCode=self._code),
                    None,
                )
                stage = vk.VkPipelineShaderStageCreateInfo(
                    stage=_STAGE, module=module, pName=self._entry, pSpecializationInfo=constants
                )
                wanted = vk.VkComputePipelineCreateInfo(
                    stage=stage, layout=self.backend.bindings.layout
                )
                self.pipelines[key] = vk.vkCreateComputePipelines(
                    device, ffi.NULL, 1, [wanted], None
                )[0]
                vk.vkDestroyShaderModule(device, module, None)
        except DeviceError as error:
            raise Refused(f"{error}, as it compiles the shader") from None
        return self.pipelines[key]

    def _drop_pipelines(self) -> None:
        while self.pipelines:
            _, pipeline = self.pipelines.popitem()
            self.backend.commands.afterwards(
                partial(lib.vkDestroyPipeline, self.backend.context, pipeline, ffi.NULL)
            )


def _refuse(reason: str, *arguments: object) -> None:
    raise Refused(reason)
