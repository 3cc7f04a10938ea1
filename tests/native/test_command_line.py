import os
import shutil
import sys
from pathlib import Path

import pytest
from helpers import ADD, HELLO, ROOT, TESTS, need, openclc, python, run, write

KERNEL = "kernel void put(global int *x) { *x = VALUE; }\n"


def test_default_output_and_no_scratch_files():
    write("app.cl", HELLO)
    openclc("app.cl")
    assert sorted(os.listdir()) == ["a.out", "app.cl"]
    assert run("./a.out", env={"PATH": "", "PYTHONHOME": "/nowhere"}).stdout == "7\n"


@pytest.mark.parametrize("dashes", ["-", "--"])
def test_long_options_take_one_dash_or_two(dashes):
    write("app.ocl", HELLO)
    need(shutil.which("gcc"), "gcc")
    flags = [
        f"{dashes}{flag}"
        for flag in ("cl-std=CL2.0", "spv-version=1.2", "ccbin=gcc", "Wall", "Werror")
    ]
    log = openclc(*flags, "app.ocl", "-v", "-g", "-D", "VALUE=9", "-o", "app").stderr
    assert "-cl-std=CL2.0" in log and "spirv64v1.2" in log and "gcc -O0" in log
    assert run("./app").stdout == "9\n"
    assert openclc(f"{dashes}version").stdout.startswith("openclc 0.")


@pytest.mark.parametrize("unused", ["*x = VALUE;", "put<<<1>>>(d);"], ids=["kernel", "host"])
def test_warnings(unused):
    write("app.cl", HELLO.replace(unused, f"int spare; {unused}"))
    assert openclc("app.cl", "-c").stderr == ""
    assert "warning: unused variable 'spare'" in openclc("app.cl", "-c", "-Wall").stderr
    assert (
        "error: unused variable 'spare'"
        in openclc("app.cl", "-c", "-Wall", "-Werror", status=1).stderr
    )
    assert openclc("app.cl", "-c", "-Wall", "-Werror", "-Wno-unused-variable").stderr == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no input file"),
        (["missing.cl"], "cannot read 'missing.cl'"),
        (["app.txt"], "no known kind"),
        (["app.cl", "--fast"], "unrecognized arguments: --fast"),
        (["app.cl", "-cl-std=CL9"], "invalid choice"),
        (["app.cl", "-ccbin", "no-such-cc"], "host compiler 'no-such-cc' was not found"),
        (["app.cl", "-o", "no/folder/app"], "cannot write 'no/folder/app'"),
        (["app.cl", "-o", "."], "cannot write '.'"),
        (["app.cl", "-o", "other.cl"], "cannot make a '.cl' file"),
        (["tune", "--profile", "app.cl"], "takes no --profile"),
        (["app.cl", "-lnothing"], "nothing"),
        (["app.cl", "app.cl", "-o", "k.py"], "one source file"),
    ],
)
def test_misuse(arguments, message):
    write("app.cl", HELLO)
    assert message in openclc(*arguments, status=1).stderr
    assert os.listdir() == ["app.cl"]


@pytest.mark.parametrize("output", ["app.cl", "./app.cl", "link", "hard", "value.inc"])
@pytest.mark.parametrize("flags", [[], ["--emit", "opencl"]])
def test_no_input_is_overwritten(output, flags):
    write("value.inc", "#define VALUE 1\n")
    source = write("app.cl", '#include "value.inc"\n' + HELLO)
    os.symlink("app.cl", "link")
    os.link("app.cl", "hard")
    assert "would overwrite the input" in openclc("app.cl", *flags, "-o", output, status=1).stderr
    assert (
        source.read_text().endswith(HELLO) and Path("value.inc").read_text() == "#define VALUE 1\n"
    )


def test_a_failed_build_leaves_the_old_output():
    write("app.cl", HELLO + "oops")
    write("app", "old")
    openclc("app.cl", "-o", "app", status=1)
    assert Path("app").read_text() == "old" and sorted(os.listdir()) == ["app", "app.cl"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["-o", "out"],
        ["-g", "-o", "out"],
        *(["-o", f"out.{s}"] for s in ("o", "so", "c", "py", "spv")),
    ],
    ids=" ".join,
)
def test_output_is_reproducible(arguments, tmp_path_factory):
    outputs = []
    for seed in "12":
        openclc(
            TESTS / "programs" / "launch_syntax.cl",
            *arguments,
            env={
                "PYTHONHASHSEED": seed,
                "OPENCLC_CACHE_DIR": f"{tmp_path_factory.getbasetemp()}/{seed}",
            },
        )
        outputs.append(Path(arguments[-1]).read_bytes())
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize(
    "declaration", ["kernel void put(global int *x);\n", ""], ids=["declared", "undeclared"]
)
def test_a_kernel_from_another_file(declaration):
    write("main.cl", HELLO.replace(KERNEL, declaration))
    write("kernels.cl", "int helper(void) { return 3; }\n" + KERNEL.replace("VALUE", "helper()"))
    write(
        "more.cl",
        "int helper(void) { return 4; }\nkernel void other(global int *x) { *x = helper(); }\n",
    )
    assert openclc("run", "main.cl", "kernels.cl", "more.cl").stdout == "3\n"


def test_objects_libraries_and_plain_sources():
    write("include/api.h", "kernel void put(global int *x);\nint shared(int x);\n")
    write(
        "kernels.cl",
        '#include "api.h"\nint shared(int x) { return x + 1; }\n'
        + KERNEL.replace("VALUE", "shared(1)"),
    )
    write(
        "main.clpp",
        '#include <string>\nextern "C" {\n#include "api.h"\nint plain(void);\n}\n'
        + HELLO.replace(KERNEL, "").replace(
            ", x);", ", shared(x) + plain() + (int)std::string(x, 0).size());"
        ),
    )
    write("plain.c", "int plain(void) { return 10; }\n")
    openclc("-c", "main.clpp", "kernels.cl", "-I", "include")
    os.mkdir("lib")
    openclc("-shared", "plain.c", "-o", "lib/libplain.so")
    openclc(
        "main.o", "kernels.o", "-Llib", "-l", "plain", f"-Wl,-rpath,{os.getcwd()}/lib", "-o", "app"
    )
    assert run("./app").stdout == "15\n"


def test_a_stale_declaration_does_not_link():
    write("main.cl", HELLO.replace(KERNEL, "kernel void put(global int *x);\n"))
    write("kernels.cl", "kernel void put(global int *x, int value) { *x = value; }\n")
    assert (
        "main.cl:10:5: error: no file in this program defines"
        in openclc("main.cl", "kernels.cl", status=1).stderr
    )


def test_each_file_gets_its_own_build_of_a_header_kernel():
    write("put.h", KERNEL)
    write(
        "other.cl", '#define VALUE 100\n#include "put.h"\nvoid other(int *x) { put<<<1>>>(x); }\n'
    )
    main = HELLO.replace(KERNEL, '#include "put.h"\nvoid other(int *x);\n')
    write(
        "main.cl",
        main.replace(
            "printf(",
            "int first = x; other(d); oclcMemcpy(&x, d, 4, oclcMemcpyDeviceToHost); x += first; printf(",
        ),
    )
    assert openclc("run", "main.cl", "other.cl").stdout == "107\n"


def test_a_kernel_defined_twice():
    write("a.cl", HELLO)
    write("b.cl", "kernel void put(global int *x) {}\n")
    assert (
        "b.cl:1:13: error: kernel 'put' is defined twice"
        in openclc("a.cl", "b.cl", status=1).stderr
    )


def test_a_shared_library_runs_under_ctypes():
    write("lib.cl", HELLO.replace("int main", "void hello"))
    openclc("lib.cl", "-o", "lib.so")
    assert python("import ctypes; ctypes.CDLL('./lib.so').hello()").stdout == "7\n"


def test_emitted_c_builds_the_same_program():
    write("app.cl", HELLO)
    openclc("app.cl", "-o", "generated.c")
    assert "put<<<" not in Path("generated.c").read_text()
    assert openclc("run", "generated.c").stdout == "7\n"


def test_make_rebuilds_when_a_header_changes():
    need(shutil.which("make"), "make")
    write("my headers/value.h", "#define VALUE 1\n")
    write("app.cl", '#ifdef __OPENCL_VERSION__\n#include "my headers/value.h"\n#endif\n' + HELLO)
    write(
        "Makefile",
        f"app.o: app.cl\n\t'{sys.executable}' -m openclc_py -c $< -o $@ -MD -MF deps\n-include deps\n".encode(),
    )
    run("make")
    run("make", "-q")
    os.utime("my headers/value.h", (2**32, 2**32))
    run("make", "-q", status=1)
    openclc("app.cl", "-c", "-MD")
    assert Path("app.d").read_text().startswith("app.o: \\\n  app.cl")
    assert "stdio.h" in Path("app.d").read_text()


def test_mmd_leaves_out_system_headers():
    write("own.h", "#include <stdlib.h>\n")
    openclc(write("app.cl", '#include "own.h"\n' + HELLO), "-c", "-MMD")
    assert Path("app.d").read_text().split() == ["app.o:", "\\", "app.cl", "\\", "own.h", "own.h:"]


def test_run_is_cached_until_any_input_changes():
    def run_and_report():
        result = openclc("run", "-v", "-Iinclude", "app.cl")
        return result.stdout, "clang" in result.stderr

    write("include/inner.h", "#define VALUE 1\n")
    write("include/outer.h", '#include "inner.h"\n')
    write("app.cl", '#include "outer.h"\n' + HELLO)
    assert [run_and_report(), run_and_report()] == [("1\n", True), ("1\n", False)]
    times = os.stat("include/inner.h")
    write("include/inner.h", "#define VALUE 2\n")
    os.utime("include/inner.h", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert run_and_report() == ("2\n", True)
    write("outer.h", "#define VALUE 3\n")
    assert run_and_report() == ("3\n", True)
    assert sorted(os.listdir()) == ["app.cl", "include", "outer.h"]


@pytest.mark.parametrize(
    "cache", [{}, {"OPENCLC_CACHE_DIR": "/dev/null/cache"}], ids=["cached", "no cache"]
)
def test_run_passes_on_arguments_input_and_status(cache):
    write(
        "app.cl",
        '#include <stdio.h>\nint main(int n, char **v) { printf("%s %s %c", v[1], v[2], getchar()); return n; }',
    )
    assert (
        openclc("run", "app.cl", "--", "-o", "a b", input="x", status=3, env=cache).stdout
        == "-o a b x"
    )


SAVED = {
    "BOM": lambda data: b"\xef\xbb\xbf" + data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "tabs": lambda data: data.replace(b"    ", b"\t"),
    "UTF-8 comments": lambda data: data.replace(b"}\n", "} /* größe 速度 */\n".encode(), 1),
    "Latin-1 comments": lambda data: data.replace(b"}\n", "} /* größe */\n".encode("latin-1"), 1),
    "no final newline": lambda data: data.rstrip(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(("name", "output"), [("vec_add.cl", "out"), ("saxpy.pycl", "out.spv")])
def test_files_as_people_save_them(save, name, output):
    outputs = []
    for data in (clean := (ROOT / "examples" / name).read_bytes(), save(clean)):
        write(name, data)
        openclc(name, "-o", output)
        outputs.append(Path(output).read_bytes())
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize(
    "folder",
    [
        "a b",
        'it\'s "q" """',
        "back\\slash * %s {{ x }} ??)",
        "größe",
        "-dash",
        os.fsdecode(b"caf\xe9"),
        "new\nline",
    ],
)
def test_any_path(folder):
    write(f"{folder}/value.h", "#define VALUE 5\n#define SAME(x) x\n")
    path = f"./{folder}/{folder}.cl"
    write(path, '#include "value.h"\n' + HELLO.replace("put<<<1>>>(d)", "SAME(put<<<1, 1>>>(d))"))
    assert openclc("run", path).stdout == "5\n"
    openclc(path, "-o", "kernels.py")
    assert python("import kernels; print(kernels.VALUE)").stdout == "5\n"


def test_raw_opencl_needs_only_the_one_header():
    need(os.path.exists("/usr/include/CL/opencl.h"), "OpenCL's headers")
    raw = "size_t at; cl_mem buffer = oclcBuffer(d, &at); CL_CHECK(clEnqueueReadBuffer(oclcQueue(), buffer, 1, at, 4, &x, 0, 0, 0))"
    write("app.cl", HELLO.replace("oclcMemcpy(&x, d, sizeof x, oclcMemcpyDeviceToHost);", raw))
    assert openclc("run", "app.cl").stdout == "7\n"


def test_kernels_in_cpp_for_opencl():
    write(
        "app.clpp",
        HELLO.replace(
            KERNEL,
            "template <class T> T twice(T x) { return 2 * x; }\n"
            + KERNEL.replace("VALUE", "twice(VALUE)"),
        ),
    )
    openclc("app.clpp", "-cl-std=CLC++2021")
    if "SPIR-V" in openclc("devices").stdout.split("* ")[1].split("\n")[1]:
        assert run("./a.out").stdout == "14\n"


def test_a_host_library_that_is_not_opencl_c():
    write(
        "vendor/lib.hpp",
        "#ifndef __cplusplus\n#error needs C++\n#endif\ninline int answer() { return 42; }\n",
    )
    write("app.clpp", "#include <lib.hpp>\n" + HELLO.replace(", x);", ", x + answer());"))
    assert openclc("run", "-Ivendor", "app.clpp").stdout == "49\n"


def test_emitted_opencl_is_the_device_code_alone():
    write(
        "k.cl",
        "#include <stdio.h>\n#define N 3\nint unused;\nint three(void) { return N; }\n"
        + ADD.replace("= a[", "= three() + a["),
    )
    text = openclc("k.cl", "--emit", "opencl", "-o", "-").stdout
    assert text.startswith("int three(void) { return 3; }\n\nkernel void add(global const int *a,")


def test_structs_must_agree_across_files():
    write(
        "main.cl",
        "typedef struct { float a; } P;\nkernel void k(P p);\nint main(void) { k<<<1>>>((P){ 1 }); }",
    )
    write("k.cl", "typedef struct { int a; } P;\nkernel void k(P p) {}")
    assert "no file in this program defines" in openclc("main.cl", "k.cl", status=1).stderr


def test_a_library_is_an_input_too():
    openclc(write("k.c", "int k;"), "-o", "libk.so")
    assert (
        "would overwrite"
        in openclc(write("app.cl", HELLO), "-L.", "-lk", "-o", "libk.so", status=1).stderr
    )
