"""Reads the generic OpenCL C in libraries/, and defines the functions that a source calls.

    //@ (?P<F>floor|ceil) ; T reals ; vectors
    OCLC_FN $T $F($T x) { return __builtin_$F$f(x); }

A section starts with the pattern of its names, whose groups become variables. Its text is repeated
for each value of each further variable, given as words or by the name of a list. `vectors` adds the
overloads that work element by element, and `masks` those in which true is -1.
"""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from openclc_py.parser import vocabulary
from openclc_py.parser.vocabulary import VECTOR_SIZES

SIGNED_BITS = {"char": 8, "short": 16, "int": 32, "long": 64}
_INTEGERS = [sign + name for name in SIGNED_BITS for sign in ("", "u")]
_WIDTHS = [str(size) for size in VECTOR_SIZES]
_LISTS = {
    "reals": ["float", "double"],
    "integers": _INTEGERS,
    "numbers": [*_INTEGERS, "float", "double"],
    "words": ["int", "uint", "long", "ulong"],
    "widths": _WIDTHS,
    "anywidth": ["", *_WIDTHS],
    "shared": ["global", "local"],
    "writable": ["", "global", "local"],
    "readable": ["global", "local", "constant", ""],
}
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|([A-Z]+|f))")
_SIGNATURE = re.compile(r"OCLC_FN (\w+) (\w+)\((.*?)\)")
_CALLED = re.compile(r"\b(\w+)\s*\(")
_MACRO = re.compile(r"#define (\w+)(\(.*)")
_COMMENT = re.compile(r"^ */\*.*?\*/", re.DOTALL | re.MULTILINE)
_PREFIX = """\
#ifndef OCLC_FN
#define OCLC_FN static inline __attribute__((overloadable, unused))
#endif
"""


class _Section(NamedTuple):
    names: re.Pattern[str]
    settings: list[list[str]]
    text: str


class Library:
    def __init__(self, *file_names: str) -> None:
        self.head, parts = "", list[str]()
        self.sections = []
        for name in file_names:
            path = os.path.join(os.path.dirname(__file__), "libraries", f"{name}.cl.in")
            with open(path, encoding="utf-8") as file:
                head, *own = file.read().split("\n//@ ")
            self.head, parts = self.head + head, parts + own
        for part in parts:
            directive, _, text = part.partition("\n")
            names, *settings = directive.split(" ; ")
            self.sections.append(_Section(re.compile(names), [*map(str.split, settings)], text))
        self.macros = dict(_MACRO.findall(self.head))
        self.definition_of = cache(self._definition_of)

    def definitions_for(self, source: str, own_names: Iterable[str] = ()) -> list[str]:
        """What `source` calls, and what that calls, each before its first use."""
        found: dict[str, str] = {}
        seen = set(own_names)

        def add_called(text: str) -> None:
            for name in _CALLED.findall(_COMMENT.sub("", text)):
                if name not in seen:
                    seen.add(name)
                    add_called(self.macros.get(name, ""))
                    add_called(definition := self.definition_of(name))
                    found[name] = definition

        add_called(source)
        texts = list(filter(None, found.values()))
        return [f"{_PREFIX}{self.head}\n", *texts] if texts else []

    def _definition_of(self, name: str) -> str:
        if not name.startswith("oclc_") and not vocabulary.is_built_in_function(name):
            return ""
        return "".join(
            text
            for section in self.sections
            if (match := section.names.fullmatch(name))
            for text in _expanded(section, {"NAME": name, **match.groupdict("")})
        )


@cache
def library(*names: str) -> Library:
    return Library(*names)


def _expanded(section: _Section, given: dict[str, str]) -> Iterator[str]:
    choices = {
        name: [value for word in words for value in _LISTS.get(word, [word.strip("-")])]
        for name, *words in section.settings
        if words
    }
    spread = next((each[0] for each in section.settings if len(each) == 1), "")
    for values in itertools.product(*choices.values()):
        variables = given | dict(zip(choices, values, strict=True))
        # CUDA capitalises the operations that OpenCL and PTX do not.
        variables["OP"] = variables.get("OP", "").lower()
        variables = _traits(variables.get("T", "int")) | variables
        text = _filled(section.text, variables)
        yield f"{text.strip()}\n"
        if spread and (signature := _SIGNATURE.search(text)):
            yield from _vector_overloads(signature, variables["I"] if spread == "masks" else "")


def _filled(text: str, variables: dict[str, str]) -> str:
    return _VARIABLE.sub(lambda match: variables[match[1] or match[2]], text)


def _traits(element: str) -> dict[str, str]:
    signed = {"float": "int", "double": "long"}.get(element, element.removeprefix("u"))
    bits, is_signed = SIGNED_BITS[signed], not element.startswith("u")
    return {
        "I": signed,
        "U": f"u{signed}",
        "BITS": str(bits),
        "f": "f" if element == "float" else "",
        "LIMIT": "FLT" if element == "float" else "DBL",
        "MIN": f"(-{(1 << bits - 1) - 1}L - 1)" if is_signed else "0L",
        "MAX": f"{(1 << bits - is_signed) - 1}UL",
        "SIGN": "s" if is_signed else "u",
        "REGISTER": {"float": "f", "double": "d"}.get(element, "l" if bits == 64 else "r"),
    }


def _vector_overloads(signature: re.Match[str], mask_type: str) -> Iterator[str]:
    result, name, listed = signature.groups()
    params = re.findall(r"(\w*?) *(\w+) (\*?)(\w+)(?:, |$)", listed)
    outputs = [(element, variable) for _, element, star, variable in params if star]
    arguments = ", ".join(f"&{v}_part" if star else f"{v}[i]" for _, _, star, v in params)
    step = "".join(f"{element} {variable}_part; " for element, variable in outputs)
    step += f"result[i] = {'-' * bool(mask_type)}{name}({arguments}); "
    step += "".join(f"(*{variable})[i] = {variable}_part; " for _, variable in outputs)
    for size in _WIDTHS:
        declared = ", ".join(f"{space} {e}{size} {star}{v}" for space, e, star, v in params)
        vector = f"{mask_type or result}{size}"
        yield (
            f"OCLC_FN {vector} {name}({declared}) {{ {vector} result;"
            f' _Pragma("unroll") for (int i = 0; i < {size}; i++) {{ {step}}} return result; }}\n'
        )
