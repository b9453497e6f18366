"""Keeps the contrast of host data that is to be segmented, or says that it is lost."""

import warnings
from typing import Annotated, Any, TypeAlias

import numpy as np

from windrow._host import SAMPLES_GLANCED_AT, loses_contrast
from windrow._inputs import Data, Input, measured_image
from windrow._wrapped import split

# With less of a band's range than this, its samples have 8 levels, and edges are lost.
_SLIVER = 1 / 32
# Fewer values than this may well be classes or a drawing.
_VALUES_OF_A_MEASUREMENT = 32


def _segmented_image(operation: str, name: str, value: Any) -> Input:
    """A picture of float64 keeps its colours as float32, unless that would lose its contrast."""
    samples, form = split(value)
    is_masked = form and form.meaning == "masked_array"
    if is_masked and samples.dtype.type is np.float64 and not loses_contrast(value.compressed()):
        value = value.astype(np.float32)
    return measured_image(operation, name, value)


SegmentedImage: TypeAlias = Annotated[Data, _segmented_image]


def warn_of_nodata(
    operation: str, image: object, mask: object, range: object, stacklevel: int = 3
) -> None:
    """If a glance shows that one value, such as -9999, takes up nearly all of a band's range."""
    if mask is not None or range is not None or not isinstance(image, np.ndarray):
        return
    samples, form = split(image)
    axes = form.axes if form else 2
    if samples.dtype.kind not in "iuf" or samples.itemsize == 1 or (form and form.mask is not None):
        return
    shape = samples.shape[:axes]
    places = np.linspace(0, np.prod(shape) - 1, SAMPLES_GLANCED_AT).astype(np.intp)
    glanced = samples[np.unravel_index(places, shape)].reshape(places.size, -1)
    if not (form and form.meaning != "masked_array") and glanced.shape[1] in (2, 4):
        return  # Alpha may hide it.
    for band in glanced.T:
        values = np.unique(band).astype(float)
        if values.size < _VALUES_OF_A_MEASUREMENT:
            continue
        for lone, rest in ((values[0], values[1:]), (values[-1], values[:-1])):
            if rest[-1] - rest[0] < _SLIVER * (values[-1] - values[0]):
                warnings.warn(
                    f"{operation}: samples of {lone:g} lie so far from the others, about "
                    f"{rest[0]:g} to {rest[-1]:g}, that their edges are lost; mask them if they "
                    "stand for no data, or give a range",
                    RuntimeWarning,
                    stacklevel=stacklevel,
                )
                return
