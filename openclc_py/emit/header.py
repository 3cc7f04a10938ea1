"""The header of a library: all that a C or C++ compiler needs to call it, with no other file."""

import math
import re
import zlib
from pathlib import Path

from openclc_py.emit.c import layout_check, symbol_of
from openclc_py.emit.render import render
from openclc_py.model import Header, HeaderPart, LayoutCheck, SharedType, Signature
from openclc_py.toolchain.clang import INCLUDE_FOLDER

_RUNTIME = ("openclc_vectors.h", "openclc_launch.h", "openclc_rt.h", "openclc_callers.h")
_CPP_WORDS = {
    "alignas", "alignof", "and", "and_eq", "bitand", "bitor", "catch", "class", "co_await",
    "co_return", "co_yield", "compl", "concept", "const_cast", "consteval", "constexpr",
    "constinit", "decltype", "delete", "dynamic_cast", "explicit", "export", "friend", "mutable",
    "namespace", "new", "noexcept", "not", "not_eq", "nullptr", "operator", "or", "or_eq",
    "protected", "public", "reinterpret_cast", "requires", "static_cast", "template", "this",
    "thread_local", "throw", "try", "typeid", "typename", "using", "virtual", "xor", "xor_eq",
}  # fmt: skip


def emit_header(file_name: str, header: Header) -> str:
    declarations = [_text_of(part, header) for part in header.parts]
    runtime = "\n".join(Path(INCLUDE_FOLDER, name).read_text("utf-8") for name in _RUNTIME)
    return render(
        "header.h.j2",
        file_name=file_name,
        guard=_guard("HEADER", "".join([file_name, *declarations])),
        runtime=re.sub(r'(?m)^#include "openclc_\w+\.h"\n', "", runtime),
        declarations=declarations,
        packs=any(text.startswith("#") and "pack" in text.split("\n")[0] for text in declarations),
        constants={n: _number(v) for n, v in header.constants.items() if math.isfinite(v)},
        header=header,
    )


def _text_of(part: HeaderPart, header: Header) -> str:
    if isinstance(part, str):
        return part
    if isinstance(part, SharedType):
        # The headers of two libraries may both have it.
        guard = _guard("TYPE", part.scope + part.text)
        return f"#ifndef {guard}\n#define {guard}\n{part.text}\n#endif"
    if isinstance(part, LayoutCheck):
        return layout_check(part.struct, "OCLC_STATIC_ASSERT")
    return _launcher(part, header)


def _launcher(signature: Signature, header: Header) -> str:
    char = "signed char" if header.has_unsigned_char else "char"
    targets = {"oclc_chars": char, "oclc_longs": "int64_t", "oclc_ulongs": "uint64_t"}
    params = []
    for host_type, param in zip(signature.host_types, signature.kernel.passed, strict=True):
        if host_type in targets:
            host_type = f"{'' if param.written else 'const '}{targets[host_type]} *"
        name = param.name + "_" * (param.name in _CPP_WORDS)
        params.append((host_type if host_type.endswith("*") else f"{host_type} ", name))
    return render(
        "launcher.h.j2", name=signature.name, symbol=symbol_of(signature), params=params
    ).strip()


def _guard(kind: str, text: str) -> str:
    return f"OCLC_{kind}_{zlib.crc32(text.encode(errors='surrogateescape')):08X}"


def _number(value: int | float) -> str:
    if isinstance(value, int) and value in (-(2**31), -(2**63)):
        return f"({value + 1} - 1)"
    text = f"{value!r}{'u' * (isinstance(value, int) and value >= 2**63)}"
    return f"({text})" if value < 0 else text
