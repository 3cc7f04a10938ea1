"""C's scalars as text in Slang. Those of under 32 bits are kept in an `int`, within their range."""

import struct

from openclc_py.emit.shaders.unseen import SATURATION_FLOORS, safe_operands, unseen
from openclc_py.parser.settled.unsupported import Unsupported
from openclc_py.parser.types import Number

_NAMES = {
    "uint": "uint",
    "long": "int64_t",
    "ulong": "uint64_t",
    "float": "float",
    "double": "double",
}
_SUFFIXES = {"uint": "u", "long": "ll", "ulong": "ull"}
_REAL_FUNCTIONS = {"+": "real_sum", "-": "real_difference"}
_ULONG_ORDERS = {
    "<": "(is_below({0}, {1}))",
    ">": "(is_below({1}, {0}))",
    "<=": "(!is_below({1}, {0}))",
    ">=": "(!is_below({0}, {1}))",
}
"""Both stand for operators that Slang folds wrongly. shader.slang.j2 has the functions."""
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


class Flag(str):
    """The 0 or 1 of a test, which also keeps that as a `bool`."""

    test: str

    @staticmethod
    def of(test: str) -> "Flag":
        flag = Flag(f"int{test}" if test[0] == "(" else f"int({test})")
        flag.test = test
        return flag


class Known(str):
    """A literal."""

    value: int | float


class Widened(str):
    """A 64-bit integer that was made from a narrower one."""

    word: str

    @staticmethod
    def of(text: str, word: str) -> "Widened":
        widened = Widened(text)
        widened.word = word
        return widened


def name_of(element: str) -> str:
    if element == "half":
        raise Unsupported("arithmetic on half", "half")
    return _NAMES.get(element, "int")


def bits_of(element: str) -> int:
    return 8 * Number(element).size


def is_real(element: str) -> bool:
    return Number(element).is_real


def literal(value: int | float, element: str) -> Known:
    if element == "bool":
        value = int(bool(value))
    if is_real(element):
        (bits,) = struct.unpack("I" if element == "float" else "Q", to_bytes(value, element))
        is_short = element == "float" and bits >> 31 == 0 and value < 1e6 and value * 64 % 1 == 0
        exact = f"asfloat({bits:#x}u)" if element == "float" else f"bit_cast<double>({bits:#x}ull)"
        text = f"{float(value)}f" if is_short else exact
    else:
        value = int.from_bytes(to_bytes(value, element), "little", signed=element[0] != "u")
        text = f"{value}{_SUFFIXES.get(element, '')}"
        if value < 0:
            width = max(bits_of(element), 32)
            text = f"{name_of(element)}({value % (1 << width):#x}{'ull' if width == 64 else 'u'})"
            text = unseen(text) if value in SATURATION_FLOORS else text
    known = Known(text)
    known.value = value
    return known


def to_bytes(value: int | float, element: str) -> bytes:
    if is_real(name := name_of(element)):
        return struct.pack(name[0], value)
    return (int(value) % (1 << bits_of(element))).to_bytes(bits_of(element) // 8, "little")


def test(value: str, element: str) -> str:
    return value.test if isinstance(value, Flag) else f"({value} != {literal(0, element)})"


def converted(value: str, source: str, target: str) -> str:
    if source == target or (isinstance(value, Flag) and name_of(target) == "int"):
        return value
    if isinstance(value, Known) and not is_real(source) and target != "float":
        return literal(value.value, target)
    if target == "bool":
        return Flag.of(test(value, source))
    if source == "ulong" and is_real(target):
        return f"{name_of(target)}_of_ulong({value})"
    if not is_real(source) and not is_real(target) and 64 in map(bits_of, (source, target)):
        return _resized(value, source, target)
    if target in ("long", "ulong"):
        return unseen(f"{name_of(target)}({value})")
    if name_of(source) != name_of(target):
        value = f"{name_of(target)}({value})"
    return narrowed(value, target)


def _resized(value: str, source: str, target: str) -> str:
    """Between integers, of which one has 64 bits."""
    word = value if bits_of(source) < 64 else getattr(value, "word", "")
    if bits_of(target) < 64:
        return narrowed(f"{name_of(target)}({word or unseen(f'uint({value})')})", target)
    if bits_of(source) < 64:
        value = f"{'uint64_t' if source == 'uint' else 'int64_t'}({value})"
    value = f"{name_of(target)}({value})"
    return Widened.of(value, word) if word else value


def narrowed(value: str, element: str) -> str:
    """An `int`, brought into the range of a narrower type."""
    spare = 32 - bits_of(element)
    if spare <= 0:
        return value
    if element[0] == "u" or element == "bool":
        return f"({value} & {(1 << bits_of(element)) - 1})"
    return f"(({value} << {spare}) >> {spare})"


def operation(operator: str, left: str, right: str, element: str, *, is_exact: bool) -> str:
    """Both are of that type. A float's division `is_exact` if it must be correctly rounded."""
    if operator in ("<<", ">>"):
        mask = literal(bits_of(element) - 1, element)
        right = (
            literal(int(right.value) & int(mask.value), element)
            if isinstance(right, Known)
            else f"({right} & {mask})"
        )
    if not is_real(element):
        left, right = safe_operands(operator, left, right, element)
    if element == "ulong" and operator in _ULONG_ORDERS:
        return Flag.of(_ULONG_ORDERS[operator].format(left, right))
    if operator in COMPARISONS:
        return Flag.of(f"({left} {operator} {right})")
    if operator == "%" and element[0] != "u":
        # Vulkan's own is undefined for negative numbers.
        return f"signed_rest({left}, {right})"
    if operator in _REAL_FUNCTIONS and is_real(element):
        return f"{_REAL_FUNCTIONS[operator]}({left}, {right})"
    if operator == "/" and (element == "double" or (element == "float" and is_exact)):
        return f"exact_quotient({left}, {right})"
    if operator == "/" and element == "float" and abs(getattr(left, "value", 2)) > 1:
        # Any smaller number, over a divisor that is too large for a GPU, is subnormal.
        return f"quotient({left}, {right})"
    return narrowed(f"({left} {operator} {right})", element)


def to_words(value: str, element: str) -> list[str]:
    """Of a narrow type, only the low bits count. A wide one must be cheap to repeat."""
    if bits_of(element) < 64:
        return [f"asuint({value})" if element == "float" else converted(value, element, "uint")]
    bits = (
        f"bit_cast<uint64_t>({value})"
        if element == "double"
        else converted(value, element, "ulong")
    )
    words = [f"uint({bits})", f"uint({bits} >> 32)"]
    return words if element == "double" or isinstance(value, Known) else [*map(unseen, words)]


def from_words(words: list[str], element: str) -> str:
    if bits_of(element) < 64:
        return (
            f"asfloat({words[0]})"
            if name_of(element) == "float"
            else converted(words[0], "uint", element.replace("bool", "uchar"))
        )
    return f"bit_cast<{name_of(element)}>(uint2({words[0]}, {words[1]}))"
