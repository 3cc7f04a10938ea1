"""The stages that every front end shares, from checked OpenCL C to a kernel table.

A Python kernel's first launch waits for these imports, so they include neither clang nor jinja2.
"""

from typing import TYPE_CHECKING, NamedTuple

from openclc_py import tuning
from openclc_py.diagnostics import Diagnostic
from openclc_py.emit.programs import make_table
from openclc_py.inputs import suffix_of
from openclc_py.model import Interface
from openclc_py.options import Options
from openclc_py.parser.device_side import DeviceSide, select_device_side
from openclc_py.parser.positions import placing
from openclc_py.parser.source import Source
from openclc_py.parser.tokens import Preprocessed
from openclc_py.parser.tree import build_tree
from openclc_py.runtime.table import Kernel, Table
from openclc_py.transform.variants import Plan, plan_kernels

if TYPE_CHECKING:
    from openclc_py.parser.cuda.lowering import Lowered
    from openclc_py.parser.python.c_kernels import Translation


class Unit(NamedTuple):
    """One file's compiled device code. Its programs have no SPIR-V or PTX yet."""

    source: Source
    side: DeviceSide
    interface: Interface
    table: Table
    plans: list[Plan]
    files: list[str]
    warnings: list[Diagnostic]
    lowered: "Lowered | None" = None
    """Of a CUDA file."""
    system_files: frozenset[str] = frozenset()

    @property
    def kernels(self) -> dict[str, Kernel]:
        """The table's, which have the user's names, by their names in the OpenCL C."""
        return dict(zip((plan.kernel.name for plan in self.plans), self.table.kernels, strict=True))

    @property
    def is_exact(self) -> bool:
        """Whether it is CUDA or Python, which divide exactly and have names of their own."""
        return self.source.is_cuda or suffix_of(self.source.path) == ".py"


def planned(
    source: Source, side: DeviceSide, interface: Interface, options: Options, *, is_cuda: bool
) -> tuple[Table, list[Plan], list[Diagnostic]]:
    """Also gives any notices about the tuning file."""
    build_tree(side, is_cpp=options.has_cpp_kernels)
    path = tuning.path_for(source.path)
    is_tuned = source.on_disk and options.level != "0" and not (options.trial or options.check)
    tuned, notices = tuning.read_choices(path) if is_tuned else ([], [])
    plans = plan_kernels(side, interface, options, tuned, is_cuda=is_cuda)
    current = {(plan.fingerprint, entry.name) for plan in plans for entry in plan.entries}
    stale = {each.kernel for each in tuned if (each.fingerprint, each.variant) not in current}
    # Python kernels share a file, and are compiled one by one.
    stale &= {*interface.signatures}
    notices += [tuning.notice(f"{name} in {path}", "it is out of date") for name in sorted(stale)]
    table = make_table(plans, side, options, is_cuda=is_cuda)
    for kernel in table.kernels:
        declared = interface.signatures[kernel.name]
        analysed = declared.kernel._replace(needs_block=kernel.needs_block)
        interface.signatures[kernel.name] = declared._replace(kernel=analysed)
    return table, plans, notices


def compile_python_kernels(source: Source, translation: "Translation", options: Options) -> Unit:
    """The front end knows the signatures, and leaves clang nothing to find fault with."""
    interface, options = translation.interface, options._replace(cl_std="CL1.2")
    with placing(source):
        side = select_device_side(Preprocessed(translation.text).tokens, cpp_host=False)
        table, plans, notices = planned(source, side, interface, options, is_cuda=True)
    return Unit(source, side, interface, translation.with_users_names(table), plans, [], notices)
