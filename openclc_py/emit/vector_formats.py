"""Spells out the vectors in calls of `printf`, since CUDA's has no format for them.

printf("%v2hlf", p)         ({ __auto_type oclc_1 = p; printf("%f,%f", oclc_1[0], oclc_1[1]); })
"""

import re

from openclc_py.parser.tokens import closing, comma_separated, spell, tokens_of

_CONVERSION = re.compile(r"%%|(%[-+ #0]*\d*(?:\.\d*)?)(?:v(\d+))?(hh|hl|h|l)?([a-zA-Z])")
_UNSIGNED = {"hh": "(uchar)", "h": "(ushort)"}


def without_vector_formats(source: str) -> str:
    if not re.search(r"%[-+ #\d.]*v\d", source):
        return source
    tokens = tokens_of(source)
    for index, token in reversed([*enumerate(tokens[:-2])]):
        if token.text == "printf" and tokens[index + 2].kind == "string":
            end = closing(tokens, index + 1)
            parts = comma_separated(tokens, index + 2, end)
            layout, *arguments = (spell(tokens[p.start : p.stop]).strip() for p in parts)
            source = source[: token.start] + _call(layout, arguments) + source[tokens[end].end :]
    return source


def _call(layout: str, arguments: list[str]) -> str:
    passed: list[str] = []
    positions = iter(range(len(arguments)))

    def spelled_out(match: re.Match[str]) -> str:
        flags, count, length, letter = match.groups()
        if match[0] == "%%" or (position := next(positions, None)) is None:
            return match[0]
        if not count:
            passed.append(f"oclc_{position}")
            return match[0]
        cast = _UNSIGNED.get(length, "") * (letter in "ouxX")
        passed.extend(f"{cast}oclc_{position}[{lane}]" for lane in range(int(count)))
        is_long = length == "l" and letter in "diouxX"
        return ",".join([f"{flags}{'l' * is_long}{letter}"] * int(count))

    layout = _CONVERSION.sub(spelled_out, layout)
    kept = "".join(f"__auto_type oclc_{i} = {text}; " for i, text in enumerate(arguments))
    return f"({{ {kept}printf({', '.join([layout, *passed])}); }})"
