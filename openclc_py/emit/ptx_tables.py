"""LLVM writes a vector of three into a PTX table without its padding, so these get a fourth."""

import re

_TYPE_NAME = r'%(?:"[^"]*"|[\w.$]+)'
_STRUCT = re.compile(rf"^({_TYPE_NAME}) = type (<?\{{.*)", re.M)
_PART = re.compile(rf'c"[^"]*"|{_TYPE_NAME}|<3 x (\w+)>( <[^<>]*)?')


def with_padded_triples(ir: str) -> str:
    """Only the definitions of variables change. Code reaches those by address."""
    structs = dict(_STRUCT.findall(ir))

    def padded(part: re.Match[str]) -> str:
        if part[0] in structs:
            return _PART.sub(padded, structs[part[0]])
        element, values = part.groups()
        if not element:
            return part[0]
        return f"<4 x {element}>" + (f"{values}, {element} zeroinitializer" if values else "")

    return re.sub(r"(?m)^@.*", lambda line: _PART.sub(padded, line[0]), ir)
