"""The base of the enumerations that mirror C++'s."""

import enum
import functools
from typing import Self

from windrow._errors import InvalidArgumentError


class Choice(enum.StrEnum):
    """Members stand in C++'s order, and each equals its name: a plain string does as well."""

    @classmethod
    def _position(cls, value: str) -> int:
        """The number that C++ knows a member by."""
        position = _positions(cls).get(value) if isinstance(value, str) else None
        if position is None:
            names = ", ".join(repr(member.value) for member in cls)
            raise InvalidArgumentError(f"{cls.__name__} must be one of {names}, got {value!r}")
        return position

    @classmethod
    def _at(cls, position: int) -> Self:
        return tuple(cls)[position]


@functools.cache
def _positions(choice: type[Choice]) -> dict[str, int]:
    positions = {member.value: position for position, member in enumerate(choice)}
    if "automatic" in positions:
        positions["auto"] = positions["automatic"]  # As the command spells it.
    return positions
