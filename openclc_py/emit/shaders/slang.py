"""From a variant's OpenCL C, and the built-in functions that it calls, to Slang."""

from openclc_py.emit.library import library
from openclc_py.emit.shaders.program import Program, Shader, Target
from openclc_py.parser import vocabulary
from openclc_py.parser.settled.source import WholeSource
from openclc_py.parser.settled.typer import WholeTyper
from openclc_py.parser.settled.unsupported import Unsupported
from openclc_py.runtime.table import EXACT_OPTION


def to_slang(source: str, options: str, names: list[str], target: Target) -> Shader:
    """`options` are those that a driver would build the source with."""
    if "++" in options:
        raise Unsupported("C++ for OpenCL")
    is_exact = EXACT_OPTION in options
    settings = {
        "EXACT": is_exact,
        "WHOLE_GRID": target.is_exported,
        "ON_CPU": target.is_cpu,
        "METAL": target.name == "metal",
    }
    macros = [f"-DOCLC_{name}={int(value)}" for name, value in settings.items()]
    # With no printf, a kernel that has no mailbox cannot tell of a failure.
    macros += [f"-D{name}(...)=((void)0)" for name in vocabulary.FAILURES]
    macros.append("-D__opencl_c_atomic_order_seq_cst")
    standard = [each for each in options.split() if each.startswith("-cl-std")][-1:]
    built_ins = "".join(library("shader", "maths", "portable").definitions_for(source))
    whole = WholeSource(built_ins + source, standard, macros)
    typer = WholeTyper(whole, generic_pointers=standard not in ([], ["-cl-std=CL1.2"]))
    return Program(typer, target, is_exact=is_exact).shader(names)
