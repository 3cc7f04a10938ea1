"""Adds SPIR-V and PTX to a table's programs. One that gets neither runs from its sources."""

import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from openclc_py.emit.ptx import Unsupported, compile_ptx
from openclc_py.emit.ptx_entries import for_both_drivers
from openclc_py.emit.spirv import spirv_of
from openclc_py.options import Options
from openclc_py.runtime.installation import has_cuda_extra
from openclc_py.runtime.table import Kernel, Table
from openclc_py.transform.entry import ELSEWHERE, ON_CPU, ON_GPU, ON_NVIDIA, ON_POCL, WIDTH_HINT


def add_binaries(table: Table, options: Options, scratch: str) -> Table:
    entries: dict[int, dict[str, Kernel]] = defaultdict(dict)
    for kernel in table.kernels:
        for variant in kernel.variants:
            entries[variant.program][variant.entry] = kernel

    # Starting clang takes longer than compiling a kernel, so its variants are compiled together.
    def joined(indices: tuple[int, ...]) -> str:
        first, *others = (table.programs[index].sources for index in indices)
        new = (text for other in others for text in other if text not in first)
        return "".join([*first, *dict.fromkeys(new)])

    def spirv(indices: tuple[int, ...]) -> list[bytes]:
        source, groups = joined(indices), [set(entries[index]) for index in indices]
        return spirv_of(source, groups, options, scratch)

    def ptx(indices: tuple[int, ...]) -> list[bytes]:
        kernels = {entry: kernel for index in indices for entry, kernel in entries[index].items()}
        flags = table.programs[indices[0]].options
        try:
            whole = compile_ptx(joined(indices), flags, kernels, options.architecture)
        except Unsupported:
            # The fault may be one variant's.
            return [b"".join(ptx((index,))) for index in indices] if len(indices) > 1 else []
        return [for_both_drivers(whole, entries[index]).encode() for index in indices]

    jobs: list[tuple[str, tuple[int, ...], Future[list[bytes]]]] = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        if has_cuda_extra():
            jobs += [
                ("ptx", each, pool.submit(ptx, each))
                for each in _groups(table, {ELSEWHERE, ON_CPU})
            ]
        jobs += [
            ("spirv", each, pool.submit(spirv, each))
            for each in _groups(table, {ON_NVIDIA, ON_GPU, ON_POCL})
        ]
    programs = list(table.programs)
    for form, indices, job in jobs:
        for index, binary in zip(indices, job.result(), strict=False):
            programs[index] = programs[index]._replace(**{form: binary})  # type: ignore[arg-type]
    return table._replace(programs=tuple(programs))


def _groups(table: Table, unwanted_guards: set[str]) -> Iterator[tuple[int, ...]]:
    """The programs of each kernel."""
    groups = (
        tuple(
            dict.fromkeys(
                v.program
                for v in kernel.variants
                if unwanted_guards.isdisjoint(v.guards)
                and WIDTH_HINT not in table.programs[v.program].sources[-1]
            )
        )
        for kernel in table.kernels
    )
    return filter(None, dict.fromkeys(groups))
