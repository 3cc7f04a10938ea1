"""The user's cache of build products. Whatever goes wrong here only costs a rebuild."""

import hashlib
import os
from contextlib import suppress

from openclc_py.files import write_whole

_BYTES_PER_SHELF = 256 << 20
_DIGEST_BYTES = 16


def folder() -> str:
    """The C library follows the same rule."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.environ.get("OPENCLC_CACHE_DIR") or os.path.join(home, "openclc")


def digest(*parts: object) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else ascii(part).encode()
        hasher.update(b"%d:%b" % (len(data), data))
    return hasher.hexdigest()[: 2 * _DIGEST_BYTES]


def path_of(shelf: str, key: str) -> str:
    return os.path.join(folder(), shelf, key)


def read(shelf: str, key: str) -> bytes | None:
    """Nothing if the entry is missing or damaged."""
    try:
        with open(path_of(shelf, key), "rb") as file:
            stored = file.read()
    except OSError:
        return None
    data, checksum = stored[: -2 * _DIGEST_BYTES], stored[-2 * _DIGEST_BYTES :]
    return data if checksum == digest(data).encode() else None


def write(shelf: str, key: str, data: bytes) -> bool:
    """The checksum goes last, where it does not stop an executable from running in place."""
    try:
        os.makedirs(folder(), 0o700, exist_ok=True)
        os.makedirs(path_of(shelf, ""), 0o700, exist_ok=True)
        _make_room(shelf, len(data))
        write_whole(path_of(shelf, key), data + digest(data).encode(), 0o700)
    except OSError:
        return False
    return True


def _make_room(shelf: str, needed: int) -> None:
    entries = []
    for entry in os.scandir(path_of(shelf, "")):
        with suppress(FileNotFoundError):
            status = entry.stat()
            entries.append((max(status.st_atime, status.st_mtime), status.st_size, entry.path))
    for _, size, path in sorted(entries, reverse=True):
        needed += max(size, 4096)
        if needed > _BYTES_PER_SHELF:
            with suppress(FileNotFoundError):
                os.unlink(path)
