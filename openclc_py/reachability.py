"""The walk that finds what some declarations or functions lead to."""

from collections.abc import Callable, Iterable


def reachable[T](roots: Iterable[T], successors: Callable[[T], Iterable[T]]) -> set[T]:
    """`roots`, and all that `successors` leads to from them."""
    reached = set(roots)
    waiting = list(reached)
    while waiting:
        new = set(successors(waiting.pop())) - reached
        reached |= new
        waiting += new
    return reached
