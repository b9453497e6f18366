"""What samples may carry beside their values: a meaning, a spacing and a mask.

On a device an Image carries it. On the host a NumPy array does: a HostImage, or a masked array.
"""

import copy
from typing import Any, Literal, NamedTuple

import numpy as np

from windrow._errors import InvalidArgumentError

HostArray = np.ndarray[Any, Any]


class Form(NamedTuple):
    """Everything about an image but its samples."""

    meaning: Literal["picture", "bands", "volume", "masked_array"]
    """A masked array means whatever a bare one of its shape would."""
    spacing: tuple[float, ...] = (1, 1, 1)
    mask: Any = None
    """Not zero at what counts: a flag for each pixel, or for each sample of a masked array."""
    origins: tuple[float, ...] = ()
    """What was taken from each band of float64 to keep its contrast in float32."""

    @property
    def axes(self) -> int:
        """Those that locate a pixel."""
        return 3 if self.meaning == "volume" else 2

    def pixel_mask(self, axes: int | None) -> Any:
        """The mask for pixels along the first `axes`. One masked sample leaves its pixel out."""
        if self.meaning != "masked_array" or self.mask is None or axes is None:
            return self.mask
        return self.mask.all(axis=tuple(range(axes, self.mask.ndim)))


class HostImage(HostArray):
    """A NumPy array that bands() or volume() has given a form.

    Copies and element-wise results keep it. A slice or any other view is a bare array again.
    """

    _form: Form | None = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        bare = np.asarray(array)
        if context is None or context[0].signature or self._form is None:
            return bare[()] if return_scalar else bare
        if bare.shape != self.shape:
            return bare
        form = self._form
        for operand in context[1]:
            other = operand._form if isinstance(operand, HostImage) else None
            if other and other.mask is not None and other.mask is not form.mask:
                form = form._replace(
                    mask=other.mask if form.mask is None else form.mask & other.mask
                )
        if array is self:  # As after +=.
            self._form = form
            return self
        return with_form(bare, form)

    def astype(self, *arguments: Any, **options: Any) -> Any:
        return with_form(np.asarray(self).astype(*arguments, **options), self._form)

    def copy(self, order: Any = "C") -> Any:
        return with_form(np.asarray(self).copy(order), self._form)

    def __copy__(self) -> Any:
        return self.copy()

    def __deepcopy__(self, memo: Any) -> Any:
        return with_form(np.array(self), copy.deepcopy(self._form, memo))

    def __reduce__(self) -> tuple[Any, ...]:
        return with_form, (np.asarray(self), self._form)

    def __repr__(self) -> str:
        if self._form is None:
            return repr(np.asarray(self))
        spacing = f", spacing={self._form.spacing}" if self._form.axes == 3 else ""
        mask = "" if self._form.mask is None else ", mask=..."
        return f"{self._form.meaning}({np.asarray(self)!r}{spacing}{mask})"


def host_form(value: object) -> Form | None:
    """None for anything but a HostImage or a masked array."""
    if type(value) is np.ndarray or not isinstance(value, np.ndarray):
        return None
    if isinstance(value, HostImage):
        return value._form
    if isinstance(value, np.ma.MaskedArray):
        left_out = np.asarray(np.ma.getmask(value))
        has_gaps = left_out.dtype == bool and left_out.any()
        return Form("masked_array", mask=~left_out if has_gaps else None)
    return None


def with_form(samples: HostArray, form: Form | None) -> HostArray:
    """A view of bare samples. A picture's mask makes it a masked array."""
    if form is None or (form.meaning == "picture" and form.mask is None):
        return samples
    if form.meaning in ("bands", "volume"):
        image = samples.view(HostImage)
        image._form = form
        return image
    if form.mask is None:
        return np.ma.MaskedArray(samples)
    left_out = np.broadcast_to(over_samples(~form.mask, samples), samples.shape)
    return np.ma.MaskedArray(samples, left_out.copy())


def over_samples(mask: HostArray, samples: HostArray) -> HostArray:
    """The mask with an axis for the bands, if the samples have one."""
    return mask.reshape(mask.shape + (1,) * (samples.ndim - mask.ndim))


def mask_refused(operation: str, name: str) -> InvalidArgumentError:
    """For an operation that would otherwise ignore one."""
    return InvalidArgumentError(
        f"{operation}: {name} has a mask, and this call cannot leave masked samples out; "
        "give them a value first, as a masked array's filled() does"
    )
