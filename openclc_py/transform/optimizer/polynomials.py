"""Polynomials with integer coefficients, over atoms that are named by strings."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

Monomial = tuple[str, ...]


@dataclass(frozen=True)
class Poly:
    terms: tuple[tuple[Monomial, int], ...] = ()

    @staticmethod
    def of(value: int | str) -> "Poly":
        return _summed([((value,), 1) if isinstance(value, str) else ((), value)])

    def __add__(self, other: "Poly") -> "Poly":
        return _summed([*self.terms, *other.terms])

    def __neg__(self) -> "Poly":
        return _summed((monomial, -factor) for monomial, factor in self.terms)

    def __sub__(self, other: "Poly") -> "Poly":
        return self + -other

    def __mul__(self, other: "Poly") -> "Poly":
        return _summed((a + b, m * n) for a, m in self.terms for b, n in other.terms)

    @property
    def atoms(self) -> set[str]:
        return {atom for monomial, _ in self.terms for atom in monomial}

    @property
    def constant(self) -> int | None:
        return None if self.atoms else sum(factor for _, factor in self.terms)

    @property
    def is_modest(self) -> bool:
        """Whether it is small enough to work with, and to evaluate in 64 bits."""
        return len(self.terms) <= 64 and all(
            len(monomial) <= 8 and abs(factor) < 1 << 46 for monomial, factor in self.terms
        )

    @property
    def is_simple(self) -> bool:
        """Whether it is a number or an atom."""
        return not self.atoms or self == Poly.of(min(self.atoms))

    def divided(self, divisor: "Poly") -> tuple["Poly", "Poly"]:
        """The quotient and the remainder, term by term. `divisor` has one term."""
        ((atoms, size),) = divisor.terms
        quotient = _summed(
            (tuple((Counter(monomial) - Counter(atoms)).elements()), factor // size)
            for monomial, factor in self.terms
            if Counter(atoms) <= Counter(monomial) and abs(factor) >= abs(size)
        )
        return quotient, self - quotient * divisor

    def coefficient(self, atom: str) -> "Poly":
        """It still has the atom if that has a higher power here."""
        return self.divided(Poly.of(atom))[0]

    def substituted(self, atom: str, value: "Poly") -> "Poly":
        quotient, rest = self.divided(Poly.of(atom))
        return rest + quotient.substituted(atom, value) * value if quotient.terms else self

    def mapped(self, value_of: Callable[[str], "Poly"]) -> "Poly":
        """With every atom replaced at once."""
        products = (math.prod(map(value_of, atoms), start=Poly.of(n)) for atoms, n in self.terms)
        return sum(products, ZERO)

    def __str__(self) -> str:
        """As a launch expression, which has no unary minus."""
        text = ""
        for monomial, factor in sorted(self.terms, key=lambda term: term[1] < 0):
            factors = [*monomial, *[str(abs(factor))] * (abs(factor) != 1 or not monomial)]
            sign = f"{text or 0} - " if factor < 0 else text and f"{text} + "
            text = sign + " * ".join(factors)
        return f"({text})" if " " in text else text or "0"


def _summed(terms: Iterable[tuple[Monomial, int]]) -> Poly:
    sums: dict[Monomial, int] = {}
    for monomial, factor in terms:
        key = tuple(sorted(monomial))
        sums[key] = sums.get(key, 0) + factor
    return Poly(tuple(sorted(term for term in sums.items() if term[1])))


ZERO, ONE = Poly(), Poly.of(1)
