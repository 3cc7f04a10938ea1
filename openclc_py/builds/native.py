"""Builds what the host compiler makes: executables, libraries, objects and their C."""

import os
import re
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from openclc_py.compiler import (
    compile_cuda_device_code,
    compile_device_code,
    compile_host_code,
    extract_host_code,
    system_files,
)
from openclc_py.diagnostics import Diagnostic, Refusal, has_errors, refuse
from openclc_py.emit.binaries import add_binaries
from openclc_py.emit.c import OPENCL_MARK, SYMBOL_PREFIX, symbol_of
from openclc_py.inputs import InputKind, has_device_code, kind_of, suffix_of
from openclc_py.model import Launch, Product, Signature
from openclc_py.options import Options
from openclc_py.parser.positions import place
from openclc_py.parser.preprocess import make_input, preprocess_cuda, preprocess_for_host
from openclc_py.parser.source import Source, read_source
from openclc_py.parser.tokens import Preprocessed
from openclc_py.planning import Unit
from openclc_py.toolchain.c_runtime import runtime_object
from openclc_py.toolchain.clang import zig
from openclc_py.toolchain.host import find_host_compiler
from openclc_py.toolchain.process import run

_OPENCL_SYMBOLS = re.compile(
    rf"(?:{OPENCL_MARK}|oclc(?:Device|Context|Queue|Buffer|ImageCreate|SamplerCreate))\0".encode()
)
_RUNTIME_SYMBOL = b"oclc_probe_source\0"
"""Only the C library's own object has it, which `-dlink` hands out."""


class _Object(NamedTuple):
    path: str
    text: str = ""
    launches: tuple[tuple[Launch, Source, Preprocessed], ...] = ()
    calls_opencl: bool = False


def build_native(paths: list[str], output: str, options: Options) -> Product:
    """`output` is `exe`, `shared`, `archive`, `object`, `c`, or `runtime` for the C library."""
    with tempfile.TemporaryDirectory(prefix="openclc-") as scratch:
        builder = _NativeBuilder(options, scratch)
        objects = builder.compile(paths)
        if output == "c":
            data = objects[0].text.encode(errors="surrogateescape")
        elif output == "object":
            data = Path(objects[0].path).read_bytes()
        elif output == "archive":
            data = builder.archive(objects, paths)
        elif output == "runtime":
            data = Path(builder.runtime(objects, shared=False)).read_bytes()
        else:
            data = builder.link(objects, shared=output == "shared")
        files = list(dict.fromkeys(builder.files))
        return Product(data, files, builder.warnings, system_files=builder.system_files)


class _NativeBuilder:
    def __init__(self, options: Options, scratch: str) -> None:
        self.options = options
        self.scratch = scratch
        self.files: list[str] = []
        self.system_files = frozenset[str]()
        self.warnings: list[Diagnostic] = []
        self.is_cpp = False
        self.has_cuda = False

    def compile(self, paths: list[str]) -> list[_Object]:
        # All device code comes first, since any file may launch another's kernels.
        own = [each for each in paths if has_device_code(each, all_cuda=self.options.all_cuda)]
        mixed = {path: self.read_mixed(path) for path in own}
        defined = _defined_kernels([unit for unit, _ in mixed.values() if not unit.lowered])
        objects = []
        for index, path in enumerate(paths):
            output = os.path.join(self.scratch, f"{index}.o")
            if path in mixed:
                objects.append(self.compile_mixed(*mixed[path], defined, output))
            elif kind_of(path) is InputKind.HOST:
                objects.append(self.compile_plain(path, output))
            else:
                objects.append(self.take_object(path))
        return objects

    def note_files(self, unit: Unit | None, seen: Preprocessed) -> None:
        if unit:
            self.files += unit.files
            self.system_files |= unit.system_files
        self.files += seen.files
        self.system_files |= system_files(seen)

    def read_mixed(self, path: str) -> tuple[Unit, Preprocessed]:
        given = make_input(read_source(path, as_cuda=self.options.all_cuda), self.scratch)
        compiler = find_host_compiler(self.options, is_cpp=given.source.is_cpp)
        if given.source.is_cuda:
            host = preprocess_cuda(given, compiler, without_host=False)
            unit = compile_cuda_device_code(given.source, host, self.options, without_host=False)
            self.note_files(unit, host.seen)
            self.warnings += unit.warnings
            self.has_cuda = True
            return unit, host.seen
        with ThreadPoolExecutor(1) as pool:
            host_pass = pool.submit(preprocess_for_host, given, compiler)
            try:
                unit = compile_device_code(given, self.options, without_host=False)
            finally:
                # A missing header shows only here, and is the cause of whatever else went wrong.
                seen, warnings = host_pass.result()
        self.note_files(unit, seen)
        self.warnings += warnings + unit.warnings
        return unit, seen

    def compile_mixed(
        self, unit: Unit, seen: Preprocessed, defined: dict[str, Signature], output: str
    ) -> _Object:
        compiler = find_host_compiler(self.options, is_cpp=unit.source.is_cpp)
        with ThreadPoolExecutor(1) as pool:
            table = pool.submit(add_binaries, unit.table, self.options, self.scratch)
            host = extract_host_code(unit, seen, defined)
        text, warnings = compile_host_code(
            unit._replace(table=table.result()), host, seen, compiler, output
        )
        self.warnings += warnings
        self.is_cpp |= host.is_cpp
        launches = tuple((launch, unit.source, seen) for launch in host.launches)
        return _Object(output, text, launches, host.calls_opencl)

    def compile_plain(self, path: str, output: str) -> _Object:
        given = make_input(read_source(path), self.scratch)
        compiler = find_host_compiler(self.options, is_cpp=given.source.is_cpp)
        seen, warnings = preprocess_for_host(given, compiler, is_mixed=False)
        diagnostics = place(compiler.compile(seen.text, output).diagnostics, given.source, seen)
        if has_errors(diagnostics):
            raise Refusal(*diagnostics)
        self.note_files(None, seen)
        self.warnings += warnings + diagnostics
        self.is_cpp |= given.source.is_cpp
        return _Object(output, seen.text)

    def take_object(self, path: str) -> _Object:
        try:
            self.is_cpp |= not path.endswith(".so") and bool(
                re.search(rb"\0_?_Z", Path(path).read_bytes())
            )
        except OSError as error:
            raise refuse(f"cannot read '{path}': {error.strerror}") from None
        self.files.append(path)
        return _Object(os.path.join(".", path) if path.startswith("-") else path)

    def archive(self, objects: list[_Object], paths: list[str]) -> bytes:
        for path in paths:
            if kind_of(path) is InputKind.OBJECT and suffix_of(path) != ".o":
                raise refuse(f"'{path}' is a library, which cannot go into a static library")
        output = os.path.join(self.scratch, "library.a")
        members = [each.path for each in objects]
        # So that any linker can use it. nvcc's makefiles add the C library themselves, by -dlink.
        if InputKind.MIXED in map(kind_of, paths) and not self.has_cuda:
            members += self.missing_runtime(objects, shared=True)
        # The system's own cannot index the symbols of another system's objects.
        found = not self.options.target and shutil.which("ar")
        archiver = [found] if found else [zig(), "ar"]
        result = run([*archiver, "qcs", output, *members])
        if not result.succeeded:
            raise refuse(f"making the library failed:\n{result.messages.strip()}")
        return Path(output).read_bytes()

    def runtime(self, objects: list[_Object], *, shared: bool) -> str:
        # Whoever links a library of OpenCL kernels may yet ask for OpenCL's handles.
        needs_opencl = (shared and not self.has_cuda) or any(
            _OPENCL_SYMBOLS.search(Path(each.path).read_bytes()) for each in objects
        )
        return runtime_object(self.options, self.scratch, needs_opencl=needs_opencl)

    def missing_runtime(self, objects: list[_Object], *, shared: bool) -> list[str]:
        paths = (each.path for each in objects if each.path.endswith(".o"))
        if any(_RUNTIME_SYMBOL in Path(path).read_bytes() for path in paths):
            return []
        return [self.runtime(objects, shared=shared)]

    def link(self, objects: list[_Object], *, shared: bool) -> bytes:
        options = self.options
        if any(each.calls_opencl for each in objects):
            options = options._replace(link_flags=(*options.link_flags, "-lOpenCL"))
        self.files += _libraries(options.link_flags)
        output = os.path.join(self.scratch, "linked")
        # A static library may have a copy too, which the linker passes over if this comes first.
        inputs = [*self.missing_runtime(objects, shared=shared), *(each.path for each in objects)]
        result = find_host_compiler(options, is_cpp=self.is_cpp).link(inputs, output, shared=shared)
        if not result.succeeded:
            raise Refusal(
                *_link_errors(result.messages.replace(self.scratch + os.sep, ""), objects)
            )
        return Path(output).read_bytes()


def _libraries(flags: tuple[str, ...]) -> list[str]:
    """Those in the user's own folders."""
    folders, names = ([flag[2:] for flag in flags if flag[:2] == kind] for kind in ("-L", "-l"))
    paths = (
        f"{os.path.join(f, 'lib')}{n}.{end}" for f in folders for n in names for end in ("a", "so")
    )
    return list(filter(os.path.exists, paths))


def _defined_kernels(units: list[Unit]) -> dict[str, Signature]:
    defined: dict[str, Signature] = {}
    for unit in units:
        for kernel in unit.table.kernels:
            signature = unit.interface.signatures[kernel.name]
            first = defined.setdefault(kernel.name, signature)
            if first is not signature and signature.location.file == unit.source.path:
                places = [
                    Diagnostic(f"kernel '{kernel.name}' is defined twice", signature.location),
                    Diagnostic("the other definition is here", first.location, "note"),
                ]
                raise Refusal(*place(places, unit.source))
    return defined


def _link_errors(messages: str, objects: list[_Object]) -> list[Diagnostic]:
    if re.search(r"undefined (?:reference to|symbol:) [`']?_?main\b", messages):
        advice = "for kernels alone, use -c, -shared, or -o with a .py or .spv file"
        return [Diagnostic(f"there is no main function; {advice}")]
    errors = []
    for launch, source, seen in (launch for each in objects for launch in each.launches):
        if re.search(rf"undefined.*{symbol_of(launch.signature)}", messages):
            message = (
                f"no file in this program defines kernel '{launch.signature.name}'"
                " with the parameters that it is declared with here"
            )
            errors += place([Diagnostic(message, launch.location)], source, seen)
    readable = re.sub(rf"{SYMBOL_PREFIX}(\w+)_[0-9a-f]{{8}}", r"kernel \1", messages)
    return errors or [Diagnostic(f"linking failed:\n{readable.strip()}")]
