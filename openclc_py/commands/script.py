"""`openclc run app.pycl`: runs the file as Python's `__main__`.

A process that `multiprocessing` spawns runs this module, in place of a script that it cannot read.
"""

import ast
import gc
import os
import sys
from types import ModuleType

from openclc_py.loading import code_of, declare, execute
from openclc_py.options import Options

_VARIABLE = "OPENCLC_SCRIPT"


def run_script(path: str, options: Options, arguments: list[str]) -> int:
    sys.argv = [path, *arguments]
    path = os.path.abspath(path)
    options = options._replace(includes=tuple(map(os.path.abspath, options.includes)))
    kernels, host = code_of(path, None, options)
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__, main.__spec__ = path, __spec__
    os.environ[_VARIABLE] = ascii((path, tuple(options)))
    sys.path.insert(0, os.path.dirname(path))
    gc.enable()
    try:
        declare(kernels, vars(main))
        exec(host, vars(main))
    except (Exception, KeyboardInterrupt) as error:
        # The traceback starts in the user's file.
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        sys.last_type = type(error)
        sys.excepthook(type(error), error, error.__traceback__)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


if __name__ == "__mp_main__":
    __file__, _fields = ast.literal_eval(os.environ[_VARIABLE])
    execute(code_of(__file__, None, Options(*_fields)), globals())
