"""Label maps against segmentations that people drew.

count         distinct labels
recall        the share of true boundary pixels with a boundary of ours within 2 pixels on each axis
ue            undersegmentation error (Neubert and Protzel 2012), the only one where less is better
asa           achievable segmentation accuracy (Liu et al. 2011)
compactness   4 pi area / perimeter^2, weighted by area (Schick et al. 2012); a square scores pi / 4
disconnected  labels that lie in more than one 4-connected piece

Compare methods at equal counts only. Ragged outlines raise recall, so read compactness with it.
"""

from pathlib import Path
from typing import TypeAlias

import numpy as np
import skimage.measure
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from scorers.table import Scores, mean_of

Labels: TypeAlias = NDArray[np.integer]

RECALL_REACH = 2


def _consecutive(labels: Labels) -> Labels:
    return np.searchsorted(np.unique(labels), labels)


def _outline(labels: Labels) -> NDArray[np.bool_]:
    """The pixels whose label changes to the right or below."""
    right = np.diff(labels, axis=1, append=labels[:, -1:])
    below = np.diff(labels, axis=0, append=labels[-1:])
    return (right != 0) | (below != 0)


def _compactness(labels: Labels) -> float:
    area = np.bincount(labels.ravel())
    # A side that two pixels of one region share is on nobody's perimeter.
    perimeter = 4 * area
    for first, second in (labels[:, :-1], labels[:, 1:]), (labels[:-1], labels[1:]):
        perimeter -= 2 * np.bincount(first[first == second], minlength=area.size)
    return float(4 * np.pi * np.sum((area / perimeter) ** 2) / labels.size)


def _disconnected(labels: Labels) -> int:
    pieces = skimage.measure.label(labels, background=-1, connectivity=1)
    first_pixels = np.unique(pieces, return_index=True)[1]
    return int(np.sum(np.bincount(labels.ravel()[first_pixels]) > 1))


def _against(labels: Labels, found: NDArray[np.bool_], truth: Labels) -> Scores:
    objects = truth.max() + 1
    pairs = (labels * objects + truth).ravel()
    shared = np.bincount(pairs, minlength=(labels.max() + 1) * objects).reshape(-1, objects)
    rest = shared.sum(axis=1, keepdims=True) - shared
    wanted = _outline(truth)
    return {
        "recall": float(found[wanted].mean()) if wanted.any() else 1.0,
        "ue": float(np.minimum(shared, rest).sum() / labels.size),
        "asa": float(shared.max(axis=1).sum() / labels.size),
    }


def score(labels: Labels, truths: list[Labels]) -> Scores:
    """One picture's scores, as the mean over its segmentations. Labels may have any values."""
    if not truths or any(truth.shape != labels.shape for truth in truths):
        raise ValueError(f"labels of {labels.shape} against {[truth.shape for truth in truths]}")
    if not np.issubdtype(labels.dtype, np.integer):
        raise ValueError(f"labels must be integers, got {labels.dtype}")
    labels = _consecutive(labels)
    found = ndimage.binary_dilation(_outline(labels), np.ones((3, 3)), iterations=RECALL_REACH)
    return {
        "count": float(labels.max() + 1),
        **mean_of([_against(labels, found, _consecutive(truth)) for truth in truths]),
        "compactness": _compactness(labels),
        "disconnected": float(_disconnected(labels)),
    }


def truths_of(photo: Path) -> list[Labels]:
    """The segmentations NAME.gt*.png beside NAME.jpg."""
    files = sorted(photo.parent.glob(f"{photo.stem}.gt*.png"))
    return [np.asarray(Image.open(file)) for file in files]


def score_folder(photos: Path, labels: Path) -> Scores:
    """The mean over every photos/NAME.jpg, whose labels are labels/NAME.npy."""
    return mean_of(
        [
            score(np.load(labels / f"{photo.stem}.npy"), truths_of(photo))
            for photo in sorted(photos.glob("*.jpg"))
        ]
    )
