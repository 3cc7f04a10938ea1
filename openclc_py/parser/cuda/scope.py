"""The names and temporaries of the function that is being lowered."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from clang.cindex import CursorKind, StorageClass

from openclc_py.parser.cuda.model import Capture, Function, This, Value
from openclc_py.parser.cuda.spaces import Spaces
from openclc_py.parser.cuda.types import REFERENCES, canonical, element_of
from openclc_py.parser.cursors import ARRAYS, ClangType, Cursor, has_attribute, identity
from openclc_py.parser.opencl_names import variable_name

if TYPE_CHECKING:
    from openclc_py.parser.cuda.program import Program

DYNAMIC_SHARED = "oclc_shared"


class Scope:
    def __init__(self, program: "Program", function: Function, *, is_kernel: bool) -> None:
        self.program = program
        self.types = program.types
        self.function = function
        self.is_kernel = is_kernel
        self.private = program.inference.new("private")
        self.local = program.inference.new("local")
        self.this: This | None = None
        self.temporaries: list[str] = []
        self.variables: dict[int, Value] = {}

    @contextmanager
    def within(self, this: This | None) -> Iterator[None]:
        """A member's default value sees its own object, and not that of the function."""
        outer, self.this = self.this, this
        try:
            yield
        finally:
            self.this = outer

    def temporary(self, clang_type: ClangType, spaces: Spaces = ()) -> Value:
        name = f"oclc_temporary{len(self.temporaries)}"
        spaces = spaces or self.types.new_spaces(clang_type)
        self.temporaries.append(f"{self.types.declare(clang_type, name, spaces)};")
        return Value(name, spaces, self.private)

    def temporary_pointer(self, target: ClangType, spaces: Spaces) -> Value:
        name = f"oclc_temporary{len(self.temporaries)}"
        self.temporaries.append(f"{self.types.pointer_to(target, name, spaces)};")
        return Value(name, spaces, self.private)

    def add(
        self, declaration: Cursor, declared: ClangType, name: str = "", space: str = ""
    ) -> Value:
        """A variable or a parameter. For a reference, this gives its pointer."""
        name = name or variable_name(declaration.spelling)
        self.program.local_names.add(name)
        value = Value(name, self.types.new_spaces(declared, space), self.private)
        is_reference = canonical(declared).kind in REFERENCES
        self.variables[identity(declaration)] = value.dereferenced() if is_reference else value
        return value

    def add_shared(self, declaration: Cursor) -> str:
        """Declare it under its own name, which only a kernel's outermost block can for most."""
        name, declared = self.add(declaration, declaration.type).text, canonical(declaration.type)
        spaces = self.variables[identity(declaration)].spaces
        if declaration.storage_class == StorageClass.EXTERN and declared.kind in ARRAYS:
            pointer = self.types.pointer_to(declared.element_type, name, (self.local, *spaces))
            text = f"{pointer} = {self._dynamic_shared(declared, spaces).text};"
        else:
            text = self._static_shared(declared, name, spaces)
        self.variables[identity(declaration)] = Value(name, spaces, self.local)
        return text

    def find(self, declaration: Cursor) -> Value:
        if value := self.variables.get(identity(declaration)):
            return value
        if has_attribute(declaration, CursorKind.CUDASHARED_ATTR):
            return self._captured_shared(declaration)
        variable = self.program.variables.of(declaration)
        block = variable.block
        qualifier = "const " * (block.home.name == "global" and block.name == "oclc_constants")
        parameter = f"{block.home}{qualifier}struct {block.name} *{block.name}"
        self.function.captures[block.name] = Capture(parameter)
        self.function.follows_pointers |= block.holds_pointer
        return Value(f"{block.name}->{variable.name}", variable.spaces, block.home)

    def _captured_shared(self, declaration: Cursor) -> Value:
        declared, spaces = canonical(declaration.type), self.types.member_spaces(declaration)
        if declaration.storage_class == StorageClass.EXTERN:
            return self._dynamic_shared(declared, spaces)
        numbers = self.program.shared_numbers
        name = (
            f"oclc_{declaration.spelling}_{numbers.setdefault(identity(declaration), len(numbers))}"
        )
        parameter = self.types.pointer_to(declared, name, (self.local, *spaces))
        self.function.captures[name] = Capture(
            parameter, self._static_shared(declared, name, spaces)
        )
        return Value(name if self.is_kernel else f"(*{name})", spaces, self.local)

    def _static_shared(self, declared: ClangType, name: str, spaces: Spaces) -> str:
        self.function.shared_sizes[name] = declared.get_size()
        # A wide load from an array is common, and relies on the alignment that nvcc gives it.
        is_wide = declared.get_size() >= 16 > element_of(declared).get_align()
        text = self.types.declare(declared, name, spaces, self.local)
        return f"{text}{' __attribute__((aligned(16)))' * is_wide};"

    def _dynamic_shared(self, declared: ClangType, spaces: Spaces) -> Value:
        self.function.captures[DYNAMIC_SHARED] = Capture(f"local uint4 *{DYNAMIC_SHARED}")
        is_array = declared.kind in ARRAYS
        target = declared.element_type if is_array else declared
        pointer = f"({self.types.pointer_to(target, '', (self.local, *spaces))}){DYNAMIC_SHARED}"
        return Value(f"({pointer})" if is_array else f"(*{pointer})", spaces, self.local)
