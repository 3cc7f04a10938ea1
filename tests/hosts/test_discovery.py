"""C, Python and `openclc devices` pick the same device."""

import json
import os

import pytest
from helpers import NO_DRIVERS, need, openclc, python, run, write

import openclc_py as oc

ANY = {"OPENCLC_DEVICE": "", "VK_DRIVER_FILES": os.devnull}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("discovery")
    (folder / "name.cl").write_text(
        "#include <openclc_rt.h>\n#include <stdio.h>\nint main(void) { puts(oclcDeviceName()); }"
    )
    openclc("name.cl", cwd=folder)
    return folder / "a.out"


@pytest.fixture
def pick(program, tmp_path):
    def picked_by_all(environment):
        environment = ANY | {"OPENCLC_CACHE_DIR": str(tmp_path / "cache")} | environment
        names = [
            run(program, env=environment),
            python("import openclc_py as oc; print(oc.device().name)", env=environment),
        ]
        listed = json.loads(openclc("devices", "--json", env=environment).stdout)
        (selected,) = (entry for entry in listed if entry["selected"])
        assert [result.stdout for result in names] == [selected["name"] + "\n"] * 2
        return selected, listed

    return picked_by_all


@pytest.fixture
def two_cpus():
    devices = [device for device in oc.devices() if device.backend != "vulkan"]
    need([device.kind for device in devices] == ["cpu", "cpu"], "two CPU drivers and no GPU")
    return devices


def test_wishes(pick, two_cpus):
    first, second = two_cpus
    for wish, wanted in [
        ("", first),
        ("1", second),
        ("CPU", first),
        ("opencl", first),
        (second.name[:7].upper(), second),
    ]:
        assert pick({"OPENCLC_DEVICE": wish})[0]["name"] == wanted.name == oc.device(wish).name


def test_a_gpu_comes_first_wherever_it_is_listed(pick, two_cpus, layer):
    selected, _ = pick(layer("last_gpu") | {"OCL_ICD_PLATFORM_SORT": "none"})
    assert (selected["index"], selected["kind"], selected["name"]) == (0, "gpu", two_cpus[1].name)


def test_a_device_that_cannot_build_is_passed_over(pick, two_cpus, layer):
    environment = layer("last_gpu broken") | {"OCL_ICD_PLATFORM_SORT": "none"}
    selected, listed = pick(environment)
    assert selected["index"] == 1 and "cannot build" in listed[0]["problem"]
    assert "does not work: " in openclc("devices", env=ANY | environment).stdout


def test_a_driver_listed_twice_or_missing(pick, two_cpus):
    for name, library in [("a", "libpocl.so.2"), ("b", "libpocl.so.2"), ("c", "libgone.so")]:
        write(f"vendors/{name}.icd", library + "\n")
    _, listed = pick({"OCL_ICD_VENDORS": "vendors", "OPENCLC_CPU_DRIVER": ""})
    assert [entry["works"] for entry in listed] == [True, False]
    assert "libgone.so: cannot open" in listed[1]["problem"]


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        (
            {"OPENCLC_DEVICE": "abacus"},
            "no device matches OPENCLC_DEVICE=abacus; there are:\n  0: ",
        ),
        (NO_DRIVERS, "no device: "),
    ],
)
def test_no_device(program, environment, message):
    assert message in run(program, env=environment, status=1).stderr
    assert (
        f"DeviceError: {message}"
        in python("import openclc_py as oc; oc.zeros(1)", env=environment, status=1).stderr
    )
    assert "No " in openclc("devices", env=environment, status=1).stdout


def test_double_on_a_device_without_it(layer):
    script = """
        import numpy as np, openclc_py as oc
        mod = oc.compile("kernel void a(global float *x) { *x = 0.5; } kernel void b(double x) {}")
        mod.a.over(1)(x := np.zeros(1, np.float32))
        print(x[0], oc.device().has_double)
        mod.b.over(1)(1)
    """
    result = python(script, env=layer("no_double"), status=1)
    assert (
        result.stdout == "0.5 False\n" and "LaunchError: kernel b: it uses double" in result.stderr
    )
