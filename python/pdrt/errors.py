"""An exception for each status of the C API. Each is also the built-in one that fits it."""

from typing import ClassVar


class Error(Exception):
    """Any failure that pdrt reports. `status` is its name in C."""

    status: ClassVar[str]

    def __str__(self) -> str:
        # KeyError would quote the message, and with it the lines that point at a column.
        return Exception.__str__(self)


class InvalidArgumentError(Error, ValueError):
    """A bad value or setting, or a vector of another device."""

    status = "PDRT_INVALID_ARGUMENT"


class OutOfRangeError(Error, IndexError, OverflowError):
    """An index, a range or a number does not fit."""

    status = "PDRT_OUT_OF_RANGE"


class TypeMismatchError(Error, TypeError):
    """Element types do not suit the operation."""

    status = "PDRT_TYPE_MISMATCH"


class ShapeMismatchError(Error, ValueError):
    """Sizes or shapes do not suit the operation."""

    status = "PDRT_SHAPE_MISMATCH"


class ParseError(Error, SyntaxError):
    """Text does not parse."""

    status = "PDRT_SYNTAX_ERROR"


class NotFoundError(Error, KeyError):
    """There is no such variable, name or backend."""

    status = "PDRT_NOT_FOUND"


class AlreadyExistsError(Error, ValueError):
    """The name is taken."""

    status = "PDRT_ALREADY_EXISTS"


class OutOfMemoryError(Error, MemoryError):
    """A device, or its limit, has no room."""

    status = "PDRT_OUT_OF_MEMORY"


class OutOfHostMemoryError(Error, MemoryError):
    """There is no room for pdrt's own bookkeeping, or for a thread."""

    status = "PDRT_OUT_OF_HOST_MEMORY"


class LimitExceededError(Error, ValueError):
    """The input passes a documented limit of size or nesting."""

    status = "PDRT_LIMIT_EXCEEDED"


class UnsupportedError(Error, NotImplementedError):
    """The backend lacks the feature or the type."""

    status = "PDRT_UNSUPPORTED"


class NotInstalledError(Error, RuntimeError):
    """A plugin's file is missing."""

    status = "PDRT_NOT_INSTALLED"


class BadPluginError(Error, RuntimeError):
    """A plugin is damaged or has another major version."""

    status = "PDRT_BAD_PLUGIN"


class NoDriverError(Error, RuntimeError):
    """The vendor's driver is missing or too old."""

    status = "PDRT_NO_DRIVER"


class NoDeviceError(Error, RuntimeError):
    """The backend has no such device."""

    status = "PDRT_NO_DEVICE"


class DeviceError(Error, RuntimeError):
    """The device or its driver failed."""

    status = "PDRT_DEVICE_ERROR"


class DeadlockError(Error, RuntimeError):
    """The wait could never end."""

    status = "PDRT_DEADLOCK"


class FileError(Error, OSError):
    """A file could not be read or written."""

    status = "PDRT_IO_ERROR"


class InternalError(Error, RuntimeError):
    """One of pdrt's own checks failed."""

    status = "PDRT_INTERNAL_ERROR"


BY_STATUS = {kind.status: kind for kind in Error.__subclasses__()}
