"""The loops that people write to cut a frame into tiles, in NumPy and in PyTorch on CUDA.

Both get their border from a frame that is padded beforehand, outside the timing.
"""

import importlib
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

TILE = 512
OVERLAP = 16
STRIDE = TILE - 2 * OVERLAP

Case = tuple[str, str, Callable[[], object]]


def cases(picture: NDArray[np.uint8], threads: int) -> Iterator[Case]:
    height, width, _ = picture.shape
    windows = [
        (slice(y, y + TILE), slice(x, x + TILE))
        for y in range(0, height, STRIDE)
        for x in range(0, width, STRIDE)
    ]
    margins = [(OVERLAP, OVERLAP + -side % STRIDE) for side in (height, width)]
    padded = np.pad(picture, [*margins, (0, 0)], mode="edge")

    def with_numpy() -> object:
        tiles = np.stack([padded[window] for window in windows]).transpose(0, 3, 1, 2)
        floats = np.ascontiguousarray(tiles, dtype=np.float32)
        floats /= 255
        return floats

    yield "cut_tiles/cpu1" if threads == 1 else "cut_tiles/cpu", "NumPy", with_numpy
    if threads != 1:
        yield from torch_cases(padded, windows)


def torch_cases(padded: NDArray[np.uint8], windows: list[tuple[slice, slice]]) -> Iterator[Case]:
    try:
        torch = importlib.import_module("torch")
    except ImportError:
        return
    if not torch.cuda.is_available():
        return
    on_host = torch.from_numpy(padded)
    on_gpu = on_host.cuda()

    def with_torch(upload: bool) -> object:
        planes = (on_host.cuda() if upload else on_gpu).permute(2, 0, 1)
        tiles = torch.stack([planes[:, rows, columns] for rows, columns in windows]).contiguous()
        floats = tiles.float().div_(255)
        torch.cuda.synchronize()
        return floats

    yield "cut_tiles/gpu", "PyTorch", lambda: with_torch(upload=False)
    yield "upload_and_cut_tiles/host", "PyTorch", lambda: with_torch(upload=True)
