"""Stand-ins for scikit-image's functions, which take the same arguments.

from windrow.skimage import slic  # In place of skimage.segmentation.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Sequence
from typing import Unpack

import numpy as np

import windrow as wr
from windrow import _host
from windrow._call import call
from windrow._device import Where
from windrow._errors import InvalidArgumentError, InvalidTypeError, check_magnitude
from windrow._host import HostArray, HostData
from windrow._inputs import MASK, AnyImage, Labels
from windrow._superpixels import SlicOptions
from windrow._wrapped import check_mask_shape, cleared, split

__all__ = ["slic"]

# Without Lab, scikit-image's colours run from 0 to 1. Windrow's run to 255, at two levels to a unit
# of compactness, and a grey level counts in all three channels.
_RGB_COMPACTNESS = 255 / 2
_GREY_COMPACTNESS = _RGB_COMPACTNESS * math.sqrt(3)
# Windrow's Lab stresses chroma, so it needs more compactness for shapes as regular.
_LAB_COMPACTNESS = 1.2
# wr.slic() joins pieces below this share of a cell to their neighbours.
_BUILT_IN_SIZE_FACTOR = 0.5
# A piece of more cells than this has grown by such joins, which scikit-image does not cut either.
_LARGEST_CLUSTER = 3
_MAX_SEGMENTS = 2**63
_MAX_SIGMA = 1000
_SIGMAS_IN_REACH = 4
_LEVELS = 255
# Bands take no more compactness than about this, in levels. Beyond it their contrast is lowered.
_MOST_COMPACTNESS = 256
# From linear sRGB to XYZ over the white of D65.
_TO_XYZ = np.array(
    [[0.4339, 0.3762, 0.1898], [0.2127, 0.7152, 0.0722], [0.0178, 0.1095, 0.8728]], np.float32
)


def _refuse(problem: str) -> InvalidArgumentError:
    return InvalidArgumentError(f"slic: {problem}")


def _per_axis(name: str, value: HostData, axes: int) -> HostArray:
    values = np.asarray(value, float)
    if axes == 2 and values.shape == (3,):
        # In scikit-image's words, which callers filter by.
        message = f"Input image is 2D: {name} number of elements must be 2. The first is ignored."
        warnings.warn(message, FutureWarning, stacklevel=3)
        return values[1:]
    if values.shape != (axes,):
        raise _refuse(f"{name} must have one number for each of the {axes} axes, got {value!r}")
    return values


def _channels_last(samples: HostData, channel_axis: int | None) -> HostArray:
    data = _host.numbers("slic", "image", samples)
    if data.ndim == 2 and channel_axis is not None:
        raise _refuse(
            f"channel_axis={channel_axis} indicates multichannel, but the image's shape is "
            f"{data.shape}; use channel_axis=None for a grey one"
        )
    if data.ndim - (channel_axis is not None) not in (2, 3) or data.size == 0:
        raise _refuse(
            f"image must have two or three axes of pixels, got shape {data.shape} with "
            f"channel_axis={channel_axis}"
        )
    if channel_axis is None:
        return data[..., None]
    if not -data.ndim <= channel_axis < data.ndim:
        raise _refuse(f"channel_axis must be an axis of shape {data.shape}, got {channel_axis}")
    return np.moveaxis(data, channel_axis, -1)


def _visible(image: HostData, mask: HostData | None, channel_axis: int | None) -> HostArray | None:
    """Where neither the mask nor the image's own leaves a pixel out."""
    flags = None if mask is None else np.asarray(MASK("slic", "mask", mask).data)
    _, form = split(image)
    own = None if form is None or form.mask is None else np.asarray(form.mask, bool)
    if own is not None and form and form.meaning == "masked_array" and channel_axis is not None:
        own = np.asarray(own.all(axis=channel_axis))
    both = cleared("slic", "mask", flags, own)
    return None if both is None else _host.flags("slic", "mask", both)


def _narrowed(data: HostArray, visible: HostArray | None) -> HostArray:
    """In a type that pictures have. Only differences count, and those must survive in float32."""
    if data.dtype in _host.PICTURE_TYPES:
        return data
    if data.dtype.itemsize <= 2:
        return data.astype(np.float32)
    first = 0 if visible is None else visible.argmax()
    origin = data[np.unravel_index(first, data.shape[:-1])][0]
    differences = np.empty(data.shape, np.float32)
    with np.errstate(invalid="ignore", over="ignore"):  # What is not finite is refused later.
        np.subtract(data, origin, out=differences, dtype=np.float64, casting="same_kind")
    return differences


def _as_grey_or_rgb(data: HostArray) -> HostArray | None:
    """The same distances in one channel or three. To scikit-image no channel is alpha."""
    channels = data.shape[2]
    if channels == 2:
        return np.concatenate([data, np.full_like(data[..., :1], data[..., 0].flat[0])], axis=2)
    return None if channels > 3 and (data[..., 3:] != data[0, 0, 3:]).any() else data[..., :3]


def _gaussian_of_repeated_edges(pixels: HostArray, sigmas: Sequence[float]) -> HostArray:
    # A spacing gives each axis its own sigma. One of 0.01 reaches no neighbour.
    spacing = [1 / max(sigma, 0.01) for sigma in (0, *sigmas)[-3:]]
    scan = pixels.reshape((1, *pixels.shape)[-4:]).astype(np.float32, copy=False)
    smooth = wr.gaussian(wr.volume(scan, spacing=spacing), device="cpu")
    return np.asarray(smooth).reshape(pixels.shape)


def _gaussian_of_mirrored_copy(pixels: HostArray, sigmas: Sequence[float]) -> HostArray:
    # An axis at a time, or the corners of the margins could be most of the work.
    for axis in np.flatnonzero(sigmas).tolist():
        margins = np.zeros((pixels.ndim, 2), int)
        margins[axis] = margin = math.ceil(_SIGMAS_IN_REACH * sigmas[axis])
        alone = np.diag(sigmas)[axis].tolist()
        smooth = _gaussian_of_repeated_edges(np.pad(pixels, margins, "symmetric"), alone)
        pixels = smooth[(slice(None),) * axis + (slice(margin, -margin),)]
    return pixels


def _gaussian(pixels: HostArray, *sigmas: float) -> HostArray:
    """As SciPy smooths, in float32: mirrored at the border, where gaussian() repeats the edge."""
    margins = [math.ceil(_SIGMAS_IN_REACH * sigma) for sigma in sigmas]
    if any(8 * margin > side for margin, side in zip(margins, pixels.shape, strict=False)):
        return _gaussian_of_mirrored_copy(pixels, sigmas)
    # NumPy copies more slowly than Windrow smooths, so only the borders are mirrored.
    smooth = _gaussian_of_repeated_edges(pixels, sigmas)
    for axis in np.flatnonzero(sigmas):
        margin, before = margins[axis], (slice(None),) * axis
        for border, in_reach in (
            (slice(margin), slice(2 * margin)),
            (slice(-margin, None), slice(-2 * margin, None)),
        ):
            strip = _gaussian_of_mirrored_copy(pixels[*before, in_reach], sigmas)
            smooth[*before, border] = strip[*before, border]
    return smooth


def _smoothed(pixels: HostArray, sigmas: HostArray, is_masked: bool) -> HostArray:
    if is_masked and pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels, nan=0, posinf=0, neginf=0)  # Others have been refused.
    return _gaussian(pixels, *sigmas)


def _lab(rgb: HostArray) -> HostArray:
    """Of sRGB from 0 to 1, which what is masked need not keep to."""
    rgb = np.nan_to_num(rgb).clip(0, 1)
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    xyz = linear @ _TO_XYZ.T
    x, y, z = np.moveaxis(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


def _picture_clusters(
    pixels: HostArray, sigmas: HostArray, options: SlicOptions, connected: bool, device: Where
) -> HostArray:
    unit = _GREY_COMPACTNESS if pixels.shape[2] == 1 else _RGB_COMPACTNESS
    options["compactness"] *= _LAB_COMPACTNESS if options["color_space"] == "lab" else unit
    if sigmas.any():
        options["range"] = wr.value_range(pixels, options["mask"])
        pixels = _smoothed(pixels, sigmas, options["mask"] is not None)
    if connected:
        return wr.slic(pixels, device=device, **options).labels
    steps = wr.SlicSteps(pixels, device=device, **options)
    centers = steps.initial_centers()
    for _ in range(options["iterations"] - 1):
        centers = steps.update(steps.assign(centers), centers)
    return np.asarray(steps.assign(centers))


def _slic_variant(
    image: AnyImage, connected: bool, zero: bool, device: Where, **options: Unpack[SlicOptions]
) -> HostArray:
    labels: HostArray = call(_slic_variant, locals(), native="slic_variant", like=wr.slic)
    return labels


def _on_one_scale(
    data: HostArray, visible: HostArray | None, in_lab: bool
) -> tuple[HostArray, HostArray, float, float]:
    """The channels as scikit-image measures them, the least of each, a span that holds any of them,
    and what a unit of compactness is in theirs."""
    shown = data.reshape(-1, data.shape[-1]) if visible is None else data[visible != 0]
    if shown.size == 0:
        return data, np.zeros(data.shape[-1]), 1, 1
    low, high = float(shown.min()), float(shown.max())
    if not math.isfinite(high - low):
        raise _refuse("samples must be finite outside the mask, got NaN or infinity")
    span = high - low or 1
    if not in_lab:
        return data, np.full(data.shape[-1], low), span, span
    lab = _lab((data.astype(np.float32) - low) / span)
    ranges = np.array(wr.band_ranges(wr.volume(lab, mask=visible), device="cpu"))
    return lab, ranges[:, 0], np.ptp(ranges, axis=1).max(), 1


def _band_clusters(
    data: HostArray,
    sigmas: HostArray,
    spacing: HostArray,
    options: SlicOptions,
    connected: bool,
    zero: bool,
    device: Where,
) -> HostArray:
    mask = options.pop("mask")
    if data.ndim == 3:
        data, sigmas, spacing = data[None], np.r_[0, sigmas], np.r_[spacing[0], spacing]
    visible = None if mask is None else np.reshape(np.asarray(mask), data.shape[:3])
    data, lows, span, unit = _on_one_scale(data, visible, options["color_space"] == "lab")
    span = max(span, options["compactness"] * unit * _LEVELS / _MOST_COMPACTNESS)
    options["compactness"] *= unit * _LEVELS / span
    options["range"] = np.stack([lows, lows + span], axis=1)
    data = _smoothed(data, sigmas, visible is not None) if sigmas.any() else data
    scan = wr.volume(data, spacing=spacing.tolist(), mask=visible)
    return _slic_variant(scan, connected, zero, device, **options)


def _split_large(pieces: wr.Components[HostArray, int], most: int) -> wr.Components[HostArray, int]:
    """Cuts the pieces of more than `most` pixels into parts of so many, in raster order."""
    areas = np.r_[0, wr.region_stats(pieces).area]
    if areas.max() <= most:
        return pieces
    labels = pieces.labels.flatten()
    places = np.flatnonzero((areas > most)[labels])
    places = places[np.argsort(labels[places], kind="stable")]
    owners = labels[places]
    ranks = np.arange(places.size) - np.searchsorted(owners, owners)
    labels[places] = pieces.count + np.cumsum(ranks % most == 0)
    return wr.connected_components(labels.reshape(pieces.labels.shape))


def _absorb_small(labels: Labels, count: int, min_area: int) -> HostArray:
    absorbed: HostArray = call(_absorb_small, locals(), native="absorb_small_regions")
    return absorbed


def _numbered(labels: HostArray, numbers: HostArray) -> HostArray:
    """Each label's number, as int64. Painting it as two words is faster than NumPy's cast."""
    if numbers.size == 0:
        return np.zeros(labels.shape, np.int64)
    words = wr.paint_regions(labels, numbers.astype(np.int64).view(np.uint32).reshape(-1, 2))
    return words.view(np.int64).reshape(labels.shape)


def slic(
    image: HostData,
    n_segments: float = 100,
    compactness: float = 10.0,
    max_num_iter: int = 10,
    sigma: float | Sequence[float] = 0,
    spacing: Sequence[float] | None = None,
    convert2lab: bool | None = None,
    enforce_connectivity: bool = True,
    min_size_factor: float = 0.5,
    max_size_factor: float = 3,
    slic_zero: bool = False,
    start_label: int = 1,
    mask: HostData | None = None,
    *,
    channel_axis: int | None = -1,
    device: Where = None,
) -> HostArray:
    """skimage.segmentation.slic, with like labels but not the same ones.

    Args:
        image: Of any numeric type, with two or three axes and up to 256 channels. Its values are
            stretched from the least to the greatest.
        n_segments: About how many labels to make.
        compactness: Higher gives squarer shapes. Without Lab, colours run from 0 to 1, so try 0.1.
        max_num_iter: Rounds of k-means.
        sigma: Of a Gaussian that smooths the image first: one number, or one for each axis.
        spacing: The distance between pixels along each axis.
        convert2lab: Whether to measure colours in Lab. By default, if there are three channels.
        enforce_connectivity: Whether each label is one connected piece.
        min_size_factor: Pieces below this share of the expected size join a neighbour.
        max_size_factor: Pieces above this share are cut up first.
        slic_zero: Whether each cluster measures colour by the greatest distance within it.
        start_label: The first label, 0 or 1.
        mask: Pixels where it is false get `start_label - 1`.
        channel_axis: The axis of the channels, or None for a grey image.
        device: As elsewhere in Windrow. By default, wherever is faster.

    Returns:
        int64 labels without gaps, of the image's shape less its channels.

    Raises:
        ValueError: For an argument that is wrong. The message names it.
    """
    for name, value in tuple(locals().items()):
        if name not in ("image", "mask", "device"):
            check_magnitude("slic", name, value)
    samples, form = split(image)
    if form and form.meaning == "volume":
        channel_axis = -1 if np.ndim(samples) == 4 else None
        spacing = form.spacing if spacing is None else spacing
    data = _channels_last(samples, channel_axis)
    *shape, channels = data.shape
    if not (spacing is None or isinstance(spacing, Iterable)):
        raise InvalidTypeError(f"slic: spacing must be None or a sequence, got {spacing!r}")
    steps = np.ones(len(shape)) if spacing is None else _per_axis("spacing", spacing, len(shape))
    if not (np.isfinite(steps) & (steps > 0)).all():
        raise _refuse(f"spacing must be positive, got {spacing}")
    sigmas = (
        np.divide(sigma, steps) if np.ndim(sigma) == 0 else _per_axis("sigma", sigma, len(shape))
    )
    in_lab = channels == 3 and (convert2lab is None or convert2lab)
    for holds, problem in (
        (
            all(0 <= each <= _MAX_SIGMA for each in sigmas),
            f"sigma must be from 0 to {_MAX_SIGMA} times the spacing, got {sigma}",
        ),
        (start_label in (0, 1), f"start_label must be 0 or 1, got {start_label}"),
        (n_segments >= 1, f"n_segments must be at least 1, got {n_segments}"),
        (n_segments < _MAX_SEGMENTS, f"n_segments is out of range, got {n_segments}"),
        (0 < compactness < math.inf, f"compactness must be positive, got {compactness}"),
        (1 <= max_num_iter <= 1000, f"max_num_iter must be from 1 to 1000, got {max_num_iter}"),
        (min_size_factor >= 0, f"min_size_factor must not be negative, got {min_size_factor}"),
        (max_size_factor > 0, f"max_size_factor must be positive, got {max_size_factor}"),
        (
            in_lab or not convert2lab or channel_axis is None,
            f"convert2lab needs an RGB image, got {channels} channels",
        ),
    ):
        if not holds:
            raise _refuse(problem)
    visible = _visible(image, mask, channel_axis)
    if visible is not None:
        check_mask_shape("slic", "mask", visible.shape, tuple(shape))
        visible = visible.reshape(shape)
    data = _narrowed(data, visible)

    options: SlicOptions = {
        "count": round(n_segments),
        # There, a distance in the spacing's unit is divided by the side of a cell in pixels.
        "compactness": compactness * math.prod(steps) ** (1 / len(shape)),
        "iterations": max_num_iter,
        "color_space": "lab" if in_lab else "rgb",
        "mask": visible,
    }
    joins = enforce_connectivity and min_size_factor >= _BUILT_IN_SIZE_FACTOR
    is_plain = len(shape) == 2 and steps[0] == steps[1] and not slic_zero
    if is_plain and (picture := _as_grey_or_rgb(data)) is not None:
        labels = _picture_clusters(picture, sigmas, options, joins, device)
    else:
        labels = _band_clusters(data, sigmas, steps, options, joins, slic_zero, device)
    labels = labels.reshape(shape)

    if enforce_connectivity:
        area = labels.size if visible is None else int(np.count_nonzero(visible))
        least, most = (
            int(min(float(factor) * max(area / n_segments, 1), area))
            for factor in (min_size_factor, max_size_factor)
        )
        # Like scikit-image's, these are numbered in the order of their first pixels.
        pieces = wr.connected_components(labels)
        if not joins or max_size_factor < _LARGEST_CLUSTER:
            pieces = _split_large(pieces, max(most, 1))
        labels = _absorb_small(pieces.labels, pieces.count, least)
        numbers = np.arange(1, pieces.count + 1)
    else:
        numbers = np.cumsum(wr.region_stats(labels).area > 0)
    labels = _numbered(labels, numbers).reshape(shape)
    if start_label == 0:
        labels -= 1
    return labels
