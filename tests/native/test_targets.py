"""`--target`, and hosts whose types are not the device's."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from helpers import HELLO, NO_DRIVERS, TESTS, need, openclc, run, write

ARM_LIBRARIES = "/usr/aarch64-linux-gnu"
WINDOWS, ARM = "x86_64-windows", "aarch64-linux"

PORTABLE = """\
#include <openclc_rt.h>
#include <stdint.h>
#include <stdio.h>
typedef struct { signed char tag; int64_t id; ulong2 pair; long long last; } Record;
static int64_t total(Record r) { return r.tag + r.id + r.pair.y + r.last + (1LL << 40); }
long device_only(char c) { return c * 1L << 40; }
kernel void sum(Record r, long wide, char small, global long *out, global const char *bytes)
{
    *out = total(r) + wide + small + device_only(*bytes);
}
int main(void)
{
    Record r = { -1, 1LL << 33, { 0, 1ULL << 34 }, 1LL << 35 };
    int64_t got, *out = oclcMalloc(sizeof got);
    signed char *bytes = oclcMalloc(1);
    oclcMemset(bytes, -1, 1);
    sum<<<1>>>(r, 1LL << 36, -2, out, bytes);
    oclcMemcpy(&got, out, sizeof got, oclcMemcpyDeviceToHost);
    puts(got == total(r) + (1LL << 36) - 2 - (1LL << 40) ? "ok" : "wrong");
}
"""
# The two sides must agree, whatever the host's types are.
CUDA = """\
#include <cstdio>
struct Mixed { char c; long l; unsigned long u; wchar_t w; long2 v; };
__host__ __device__ long long fold(Mixed m) { return m.c + (m.u + 1 > 0xFFFFFFFFull) + m.w + m.v.y + sizeof m; }
__global__ void k(Mixed m, long long *out) { *out = fold(m); }
int main()
{
    Mixed m = { (char)200, 1, 0xFFFFFFFF, 7, { 1, -5 } };
    long long got, *out;
    cudaMalloc(&out, sizeof got);
    k<<<1, 1>>>(m, out);
    cudaMemcpy(&got, out, sizeof got, cudaMemcpyDeviceToHost);
    puts(got == fold(m) ? "ok" : "wrong");
}
"""


def test_an_arm_executable_starts_and_says_that_it_has_no_driver():
    need(shutil.which("qemu-aarch64") and os.path.isdir(ARM_LIBRARIES), "qemu, and Arm's libc")
    openclc(write("app.cl", PORTABLE), "--target", ARM, "-Wall", "-Werror", "-o", "app")
    result = run("qemu-aarch64", "-L", ARM_LIBRARIES, "app", env=NO_DRIVERS, status=1)
    assert result.stderr.startswith("app.cl:14: error: oclcMalloc: no device: libOpenCL.so.1")
    assert os.fsencode(sys.prefix) not in Path("app").read_bytes()


@pytest.mark.parametrize(
    ("target", "start"), [(WINDOWS, b"\x64\x86"), ("aarch64-macos", b"\xcf\xfa\xed\xfe\x0c")]
)
def test_a_program_and_the_c_library_compile(target, start):
    flags = ["--target", target, "-Xcompiler", "-Wall,-Wextra,-Werror"]
    openclc(write("app.cl", PORTABLE), "-c", *flags)
    openclc("app.o", "-dlink", *flags)
    assert all(Path(name).read_bytes().startswith(start) for name in ("app.o", "a_dlink.o"))


@pytest.mark.skipif(
    not os.environ.get("OPENCLC_TEST_WINE"), reason="zig takes minutes to build Windows's libraries"
)
@pytest.mark.parametrize("name", ["app.cl", "app.cu", "streams.cl", "memory.cl"])
def test_a_windows_executable_runs_under_wine(name):
    write("app.cl", PORTABLE)
    write("app.cu", CUDA)
    path = name if os.path.exists(name) else TESTS / "programs" / name
    openclc(path, "--target", WINDOWS, timeout=600)
    assert run("wine", "a.exe", env={"OPENCLC_DEVICE": "pocl"}).stdout == "ok\n"


@pytest.mark.parametrize(
    ("target", "shared", "message"),
    [
        (WINDOWS, "typedef struct { long n; double x; } T;", "1:18: error: both sides"),
        (WINDOWS, "typedef int T[1L << 2];", "long has 32 bits on this host"),
        (WINDOWS, "typedef struct { int_fast32_t n; double x; } T;", "int_fast types"),
        (WINDOWS, "#define T long", "3:30: error: this pointer cannot be passed"),
        (ARM, "typedef struct { char c; } T;", "char is unsigned on this host"),
        (ARM, "#define T char", "cannot be passed, since char is unsigned"),
    ],
)
def test_a_type_that_differs_is_an_error(target, shared, message):
    launch = "kernel void k(global T *x) {}\nvoid launch(T *x) { k<<<1>>>(x); }"
    write("app.cl", f"{shared}\n{launch}")
    flags = ["-c", "--target", target, "-include", "stdint.h"]
    assert message in openclc("app.cl", *flags, status=1).stderr


def test_a_helper_with_char_follows_the_host_compilers_choice():
    helper = "static int is_low(char c) { return c < 0; }\n"
    text = HELLO.replace("kernel void", f"{helper}kernel void").replace("= VALUE;", "= is_low(-1);")
    write("app.cl", text.replace(", x);", ", x + is_low(-1));"))
    assert "char is unsigned" in openclc("app.cl", "-c", "-funsigned-char", status=1).stderr
    assert "char is unsigned" in openclc("app.cl", "-c", "--target", ARM, status=1).stderr
    openclc("app.cl", "-c", "--target", ARM, "-fsigned-char")


def test_portable_types_run_with_an_unsigned_char():
    for path in (write("app.cl", PORTABLE), write("app.cu", CUDA)):
        assert openclc("run", path, "-funsigned-char").stdout == "ok\n"


def test_cuda_device_code_has_the_targets_types():
    check = 'static_assert(sizeof(long) == 4 && sizeof(Mixed) == 24, "");'
    openclc(write("app.cu", CUDA + check), "-c", "--target", WINDOWS)
    assert "uint u;" in openclc("app.cu", "--emit", "opencl", "--target", WINDOWS).stdout


def test_device_code_sees_the_targets_macros():
    write("k.cl", "#if defined _WIN32 && !defined __linux__\nkernel void windows(void) {}\n#endif")
    assert "windows" in openclc("k.cl", "--emit", "opencl", "--target", WINDOWS).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--target arm-linux", "there is no target 'arm-linux'"),
        ("--target aarch64-linux-musl", "there is no target"),
        (f"--target {ARM} -ccbin gcc", "takes no -ccbin"),
        (f"--target {ARM} -run", "takes no -ccbin or -run"),
        (f"--target {WINDOWS} -o k.dll", "can only be static"),
    ],
)
def test_refusals(arguments, message):
    assert message in openclc(write("k.cl", HELLO), *arguments.split(), status=1).stderr
