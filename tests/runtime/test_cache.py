import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import HELLO, launches_in, openclc, python, run, write

import openclc_py as oc
from openclc_py.runtime import cache

SCRIPT = """
import sys, numpy as np, openclc_py as oc
x = np.zeros(1, np.int32)
oc.load("k.cl", defines={"BASE": int(sys.argv[-1]) if sys.argv[1:] else 0}).k.over(1)(x)
print(x[0], "jinja2" in sys.modules)
"""


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCLC_CACHE_DIR", str(tmp_path / "cache"))
    write("value.h", "#define VALUE 1\n")
    write("k.cl", '#include "value.h"\nkernel void k(global int *x) { *x = BASE + VALUE; }\n')
    return tmp_path / "cache"


@pytest.mark.device
def test_keys_and_damage(own_cache):
    assert [python(SCRIPT).stdout for _ in range(2)] == ["1 True\n", "1 False\n"]
    assert python(SCRIPT.replace("else 0", "else 10")).stdout == "11 True\n"
    write("value.h", "#define VALUE 2\n")
    assert python(SCRIPT).stdout == "2 True\n"
    for entry in own_cache.glob("*/*"):
        entry.write_bytes(entry.read_bytes()[: entry.stat().st_size // 2])
    assert [python(SCRIPT).stdout for _ in range(2)] == ["2 True\n", "2 False\n"]
    assert all(
        not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
        for path in [own_cache, *own_cache.rglob("*")]
    )


def test_32_cold_processes(own_cache):
    processes = [
        subprocess.Popen([sys.executable, "-c", SCRIPT], stdout=subprocess.PIPE, text=True)
        for _ in range(32)
    ]
    assert [process.communicate()[0][:2] for process in processes] == ["1 "] * 32
    assert not list(own_cache.rglob(".openclc-*"))


def test_a_kill_in_the_middle_of_a_write(own_cache):
    python("import os; os.replace = lambda *paths: os.kill(os.getpid(), 9)\n" + SCRIPT, status=-9)
    assert python(SCRIPT).stdout == "1 True\n"


def test_a_home_that_cannot_be_written(own_cache, monkeypatch):
    monkeypatch.delenv("OPENCLC_CACHE_DIR")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    # Root can write anywhere but below a file. PoCL needs a cache of its own.
    environment = {"HOME": str(write("home", "").absolute()), "POCL_CACHE_DIR": str(own_cache)}
    assert python(SCRIPT, env=environment).stdout == "1 True\n"


def test_the_oldest_entries_make_room(own_cache, monkeypatch):
    monkeypatch.setattr(cache, "_BYTES_PER_SHELF", 100_000)
    for index in range(30):
        cache.write("shelf", str(index), bytes(10_000))
        os.utime(cache.path_of("shelf", str(index)), (index, index))
    assert sorted(int(path.name) for path in Path(own_cache, "shelf").iterdir()) == list(
        range(21, 30)
    )


def test_a_new_header_that_would_be_found_is_noticed(own_cache):
    write("b/sub/v.h", "#define V 1\n")
    source = '#include <sub/v.h>\n#if __has_include("more.h")\n#define W 1\n#endif\nkernel void k(void) {}'
    path = write("new.cl", source)
    assert oc.load(path, includes=["a", "b"]).V == 1
    write("a/sub/v.h", "#define V 2\n")
    assert oc.load(path, includes=["a", "b"]).V == 2
    write("more.h", "")
    assert oc.load(path, includes=["a", "b"]).W == 1


@pytest.mark.not_on_vulkan("executables stay on OpenCL")
def test_a_native_program_reuses_the_drivers_build_unless_that_is_damaged(tmp_path):
    device = oc.device()
    if device.is_pocl or device.is_nvidia:
        pytest.skip("this driver has a cache of its own")
    openclc(write("app.cl", HELLO), "-o", "app")

    def form():
        variables = {"OPENCLC_CACHE_DIR": str(tmp_path / "own"), "OPENCLC_PROFILE": "trace.json"}
        assert run("./app", env=variables).stdout == "7\n"
        return launches_in("trace.json")[0]["args"]["form"]

    assert form() != "binary"
    assert form() == "binary"
    (entry,) = (tmp_path / "own" / "native").iterdir()
    entry.write_bytes(entry.read_bytes()[:-9] + b"different")
    assert form() != "binary"
    assert form() == "binary"
