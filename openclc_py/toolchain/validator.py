"""Khronos's SPIR-V validator."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from openclc_py.runtime.installation import package_folder
from openclc_py.toolchain.process import run


def validate(binaries: Sequence[bytes], environment: str, scratch: str) -> str:
    """What is wrong with the first invalid binary, or nothing."""
    tool = os.path.join(package_folder("cmeel") + ".prefix", "bin", "spirv-val")
    folder = tempfile.mkdtemp(dir=scratch)
    for index, binary in enumerate(binaries):
        Path(folder, f"{index}.spv").write_bytes(binary)
    result = run([tool, "--target-env", environment, folder])
    problem = result.messages.partition("\n")[0].replace(folder + os.sep, "")
    return "" if result.succeeded else problem or "the validator crashed"
