"""Traces against the pictures that they were made from.

psnr      in dB, of the errors over black and over white together, and at most 50
ssim      structural similarity (Wang et al. 2004), over both backdrops
paths     shapes drawn
segments  lines, curves, arcs and gradient stops
bytes     the size of the file
seams     pixels that show the backdrop, though the picture is opaque for 2 pixels around them

A square for each pixel has a perfect likeness, so read the segments with it.
"""

from pathlib import Path

import numpy as np
import skimage.metrics
from numpy.typing import NDArray
from scipy import ndimage

from scorers.drawing import Drawing, flattened, read_rgba
from scorers.table import Scores, means_by_group

# Or one exact trace would outweigh all the others in a mean.
MAX_PSNR = 50.0


def psnr(wanted: NDArray[np.float64], got: NDArray[np.float64]) -> float:
    error = np.square(wanted - got).mean()
    return min(MAX_PSNR, float(-10 * np.log10(error))) if error else MAX_PSNR


def ssim(wanted: NDArray[np.float64], got: NDArray[np.float64]) -> float:
    """With the paper's Gaussian window. The border counts, which scikit-image's mean leaves out."""
    _, everywhere = skimage.metrics.structural_similarity(
        wanted,
        got,
        data_range=1,
        channel_axis=2,
        gaussian_weights=True,
        use_sample_covariance=False,
        full=True,
    )
    return float(everywhere.mean())


def score(picture: Path, svg: Path) -> Scores:
    drawing = Drawing(svg)
    wanted = read_rgba(picture)
    got = drawing.render_like(wanted)
    pair = [np.dstack([flattened(rgba, 0), flattened(rgba, 1)]) for rgba in (wanted, got)]
    opaque = ndimage.minimum_filter(wanted[..., 3], size=5, mode="constant") == 1
    return {
        "psnr": psnr(*pair),
        "ssim": ssim(*pair),
        "paths": len(drawing.shapes),
        "segments": sum(drawing.shapes) + drawing.gradient_stops,
        "bytes": svg.stat().st_size,
        "seams": int(np.sum(got[opaque, 3] < 1)),
    }


def inputs_in(folder: Path) -> list[Path]:
    """What to trace. NAME.ref.png is not among them: it is NAME.jpg before it was compressed."""
    pictures = {*folder.glob("*.png"), *folder.glob("*.jpg")}
    return sorted(pictures - {*folder.glob("*.ref.png")})


def score_folder(pictures: Path, svgs: Path) -> dict[str, dict[str, Scores]]:
    """The scores of svgs/NAME.svg under "images", and "means" for clean, jpeg and photo."""
    images, groups = {}, {}
    for file in inputs_in(pictures):
        original = next(pictures.glob(f"{file.stem}.ref.png"), file)
        images[file.stem] = score(original, svgs / f"{file.stem}.svg")
        by_format = {".png": "clean", ".jpg": "jpeg"}[file.suffix]
        groups[file.stem] = "photo" if file.stem.startswith("photo_") else by_format
    return {"images": images, "means": means_by_group(images, groups)}
