"""Converts a launch's arguments to what its kernel's signature declares, or says why it cannot."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from openclc_py.errors import DeviceError, LaunchError
from openclc_py.runtime import dtypes, table, values
from openclc_py.runtime.arrays import Array, asarray, is_cuda_array, is_pyopencl_array
from openclc_py.runtime.host_arrays import HostArgument, Loan
from openclc_py.runtime.images import Image, Sampler
from openclc_py.runtime.memory import Allocation
from openclc_py.runtime.streams import Stream, chosen_stream, current_stream, recorder_or

_BYTE = np.dtype(np.uint8)
_CUDA_VECTOR = "struct cuda_"
_CLASSES: dict[str, type] = {"local": values.Local, "image": Image, "sampler": Sampler}


class Parameter:
    """One parameter, and the checks that an argument for it must pass."""

    def __init__(
        self, param: table.Param, kernel: table.Kernel, structs: Mapping[str, table.Struct]
    ) -> None:
        self.param = param
        self.structs = structs
        self.label = f"argument '{param.name}' of {kernel.name}"
        self.takes_offsets = bool(kernel.variants[-1].hidden)
        self.is_pointer = param.kind in ("global", "constant")
        self.accepted: set[object] = set()
        """The tags of the arrays that have passed `check_array`."""
        self._latest_form: object = None

    def check_elements(self, dtype: dtypes.DType, shape: tuple[int, ...]) -> None:
        name = self.param.type
        if dtype.hasobject:
            raise TypeError(f"{self.label}: an array of Python objects cannot go to a device")
        if self.param.dimensions not in (-1, len(shape)):
            raise TypeError(
                f"{self.label}: expected {self.param.dimensions} dimensions, not {len(shape)}"
            )
        choices = [
            dtypes.dtype_of(each, self.structs) for each in name.split(" or ") if each != "void"
        ]
        native = dtype if dtype.isnative else dtype.newbyteorder("=")
        if not choices or any(dtypes.has_layout(native, wanted) for wanted in choices):
            return
        expected = f"{name} ({' or '.join(dtypes.describe(wanted.base) for wanted in choices)})"
        if name.startswith(_CUDA_VECTOR):
            choices = [np.dtype((choices[0][0], (len(choices[0].names or ()),)))]
        if choices[0].shape:
            width = self.param.size // choices[0].base.itemsize
            if shape[-1:] == (width,) and any(native == wanted.base for wanted in choices):
                return
            expected += f" with a last axis of {width}"
        found = dtypes.describe(dtype) + (f" of shape {shape}" if choices[0].shape else "")
        raise TypeError(f"{self.label}: expected an array of {expected}, not {found}")

    def check_host_array(self, array: NDArray[Any]) -> None:
        if (form := (array.dtype, array.ndim, array.shape[-1:])) != self._latest_form:
            self.check_elements(array.dtype, array.shape)
            self._latest_form = form

    def check_array(self, array: Array) -> None:
        param, device = self.param, array.device
        self.check_elements(array.dtype, array.shape)
        if array._offset % param.alignment:
            raise ValueError(
                f"{self.label}: a {param.type} must start at a multiple of {param.alignment} bytes"
            )
        if array._offset and not self.takes_offsets:
            raise ValueError(
                f"{self.label}: a kernel from a .spv file takes no slice; pass its copy()"
            )
        if (
            param.kind == "constant"
            and device.kind != "cpu"
            and array._offset + array.nbytes > device.constant_memory
        ):
            raise LaunchError(
                f"{self.label} has {array.nbytes} bytes, and the limit on constant memory is"
                f" {device.constant_memory}; declare it `global const`"
            )


class Conversion:
    """The arguments of one launch, each made into the form that the launcher takes."""

    def __init__(
        self, parameters: Sequence[Parameter], given: dict[int, Any], stream: Stream | None
    ) -> None:
        self.parameters = parameters
        self.arguments = given
        self.loan: Loan | None = None
        self.foreign: list[Any] = []
        self._unpack_structs()
        for position, argument in given.items():
            if parameters[position].is_pointer and not isinstance(argument, Array | np.ndarray):
                self.foreign += [argument] * is_pyopencl_array(argument)
                given[position] = as_array(
                    argument,
                    parameters[position].label,
                    is_written=parameters[position].param.written,
                )
        devices = (each.device for each in given.values() if isinstance(each, Array | Image))
        stream = stream or chosen_stream.get() or next((d.default_stream for d in devices), None)
        self.stream = recorder_or(stream or current_stream())
        on_host: dict[int, HostArgument] = {}
        for position, argument in given.items():
            parameter = parameters[position]
            if parameter.is_pointer and isinstance(argument, np.ndarray):
                parameter.check_host_array(argument)
                param = parameter.param
                on_host[position] = HostArgument(
                    parameter.label, argument, param.written, param.alignment
                )
            elif parameter.param.kind != "value":
                given[position] = self._convert(parameter, argument)
        if on_host:
            self.stream.refuse_if_recording("a NumPy argument")
            self.loan = Loan(self.stream, on_host, takes_offsets=parameters[0].takes_offsets)
            for position, array in self.loan.arrays.items():
                given[position] = self._convert(parameters[position], array)

    def finish(self) -> None:
        """What the arguments' owners are owed once the launch is enqueued."""
        if self.foreign and not self.stream.is_recording:
            from openclc_py.runtime.interop import note_use

            note_use(self.foreign, self.stream)
        if self.loan:
            self.loan.give_back()

    def _unpack_structs(self) -> None:
        found: dict[int, values.Pointers] = {}
        for position, parameter in enumerate(self.parameters):
            if not parameter.param.within:
                continue
            owner, offset = parameter.param.within
            if owner not in found:
                found[owner], holder = {}, self.parameters[owner]
                layout = holder.param.type, holder.param.size, holder.structs
                self.arguments[owner] = values.Packed(
                    values.pack(self.arguments[owner], *layout, holder.label, found[owner])
                )
            if offset not in found[owner]:
                raise TypeError(
                    f"{parameter.label}: a struct with an array is given as a tuple or dict"
                )
            self.arguments[position] = found[owner][offset]

    def _convert(self, parameter: Parameter, argument: Any) -> Any:
        param, device, label = parameter.param, self.stream.device, parameter.label
        if parameter.is_pointer and argument is None and param.dimensions < 0:
            return _null_array(device, parameter)
        expected = _CLASSES.get(param.kind, Array)
        if not isinstance(argument, expected):
            wanted = f"an oc.{expected.__name__}" + " or a NumPy array" * parameter.is_pointer
            raise TypeError(f"{label}: expected {wanted}, not {type(argument).__name__}")
        if isinstance(argument, Array | Image) and argument.device is not device:
            raise DeviceError(f"{label} is on {argument.device}, and the launch is on {device}")
        if isinstance(argument, Image) and argument.type != param.type:
            raise TypeError(f"{label}: expected an {param.type}, not an {argument.type}")
        # A tag tells nothing of an array's size, which only constant memory limits.
        if isinstance(argument, Array) and (
            argument._tag not in parameter.accepted or param.kind == "constant"
        ):
            parameter.check_array(argument)
            parameter.accepted.add(argument._tag)
        return argument


def as_array(foreign: Any, label: str, *, is_written: bool) -> Any:
    """Another library's array as one of ours or NumPy's. Anything else stays as it is."""
    if isinstance(foreign, Array | np.ndarray):
        return foreign
    try:
        if is_cuda_array(foreign):
            from openclc_py.runtime.cuda_interop import from_cuda

            array, is_read_only = from_cuda(foreign)
            if is_read_only and is_written:
                raise ValueError("the kernel may write this array, and it is read-only")
            return array
        if is_pyopencl_array(foreign):
            return asarray(foreign)
        return np.from_dlpack(foreign) if hasattr(foreign, "__dlpack__") else foreign
    except (ValueError, BufferError, RuntimeError) as error:
        raise ValueError(f"{label}: {error}") from None


def _null_array(device: Any, parameter: Parameter) -> Array:
    null = Array(Allocation(device, None, 0), 0, (0,), _BYTE)
    null._tag = None
    parameter.accepted.add(None)
    return null
