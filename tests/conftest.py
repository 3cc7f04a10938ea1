import os
import shutil
import tempfile

import pytest

pytest.register_assert_rewrite("helpers")


def pytest_configure(config):
    """Tests share a cache, which is not the user's. Workers inherit it from the controller."""
    if not hasattr(config, "workerinput"):
        os.environ["OPENCLC_CACHE_DIR"] = folder = tempfile.mkdtemp(prefix="openclc-tests-")
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    os.environ.pop("OPENCLC_PROFILE", None)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def on_opencl_if_marked(request, monkeypatch):
    if os.environ.get("OPENCLC_DEVICE") == "vulkan":
        for name in ("not_on_vulkan", "opencl"):
            if marker := request.node.get_closest_marker(name):
                pytest.skip(*marker.args or ["needs OpenCL"])
    if request.node.get_closest_marker("opencl"):
        from openclc_py.runtime import discovery, streams

        twin = discovery.under_opencl(discovery.device())
        monkeypatch.setattr(discovery, "_default", lambda: twin)
        monkeypatch.setattr(streams, "_default_stream", lambda: twin.default_stream)


@pytest.fixture(scope="session")
def layer(tmp_path_factory):
    """Gives the environment in which the drivers pretend; see support/layer.c."""
    from helpers import TESTS, need, run

    need(os.path.exists("/usr/include/CL/cl_layer.h") and shutil.which("cc"), "OpenCL's headers")
    library = tmp_path_factory.mktemp("layer") / "layer.so"
    run("cc", "-shared", "-fPIC", TESTS / "support" / "layer.c", "-o", library)
    return lambda pretence: {"OPENCL_LAYERS": str(library), "PRETEND": pretence}
