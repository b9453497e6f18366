"""Turns what a caller has in host memory into what the library takes, copying only if it must.

Each reader takes the operation and the argument's name, for its errors, and then the value.
"""

import sys
from typing import Annotated, Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from windrow._errors import InvalidArgumentError, InvalidTypeError, wrong_type
from windrow._forms import HostArray as HostArray
from windrow._forms import host_form, mask_refused, over_samples


class Tensor(Protocol):
    """Anything that offers its memory through DLPack."""

    def __dlpack__(self) -> Any: ...


HostData: TypeAlias = ArrayLike | Tensor


class DType:
    """The element types under their C++ names. Each is NumPy's dtype, so either spelling works."""

    u8 = np.dtype(np.uint8)
    u16 = np.dtype(np.uint16)
    u32 = np.dtype(np.uint32)
    i32 = np.dtype(np.int32)
    f16 = np.dtype(np.float16)
    f32 = np.dtype(np.float32)
    i8 = np.dtype(np.int8)
    i16 = np.dtype(np.int16)


DTYPES: dict[str, np.dtype[Any]] = {
    name: dtype for name, dtype in vars(DType).items() if isinstance(dtype, np.dtype)
}
"""By the names that C++ knows them by."""

_HELD = "uint8, uint16, uint32, int32, float16 or float32"
PICTURE_TYPES = frozenset((DType.u8, DType.u16, DType.f32))
ELEMENT_TYPES = frozenset(DTYPES.values()) - {DType.i8, DType.i16}
"""What a bare array keeps. Narrow signed integers become int32, unless they are an image's."""
# Float32 holds samples this many times as large as their range to a millionth of it.
_MAX_OFFSET = 16
# Where a picture's offset is so many times its contrast, float32 has 2,048 steps left for that.
_LOSSY_OFFSET = 4096
SAMPLES_GLANCED_AT = 1000
_NAMES: dict[object, str] = {dtype: name for name, dtype in DTYPES.items()}
_INDIRECT_MODES = frozenset(("P", "PA", "CMYK", "YCbCr", "HSV", "LAB", "RGBa", "RGBX"))


def dtype_name(operation: str, name: str, dtype: DTypeLike) -> str:
    """The name that C++ knows an element type by."""
    try:
        # The C++ names come first: to NumPy, "u8" is eight bytes.
        known = DTYPES.get(dtype, dtype) if isinstance(dtype, str) else dtype
        return _NAMES[np.dtype(known)]
    except (KeyError, TypeError, ValueError):
        raise wrong_type(operation, name, f"{_HELD}, or int8 or int16", dtype) from None


ElementType: TypeAlias = Annotated[DTypeLike, dtype_name]


def is_list_of_arrays(value: object) -> bool:
    """Judged by the first item, so that a long list of numbers is not read twice."""
    return isinstance(value, list | tuple) and bool(value) and isinstance(value[0], np.ndarray)


def array(operation: str, name: str, value: Any) -> HostArray:
    """Booleans or numbers in any layout, sharing the value's memory where it has any."""
    if type(value) is np.ndarray and value.dtype.isnative:
        return value
    for part in value if is_list_of_arrays(value) else (value,):
        if (form := host_form(part)) and form.mask is not None:
            raise mask_refused(operation, name)
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        data = np.asarray(value)
    else:
        try:
            data = np.from_dlpack(value)
        except (BufferError, RuntimeError, TypeError) as error:
            raise InvalidTypeError(
                f"{operation}: {name} must be a tensor in CPU memory that NumPy can read: {error}"
            ) from error
    if data.dtype.kind in "OSU" and not isinstance(value, np.ndarray):
        raise wrong_type(operation, name, "an array", value)
    return data if data.dtype.isnative else data.astype(data.dtype.newbyteorder("="))


def colors(value: Any) -> Any:
    """A Pillow image as RGB, if NumPy would see palette indices, inks or the like. Else `value`."""
    pillow = sys.modules.get("PIL.Image")
    if pillow and isinstance(value, pillow.Image) and value.mode in _INDIRECT_MODES:
        return value.convert("RGBA" if value.has_transparency_data else "RGB")
    return value


def _zeros_and_ones(data: HostArray) -> HostArray:
    """Booleans as uint8. To NumPy any byte but 0 is True, and Pillow stores 255."""
    stored = dense(data).view(DType.u8)
    return stored if stored.max(initial=0) <= 1 else np.minimum(stored, 1, out=stored.copy())


def _refuse(operation: str, name: str, accepted: str, data: HostArray) -> InvalidTypeError:
    return InvalidTypeError(f"{operation}: {name} must hold {accepted}, got {data.dtype}")


def dense(data: HostArray) -> HostArray:
    """In C order and aligned."""
    flags = data.flags
    return data if flags.c_contiguous and flags.aligned else data.copy(order="C")


def _narrowed(
    operation: str, name: str, data: HostArray, choices: tuple[np.dtype[Any], ...]
) -> HostArray:
    """Integers as the first of the types that holds them all."""
    least, greatest = (int(data.min()), int(data.max())) if data.size else (0, 0)
    for dtype in choices:
        if np.iinfo(dtype).min <= least and greatest <= np.iinfo(dtype).max:
            return data.astype(dtype, order="C")
    raise InvalidArgumentError(
        f"{operation}: {name} must fit {' or '.join(map(str, choices))}, "
        f"got {data.dtype} from {least} to {greatest}"
    )


def elements(operation: str, name: str, value: object) -> HostArray:
    """An array whose values must not change, so that float64 is refused."""
    data = array(operation, name, value)
    if data.dtype in ELEMENT_TYPES:
        return dense(data)
    kind = data.dtype.kind
    if kind == "b":
        return _zeros_and_ones(data)
    if kind in "iu":
        return _narrowed(
            operation, name, data, (DType.i32, DType.u32) if kind == "i" else (DType.u32,)
        )
    if kind == "f" and not hasattr(value, "dtype"):
        return data.astype(DType.f32)  # Python's own floats have no width that the caller chose.
    raise _refuse(operation, name, f"{_HELD} (or bool, or other integers that fit)", data)


def measurements(operation: str, name: str, value: object) -> HostArray:
    """The same, but wider floats are rounded to float32."""
    data = array(operation, name, value)
    if data.dtype.kind == "f" and data.itemsize > DType.f32.itemsize:
        return data.astype(DType.f32, order="C")
    return elements(operation, name, data)


def numbers(operation: str, name: str, value: object) -> HostArray:
    """Booleans, integers or floats, as they are."""
    data = array(operation, name, value)
    if data.dtype.kind not in "biuf":
        raise _refuse(operation, name, "booleans or numbers", data)
    return data


def _origins(operation: str, name: str, data: HostArray, mask: HostArray | None) -> HostArray:
    """For each band, along the last axis: its least sample if that is a large offset, or else 0."""
    counted = np.isfinite(data)
    if mask is not None:
        counted &= over_samples(mask, data)
    all_count = counted.all()
    origins = np.zeros(data.shape[-1])
    for band in range(len(origins)):
        where = True if all_count else counted[..., band]
        low = float(data[..., band].min(initial=np.inf, where=where))
        high = float(data[..., band].max(initial=-np.inf, where=where))
        if low > high:
            continue
        if abs(low) / _MAX_OFFSET > high - low:
            origins[band] = low
        if max(high - origins[band], origins[band] - low) > float(np.finfo(DType.f32).max):
            raise InvalidArgumentError(
                f"{operation}: {name} must span what float32 can, got {low} to {high}"
            )
    return origins


def loses_contrast(samples: HostArray) -> bool:
    """Whether float64 would, as float32."""

    def is_narrow(values: HostArray) -> bool:
        values = values[np.isfinite(values)]
        return values.size > 0 and abs(values[0]) >= _LOSSY_OFFSET * np.ptp(values)

    step = samples.size // SAMPLES_GLANCED_AT + 1
    return (
        is_narrow(samples.flat[::step])
        and is_narrow(samples)
        and bool(np.nanmin(samples) < np.nanmax(samples))
    )


def band_samples(
    operation: str,
    name: str,
    data: HostArray,
    axes: int,
    mask: HostArray | None = None,
    has_alpha: bool = False,
) -> tuple[HostArray, tuple[float, ...]]:
    """Numbers in a type that bands have, and what was taken from each band, if anything."""
    if data.dtype.kind != "f":
        fits = data.dtype in _NAMES
        return dense(data) if fits else elements(operation, name, data), ()
    if data.itemsize <= DType.f32.itemsize:
        return dense(data.astype(DType.f32, copy=False)), ()
    origins = _origins(operation, name, data if data.ndim > axes else data[..., None], mask)
    if has_alpha:
        origins[-1] = 0
    differences = np.empty(data.shape, DType.f32)
    with np.errstate(over="ignore"):  # Only what is masked can overflow.
        np.subtract(
            data, origins if data.ndim > axes else origins[0], out=differences, casting="same_kind"
        )
    return differences, tuple(origins.tolist()) if origins.any() else ()


def flags(operation: str, name: str, value: object) -> HostArray:
    """Flags or a mask: whatever is not zero is set."""
    data = numbers(operation, name, value)
    if data.dtype not in (DType.u8, DType.u32):
        data = data.astype(bool, copy=False).view(DType.u8)
    return dense(data)


def labels(operation: str, name: str, value: object) -> HostArray:
    """Labels or offsets, as uint32."""
    data = array(operation, name, value)
    if data.dtype == DType.u32:
        return dense(data)
    if data.dtype.kind not in "biu":
        raise _refuse(operation, name, "integers", data)
    return _narrowed(operation, name, data, (DType.u32,))


def _sample_typed(operation: str, name: str, data: HostArray) -> HostArray:
    if data.dtype in PICTURE_TYPES:
        return data
    if data.dtype.kind == "f":
        return data.astype(DType.f32, order="C")
    if data.dtype.kind == "b":
        return data * np.uint8(255)
    raise _refuse(operation, name, "uint8, uint16, floats from 0 to 1, or bool", data)


def samples(operation: str, name: str, value: object) -> HostArray:
    """A stack of images."""
    if isinstance(value, list | tuple):
        value = [colors(image) for image in value]
    return dense(_sample_typed(operation, name, array(operation, name, value)))


def dense_rows(data: HostArray) -> HostArray:
    """Rows may lie apart or upside down, as in a crop or a flip, but each is dense."""
    if data.flags.c_contiguous:
        return dense(data)
    first = data[0]
    fits = first.flags.c_contiguous and data.flags.aligned and abs(data.strides[0]) >= first.nbytes
    return data if fits else data.copy(order="C")


def check_picture_shape(
    operation: str, name: str, shape: tuple[int, ...], advice: str = ""
) -> None:
    """Refuses what cannot be one picture."""
    if 0 in shape or not (len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)):
        raise InvalidArgumentError(
            f"{operation}: {name} must have shape (height, width), or (height, width, channels) "
            f"with 1 to 4 channels, and at least one pixel, got {shape}{advice}"
        )


def is_plain_picture(value: object) -> bool:
    """Whether C++ takes it as it is. Most pictures are, and so skip the other checks."""
    return (
        type(value) is np.ndarray
        and value.dtype in PICTURE_TYPES
        and (value.ndim == 2 or (value.ndim == 3 and value.shape[2] <= 4))
        and value.size > 0
        and (flags := value.flags).c_contiguous
        and flags.aligned
    )


def pixels(operation: str, name: str, value: object) -> HostArray:
    """One image."""
    data = array(operation, name, colors(value))
    check_picture_shape(operation, name, data.shape)
    return dense_rows(_sample_typed(operation, name, data))
