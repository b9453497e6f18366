"""Element-wise operators.

Arrays have one type and one shape, which the result shares. A number, or an array of shape (1,),
stands for every element. The result has the spacing of a volume among them, and all their masks.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Any, Protocol, overload

import numpy as np

from windrow import _core
from windrow._array import Array
from windrow._call import call, gives, run_native
from windrow._device import Where
from windrow._errors import InvalidArgumentError, out_of_range, wrong_type
from windrow._forms import Form
from windrow._host import ElementType, HostArray, HostData
from windrow._inputs import FLAGS, OPERAND, Data, Elements
from windrow._signature import native_arguments
from windrow._wrapped import cleared, joined, origin_refused, split

_OPERAND_NAMES = ("a", "b", "c")
_COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")


def _unwrapped(operation: str, operands: Sequence[Any]) -> tuple[list[Any], Form | None]:
    """Bare operands, and the form of their result."""
    parts = [split(operand) for operand in operands]
    bare = [samples for samples, _ in parts]
    forms = [form for _, form in parts if form]
    if not forms:
        return bare, None
    lead = next((form for form in forms if form.meaning != "masked_array"), forms[0])
    mask = None
    for form in forms:
        if form.origins:
            bare = _less_origin(operation, bare, form.origins)
        if form.meaning == lead.meaning == "volume" and form.spacing != lead.spacing:
            raise InvalidArgumentError(
                f"{operation}: volumes must have one spacing, got {lead.spacing} and {form.spacing}"
            )
        axes = None if lead.meaning == "masked_array" else lead.axes
        mask = cleared(operation, "each mask", mask, form.pixel_mask(axes))
    return bare, lead._replace(mask=mask, origins=())


def _less_origin(operation: str, operands: list[Any], origins: tuple[float, ...]) -> list[Any]:
    """Samples that are held as differences from one origin can still be compared with a number."""
    if operation not in _COMPARISONS or len({*origins}) > 1 or not any(map(np.isscalar, operands)):
        raise origin_refused(operation, "an operand")
    return [float(x) - origins[0] if np.isscalar(x) else x for x in operands]  # type: ignore[arg-type]


def _compares_float64(name: str, operands: Sequence[object]) -> bool:
    """No device can, and float32 would merge values that differ, so NumPy does."""
    if name not in _COMPARISONS:
        return False
    arrays = [x for x in operands if isinstance(x, np.ndarray)]
    if not arrays or any(
        x.dtype.type is not np.float64 or x.shape != arrays[0].shape for x in arrays
    ):
        return False
    return len(operands) == 2 and all(isinstance(x, np.ndarray | Real) for x in operands)


def _operand(operation: str, name: str, value: object) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise out_of_range(operation, name, value)
    return value if isinstance(value, int | float) else OPERAND(operation, name, value)


def _apply(name: str, operands: Iterable[object], device: Where) -> Any:
    arguments = dict(zip(_OPERAND_NAMES, operands, strict=False), name=name)
    return run_native("elementwise", device, arguments, name)


def elementwise(name: str, operands: Sequence[Data], *, device: Where = None) -> Array | HostArray:
    """Applies an operator by name: a built-in one other than cast(), or a registered one."""
    if not isinstance(operands, Sequence):
        raise wrong_type("elementwise", "operands", "a list of arrays and numbers", operands)
    if len(operands) > len(_OPERAND_NAMES):
        raise InvalidArgumentError(
            f"{name}: an operator takes 1 to 3 operands, got {len(operands)}"
        )
    bare, form = _unwrapped(name, operands)
    if _compares_float64(name, bare):
        values = np.asarray(getattr(np, name)(*bare)).view(np.uint8)
    else:
        values = _apply(name, map(functools.partial(_operand, name), _OPERAND_NAMES, bare), device)
    result: Array | HostArray = joined(name, values, form)
    return result


def register_operator(
    name: str,
    wgsl: str,
    *,
    operands: int = 1,
    gives_flags: bool = False,
    cpu: Callable[[float, float, float], float] | None = None,
) -> None:
    """Adds an operator for elementwise(), or replaces one that was registered before.

    `wgsl` is an expression in `a`, `b` and `c` of type `T`, such as "a * b + T(1)", or a bool if it
    `gives_flags`. A CPU device cannot run it, and calls `cpu(a, b, c)` for each element instead, at
    Python's speed.
    """
    if not (cpu is None or callable(cpu)):
        raise wrong_type("register_operator", "cpu", "a function or None", cpu)
    arguments = native_arguments("register_operator", register_operator, locals())
    arguments["cpu"] = cpu and (lambda a, b, c: float(cpu(a, b, c)))
    _core.register_operator(**arguments)


@gives(Array, HostArray)
def select(flags: Data, a: Data, b: Data, *, device: Where = None) -> Any:
    """`a` where the flag is not zero, and `b` elsewhere."""
    (flags, a, b), form = _unwrapped("select", (flags, a, b))
    # C++ has the flags for its first operand.
    operands = (
        FLAGS("select", "flags", flags),
        _operand("select", "a", a),
        _operand("select", "b", b),
    )
    return joined("select", _apply("select", operands, device), form)


@gives(Array, HostArray)
def cast(values: Elements, dtype: ElementType, *, device: Where = None) -> Any:
    """Converts each element. Integers wrap; floats round toward zero, and saturate."""
    (values,), form = _unwrapped("cast", (values,))
    return joined("cast", call(cast, locals()), form)


class Unary(Protocol):
    """An operator of one operand."""

    @overload
    def __call__(self, a: Array, *, device: Where = None) -> Array: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, a: HostData, *, device: Where = None) -> HostArray: ...


class Binary(Protocol):
    """An operator of two operands. The first array among them says where the result is."""

    @overload
    def __call__(self, a: Array, b: Data, *, device: Where = None) -> Array: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, a: float, b: Array, *, device: Where = None) -> Array: ...
    @overload
    def __call__(self, a: HostData, b: Data, *, device: Where = None) -> HostArray: ...


def _named(function: Callable[..., object], name: str, doc: str) -> Any:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


def _unary(name: str, doc: str) -> Any:
    def operator(a: Data, *, device: Where = None) -> Array | HostArray:
        return elementwise(name, (a,), device=device)

    return _named(operator, name, doc)


def _binary(name: str, doc: str) -> Any:
    def operator(a: Data, b: Data, *, device: Where = None) -> Array | HostArray:
        return elementwise(name, (a, b), device=device)

    return _named(operator, name, doc)


add: Binary = _binary("add", "a + b. Integers wrap.")
subtract: Binary = _binary("subtract", "a - b. Integers wrap.")
multiply: Binary = _binary("multiply", "a * b. Integers wrap.")
divide: Binary = _binary("divide", "a / b, for floats.")
floor_divide: Binary = _binary("floor_divide", "a // b, for integers. A `b` of zero gives 0.")
remainder: Binary = _binary("remainder", "a % b, for integers. A `b` of zero gives 0.")
minimum: Binary = _binary("minimum", "The lesser of each pair.")
maximum: Binary = _binary("maximum", "The greater of each pair.")
power: Binary = _binary("power", "a ** b, for floats. A negative `a` needs a whole `b`.")
bitwise_and: Binary = _binary("bitwise_and", "a & b, for integers and flags.")
bitwise_or: Binary = _binary("bitwise_or", "a | b, for integers and flags.")
bitwise_xor: Binary = _binary("bitwise_xor", "a ^ b, for integers and flags.")
equal: Binary = _binary("equal", "a == b, as uint8 flags of 0 and 1.")
not_equal: Binary = _binary("not_equal", "a != b, as uint8 flags of 0 and 1.")
less: Binary = _binary("less", "a < b, as uint8 flags of 0 and 1.")
less_equal: Binary = _binary("less_equal", "a <= b, as uint8 flags of 0 and 1.")
greater: Binary = _binary("greater", "a > b, as uint8 flags of 0 and 1.")
greater_equal: Binary = _binary("greater_equal", "a >= b, as uint8 flags of 0 and 1.")

negative: Unary = _unary("negative", "-a. Integers wrap.")
abs: Unary = _unary("abs", "The magnitude of each element.")
floor: Unary = _unary("floor", "Rounds floats down.")
ceil: Unary = _unary("ceil", "Rounds floats up.")
round: Unary = _unary("round", "Rounds floats to nearest, and halves to even.")
sqrt: Unary = _unary("sqrt", "The square root of floats.")
exp: Unary = _unary("exp", "e ** a, for floats.")
log: Unary = _unary("log", "The natural logarithm of floats.")
sin: Unary = _unary("sin", "The sine of floats, in radians.")
cos: Unary = _unary("cos", "The cosine of floats, in radians.")
tanh: Unary = _unary("tanh", "The hyperbolic tangent of floats.")
