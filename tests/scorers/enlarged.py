"""Traces of small, damaged copies against the sharp originals, which are four times as wide.

psnr      in dB, over white
colors    the trace's different fills, for each flat colour of the original
segments  lines, curves and arcs

The copies are named NAME.KIND, and a seed chooses how bad each is:

clean     only made smaller
blur      by a Gaussian with a sigma of 0.9 to 1.5 pixels
enlarged  again, 3 to 6 times, with a bicubic filter
jpeg      at a quality of 30 to 55
noise     Gaussian, with a sigma of 6 to 12 levels
"""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageFilter

from scorers.drawing import Drawing, Rgba, flattened, read_rgba
from scorers.table import Scores, means_by_group
from scorers.traces import psnr

KINDS = ("clean", "blur", "enlarged", "jpeg", "noise")
REDUCTION = 4
MIN_FLAT_PIXELS = 32


def _save_damaged(small: Image.Image, kind: str, stem: Path, random: np.random.Generator) -> Path:
    file, options = Path(f"{stem}.{kind}.png"), {}
    match kind:
        case "blur":
            small = small.filter(ImageFilter.GaussianBlur(random.uniform(0.9, 1.5)))
        case "enlarged":
            size = np.multiply(small.size, random.integers(3, 6, endpoint=True))
            small = small.resize(tuple(size), Image.Resampling.BICUBIC)
        case "jpeg":
            file = file.with_suffix(".jpg")
            options["quality"] = int(random.integers(30, 55, endpoint=True))
        case "noise":
            noise = random.uniform(6, 12) * random.standard_normal((small.height, small.width, 3))
            small = Image.fromarray(np.uint8(np.clip(np.rint(small + noise), 0, 255)))
    small.save(file, **options)
    return file


def damage_folder(originals: Path, copies: Path, seed: int = 0) -> list[Path]:
    """Writes every kind of copy of each originals/NAME.png, and lists them."""
    copies.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    files = []
    for original in sorted(originals.glob("*.png")):
        small = Image.open(original).convert("RGB").reduce(REDUCTION)
        files += [_save_damaged(small, kind, copies / original.stem, random) for kind in KINDS]
    return files


def count_flat_colors(picture: Rgba) -> int:
    """The colours that enough pixels share with all their neighbours. Edges' blends have none."""
    codes = np.ravel_multi_index(np.rint(picture[..., :3] * 255).astype(int).T, (256,) * 3)
    around = sliding_window_view(np.pad(codes, 1, mode="edge"), codes.shape)
    flat = codes[(around == codes).all(axis=(0, 1))]
    return int(np.sum(np.unique_counts(flat).counts >= MIN_FLAT_PIXELS))


def score_folder(originals: Path, svgs: Path) -> dict[str, dict[str, Scores]]:
    """The scores of svgs/NAME.KIND.svg under "images", and "means" for each kind."""
    images, kinds = {}, {}
    for file in sorted(originals.glob("*.png")):
        original = read_rgba(file)
        colors = count_flat_colors(original)
        for kind in KINDS:
            name = f"{file.stem}.{kind}"
            drawing = Drawing(svgs / f"{name}.svg")
            kinds[name] = kind
            images[name] = {
                "psnr": psnr(original[..., :3], flattened(drawing.render_like(original), 1)),
                "colors": len(drawing.fills) / colors,
                "segments": sum(drawing.shapes),
            }
    return {"images": images, "means": means_by_group(images, kinds)}
