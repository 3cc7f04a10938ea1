"""What the optimizer did to a kernel and what stopped it, for `--explain`."""

from typing import NamedTuple

from openclc_py.diagnostics import Location
from openclc_py.parser.nodes import Node
from openclc_py.transform.syntax import location_of


class Note(NamedTuple):
    message: str
    location: Location | None


class Obstacle(Exception):
    """A rewrite cannot be proven safe, or has nothing to work on."""

    def __init__(self, reason: str, node: Node = None) -> None:
        super().__init__(reason)
        self.note = note_at(node, reason)


def note_at(node: Node, message: str) -> Note:
    return Note(message, location_of(node) if node else None)
