"""A public function's annotations say how each of its arguments reaches C++.

| annotation                | what crosses                                |
| ------------------------- | ------------------------------------------- |
| `Annotated[T, converter]` | `converter(operation, name, value)`         |
| `SomeChoice` (or `str`)   | the member's name                           |
| either of those, or None  | None, if that is given                      |
| anything else             | the value, which C++ reads as its own type  |

So an option is written once, in the signature, and a body hands over `locals()`. Modules keep their
annotations as text, so that help() shows `Pixels` and not all that it stands for.
"""

import functools
import inspect
from collections.abc import Callable, Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, TypeAlias, Union, get_args, get_origin

from windrow._choice import Choice

Converter: TypeAlias = Callable[[str, str, Any], Any]
"""Takes the operation and the argument's name, for its errors, and then the value."""


class Several(dict[str, Any]):
    """What a converter gives for an argument that C++ takes in parts, each under its own name."""


def _converter_of(annotation: Any) -> tuple[Converter | None, bool]:
    """And whether None passes it by."""
    if get_origin(annotation) in (Union, UnionType):
        kinds = get_args(annotation)
        return _converter_of(kinds[0])[0], NoneType in kinds
    if isinstance(annotation, type) and issubclass(annotation, Choice):
        return lambda operation, name, value: annotation._checked(value), False
    return get_args(annotation)[1] if get_origin(annotation) is Annotated else None, False


class _Signature(NamedTuple):
    converters: dict[str, tuple[Converter | None, bool]]
    shared: str | None
    """The name of `**options`, which is annotated as `Unpack[a TypedDict]`."""
    shared_names: tuple[str, ...]


@functools.cache
def _signature_of(function: Callable[..., Any]) -> _Signature:
    converters: dict[str, tuple[Converter | None, bool]] = {}
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            (options,) = get_args(parameter.annotation)
            return _Signature(converters, name, tuple(options.__annotations__))
        if parameter.annotation is not parameter.empty:  # Not `self`.
            converters[name] = _converter_of(parameter.annotation)
    return _Signature(converters, None, ())


def native_arguments(
    operation: str, function: Any, values: Mapping[str, Any], like: Any = None
) -> dict[str, Any]:
    """The arguments of `function`, converted, in its order. `values` is its `locals()`.

    Those that it takes as `**options` have the defaults and conversions of the function `like`.
    """
    converters, shared, shared_names = _signature_of(function)
    if shared:
        if unknown := values[shared].keys() - shared_names:
            raise TypeError(f"{operation}() got an unexpected keyword argument {min(unknown)!r}")
        theirs = _signature_of(like).converters
        converters = converters | {name: theirs[name] for name in shared_names}
        values = {**like.__kwdefaults__, **values, **values[shared]}
    arguments: dict[str, Any] = {}
    for name, (convert, optional) in converters.items():
        value = values[name]
        if convert is None or (optional and value is None):
            arguments[name] = value
        elif type(value := convert(operation, name, value)) is Several:
            arguments |= value
        else:
            arguments[name] = value
    return arguments
