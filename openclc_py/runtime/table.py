"""The kernel table: every decision of the compiler, as data that either runtime follows.

Generated modules store these records, so a change to their meaning needs a new `FORMAT` and a
migration from the old one. docs/architecture.md describes the expressions in a `Variant`.
"""

import binascii
import os
import re
import zlib
from collections.abc import Iterable
from typing import NamedTuple

FORMAT = 1
CUDA_ONLY = "//cuda:"
"""In PTX, what follows this on its line is for CUDA's driver, and a comment to OpenCL's."""
OVERLAP_ONLY = "//overlap:"
"""The same, on a GPU that is new enough. The kernel may then start before the last has ended."""
NO_OPTIMIZATION_OPTION = "-cl-opt-disable"
POCL_WITHOUT_ASM = ("4.", "5.", "6.")
"""These versions crash on the `asm` that `pocl_options` can bring in, and build unoptimized."""
FACTS = (
    *("size_x", "size_y", "size_z", "block_x", "block_y", "block_z"),
    *("has_block", "gpu", "nvidia", "pocl", "units", "has_offset"),
)
"""What an expression can ask about a launch's shape and its device."""
ARGUMENT_QUERY = re.compile(r"(apart|offset|before|after)\((\d+)(?:, (\d+))?\)")
"""What an expression asks about pointer arguments."""
VALUE_QUERY = re.compile(r"argument\((\d+)\)")
"""An integer argument."""
MEMBER_QUERY = re.compile(r"(u?(?:int|long))_argument\((\d+), (\d+)\)")
"""An integer of that type in a struct argument, at that offset. Only demands ask this."""
MAILBOX = "oclc_mailbox"
"""The implied parameter through which a kernel reports a fault. It comes last."""
CHECK_VARIABLE = "OPENCLC_CHECK"
RACES = "races"
"""Its value under Oclgrind."""
EXACT_OPTION = "-cl-fp32-correctly-rounded-divide-sqrt"


class Field(NamedTuple):
    name: str
    type: str
    offset: int
    shape: tuple[int, ...] = ()


class Struct(NamedTuple):
    name: str
    """As C spells it: `Body` or `struct Body`."""
    size: int
    fields: tuple[Field, ...]


class Param(NamedTuple):
    name: str
    kind: str
    """`global`, `constant` or `local` for a pointer; else `value`, `image` or `sampler`."""
    type: str
    """Of the value, or of what the pointer points to."""
    size: int = 0
    alignment: int = 1
    written: bool = False
    within: tuple[int, ...] = ()
    """For a pointer in a struct argument: that argument's position, and the offset in it."""
    is_implied: bool = False
    """A CUDA kernel's `extern __shared__` memory, which can be empty; a `Storage`; a mailbox."""
    reach: tuple[str, ...] = ()
    """If known: a condition, and under it the first byte that a launch may touch and the end."""
    dimensions: int = -1
    """Those that an array must have, if the kernel is told its shape."""
    length_of: tuple[int, ...] = ()
    """For such a length, which takes no argument: the array's position, and the axis."""


class Program(NamedTuple):
    """What a driver builds in one step, in each form that it travels in."""

    sources: tuple[str, ...]
    options: str
    pocl_options: str = ""
    """If set, PoCL must build with these options too, and from the sources if there are any."""
    spirv: bytes = b""
    ptx: bytes = b""


class Variant(NamedTuple):
    """One way to run a kernel. A launch takes the first whose guards all hold."""

    name: str
    entry: str
    program: int
    hidden: tuple[str, ...] = ()
    """The 64-bit members of the parameter that follows the user's. Offsets come first."""
    guards: tuple[str, ...] = ()
    block: tuple[str, ...] = ()
    """The block to run with, if not the user's. The grid is rounded up to it."""
    size: tuple[str, ...] = ()
    """The work-items to run, if not the user's. Such a variant also has a block."""


class Demand(NamedTuple):
    """Under its condition, a launch is sure to touch this byte from a pointer argument's start."""

    position: int
    byte: str
    condition: str
    file: str
    line: int


class Site(NamedTuple):
    """What a kernel can report: a fault at a line, or the name of an array."""

    text: str
    file: str = ""
    line: int = 0


class Kernel(NamedTuple):
    name: str
    params: tuple[Param, ...]
    variants: tuple[Variant, ...] = ()
    required_block: tuple[int, ...] = ()
    needs_block: str = ""
    """Why the kernel depends on its group, if it does."""
    needs_double: bool = False
    prints: bool = False
    launch_bounds: tuple[int, ...] = ()
    """For PTX: the work-items in a block, then how many blocks should fit on a compute unit."""
    max_block: int = 0
    """A limit of the kernel's own on the work-items in a block."""
    needs_nvidia: str = ""
    """Where the kernel has inline PTX, if it does."""
    follows_pointers: bool = False
    """Whether it may find a device pointer in memory, which must then be a real address."""
    demands: tuple[Demand, ...] = ()
    sites: tuple[Site, ...] = ()
    first_site: int = 0
    """The number of `sites[0]` in a mailbox, which other kernels share."""
    is_checked: bool = False
    landmarks: tuple[Site, ...] = ()
    """Where it first has each word that Vulkan may refuse. One with no text is at its name."""

    @property
    def demand_queries(self) -> dict[str, int]:
        """Each integer that its demands ask for, with the position of the argument that has it."""
        text = " ".join(f"{demand.byte} {demand.condition}" for demand in self.demands)
        members = {query[0]: int(query[2]) for query in MEMBER_QUERY.finditer(text)}
        return {query[0]: int(query[1]) for query in VALUE_QUERY.finditer(text)} | members

    @property
    def demand_inputs(self) -> list[int]:
        return sorted({*self.demand_queries.values()})

    @property
    def passed(self) -> tuple[Param, ...]:
        """The parameters that take an argument: a lone `local` one gets the launch's bytes."""
        declared = tuple(p for p in self.params if not (p.within or p.is_implied or p.length_of))
        others = tuple(param for param in declared if param.kind != "local")
        return others if len(declared) - len(others) == 1 else declared

    @property
    def passed_positions(self) -> list[int]:
        passed = self.passed
        return [position for position, param in enumerate(self.params) if param in passed]


class Storage(NamedTuple):
    """A CUDA file's `__constant__` or `__device__` variables, as one struct on each device."""

    name: str
    type: str
    size: int
    initial: bytes = b""
    """Zeros follow."""


class Helper(NamedTuple):
    """One of a `.pycl` file's C functions, which its Python kernels may call."""

    name: str
    result: str
    params: tuple[Param, ...]
    sources: tuple[tuple[int, str], ...]
    """It and what it reaches, preprocessed, each with its position in the file."""


class Table(NamedTuple):
    kernels: tuple[Kernel, ...]
    programs: tuple[Program, ...]
    storages: tuple[Storage, ...] = ()


def arguments_in(expressions: Iterable[str]) -> list[int]:
    """The positions of the integer arguments that they ask for."""
    return sorted({*map(int, VALUE_QUERY.findall(" ".join(expressions)))})


def check_wish() -> str:
    wish = os.environ.get(CHECK_VARIABLE, "")
    return "" if wish == "0" else wish


def unpack(text: str) -> bytes:
    """A binary, from the text that a generated module holds it as."""
    return zlib.decompress(binascii.a2b_base64(text))
