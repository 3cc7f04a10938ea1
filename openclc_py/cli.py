"""The `openclc` command. Each subcommand imports only what it needs, to start quickly."""

import gc
import os
import sys
from typing import NoReturn

from openclc_py.commands.arguments import parse_build, parse_devices
from openclc_py.dependencies import require_compiler
from openclc_py.diagnostics import refuse
from openclc_py.errors import CompileError, Error
from openclc_py.options import ACCESSES
from openclc_py.runtime.table import CHECK_VARIABLE, RACES, check_wish


def main() -> NoReturn:
    # Trees live until the end, so looking for garbage among them only takes time.
    gc.disable()
    try:
        status = _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except Error as error:
        print(
            error if isinstance(error, CompileError) else f"openclc: error: {error}",
            file=sys.stderr,
        )
        status = 1
    except BrokenPipeError:
        os._exit(1)
    except OSError as error:
        print(f"openclc: error: {error}", file=sys.stderr)
        status = 1
    except KeyboardInterrupt:
        status = 130
    sys.exit(status)


def _dispatch(arguments: list[str]) -> int:
    if arguments[:1] == ["devices"]:
        from openclc_py.commands.devices import list_devices

        return list_devices(as_json=parse_devices(arguments[1:]).json)
    to_run = arguments[:1] in (["run"], ["tune"])
    end = arguments.index("--") if to_run and "--" in arguments else len(arguments)
    # To a build, nvcc's --profile asks for gprof.
    own = [each for each in arguments[1:end] if each not in ("-profile", "--profile")]
    if to_run and own != arguments[1:end]:
        if arguments[0] == "tune":
            raise refuse("tune times the program itself, so it takes no --profile")
        from openclc_py.commands.profile import profile_program

        source = parse_build(own, to_run=True)[0].inputs[0]
        return profile_program(source, ["run", *own, *arguments[end:]])
    given, options = parse_build(arguments[to_run:end], to_run=to_run)
    if given.verbose:
        import logging

        logging.basicConfig(format="%(message)s", level=logging.INFO)
    if not given.inputs and given.cmake_dir:
        print(os.path.join(os.path.dirname(__file__), "cmake"))
        return 0
    if not given.inputs:
        from openclc_py.commands.runtime_wheel import write_runtime_wheel

        print(write_runtime_wheel(given.runtime_wheel))
        return 0
    if arguments[0] == "tune":
        # tqdm comes before any part of the compiler there.
        require_compiler()
        from openclc_py.commands.tune import tune_program

        return tune_program(given.inputs, options, arguments[1:end], arguments[end + 1 :])
    if to_run and options.check == RACES and check_wish() != RACES:
        from openclc_py.commands.races import look_for_races

        return look_for_races(arguments)
    if to_run:
        if options.check == ACCESSES:
            # For the kernels that the program loads, or that were compiled earlier.
            os.environ[CHECK_VARIABLE] = "1"
        from openclc_py.commands.run import run_program

        return run_program(given.inputs, options, arguments[end + 1 :])
    if given.explain:
        from openclc_py.commands.explain import explain_files

        explain_files(given.inputs, options)
        if not (given.output or given.compile_only):
            return 0
    from openclc_py.commands.compile import compile_files

    compile_files(given, options)
    return 0
