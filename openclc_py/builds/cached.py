"""Skips a build when nothing that it read has changed. A hit imports no part of the compiler."""

import functools
import marshal
import os
import re
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from openclc_py.options import TUNING_SUFFIX, Options
from openclc_py.runtime import cache
from openclc_py.runtime.installation import has_cuda_extra
from openclc_py.version import VERSION

if TYPE_CHECKING:
    from openclc_py.model import Product

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_ASKED_AFTER = re.compile(rb"""__has_include\s*\(\s*["<]([^">\0]+)""")
# Not all of /usr, since containers often keep the user's own project in /usr/src.
_INSTALLED = ("/usr/include/", "/usr/lib/", "/usr/lib64/", _PACKAGE + os.sep)


def cached_build(
    request: object, options: Options, build: Callable[[], "Product"]
) -> tuple[bytes, str | None]:
    """The product, and the path where the cache has it, if it could be stored."""
    key = cache.digest(VERSION, _PACKAGE, has_cuda_extra(), request, options)
    if listing := cache.read("inputs", key):
        product_key, stamps = marshal.loads(listing)
        is_fresh = all(_stamp(path) == stamp for path, stamp in stamps.items())
        if is_fresh and (data := cache.read("products", product_key)):
            return data, cache.path_of("products", product_key)
    started = time.time_ns()
    product = build()
    product_key = cache.digest(product.data)
    if not cache.write("products", product_key, product.data):
        return product.data, None
    stamps = {path: _stamp(path) for path in _watched(product.files, options)}
    # A file that was saved during the build may not be the one that was read.
    if all(os.path.exists(path) and os.stat(path).st_ctime_ns < started for path in product.files):
        cache.write("inputs", key, marshal.dumps((product_key, stamps)))
    return product.data, cache.path_of("products", product_key)


def _watched(files: list[str], options: Options) -> set[str]:
    """What was read, the compiler itself, and where a new file would be found first."""
    near = [path for path in files if not path.startswith(_INSTALLED) and os.path.isfile(path)]
    folders = {*options.includes, *map(os.path.dirname, near)}
    # Each way in which a header may have been named, and each that was only asked after.
    names = {os.path.basename(path) for path in near}
    names |= {os.path.relpath(path, folder) for path in near for folder in options.includes}
    for path in near:
        with open(path, "rb") as file:
            names.update(map(os.fsdecode, _ASKED_AFTER.findall(file.read())))
    rivals = {
        os.path.join(folder, name) for folder in folders for name in names if name[:2] != ".."
    }
    return {*files, *_own_files(), *rivals, *(path + TUNING_SUFFIX for path in near)}


@functools.cache
def _own_files() -> list[str]:
    found: list[str] = []
    for folder, inner, names in os.walk(_PACKAGE):
        inner[:] = (name for name in inner if name != "__pycache__")
        found += (os.path.join(folder, name) for name in names)
    return found


def _stamp(path: str) -> object:
    """The user's own files count by content, since a quick edit can leave their times alone."""
    try:
        if path.startswith(_INSTALLED):
            return _own_version(path) if path.startswith(_PACKAGE) else _version(path)
        with open(path, "rb") as file:
            return cache.digest(file.read())
    except OSError:
        return None


def _version(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


_own_version = functools.cache(_version)
"""A process goes on with the compiler that it has imported."""
