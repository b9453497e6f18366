"""Exceptions. The native module raises them through the functions at the end."""

import enum
import reprlib
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


class ErrorCode(enum.StrEnum):
    """Why a call failed. Later releases may add codes."""

    invalid_argument = enum.auto()
    unsupported = enum.auto()
    limit_exceeded = enum.auto()
    no_adapter = enum.auto()
    shader = enum.auto()
    out_of_memory = enum.auto()
    device_lost = enum.auto()
    io = enum.auto()
    model = enum.auto()
    internal = enum.auto()


class Error(RuntimeError):
    """What Windrow raises. `code` says why.

    A bad argument is a ValueError as well, and one of the wrong type also a TypeError. Running out
    of memory is a MemoryError as well.
    """

    def __init__(self, message: str, code: ErrorCode = ErrorCode.invalid_argument) -> None:
        super().__init__(message)
        self.code = ErrorCode(code)


class InvalidArgumentError(Error, ValueError):
    """An input or option is wrong."""


class InvalidTypeError(InvalidArgumentError, TypeError):
    """An input or option has the wrong type, or its elements do."""


class OutOfMemoryError(Error, MemoryError):
    """A device refused an allocation."""


_CLASSES: dict[ErrorCode, type[Error]] = {
    ErrorCode.invalid_argument: InvalidArgumentError,
    ErrorCode.out_of_memory: OutOfMemoryError,
}


def from_native(name: str, message: bytes) -> Error:
    """The exception for a C++ error. A driver's message need not be UTF-8."""
    code = ErrorCode(name)
    return _CLASSES.get(code, Error)(message.decode(errors="replace"), code)


def native_code(error: BaseException) -> ErrorCode | None:
    """An error's code, or None if the error is not Windrow's."""
    return error.code if isinstance(error, Error) else None


class _Brief(reprlib.Repr):
    def repr_int(self, number: int, level: int) -> str:
        """Python refuses to write out an integer of thousands of digits."""
        if number.bit_length() <= 128:
            return repr(number)
        return f"{'-' if number < 0 else ''}2^{number.bit_length() - 1} or so"


brief = _Brief().repr
"""A value for a message, cut short if it is long."""


def wrong_type(operation: str, name: str, accepted: str, value: object) -> Error:
    """The exception for an argument that is not what `accepted` describes."""
    given = "None" if value is None else f"{type(value).__name__} {brief(value)}"
    return InvalidTypeError(f"{operation}: {name} must be {accepted}, got {given}")


def out_of_range(operation: str, name: str, value: object) -> Error:
    """The exception for a number that is infinite, or more than its type in C++ can hold."""
    return InvalidArgumentError(f"{operation}: {name} is out of range, got {brief(value)}")


def check_magnitude(operation: str, name: str, value: Any) -> None:
    """Refuses numbers that are infinite, or too large for a float. For Python's own arithmetic."""
    try:
        too_large = bool(np.isinf(np.asarray(value, float)).any())
    except OverflowError:
        too_large = True
    except (TypeError, ValueError):
        raise wrong_type(operation, name, "numeric", value) from None
    if too_large:
        raise out_of_range(operation, name, value)


def expect(operation: str, name: str, value: object, kind: type[T]) -> T:
    """The value, which must be an instance of one of Windrow's classes."""
    if not isinstance(value, kind):
        raise wrong_type(operation, name, f"a windrow.{kind.__name__}", value)
    return value
