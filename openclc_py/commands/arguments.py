"""The command line's grammar."""

import argparse
import os
from typing import NoReturn

from openclc_py.commands.nvcc import architecture_of, without_nvcc_options
from openclc_py.diagnostics import refuse
from openclc_py.options import (
    CL_STANDARDS,
    SPIRV_VERSIONS,
    TRIAL_VARIABLE,
    Options,
    wanted_check,
)
from openclc_py.runtime.ranking import OLDEST_CUDA
from openclc_py.runtime.table import RACES
from openclc_py.targets import target_named
from openclc_py.version import VERSION

_USAGE = """openclc [options] FILE... [-o OUTPUT]
       openclc run [options] FILE... [-- ARGUMENT...]
       openclc tune [options] FILE... [-- ARGUMENT...]
       openclc devices [--json]
       openclc --cmake-dir | --runtime-wheel DIR"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise refuse(f"{message}; see openclc --help")


def parse_build(arguments: list[str], *, to_run: bool) -> tuple[argparse.Namespace, Options]:
    parser = _Parser("openclc", _USAGE, allow_abbrev=False, add_help=False)
    add = parser.add_argument
    add(
        "inputs",
        nargs="*",
        metavar="FILE",
        help=".cl, .ocl, .clpp, .cu, .pycl, .py, C or C++ source, or object",
    )
    if not to_run:
        add("-o", dest="output", help="the output, whose suffix picks its kind; - is stdout")
        add(
            "--emit",
            choices=("exe", "c", "header", "python", "opencl", "spirv", "ptx", "vulkan", "metal"),
            help="name the kind",
        )
        add("--explain", action="store_true", help="say what the optimizer does, and why no more")
        add("-c", dest="compile_only", action="store_true", help="make object files")
        add("--shared", action="store_true", help="make a shared library")
        add("--lib", action="store_true", help="make a static library")
        add("--target", metavar="SYSTEM", help="build for another: aarch64-linux, x86_64-windows")
        add("--dlink", action="store_true", help="make the runtime's object, for another linker")
        add("--odir", default="", metavar="DIR", help="where an output goes that -o does not name")
        add("--run", action="store_true", help="run the executable too")
        add("--run-args", default="", metavar="A,B", help="its arguments")
        add("-M", dest="list_only", action="store_true", help="write only make's dependencies")
        add("--MT", dest="list_target", metavar="TARGET", help="the target of that rule")
        add("--MD", dest="list_files", action="store_true", help="also write make's dependencies")
        add("--MM", dest="list_only_own", action="store_true", help="-M, less system headers")
        add("--MMD", dest="list_own", action="store_true", help="-MD, less system headers")
        add("--MF", dest="list_to", metavar="FILE", help="where to write those")
        add("--cmake-dir", action="store_true", help="print the folder of the CMake package")
        add("--runtime-wheel", metavar="DIR", help="write a wheel that only runs generated modules")
    add("--check", action="store_true", help="test every access as kernels run")
    if to_run:
        add(
            "--check=races", dest="races", action="store_true", help="look for races, with Oclgrind"
        )
        add("--profile", action="store_true", help="time each kernel and copy, and write a trace")
    add("-I", dest="includes", action="append", default=[], metavar="DIR", help="look for headers")
    add("-D", dest="defines", action="append", default=[], metavar="NAME[=VALUE]", help="define")
    add("-U", dest="passed_on", action="append", default=[], type="-U".__add__, metavar="NAME")
    add("--include", dest="passed_on", action="append", type="-include".__add__, metavar="FILE")
    add("--isystem", dest="passed_on", action="append", type="-isystem".__add__, metavar="DIR")
    add(
        "-W", dest="warnings", action="append", default=[], metavar="NAME", help="-Wall, -Werror..."
    )
    add("-O", dest="level", choices=(*"0123sg", "fast"), help="-O0 runs kernels as written")
    add(
        "-g",
        dest="debug",
        action="store_true",
        help="debug information, and -O0 unless -O is given",
    )
    add("-l", dest="link_flags", action="append", default=[], type="-l".__add__, metavar="LIBRARY")
    add("-L", dest="link_flags", action="append", type="-L".__add__, metavar="DIR")
    add("--ccbin", metavar="COMPILER", help="the host compiler")
    add("--std", metavar="STANDARD", help="the host language, such as c11 or c++20")
    add("--Xcompiler", action="append", default=[], metavar="FLAG", help="for the host compiler")
    add("--cl-std", choices=CL_STANDARDS, default="CL1.2", help="the kernel language")
    add("--arch", type=architecture_of, action="append", help="the oldest GPU for PTX: sm_70")
    add("--use_fast_math", action="store_true", help="approximate maths, as in nvcc")
    add("--fmad", choices=("true", "false"), default="true", help="fuse multiply-adds")
    add("-x", dest="language", choices=("cu", "c", "c++"), help="cu reads C and C++ as CUDA")
    add("--spv-version", choices=SPIRV_VERSIONS, default="1.0")
    add("-v", "--verbose", action="store_true", help="show each command")
    add("--version", action="version", version=f"openclc {VERSION}")
    add("-h", "--help", action="help", help="show this")
    given = parser.parse_intermixed_args(
        _one_spelling(without_nvcc_options(arguments), to_run=to_run)
    )
    if not to_run and (given.cmake_dir or given.runtime_wheel is not None):
        if given.inputs or given.cmake_dir == bool(given.runtime_wheel):
            parser.error("--cmake-dir, and --runtime-wheel with its folder, each stand alone")
    elif not given.inputs:
        parser.error("no input file")
    target = "" if to_run else given.target or ""
    target_named(target)
    if target and (given.ccbin or given.run):
        parser.error("--target builds with zig for another machine, so it takes no -ccbin or -run")
    passed_on = [f"-W{each}" for each in given.warnings if each.startswith("l,")]
    return given, Options(
        includes=tuple(given.includes),
        defines=tuple(each if "=" in each else f"{each}=1" for each in given.defines),
        warnings=tuple(each for each in given.warnings if not each.startswith("l,")),
        level=given.level or ("0" if given.debug else "2"),
        debug=given.debug,
        cl_std=given.cl_std,
        spirv_version=given.spv_version,
        host_compiler=given.ccbin,
        host_flags=(*given.Xcompiler, *([f"-std={given.std}"] if given.std else [])),
        link_flags=(*given.link_flags, *passed_on),
        other_preprocessor_flags=tuple(given.passed_on),
        architecture=min(given.arch or [OLDEST_CUDA]),
        fast_math=given.use_fast_math,
        fuses=given.fmad == "true",
        all_cuda=given.language == "cu",
        trial=os.environ.get(TRIAL_VARIABLE, ""),
        check=RACES if to_run and given.races else wanted_check(given.check),
        target=target,
    )


def parse_devices(arguments: list[str]) -> argparse.Namespace:
    parser = _Parser("openclc devices", description="List the devices, best first.")
    parser.add_argument("-json", "--json", action="store_true", help="print JSON")
    return parser.parse_args(arguments)


def _one_spelling(arguments: list[str], *, to_run: bool) -> list[str]:
    """A long option takes one dash or two. argparse would read `-ccbin` as `-c -c -b...`."""
    long_options = (
        "emit explain shared MD MF ccbin std Xcompiler cl-std spv-version verbose version help arch"
        " use_fast_math fmad include isystem lib dlink odir run run-args MT check target"
        " cmake-dir runtime-wheel MM MMD"
    )
    spelled = []
    for argument in arguments:
        name = argument.lstrip("-") if argument.startswith("-") else ""
        if name.startswith("check=") and not (to_run and name == "check=races"):
            raise refuse(
                f"'{argument}' is no option; there are --check, and openclc run --check=races"
            )
        if to_run and name == "explain":
            raise refuse("--explain runs nothing; write it as openclc FILE --explain")
        if name.partition("=")[0] in long_options.split():
            spelled.append(f"--{name}")
        elif argument.startswith("-MF"):
            spelled.append(f"--MF={argument[3:]}")
        elif argument.startswith("--W"):
            spelled.append(argument[1:])
        else:
            spelled.append("-O2" if argument == "-O" else argument)
    return spelled
