"""Runs a tool and reads its messages."""

import logging
import os
import re
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from openclc_py.diagnostics import Diagnostic, Location, has_errors, refuse

log = logging.getLogger("openclc")

MAX_PREPROCESSED_BYTES = 32 << 20
_MAX_PREPROCESSING_SECONDS = 10
_MESSAGE = re.compile(
    r"^(?! *\d* \|)(?:(.+?):(\d+):(?:(\d+):)?|[\w+.-]+:|<[\w -]+>:) +"
    r"(?:(?:fatal )?(error|warning|note): |(?=required from here))(.*)",
    re.MULTILINE,
)


class Result(NamedTuple):
    succeeded: bool
    output: str
    messages: str

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """From gcc's or clang's messages. There is an error among them if the tool failed."""
        found = [
            Diagnostic(
                text, Location(file, int(line), int(column or 1)) if file else None, kind or "note"
            )
            for file, line, column, kind, text in _MESSAGE.findall(self.messages)
        ]
        if not self.succeeded and not has_errors(found):
            found.append(Diagnostic(self.messages.strip()[:2000] or "the compiler crashed"))
        return found


def run(command: Sequence[str], *, text: str = "") -> Result:
    with waiting(command) as feed:
        return feed(text)


@contextmanager
def waiting(command: Sequence[str]) -> Iterator[Callable[[str], Result]]:
    """Starts a tool before its input is ready, since clang takes long to start."""

    def feed(text: str) -> Result:
        output, messages = process.communicate(text.encode(errors="surrogateescape"))
        return Result(process.returncode == 0, _decode(output), _decode(messages))

    with _start(command, subprocess.PIPE) as process:
        yield feed


def run_preprocessor(command: Sequence[str], path: str) -> Result:
    """A few lines of macros can expand without end, so time and size are limited."""
    with tempfile.TemporaryFile() as messages, _start(command, messages.fileno()) as process:
        assert process.stdout
        deadline = threading.Timer(_MAX_PREPROCESSING_SECONDS, _stop, [process])
        deadline.start()
        try:
            output = process.stdout.read(MAX_PREPROCESSED_BYTES + 1)
        except KeyboardInterrupt:
            _stop(process)
            raise
        finally:
            deadline.cancel()
        if len(output) > MAX_PREPROCESSED_BYTES:
            _stop(process)
        if process.wait() == -9:
            raise refuse(
                f"'{path}' expands to more than the limit of {MAX_PREPROCESSED_BYTES >> 20} MiB,"
                f" or for longer than {_MAX_PREPROCESSING_SECONDS} seconds"
            )
        messages.seek(0)
        return Result(process.returncode == 0, _decode(output), _decode(messages.read()))


def _start(command: Sequence[str], stderr: int) -> "subprocess.Popen[bytes]":
    log.info(shlex.join(command))
    try:
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env={**os.environ, "LC_ALL": "C"},
            # gcc preprocesses in a child, which `_stop` must reach too.
            process_group=None if stderr == subprocess.PIPE else 0,
        )
    except OSError as error:
        raise refuse(f"cannot run '{command[0]}': {error.strerror}") from None


def _stop(process: "subprocess.Popen[bytes]") -> None:
    os.killpg(process.pid, 9)


def _decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
