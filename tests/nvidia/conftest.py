import pytest

import openclc_py as oc


@pytest.fixture(autouse=True)
def on_cuda():
    if oc.device().backend != "cuda":
        pytest.skip("needs an NVIDIA GPU and the cuda extra")
