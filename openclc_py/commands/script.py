"""`openclc run app.pycl`: runs the file as Python's `__main__`.

A process that `multiprocessing` spawns runs this module, in place of a script that it cannot read.
"""

import ast
import gc
import os
import sys
from types import ModuleType, TracebackType

from openclc_py.errors import Error
from openclc_py.loading import code_of, declare, execute
from openclc_py.options import Options

_VARIABLE = "OPENCLC_SCRIPT"
_OWN_CODE = os.path.dirname(os.path.dirname(__file__)) + os.sep, "<launch of "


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
        error.__traceback__ = _users_frames(error)
        sys.last_type = type(error)
        sys.excepthook(type(error), error, error.__traceback__)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


def _users_frames(error: BaseException) -> TracebackType | None:
    """From the user's file on. An error about a call to openclc also ends at that call."""
    entry = first = last = error.__traceback__ and error.__traceback__.tb_next
    while entry:
        if not entry.tb_frame.f_code.co_filename.startswith(_OWN_CODE):
            last = entry
        entry = entry.tb_next
    if last and isinstance(error, Error | TypeError | ValueError | OverflowError):
        last.tb_next = None
    return first


if __name__ == "__mp_main__":
    __file__, _fields = ast.literal_eval(os.environ[_VARIABLE])
    execute(code_of(__file__, None, Options(*_fields)), globals())
