"""Source files as the user saved them, and the limits on their size."""

import io
import os
import tokenize
from typing import NamedTuple

from openclc_py.diagnostics import refuse
from openclc_py.inputs import suffix_of

MAX_BYTES = 16 << 20
MAX_NESTING = 200


class Source(NamedTuple):
    path: str
    """As the user gave it; messages use this spelling."""
    text: str
    on_disk: bool = True
    """Whether the file at `path` holds this text."""
    is_cuda: bool = False

    @property
    def is_cpp(self) -> bool:
        return suffix_of(self.path) in (".clpp", ".clcpp", ".cpp", ".cc", ".cxx") or self.is_cuda

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path) or "."


def read_text(path: str) -> str:
    # Bytes that are not UTF-8, as in a Latin-1 comment, pass through unchanged.
    encoding = _python_encoding(path) if suffix_of(path) in (".pycl", ".py") else "utf-8-sig"
    with open(path, encoding=encoding, errors="surrogateescape") as file:
        return file.read(MAX_BYTES + 1)


def _python_encoding(path: str) -> str:
    with open(path, "rb") as file:
        lines = (line.decode(errors="ignore").encode() for line in file)
        try:
            return tokenize.detect_encoding(lambda: next(lines, b""))[0]
        except SyntaxError as error:
            raise refuse(f"'{path}': {error.msg}") from None


def read_source(path: str, *, as_cuda: bool = False) -> Source:
    try:
        is_cuda = as_cuda or suffix_of(path) == ".cu"
        return checked(Source(path, read_text(path), os.path.isfile(path), is_cuda))
    except OSError as error:
        raise refuse(f"cannot read '{path}': {error.strerror}") from None


def checked(source: Source) -> Source:
    if len(source.text) > MAX_BYTES:
        raise refuse(f"'{source.path}' is larger than the limit of {MAX_BYTES >> 20} MiB")
    if "\0" in source.text:
        raise refuse(f"'{source.path}' has NUL bytes: it is binary or UTF-16; save it as UTF-8")
    return source


def source_of(name: str, text: str) -> Source:
    """Text that is in no file, with its line ends as `read_text` would give them."""
    text = io.StringIO(text.removeprefix("\ufeff"), None).read()
    return checked(Source(name, text, on_disk=False, is_cuda=suffix_of(name) == ".cu"))
