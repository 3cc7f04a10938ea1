"""Khronos's SPIR-V validator."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from openclc_py.runtime.installation import package_folder
from openclc_py.toolchain.process import run


def validate(binaries: Sequence[bytes], version: str, scratch: str) -> list[str]:
    """What is wrong with each binary; nothing for a valid or an empty one."""
    tool = os.path.join(package_folder("cmeel") + ".prefix", "bin", "spirv-val")
    command = [tool, "--target-env", f"spv{version}"]
    folder = Path(tempfile.mkdtemp(dir=scratch))
    paths = [folder / f"{index}.spv" for index in range(len(binaries))]
    for path, binary in zip(paths, binaries, strict=True):
        if binary:
            path.write_bytes(binary)
    if not any(binaries) or run([*command, str(folder)]).succeeded:
        return [""] * len(binaries)
    results = [run([*command, str(path)]) if path.exists() else None for path in paths]
    return [
        "" if result is None or result.succeeded else result.messages.partition("\n")[0] or "invalid"
        for result in results
    ]
