"""Keeps from NVIDIA's Vulkan driver 580 the integer idioms that it gets wrong once it sees them:

- a 64-bit value of which only the lowest bit is used, after a test's result was added to it;
- a real's conversion to 64 bits, of which only the low word is used;
- a sum or a difference that saturates, and bytes or bits in reverse, at any width but 32;
- a comparison that gives -1, 0 or 1, which it refuses to compile.
"""

_ALL_ONES = (1 << 64) - 1
_LEAVING_LOWEST_BIT = {("|", _ALL_ONES - 1), ("*", 1 << 63), ("<<", 63)} | {
    (operator, two) for operator in "/%" for two in (2, _ALL_ONES - 1)
}
SATURATION_FLOORS = (-(1 << 7), -(1 << 15), -(1 << 63))


def unseen(value: str) -> str:
    """The same integer, of which that driver knows nothing. shader.slang.j2 has the function."""
    return f"unseen({value})"


def safe_operands(operator: str, left: str, right: str, element: str) -> tuple[str, str]:
    """Both are integers of that type."""
    first, second = map(_literal, (left, right))
    is_long, tests = element.endswith("long"), [hasattr(each, "test") for each in (left, right)]
    if operator == "-" and (is_long or all(tests)):
        # Not as a comparison hides it, or the two would match again.
        return left, f"(~{unseen(f'(~{right})')})"
    if operator == ">>" or (operator == "|" and (first, second) == (None, None) and not all(tests)):
        return left, unseen(right)
    if not is_long:
        return left, right
    if element == "ulong" and _may_test_for_a_carry(operator, first, second):
        # A loop's bound is mostly on the right, and is then hidden only once.
        return left, unseen(right)
    hides_left = first is None and _may_leave_lowest_bit(operator, second)
    hides_right = second is None and operator in "&|*" and _may_leave_lowest_bit(operator, first)
    return unseen(left) if hides_left else left, unseen(right) if hides_right else right


def _literal(text: str) -> int | None:
    value: int | None = getattr(text, "value", None)
    return value and value & _ALL_ONES


def _may_test_for_a_carry(operator: str, *literals: int | None) -> bool:
    if operator in ("==", "!="):
        return _ALL_ONES in literals
    return operator in ("<", "<=", ">", ">=") and all(n is None or n >> 63 for n in literals)


def _may_leave_lowest_bit(operator: str, other: int | None) -> bool:
    """Of one operand, by the other's literal. A driver may know the value of a variable."""
    if other is None:
        return operator in ("&", "<<", "/", "%")
    return other % 2 == 1 if operator == "&" else (operator, other) in _LEAVING_LOWEST_BIT
