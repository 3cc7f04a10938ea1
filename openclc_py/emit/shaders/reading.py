"""Has clang read a source, with the built-in functions that it calls."""

import re

from clang import cindex

from openclc_py.emit.library import library
from openclc_py.emit.shaders.program import Program, Shader, Target
from openclc_py.emit.shaders.syntax import Unsupported
from openclc_py.parser import cursors, vocabulary
from openclc_py.runtime.table import EXACT_OPTION
from openclc_py.toolchain import clang

_FILE = "shader.cl"
_UNDECLARED = re.compile(
    r"undeclared (?:identifier|function) '(\w+)'|no matching function for call to '(\w+)'"
)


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
    flags = [f"-DOCLC_{name}={int(value)}" for name, value in settings.items()]
    # With no printf, a kernel that has no mailbox cannot tell of a failure.
    flags += [f"-D{name}(...)=((void)0)" for name in vocabulary.FAILURES]
    standard = [each for each in options.split() if each.startswith("-cl-std")][-1:]
    built_ins = "".join(library("shader", "maths", "portable").definitions_for(source))
    whole = f'# 1 "{vocabulary.LIBRARY_FILE}"\n{built_ins}{source}'
    text = clang.expand(whole, [*standard, *flags]).encode(errors="replace")
    unit = cindex.Index.create().parse(
        _FILE, [*clang.bare_libclang_flags(), *standard], [(_FILE, text)]
    )
    for problem in (each for each in unit.diagnostics if each.severity >= cindex.Diagnostic.Error):
        missing = (
            "".join(match.groups("")) if (match := _UNDECLARED.search(problem.spelling)) else ""
        )
        is_assembly = "asm" in problem.spelling
        error = Unsupported(
            missing or "assembly" * is_assembly or problem.spelling, missing or "__asm__"
        )
        location = cursors.presumed_location(problem.location)
        error.location = None if location.file == vocabulary.LIBRARY_FILE else location
        raise error
    return Program(unit, text, target, is_exact=is_exact).shader(names)
