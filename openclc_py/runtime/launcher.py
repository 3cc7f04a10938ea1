"""The one launch path: plans a launch on its device, converts its arguments, and enqueues it."""

import math
import struct
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from openclc_py.errors import DeviceError, LaunchError
from openclc_py.runtime import demands, faults, lifetime, profile, table, values
from openclc_py.runtime.arguments import Conversion, Parameter
from openclc_py.runtime.arrays import Array
from openclc_py.runtime.backends.interface import Program, Refused
from openclc_py.runtime.cuda_interop import quick_views
from openclc_py.runtime.devices import Device
from openclc_py.runtime.properties import KernelLimits
from openclc_py.runtime.shapes import Config, spelled
from openclc_py.runtime.specialise import is_direct, launcher_source, planner_source
from openclc_py.runtime.steps import LateStep, Plan, Step, are_parts_apart, facts_of
from openclc_py.runtime.streams import chosen_stream, current_stream, recorder_or
from openclc_py.runtime.variables import make_storage

Bound = Callable[..., None]
_UNBUILDABLE: Any = object()


class Programs:
    """A module's programs and storages, each made on a device when that first needs it."""

    def __init__(self, whole: table.Table) -> None:
        self.table = whole
        self.has_storages = False
        """Whether any has been made, on any device."""

    def built(self, variant: table.Variant, device: Device) -> Program:
        index, built = variant.program, device.made_for(self)
        if index not in built:
            kernels = {
                each.entry: kernel
                for kernel in self.table.kernels
                for each in kernel.variants
                if each.program == index
            }
            built.setdefault(index, device.driver_api.build(self.table.programs[index], kernels))
        program: Program = built[index]
        return program

    def storage(self, type_name: str, device: Device) -> Array:
        made = device.made_for(self)
        if type_name not in made:
            described = next(each for each in self.table.storages if each.type == type_name)
            made.setdefault(type_name, make_storage(described, device))
            self.has_storages = True
        array: Array = made[type_name]
        return array


class Launcher:
    def __init__(
        self, kernel: table.Kernel, structs: Mapping[str, table.Struct], programs: Programs
    ) -> None:
        self.kernel = kernel
        self.programs = programs
        faults.note_sender(kernel)
        self.parameters = [Parameter(param, kernel, structs) for param in kernel.params]
        self.passed = kernel.passed_positions
        self.is_direct = is_direct(kernel)
        self.lone_local = next(
            (
                p.name
                for p in kernel.params
                if p.kind == "local" and p not in kernel.passed and not p.is_implied
            ),
            "",
        )
        scope: dict[str, Any] = {
            "_oc_Unready": (AttributeError, TypeError, OverflowError, struct.error),
            "_oc_type": type,
            "_oc_int": int,
            "_oc_min": min,
            "_oc_max": max,
            "_oc_least": demands.least_sizes(kernel),
            "_oc_refuse": partial(demands.refuse, kernel),
            "_oc_open_mailbox": faults.open_mailbox,
            "_oc_in_parts": partial(are_parts_apart, kernel),
            "_oc_Refused": Refused,
            "_oc_chosen": chosen_stream.get,
            "_oc_current_stream": current_stream,
            "_oc_recorder_or": recorder_or,
            "_oc_convert": self._convert,
            "_oc_make_plan": self._make_plan,
            "_oc_build": self._build,
            "_oc_check_local": self._check_local,
            "_oc_storage": programs.storage,
            "_oc_refused": self._refused,
        }
        for position, parameter in enumerate(self.parameters):
            param = parameter.param
            scope[f"_oc_accepted{position}"] = parameter.accepted
            if param.kind == "value":
                scope[f"_oc_plain{position}"] = values.plain_packer(param.type)
                scope[f"_oc_pack{position}"] = values.make_packer(
                    param.type, param.size, structs, parameter.label
                )
        source = launcher_source(kernel) + planner_source(kernel)
        exec(compile(source, f"<launch of {kernel.name}>", "exec"), scope)
        self._bind: Callable[[Config], Bound] = scope["_oc_bind"]
        self._options = scope["_oc_options"]

    def bind(self, config: Config) -> Bound:
        bound = self._bind(config)
        # Python's own message for a wrong argument count then names the kernel.
        bound.__name__ = bound.__qualname__ = self.kernel.name
        return bound

    def limits(self, device: Device) -> KernelLimits:
        """Of the last variant that the device can run, which has no guard on the launch."""
        options = self._options(*facts_of(Config(self.kernel, 1, 1), device))
        index = max((i for i, option in enumerate(options) if option), default=0)
        limits: KernelLimits = self.built_kernel(index, device).limits
        return limits._replace(max_block=min(limits.max_block, self.kernel.max_block or 1 << 31))

    def built_kernel(self, index: int, device: Device) -> Any:
        kernels, variant = device.made_for(self), self.kernel.variants[index]
        if index not in kernels:
            lifetime.refuse_after_fork()
            try:
                program = self.programs.built(variant, device)
            except DeviceError as error:
                raise DeviceError(f"kernel {self.kernel.name}: {error}") from None
            built = program.kernel(self.kernel, variant)
            lifetime.driver_objects.add(built)
            kernels.setdefault(index, profile.traced(built, self.kernel.name, variant.name))
        return kernels[index]

    def _convert(self, config: Config, launch: Bound, *given: Any) -> None:
        # Other libraries' arrays are as common as ours, and then nothing else needs converting.
        if self.is_direct and (views := quick_views(given)):
            return launch(*views)
        conversion = Conversion(
            self.parameters, dict(zip(self.passed, given, strict=True)), config.stream
        )
        launch(*(argument for _, argument in sorted(conversion.arguments.items())))
        return conversion.finish()

    def _make_plan(self, config: Config, device: Device) -> Plan:
        plan: Plan = [None] * len(self.kernel.variants)
        if device.is_adopted:
            # Plans must not keep alive every context that the program has made.
            config.plans = {d: p for d, p in [*config.plans.items()] if not d.is_adopted}
        config.plans[device] = self._fill(plan, config, device) if all(config.size) else plan
        return plan

    def _fill(self, plan: Plan, config: Config, device: Device) -> Plan:
        config.check(self.kernel, device)
        if self.lone_local and not config.local_bytes:
            needed = f"local {self.lone_local} needs its size, as in kernel[grid, block, bytes]"
            raise LaunchError(f"kernel {self.kernel.name}: {needed}")
        facts, kernels = facts_of(config, device), device.made_for(self)
        for index, option in enumerate(self._options(*facts)):
            variant = self.kernel.variants[index]
            # A variant with a block of its own counts work-items from zero.
            if (
                not option
                or (variant.block and config.offset)
                or kernels.get(index) is _UNBUILDABLE
            ):
                continue
            make = LateStep if callable(option) else Step
            plan[index] = step = make(index, device, config, facts, option)
            if isinstance(step, Step) and not step.fits_device and not variant.block:
                raise LaunchError(
                    f"kernel {self.kernel.name}: NVIDIA's GPUs take less than 2^31 blocks along x,"
                    " work-items along y and z, and as an offset"
                )
        return plan

    def _build(self, plan: Plan, step: Step) -> None:
        lifetime.refuse_after_fork()
        try:
            step.kernel = self.built_kernel(step.index, step.device)
            # A launch of another shape may have found that out since this plan was made.
            if step.kernel is not _UNBUILDABLE:
                self._check_local(step, 0)
        except (DeviceError, LaunchError):
            # Whatever stops an optimized variant, the kernel as written may still run.
            if not any(plan[step.index + 1 :]):
                raise
            step.kernel = step.device.made_for(self)[step.index] = _UNBUILDABLE
        if step.kernel is _UNBUILDABLE:
            plan[step.index] = None
        else:
            step.enqueue = step.kernel.bind(step.geometry, step.hidden)

    def _check_local(self, step: Step, dynamic_bytes: int) -> None:
        needed, device = dynamic_bytes + step.kernel.limits.local_bytes, step.device
        if needed > device.local_memory:
            limit = f"the limit on {device.name} is {device.local_memory}"
            raise LaunchError(
                f"kernel {self.kernel.name}: it needs {needed} bytes of local memory, and {limit}"
            )

    def _refused(self, plan: Plan, step: Step, error: Exception) -> None:
        if any(plan[step.index + 1 :]):
            plan[step.index] = None
            return
        block, most, cause = step.geometry.block or (), step.kernel.limits.max_block, str(error)
        if ("WORK_GROUP_SIZE" in cause or "OUT_OF_RESOURCES" in cause) and math.prod(block) > most:
            limit = f"for this kernel, the limit on {step.device.name} is {most} work-items"
            cause = f"a block of {spelled(block)} is too large: {limit}"
        raise LaunchError(f"kernel {self.kernel.name}: {cause}") from None
