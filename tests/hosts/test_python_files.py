"""Generated modules, .pycl files, the import hook, notebooks and .spv files."""

import ast
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import ADD, HELLO, ROOT, TESTS, need, openclc, python, run, write

import openclc_py as oc
from openclc_py.options import Options
from openclc_py.toolchain import clang

FAILING = ADD + "import numpy as np\n\ndef go():\n    add<<<1>>>(np.ones(1), None, None)\ngo()\n"


def test_a_module_from_a_c_host_has_kernels_and_no_host_code():
    openclc(write("app.cl", HELLO), "-DVALUE=12", "-o", "app.py")
    script = "import app, numpy as np; app.put[1, 1](x := np.zeros(1, np.int32)); print(x, app.VALUE, hasattr(app, 'main'))"
    assert python(script).stdout == "[12] 12 False\n"


def test_a_pycl_file_becomes_a_plain_module():
    head = '#!/usr/bin/env python\n# coding: latin-1\n"""Größe."""\nfrom __future__ import annotations\n'
    write(
        "app.pycl",
        (head + (ROOT / "examples/saxpy.pycl").read_text() + "print(ascii(__doc__))").encode(
            "latin-1"
        ),
    )
    openclc("app.pycl", "-o", "app.py")
    assert run(sys.executable, "app.py").stdout.endswith("'Gr\\xf6\\xdfe.'\n")


def test_plain_python_is_left_as_it_is():
    openclc(write("plain.pycl", Path(ast.__file__).read_bytes()), "-o", "plain.py")
    assert Path("plain.py").read_bytes() == Path(ast.__file__).read_bytes()


@pytest.mark.device
def test_text_stays_text():
    text = "\\\"\\\"\\\" ''' \\\\n {{ x }} {% y %} ??/ */ größe \\\\"
    shown = "\"\"\" ''' \\n {{ x }} {% y %} ??/ */ größe \\\n"
    kernel = f'kernel void say(void) {{ printf("%s\\n", "{text}"); }}\n'
    assert (
        openclc("run", write("a.cl", kernel + "int main(void) { say<<<1>>>(); }")).stdout == shown
    )
    assert openclc("run", write("a.pycl", kernel + "say<<<1>>>()")).stdout == shown


@pytest.mark.parametrize(
    "start",
    [
        ("-m", "openclc_py", "run", "app.pycl"),
        ("-c", "import openclc_py as oc; oc.install_import_hook(); import app"),
    ],
    ids=["run", "import"],
)
def test_tracebacks_show_the_users_line(start):
    write("app.pycl", FAILING)
    report = run(sys.executable, *start, status=1).stderr
    assert 'app.pycl", line 8, in go\n    add<<<1>>>(np.ones(1), None, None)\n' in report
    assert "cli.py" not in report and "TypeError: argument 'a' of add" in report
    assert "run" not in start or "openclc_py" not in report


def test_a_script_is_main_and_can_spawn():
    write("helper.py", "TWO = 2\n")
    host = """
import multiprocessing, sys, numpy as np, helper
def work(n):
    add<<<1>>>(x := np.array([n], np.int32), x, x)
    return int(x[0])
if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.map(work, [1, helper.TWO]), sys.argv[1:])
    sys.exit(4)
"""
    assert (
        openclc("run", write("app.pycl", ADD + host), "--", "-x", status=4).stdout
        == "[2, 4] ['-x']\n"
    )


def test_the_import_hook():
    write("kernels.cl", ADD + "#define N 1\n")
    write("package/__init__.pycl", "#define _octal 8\nassert _octal == 8\n")
    write("package/mixed.pycl", "#define N 2\nfrom . import plain\nM = N + plain.N\n")
    write("package/plain.py", "N = 10\n")
    write("package/plain.cl", ADD)
    script = """
        import sys, openclc_py as oc
        oc.install_import_hook()
        import kernels, package.mixed
        print(kernels.add, kernels.N, package.mixed.M, "jinja2" in sys.modules)
    """
    assert [python(script).stdout for _ in range(2)] == [
        f"<Kernel add> 1 12 {cold}\n" for cold in (True, False)
    ]


def test_a_compile_error_quotes_the_line():
    with pytest.raises(
        oc.CompileError,
        match=r"<string>:2:23: error: .*'nope'\nkernel void k\(void\) \{ nope; \}\n {22}\^",
    ):
        oc.compile("\r\nkernel void k(void) { nope; }")
    with pytest.raises(oc.CompileError, match=r"cannot read '.*gone\.cl'"):
        oc.load("gone.cl")


def test_options():
    write("include/base.h", "#define BASE 100\n")
    text = "#include <base.h>\nkernel void k(global int *x) { *x = BASE + TILE + FLAG; }"
    module, x = (
        oc.compile(text, defines={"TILE": 16, "FLAG": True}, includes=["include"], optimize=False),
        np.zeros(1, np.int32),
    )
    module.k.over(1)(x)
    assert x[0] == 117 and len(module.k._launcher.kernel.variants) == 1


def test_the_cell_magic_in_ipython():
    cells = [
        "%load_ext openclc_py",
        "import numpy as np; x = np.ones(1, np.int32)",
        f"%%openclc\n{ADD}",
        "%%openclc -DBY=5\nkernel void more(global int *x) { *x += BY; }\nmore<<<1>>>(x)\nadd<<<1>>>(x, x, x)",
        "add[1, 1](x, x, x); print('result', x, BY)",
        "%%openclc\nkernel void bad(void) { nope; }",
        "%%openclc\ny = 1\nmore<<<1>>>(1.5)",
    ]
    script = f"""
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance(colors="nocolor")
        print([shell.run_cell(cell, store_history=True).success for cell in {cells!r}])
    """
    output = python(script, env={"IPYTHONDIR": "ipython"}).stdout
    assert "result [24] 5\n" in output and output.endswith(
        "[True, True, True, True, True, False, False]\n"
    )
    assert (
        ":2:25: error: use of undeclared identifier 'nope'\nkernel void bad(void) { nope; }"
        in output
    )
    assert "----> 3 more<<<1>>>(1.5)" in output and "hostless.py" not in output


@pytest.mark.parametrize("suffix", ["py", "pyi"])
def test_mypy_sees_each_kernels_parameters(suffix, tmp_path_factory):
    openclc(
        write(
            "k.cl",
            "#define N 4\ntypedef struct { int a; } S;\nkernel void scale(global float *x, float by, int n) {}",
        ),
        "-o",
        f"k.{suffix}",
    )
    use = """\
        import numpy as np, openclc_py as oc, k
        x = oc.zeros(k.N, k.S)
        k.scale[1, (2, 2)](x, 2, 3)
        k.scale.over(4)(np.ones(4), by=2.5, n=np.int32(1))
        k.scale[1, 1](x, 2.0)
        k.scale.over(4)(x, 2.0, 3.5)
    """
    options = [
        "--strict",
        "--follow-imports=silent",
        "--cache-dir",
        tmp_path_factory.getbasetemp() / "mypy",
    ]
    report = run(
        sys.executable,
        "-m",
        "mypy",
        *options,
        write("use.py", use),
        f"k.{suffix}",
        env={"MYPYPATH": str(ROOT)},
        status=1,
    ).stdout
    first, second = (line for line in report.splitlines() if ": error:" in line)
    assert first.startswith("use.py:5: error: Too few arguments")
    assert second.startswith('use.py:6: error: Argument 3 has incompatible type "float"')


SPV_SOURCE = """typedef struct { char a; float b[2]; } Pair;
kernel void k(global float *x, uint n, Pair p, float2 v, local int *t) { x[get_global_id(0)] += n + p.b[1] + v.y; }"""


@pytest.mark.parametrize("is_ours", [True, False], ids=["from openclc", "from clang"])
def test_loading_spirv(is_ours):
    need(any(device.spirv_versions for device in oc.devices()), "a driver that takes SPIR-V")
    if is_ours:
        openclc(write("k.cl", SPV_SOURCE), "-o", "k.spv")
    else:
        write("k.spv", clang.compile_spirv(SPV_SOURCE, ["-O2"], Options())[0])
    kernel, x = oc.load("k.spv").k, np.ones(4, np.float32)
    with next(device for device in oc.devices() if device.spirv_versions):
        kernel[1, 2, 4](x[1:], 2**31, (0, (0, -(2**31))), (0, 5))
        assert x.tolist() == [1, 6, 6, 1]
        with pytest.raises(TypeError, match="expected an array of float"):
            kernel[1, 1, 4](np.ones(1), 0, (0, (0, 0)), (0, 0))
        with pytest.raises(ValueError, match="takes no slice"):
            kernel[1, 1, 4](oc.array(x)[1:], 0, (0, (0, 0)), (0, 0))
    for device in (device for device in oc.devices() if not device.spirv_versions):
        with device, pytest.raises(oc.DeviceError, match="SPIR-V versions: none"):
            kernel[1, 1, 4](x, 0, (0, (0, 0)), (0, 0))


def test_a_file_that_is_not_spirv():
    for data in (b"", b"text", b"\x03\x02\x23\x07" + bytes(16) + b"\x0f\x00\x09\x00"):
        with pytest.raises(oc.CompileError, match="is not a SPIR-V module"):
            oc.load(write("k.spv", data))


@pytest.mark.device
def test_a_module_in_format_1_still_runs():
    write("stored.py", (TESTS / "support" / "module_format_1.txt").read_bytes())
    assert python("import stored").stdout.startswith("Passed")
    write(
        "stored.py",
        Path("stored.py").read_bytes().replace(b"    1,  # The format", b"    999,  # The format"),
    )
    assert "needs a newer openclc-py" in python("import stored", status=1).stderr


def test_a_suffix_in_capitals():
    assert openclc("run", write("APP.PYCL", "#define N 3\nprint(N)\n")).stdout == "3\n"
