"""Runs the user's program as a child process, and reads the trace that it leaves."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from openclc_py.runtime.profile import VARIABLE

Event = dict[str, Any]


def own_command() -> list[str]:
    """Without `-P`, a file in the current folder could stand in for one of Python's modules."""
    return [sys.executable, *["-P"] * (os.getcwd() not in sys.path), "-m", "openclc_py"]


def run_child(command: list[str], variables: dict[str, str], executable: str | None = None) -> int:
    """Its status, as a shell gives it."""
    environment = os.environ | variables
    status = subprocess.run(command, executable=executable, env=environment, check=False).returncode
    return status if status >= 0 else 128 - status


def tracing_into(folder: str) -> dict[str, str]:
    """The program may start workers, and each process needs a file of its own."""
    return {VARIABLE: os.path.join(folder, "%p")}


def events_in(folder: str) -> Iterator[Event]:
    """Each has a line. A process that was killed may have left half of one."""
    for path in Path(folder).iterdir():
        for line in path.read_bytes().splitlines()[1:]:
            with suppress(ValueError):
                yield json.loads(line.rstrip(b","))
