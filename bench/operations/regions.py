"""Regions in NumPy, and scikit-image's table and adjacency graph, which run on one thread."""

from functools import partial
from typing import Any

import numpy as np
from case import Call, Case, Peer, Picture, Result, expect, expect_equal

from .segment import expect_dense_and_connected


def check_measures(image: Picture, result: Result) -> None:
    flat, area, mean, edges = result
    areas = np.bincount(flat)[1:]
    sums = [np.bincount(flat, image[..., channel].ravel())[1:] for channel in range(3)]
    expect_equal(area, areas)
    expect_equal(mean, np.transpose(sums / areas), tolerance=1e-3)
    labels = flat.reshape(image.shape[:2])
    neighbours = ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1]))
    pairs = np.hstack([np.sort([a[a != b], b[a != b]], axis=0) for a, b in neighbours])
    keys = np.unique(pairs[0].astype(np.int64) << 32 | pairs[1])
    expect_equal(edges, np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1))


def check_shapes(image: Picture, result: Result) -> None:
    from skimage.measure import regionprops_table

    flat, maximum, perimeter = result
    table = regionprops_table(flat.reshape(image.shape[:2]), image, ("intensity_max", "perimeter"))
    expect_equal(maximum, np.transpose([table[f"intensity_max-{c}"] for c in range(3)]))
    expect_equal(perimeter, table["perimeter"], tolerance=1e-3)


def check_merged(image: Picture, result: Result) -> None:
    before, after = result
    expect_dense_and_connected(after.reshape(image.shape[:2]))
    expect(after.max() == before.max() // 10, f"{after.max()} regions are left of {before.max()}")
    became = np.zeros(before.max() + 1, np.uint32)
    became[before] = after
    expect_equal(after, became[before])


def scikit_image(image: Picture, ours: Result, _: int) -> Call:
    from skimage.graph import rag_mean_color
    from skimage.measure import regionprops_table

    labels = ours[0].reshape(image.shape[:2])
    properties = ("area", "centroid", "bbox", "intensity_mean", "intensity_std")
    return lambda: (regionprops_table(labels, image, properties), rag_mean_color(image, labels, 1))


def same_areas_and_edges(ours: Result, theirs: Any) -> None:
    table, graph = theirs
    expect_equal(ours[1], table["area"])
    expect_equal(ours[3], np.array(sorted(map(sorted, graph.edges))))


def cases(picture: Picture) -> dict[str, Case]:
    tenth = picture[:683, :1214]  # The peer is too slow for the whole.
    peer = Peer("scikit-image", ("cpu1",), partial(scikit_image, tenth), same_areas_and_edges)
    return {
        "region stats and adjacency": Case(partial(check_measures, picture)),
        "region stats and adjacency, a tenth": Case(partial(check_measures, tenth), (peer,)),
        "region stats and shapes": Case(partial(check_shapes, picture)),
        "merge_regions": Case(partial(check_merged, picture)),
        "merge_regions, a tenth": Case(partial(check_merged, tenth)),
        "merge_regions, by colour": Case(partial(check_merged, picture)),
        "MergeTree": Case(partial(check_merged, picture)),
        "MergeTree.cut": Case(partial(check_merged, picture)),
    }
