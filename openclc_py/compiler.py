"""The pipeline, from a source to its kernel table and its host code."""

from collections.abc import Container

from openclc_py.diagnostics import Diagnostic, Refusal, has_errors
from openclc_py.emit.c import emit_c
from openclc_py.emit.library import library
from openclc_py.model import HostCode, Interface, Signature
from openclc_py.options import Options
from openclc_py.parser.cuda.limits import explain_limits
from openclc_py.parser.device_side import DeviceSide, select_device_side
from openclc_py.parser.explain import explain_device, explain_host
from openclc_py.parser.host_side import make_host_code
from openclc_py.parser.host_types import cuda_type_flag
from openclc_py.parser.positions import place, placing
from openclc_py.parser.preprocess import CudaPass, Input, preprocess_for_device
from openclc_py.parser.signatures import read_interface
from openclc_py.parser.source import Source
from openclc_py.parser.tokens import Preprocessed
from openclc_py.planning import Unit, planned
from openclc_py.toolchain import clang
from openclc_py.toolchain.host import HostCompiler
from openclc_py.transform.features import Features

# Lowered CUDA passes over `const`, which C++ has enforced already.
_STRICT_POINTERS = (
    "error=incompatible-pointer-types",
    "no-incompatible-pointer-types-discards-qualifiers",
)


def compile_device_code(
    given: Input, options: Options, *, without_host: bool, called: Container[str] = ()
) -> Unit:
    """`called` has the names that Python kernels may call."""
    source = given.source
    seen, errors, macros = preprocess_for_device(given, options, without_host=without_host)
    if errors and without_host and not source.is_cpp:
        raise Refusal(*errors)
    with placing(source, seen):
        side = select_device_side(seen.tokens, cpp_host=source.is_cpp, called=called)
        _refuse_errors_beside_device_code(errors, side)
        interface, warnings = _checked(side, options, macros if without_host else None, called)
        table, plans, notices = planned(source, side, interface, options, is_cuda=False)
    warnings = place(warnings, source, seen) + notices
    files, system = seen.files, system_files(seen)
    return Unit(source, side, interface, table, plans, files, warnings, system_files=system)


def compile_cuda_device_code(
    source: Source, host: CudaPass, options: Options, *, without_host: bool
) -> Unit:
    from openclc_py.parser.cuda.interface import describe_kernels, with_users_names
    from openclc_py.parser.cuda.lowering import lower_cuda

    with placing(source):
        as_on_host = options._replace(
            defines=(*host.library_macros, *options.defines),
            host_flags=(*options.host_flags, cuda_type_flag(host.seen, options)),
        )
        lowered = lower_cuda(source, as_on_host, host.system_folders)
        if without_host and lowered.host_errors:
            raise Refusal(*lowered.host_errors)
        options = options._replace(cl_std="CL1.2", warnings=_STRICT_POINTERS)
        side = select_device_side(Preprocessed(lowered.text).tokens, cpp_host=False)
        widest = options._replace(cl_std="CL2.0") if "generic " in lowered.text else options
        interface, _ = _checked(side, widest, host.macros if without_host else None)
        describe_kernels(interface, lowered)
        table, plans, notices = planned(source, side, interface, options, is_cuda=True)
    table, warnings = with_users_names(table, lowered), host.warnings + notices
    files, system = host.seen.files + lowered.headers, system_files(host.seen)
    return Unit(source, side, interface, table, plans, files, warnings, lowered, system)


def system_files(seen: Preprocessed) -> frozenset[str]:
    return frozenset(
        stretch.file
        for stretch in seen.stretches
        if stretch.is_system or stretch.file.startswith(clang.INCLUDE_FOLDER)
    )


def _checked(
    side: DeviceSide, options: Options, macros: dict[str, str] | None, called: Container[str] = ()
) -> tuple[Interface, list[Diagnostic]]:
    """Has clang judge the code and describe it. Also gives any warnings."""
    text = side.text_for_compiler()
    has_inline_ptx = bool(Features.of(side.declarations).inline_ptx)
    built_ins = "".join(library("cuda").definitions_for(text, side.helper_names))
    checked = clang.check(built_ins + text, options, has_inline_ptx=has_inline_ptx)
    if "parameters may not contain pointers" in checked.messages:
        # Only OpenCL C 1.2 forbids it, and drivers never see such a parameter.
        options = options._replace(cl_std="CL2.0")
        checked = clang.check(built_ins + text, options, has_inline_ptx=has_inline_ptx)
    diagnostics = list(explain_device(checked.diagnostics, side))
    if has_errors(diagnostics):
        raise Refusal(*diagnostics)
    return read_interface(side, clang.libclang_flags(options), macros, called), diagnostics


def extract_host_code(unit: Unit, seen: Preprocessed, elsewhere: dict[str, Signature]) -> HostCode:
    with placing(unit.source, seen):
        if unit.lowered:
            from openclc_py.parser.cuda.host_side import make_cuda_host_code

            return make_cuda_host_code(seen, unit.lowered)
        names, is_cpp = unit.side.names, unit.source.is_cpp
        return make_host_code(seen, unit.interface, names, elsewhere, is_cpp=is_cpp)


def compile_host_code(
    unit: Unit, host: HostCode, seen: Preprocessed, compiler: HostCompiler, output: str
) -> tuple[str, list[Diagnostic]]:
    """Write an object file. Gives the text that was compiled, and any warnings."""
    text = emit_c(host, unit.interface, unit.table, unit.source.path, unit.lowered)
    diagnostics = list(explain_host(compiler.compile(text, output).diagnostics, host.launches))
    if unit.lowered:
        diagnostics = list(explain_limits(diagnostics))
    diagnostics = list(dict.fromkeys(place(diagnostics, unit.source, seen)))
    if has_errors(diagnostics):
        # An error that only clang finds in host code can leave a template's kernel out.
        if unit.lowered and any("oclc_kernel_of" in each.message for each in diagnostics):
            diagnostics = place(unit.lowered.host_errors, unit.source) or diagnostics
        raise Refusal(*diagnostics)
    return text, diagnostics


def _refuse_errors_beside_device_code(errors: list[Diagnostic], side: DeviceSide) -> None:
    """A host library's header may well stop at an `#error` when read as OpenCL C."""
    files = {declaration.tokens[0].file for declaration in side.declarations}
    if any(error.location is None or error.location.file in files for error in errors):
        raise Refusal(*errors)
