import pytest
from helpers import vulkan_device


@pytest.fixture
def vulkan():
    return vulkan_device()
