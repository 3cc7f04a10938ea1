"""Preprocesses a source for each side. As in nvcc, the two are preprocessed apart."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from openclc_py.diagnostics import Diagnostic, Location, Refusal, has_errors
from openclc_py.options import Options
from openclc_py.parser.cuda.limits import explain_limits
from openclc_py.parser.launches import HIDDEN_COMMA, hide_commas
from openclc_py.parser.positions import place
from openclc_py.parser.source import Source
from openclc_py.parser.tokens import Preprocessed, Stretch, c_string
from openclc_py.toolchain import clang
from openclc_py.toolchain.host import HostCompiler, cuda_macros
from openclc_py.toolchain.process import Result

_DIRECTIVE = re.compile(r"^#(define|undef|include)\w* +(\w+|\"[^\"\n]*\"|<).*", re.MULTILINE)
_RAW_OPENCL = re.compile(r"\b(?:cl[A-Z]\w+\s*\(|cl_(?!khr)[a-z]|CL_[A-Z])")


class Input(NamedTuple):
    """What a preprocessor reads: the source itself, or a copy that stands in for it."""

    source: Source
    """For messages, which quote it."""
    path: str
    flags: tuple[str, ...] = ()
    hides_commas: bool = False

    def restored(self, result: Result) -> Result:
        output = result.output
        if self.hides_commas:
            output = output.replace(HIDDEN_COMMA, ",")
        if self.flags:
            output = output.replace(c_string(self.path), c_string(self.source.path))
        return result._replace(output=output)


class DevicePass(NamedTuple):
    seen: Preprocessed
    errors: list[Diagnostic]
    """The text is usable despite these, which may be about host code alone."""
    macros: dict[str, str]
    """The directive of each macro that the user has defined by the end of the file."""


def make_input(source: Source, scratch: str, c_text: str | None = None) -> Input:
    """`c_text` is the part of the source that is C, if that is not all of it."""
    text = c_text
    if text is None:
        text = source.text if source.is_cuda else hide_commas(source.text)
    if source.on_disk and text == source.text:
        return Input(
            source, os.path.join(".", source.path) if source.path[0] in "-@" else source.path
        )
    path = os.path.join(tempfile.mkdtemp(dir=scratch), "source")
    with open(path, "w", encoding="utf-8", errors="surrogateescape") as file:
        file.write(f"#line 1 {c_string(source.path)}\n{text}")
    return Input(source, path, ("-iquote", source.folder), c_text is None and text != source.text)


def preprocess_for_device(given: Input, options: Options, *, without_host: bool) -> DevicePass:
    """With no host pass to follow, this one also lists macros and reports missing headers."""
    flags = [*given.flags, *(["-dD", "-dI"] if without_host else [])]
    result = given.restored(clang.preprocess(given.path, options, flags))
    errors = place(result.diagnostics, given.source)
    seen = Preprocessed(result.output)
    if not without_host:
        return DevicePass(seen, errors, {})
    read = {os.path.basename(stretch.file) for stretch in seen.stretches}
    for stretch, match in _directives(seen):
        header = match[2][1:-1] if match[1] == "include" else ""
        if header and os.path.basename(header) not in read and not _is_for_host(header):
            line = stretch.line + seen.text.count("\n", stretch.start, match.start())
            missing = Diagnostic(f"'{header}' file not found", Location(stretch.file, line, 10))
            raise Refusal(*place([missing], given.source))
    return DevicePass(Preprocessed(_DIRECTIVE.sub("", seen.text)), errors, _macros(seen, options))


def preprocess_for_host(
    given: Input, compiler: HostCompiler, *, is_mixed: bool = True, flags: Sequence[str] = ()
) -> tuple[Preprocessed, list[Diagnostic]]:
    """The text, and any warnings."""
    flags = [*given.flags, *flags, *(["-include", "openclc_launch.h"] if is_mixed else [])]
    if _RAW_OPENCL.search(given.source.text):
        flags.append("-DOCLC_RAW_OPENCL")
    result = given.restored(compiler.preprocess(given.path, flags))
    diagnostics = place(result.diagnostics, given.source)
    if has_errors(diagnostics):
        raise Refusal(*diagnostics)
    return Preprocessed(result.output), diagnostics


class Directives(NamedTuple):
    macros: dict[str, str]
    system_headers: list[str]


def preprocess_for_header(given: Input, compiler: HostCompiler) -> tuple[Preprocessed, Directives]:
    """For the host, with what the user's own files define and include."""
    seen, _ = preprocess_for_host(given, compiler, flags=("-dD", "-dI"))
    includes = (re.match(r"#include <(?!openclc_)(.+?)>", each[0]) for _, each in _directives(seen))
    headers = dict.fromkeys(each[1] for each in includes if each)
    directives = Directives(_macros(seen, compiler.options), list(headers))
    return Preprocessed(_DIRECTIVE.sub("", seen.text)), directives


class CudaPass(NamedTuple):
    seen: Preprocessed
    warnings: list[Diagnostic]
    system_folders: list[str]
    library_macros: list[str]
    """zig configures its C++ library on the command line."""
    macros: dict[str, str]


def preprocess_cuda(given: Input, compiler: HostCompiler, *, without_host: bool) -> CudaPass:
    """For the host. libclang reads the device side itself, with the same system headers."""
    flags = [*given.flags, *cuda_macros(), "-include", "cuda_runtime.h", "-v"]
    result = given.restored(compiler.preprocess(given.path, [*flags, *["-dD"] * without_host]))
    diagnostics = place(explain_limits(result.diagnostics), given.source)
    if has_errors(diagnostics):
        raise Refusal(*diagnostics)
    listed = result.messages.partition("<...> search starts here:\n")[2].partition("End of search")
    folders = [line.strip() for line in listed[0].splitlines()]
    users = {clang.CUDA_FOLDER, *compiler.options.includes}
    seen = Preprocessed(result.output)
    macros = _macros(seen, compiler.options) if without_host else {}
    return CudaPass(
        seen,
        diagnostics,
        [each for each in folders if each not in users],
        re.findall(r"-D (_LIBCPP\w+(?:=\S*)?)", result.messages),
        macros,
    )


def _macros(seen: Preprocessed, options: Options) -> dict[str, str]:
    macros = {f.partition("=")[0]: f"#define {f.replace('=', ' ', 1)}" for f in options.defines}
    for _, match in _directives(seen):
        if match[1] == "define":
            macros[match[2]] = match[0]
        elif match[1] == "undef":
            macros.pop(match[2], None)
    return macros


def _directives(seen: Preprocessed) -> Iterator[tuple[Stretch, re.Match[str]]]:
    """The user's own."""
    for stretch in seen.stretches:
        if not stretch.is_system and not stretch.file.startswith(clang.INCLUDE_FOLDER):
            for match in _DIRECTIVE.finditer(seen.text, stretch.start, stretch.end):
                yield stretch, match


def _is_for_host(header: str) -> bool:
    return any(
        os.path.exists(f"{each}/{header}") for each in (clang.INCLUDE_FOLDER, "/usr/include")
    )
