"""The memory that a call of a built-in function reaches through its pointers."""

from collections.abc import Iterator
from typing import NamedTuple

from openclc_py.parser import vocabulary
from openclc_py.parser.nodes import Node, arguments_of, called_name
from openclc_py.parser.typer import Typer
from openclc_py.parser.types import Pointer

_WITH_OUTPUT = vocabulary.words("fract frexp lgamma_r modf remquo sincos")


class BuiltInAccess(NamedTuple):
    """`length` elements from `pointer + offset * step`. The first two are positions."""

    pointer: int
    offset: int | None = None
    step: int = 1
    length: int = 1
    """0 for an asynchronous copy, whose arguments tell."""
    is_store: bool = True


def accesses_of_call(node: Node, typer: Typer) -> Iterator[BuiltInAccess]:
    name, arguments = called_name(node), arguments_of(node)
    if match := vocabulary.VECTOR_ACCESS.fullmatch(name):
        count, last = int(match[3] or 1), len(arguments) - 1
        step = 4 if count == 3 and match[2] == "a_half" else count
        yield BuiltInAccess(last, last - 1, step, count, is_store=match[1] == "store")
    elif name.startswith("async_work_group"):
        yield from (BuiltInAccess(1, length=0, is_store=False), BuiltInAccess(0, length=0))
    elif name == "__ldg" or name in _WITH_OUTPUT or vocabulary.ATOMIC.fullmatch(name):
        for position, argument in enumerate(arguments):
            if isinstance(typer.type_of(argument), Pointer):
                yield BuiltInAccess(position, is_store=name != "__ldg" and "load" not in name)
