"""Compiles OpenCL C to SPIR-V. Only what the validator accepts ever leaves here."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from openclc_py.diagnostics import refuse
from openclc_py.emit.opencl import emit_opencl
from openclc_py.emit.spirv_repair import repair, without_printf_extension
from openclc_py.options import Options
from openclc_py.runtime import spirv_words
from openclc_py.runtime.spirv_words import NOTE, SOURCE_EXTENSION
from openclc_py.runtime.table import FORMAT, Table
from openclc_py.toolchain import clang, validator
from openclc_py.transform.access_order import NO_OPTIMIZATION_OPTION

if TYPE_CHECKING:
    from openclc_py.compiler import Unit

_SOURCE = 3
_NOTE_LENGTH = 60_000

# Drivers optimise what they are given. Each level trips LLVM's SPIR-V back end on other code.
_LEVELS = (("-O2", "-disable-llvm-passes"), ("-O2",))


class Module(NamedTuple):
    binary: bytes
    problem: str = ""
    """Why there is no binary."""


def add_spirv(table: Table, options: Options, scratch: str) -> Table:
    modules = compile_to_spirv(["".join(each.sources) for each in table.programs], options, scratch)
    pairs = zip(table.programs, modules, strict=True)
    return table._replace(programs=tuple(each._replace(spirv=made.binary) for each, made in pairs))


def emit_spirv(unit: "Unit", options: Options, scratch: str) -> bytes:
    """One module for other programs to load. Kernels keep the user's own signature."""
    path = unit.source.path
    for kernel in unit.table.kernels:
        if any(param.within for param in kernel.params):
            raise refuse(f"kernel '{kernel.name}' takes a struct with pointers, which a .spv file cannot pass")
    ((binary, problem),) = compile_to_spirv([emit_opencl(unit.side)], options, scratch)
    if not problem:
        binary = _with_signatures(binary, unit)
        (problem,) = validator.validate([binary], options.spirv_version, scratch)
    if problem:
        raise refuse(
            f"clang cannot make valid SPIR-V of '{path}' ({problem}); executables and Python"
            " modules do not need it, and --emit opencl gives the source"
        )
    return binary


def _with_signatures(binary: bytes, unit: "Unit") -> bytes:
    """For `oc.load`, in instructions that drivers pass over."""
    kernels = []
    for kernel in unit.table.kernels:
        pairs = zip(kernel.params, unit.interface.signatures[kernel.name].kernel.params, strict=True)
        params = [tuple(param._replace(kind=declared.kind)) for param, declared in pairs]
        kernels.append((kernel.name, params, (), *kernel[3:]))
    structs = [(name, size, [*map(tuple, fields)]) for name, size, fields in unit.interface.structs.values()]
    is_at_risk = any(program.pocl_options for program in unit.table.programs)
    text = ascii((FORMAT, kernels, structs, unit.interface.aliases, NO_OPTIMIZATION_OPTION * is_at_risk))
    parts = [text[start : start + _NOTE_LENGTH] for start in range(0, len(text), _NOTE_LENGTH)]
    header, code = spirv_words.decode(binary)
    source = next(index for index, instruction in enumerate(code) if instruction[0] == _SOURCE)
    code[source:source] = [[SOURCE_EXTENSION, *spirv_words.words_of(NOTE + part)] for part in parts]
    return spirv_words.encode(header, code)


def compile_to_spirv(sources: Sequence[str], options: Options, scratch: str) -> list[Module]:
    modules = dict.fromkeys(range(len(sources)), Module(b""))
    for level in _LEVELS:
        missing = [index for index, module in modules.items() if not module.binary]
        texts = [_with_workarounds(sources[index]) for index in missing]
        modules.update(zip(missing, _attempt(texts, level, options, scratch), strict=True))
    return list(modules.values())


def _with_workarounds(source: str) -> str:
    needs_header = re.search(r"\b(?:any|all)\s*\(", source)
    return f"#include <openclc_spirv.h>\n{source}" if needs_header else source


def _attempt(texts: list[str], level: Sequence[str], options: Options, scratch: str) -> list[Module]:
    results = clang.compile_spirv(texts, level, options, scratch)
    binaries = [without_printf_extension(binary) for binary, _ in results]
    problems = validator.validate(binaries, options.spirv_version, scratch)
    modules = []
    for binary, (_, crash), problem in zip(binaries, results, problems, strict=True):
        if problem:
            binary = repair(binary)
            (problem,) = validator.validate([binary], options.spirv_version, scratch)
        modules.append(Module(b"", crash or problem) if crash or problem else Module(binary))
    return modules
