"""Builds what has no native host: Python modules, OpenCL C, SPIR-V, PTX and shaders."""

import ast
import builtins
import marshal
import os
import re
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from openclc_py.builds import DEVICE_ONLY
from openclc_py.compiler import compile_cuda_device_code, compile_device_code
from openclc_py.diagnostics import Diagnostic, refuse
from openclc_py.emit.binaries import add_binaries
from openclc_py.emit.opencl import emit_opencl
from openclc_py.emit.ptx_file import emit_ptx
from openclc_py.emit.python import emit_python
from openclc_py.emit.spirv import emit_spirv
from openclc_py.inputs import has_device_code, suffix_of
from openclc_py.model import Product
from openclc_py.options import Options
from openclc_py.parser.positions import placing
from openclc_py.parser.preprocess import Input, make_input, preprocess_cuda, preprocess_for_device
from openclc_py.parser.pycl import parse_python, refuse_syntax, split_pycl
from openclc_py.parser.source import Source, read_source
from openclc_py.planning import Unit
from openclc_py.toolchain.host import find_host_compiler


class _Python(NamedTuple):
    text: str
    tree: ast.Module


def build_hostless(
    source: Source, output: str, options: Options, *, is_pycl: bool = False
) -> Product:
    """`output` is `python`, `stubs`, one of `DEVICE_ONLY`, or `code` for `loading` to execute."""
    notices, layout = [], b""
    if output in DEVICE_ONLY:
        unchecked = Diagnostic(
            f"{output} output is not checked, since it has no runtime", None, "warning"
        )
        notices = [unchecked] * bool(options.check)
        options = options._replace(check="", is_exported=True)
    with tempfile.TemporaryDirectory(prefix="openclc-") as scratch:
        device_text, python = _split(source, options, scratch, is_pycl=is_pycl)
        unit = None
        if suffix_of(source.path) == ".py" and output != "code":
            unit, python = _annotated_kernels(source, options, has_double=output != "metal"), None
        elif python is None or device_text or output in (*DEVICE_ONLY, "stubs"):
            unit = _device_code(make_input(source, scratch, device_text), options, python)
            if not unit.table.kernels and (python is None or output in DEVICE_ONLY):
                raise refuse(f"'{source.path}' defines no kernel")
        if unit and output == "opencl":
            data = emit_opencl(unit.side).encode()
        elif unit and output == "spirv":
            data = emit_spirv(unit, options, scratch)
        elif unit and output in ("vulkan", "metal"):
            from openclc_py.emit.shaders.files import emit_shader

            data, layout = emit_shader(unit, output, options, scratch)
        elif unit and output == "ptx":
            data = emit_ptx(unit, options).encode()
        else:
            if unit and output != "stubs":
                unit = unit._replace(table=add_binaries(unit.table, options, scratch))
            data = (
                _code(source, unit, python)
                if output == "code"
                else _module(source, unit, python, output)
            )
    files = [source.path] * source.on_disk
    if unit is None:
        return Product(data, files, [])
    files = list(dict.fromkeys(files + unit.files))
    return Product(data, files, unit.warnings + notices, layout, unit.system_files)


def read_units(paths: list[str], options: Options) -> Iterator[Unit]:
    """The device code of a program's files."""
    for path in (each for each in paths if has_device_code(each, all_cuda=options.all_cuda)):
        if unit := read_unit(read_source(path, as_cuda=options.all_cuda), options):
            yield unit


def read_unit(source: Source, options: Options) -> Unit | None:
    """Its device code, if it has any."""
    with tempfile.TemporaryDirectory(prefix="openclc-") as scratch:
        device_text, python = _split(source, options, scratch)
        if suffix_of(source.path) == ".py":
            return _annotated_kernels(source, options)
        if python and not device_text:
            return None
        return _device_code(make_input(source, scratch, device_text), options, python)


def _annotated_kernels(source: Source, options: Options, *, has_double: bool = True) -> Unit:
    from openclc_py.builds.annotated import compile_annotated

    return compile_annotated(source, options, has_double=has_double)


def _device_code(given: Input, options: Options, python: _Python | None) -> Unit:
    if not given.source.is_cuda:
        called = _names_for_kernels(python.tree) if python else set()
        return compile_device_code(given, options, without_host=True, called=called)
    host = preprocess_cuda(given, find_host_compiler(options, is_cpp=True), without_host=True)
    return compile_cuda_device_code(given.source, host, options, without_host=True)


def _names_for_kernels(tree: ast.Module) -> set[str]:
    """Those that may be of C functions, if the file has Python kernels."""
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    attributes = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    return names - {*dir(builtins)} if "kernel" in names | attributes else set()


def _split(
    source: Source, options: Options, scratch: str, *, is_pycl: bool = False
) -> tuple[str | None, _Python | None]:
    if suffix_of(source.path) == ".py" and not is_pycl:
        with placing(source):
            return "", _Python(source.text, parse_python(source, source.text))
    if not is_pycl and suffix_of(source.path) != ".pycl":
        return None, None

    def macros_of(device_text: str) -> set[str]:
        given = make_input(source, scratch, device_text)
        return set(preprocess_for_device(given, options, without_host=True).macros)

    with placing(source):
        device_text, python = split_pycl(source, macros_of)
        return device_text, _Python(python, parse_python(source, python))


def _module(source: Source, unit: Unit | None, python: _Python | None, output: str) -> bytes:
    name = os.path.basename(source.path)
    if unit and (python is None or output == "stubs"):
        return emit_python(name, unit.interface, unit.table, stubs_only=output == "stubs").encode()
    assert python
    lines = python.text.split("\n")
    # The module is UTF-8, whatever its source was.
    lines[:2] = [
        re.sub(r"^([ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+", r"\1utf-8", line) for line in lines[:2]
    ]
    if unit is None:
        return "\n".join(lines).encode()
    count = _lines_that_come_first(python)
    head = "".join(f"{line}\n" for line in lines[:count])
    return emit_python(
        name, unit.interface, unit.table, head=head, body="\n".join(lines[count:])
    ).encode()


def _lines_that_come_first(python: _Python) -> int:
    """A `#!` line, the docstring and `from __future__` must stay ahead of the kernels."""
    count = int(python.text.startswith("#!"))
    for index, statement in enumerate(python.tree.body):
        is_docstring = index == 0 and ast.get_docstring(python.tree) is not None
        if not is_docstring and getattr(statement, "module", "") != "__future__":
            break
        count = statement.end_lineno or count
    return count


def _code(source: Source, unit: Unit | None, python: _Python | None) -> bytes:
    """Two code objects. The host's has the user's file and lines, for tracebacks."""
    name = os.path.basename(source.path)
    text = emit_python(name, unit.interface, unit.table, head="") if unit else ""
    kernels = compile(text, f"<kernels of {name}>", "exec", dont_inherit=True)
    with placing(source):
        try:
            host = compile(python.tree if python else "", source.path, "exec", dont_inherit=True)
        except SyntaxError as error:
            raise refuse_syntax(source, error) from None
    return marshal.dumps((kernels, host))
