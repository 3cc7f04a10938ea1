"""Python's names for those in device code."""

import keyword
import re
import unicodedata
from collections.abc import Sequence

RESERVED = re.compile(r"_oc(?:_.*)?(?<!_)|__\w+__")


def python_names(names: Sequence[str]) -> list[str]:
    """Each name as it is if Python allows it, and else with `_` added: `lambda_`."""
    chosen: list[str] = []
    taken, used = set(names), set()
    for name in names:
        spelling = unicodedata.normalize("NFKC", name).replace("$", "_")
        if keyword.iskeyword(spelling) or RESERVED.fullmatch(spelling):
            spelling += "_"
        while spelling in used or (spelling != name and spelling in taken):
            spelling += "_"
        chosen.append(spelling)
        used.add(spelling)
    return chosen
