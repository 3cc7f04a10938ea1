"""A failure at run time names its line, its kernel and its cause, and exits with status 1."""

import pytest
from helpers import NO_DRIVERS, openclc, run

pytestmark = pytest.mark.device

CASES = {
    "put<<<1, 1 << 20>>>(x);": "kernel put: a block of 1048576 x 1 x 1 is too large: the limit on",
    "put<<<-argc, 4>>>(x);": "kernel put: the grid's size along x is negative (-2)",
    "put<<<1, dim3(1, -1)>>>(x);": "kernel put: the block's size along y is negative",
    "put<<<dim3(1 << 30, 1 << 30, 1 << 30)>>>(x);": "kernel put: the grid has more than 2^63",
    "put<<<1>>>(host);": "kernel put: argument x is a host pointer",
    "oclcFree(x); oclcMalloc(16); put<<<1>>>(x);": "kernel put: argument x points to memory that was freed",
    "put<<<1>>>(x + 5);": "kernel put: argument x points past the end of its allocation of 16 bytes",
    "put<<<1>>>((int *)((char *)x + 1));": "kernel put: argument x is 1 bytes into its allocation",
    "fixed<<<1, 4>>>();": "kernel fixed: the block is 4 x 1 x 1, and the kernel requires 8 x 1 x 1",
    "shared<<<1, 1>>>();": "kernel shared: local scratch needs its size",
    "shared<<<1, 1, 1 << 30>>>();": "bytes of local memory, and the limit on",
    "shared<<<1, 1, -4>>>();": "kernel shared: the size of local scratch is negative",
    "oclcStream s; oclcStreamCreate(&s); oclcStreamDestroy(s); put<<<1, 1, 0, s>>>(x);": "the stream was destroyed",
    "oclcImage i; oclcImageCreate(&i, 4, 0, 0, 4, oclcFloat); look<<<1>>>(i);": "must be an image2d_t, and is an image1d_t",
    "oclcMemcpy(x + 2, host, 12, oclcMemcpyHostToDevice);": "oclcMemcpy: 12 bytes at offset 8 go past the end of the destination, an allocation of 16 bytes",
    "oclcMemcpy(host, x, 17, oclcMemcpyDeviceToHost);": "past the end of the source",
    "oclcMemcpy(host, x, 4, oclcMemcpyHostToDevice);": "the destination is a host pointer",
    "oclcMemcpy(x, x + 2, 4, oclcMemcpyDeviceToHost);": "the destination is a device pointer",
    "oclcMemcpy(x, x + 1, 8, oclcMemcpyDeviceToDevice);": "overlap",
    "oclcMemset(x, 0, 17);": "oclcMemset: 17 bytes at offset 0 go past the end",
    "oclcMalloc(1L << 50);": "oclcMalloc: out of memory: cannot allocate 1125899906842624 bytes",
    "oclcMalloc(-argc);": "oclcMalloc: the size is negative (-2)",
    "oclcFree(x); oclcFree(x);": "oclcFree: the argument points to memory that was freed",
    "oclcFree(x + 1);": "oclcFree: the argument points 4 bytes into its allocation",
    "precise<<<1>>>(0); put<<<1>>>(host);": "kernel put",
    "mixed<<<1>>>(oclcMalloc(1 << 17), x); put<<<1>>>(host);": "kernel ",
}
HEAD = """#include <openclc_rt.h>
constant int own[1] = { 0 };
kernel void put(global int *x) { *x = 1; }
kernel __attribute__((reqd_work_group_size(8, 1, 1))) void fixed(void) {}
kernel void shared(local int *scratch) {}
kernel void look(read_only image2d_t image) {}
kernel void precise(double x) {}
kernel void mixed(constant int *given, global int *out) { constant int *p = *out ? own : given; *out = *p; }
int main(int argc, char **argv) { int host[8], *x = oclcMalloc(16); switch (atoi(argv[1])) {
"""
FIRST_LINE = HEAD.count("\n") + 1


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("failures")
    cases = "".join(f"case {index}: {{ {code} break; }}\n" for index, code in enumerate(CASES))
    (folder / "app.cl").write_text(HEAD + cases + "} }\n")
    openclc("app.cl", cwd=folder)
    return folder / "a.out"


@pytest.mark.parametrize("index", range(len(CASES)), ids=list(CASES))
def test_failure(program, index):
    message = run(program, index, status=1).stderr
    assert message.startswith(f"app.cl:{FIRST_LINE + index}: error: ")
    assert list(CASES.values())[index] in message


def test_double_stops_only_the_kernel_that_uses_it(program, layer):
    assert (
        "kernel precise: it uses double"
        in run(program, len(CASES) - 2, status=1, env=layer("no_double")).stderr
    )
    assert "host pointer" in run(program, 4, status=1, env=layer("no_double")).stderr


def test_a_parameter_that_must_stay_constant_is_held_to_the_limit(program, layer):
    message = run(program, len(CASES) - 1, status=1, env=layer("gpu")).stderr
    assert "argument given has 131072 bytes, and the limit on constant memory is 65536" in message


def test_no_device(program):
    message = run(program, 0, status=1, env=NO_DRIVERS).stderr
    assert message.startswith(f"app.cl:{FIRST_LINE - 1}: error: oclcMalloc: no device")
