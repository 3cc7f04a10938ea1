"""Adds to the signatures of the lowered kernels what only their CUDA says."""

from openclc_py.model import Interface
from openclc_py.parser.cuda.lowering import Lowered
from openclc_py.parser.cuda.scope import DYNAMIC_SHARED
from openclc_py.runtime.table import Table

_MOST_THREADS = 1024


def describe_kernels(interface: Interface, lowered: Lowered) -> None:
    implied = {DYNAMIC_SHARED, *(storage.name for storage in lowered.storages)}
    for instance in lowered.instances:
        signature = interface.signatures[instance.device_name]
        params = [
            param._replace(
                is_implied=param.name in implied,
                type="bool" if param.name in instance.bool_pointers else param.type,
            )
            for param in signature.kernel.params
        ]
        kernel = signature.kernel._replace(
            params=tuple(params),
            launch_bounds=instance.launch_bounds,
            max_block=min((*instance.launch_bounds[:1], _MOST_THREADS)),
            follows_pointers=instance.follows_pointers,
        )
        interface.signatures[instance.device_name] = signature._replace(kernel=kernel)
    for name in implied:
        interface.aliases.pop(name, None)
    for name in [each for each in interface.aliases if each.startswith("cuda_")]:
        interface.aliases[name.removeprefix("cuda_")] = interface.aliases.pop(name)
    interface.variables.update({each.member: f"struct {each.storage}" for each in lowered.symbols})
    interface.constants.update(lowered.constants)


def with_users_names(table: Table, lowered: Lowered) -> Table:
    names = {instance.device_name: instance.name for instance in lowered.instances}
    kernels = [kernel._replace(name=names[kernel.name]) for kernel in table.kernels]
    return table._replace(kernels=tuple(kernels), storages=lowered.storages)
