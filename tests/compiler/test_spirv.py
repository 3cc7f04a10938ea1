"""`-o k.spv` gives valid SPIR-V, also where LLVM's back end alone does not."""

import re
from pathlib import Path

import built_ins
import numpy as np
import pytest
from helpers import need, openclc, write

import openclc_py as oc
from openclc_py.builds.hostless import build_hostless, read_unit
from openclc_py.emit.opencl import emit_opencl
from openclc_py.options import SPIRV_VERSIONS, Options
from openclc_py.parser.source import source_of
from openclc_py.toolchain import clang, validator

TRAPS = {
    "any and all": (
        "x[0] = any(x[1] - 2) + 10 * all((int3)(-1, x[2] - 3, -5)) + 100 * any((short8)(x[3]));",
        11,
    ),
    "null event": (
        "local int t[4]; event_t e[2]; e[0] = async_work_group_copy(t, x, 1, 0); e[1] = async_work_group_copy(t + 1, x + 1, 3, (event_t)0);"
        " wait_group_events(2, e); x[0] = t[3];",
        3,
    ),
    "choice of vectors": ("*(global int4 *)x = x[1] ? (int4)(4) : (int4)(5);", 4),
    "float to float": ("x[0] = convert_float_rtz(x[2] * 1.5f);", 3),
    "load from an array": ("local int t[4]; t[1] = x[2]; x[0] = vload2(0, t).y;", 2),
}
INTEGERS = {
    sign + name: np.dtype(f"{sign or 'i'}{size}")
    for name, size in (("char", 1), ("short", 2), ("int", 4), ("long", 8))
    for sign in ("", "u")
}
PRINTING = "".join(
    f'kernel void k{i}(global ulong *x) {{ {"x[1] += x[2];" * i} if (*x) printf("a%lu", *x); else printf("{i}"); }}\n'
    for i in range(12)
)


def is_valid(binary, version="1.0"):
    return validator.validate([binary], f"spv{version}", ".") == ""


@pytest.mark.device
def test_a_sign_bit_is_minus_one_as_a_float():
    # Only LLVM's optimizer makes valid SPIR-V of these casts, and it then leaves a signed bit.
    source = """kernel void k(global float *x, int a, long b) {
        x[0] = (((short)a - (uchar)b) >> 31) * x[1], x[1] = x[1] || b;
    }"""
    oc.compile(source, optimize=False).k[1, 1](x := np.float32([0, 3]), -5, 1)
    assert x.tolist() == [-3, 1]


@pytest.mark.device
@pytest.mark.parametrize(("body", "expected"), TRAPS.values(), ids=TRAPS)
def test_known_faults_are_mended(body, expected):
    source = f"kernel void k(global int *x) {{ {body} }}"
    unmended, _ = clang.compile_spirv(source, ["-O2"], Options())
    assert not is_valid(unmended)
    openclc(write("k.cl", source), "-o", "k.spv")
    assert is_valid(Path("k.spv").read_bytes())
    for path in ["k.cl", "k.spv"][: 1 + bool(oc.device().spirv_versions)]:
        x = np.arange(4, dtype=np.int32)
        oc.load(path).k[1, 1](x)
        assert x[0] == expected


@pytest.mark.device
@pytest.mark.parametrize("source", INTEGERS)
def test_conversions_between_integers_keep_their_values(source):
    """LLVM's back end makes valid SPIR-V of these, with the wrong sign."""
    calls = [f"convert_{target}4{mode}(*x)" for target in INTEGERS for mode in ("", "_sat")]
    body = "".join(f"out[{i}] = convert_double4({call});" for i, call in enumerate(calls))
    body += "out[16] = (double4)(convert_long(x->x), convert_uchar_sat(x->y), vloada_half3(1, h).x, vloada_half3(1, h).z);"
    kernel = oc.compile(
        f"kernel void k(global {source}4 *x, global half *h, global double4 *out) {{ {body} }}"
    ).k
    limits, out = np.iinfo(INTEGERS[source]), np.zeros((17, 4))
    x = np.array([limits.min, limits.max, limits.min // 3 + 100, 1], INTEGERS[source])
    kernel.over(1)(x, np.arange(8, dtype=np.float16), out)
    for index, dtype in enumerate(INTEGERS.values()):
        clamped = [min(max(int(value), np.iinfo(dtype).min), np.iinfo(dtype).max) for value in x]
        assert out[2 * index].tolist() == x.astype(dtype).astype(float).tolist()
        assert out[2 * index + 1].tolist() == list(map(float, clamped))
    assert out[16].tolist() == [float(x[0]), min(int(x[1]), 255), 4, 6]


@pytest.mark.device
@pytest.mark.parametrize("alignment", [128, 256])
def test_widely_aligned_variables(alignment):
    body = f"volatile int a[4] __attribute__((aligned({alignment}))); a[*x] = 7; *x = a[1];"
    oc.compile(f"kernel void k(global int *x) {{ {body} }}").k.over(1)(x := np.ones(1, np.int32))
    assert x[0] == 7


def test_printf_needs_no_extension():
    openclc(write("k.cl", PRINTING), "-o", "k.spv")
    binary = Path("k.spv").read_bytes()
    assert is_valid(binary) and b"SPV_EXT" not in binary


@pytest.mark.parametrize("version", SPIRV_VERSIONS)
def test_version(version):
    openclc(
        write("k.cl", "kernel void k(global int *x) { *x = 1; }"),
        f"-spv-version={version}",
        "--emit",
        "spirv",
    )
    binary = Path("k.spv").read_bytes()
    assert f"{binary[6]}.{binary[5]}" == version and is_valid(binary, version)


@pytest.mark.device
def test_without_valid_spirv_the_source_runs():
    write("k.cl", "kernel void k(global float2 *x, int n) { x[0] = ldexp(x[0], n); }")
    assert "cannot make valid SPIR-V" in openclc("k.cl", "-o", "k.spv", status=1).stderr
    assert not Path("k.spv").exists()
    x = np.ones((1, 2), np.float32)
    oc.load("k.cl").k.over(1)(x, 3)
    assert x.tolist() == [[8, 8]]


@pytest.mark.parametrize("t", built_ins.DTYPES)
def test_built_ins_give_the_same_as_spirv_and_as_source(t):
    cpus = (each for each in oc.devices() if (each.kind, each.backend) == ("cpu", "opencl"))
    takers = {bool(each.spirv_versions): each for each in cpus}
    need(len(takers) == 2, "a CPU driver that takes SPIR-V, and one that does not")
    kernel, results = oc.compile(built_ins.source(t, ""), optimize=False).compute, []
    for device in takers.values():
        with device:
            results.append(built_ins.results(kernel, t, ""))
    assert list(built_ins.differences(t, "", *results)) == []


def test_a_kernel_keeps_a_name_that_opencl_c_has_taken():
    takers = [device for device in oc.devices() if device.spirv_versions]
    need(takers, "a driver that takes SPIR-V")
    source = source_of("k.cu", "__global__ void half(int *x) { *x /= 2; }")
    kernels = oc.load(write("k.spv", build_hostless(source, "spirv", Options()).data))
    with takers[0]:
        kernels.half[1, 1](x := np.array([6], np.int32))
    assert x[0] == 3


def test_a_kernel_named_like_a_built_in_keeps_its_name_among_line_markers():
    unit = read_unit(source_of("k.cl", "kernel void step(void) {}"), Options())
    words = re.sub(r"(?m)^#.*", "", emit_opencl(unit.side, keeps_lines=True))
    assert re.findall(r"\w+", words) == ["kernel", "void", "step", "void"]
