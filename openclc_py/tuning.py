"""The file that `openclc tune` saves beside a source: the measured best variant of each kernel."""

import json
from typing import Any, NamedTuple

from openclc_py.diagnostics import Diagnostic
from openclc_py.options import TUNING_SUFFIX

FORMAT = 1


class Choice(NamedTuple):
    kernel: str
    fingerprint: str
    """Of the kernel's code, and of all that it reaches."""
    variant: str
    device: str
    """For people. A launch goes by the next three."""
    is_gpu: bool
    is_nvidia: bool
    units: int
    fewest_items: int
    most_items: int

    @property
    def guards(self) -> tuple[str, ...]:
        items = "size_x * size_y * size_z"
        return (
            "gpu" if self.is_gpu else "gpu == 0",
            f"nvidia == {int(self.is_nvidia)} and units == {self.units}",
            f"{self.fewest_items} <= {items} and {items} <= {self.most_items}",
        )


def path_for(source_path: str) -> str:
    return source_path + TUNING_SUFFIX


def read_choices(path: str) -> tuple[list[Choice], list[Diagnostic]]:
    """A file that cannot be used gives a notice, and no choices."""
    try:
        with open(path, "rb") as file:
            content = json.load(file)
        if content["format"] != FORMAT:
            raise ValueError(f"its format is {content['format']}, and this openclc reads {FORMAT}")
        choices = [Choice(**each) for each in content["choices"]]
        kinds: list[Any] = [*Choice.__annotations__.values()]
        if not all(type(v) is k for c in choices for v, k in zip(c, kinds, strict=True)):
            raise ValueError("a value is of the wrong kind")
    except (FileNotFoundError, NotADirectoryError):
        return [], []
    except (OSError, ValueError, KeyError, TypeError) as error:
        return [], [notice(path, f"it cannot be read ({error})")]
    return choices, []


def notice(path: str, reason: str) -> Diagnostic:
    return Diagnostic(f"ignoring {path}: {reason}; run openclc tune again", None, "note")


def encoded(choices: list[Choice]) -> bytes:
    content = {"format": FORMAT, "choices": [each._asdict() for each in choices]}
    return f"{json.dumps(content, indent=2)}\n".encode()
