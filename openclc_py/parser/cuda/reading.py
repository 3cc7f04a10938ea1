"""Has libclang read a CUDA file as a device would, with the host compiler's own headers."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from clang import cindex
from clang.cindex import CursorKind

from openclc_py.diagnostics import Diagnostic, Location, refuse
from openclc_py.options import Options
from openclc_py.parser import c_library
from openclc_py.parser.cuda.limits import explain_device_limits, explain_limits
from openclc_py.parser.cuda.types import is_pointer, scalar_name
from openclc_py.parser.cursors import Cursor, has_attribute, users_location
from openclc_py.parser.source import Source
from openclc_py.targets import target_named
from openclc_py.toolchain import clang
from openclc_py.toolchain.host import cuda_macros

_LIBRARY = os.path.join(clang.CUDA_FOLDER, "openclc_cuda_library.h")
_SCOPES = (
    CursorKind.NAMESPACE,
    CursorKind.LINKAGE_SPEC,
    CursorKind.STRUCT_DECL,
    CursorKind.CLASS_DECL,
)
_FUNCTIONS = (
    CursorKind.FUNCTION_DECL,
    CursorKind.FUNCTION_TEMPLATE,
    CursorKind.CXX_METHOD,
    CursorKind.CONSTRUCTOR,
    CursorKind.DESTRUCTOR,
)
_DEVICE_ATTRIBUTES = (CursorKind.CUDAGLOBAL_ATTR, CursorKind.CUDADEVICE_ATTR)
_ABOUT_THE_DEVICE = re.compile("global function|__global__|__device__|kernel")
_LAUNCH_OR_TEXT = re.compile(
    rb"""(?s)"(?:\\.|[^"\\\n])*"|'\\?"'|//[^\n]*|/\*.*?\*/|\boperator\s*<<"""
    rb"|<<(\s*)<([^;]*?)>>(\s*)>(?=[\s\\]*\()"
)
# nvcc passes over such a pragma. clang drops it too, and keeps the statement.
_STRAY_PRAGMA = "loop to follow '#pragma"


class Reading(NamedTuple):
    declarations: list[Cursor]
    """The user's, out of their namespaces, and with each instance of a template."""
    errors: list[Diagnostic]
    host_errors: list[Diagnostic]
    """Those inside host functions, which only the host compiler can judge."""
    without_return: list[Cursor]
    """The host functions that can end without the number or pointer that they promise."""
    headers: list[str]
    """The user's. One under `#ifdef __CUDA_ARCH__` is not among the host's."""


def read_cuda(source: Source, options: Options, system_folders: Sequence[str]) -> Reading:
    flags = ["-x", "cuda", "--cuda-device-only", "-nocudainc", "-nocudalib", "-nostdinc"]
    flags += ["--cuda-path=/nonexistent", "--cuda-gpu-arch=sm_70", "-ferror-limit=0"]
    flags += ["-U__CUDA_ARCH__", f"-D__CUDA_ARCH__={max(options.architecture, 70) * 10}"]
    flags += [
        "-std=gnu++17",
        *(f for f in options.host_flags if re.match(r"-std=\w+\+\+|-[DU]|-f(un)?signed-char", f)),
    ]
    if options.target:
        flags += ["-target", target_named(options.target).triple]
    # This also lets pass what clang refuses by default and nvcc takes, such as `register`.
    flags += ["-Wno-everything", "-Wreturn-type", *cuda_macros()]
    flags += ["-I", clang.CUDA_FOLDER, *options.preprocessor_flags]
    # A compiler's own headers are for that compiler alone, but it may have some that clang lacks.
    own = [f for f in system_folders if _is_compilers_own(f)]
    before = system_folders[: system_folders.index(own[0])] if own else system_folders
    for folder in dict.fromkeys(
        [*before, clang.headers(), *(f for f in system_folders if f not in own), *own]
    ):
        flags += ["-isystem", folder]
    flags += ["-include", _LIBRARY, "-include", "cuda_runtime.h"]
    own_text = _with_tight_launches(source.text.encode(errors="surrogateescape"))
    texts = {source.path: own_text, _LIBRARY: _library()}
    unit = _parsed(source.path, flags, texts)
    starts = (cindex.SourceLocation.from_offset(unit, i.include, 0) for i in unit.get_includes())
    own_files = (start.file.name for start in starts if not start.is_in_system_header)
    headers = [path for path in own_files if not path.startswith(clang.INCLUDE_FOLDER)]
    saved = {path: Path(path).read_bytes() for path in headers if path not in texts}
    if (tight := {path: _with_tight_launches(text) for path, text in saved.items()}) != saved:
        unit = _parsed(source.path, flags, texts | tight)
    declarations = list(_declarations_in(unit.cursor))
    reading = Reading(declarations, [], [], [], headers)
    for found in unit.diagnostics:
        if found.severity == cindex.Diagnostic.Warning and found.option == "-Wreturn-type":
            reading.without_return.extend(
                each
                for each in declarations
                if _is_plain_host_function(each) and found.location in each.extent
            )
        elif found.severity >= cindex.Diagnostic.Error and _STRAY_PRAGMA not in found.spelling:
            is_hosts = not _ABOUT_THE_DEVICE.search(found.spelling) and _is_in_host_function(
                found, declarations
            )
            if is_hosts:
                reading.host_errors.extend(explain_limits(_described(found)))
            else:
                reading.errors.extend(explain_device_limits(_described(found)))
    return reading


def _parsed(path: str, flags: list[str], texts: dict[str, bytes]) -> Any:
    try:
        # Only an index of this kind lists the instances of templates.
        return cindex.Index.create(excludeDecls=True).parse(path, flags, [*texts.items()])
    except cindex.TranslationUnitLoadError:
        raise refuse(f"clang cannot read '{path}' with these options") from None


def _with_tight_launches(text: bytes) -> bytes:
    """nvcc takes the `k << <1, 1 >> > ()` that some editors make. All else keeps its place."""

    def tight(found: re.Match[bytes]) -> bytes:
        return b"<<<%s%s%s>>>" % found.groups() if found[2] else found[0]

    return _LAUNCH_OR_TEXT.sub(tight, text)


def _is_compilers_own(folder: str) -> bool:
    """Windows's C library has a `stdarg.h` too."""
    return os.path.exists(f"{folder}/stdarg.h") and not os.path.exists(f"{folder}/stdio.h")


def _library() -> bytes:
    """Declares the functions that the OpenCL C side takes from its library by name."""
    signatures = (re.match(r"static (.*?\))", text) for text in c_library.DEFINITIONS.values())
    plain = "".join(
        f"__attribute__((device)) {s[1]};\n"
        for s in signatures
        if s and not re.search(r"\*|make_", s[1])
    )
    for name, spelling in (
        ("long", "long long"),
        ("ulong", "unsigned long long"),
        ("uint", "unsigned"),
    ):
        plain = re.sub(rf"\b{name}\b", spelling, plain)
    return f"#pragma clang system_header\n{plain}".encode()


def _declarations_in(scope: Cursor) -> Iterator[Cursor]:
    for cursor in scope.get_children():
        if not cursor.location.is_in_system_header:
            yield cursor
            if cursor.kind in _SCOPES:
                yield from _declarations_in(cursor)


def _is_plain_host_function(function: Cursor) -> bool:
    """Whether a 0 will do for its result. A template's result may be of any type."""
    return (
        function.kind in (CursorKind.FUNCTION_DECL, CursorKind.CXX_METHOD)
        and not function.specialized_template
        and (
            is_pointer(function.result_type)
            or scalar_name(function.result_type) not in ("", "void")
        )
        and not any(has_attribute(function, kind) for kind in _DEVICE_ATTRIBUTES)
    )


def _is_in_host_function(found: Any, declarations: list[Cursor]) -> bool:
    """An error in a library's template counts as being where that is used."""
    places = [each.location for each in (found, *found.children) if each.location.file]
    at = next((place for place in places if not place.is_in_system_header), None)
    if at is None:
        return bool(found.severity < cindex.Diagnostic.Fatal)
    for function in declarations:
        if function.kind in _FUNCTIONS and function.is_definition() and at in function.extent:
            return not any(has_attribute(function, kind) for kind in _DEVICE_ATTRIBUTES)
    return False


def _described(found: Any) -> Iterator[Diagnostic]:
    notes = [n for n in found.children if users_location(n.location)]
    notes = [n for n in notes if "included from" not in n.spelling]
    places = [(each, each.location) for each in (found, *notes[:3])]
    # What goes wrong inside one of CUDA's headers is about the line that uses it.
    if notes and found.location.file and found.location.file.name.startswith(clang.CUDA_FOLDER):
        places[:2] = [(found, notes[0].location)]
    for each, at in places:
        location = Location(at.file.name, at.line, at.column) if at.file else None
        yield Diagnostic(each.spelling, location, "error" if each is found else "note")
