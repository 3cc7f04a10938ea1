"""Each file in programs/ checks itself and prints "ok". Each example prints "Passed"."""

import re
import shutil

import pytest
from helpers import ROOT, TESTS, need, openclc, run, write

import openclc_py as oc

pytestmark = pytest.mark.device
PROGRAMS = sorted((TESTS / "programs").glob("*.cl*"))
# Plain Python and notebooks are run by hosts/test_examples.py, and folders by tests of their own.
EXAMPLES = sorted(
    path for kind in ("cl", "clpp", "cu", "pycl") for path in ROOT.glob(f"examples/*.{kind}")
)


def build(path, *flags):
    own = re.findall(r"^// flags: (.*)", path.read_text(), re.MULTILINE)
    assert openclc(path, *own, *flags, "-o", "program").stderr == ""


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.name)
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_program(path, level):
    build(path, level, "-Wall", "-Werror")
    if path.stem == "program_scope" and re.search("PoCL [3-6]", oc.device().version):
        assert re.search("program scope variable|-cl-std", run("./program", status=1).stderr)
    else:
        assert run("./program").stdout == "ok\n"


@pytest.mark.parametrize("name", ["launch_syntax.cl", "memory.cl", "constant_memory.cl"])
def test_program_with_the_choices_for_a_gpu(name, layer):
    build(TESTS / "programs" / name)
    assert run("./program", env=layer("gpu")).stdout == "ok\n"


@pytest.mark.parametrize("compiler", ["zig cc", "g++"])
def test_other_host_compilers(compiler):
    need(compiler == "zig cc" or shutil.which(compiler), compiler)
    for name in ("launch_syntax.cl", "c_meanings.cl"):
        openclc(TESTS / "programs" / name, "-ccbin", compiler, "-o", "program")
        assert run("./program").stdout == "ok\n"
    write("assert.cl", "#include <assert.h>\nint main(void) { assert(0); }")
    assert "Assertion" in openclc("run", "-ccbin", compiler, "assert.cl", status=-6).stderr


@pytest.mark.parametrize("name", ["memory.cl", "streams.cl", "silent_fail.cl"])
def test_the_c_library_is_clean_under_asan_and_ubsan(name):
    need(shutil.which("gcc"), "gcc")
    flags = [
        "-Xcompiler",
        "-fsanitize=address,undefined",
        "-Xcompiler",
        "-fno-sanitize-recover=all",
    ]
    build(TESTS / "programs" / name, "-ccbin", "gcc", *flags)
    # PoCL's compiler leaks, and CUDA's driver maps memory where ASan would keep a gap.
    write("drivers", "leak:libpocl\nleak:libLLVM\n")
    settings = {"LSAN_OPTIONS": "suppressions=drivers", "ASAN_OPTIONS": "protect_shadow_gap=0"}
    assert run("./program", env=settings).stdout == "ok\n"


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_example(path):
    assert openclc("run", path).stdout.startswith("Passed")


def test_streams_that_are_destroyed_unawaited_do_not_pile_up():
    source = """
    #include <openclc_rt.h>
    #include <stdio.h>
    #include <sys/resource.h>
    kernel void slow(global volatile int *x) { for (int i = 0; i < 100000; i++) *x = i; }
    int main(void)
    {
        int *x = oclcMalloc(sizeof *x);
        for (int i = 1; i <= 20000; i++) {
            oclcStream stream;
            struct rusage usage;
            oclcStreamCreate(&stream);
            slow<<<1, 1, 0, stream>>>(x);
            oclcStreamDestroy(stream);
            if (i % 10000 == 0 && !getrusage(RUSAGE_SELF, &usage)) printf("%ld ", usage.ru_maxrss);
        }
    }
    """
    if oc.device().kind != "cpu":
        pytest.skip("one work-item's loop would take minutes")
    halfway, end = map(int, openclc("run", write("app.cl", source)).stdout.split())
    assert end - halfway < 16 << 10, "KiB"
