"""The exceptions that users catch."""


class Error(Exception):
    """The base of every error that openclc raises."""


class CompileError(Error):
    """A source could not be compiled. The message quotes each line at fault."""


class DeviceError(Error):
    """No device works, or the device cannot do what was asked."""


class LaunchError(Error):
    """A launch was refused. Nothing ran."""


class KernelError(Error):
    """A kernel failed on the device. The attributes are those of one work-item that did."""

    kernel: str
    filename: str
    lineno: int
    work_item: tuple[int, int, int]
    """Its global id."""
    index: int | None
    """Of an access that was out of bounds."""
