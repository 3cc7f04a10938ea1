"""The types of OpenCL C's literals, constants and built-in functions."""

import re

from openclc_py.parser import types, vocabulary
from openclc_py.parser.types import DOUBLE, FLOAT, INT, UNKNOWN, Number, Opaque, Pointer, Type

_WIDER = {"char": "short", "short": "int", "int": "long"}
_PIXELS = {"f": "float", "i": "int", "ui": "uint", "h": "half"}
_REAL_SUFFIXES: dict[str, Type] = {"f": FLOAT, "h": Number("half"), "l": UNKNOWN}
_WITHOUT_RESULT = vocabulary.BARRIERS | vocabulary.FENCES | vocabulary.FAILURES
_LIMITS = {"int": 1 << 31, "uint": 1 << 32, "long": 1 << 63, "ulong": 1 << 64}


def integer_value(literal: str) -> int | None:
    match = re.fullmatch(r"(0x[0-9a-f]+|0b[01]+|\d+)[ul]*", literal.lower())
    if match is None:
        return None
    return int(match[1], 8 if re.fullmatch(r"0\d+", match[1]) else 0)


def of_literal(literal: str) -> Type:
    if literal.endswith('"'):
        return Pointer(Number("char"), "constant", is_array=True)
    if literal.endswith("'"):
        return INT
    lower, value = literal.lower(), integer_value(literal)
    if value is None:
        return _REAL_SUFFIXES.get(lower[-1], DOUBLE)
    if "ll" in lower:
        return UNKNOWN
    for name, limit in _LIMITS.items():
        is_unsigned = name.startswith("u")
        has_right_sign = is_unsigned if "u" in lower else not is_unsigned or lower[0] == "0"
        if value < limit and has_right_sign and ("l" not in lower or "long" in name):
            return Number(name)
    return UNKNOWN


def of_constant(name: str) -> Type:
    if name in ("true", "false"):
        return Number("bool")
    if not vocabulary.BUILT_IN_CONSTANT.fullmatch(name):
        return UNKNOWN
    if name.startswith(("CLK_", "FP_", "memory_")):
        return INT
    is_double = name.startswith(("DBL_", "M_")) or name == "HUGE_VAL"
    return DOUBLE if is_double and not name.endswith("_F") else FLOAT


def of_call(name: str, arguments: list[Type]) -> Type:
    first = arguments[0] if arguments else UNKNOWN
    if name in vocabulary.WORK_ITEM_FUNCTIONS:
        return types.UINT if name == "get_work_dim" else types.ULONG
    if name in _WITHOUT_RESULT:
        return types.VOID
    if name in ("printf", "any", "all"):
        return INT
    if name in vocabulary.COLLECTIVES:
        return _of_collective(name, arguments)
    if match := vocabulary.CONVERSION.fullmatch(name):
        return types.BUILT_IN[match[1]]
    if match := vocabulary.VECTOR_ACCESS.fullmatch(name):
        return _of_vector_access(match, arguments)
    if vocabulary.IMAGE_FUNCTION.fullmatch(name):
        return _of_image_function(name, first)
    if vocabulary.ATOMIC.fullmatch(name):
        gives_old_value = not re.search("store|init|flag|compare", name)
        return first.target if isinstance(first, Pointer) and gives_old_value else UNKNOWN
    if name in vocabulary.FIRST_ARGUMENT_FUNCTIONS and (name != "select" or first == arguments[1]):
        return (
            first if isinstance(first, Number) and (first.is_real or "select" in name) else UNKNOWN
        )
    if name in ("shuffle", "shuffle2", "upsample"):
        return _of_rearrangement(name, first, arguments[-1])
    return _of_generic_function(name, arguments)


def _of_collective(name: str, arguments: list[Type]) -> Type:
    if name in vocabulary.SHUFFLES:
        return types.promoted(arguments[name.endswith("_sync")])
    if name == "__syncwarp":
        return types.VOID
    return types.UINT if name.startswith(("__ballot", "__activemask")) else INT


def _of_vector_access(match: re.Match[str], arguments: list[Type]) -> Type:
    direction, half, count = match.groups()
    if direction == "store":
        return types.VOID
    element = (
        FLOAT if half else arguments[-1].target if isinstance(arguments[-1], Pointer) else None
    )
    return Number(element.element, int(count or 1)) if isinstance(element, Number) else UNKNOWN


def _of_image_function(name: str, image: Type) -> Type:
    if name.startswith("read_image") and isinstance(image, Opaque) and image is not UNKNOWN:
        return Number(_PIXELS[name.removeprefix("read_image")], 1 if "depth" in image.name else 4)
    if name == "get_image_dim":
        return Number("int", 4 if image == Opaque("image3d_t") else 2)
    if name == "get_image_array_size":
        return types.ULONG
    return INT if name.startswith("get") else types.VOID if name.startswith("write") else UNKNOWN


def _of_rearrangement(name: str, first: Type, last: Type) -> Type:
    if not isinstance(first, Number) or not isinstance(last, Number):
        return UNKNOWN
    if name != "upsample":
        return Number(first.element, last.count)
    signed = first.element.removeprefix("u")
    wider = _WIDER.get(signed)
    return Number(first.element.replace(signed, wider), first.count) if wider else UNKNOWN


def _of_generic_function(name: str, arguments: list[Type]) -> Type:
    numbers = [argument for argument in arguments if isinstance(argument, Number)]
    if not numbers or len(numbers) < len(arguments):
        return UNKNOWN
    # The overload follows a vector if there is one, else the one real or the one integer type.
    vectors = {number for number in numbers if number.count > 1}
    deciding = vectors or {number for number in numbers if number.is_real} or set(numbers)
    if len(deciding) > 1:
        return UNKNOWN
    (overload,) = deciding
    if name in vocabulary.NUMBER_FUNCTIONS:
        is_promoted = name in ("mad24", "mul24")
        return types.promoted(overload) if is_promoted else overload
    if name in ("abs", "abs_diff") and not overload.is_real:
        return Number("u" + overload.element.removeprefix("u"), overload.count)
    if vocabulary.APPROXIMATION.fullmatch(name):
        return Number("float", overload.count)
    if name == "ilogb":
        return Number("int", overload.count)
    if not overload.is_real:
        return UNKNOWN
    if name in vocabulary.REDUCTIONS:
        return Number("float" if name.startswith("fast") else overload.element)
    if name in vocabulary.RELATIONS:
        return types.truth(overload)
    return overload if name in vocabulary.FLOAT_FUNCTIONS else UNKNOWN
