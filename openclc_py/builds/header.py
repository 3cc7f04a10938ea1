"""Builds the C header of the library that a file's kernels and host functions make."""

import os
import tempfile

from openclc_py.compiler import compile_device_code, system_files
from openclc_py.diagnostics import refuse
from openclc_py.emit.header import emit_header
from openclc_py.model import Product
from openclc_py.options import Options
from openclc_py.parser.host_header import make_header
from openclc_py.parser.positions import placing
from openclc_py.parser.preprocess import make_input, preprocess_for_header
from openclc_py.parser.source import Source
from openclc_py.toolchain.host import find_host_compiler


def build_header(source: Source, options: Options) -> Product:
    if source.is_cuda:
        raise refuse(
            "a header is made from OpenCL C; a CUDA library is called through its own host"
            " functions, and their own header"
        )
    with tempfile.TemporaryDirectory(prefix="openclc-") as scratch:
        given = make_input(source, scratch)
        compiler = find_host_compiler(options, is_cpp=source.is_cpp)
        seen, directives = preprocess_for_header(given, compiler)
        # The header has no variants, so none need be looked for.
        unit = compile_device_code(given, options._replace(level="0"), without_host=True)
    if not unit.table.kernels:
        raise refuse(f"'{source.path}' defines no kernel")
    with placing(source, seen):
        names = unit.side.names
        header = make_header(seen, directives, unit.interface, names, is_cpp=source.is_cpp)
    text = emit_header(os.path.basename(source.path), header)
    files = dict.fromkeys([source.path, *unit.files, *seen.files])
    data, system = text.encode(errors="surrogateescape"), unit.system_files | system_files(seen)
    return Product(data, list(files), unit.warnings, system_files=system)
