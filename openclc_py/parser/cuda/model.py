"""What the parts of the lowering hand to each other."""

from dataclasses import dataclass, field
from typing import NamedTuple

from openclc_py.diagnostics import Location
from openclc_py.parser.cuda.spaces import Space, Spaces
from openclc_py.parser.cursors import ClangType


class Value(NamedTuple):
    """A lowered expression. It binds at least as tightly as the one that it comes from."""

    text: str
    spaces: Spaces = ()
    home: Space | None = None
    """Where the object is, if the expression names one."""
    is_primary: bool = True

    @property
    def tight(self) -> str:
        return self.text if self.is_primary else f"({self.text})"

    def dereferenced(self) -> "Value":
        return Value(f"(*{self.tight})", self.spaces[1:], self.spaces[0])


class This(NamedTuple):
    pointer: Value
    record: ClangType
    """What it points to."""


class Capture(NamedTuple):
    """Memory that only a kernel can have in OpenCL C, and that it hands down to its helpers."""

    parameter: str
    """The declaration that a helper gets."""
    variable: str = ""
    """The kernel's declaration of it, unless the kernel has it as a parameter too."""


@dataclass(eq=False)
class Function:
    """Its text has placeholders for its spaces, for its name, and for the names that it calls."""

    name: str
    location: Location
    parameters: list[Spaces] = field(default_factory=list)
    """A method's object comes first."""
    result: Spaces = ()
    text: str = ""
    captures: dict[str, Capture] = field(default_factory=dict)
    shared_sizes: dict[str, int] = field(default_factory=dict)
    synchronises: bool = False
    follows_pointers: bool = False


class Call(NamedTuple):
    callee: Function
    spaces: dict[Space, Space]
    """The caller's space for each that the callee leaves open."""
