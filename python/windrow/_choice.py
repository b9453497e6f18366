"""The base of the enumerations that mirror C++'s."""

import enum
import functools
from typing import Self, cast

from windrow._errors import InvalidArgumentError, brief


class Choice(enum.StrEnum):
    """Each member equals its name, by which C++ knows it too. A plain string does as well."""

    @classmethod
    def _checked(cls, value: object) -> Self:
        """The member that an argument names."""
        member = _spellings(cls).get(value) if isinstance(value, str) else None
        if member is None:
            names = ", ".join(repr(member.value) for member in cls)
            raise InvalidArgumentError(f"{cls.__name__} must be one of {names}, got {brief(value)}")
        return cast(Self, member)


@functools.cache
def _spellings(choice: type[Choice]) -> dict[str, Choice]:
    members = dict(choice.__members__)
    if "automatic" in members:
        members["auto"] = members["automatic"]  # As the command spells it.
    return members
