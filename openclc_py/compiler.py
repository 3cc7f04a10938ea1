"""The pipeline, from a source to its kernel table and its host code."""

from typing import NamedTuple

from openclc_py.diagnostics import Diagnostic, Refusal, has_errors
from openclc_py.emit.c import emit_c
from openclc_py.emit.programs import make_table
from openclc_py.model import HostCode, Interface, Signature
from openclc_py.options import Options
from openclc_py.parser.device_side import DeviceSide, select_device_side
from openclc_py.parser.explain import explain_device, explain_host
from openclc_py.parser.host_side import make_host_code
from openclc_py.parser.positions import place, placing
from openclc_py.parser.preprocess import Input, preprocess_for_device
from openclc_py.parser.signatures import read_interface
from openclc_py.parser.source import Source
from openclc_py.parser.tokens import Preprocessed
from openclc_py.parser.tree import build_tree
from openclc_py.runtime.table import Table
from openclc_py.toolchain import clang
from openclc_py.toolchain.host import HostCompiler
from openclc_py.transform.variants import plan_kernels


class Unit(NamedTuple):
    """One file's compiled device code. Its programs have no SPIR-V yet."""

    source: Source
    side: DeviceSide
    interface: Interface
    table: Table
    files: list[str]
    warnings: list[Diagnostic]


def compile_device_code(given: Input, options: Options, *, without_host: bool) -> Unit:
    source = given.source
    seen, errors, macros = preprocess_for_device(given, options, without_host=without_host)
    if errors and without_host and not source.is_cpp:
        raise Refusal(*errors)
    with placing(source, seen):
        side = select_device_side(seen.tokens, cpp_host=source.is_cpp)
        _refuse_errors_beside_device_code(errors, side)
        checked, clang_options = clang.check(side.text_for_compiler(), options), options
        if "parameters may not contain pointers" in checked.messages:
            # Only OpenCL C 1.2 forbids it, and drivers never see such a parameter.
            clang_options = options._replace(cl_std="CL2.0")
            checked = clang.check(side.text_for_compiler(), clang_options)
        diagnostics = list(explain_device(checked.diagnostics, side))
        if has_errors(diagnostics):
            raise Refusal(*diagnostics)
        flags = clang.libclang_flags(clang_options)
        interface = read_interface(side, flags, macros if without_host else None)
        build_tree(side, is_cpp=options.has_cpp_kernels)
    table = make_table(plan_kernels(side, interface.signatures, options), options)
    for kernel in table.kernels:
        declared = interface.signatures[kernel.name]
        analysed = declared.kernel._replace(needs_block=kernel.needs_block)
        interface.signatures[kernel.name] = declared._replace(kernel=analysed)
    return Unit(source, side, interface, table, seen.files, place(diagnostics, source, seen))


def extract_host_code(unit: Unit, seen: Preprocessed, elsewhere: dict[str, Signature]) -> HostCode:
    names = {name for declaration in unit.side.declarations for name in declaration.chunk.declares}
    with placing(unit.source, seen):
        return make_host_code(seen, unit.interface, names, elsewhere, is_cpp=unit.source.is_cpp)


def compile_host_code(
    unit: Unit, host: HostCode, seen: Preprocessed, compiler: HostCompiler, output: str
) -> tuple[str, list[Diagnostic]]:
    """Write an object file. Gives the text that was compiled, and any warnings."""
    text = emit_c(host, unit.interface, unit.table, unit.source.path)
    diagnostics = list(explain_host(compiler.compile(text, output).diagnostics, host.launches))
    diagnostics = list(dict.fromkeys(place(diagnostics, unit.source, seen)))
    if has_errors(diagnostics):
        raise Refusal(*diagnostics)
    return text, diagnostics


def _refuse_errors_beside_device_code(errors: list[Diagnostic], side: DeviceSide) -> None:
    """A host library's header may well stop at an `#error` when read as OpenCL C."""
    files = {declaration.tokens[0].file for declaration in side.declarations}
    if any(error.location is None or error.location.file in files for error in errors):
        raise Refusal(*errors)
