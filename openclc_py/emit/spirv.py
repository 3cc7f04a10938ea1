"""Compiles OpenCL C to SPIR-V. Only what the validator accepts ever leaves here."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from openclc_py.diagnostics import refuse
from openclc_py.emit.opencl import emit_opencl
from openclc_py.emit.sound_built_ins import with_sound_built_ins
from openclc_py.emit.spirv_repair import repair
from openclc_py.emit.spirv_slice import slices
from openclc_py.options import Options
from openclc_py.runtime import spirv_opcodes as op
from openclc_py.runtime import spirv_words
from openclc_py.runtime.spirv_words import NOTE, Instruction
from openclc_py.runtime.table import FORMAT, NO_OPTIMIZATION_OPTION
from openclc_py.toolchain import clang, validator

if TYPE_CHECKING:
    from openclc_py.planning import Unit

_NOTE_LENGTH = 60_000

# Drivers optimise what they are given. Each level trips LLVM's SPIR-V back end on other code.
_OPTIMISED = ("-O2",)
_LEVELS = ((*_OPTIMISED, "-disable-llvm-passes"), _OPTIMISED)


def spirv_of(source: str, groups: list[set[str]], options: Options, scratch: str) -> list[bytes]:
    """A module for each group of entry points; or none, if there is no valid SPIR-V."""
    return _compile(source, lambda binary: [*slices(binary, groups)], options, scratch)[0]


def emit_spirv(unit: "Unit", options: Options, scratch: str) -> bytes:
    """One module for other programs to load. Kernels keep the user's own signature."""
    path = unit.source.path
    for kernel in unit.table.kernels:
        if kernel.needs_nvidia or any(p.is_implied and p.kind != "local" for p in kernel.params):
            cause = "has inline PTX" if kernel.needs_nvidia else "uses a variable of the device"
            raise refuse(f"kernel '{kernel.name}' {cause}, which .spv cannot hold")
        if any(param.within for param in kernel.params):
            raise refuse(
                f"kernel '{kernel.name}' takes a struct with pointers, which .spv cannot pass"
            )
    # PoCL builds such a file unoptimized, and then needs clang's kernel wrappers inlined already.
    levels = _LEVELS[::-1] if _is_at_risk(unit) else _LEVELS
    source = emit_opencl(unit.side)
    binaries, problem = _compile(
        source, lambda binary: [_for_loading(binary, unit)], options, scratch, levels
    )
    if problem:
        raise refuse(
            f"clang cannot make valid SPIR-V of '{path}' ({problem}); executables and Python"
            " modules do not need it, and --emit opencl gives the source"
        )
    return binaries[0]


def _is_at_risk(unit: "Unit") -> bool:
    kernels, programs, _ = unit.table
    return any(programs[kernel.variants[-1].program].pocl_options for kernel in kernels)


def _for_loading(binary: bytes, unit: "Unit") -> bytes:
    """With the user's names for its entry points, and with notes that drivers pass over."""
    header, code = spirv_words.decode(binary)
    for own_name, kernel in unit.kernels.items():
        if own_name != kernel.name:
            _rename(code, own_name, kernel.name)
    text = _description(unit)
    parts = [text[start : start + _NOTE_LENGTH] for start in range(0, len(text), _NOTE_LENGTH)]
    source = next(index for index, instruction in enumerate(code) if instruction[0] == op.SOURCE)
    code[source:source] = [
        [op.SOURCE_EXTENSION, *spirv_words.words_of(NOTE + part)] for part in parts
    ]
    return spirv_words.encode(header, code)


def _rename(code: list[Instruction], old: str, new: str) -> None:
    """Intel's driver finds a kernel by its function's name, and not by its entry point's."""
    entry = next(e for e in code if e[0] == op.ENTRY_POINT and spirv_words.text_of(e[3:]) == old)
    entry[3 : 3 + len(spirv_words.words_of(old))] = spirv_words.words_of(new)
    for each in code:
        if each[:2] == [op.NAME, entry[2]]:
            each[2:] = spirv_words.words_of(new)


def _description(unit: "Unit") -> str:
    """For `oc.load`."""
    kernels = []
    for own_name, kernel in unit.kernels.items():
        pairs = zip(kernel.params, unit.interface.signatures[own_name].kernel.params, strict=True)
        params = [tuple(param._replace(kind=declared.kind)) for param, declared in pairs]
        plain = kernel[3 : kernel._fields.index("demands")]
        kernels.append((kernel.name, params, (), *plain, [*map(tuple, kernel.demands)]))
    structs = [
        (name, size, [*map(tuple, fields)])
        for name, size, fields in unit.interface.structs.values()
    ]
    pocl_options = NO_OPTIMIZATION_OPTION * _is_at_risk(unit)
    return ascii((FORMAT, kernels, structs, unit.interface.aliases, pocl_options))


def _compile(
    source: str,
    finish: Callable[[bytes], list[bytes]],
    options: Options,
    scratch: str,
    levels: tuple[tuple[str, ...], ...] = _LEVELS,
) -> tuple[list[bytes], str]:
    """The valid modules that `finish` makes of the compiled source; or none, and why."""
    source = with_sound_built_ins(source)
    for level in levels:
        binary, problem = clang.compile_spirv(source, level, options)
        if binary and not (binary := repair(binary, is_optimised=level == _OPTIMISED)):
            problem = (
                "it mishandles an array of pointers or events, an alignment above 128 bytes,"
                " or a sign bit as a float"
            )
        if binary:
            binaries = finish(binary)
            if not (
                problem := validator.validate(binaries, f"spv{options.spirv_version}", scratch)
            ):
                return binaries, ""
    return [], problem
