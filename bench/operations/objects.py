"""SciPy and scikit-image as definitions. The peers are those, OpenCV, cc3d, rasterio, CuPy
and cuCIM."""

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

PROPERTIES = (
    *("area", "centroid", "bbox", "intensity_mean", "intensity_min", "intensity_max"),
    *("perimeter", "axis_major_length", "axis_minor_length", "eccentricity", "orientation"),
)

Filter = Callable[[Any, Any], Any]  # From a module like scipy.ndimage, and an array.


def shaped(array: NDArray[Any]) -> NDArray[Any]:
    return array.reshape(FLAT if array.size == np.prod(FLAT) else DEEP)


def check(definition: Filter, tolerance: float, result: Result) -> None:
    source, ours = map(shaped, result)
    tolerance *= max(source.max(), 1)
    if source.ndim == 3:
        expected = definition(ndimage, source[: CHECKED_SLICES + MARGIN])[:CHECKED_SLICES]
        expect_equal(ours[:CHECKED_SLICES], expected, tolerance)
    else:
        expect_equal(ours, definition(ndimage, source), tolerance)


def wait_for_cuda() -> None:
    import cupy

    cupy.cuda.Device().synchronize()


def cupy_peer(definition: Filter) -> Peer:
    def prepare(ours: Result, _: int) -> Call:
        import cupy
        from cupyx.scipy import ndimage

        return partial(definition, ndimage, cupy.asarray(shaped(ours[0])))

    return Peer("CuPy", ("gpu",), prepare, wait=wait_for_cuda)


def cucim_distances(ours: Result, _: int) -> Call:
    import cupy
    from cucim.core.operations.morphology import distance_transform_edt

    return partial(distance_transform_edt, cupy.asarray(shaped(ours[0]).astype(bool)))


def opencv_peer(function: Callable[[Any, Any, Any], Any]) -> Peer:
    def prepare(ours: Result, threads: int) -> Call:
        import cv2

        cv2.setNumThreads(threads)
        return partial(function, cv2, shaped(ours[0]), np.zeros(FLAT, np.float32))

    def compare(ours: Result, theirs: Any) -> None:
        expect_equal(ours[1], theirs, 1e-4 * max(ours[0].max(), 1))

    return Peer("OpenCV", ON_CPU, prepare, compare)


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


def check_measures(result: Result) -> None:
    from skimage.measure import regionprops_table

    labels, area, mean, perimeter = result[-4:]
    properties = ("area", "intensity_mean", "perimeter")
    table = regionprops_table(shaped(labels), shaped(result[0]), properties)
    expect_equal(area, table["area"])
    expect_equal(mean, table["intensity_mean"], 1e-5 * result[0].max())
    expect_equal(perimeter, table["perimeter"], 1e-3)


def skimage_measures(ours: Result, _: int) -> Call:
    from skimage.measure import regionprops_table

    return partial(regionprops_table, shaped(ours[1]), shaped(ours[0]), PROPERTIES)


def cucim_measures(ours: Result, _: int) -> Call:
    import cupy
    from cucim.skimage.measure import regionprops_table

    samples, labels = (cupy.asarray(shaped(array)) for array in ours[:2])
    return partial(regionprops_table, labels, samples, PROPERTIES)


def usual_script(ours: Result, _: int) -> Call:
    from skimage.filters import threshold_otsu
    from skimage.measure import regionprops_table
    from skimage.segmentation import watershed

    def run(samples: NDArray[Any]) -> NDArray[Any]:
        smooth = ndimage.gaussian_filter(samples, 1)
        flags = ndimage.binary_fill_holes(smooth > threshold_otsu(smooth))
        depths = ndimage.gaussian_filter(ndimage.distance_transform_edt(flags), 1.5)
        seeds = ndimage.label((depths == ndimage.maximum_filter(depths, 11)) & flags)[0]
        labels: NDArray[Any] = watershed(-depths, seeds, mask=flags)
        regionprops_table(labels, samples, PROPERTIES)
        return labels

    return partial(run, shaped(ours[0]))


def similar_objects(ours: Result, theirs: NDArray[Any]) -> None:
    ratio = ours[1].max() / theirs.max()
    expect(0.75 < ratio < 1.33, f"{ours[1].max()} objects against {theirs.max()}")
    agreement = ((ours[1] != 0) == (theirs.ravel() != 0)).mean()
    expect(agreement > 0.9, f"{agreement:.1%} of the pixels agree")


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
    cucim = Peer("cuCIM", ("gpu",), cucim_distances, wait=wait_for_cuda)
    tables = (
        Peer("cuCIM", ("gpu",), cucim_measures, wait=wait_for_cuda),
        Peer("scikit-image", ("cpu1",), skimage_measures),
    )
    script = Peer("SciPy with scikit-image", ("cpu1",), usual_script, similar_objects)
    return {
        "gaussian": case(gaussian, 1e-5, blur),
        "gaussian, volume": case(gaussian, 1e-5),
        **{f"dilate, radius {radius}": dilation(radius) for radius in (5, 50, 500)},
        "distance_transform": case(distances, 1e-5, cucim, precise),
        "distance_transform, volume": case(distances, 1e-5, cucim),
        "fill_holes": case(lambda nd, flags: nd.binary_fill_holes(flags), 0),
        "watershed": Case(check_watershed, (Peer("scikit-image", ("cpu1",), skimage_watershed),)),
        "measures of objects": Case(check_measures, tables),
        "objects": Case(check_measures, (script,)),
        "region_polygons": Case(
            partial(check_polygons, 0), (Peer("rasterio", ("cpu1",), rasterio_shapes, same_pieces),)
        ),
        "region_polygons, tolerance 1": Case(partial(check_polygons, 1)),
        "volume components": Case(
            lambda result: expect_equal(result[1], label(ndimage, shaped(result[0]))),
            (cupy_peer(label), Peer("cc3d", ("cpu1",), cc3d_components)),
        ),
    }
