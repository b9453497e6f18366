"""What superpixels must be, beside fast-slic, and components beside scikit-image and OpenCV."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from case import ON_CPU, Call, Case, Peer, Picture, Result, expect, expect_equal
from numpy.typing import NDArray
from skimage.measure import label
from skimage.segmentation import slic

CELL_SIZE, VOXEL_CELL_SIZE = 32, 16
BATCH_COUNT = 512
PHOTO_HEIGHT, PHOTO_WIDTH = 321, 481

Labels = NDArray[Any]


def expect_dense_and_connected(labels: Labels) -> None:
    expect(labels.min() == 1 and labels.max() <= labels.size, "a label is out of range")
    expect(np.bincount(labels.ravel())[1:].all(), "the labels have gaps")
    expect(label(labels, connectivity=1).max() == labels.max(), "a label is in several pieces")


def explained(labels: Labels, image: Picture) -> float:
    """The greater, the nearer the pixels are to their regions' mean colours. On every other row."""
    flat = labels[::2].ravel().astype(np.intp)
    areas = np.maximum(np.bincount(flat), 1)
    sums = [np.bincount(flat, channel.ravel()) for channel in np.moveaxis(image[::2], -1, 0)]
    return float((np.square(sums) / areas).sum())


def expect_superpixels(labels: Labels, image: Picture, count: float) -> None:
    labels = labels.reshape(image.shape[:-1])
    expect_dense_and_connected(labels)
    expect(count / 2 < labels.max() < count * 2, f"{labels.max()} superpixels for {count:.0f}")
    side = (labels.size / labels.max()) ** (1 / labels.ndim)
    shape: tuple[int, ...] = labels.shape
    cells = np.ix_(*[(np.arange(length) / side).astype(int) for length in shape])
    squares = np.asarray(np.ravel_multi_index(cells, [along.max() + 1 for along in cells]))
    expect(explained(labels, image) > explained(squares, image), "squares fit the picture as well")


def fast_slic(images: list[Picture], count: int) -> Peer:
    """Its AVX2 class with its defaults: 10 rounds on every third row, Lab and connectivity."""

    def prepare(_: Result, threads: int) -> Call:
        from fast_slic.avx2 import SlicAvx2

        def segment(image: Picture, threads: int = 1) -> object:
            # A new object each time, since one that has run would start from its last centres.
            return SlicAvx2(num_components=count, num_threads=threads).iterate(image)

        copies = [image.copy() for image in images]
        if len(copies) == 1:
            return lambda: segment(copies[0], threads)
        pool = ThreadPoolExecutor(threads)  # It releases the GIL, so each thread takes a photo.
        return lambda: list(pool.map(segment, copies))

    return Peer("fast-slic", ON_CPU, prepare)


def superpixel_cases(picture: Picture) -> dict[str, Case]:
    height, width, _ = picture.shape
    count = height * width // CELL_SIZE**2
    whole = Case(
        lambda result: expect_superpixels(result[0], picture, count),
        (fast_slic([picture], count),),
    )
    photos = [
        picture[row * (height - PHOTO_HEIGHT) // 7 :, column * (width - PHOTO_WIDTH) // 7 :][
            :PHOTO_HEIGHT, :PHOTO_WIDTH
        ]
        for row, column in np.ndindex(8, 8)
    ]

    def check_batch(result: Result) -> None:
        for labels, photo in zip(np.split(result[0], len(photos)), photos, strict=True):
            expect_superpixels(labels, photo, BATCH_COUNT)

    batch = Case(check_batch, (fast_slic(photos, BATCH_COUNT),), (len(photos), "photos"))
    return {
        "superpixels": whole,
        "superpixels, oversampled": whole,
        "slic": whole,
        "slic, every row": whole,
        "superpixels, 64 photos": batch,
    }


def band_cases(picture: Picture) -> dict[str, Case]:
    def case(shape: tuple[int, ...], size: int, has_peer: bool = False) -> Case:
        count = math.prod(side / size for side in shape[:-1])

        def scikit_image(ours: Result, _: int) -> Call:
            return lambda: slic(ours[0].reshape(shape), round(count), compactness=0.1)

        return Case(
            lambda result: expect_superpixels(result[1], result[0].reshape(shape), count),
            (Peer("scikit-image", ("cpu1",), scikit_image),) if has_peer else (),
        )

    scene = (*picture.shape[:2], 8)
    return {
        name + method: case(shape, size, has_peer and method != "")
        for name, shape, size, has_peer in (
            ("supervoxels", (256, 512, 512, 1), VOXEL_CELL_SIZE, False),
            ("supervoxels, an eighth", (128, 256, 256, 1), VOXEL_CELL_SIZE, True),
            ("superpixels of bands", scene, CELL_SIZE, False),
        )
        for method in ("", ", slic")
    }


def component_cases(shape: tuple[int, ...]) -> dict[str, Case]:
    def check(result: Result) -> None:
        expect_equal(result[1], label(result[0].reshape(shape), connectivity=1))

    def scikit_image(ours: Result, _: int) -> Call:
        return lambda: label(ours[0].reshape(shape), connectivity=1)

    def opencv(ours: Result, threads: int) -> Call:
        import cv2

        cv2.setNumThreads(threads)
        mask, labels = ours[0].reshape(shape), np.empty(shape, np.int32)
        return lambda: cv2.connectedComponents(mask, labels, connectivity=4)[1]

    def same_pieces(ours: Result, theirs: Labels) -> None:
        expect_equal(ours[1], label(theirs, connectivity=1))

    # OpenCV takes only masks.
    return {
        "connected_components, superpixels": Case(
            check, (Peer("scikit-image", ON_CPU, scikit_image),)
        ),
        "connected_components, mask": Case(check, (Peer("OpenCV", ON_CPU, opencv, same_pieces),)),
    }


def cases(picture: Picture) -> dict[str, Case]:
    return superpixel_cases(picture) | band_cases(picture) | component_cases(picture.shape[:2])
