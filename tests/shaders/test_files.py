"""`--emit vulkan` and `-o k.metal`, used as their description says."""

import json
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from helpers import TESTS, openclc, run, write

import openclc_py as oc
from openclc_py.builds.hostless import read_unit
from openclc_py.emit.shaders.program import Target
from openclc_py.emit.shaders.slang import to_slang
from openclc_py.options import Options
from openclc_py.parser.source import read_source
from openclc_py.toolchain import clang

SOURCE = """\
typedef struct { char tag; float3 by; } Step;
kernel void other(global int *x) { local int t[100]; t[*x] = 1; barrier(CLK_LOCAL_MEM_FENCE); *x = t[1]; }
kernel void transpose(short n, global float *x, Step step, local float *tile, global int *count)
{
    local uchar order[8];
    int t = get_local_id(0);
    tile[t] = sqrt(x[get_global_id(0)]), order[t] = 7 - t;
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = tile[order[t]] * step.by.z + n + get_num_groups(0);
    atomic_inc(count), atomic_cmpxchg(count + 1, 0, step.tag);
}
"""


def launch_as_described(device, code, layout):
    """As an engine would: by the JSON alone, with the runtime's queue and memory."""
    from openclc_py.runtime.backends.vulkan_driver import ffi, lib, vk

    kernel, api = layout["kernels"][1], device.driver_api
    with device:
        x, count = oc.array(np.arange(16, dtype=np.float32) ** 2), oc.zeros(2, np.int32)
    values = {
        "n": struct.pack("h", -3),
        "x": x._memory.raw,
        "step": struct.pack("b15x4f", 9, 0, 0, 2, 0),
        "tile": bytes(8),
        "count": count._memory.raw,
    }
    data = bytearray(layout["argument_bytes"])
    for each in kernel["parameters"]:
        struct.pack_into(f"{each['size']}s", data, each["offset"], values[each["name"]])
    struct.pack_into("3I", data, kernel["groups_offset"], 2, 1, 1)
    constants = ffi.new("uint32_t[]", [8, 1, 1, kernel["local_bytes"] // 4 + 8])
    places = [vk.VkSpecializationMapEntry(index, 4 * index, 4) for index in range(4)]
    stage = vk.VkPipelineShaderStageCreateInfo(
        stage=vk.VK_SHADER_STAGE_COMPUTE_BIT,
        module=vk.vkCreateShaderModule(
            api.context, vk.VkShaderModuleCreateInfo(codeSize=len(code), pCode=code), None
        ),
        pName=kernel["entry"],
        pSpecializationInfo=(
            kept := vk.VkSpecializationInfo(pMapEntries=places, dataSize=16, pData=constants)
        ),
    )
    wanted = vk.VkComputePipelineCreateInfo(stage=stage, layout=api.bindings.layout)
    pipeline = vk.vkCreateComputePipelines(api.context, ffi.NULL, 1, [wanted], None)[0]
    if layout["arguments_in"] == "buffer":
        buffer = api.bindings.in_buffer(ffi.from_buffer(data))
    else:
        buffer = api.commands.next()
        lib.vkCmdPushConstants(
            buffer,
            api.bindings.layout,
            vk.VK_SHADER_STAGE_COMPUTE_BIT,
            0,
            len(data),
            ffi.from_buffer(data),
        )
    lib.vkCmdBindPipeline(buffer, vk.VK_PIPELINE_BIND_POINT_COMPUTE, pipeline)
    lib.vkCmdDispatch(buffer, 2, 1, 1)
    api.commands.flush()
    assert kept
    assert x.get().tolist() == (np.arange(16).reshape(2, 8)[:, ::-1].ravel() * 2 - 1).tolist()
    assert count.get().tolist() == [16, 9]


def test_vulkan_spirv_runs_as_its_layout_says(vulkan):
    openclc(write("k.cl", SOURCE), "--emit", "vulkan")
    layout = json.loads(Path("k.spv.json").read_text())
    assert (layout["format"], layout["arguments_in"]) == (1, "push_constants")
    assert layout["structs"]["Step"]["fields"][1]["offset"] == 16
    launch_as_described(vulkan, Path("k.spv").read_bytes(), layout)


def test_metals_bindings_run_on_vulkan(vulkan):
    from openclc_py.emit.shaders.files import shader_of
    from openclc_py.emit.shaders.program import Target
    from openclc_py.emit.shaders.vulkan import compile_for_vulkan

    openclc(write("k.cl", SOURCE), "-o", "k.metal")
    shader = shader_of(
        read_unit(read_source("k.cl"), Options()), Target("metal", is_exported=True), Options()
    )
    launch_as_described(
        vulkan, compile_for_vulkan(shader), json.loads(Path("k.metal.json").read_text())
    )
    (head,) = re.findall(r"\[\[kernel]] void transpose\(.*", Path("k.metal").read_text())
    assert "[[buffer(0)]]" in head and "[[threadgroup(0)]]" in head


PYTHON = """\
import math, numpy as np, openclc_py as oc
@oc.kernel
def k(x: oc.Array[np.float32, 2], n: int):
    x[oc.global_id(0), -1] = math.exp(x[0, n // 3]) ** 0.3 + 0.1 * n
"""
CUDA = """\
__constant__ float weights[4];
__global__ void k(float *x) { atomicAdd(x, __shfl_down_sync(~0u, erff(x[threadIdx.x]) * weights[1], 1)); __threadfence(); }
"""


@pytest.mark.parametrize("name", ["k.cl", "k.cu", "k.py"])
def test_clang_takes_the_metal_of_each_language(vulkan, name):
    head, *kernels = (TESTS / "shaders" / "meanings.cl").read_text().split("\nKERNEL(")
    without_double = (each for each in kernels if each.startswith(("integers", "jumps")))
    text = "\nKERNEL(".join([SOURCE + head, *without_double])
    openclc(write(name, {"k.cl": text, "k.cu": CUDA, "k.py": PYTHON}[name]), "-o", "k.metal")
    flags = ["-x", "c++", "-std=c++20", "-fsyntax-only", "-w", "-I", TESTS / "support" / "metal"]
    # A function constant gets its value from the host, and the stand-in defines `threadgroup` away.
    text = Path("k.metal").read_text().replace(" [[function_constant", " = 1; //")
    write("k.metal", text.replace("[[threadgroup(0)]]", ""))
    run(clang.zig(), "clang", "-cc1", *flags, "k.metal")


def test_a_fence_in_metal_waits_for_no_one(vulkan):
    source = "__global__ void k(int *x) { if (threadIdx.x == 0) x[1] = 2, __threadfence(), atomicAdd(x, 1); }"
    openclc(write("k.cu", source), "-o", "k.metal")
    found = re.findall(r"\w+_barrier\b|atomic_thread_fence", Path("k.metal").read_text())
    assert found == ["atomic_thread_fence"]


def test_metal_has_no_double(vulkan):
    path = write(
        "k.cl", "kernel void k(global float *x)\n{\n    *x *= (float)0.1;\n    *x *= 0.1;\n}\n"
    )
    assert re.match(
        r"k.cl:4:.*Metal cannot express double", openclc(path, "-o", "k.metal", status=1).stderr
    )
    assert not Path("k.metal").exists()


@pytest.mark.parametrize(
    ("hint", "end", "is_unrolled"),
    [
        ("#pragma unroll", "n", True),
        ("#pragma unroll 8", "32", True),
        ("__attribute__((opencl_unroll_hint(8)))", "32", True),
        ("#pragma unroll 8", "n", False),
        ("#pragma unroll 8", "100000", False),
        ("#pragma unroll 1", "32", False),
        ("#pragma nounroll", "32", False),
    ],
)
def test_a_short_loop_with_a_hint_is_unrolled_whole(hint, end, is_unrolled):
    source = f"kernel void k(global int *x, int n) {{\n{hint}\nfor (int i = 0; i < {end}; i++) x[i] = 1; }}"
    assert ("[unroll]" in to_slang(source, "", ["k"], Target("vulkan")).source) == is_unrolled
