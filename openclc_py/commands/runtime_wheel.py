"""`openclc --runtime-wheel DIR`: this openclc-py again, without the compiler's dependencies.

It keeps the name, so it meets a requirement of `openclc-py`, and pip never has it beside the whole.
"""

import base64
import hashlib
import io
import os
import re
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from openclc_py.dependencies import COMPILER_PACKAGES
from openclc_py.files import write_whole
from openclc_py.version import VERSION

_PACKAGE = Path(__file__).parent.parent
_VERSION = f"{VERSION}+runtime"
_EXTRAS = ("cpu", "cuda")
"""Vulkan's shaders are compiled as a program runs."""
_WHEEL = "Wheel-Version: 1.0\nGenerator: openclc\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def write_runtime_wheel(folder: str) -> str:
    """Gives its path."""
    files = {
        path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes()
        for path in sorted(_PACKAGE.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    installed, about = metadata.distribution("openclc-py"), f"openclc_py-{_VERSION}.dist-info"
    files[f"{about}/METADATA"] = "".join(f"{line}\n" for line in _metadata(installed)).encode()
    files[f"{about}/WHEEL"] = _WHEEL.encode()
    files[f"{about}/entry_points.txt"] = (installed.read_text("entry_points.txt") or "").encode()
    record = "".join(f"{name},sha256={_hash(data)},{len(data)}\n" for name, data in files.items())
    files[f"{about}/RECORD"] = f"{record}{about}/RECORD,,\n".encode()
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in files.items():
            # With no date of its own, an entry is the same each time.
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    os.makedirs(folder, exist_ok=True)
    path = os.path.join(folder, f"openclc_py-{_VERSION}-py3-none-any.whl")
    write_whole(path, wheel.getvalue())
    return path


def _metadata(installed: metadata.Distribution) -> Iterator[str]:
    yield from ("Metadata-Version: 2.1", "Name: openclc-py", f"Version: {_VERSION}")
    yield "Summary: Runs the modules that openclc generates"
    yield f"Requires-Python: {installed.metadata['Requires-Python']}"
    yield from (f"Provides-Extra: {extra}" for extra in _EXTRAS)
    for requirement in installed.requires or ():
        name = re.split(r"[^\w-]", requirement)[0]
        extra = re.search(r"extra == .(\w+)", requirement)
        if name not in COMPILER_PACKAGES and (not extra or extra[1] in _EXTRAS):
            yield f"Requires-Dist: {requirement}"


def _hash(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
