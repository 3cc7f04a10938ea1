"""The host's C and C++ compilers: the system's where there is one, else zig's."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from openclc_py.diagnostics import refuse
from openclc_py.options import Options
from openclc_py.targets import target_named, zig_name
from openclc_py.toolchain.clang import CUDA_FOLDER, INCLUDE_FOLDER, zig
from openclc_py.toolchain.process import Result, run, run_preprocessor

_CPP_TWINS = {"gcc": "g++", "clang": "clang++", "mpicc": "mpicxx", "icx": "icpx", "cc": "c++"}
# By default zig builds for this very processor, and with `assert` removed or with sanitizers.
_ZIG_FLAGS = ("-mcpu=baseline", "-UNDEBUG", "-fno-sanitize=undefined", "-g0")


class HostCompiler(NamedTuple):
    command: tuple[str, ...]
    is_cpp: bool
    options: Options

    @property
    def is_zig(self) -> bool:
        return os.path.basename(self.command[0]) == "zig"

    @property
    def identity(self) -> tuple[object, ...]:
        """Changes when the compiler does, without the cost of asking for its version."""
        status = os.stat(self.command[0])
        return (*self.command, status.st_size, status.st_mtime_ns)

    def preprocess(self, path: str, flags: Sequence[str]) -> Result:
        language = "c++" if self.is_cpp else "c"
        # A makefile may well name the toolkit's own headers, which must not be found first.
        search = ["-I", CUDA_FOLDER, *self.options.preprocessor_flags, "-isystem", INCLUDE_FOLDER]
        return run_preprocessor(
            [*self._common(), "-E", *search, *flags, "-x", language, path], path
        )

    def compile(self, preprocessed: str, output: str) -> Result:
        path = os.path.splitext(output)[0] + (".cpp" if self.is_cpp else ".c")
        with open(path, "w", encoding="utf-8", errors="surrogateescape") as file:
            file.write(preprocessed)
        language = ["-x", "c++-cpp-output" if self.is_cpp else "cpp-output"]
        # zig takes no preprocessed text, but with no macros a second pass changes nothing.
        flags = ["-undef", "-Wno-gnu-line-marker"] if self.is_zig else language
        # With one column to a tab, gcc counts columns as clang does.
        return run([*self._common(), "-ftabstop=1", *flags, "-c", path, "-o", output])

    def link(self, inputs: Sequence[str], output: str, *, shared: bool) -> Result:
        flags = [*(["-shared"] if shared else []), *self.options.host_flags]
        if self.is_zig and not self.options.debug:
            # zig's own libraries have debug information, with paths into its cache.
            flags.append("-Wl,--strip-debug")
        is_windows = target_named(self.options.target).system == "windows"
        libraries = [*self.options.link_flags, "-lm", *["-ldl"] * (not is_windows), "-lpthread"]
        return run([*self.command, *flags, *inputs, *libraries, "-o", output])

    def _common(self) -> list[str]:
        options = self.options
        flags = [f"-O{options.level}", "-fPIC", *(["-g"] if options.debug else [])]
        own = [
            f for f in options.host_flags if not f.startswith("-std=") or ("++" in f) == self.is_cpp
        ]
        return [*self.command, *flags, *options.warning_flags, *own]


def cuda_macros() -> list[str]:
    """Those that nvcc defines for both sides."""
    version = ("__CUDACC_VER_MAJOR__=12", "__CUDACC_VER_MINOR__=0", "__CUDACC_VER_BUILD__=0")
    return [f"-D{macro}" for macro in ("__CUDACC__", "__NVCC__", *version)]


def find_host_compiler(options: Options, *, is_cpp: bool) -> HostCompiler:
    if options.target:
        command = [*_named("zig cc", is_cpp), "-target", zig_name(options.target)]
    elif options.host_compiler:
        command = _named(options.host_compiler, is_cpp)
    else:
        names = ("c++", "g++", "clang++") if is_cpp else ("cc", "gcc", "clang")
        found = next(filter(None, map(shutil.which, names)), None)
        command = [found] if found else _named("zig cc", is_cpp)
    if os.path.basename(command[0]) == "zig":
        command += _ZIG_FLAGS
    return HostCompiler(tuple(command), is_cpp, options)


def _named(name: str, is_cpp: bool) -> list[str]:
    try:
        program, *arguments = [name] if shutil.which(name) else shlex.split(name)
    except ValueError:
        program, arguments = name, []
    if os.path.isdir(program):
        # nvcc's -ccbin can name the compiler's folder.
        program = os.path.join(program, "gcc")
    path = shutil.which(program) or (zig() if program == "zig" else None)
    if path is None:
        raise refuse(f"host compiler '{name}' was not found")
    if program == "zig":
        return [path, "c++" if is_cpp else "cc", *arguments[1:]]
    folder, base = os.path.split(path)
    twin = re.sub(rf"\b({'|'.join(_CPP_TWINS)})\b", lambda match: _CPP_TWINS[match[1]], base)
    return [(is_cpp and shutil.which(os.path.join(folder, twin))) or path, *arguments]
