"""What the compiler's stages hand to each other. The runtime's share is in runtime/table.py."""

from typing import NamedTuple

from openclc_py.diagnostics import Diagnostic, Location
from openclc_py.runtime.table import Helper, Kernel, Struct


class Signature(NamedTuple):
    """A kernel as its callers see it. `kernel` has no variants yet."""

    kernel: Kernel
    host_types: tuple[str, ...]
    """The C type of each argument."""
    location: Location
    is_defined: bool
    fingerprint: str
    """Equal for two declarations that take their arguments in the same way."""

    @property
    def name(self) -> str:
        return self.kernel.name


class Interface(NamedTuple):
    """Everything that a file's device code shares with a host."""

    signatures: dict[str, Signature]
    structs: dict[str, Struct]
    """Each comes after the structs that it contains."""
    aliases: dict[str, str]
    """The key in `structs` for each tag and typedef."""
    constants: dict[str, int | float]
    number_types: dict[str, Struct]
    """The typedefs of numbers, as layouts with no fields."""
    variables: dict[str, str]
    """The struct that holds each of a CUDA file's `__constant__` and `__device__` variables."""
    helpers: tuple[Helper, ...] = ()
    """Those that a `.pycl` file's Python kernels may call."""


class Launch(NamedTuple):
    signature: Signature
    location: Location
    last_line: int


class Stub(NamedTuple):
    """The place in host code for the function that launches a kernel."""

    signature: Signature
    location: Location


class LayoutCheck(NamedTuple):
    """The place in host code to assert that a struct has the device's layout."""

    struct: Struct
    location: Location


class Tables(NamedTuple):
    """The place in host code for the kernel table."""


class CudaBody(NamedTuple):
    """The place in host code for a `__global__` function's body, which launches the kernel."""

    definition: int
    """Its position among the file's."""


HostPart = str | Stub | LayoutCheck | Tables | CudaBody


class HostCode(NamedTuple):
    parts: list[HostPart]
    launches: list[Launch]
    is_cpp: bool
    calls_opencl: bool


class SharedType(NamedTuple):
    """A declaration that the headers of several libraries may have."""

    text: str
    scope: str


HeaderPart = str | SharedType | LayoutCheck | Signature


class Header(NamedTuple):
    """What a library's callers see of its source."""

    parts: list[HeaderPart]
    constants: dict[str, int | float]
    system_headers: list[str]
    is_cpp: bool
    has_unsigned_char: bool


class Product(NamedTuple):
    data: bytes
    files: list[str]
    """Every file that was read for it."""
    warnings: list[Diagnostic]
    layout: bytes = b""
    """Of a shader: the JSON that goes beside it."""
    system_files: frozenset[str] = frozenset()
    """The system's headers among `files`, and openclc's own."""
