"""Replaces those of clang's instructions that NVIDIA's assembler gets wrong, or makes slow."""

import re
from collections import defaultdict

_BODY = re.compile(r"^\{\n.*?^\}\n", re.M | re.S)
_STORE = re.compile(r"^\t(st\.\S*\.b(8|16|32)\s.*\], )(.*);$", re.M)
_PRODUCT = re.compile(r"^\t(mul|mad)\.lo\.s64\s+(%rd\d+), (%rd\d+), (%rd\d+)(.*);$", re.M)
_SHORT_EXTREME = re.compile(r"^\t(min|max)\.([su]16)\s+(%\w+), (.*);$", re.M)
_ASSIGNMENT = re.compile(r"([\w.:]+)\s+(\{[^};]*\}|%\w+)")
_EXTENSION = re.compile(r"(?:cvt\.[su]64|ld\.[\w.]+)\.([su])32")
_PARAMETER_ADDRESS = re.compile(r"\tmov\.b64\s+(%rd\d+), (\w+_param_\d+);")

Origins = dict[str, list[str]]
"""For each register, the operations that set it."""


def with_better_instructions(ptx: str) -> str:
    def improved(body: re.Match[str]) -> str:
        origins: Origins = defaultdict(list)
        for operation, targets in _ASSIGNMENT.findall(body[0]):
            for register in re.findall(r"%\w+", targets):
                origins[register].append(operation)
        text = _with_named_parameters(body[0], origins)
        text = _PRODUCT.sub(lambda product: _widening(product, origins), text)
        return _STORE.sub(_narrowed_first, _SHORT_EXTREME.sub(_selected, text))

    return _BODY.sub(improved, ptx)


def _with_named_parameters(body: str, origins: Origins) -> str:
    """After a branch, clang reads a struct through a register, where no one can find its loads."""
    for register, parameter in _PARAMETER_ADDRESS.findall(body):
        if len(origins[register]) == 1:
            body = re.sub(rf"(ld\.param\..*\[){register}\b", rf"\g<1>{parameter}", body)
    return body


def _widening(product: re.Match[str], origins: Origins) -> str:
    """A product of 64 bits takes four instructions, and that of two extended words takes one."""
    operation, result, left, right, rest = product.groups()
    signs = {
        match[1] if (match := _EXTENSION.fullmatch(origin)) else None
        for origin in origins[left] + origins[right]
    }
    if signs not in ({"s"}, {"u"}):
        return product[0]
    words = f".reg .b32 left, right; cvt.u32.u64 left, {left}; cvt.u32.u64 right, {right};"
    return f"\t{{ {words} {operation}.wide.{signs.pop()}32 {result}, left, right{rest}; }}"


def _selected(extreme: re.Match[str]) -> str:
    """For an H100, CUDA 13.0 fuses a 16-bit `max(a, b) == b` as if it were `max(a, b) == a`."""
    operation, kind, result, operands = extreme.groups()
    test = f"setp.{'lt' if operation == 'min' else 'gt'}.{kind} first, {operands};"
    return f"\t{{ .reg .pred first; {test} selp.b16 {result}, {operands}, first; }}"


def _narrowed_first(store: re.Match[str]) -> str:
    """Told to store the low bits of a real number, NVIDIA's assembler converts it to an integer."""
    start, bits, values = store[1], max(int(store[2]), 16), store[3]
    lines: list[str] = []
    for register, kind in dict.fromkeys(re.findall(r"(%(rd?)\d+)\b", values)):
        if (width := 64 if kind == "rd" else 32) > bits:
            low = f"low{len(lines)}"
            lines.append(f".reg .b{bits} {low}; cvt.u{bits}.u{width} {low}, {register};")
            values = re.sub(rf"{register}\b", low, values)
    return f"\t{{ {' '.join(lines)} {start}{values}; }}" if lines else store[0]
