"""scikit-image's region table and adjacency graph, which run on one thread."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray


def cases(
    picture: NDArray[np.uint8], threads: int
) -> Iterator[tuple[str, str, Callable[[], object]]]:
    from skimage.graph import rag_mean_color
    from skimage.measure import regionprops_table

    # The whole picture is too slow. Square cells have the shortest borders, which helps the peer.
    part = picture[:683, :1214]
    rows, columns = np.indices(part.shape[:2]) // 32
    labels = rows * 64 + columns + 1
    properties = ("area", "centroid", "bbox", "intensity_mean", "intensity_std")

    def measure() -> object:
        return regionprops_table(labels, part, properties), rag_mean_color(part, labels)

    yield "region stats and adjacency, a tenth/cpu1", "scikit-image", measure
