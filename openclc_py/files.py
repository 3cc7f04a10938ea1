"""Writing a file so that no reader ever sees a part of it."""

import os


def write_whole(path: str, data: bytes, mode: int = 0o666) -> None:
    """Replace `path` by `data` in one step, or leave it as it was."""
    if os.path.exists(path) and not os.path.isfile(path):
        # Renaming would replace a device such as /dev/null.
        with open(path, "wb") as special:
            special.write(data)
        return
    path = os.path.realpath(path)
    partial = os.path.join(os.path.dirname(path), f".openclc-{os.urandom(8).hex()}")
    descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
        os.replace(partial, path)
    except BaseException:
        os.unlink(partial)
        raise
