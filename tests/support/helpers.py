"""What the tests share."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

TESTS = Path(__file__).parent.parent
ROOT = TESTS.parent
NO_DRIVERS = {
    "OCL_ICD_VENDORS": str(TESTS / "support"),
    "OPENCLC_CPU_DRIVER": "",
    "OCL_ICD_FILENAMES": "",
    "VK_DRIVER_FILES": os.devnull,
}

ADD = """\
kernel void add(global const int *a, global const int *b, global int *c)
{
    c[get_global_id(0)] = a[get_global_id(0)] + b[get_global_id(0)];
}
"""
HELLO = """\
#include <openclc_rt.h>
#include <stdio.h>
#ifndef VALUE
#define VALUE 7
#endif
kernel void put(global int *x) { *x = VALUE; }
int main(void)
{
    int x, *d = (int *)oclcMalloc(sizeof x);
    put<<<1>>>(d);
    oclcMemcpy(&x, d, sizeof x, oclcMemcpyDeviceToHost);
    printf("%d\\n", x);
}
"""


def run(*command, env=None, status=0, timeout=120, **options):
    result = subprocess.run(
        [str(part) for part in command],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        **options,
    )
    assert status is None or result.returncode == status, result.stdout + result.stderr
    return result


def openclc(*arguments, **options):
    result = run(sys.executable, "-m", "openclc_py", *arguments, **options)
    assert "openclc_py/" not in result.stderr or "Traceback" not in result.stderr
    return result


def python(script, **options):
    return run(sys.executable, "-c", textwrap.dedent(script), **options)


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
    return path


def launches_in(trace):
    return json.loads(Path(trace).read_text())["traceEvents"]


def vulkan_device():
    import openclc_py as oc

    try:
        return oc.device("vulkan")
    except oc.DeviceError:
        return need(False, "the vulkan extra, and a Vulkan driver that works")


def need(is_there, what):
    """A developer's machine may lack a tool. CI may not."""
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
