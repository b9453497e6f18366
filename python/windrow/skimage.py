"""Stand-ins for scikit-image's functions, which take the same arguments.

from windrow.skimage import slic  # In place of skimage.segmentation.
"""

import math
from collections.abc import Sequence

import numpy as np

import windrow as wr
from windrow import _host
from windrow._call import call
from windrow._device import Where
from windrow._errors import InvalidArgumentError, check_magnitude
from windrow._host import HostArray, HostData
from windrow._inputs import MASK, Labels
from windrow._superpixels import SlicOptions
from windrow._wrapped import cleared, split

__all__ = ["slic"]

# Without Lab, scikit-image's colours run from 0 to 1. Windrow's run to 255, at two levels to a unit
# of compactness, and a grey level counts in all three channels.
_RGB_COMPACTNESS = 255 / 2
_GREY_COMPACTNESS = _RGB_COMPACTNESS * math.sqrt(3)
# Windrow's Lab stresses chroma, so it needs more compactness for shapes as regular.
_LAB_COMPACTNESS = 1.2
# wr.slic() joins pieces below this share of a cell to their neighbours.
_BUILT_IN_SIZE_FACTOR = 0.5
_MAX_SEGMENTS = 2**63
_MAX_SIGMA = 1000
_SIGMAS_IN_REACH = 4


def _refuse(problem: str) -> InvalidArgumentError:
    return InvalidArgumentError(f"slic: {problem}")


def _per_axis(name: str, value: HostData) -> tuple[float, float]:
    values = np.asarray(value, float)
    if values.shape != (2,):
        raise _refuse(f"{name} must have one number for each of the two axes, got {value!r}")
    return float(values[0]), float(values[1])


def _channels_last(image: HostData, channel_axis: int | None) -> HostArray:
    samples, form = split(image)
    if form and form.meaning == "volume":
        raise _refuse("image must be a 2-D picture, not a volume")
    data = _host.array("slic", "image", samples)
    if data.ndim == 2 and channel_axis is not None:
        raise _refuse(
            f"channel_axis={channel_axis} means a colour image, but its shape is {data.shape}; "
            "use channel_axis=None for a grey one"
        )
    if data.ndim != (2 if channel_axis is None else 3) or data.size == 0:
        raise _refuse(
            f"image must be a 2-D picture, not a volume, got shape {data.shape} with "
            f"channel_axis={channel_axis}"
        )
    if channel_axis is not None and not -3 <= channel_axis < 3:
        raise _refuse(f"channel_axis must be from -3 to 2, got {channel_axis}")
    data = data[..., None] if channel_axis is None else np.moveaxis(data, channel_axis, -1)
    if data.dtype.kind in "iu" and data.dtype not in (np.uint8, np.uint16):
        # Only differences count, and those of large integers would not survive in float32.
        data = (data.astype(np.float64) - data.min()).astype(np.float32)
    return data


def _as_grey_or_rgb(data: HostArray) -> HostArray:
    """The same distances in one channel or three. To scikit-image no channel is alpha."""
    channels = data.shape[2]
    if channels == 2:
        return np.concatenate([data, np.full_like(data[..., :1], data[..., 0].flat[0])], axis=2)
    if channels > 3 and (data[..., 3:] != data[0, 0, 3:]).any():
        raise _refuse(f"image must have at most 3 channels that vary, got shape {data.shape}")
    return data[..., :3]


def _absorb_small(labels: Labels, count: int, min_area: int) -> HostArray:
    absorbed: HostArray = call(_absorb_small, locals(), native="absorb_small_regions")
    return absorbed


def _gaussian(pixels: HostArray, sigma_y: float, sigma_x: float) -> HostArray:
    """As SciPy smooths, in float32: mirrored at the border, where gaussian() repeats the edge."""
    height, width, _ = pixels.shape
    above, beside = (math.ceil(_SIGMAS_IN_REACH * sigma) for sigma in (sigma_y, sigma_x))
    if above * beside > height * width:  # The margin's corners would be most of the work.
        return _gaussian(_gaussian(pixels, sigma_y, 0), 0, sigma_x)
    padded = np.pad(pixels, ((above, above), (beside, beside), (0, 0)), "symmetric")
    # A spacing gives each axis its own sigma. One of 0.01 reaches no neighbour.
    spacing = [1 / max(sigma, 0.01) for sigma in (0, sigma_y, sigma_x)]
    smooth = wr.gaussian(wr.volume(padded[None].astype(np.float32), spacing=spacing), device="cpu")
    return np.asarray(smooth)[0, above : above + height, beside : beside + width]


def _visible(image: HostData, mask: HostData | None, channel_axis: int | None) -> HostArray | None:
    """Where neither the mask nor the image's own leaves a pixel out."""
    flags = None if mask is None else np.asarray(MASK("slic", "mask", mask).data)
    _, form = split(image)
    own = None if form is None or form.mask is None else np.asarray(form.mask, bool)
    if own is not None and own.ndim == 3:
        own = np.asarray(own.all(axis=channel_axis))
    both = cleared("slic", "mask", flags, own)
    return None if both is None else _host.flags("slic", "mask", both)


def _assignment(steps: wr.SlicSteps, rounds: int) -> HostArray:
    centers = steps.initial_centers()
    for _ in range(rounds - 1):
        centers = steps.update(steps.assign(centers), centers)
    return np.asarray(steps.assign(centers))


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
    """skimage.segmentation.slic for 2-D grey and colour images: like labels, but not the same ones.

    Args:
        image: Of any numeric type. Its values are stretched from the least to the greatest.
        n_segments: About how many labels to make.
        compactness: Higher gives squarer shapes. Without Lab, colours run from 0 to 1, so try 0.1.
        max_num_iter: Rounds of k-means.
        sigma: Of a Gaussian that smooths the image first: one number, or one for each axis.
        spacing: The distance between pixels along each axis. The two must be equal.
        convert2lab: Whether to measure colours in Lab. By default, if there are three channels.
        enforce_connectivity: Whether each label is one connected piece.
        min_size_factor: Pieces below this share of the expected size join a neighbour.
        max_size_factor: Only the default is supported.
        slic_zero: Not supported.
        start_label: The first label, 0 or 1.
        mask: Pixels where it is false get `start_label - 1`.
        channel_axis: The axis of the channels, or None for a grey image.
        device: As elsewhere in Windrow. By default, wherever is faster.

    Returns:
        int64 labels of shape (height, width).

    Raises:
        ValueError: For an argument that is wrong or not supported. The message names it.
    """
    for name, value in tuple(locals().items()):
        if name not in ("image", "mask", "device"):
            check_magnitude("slic", name, value)
    data = _channels_last(image, channel_axis)
    steps = (1.0, 1.0) if spacing is None else _per_axis("spacing", spacing)
    sigmas = _per_axis("sigma", np.full(2, sigma) / steps if np.ndim(sigma) == 0 else sigma)
    in_lab = data.shape[2] == 3 and (convert2lab is None or convert2lab)
    for holds, problem in (
        (not slic_zero, "slic_zero is not supported; windrow.superpixels() adapts to texture"),
        (max_size_factor == 3, f"max_size_factor must keep its default, got {max_size_factor}"),
        (steps[0] == steps[1] > 0, f"spacing must be equal and positive, got {spacing}"),
        (
            all(0 <= each <= _MAX_SIGMA for each in sigmas),
            f"sigma must be from 0 to {_MAX_SIGMA} times the spacing, got {sigma}",
        ),
        (start_label in (0, 1), f"start_label must be 0 or 1, got {start_label}"),
        (n_segments >= 1, f"n_segments must be at least 1, got {n_segments}"),
        (n_segments < _MAX_SEGMENTS, f"n_segments is out of range, got {n_segments}"),
        (compactness > 0, f"compactness must be positive, got {compactness}"),
        (1 <= max_num_iter <= 1000, f"max_num_iter must be from 1 to 1000, got {max_num_iter}"),
        (min_size_factor >= 0, f"min_size_factor must not be negative, got {min_size_factor}"),
        (
            in_lab or not convert2lab or channel_axis is None,
            f"convert2lab needs an RGB image, got {data.shape[2]} channels",
        ),
    ):
        if not holds:
            raise _refuse(problem)

    pixels = _host.pixels("slic", "image", _as_grey_or_rgb(data))
    visible = _visible(image, mask, channel_axis)
    unit = _GREY_COMPACTNESS if pixels.shape[2] == 1 else _RGB_COMPACTNESS
    options: SlicOptions = {
        "count": round(n_segments),
        "compactness": compactness * steps[0] * (_LAB_COMPACTNESS if in_lab else unit),
        "iterations": max_num_iter,
        "color_space": "lab" if in_lab else "rgb",
        "mask": visible,
    }
    if any(sigmas):
        options["range"] = wr.value_range(pixels, visible)
        if visible is not None and pixels.dtype.kind == "f":
            pixels = np.nan_to_num(pixels, nan=0, posinf=0, neginf=0)  # These are masked.
        pixels = _gaussian(pixels, *sigmas)

    if enforce_connectivity and min_size_factor >= _BUILT_IN_SIZE_FACTOR:
        clusters = wr.slic(pixels, device=device, **options).labels
    else:
        clusters = _assignment(wr.SlicSteps(pixels, device=device, **options), max_num_iter)
    if enforce_connectivity:
        # Like scikit-image's, these are numbered in the order of their first pixels.
        pieces = wr.connected_components(clusters)
        area = clusters.size if visible is None else int(np.count_nonzero(visible))
        min_size = int(min(float(min_size_factor) * area / n_segments, area))
        clusters = _absorb_small(pieces.labels, pieces.count, min_size)
    return np.add(clusters, start_label - 1, dtype=np.int64)
