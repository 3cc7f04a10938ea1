"""Builds the C library that executables link, once for each host compiler."""

import sys
from pathlib import Path

from openclc_py.diagnostics import Refusal
from openclc_py.emit.c import emit_ranking
from openclc_py.options import Options
from openclc_py.runtime import cache, installation
from openclc_py.toolchain.clang import INCLUDE_FOLDER
from openclc_py.toolchain.host import find_host_compiler

SOURCE_FOLDER = Path(installation.__file__).with_name("c")


def runtime_object(options: Options, scratch: str, *, needs_opencl: bool) -> str:
    """The path of the library's object file, in `scratch`."""
    own_options = Options(
        includes=(str(SOURCE_FOLDER),),
        host_compiler=options.host_compiler,
        target=options.target,
        host_flags=tuple(flag for flag in options.host_flags if not flag.startswith("-std=")),
    )
    compiler = find_host_compiler(own_options, is_cpp=False)
    ranking = emit_ranking(needs_opencl=needs_opencl, runs_here=not options.target)
    files = sorted([*SOURCE_FOLDER.iterdir(), *Path(INCLUDE_FOLDER).glob("*.h")])
    key = cache.digest(compiler.identity, own_options, ranking, *map(Path.read_bytes, files))
    output = Path(scratch, "openclc_rt.o")
    if built := cache.read("runtime", key):
        output.write_bytes(built)
        return str(output)
    if compiler.is_zig:
        print(
            "openclc: preparing zig's C compiler, which takes a while the first time",
            file=sys.stderr,
        )
    whole = Path(scratch, "openclc_rt.c")
    includes = "".join(f'#include "{file.name}"\n' for file in files if file.suffix == ".c")
    whole.write_text(f'#line 1 "openclc_rt.c"\n{includes}{ranking}', "utf-8")
    result = compiler.preprocess(str(whole), [])
    if result.succeeded:
        result = compiler.compile(result.output.replace(str(whole), whole.name), str(output))
    if not result.succeeded:
        raise Refusal(*result.diagnostics)
    cache.write("runtime", key, output.read_bytes())
    return str(output)
