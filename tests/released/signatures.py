"""Lists the Python package's public names. As a program, it prints those that no release has."""

import dataclasses
import enum
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import windrow
import windrow.dask
import windrow.skimage

# Users never make these themselves.
OPAQUE = {"Array", "DType", "Device", "DispatchSize", "Error", "Image"}
PROTOCOLS = {"__array__", "__bool__", "__dlpack__", "__dlpack_device__", "__float__"}
PROTOCOLS |= {"__geo_interface__", "__getitem__", "__int__", "__len__"}


@dataclasses.dataclass(frozen=True)
class Source:
    """Stands for a default, and is shown as Python source."""

    text: str

    def __repr__(self) -> str:
        return self.text


def signature_of(function: Callable[..., Any]) -> str:
    """Without annotations. A member of an enumeration is shown as the string that it equals."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        default = parameter.default
        if default is not parameter.empty:
            plain = default.value if isinstance(default, enum.StrEnum) else default
            default = Source(getattr(plain, "__name__", None) or repr(plain))
        if parameter.name != "self" and not parameter.name.startswith("_"):
            parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    return str(inspect.Signature(parameters))


def members_of(kind: type) -> Iterator[tuple[str, str]]:
    if issubclass(kind, enum.Enum):
        yield from ((member, "") for member in kind.__members__)
        return
    own = [base for base in kind.__mro__ if base.__module__.startswith("windrow")]
    names = {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}
    for name in sorted(names):
        value = getattr(kind, name, None)
        if name in PROTOCOLS:
            yield name, ""
        elif not name.startswith("_"):
            is_method = inspect.isfunction(value) or inspect.ismethod(value)
            yield name, signature_of(value) if is_method else ""


def public_names() -> Iterator[tuple[str, str]]:
    """Each with its signature, or with an empty string if it is not called."""
    for module in (windrow, windrow.dask, windrow.skimage):
        for member in module.__all__:
            name, value = f"{module.__name__}.{member}", getattr(module, member)
            is_called = callable(value) and not isinstance(value, enum.EnumType)
            yield name, signature_of(value) if is_called and member not in OPAQUE else ""
            if inspect.isclass(value):
                yield from ((f"{name}.{part}", signature) for part, signature in members_of(value))


def released_lines() -> list[str]:
    """Those of every release. Each has a file of what it added, or gave more arguments."""
    files = sorted(Path(__file__).parent.glob("python-*.txt"))
    return [line for file in files for line in file.read_text().splitlines()]


def unreleased_lines() -> list[str]:
    released = set(released_lines())
    return [line for line in map("".join, public_names()) if line not in released]


if __name__ == "__main__":
    print(*unreleased_lines(), sep="\n")
