"""Keeps from drivers what NVIDIA's Vulkan driver 580 gets wrong, once it sees it in 64 bits:

- a value of which only the lowest bit is used, after a test's result was added to it;
- a sum that saturates;
- a real's conversion, of which only the low word is used.
"""

_ALL_ONES = (1 << 64) - 1
_LEAVING_LOWEST_BIT = {("|", _ALL_ONES - 1), ("*", 1 << 63), ("<<", 63)} | {
    (operator, two) for operator in "/%" for two in (2, _ALL_ONES - 1)
}


def unseen(value: str) -> str:
    """The same integer, which a driver must work out whole. shader.slang.j2 has the function."""
    return f"unseen({value})" if _literal(value) is None else value


def safe_operands(operator: str, left: str, right: str, element: str) -> tuple[str, str]:
    """For a `long` or a `ulong`."""
    if element == "ulong" and _may_test_for_a_carry(operator, left, right):
        # A loop's bound is mostly on the right, and is then hidden only once.
        return (left, unseen(right)) if _literal(right) is None else (unseen(left), right)
    hides_left = _may_leave_lowest_bit(operator, right)
    hides_right = operator in ("&", "|", "*") and _may_leave_lowest_bit(operator, left)
    return unseen(left) if hides_left else left, unseen(right) if hides_right else right


def _literal(text: str) -> int | None:
    value: int | None = getattr(text, "value", None)
    return value and value & _ALL_ONES


def _may_test_for_a_carry(operator: str, left: str, right: str) -> bool:
    literals = [each for each in map(_literal, (left, right)) if each is not None]
    if operator in ("==", "!="):
        return _ALL_ONES in literals
    return operator in ("<", "<=", ">", ">=") and all(each >> 63 for each in literals)


def _may_leave_lowest_bit(operator: str, other: str) -> bool:
    """Of one operand, by the other. A driver may know the value of a variable."""
    if (value := _literal(other)) is None:
        return operator in ("&", "<<", "/", "%")
    return value % 2 == 1 if operator == "&" else (operator, value) in _LEAVING_LOWEST_BIT
