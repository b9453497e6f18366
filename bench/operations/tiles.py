"""The loops that people write to cut a frame into tiles, in NumPy and in PyTorch on CUDA.

Both get their border from a frame that is padded beforehand, outside the timing.
"""

from functools import partial
from typing import Any

import numpy as np
from case import ON_CPU, Call, Case, Peer, Picture, Result, expect_equal
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

TILE = 512
OVERLAP = 16
STRIDE = TILE - 2 * OVERLAP
BT709 = np.array([[1, 0, 1.5748], [1, -0.1873, -0.4681], [1, 1.8556, 0]])


def pad(picture: Picture) -> tuple[Picture, list[tuple[slice, slice]]]:
    """The padded frame, and each tile's place in it."""
    height, width, _ = picture.shape
    margins = [(OVERLAP, OVERLAP + -side % STRIDE) for side in (height, width)]
    return np.pad(picture, [*margins, (0, 0)], mode="edge"), [
        (slice(y, y + TILE), slice(x, x + TILE))
        for y in range(0, height, STRIDE)
        for x in range(0, width, STRIDE)
    ]


def with_numpy(picture: Picture) -> Call:
    padded, windows = pad(picture)
    tiles = np.empty((len(windows), 3, TILE, TILE), np.float32)

    def call() -> object:
        for tile, window in zip(tiles, windows, strict=True):
            np.divide(padded[window].transpose(2, 0, 1), np.float32(255), out=tile)
        return tiles

    return call


def with_torch(picture: Picture, upload: bool) -> Call:
    import torch

    if not torch.cuda.is_available():
        raise ImportError("PyTorch has no CUDA")
    padded, windows = pad(picture)
    on_host = torch.from_numpy(padded)
    on_gpu = on_host.cuda()

    def call() -> object:
        planes = (on_host.cuda() if upload else on_gpu).permute(2, 0, 1)
        tiles = torch.stack([planes[:, rows, columns] for rows, columns in windows]).contiguous()
        return tiles.float().div_(255)

    return call


def wait_for_torch() -> None:
    import torch

    torch.cuda.synchronize()


def same_tiles(ours: Result, theirs: NDArray[Any]) -> None:
    expect_equal(ours[0], theirs, tolerance=1e-6)


def check_nv12(picture: Picture, result: Result) -> None:
    """On sampled pixels. The picture's bytes stand in for the planes."""
    height, width, _ = picture.shape
    planes = picture.reshape(-1, width)
    chroma = planes[height : height * 3 // 2].reshape(height // 2, width // 2, 2).astype(float)
    y, x = np.random.default_rng(0).integers((height, width), size=(100_000, 2)).T
    u, v = (
        map_coordinates(chroma[..., plane], [(y - 0.5) / 2, x / 2], order=1, mode="nearest")
        for plane in range(2)
    )
    rgb = BT709 @ [(planes[y, x] - 16.0) / 219, (u - 128) / 224, (v - 128) / 224]
    expect_equal(result[0].reshape(picture.shape)[y, x], 255 * rgb.T.clip(0, 1), tolerance=1)


def cases(picture: Picture) -> dict[str, Case]:
    def check(result: Result) -> None:
        same_tiles(result, with_numpy(picture)())

    def check_halves(result: Result) -> None:
        expect_equal(result[0], with_numpy(picture)().transpose(0, 2, 3, 1), tolerance=5e-4)

    def pytorch(place: str) -> Peer:
        return Peer(
            "PyTorch",
            (place,),
            lambda *_: with_torch(picture, upload=place == "host"),
            lambda ours, theirs: same_tiles(ours, theirs.cpu().numpy()),
            wait_for_torch,
        )

    numpy = Peer("NumPy", ON_CPU, lambda *_: with_numpy(picture), same_tiles)
    gives_the_picture = Case(lambda result: expect_equal(result[0], picture))
    return {
        "cut_tiles": Case(check, (numpy, pytorch("gpu"))),
        "cut_tiles, left on the GPU": Case(check, (pytorch("host"),)),
        "cut_tiles, NHWC f16": Case(check_halves),
        "stitch_tiles, trim": gives_the_picture,
        "stitch_tiles, gaussian": gives_the_picture,
        "upload_yuv, NV12": Case(partial(check_nv12, picture)),
    }
