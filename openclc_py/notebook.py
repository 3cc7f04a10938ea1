"""`%load_ext openclc_py` adds `%%openclc`, for a cell that is written like a `.pycl` file."""

import shlex
from typing import Any

from openclc_py.commands.arguments import parse_build
from openclc_py.errors import CompileError
from openclc_py.loading import code_of, execute


def load_ipython_extension(shell: Any) -> None:
    def openclc(line: str, cell: str) -> None:
        """Compile and run a cell of OpenCL C and Python. It takes -D, -I, -O0, -W and -cl-std."""
        # A blank line stands for the magic's own, so that line numbers are those in the editor.
        text = f"\n{cell}"
        name = shell.compile.cache(text, shell.execution_count)
        try:
            _, options = parse_build([*shlex.split(line), name], to_run=True)
            code = code_of(name, text, options, is_pycl=True)
        except CompileError as error:
            # IPython shows this in place of a traceback through the compiler.
            error._render_traceback_ = lambda shown=str(error): [shown]  # type: ignore[attr-defined]
            raise
        execute(code, shell.user_ns)

    shell.register_magic_function(openclc, "cell")
