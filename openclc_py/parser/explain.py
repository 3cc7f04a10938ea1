"""Rewords a compiler's messages where they speak of generated code, or lack the real cause."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from openclc_py.diagnostics import Diagnostic
from openclc_py.model import Launch
from openclc_py.parser import vocabulary
from openclc_py.parser.chunks import Kind
from openclc_py.parser.device_side import Declaration, DeviceSide
from openclc_py.parser.host_types import REASONS, SHORT_LONG, UNSIGNED_CHAR
from openclc_py.parser.tokens import Token

_KEYWORDS = {*vocabulary.ADDRESS_SPACES, *vocabulary.IMAGE_ACCESS, "kernel", "half"}
_GENERATED_NAMES = re.compile(r"\boclc_(?:launch|arg)_|, const oclc_config ?\*")
_WRONG_TYPE = re.compile(r" \[-W(?:incompatible-pointer-types|int-conversion)\]")

# A launch takes these arguments, except on a host whose type is not the device's.
_POINTERS = {
    UNSIGNED_CHAR: r"'(?:const )?char ?\*'.*'oclc_chars'",
    SHORT_LONG: r"'(?:const )?(?:long ?\*'.*'oclc_longs|unsigned long ?\*'.*'oclc_ulongs)'",
}


def explain_device(diagnostics: Iterable[Diagnostic], side: DeviceSide) -> Iterator[Diagnostic]:
    traced: set[Declaration] = set()
    for diagnostic in diagnostics:
        message = diagnostic.message
        for old_name, new_name in side.new_names.items():
            message = message.replace(f"'{new_name}'", f"'{old_name}'")
        declaration, line = _declaration_at(diagnostic, side)
        if diagnostic.severity != "error" or declaration is None:
            yield diagnostic._replace(message=message)
            continue
        undeclared = re.fullmatch(r"use of undeclared identifier '(\w+)'", message)
        if undeclared and re.search(rf"\b{undeclared[1]} \(", " ".join(t.text for t in line)):
            similar = vocabulary.similar_function(undeclared[1])
            hint = "a host library's functions cannot run on the device"
            message = (
                f"device code calls '{undeclared[1]}', which is neither an OpenCL built-in nor"
                f" defined above; {f"did you mean '{similar}'?" if similar else hint}"
            )
        elif keyword := _keyword_used_as_name(line):
            message = f"'{keyword}' is a keyword in device code, so it cannot be a name there"
        yield diagnostic._replace(message=message)
        if declaration not in traced:
            traced.add(declaration)
            yield from _trace(declaration, side)


def explain_host(diagnostics: Iterable[Diagnostic], launches: list[Launch]) -> Iterator[Diagnostic]:
    for diagnostic in diagnostics:
        message, at = diagnostic.message, diagnostic.location
        # Older C compilers only warn of an argument of the wrong type.
        if (
            at
            and _WRONG_TYPE.search(message)
            and any(
                launch.location.file == at.file
                and launch.location.line <= at.line <= launch.last_line
                for launch in launches
            )
        ):
            diagnostic = diagnostic._replace(severity="error")
            message = _WRONG_TYPE.sub("", message)
        undeclared = re.search(r"(?:implicit declaration of|undeclared) function '(\w+)'", message)
        if undeclared and undeclared[1] in vocabulary.WORK_ITEM_FUNCTIONS | vocabulary.BARRIERS:
            diagnostic = diagnostic._replace(severity="error")
            message = f"host code calls '{undeclared[1]}', which only a kernel can"
        for difference, pattern in _POINTERS.items():
            if re.search(pattern, message):
                message = f"this pointer cannot be passed, since {REASONS[difference]}"
        if re.search(r"oclc_(?:extent|configure)", message) and diagnostic.severity == "error":
            message = (
                "a launch's grid and block are numbers or dim3, followed by bytes and a stream"
            )
        elif diagnostic.severity == "note" and at and at.file.endswith("openclc_launch.h"):
            continue
        yield diagnostic._replace(message=_plain(message))


def _plain(message: str) -> str:
    message = re.sub(r"\boclc_(char|long|ulong)s\b", r"\1 *", message)
    return _GENERATED_NAMES.sub("", message)


def _declaration_at(
    diagnostic: Diagnostic, side: DeviceSide
) -> tuple[Declaration | None, list[Token]]:
    for declaration in side.declarations if diagnostic.location else ():
        line = [
            token
            for token in declaration.tokens
            if token.location[:2] == (diagnostic.location or ())[:2]
        ]
        if line:
            return declaration, line
    return None, []


def _keyword_used_as_name(line: list[Token]) -> str:
    pairs = pairwise(line)
    ends = (";", ",", "=", "[")
    return next((a.text for a, b in pairs if a.text in _KEYWORDS and b.text in ends), "")


def _trace(declaration: Declaration, side: DeviceSide) -> Iterator[Diagnostic]:
    """Why a declaration counts as device code, back to the kernel."""
    while declaration.first_use and declaration.chunk.kind is not Kind.KERNEL:
        use = declaration.first_use
        yield Diagnostic(
            f"'{use.text}' is device code because it is used here, so it must be OpenCL C",
            use.location,
            "note",
        )
        declaration = next(each for each in side.declarations if use in each.chunk.uses.values())
