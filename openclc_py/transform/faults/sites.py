"""Numbers what one kernel can report."""

from pycparser import c_ast

from openclc_py.parser.nodes import Node, first_coord
from openclc_py.parser.vocabulary import LIBRARY_FILE
from openclc_py.runtime.table import MAILBOX, Param, Site

MAILBOX_PARAM = Param(MAILBOX, "global", f"struct {MAILBOX}", written=True, is_implied=True)


class Sites:
    def __init__(self, digest: str) -> None:
        """Kernels of any module share a mailbox, so each starts at a number of its own."""
        self.first = int(digest[:8], 16) % ((1 << 31) - (1 << 20)) + 1
        self._numbers: dict[Site, int] = {}

    @property
    def all(self) -> tuple[Site, ...]:
        return tuple(self._numbers)

    def number(self, text: str, file: str = "", line: int = 0) -> int:
        return self._numbers.setdefault(Site(text, file, line), self.first + len(self._numbers))


def is_in_library(node: Node) -> bool:
    return place_of(node)[0] == LIBRARY_FILE


def place_of(node: Node) -> tuple[str, int]:
    """Lowered CUDA has a statement on its first line, all but its subscripts."""
    coord = first_coord(node.subscript if isinstance(node, c_ast.ArrayRef) else node) or node.coord
    return (coord.file, coord.line) if coord else ("", 0)
