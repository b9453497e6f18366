"""SciPy and scikit-image as definitions. The peers are those, OpenCV, cc3d, rasterio and CuPy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from case import ON_CPU, Call, Case, Peer, Picture, Result, expect, expect_equal
from numpy.typing import NDArray
from scipy import ndimage

FLAT, DEEP = (4096, 4096), (256, 512, 512)
# SciPy takes minutes over all of the volume. No result there depends on slices this far away.
CHECKED_SLICES, MARGIN = 8, 40

Filter = Callable[[Any, Any], Any]  # From a module like scipy.ndimage, and an array.


def shaped(array: NDArray[Any]) -> NDArray[Any]:
    return array.reshape(FLAT if array.size == np.prod(FLAT) else DEEP)


def check(definition: Filter, tolerance: float, result: Result) -> None:
    source, ours = map(shaped, result)
    if source.ndim == 3:
        expected = definition(ndimage, source[: CHECKED_SLICES + MARGIN])[:CHECKED_SLICES]
        expect_equal(ours[:CHECKED_SLICES], expected, tolerance)
    else:
        expect_equal(ours, definition(ndimage, source), tolerance)


def cupy_peer(definition: Filter) -> Peer:
    def prepare(ours: Result, _: int) -> Call:
        import cupy
        from cupyx.scipy import ndimage

        return partial(definition, ndimage, cupy.asarray(shaped(ours[0])))

    def wait() -> None:
        import cupy

        cupy.cuda.Device().synchronize()

    return Peer("CuPy", ("gpu",), prepare, wait=wait)


def opencv_peer(function: Callable[[Any, Any, Any], Any]) -> Peer:
    def prepare(ours: Result, threads: int) -> Call:
        import cv2

        cv2.setNumThreads(threads)
        return partial(function, cv2, shaped(ours[0]), np.zeros(FLAT, np.float32))

    return Peer("OpenCV", ON_CPU, prepare, lambda ours, theirs: expect_equal(ours[1], theirs, 1e-4))


def case(definition: Filter, tolerance: float, *peers: Peer) -> Case:
    return Case(partial(check, definition, tolerance), (cupy_peer(definition), *peers))


def dilation(radius: int) -> Case:
    side = 2 * radius + 1
    square = np.ones((side, side), np.uint8)
    return case(
        lambda nd, x: nd.maximum_filter(x, side, mode="nearest"),
        0,
        opencv_peer(lambda cv2, x, out: cv2.dilate(x, square, out)),
    )


def skimage_watershed(ours: Result, _: int = 1) -> Call:
    from skimage.segmentation import watershed

    heights, seeds, mask = map(shaped, ours[:3])
    return partial(watershed, heights, seeds.astype(np.int32), mask=mask)


def check_watershed(result: Result) -> None:
    # scikit-image breaks ties by the order of its queue.
    agreement = (skimage_watershed(result)().ravel() == result[3])[result[2] != 0].mean()
    expect(agreement > 0.97, f"{agreement:.1%} of the objects' pixels agree with scikit-image")


def label(nd: Any, flags: Any) -> Any:
    return nd.label(flags, np.ones((3, 3, 3)))[0]


def cc3d_components(ours: Result, _: int) -> Call:
    import cc3d

    return partial(cc3d.connected_components, shaped(ours[0]), connectivity=26)


def check_polygons(tolerance: float, result: Result) -> None:
    import shapely

    labels, points, *offsets = result
    shapes = shapely.from_ragged_array(
        shapely.GeometryType.MULTIPOLYGON, points.reshape(-1, 2).astype(float), offsets
    )
    expect(shapely.is_valid(shapes).all(), "a polygon is not valid")
    expect(shapely.coverage_is_valid(shapes), "neighbours do not share their borders")
    errors = abs(shapely.area(shapes) - np.bincount(labels)[1:])
    expect((errors <= tolerance * shapely.length(shapes)).all(), "areas differ from the regions'")


def rasterio_shapes(ours: Result, _: int) -> Call:
    from rasterio.features import shapes

    labels = shaped(ours[0]).astype(np.int32)
    mask = labels != 0
    return lambda: list(shapes(labels, mask))


def same_pieces(ours: Result, theirs: Any) -> None:
    pieces = np.bincount([int(label) for _, label in theirs])[1:]
    expect_equal(np.diff(ours[4]), pieces)


def cases(_: Picture) -> dict[str, Case]:
    def gaussian(nd: Any, samples: Any) -> Any:
        return nd.gaussian_filter(samples, 2, mode="nearest")

    def distances(nd: Any, flags: Any) -> Any:
        return nd.distance_transform_edt(flags)

    blur = opencv_peer(
        lambda cv2, x, out: cv2.GaussianBlur(x, (17, 17), 2, out, 2, cv2.BORDER_REPLICATE)
    )
    precise = opencv_peer(
        lambda cv2, x, out: cv2.distanceTransform(x, cv2.DIST_L2, cv2.DIST_MASK_PRECISE, out)
    )
    return {
        "gaussian": case(gaussian, 1e-5, blur),
        "gaussian, volume": case(gaussian, 1e-5),
        **{f"dilate, radius {radius}": dilation(radius) for radius in (5, 50, 500)},
        "distance_transform": case(distances, 1e-5, precise),
        "distance_transform, volume": case(distances, 1e-5),
        "fill_holes": case(lambda nd, flags: nd.binary_fill_holes(flags), 0),
        "watershed": Case(check_watershed, (Peer("scikit-image", ("cpu1",), skimage_watershed),)),
        "region_polygons": Case(
            partial(check_polygons, 0), (Peer("rasterio", ("cpu1",), rasterio_shapes, same_pieces),)
        ),
        "region_polygons, tolerance 1": Case(partial(check_polygons, 1)),
        "volume components": Case(
            lambda result: expect_equal(result[1], label(ndimage, shaped(result[0]))),
            (cupy_peer(label), Peer("cc3d", ("cpu1",), cc3d_components)),
        ),
    }
