"""Compiles a `.py` file's kernels ahead of time, for the types that their annotations give."""

import os
import sys
import traceback
from types import ModuleType
from typing import Any

from openclc_py.diagnostics import Location, refuse
from openclc_py.errors import Error
from openclc_py.options import Options
from openclc_py.parser.positions import placing
from openclc_py.parser.python.c_kernels import translate
from openclc_py.parser.source import Source
from openclc_py.planning import Unit, compile_python_kernels
from openclc_py.python_kernels import PythonKernel


def compile_annotated(source: Source, options: Options, *, has_double: bool) -> Unit:
    with placing(source):
        kernels = {each: None for each in _run(source).values() if isinstance(each, PythonKernel)}
        if not kernels:
            raise refuse(f"'{source.path}' defines no kernel")
        general = [
            each.dispatcher.annotated_specialisation(has_double=has_double) for each in kernels
        ]
    names = [each.name for each in kernels]
    for name in (each for each in names if names.count(each) > 1):
        raise refuse(f"'{source.path}' has two kernels that are named {name}")
    translation = translate([(each.lowered, each.claims(None, None)) for each in general])
    return compile_python_kernels(source, translation, options)


def _run(source: Source) -> dict[str, Any]:
    """As an import would, so that what is under `if __name__ == "__main__"` is left out."""
    name = os.path.splitext(os.path.basename(source.path))[0]
    # A dataclass looks for its module there.
    sys.modules.setdefault(name, module := ModuleType(name))
    sys.path.insert(0, os.path.abspath(source.folder))
    try:
        module.__file__ = source.path
        exec(compile(source.text, source.path, "exec", dont_inherit=True), vars(module))
        return vars(module)
    except Error:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((each.lineno for each in frames[::-1] if each.filename == source.path), 1)
        cause = f"running the file raised {type(error).__name__}: {error}"
        raise refuse(cause, Location(source.path, line or 1, 1)) from None
    finally:
        sys.path.pop(0)
