"""Arithmetic on the least and the greatest value of an integer.

Code that never runs may get any interval, so none is ever empty.
"""

Interval = tuple[int, int]


def add(a: Interval, b: Interval) -> Interval:
    return a[0] + b[0], a[1] + b[1]


def subtract(a: Interval, b: Interval) -> Interval:
    return a[0] - b[1], a[1] - b[0]


def multiply(a: Interval, b: Interval) -> Interval:
    corners = a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1]
    return min(corners), max(corners)


def negate(a: Interval) -> Interval:
    return -a[1], -a[0]


def absolute(a: Interval) -> Interval:
    return max(a[0], -a[1], 0), max(-a[0], a[1])


def divide(a: Interval, b: Interval) -> Interval:
    if b[0] > 0:
        return min(a[0] // b[0], a[0] // b[1]), max(a[1] // b[0], a[1] // b[1])
    most = absolute(a)[1]
    return 0 if min(a[0], b[0]) >= 0 else -most, most


def modulo(a: Interval, b: Interval) -> Interval:
    high = max(b[1] - 1, 0)
    return min(b[0] + 1, 0), min(high, a[1]) if a[0] >= 0 else high


def shift_left(a: Interval, b: Interval) -> Interval:
    return multiply(a, (1 << min(max(b[0], 0), 64), 1 << min(max(b[1], 0), 64)))


def shift_right(a: Interval, b: Interval) -> Interval:
    return divide(a, shift_left((1, 1), b))


def bit_and(a: Interval, b: Interval) -> Interval:
    highs = [each[1] for each in (a, b) if each[0] >= 0]
    return (0, min(highs)) if highs else bit_mix(a, b)


def bit_mix(a: Interval, b: Interval) -> Interval:
    low, high = hull(a, b)
    limit = 1 << max(low.bit_length(), high.bit_length())
    return 0 if low >= 0 else -limit, limit - 1


def least(a: Interval, b: Interval) -> Interval:
    return min(a[0], b[0]), min(a[1], b[1])


def greatest(a: Interval, b: Interval) -> Interval:
    return max(a[0], b[0]), max(a[1], b[1])


def hull(a: Interval, b: Interval) -> Interval:
    return min(a[0], b[0]), max(a[1], b[1])


def meet(a: Interval, b: Interval) -> Interval:
    low, high = max(a[0], b[0]), min(a[1], b[1])
    return (low, high) if low <= high else (b[0], b[0])


def is_within(a: Interval, limits: Interval) -> bool:
    return limits[0] <= a[0] and a[1] <= limits[1]


def wrapped(a: Interval, limits: Interval) -> Interval:
    return a if limits[0] <= a[0] and a[1] <= limits[1] else limits


def below(a: Interval, b: Interval, gap: int) -> Interval:
    """`a`, where it is at least `gap` less than `b`."""
    high = min(a[1], b[1] - gap)
    return min(a[0], high), high


def above(a: Interval, b: Interval, gap: int) -> Interval:
    low = max(a[0], b[0] + gap)
    return low, max(a[1], low)


def apart(a: Interval, b: Interval) -> Interval:
    """`a`, where it differs from `b`."""
    is_cut = b[0] == b[1] and a[0] < a[1]
    return (a[0] + (a[0] == b[0]), a[1] - (a[1] == b[0])) if is_cut else a


def unless_wrapped(whole: Interval, limits: Interval, a: Interval, implied: Interval) -> Interval:
    """An operand, given what a sum implies of it."""
    return meet(implied, a) if is_within(whole, limits) else a


def counted(start: Interval, stop: Interval, step: Interval) -> Interval:
    """The values of `range(start, stop, step)`."""
    if step[1] < 0:
        return negate(counted(negate(start), negate(stop), negate(step)))
    if step[0] <= 0:
        return hull(start, stop)
    last = max(stop[1] - 1, start[0])
    is_regular = start[0] == start[1] and step[0] == step[1]
    return start[0], last - (last - start[0]) % step[0] if is_regular else last


def trips(start: Interval, stop: Interval) -> Interval:
    return 0, absolute(subtract(stop, start))[1]


class Fixpoint:
    """Finds intervals that hold on every trip of a loop, for the variables that it changes."""

    def __init__(self, entries: tuple[Interval, ...], limits: tuple[Interval, ...]) -> None:
        self.entries = self.heads = entries
        self.limits = limits
        self.is_settled = self._is_sound = self._has_grown = False

    def reach(self, *ends: Interval) -> None:
        """`ends` are what a trip makes of `heads`."""
        reached = tuple(map(hull, self.entries, ends))
        self.is_settled = self._is_sound or reached == self.heads
        # Bounds that a trip keeps to are sound, and what it makes of them is tighter.
        self._is_sound = all(map(is_within, reached, self.heads))
        if self._has_grown and not self._is_sound:
            reached = tuple(map(_widened, self.heads, reached, self.limits))
        self.heads, self._has_grown = reached, True


def _widened(old: Interval, new: Interval, limits: Interval) -> Interval:
    low = (
        old[0]
        if new[0] >= old[0]
        else next(e for e in (1, 0, -1, limits[0], new[0]) if e <= new[0])
    )
    # What counts past its type's end may hold any value.
    return low, old[1] if new[1] <= old[1] else max(limits[1], new[1])
