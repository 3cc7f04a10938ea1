"""PTX, as far as it can be judged with no GPU. tests/nvidia/ runs it."""

import re
import shutil
from pathlib import Path

import built_ins
import pytest
from differential import unit_of
from helpers import ADD, TESTS, need, openclc, run, write

import openclc_py as oc
from openclc_py.emit.library import library
from openclc_py.emit.ptx import compile_ptx
from openclc_py.parser import vocabulary
from openclc_py.runtime.installation import has_cuda_extra

SHARING = """
__constant__ float weights[2] = { 1, 2 };
__device__ int calls;
extern "C" __global__ void __launch_bounds__(64 * 2, 3) kernel(const float *__restrict__ x, float *y, int n) {
    extern __shared__ float s[];
    s[threadIdx.x] = x[threadIdx.x] / weights[n];
    __syncthreads();
    y[atomicAdd(&calls, 1)] = __shfl_down_sync(~0u, s[0], 1);
}
"""


@pytest.fixture(autouse=True)
def with_the_extra():
    need(has_cuda_extra(), "the cuda extra")


def ptx_of(name, source, *flags):
    openclc(write(name, source), *flags, "-o", "k.ptx")
    # NVIDIA's assembler is no dependency, but is the best judge where it is installed.
    if assembler := shutil.which("ptxas"):
        run(assembler, "-arch=sm_90", "k.ptx")
    return Path("k.ptx").read_text()


def parameters(ptx, kernel):
    return re.search(rf"\.visible \.entry {kernel}\((.*?)\)", ptx, re.S)[1].count(".param")


def test_opencl_keeps_its_signature():
    ptx = ptx_of("k.cl", ADD)
    assert parameters(ptx, "add") == 3 and "envreg" not in ptx and ".func" not in ptx


def test_cuda_keeps_its_signature():
    ptx = ptx_of("k.cu", SHARING, "-arch=sm_80")
    assert parameters(ptx, "kernel") == 3 and ".target sm_80" in ptx
    assert "oclc_constants[8] = {0, 0, 128, 63, 0, 0, 0, 64}" in ptx
    for part in (
        "ld.const",
        "ld.global.nc",
        "shfl.sync.down",
        "div.rn.f32",
        ".maxntid 128",
        ".minnctapersm 3",
    ):
        assert part in ptx


def test_fast_maths_is_only_on_request():
    source = "__global__ void k(float *x) { *x = expf(x[1]) / x[2] + x[3] * x[4]; }"
    exact, fast = ptx_of("k.cu", source), ptx_of("k.cu", source, "--use_fast_math", "--fmad=false")
    assert "div.rn" in exact and "div.rn" not in fast
    assert "fma" in exact and "fma" not in fast


def test_the_library_has_every_built_in():
    named = vocabulary.WORK_ITEM_FUNCTIONS | vocabulary.FLOAT_FUNCTIONS | vocabulary.RELATIONS
    named |= (
        vocabulary.FIRST_ARGUMENT_FUNCTIONS | vocabulary.NUMBER_FUNCTIONS | vocabulary.REDUCTIONS
    )
    assert [name for name in named if not library("ptx", "portable").definition_of(name)] == []


@pytest.mark.parametrize(("t", "n"), [("float", ""), ("double", "3"), ("char", "4"), ("ulong", "")])
def test_built_ins_leave_nothing_undefined(t, n):
    assert ".extern" not in ptx_of("k.cl", built_ins.source(t, n))


@pytest.mark.parametrize("name", ["local_memory.cl", "constant_memory.cl", "printing.cl"])
def test_an_executable_needs_opencl_only_for_images(name):
    assert "oclc_lacks_ptx" not in openclc(TESTS / "programs" / name, "--emit", "c").stdout
    assert "oclc_lacks_ptx" in openclc(TESTS / "programs" / "images.cl", "--emit", "c").stdout


def test_images_have_no_ptx():
    write("k.cl", "kernel void k(read_only image2d_t image) {}")
    assert "images and samplers need OpenCL" in openclc("k.cl", "-o", "k.ptx", status=1).stderr


def test_a_shuffle_of_a_variable_that_one_lane_has_set_keeps_the_branch():
    body = "int at; if (threadIdx.x % 32 == 0) at = atomicAdd(next, 1); *out = __shfl_sync(~0u, at, 0);"
    write("k.cu", f"__global__ void k(int *next, int *out) {{ {body} }}")
    assert re.search(
        r"(?s)@%p\d+ bra.*atom.*shfl", openclc("k.cu", "--emit", "ptx", "-o", "-").stdout
    )


def test_a_table_keeps_the_padding_of_vectors_of_three():
    source = """typedef struct { uchar3 at; char tag[4]; } Point;
        constant Point points[] = { { (uchar3)(1, 2, 3), "<3 x" }, { (uchar3)(4), { 5, 6, 7, 8 } } };
        kernel void k(global int *p) { *p = points[*p].at.y + points[*p].tag[p[1]]; }"""
    assert "{1, 2, 3, 0, 60, 51, 32, 120, 4, 4, 4, 4, 5, 6, 7, 8}" in ptx_of("k.cl", source)


def test_no_extreme_has_16_bits():
    """tests/nvidia/ has the values, which only a GPU can get wrong."""
    ptx = ptx_of("k.cl", "kernel void k(global short *p, short a, short b) { *p = max(a, b); }")
    assert re.findall(r"(?:max|setp|selp)\.\S+", ptx) == ["setp.gt.s16", "selp.b16"]


def test_a_narrow_store_takes_a_register_of_its_own_width():
    """programs/bits_and_nulls.cl has the values, which only a GPU can get wrong."""
    ptx = ptx_of("k.cl", "kernel void k(global uchar *p, float x) { *p = as_uint(x * x); }")
    assert re.search(r"cvt\.u16\.u32 (\w+), %r\d+; st\.global\.b8\s+\S+ \1;", ptx)


@pytest.mark.parametrize(
    ("test", "is_constant"), [('n && "so"', True), ("(n ? t : 0) != 0", False)]
)
def test_constant_memory_is_not_compared_with_null(test, is_constant):
    source = f"constant int t[2] = {{ 1, 2 }}; kernel void k(global int *p, int n) {{ *p = t[n] + ({test}); }}"
    ptx = ptx_of("k.cl", source)
    assert (".const" in ptx) == is_constant and not (is_constant and "setp.ne.b64" in ptx)


@pytest.mark.parametrize(
    ("left", "right", "product"),
    [("int", "int", "wide.s32"), ("uint", "uint", "wide.u32"), ("int", "uint", "lo.s64")],
)
def test_a_product_of_extended_words_widens(left, right, product):
    body = "long wide = a; if (wide < *p) p[1] = wide * b + p[2];"
    ptx = ptx_of("k.cl", f"kernel void k(global long *p, {left} a, {right} b) {{ {body} }}")
    assert re.findall(r"(?:mul|mad)\.(\S+)", ptx) == [product]


def embedded_ptx(source):
    kernel = oc.compile(source, language="cuda", optimize=False).k
    return next(each.ptx for each in kernel._start().programs.table.programs if each.ptx).decode()


def test_a_kernel_that_may_start_early_waits_before_all_else():
    ptx = embedded_ptx("""__global__ void k(const int *__restrict__ x, int *__restrict__ y, int n) {
        if (threadIdx.x < n) y[threadIdx.x] = *x;
    }""")
    assert re.search(r"\n\{\s+//overlap: griddepcontrol\.wait;", ptx) and ".nc." not in ptx
    assert len(re.findall(r"mov\.b64 %rd\d+, 0;", ptx)) == 2, "CUDA's driver needs no offsets"
    if assembler := shutil.which("ptxas"):
        run(assembler, "-arch=sm_90", write("new.ptx", re.sub("//cuda:|//overlap:", "", ptx)))
        run(assembler, "-arch=sm_80", write("old.ptx", ptx.replace("//cuda:", "")))


@pytest.mark.parametrize(
    "statement", ["*y = table[*y];", 'asm("shfl.up.b32 %0, %0, 1, 0;" : "+r"(*y));']
)
def test_some_kernels_must_not_start_early(statement):
    source = f"__constant__ int table[4]; __global__ void k(int *y) {{ {statement} }}"
    assert "overlap" not in embedded_ptx(source)


@pytest.mark.parametrize("value", ["(j & 3) / sqrt(x[j])", "sqrt((float)(j & 3)) * *x"])
def test_no_lane_gets_an_approximation_of_its_own(value):
    """NVIDIA's `rsqrt`, or a root that is worked out here, has other bits than the kernel's."""
    body = f"int i = get_global_id(0), j = get_global_id(1); y[j * 64 + i] = {value};"
    table = unit_of(f"kernel void k(global float *x, global float *y) {{ {body} }}").table
    variant = next(each for each in table.kernels[0].variants if "32x8+items1x4" in each.name)
    program = table.programs[variant.program]
    ptx = compile_ptx("".join(program.sources), program.options, {}, 70)
    assert "rsqrt" not in ptx and ptx.count("sqrt.approx") >= 4
