"""Kernels in a larger project: a library and its header, make and CMake."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from helpers import ADD, ROOT, need, openclc, python, run, write

COMMAND = Path(sys.executable).with_name("openclc")
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]

TYPES = """\
#define TILE 4
#define GAIN (-0.5f)
#define LOWEST (-2147483647 - 1)
enum Mode { KEEP, MOVE };
typedef struct { float3 position; bool is_alive; long id; } Body;
#pragma pack(push, 1)
static struct Tag { char letter; int number; } last_tag;
#pragma pack(pop)
"""
LIBRARY = """\
#include <openclc_rt.h>
#include <stdbool.h>
#include <stdio.h>
#include "types.h"
typedef struct { global long *data; int pitch; } View;
struct Private { FILE *log; };

kernel void move(global Body *body, float4 by, int mode, struct Tag new)
{
    if (mode == MOVE) body->position += by.xyz * GAIN;
    body->id += new.number;
}
kernel void mirror(View view, local long *tile)
{
    size_t x = get_local_id(0);
    tile[x] = get_global_id(0) + 100 * get_global_id(1);
    barrier(CLK_LOCAL_MEM_FENCE);
    view.data[get_global_id(1) * view.pitch + get_global_id(0)] = tile[TILE - 1 - x];
}
kernel void count(global long *x) { x[get_global_id(1) * 8 + get_global_id(0)] += 1; }

static int hidden(void);
int hidden(void) { return 2; }
bool report(FILE *restrict to, size_t n) { return fprintf(to, "%zu\\n", n * hidden()) > 0; }
"""
CALLER = """\
#include "library.h"
#include "other.h"
#include "library.h"
static int hidden;
struct Private { int mine; };

int main(void)
{
    Body body = { { 1, 2, 3 }, true, 5 }, *bodies = (Body *)oclcMalloc(sizeof body);
    struct Tag tag = { 'a', 7 };
    int64_t x[2][8], *data = (int64_t *)oclcMalloc(sizeof x);
    View view = { data, 8 };
    oclcLaunch tiles = oclcGrid(oclcSize(2, 2), oclcSize(TILE));

    oclcMemcpy(bodies, &body, sizeof body, oclcMemcpyHostToDevice);
    launch_move(oclcOver(1), bodies, make_float4(0, 0, 2, 0), MOVE, tag);
    launch_double_id(oclcOver(1), bodies);
    launch_double_id(oclcOver(hidden), bodies);
    oclcMemcpy(&body, bodies, sizeof body, oclcMemcpyDeviceToHost);
    tiles.local_bytes = TILE * sizeof(int64_t);
    oclcStreamCreate(&tiles.stream);
    launch_mirror(tiles, view);
    launch_count(oclcOver(8, 2), data);
    oclcMemcpy(x, data, sizeof x, oclcMemcpyDeviceToHost);
    printf("%g %ld %d %g %d\\n", body.position.z, body.id, (int)x[1][4], GAIN, LOWEST);
    report(stdout, sizeof LOWEST);
    launch_mirror(oclcOver(8), view);
}
"""


def tool(name):
    need(shutil.which(name), name)
    return name


def example():
    """In a folder whose name a shell or make would take apart."""
    return Path(shutil.copytree(ROOT / "examples" / "project", "it's a project")).resolve()


def widen(header):
    write(header, header.read_text().replace("RADIUS 2", "RADIUS 3"))


def test_plain_c_and_cpp_call_libraries_through_their_headers():
    write("types.h", TYPES)
    write("library.cl", LIBRARY)
    write("other.cl", '#include "types.h"\nkernel void double_id(global Body *b) { b->id *= 2; }')
    for source, library in (("library", "library.a"), ("other", "libother.so")):
        openclc(f"{source}.cl", "-o", f"{source}.h")
        openclc(f"{source}.cl", "-o", library)
    write("caller.c", CALLER)
    for compiler in ([tool("cc"), "-std=c99"], [tool("c++"), "-std=c++11", "-x", "c++"]):
        libraries = ["library.a", "./libother.so", "-ldl", "-lpthread"]
        run(*compiler, *STRICT, "caller.c", "-x", "none", *libraries, "-o", "caller")
        result = run("./caller", status=1)
        assert result.stdout == "2 24 108 -0.5 -2147483648\n8\n"
        assert result.stderr.startswith("caller.c:27: error: kernel mirror:")
    # The archive's copy of the C library gives way to openclc's own.
    openclc("caller.c", "library.a", "./libother.so", "-o", "caller")


def test_a_cpp_library_keeps_its_namespaces():
    write(
        "library.clpp",
        """
        #include <openclc_rt.h>
        #include <vector>
        namespace a { struct Step { int by; }; kernel void put(global int *x, Step s) { *x = s.by; } }
        namespace { int twice(int x) { return 2 * x; } }
        namespace b {
        std::vector<int> fetch(const int *from, int count = 1)
        {
            std::vector<int> x(count);
            oclcMemcpy(x.data(), from, count * sizeof(int), oclcMemcpyDeviceToHost);
            return { twice(x[0]) };
        }
        }
        """,
    )
    openclc("library.clpp", "-o", "library.hpp")
    openclc("library.clpp", "-o", "library.a")
    main = "int *x = (int *)oclcMalloc(4); a::launch_put(oclcOver(1), x, { 21 }); return b::fetch(x)[0];"
    write("caller.cpp", f'#include "library.hpp"\nint main() {{ {main} }}\n')
    run(tool("c++"), *STRICT, "caller.cpp", "library.a", "-ldl", "-lpthread", "-o", "caller")
    run("./caller", status=42)


def test_a_header_that_is_out_of_date_does_not_link():
    openclc(write("k.cl", ADD), "-o", "k.h")
    openclc(write("k.cl", ADD.replace("int", "float")), "-o", "k.a")
    write("caller.c", '#include "k.h"\nint main(void) { return launch_add(oclcOver(0), 0, 0, 0); }')
    assert "oclc_kernel_add" in run(tool("cc"), "caller.c", "k.a", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("k.cl -o own.h", "would overwrite the input"),
        ("k.cl -shared -o k.h", "cannot make a '.h' file"),
        ("k.cl k.cl -o k.h", "from one source file"),
        ("k.cu -o k.h", "a header is made from OpenCL C"),
        ("plain.c -o k.h", "defines no kernel"),
        ("k.cl --cmake-dir", "stand alone"),
    ],
)
def test_refusals(arguments, message):
    write("own.h", "#define N 1\n")
    write("k.cl", f'#include "own.h"\n{ADD}')
    write("k.cu", "__global__ void k() {}")
    write("plain.c", "int x;")
    assert message in openclc(*arguments.split(), status=1).stderr
    assert Path("own.h").read_text() == "#define N 1\n"
    assert not os.path.exists("k.h")


def test_the_makefile_builds_again_when_a_header_changes():
    project = example()
    make = [tool("make"), "-C", project, "OPENCLC=openclc"]
    found = {"PATH": f"{COMMAND.parent}:{os.environ['PATH']}"}
    run(*make, env=found)
    run(*make, "--question")
    widen(project / "window.h")
    run(*make, env=found)
    for command in (["build/app"], ["build/caller"], [sys.executable, "-m", "smoothing"]):
        assert run(*command, cwd=project).stdout.endswith(" 7 elements\n")


def configure(project, *options):
    folder = openclc("--cmake-dir").stdout.removesuffix("\n")
    found = [f"-Dopenclc_DIR={folder}", f"-DCMAKE_PROGRAM_PATH={COMMAND.parent}"]
    return run(tool("cmake"), "-S", project, "-B", "the build", *found, *options, status=None)


def test_cmake_builds_again_when_a_header_changes():
    project = example()
    assert configure(project, "-G", "Unix Makefiles").stderr == ""
    run("cmake", "--build", "the build")
    assert "Generating" not in run("cmake", "--build", "the build").stdout
    widen(project / "window.h")
    run("cmake", "--build", "the build")
    for program in ("app", "caller"):
        assert run(f"the build/{program}").stdout.endswith(" 7 elements\n")
    assert python("import kernels; print(kernels.RADIUS)", cwd="the build").stdout == "3\n"


def test_cmake_gives_kernels_the_settings_of_their_target():
    write(
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.20)
        project(mixed C CXX)
        find_package(openclc REQUIRED)
        add_library(settings INTERFACE)
        target_include_directories(settings INTERFACE "my headers")
        target_compile_definitions(settings INTERFACE [[NAME="it's $HOME"]])
        openclc_add_library(parts STATIC a/k.cu b/k.cl OPTIONS -DEXTRA=20)
        set_target_properties(parts PROPERTIES CXX_STANDARD 20)
        target_link_libraries(parts settings)
        add_executable(app main.c)
        target_link_libraries(app parts)
        """,
    )
    write("my headers/value.h", "#define VALUE 1\n")
    write(
        "a/k.cu",
        """
        #include "value.h"
        static_assert(__cplusplus > 201703 && NDEBUG, "");
        __global__ void put(int *x) { *x = VALUE + EXTRA; }
        extern "C" void first(int *x) { int *volatile spare = new int; put<<<1, 1>>>(x); delete spare; }
        """,
    )
    write(
        "b/k.cl",
        """
        #include <openclc_rt.h>
        kernel void twice(global int *x) { *x *= 2; }
        void first(int *x);
        int both(void)
        {
            int x, *d = oclcMalloc(sizeof x);
            first(d);
            twice<<<1>>>(d);
            oclcMemcpy(&x, d, sizeof x, oclcMemcpyDeviceToHost);
            return x;
        }
        const char *name(void) { return NAME; }
        """,
    )
    main = 'int main(void) { printf("%d %s", both(), name()); }'
    write("main.c", f"#include <stdio.h>\nint both(void);\nconst char *name(void);\n{main}")
    tool("ninja")
    assert configure(".", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release").stderr == ""
    run("cmake", "--build", "the build")
    assert run("the build/app").stdout == "42 it's $HOME"
    assert "no work to do" in run("cmake", "--build", "the build").stdout
    write("my headers/value.h", "#define VALUE 2\n")
    run("cmake", "--build", "the build")
    assert run("the build/app").stdout.startswith("44 ")
