"""Names for the OpenCL C, as close to the user's as that language allows."""

import re

from openclc_py.parser import c_library, vocabulary

_KEYWORDS = (
    vocabulary.ADDRESS_SPACES
    | vocabulary.IMAGE_ACCESS
    | vocabulary.KERNEL_WORDS
    | vocabulary.BUILT_IN_TYPES
    | vocabulary.words("restrict pipe uniform vec_step quad complex imaginary typeof kernel_exec")
)
# What the OpenCL C may call where the CUDA called something else, or had a namespace for it.
_CALLED = (
    vocabulary.WORK_ITEM_FUNCTIONS
    | vocabulary.UNARY_MATHS
    | vocabulary.BINARY_MATHS
    | vocabulary.RELATIONS
    | vocabulary.words("min max fma barrier mem_fence ldexp ilogb")
)
_OPERATORS = {
    "+": "plus", "-": "minus", "*": "times", "/": "over", "%": "mod", "=": "equal", "<": "less",
    ">": "greater", "!": "not", "&": "and", "|": "or", "^": "xor", "~": "flip", "[]": "at",
    "()": "call",
}  # fmt: skip


def member_name(name: str) -> str:
    """A `_` is added to `half_` as to `half`, so that two names never become one."""
    stem = name.rstrip("_") or name
    is_taken = stem in _KEYWORDS or vocabulary.BUILT_IN_CONSTANT.fullmatch(stem)
    return f"{name}_" if is_taken or stem.startswith(("CL_", "cl_khr_")) else name


def variable_name(name: str) -> str:
    stem = name.rstrip("_")
    return f"{name}_" if stem in _CALLED or stem in c_library.DEFINITIONS else member_name(name)


def identifier(spelling: str) -> str:
    """`Vec<float, 3>` is `Vec_float_3`, and `operator+=` is `operator_plus_equal`."""
    if spelling.startswith("operator"):
        spelling = re.sub(r"\[\]|\(\)|[^\w ]", lambda m: f" {_OPERATORS.get(m[0], '')} ", spelling)
    return "_".join(re.findall(r"\w+", re.sub(r"-(?=\d)", "minus", spelling)))


def unused(name: str, taken: set[str]) -> str:
    """Also takes the name that it gives."""
    candidates = (f"{name}_{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    taken.add(chosen := next(each for each in candidates if each not in taken))
    return chosen
