"""Lowers the kernels of a file and all that they call, and prints the result.

__device__ int at(const int *p, int i);     static int at_global(global const int *p, int i);
                                            static int at_local(local const int *p, int i);
__global__ void k(int *x) {                 kernel void k(global int *x) {
    __shared__ int s[32];                       local int s[32];
    ... at(x, 0) + at(s, 0) ...                 ... at_global(x, 0) + at_local(s, 0) ...
"""

from clang.cindex import CursorKind

from openclc_py.diagnostics import Location, refuse
from openclc_py.options import Options
from openclc_py.parser import c_library, vocabulary
from openclc_py.parser.cuda.functions import lower_function
from openclc_py.parser.cuda.model import Call, Function
from openclc_py.parser.cuda.spaces import Inference, Space, filled
from openclc_py.parser.cuda.types import BOOL, ONE_FILE, Types, Unsupported, class_name
from openclc_py.parser.cuda.variables import Variables
from openclc_py.parser.cursors import Cursor, has_attribute, identity, users_location
from openclc_py.parser.opencl_names import identifier, member_name, unused
from openclc_py.parser.tokens import resume_at

_IN_A_LIBRARY = Location(vocabulary.LIBRARY_FILE, 1, 1)
_GENERIC_ATOMIC = (
    "an atomic is not supported on a pointer that can lead to several kinds of memory, or to shared"
    " memory or none; call it once for each"
)
_Binding = dict[Space, str]


class Program:
    def __init__(self, options: Options, constant_space: str) -> None:
        self.options = options
        self.inference = Inference()
        self.types = Types(self.inference)
        self.variables = Variables(self.types, constant_space)
        self.calls: list[Call] = []
        self.atomics: list[tuple[Space, Location | None]] = []
        self.local_names: set[str] = set()
        self.shared_numbers: dict[int, int] = {}
        self.lambdas: dict[int, list[tuple[Cursor, Cursor]]] = {}
        """For each, its members and the variables that they hold. `None` is `this`."""
        self.kernels: list[Function] = []
        self._functions: dict[int, Function] = {}

    def add_kernel(self, definition: Cursor, name: str) -> Function:
        kernel = Function(name, users_location(definition.location) or _IN_A_LIBRARY)
        lower_function(self, definition, kernel, is_kernel=True)
        self.kernels.append(kernel)
        return kernel

    def function(self, declaration: Cursor) -> Function:
        key, name = identity(declaration), declaration.spelling
        if key in self._functions:
            if not self._functions[key].text:
                raise Unsupported(f"recursion ('{name}')")
            return self._functions[key]
        if has_attribute(declaration, CursorKind.CUDAGLOBAL_ATTR):
            raise Unsupported("launching a kernel")
        if (definition := declaration.get_definition()) is None:
            raise Unsupported(f"a function whose body is in no included file ('{name}')", ONE_FILE)
        if definition.kind != CursorKind.FUNCTION_DECL:
            own = "new" if definition.kind == CursorKind.CONSTRUCTOR else identifier(name)
            name = f"{class_name(definition.semantic_parent)}_{own}"
        function = Function(identifier(name), users_location(definition.location) or _IN_A_LIBRARY)
        self._functions[key] = function
        try:
            lower_function(self, definition, function, is_kernel=False)
        except BaseException:
            del self._functions[key]
            raise
        return function

    def text(self, path: str) -> str:
        printer = _Printer(self)
        for kernel in self.kernels:
            printer.add(kernel, kernel.name, {})
        records = self.types.records.values()
        declarations = [f"typedef uchar {BOOL};", *(f"{each.name};" for each in records)]
        declarations += [each.definition for each in records]
        declarations += [each.definition for each in self.variables.blocks]
        declarations = [printer.filled(each, "", {}) for each in declarations]
        start = resume_at(Location(path, 1, 1))
        return "".join([*(start + each for each in declarations), *printer.functions, "\n"])


class _Printer:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.functions: list[str] = []
        self.names: dict[tuple[Function, tuple[str, ...]], str] = {}
        self.taken = {*program.local_names, *(kernel.name for kernel in program.kernels), "main"}

    def add(self, function: Function, name: str, binding: _Binding) -> None:
        # Its callees are added meanwhile, and so come first.
        text = self.filled(function.text, name, binding)
        self.functions.append(text)

    def filled(self, text: str, name: str, binding: _Binding) -> str:
        def value(kind: str, number: int) -> str:
            if kind == "s":
                return f"{_name_of(self.program.inference.all[number], binding)} "
            if kind == "a":
                space, location = self.program.atomics[number]
                if _name_of(space, binding) == "generic":
                    raise refuse(_GENERIC_ATOMIC, location)
                return ""
            return self._callee(self.program.calls[number], binding) if kind == "c" else name

        return filled(text, value)

    def _callee(self, call: Call, outer: _Binding) -> str:
        binding = {own: _name_of(given, outer) for own, given in call.spaces.items()}
        key = call.callee, tuple(binding.values())
        if key not in self.names:
            name = "_".join([call.callee.name, *key[1]])
            is_taken = vocabulary.is_built_in(name) or name in c_library.DEFINITIONS
            self.names[key] = unused(f"{name}_" if is_taken else member_name(name), self.taken)
            self.add(call.callee, self.names[key], binding)
        return self.names[key]


def _name_of(space: Space, binding: _Binding) -> str:
    return binding.get(space.root) or space.settled
