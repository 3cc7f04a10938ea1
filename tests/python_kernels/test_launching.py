"""Python kernels in scripts, modules, `.pycl` files and notebooks, and ahead of time."""

import importlib
import sys

import numpy as np
import pytest
from cpython import module_of
from helpers import launches_in, openclc, python, run, write

import openclc_py as oc

HEAD = "import numpy as np, openclc_py as oc\n"
ANNOTATED = f"""{HEAD}
@oc.kernel
def scale(x: oc.Array[np.float32, 2], by: np.float32, shift: complex):
    x[oc.global_id(1), oc.global_id(0)] *= by + shift.imag

if __name__ == "__main__":
    scale.over(3, 2)(x := np.ones((2, 3), np.float32), 2, 1j)
    print(x.sum())
"""


@oc.kernel
def half(local, float, é=1, *, min=0):
    """Its names are C's own."""
    int = oc.global_id(0)
    local[int] = local[int] * float + é + min


@pytest.mark.device
def test_each_way_to_launch_and_each_kind_of_argument():
    x = oc.array(np.ones(8, np.int32))
    half.over(8)(x, 2)
    half[2, 4](x, np.int32(1), min=1)
    oc.clcall(half, x[4:], 2, global_size=4)
    with oc.Graph() as graph:
        half.over(1)(x, 1)
    graph.replay(3)
    assert x.get().tolist() == [8, 5, 5, 5, 11, 11, 11, 11]
    strided = np.ones(8, ">f4")
    half.over(4)(strided[::2], 0.5, True)
    assert strided.tolist() == [1.5, 1] * 4
    assert (half.__name__, half.__doc__) == ("half", "Its names are C's own.")
    with pytest.raises(TypeError, match=r"half\(\) missing 1"):
        half.over(1)(x)
    with pytest.raises(TypeError, match=r"'local' of half: expected an array, .* not list"):
        half.over(1)([1], 1)
    with pytest.raises(OverflowError, match="'float' of half"):
        half.over(1)(x, 1 << 64)
    with pytest.raises(ValueError, match=r"'local' of half: .* read-only"):
        half.over(1)(np.broadcast_to(np.int32(1), 1), 1)
    with pytest.raises(RuntimeError, match=r"only an @oc\.kernel"):
        oc.global_id(0)


@pytest.mark.device
def test_nothing_stale_runs(monkeypatch):
    monkeypatch.syspath_prepend(".")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    write("own_helpers.py", "N = 1\ndef f(): return 10\n")
    module = module_of(f"""{HEAD}import own_helpers
SCALE = 100
def make():
    outer = 1000
    def change(value):
        nonlocal outer
        outer = value
    @oc.kernel
    def k(x):
        x[0] = own_helpers.N + own_helpers.f() + abs(SCALE) + outer
    return k, change
""")
    (kernel, change), x = module.make(), oc.zeros(1, np.int32)
    launch = kernel.over(1)

    def result():
        launch(x)
        return int(x)

    assert result() == 1111
    module.SCALE = 200
    assert result() == 1211
    change(2000)
    assert result() == 2211
    write("own_helpers.py", "N = 2\ndef f(): return 20\n")
    assert result() == 2211
    importlib.reload(module.own_helpers)
    assert result() == 2222
    write("own_helpers.py", "N = 2\ndef f(): return 30\n")
    module.abs = lambda v: v
    with pytest.raises(oc.CompileError, match="changed on disk since it was imported"):
        result()
    del sys.modules["own_helpers"]


@pytest.mark.not_on_vulkan("its translation needs libclang")
def test_a_second_process_compiles_nothing_and_the_optimizer_applies():
    script = f"""{HEAD}import sys
@oc.kernel
def turn(a, b):
    i, j = oc.global_id(0), oc.global_id(1)
    b[i, j] = a[i, j] + 1
turn.over(256, 256)(np.ones((256, 256)), b := np.zeros((256, 256)))
print(b.mean(), "pycparser" in sys.modules, "clang" in sys.modules, "jinja2" in sys.modules)
"""
    write("app.py", script)
    assert run(sys.executable, "app.py").stdout == "2.0 True False False\n"
    assert (
        run(sys.executable, "app.py", env={"OPENCLC_PROFILE": "t.json"}).stdout
        == "2.0 False False False\n"
    )
    assert [
        (each["name"], "swapped" in each["args"]["variant"]) for each in launches_in("t.json")
    ] == [("turn", True)]


@pytest.mark.device
@pytest.mark.not_on_vulkan("it has no printf")
def test_print():
    script = f"""{HEAD}
@oc.kernel
def k(x):
    i = oc.global_id(0)
    print("100%", i - 1, x[i], x[i] > 1, (i, 1j), f"{{x[i]:.2f}}|{{i:03d}}", sep=";")
k.over(1)(np.float32([0.1]))
"""
    assert (
        run(sys.executable, write("app.py", script)).stdout
        == "100%;-1;0.1;False;(0, (0+1j));0.10|000\n"
    )


@pytest.mark.device
def test_c_helpers_in_a_pycl_file():
    text = f"""{HEAD}
#define GAIN 3
typedef struct {{ float x, y; }} Point;
static float twice(float v) {{ return 2 * v; }}
float clamp(float v, int most) {{ assert(most); return fmin(twice(v) * GAIN, most); }}
float floor(float v) {{ return v + 100; }}
void flip(global Point *p, int *count) {{ p->y = -p->x; ++*count; }}

@oc.kernel
def k(points, most):
    i, twice = oc.global_id(0), oc.private_array(1, np.int32)
    twice[0] = 0
    flip(points[i], twice)
    points[i].x = clamp(points[i].x, most) + twice[0]
    points[i].y = floor(points[i].y) + np.floor(points[i].y / 2)

k<<<2>>>(points := np.array([(1, 0), (5, 0)], Point), 9)
print(points.tolist())
try:
    k<<<1>>>(points, 0)
except oc.KernelError as error:
    print(error.lineno)
"""
    assert openclc("run", write("app.pycl", text)).stdout == "[(7.0, 98.0), (10.0, 92.0)]\n6\n"


def test_ahead_of_time():
    path = write("kernels.py", ANNOTATED)
    assert openclc("run", "--check", path).stdout == "18.0\n"
    assert "global float *x, float by" in openclc(path, "--emit", "opencl").stdout
    assert "kernel scale" in openclc(path, "--explain").stdout
    openclc(path, "--emit", "spirv")
    openclc(path, "-o", "made.py")
    write("kernels.py", ANNOTATED.replace(": np.float32", ""))
    assert "needs a type for 'by'" in openclc(path, "--emit", "spirv", status=1).stderr
    for name in ("made.py", *["kernels.spv"] * bool(oc.device().spirv_versions)):
        kernel = oc.load(name).scale
        kernel.over(3, 2)(x := np.ones((2, 3), np.float32), 2, 1j)
        assert x.sum() == 18
        with pytest.raises(TypeError, match="expected 2 dimensions, not 1"):
            kernel.over(1)(x[0], 2, 0)


def test_tuning_finds_a_scripts_kernels():
    assert "\nscale " in openclc("tune", write("app.py", ANNOTATED), timeout=300).stdout


def test_in_a_notebook():
    script = f"""
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance()
        for cell in (
            {HEAD + "def f(v): return v + 1"!r},
            "@oc.kernel\\ndef k(x):\\n    x[0] = f(x[0])\\nx = np.zeros(1); k.over(1)(x)",
            "def f(v): return v + 10",
            "k.over(1)(x); print(x)",
        ):
            shell.run_cell(cell).raise_error()
    """
    assert python(script, env={"IPYTHONDIR": "."}).stdout == "[11.]\n"


@pytest.mark.not_on_vulkan("the pretended device is an OpenCL layer")
def test_a_device_without_double(layer):
    script = f"""{HEAD}
@oc.kernel
def k(x, by):
    x[0] = 1 / 3 * by + x[0] / len(x) + np.int32(len(x)) / 2
k.over(1)(x := np.ones(1, np.float32), 1.5)
print(x, "double" in k.source(x, 1.5))
k.over(1)(np.ones(1), 1.5)
"""
    on_opencl = layer("no_double") | {"OPENCLC_DEVICE": "opencl"}
    result = run(sys.executable, write("app.py", script), env=on_opencl, status=1)
    assert result.stdout == "[2.] False\n"
    assert "argument 'x': this device has no float64; use np.float32" in result.stderr
