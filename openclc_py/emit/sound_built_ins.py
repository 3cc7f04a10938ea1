"""Replaces the built-in functions that LLVM's SPIR-V back end, or PoCL, gets wrong.

In SPIR-V, `any` and `all` are invalid. The rest pass the validator: conversions between integers
and `mad_sat` mistake the sign, `vloada_half3` has the stride of `vload_half3`, and
`async_work_group_copy` gets a 32-bit stride, which drivers cannot link. Intel's driver
saturates NaN to the greatest `uint`.
"""

import re
from typing import NamedTuple

from openclc_py.emit.library import SIGNED_BITS, library
from openclc_py.parser.vocabulary import VECTOR_SIZES

_ONLY_FOR_CPU_DRIVERS = "#if defined(POCL_DEVICE_ADDRESS_BITS) || defined(cl_intel_vec_len_hint)\n"
_OVERLOAD = "static inline __attribute__((overloadable))"
_RANGES = {
    **{name: (-(1 << bits - 1), (1 << bits - 1) - 1) for name, bits in SIGNED_BITS.items()},
    **{f"u{name}": (0, (1 << bits) - 1) for name, bits in SIGNED_BITS.items()},
}
_CONVERSION = re.compile(rf"\b(convert_({'|'.join(_RANGES)})(\d*)(_sat)?(?:_rt[ezpn])?)\b")


class _Conversion(NamedTuple):
    name: str
    target: str
    size: str
    bounds: dict[str, tuple[str, str] | None]
    """For each source type, what a saturating conversion clamps to."""


def with_sound_built_ins(source: str) -> str:
    conversions = _conversions_in(source)
    if re.search(r"\bmad_sat\b", source):
        own = "".join(library("portable").definitions_for("mad_sat()", ["mul_hi"])[1:])
        renamed = f"#define mad_sat oclc_sound_mad_sat\n{own}".replace("OCLC_FN", _OVERLOAD)
        source = renamed + source
    called = set(re.findall(r"\b(any|all|vloada_half3|async_work_group_copy)\s*\(", source))
    if not conversions and not called:
        return source
    folds = {name: operator for name, operator in (("any", "|"), ("all", "&")) if name in called}
    types = {"signed": SIGNED_BITS, "sizes": VECTOR_SIZES}
    return (
        _render("spirv_built_ins.cl.j2", conversions=conversions, folds=folds, **types)
        + "\n"
        + source
    )


def conversions_from_source(source: str) -> str:
    """PoCL 7 drops the sign in widening to an unsigned vector, and Intel saturates NaN wrongly."""
    conversions = [each for each in _conversions_in(source) if each.target.startswith("u")]
    if not conversions:
        return ""
    definitions = _render("conversions.cl.j2", conversions=conversions)
    return f"{_ONLY_FOR_CPU_DRIVERS}{definitions}\n#endif\n"


def _render(template: str, **values: object) -> str:
    """Few kernels need a template, and jinja2 is slow to import."""
    from openclc_py.emit.render import render

    return render(template, **values)


def _conversions_in(source: str) -> list[_Conversion]:
    return [
        _Conversion(
            name, target, size, {each: _bounds(each, target) if sat else None for each in _RANGES}
        )
        for name, target, size, sat in sorted(set(_CONVERSION.findall(source)))
    ]


def _bounds(source: str, target: str) -> tuple[str, str]:
    (low, high), (target_low, target_high) = _RANGES[source], _RANGES[target]
    # C has no literal for the lowest long.
    return f"{max(low, target_low) + 1}L - 1", f"{min(high, target_high)}UL"
