"""What Python leaves unevaluated in a user's function: its annotations, and lazy imports."""

import inspect
from contextlib import suppress
from types import FunctionType
from typing import Any, ForwardRef, TypeAliasType, get_args


def annotations_of(function: FunctionType) -> dict[str, Any]:
    """Evaluated. One that only a type checker can resolve is left out."""
    try:
        written = function.__annotations__
    except NameError:
        from annotationlib import Format, get_annotations

        written = get_annotations(function, format=Format.FORWARDREF)
    found = {}
    for name, given in written.items():
        with suppress(NameError):
            value = eval(given, function.__globals__) if isinstance(given, str) else given
            while isinstance(value, TypeAliasType):
                value = value.__value__
            if _is_resolved(value):
                found[name] = value
    return found


def without_annotations(function: FunctionType) -> FunctionType:
    """The same function otherwise, as a new object."""
    code, closure = function.__code__, function.__closure__
    twin = FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def signature_of(function: FunctionType) -> inspect.Signature:
    return inspect.signature(without_annotations(function))


def finish_import(scope: dict[str, Any], name: str) -> None:
    """After `lazy import`, the globals hold a stand-in until code reads the name."""
    if name in scope:
        eval(name, scope)


def _is_resolved(annotation: Any) -> bool:
    return not isinstance(annotation, ForwardRef) and all(map(_is_resolved, get_args(annotation)))
