"""The scorers, on cases that are small enough to work out on paper."""

import numpy as np
import pytest
from PIL import Image

from scorers import drawing, enlarged, superpixels, traces


def svg(folder, name, body, side=16):
    file = folder / f"{name}.svg"
    size = f'width="{side}" height="{side}"'
    file.write_text(f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{body}</svg>')
    return file


def test_squares_that_miss_a_boundary():
    labels = np.kron([[70, -3]], np.ones((10, 10), int))
    near, far = (np.tile(np.arange(20) >= column, (10, 1)).astype("u1") for column in (12, 13))
    assert superpixels.score(labels, [near, far]) == pytest.approx(
        {
            "count": 2,
            "recall": (1 + 0) / 2,
            "ue": (40 + 60) / 2 / 200,
            "asa": (180 + 170) / 2 / 200,
            "compactness": np.pi / 4,
            "disconnected": 0,
        }
    )


def test_a_corner_does_not_connect():
    labels = np.array([[0, 1, 2], [1, 0, 2]])
    assert superpixels.score(labels, [labels])["disconnected"] == 2


@pytest.mark.parametrize(
    ("data", "segments"),
    [
        ("M0 0h4v4H0z", 3),
        ("m1 1 2 2-3.5.5Z M0,0 L1e1-1E-1", 3),
        ("M0 0c1 1 2 2 3 3 4 4 5 5 6 6s1 1 2 2", 3),
        ("M0 0a1 1 0 011 1 1 1 0 1 0 2 2", 2),
    ],
)
def test_segments_are_counted_however_they_are_written(data, segments):
    assert drawing.count_path_segments(data) == segments


@pytest.mark.parametrize("body", ["<image/>", '<path stroke="red"/>', '<g style="stroke:red"/>'])
def test_what_segments_do_not_pay_for_is_refused(tmp_path, body):
    with pytest.raises(ValueError, match="not a plain filled shape"):
        drawing.Drawing(svg(tmp_path, "a", body))


def test_a_gap_is_a_seam_and_an_error_over_white(tmp_path):
    Image.new("RGB", (16, 16)).save(tmp_path / "black.png")
    whole = traces.score(tmp_path / "black.png", svg(tmp_path, "a", '<path d="M0 0h16v16H0z"/>'))
    assert (whole["psnr"], whole["ssim"], whole["seams"]) == pytest.approx((50, 1, 0))
    halves = '<rect width="8" height="16"/><rect x="9" width="7" height="16"/>'
    split = traces.score(tmp_path / "black.png", svg(tmp_path, "b", halves))
    assert (split["paths"], split["segments"], split["seams"]) == (2, 8, 12)
    assert split["psnr"] == pytest.approx(10 * np.log10(32))
    assert split["ssim"] < 0.9


def test_damaged_copies_are_scored_at_the_originals_size(tmp_path):
    original = Image.new("RGB", (64, 64), "white")
    original.paste("red", (0, 0, 32, 64))
    original.save(tmp_path / "flag.png")
    copies = enlarged.damage_folder(tmp_path, tmp_path / "copies")
    assert len({Image.open(copy).tobytes() for copy in copies}) == len(enlarged.KINDS)
    for copy in copies:
        width = 9 if "blur" in copy.name else 8
        svg(copy.parent, copy.stem, f'<rect width="{width}" height="16" fill="red"/>')
    means = enlarged.score_folder(tmp_path, tmp_path / "copies")["means"]
    assert means["clean"] == {"psnr": 50, "colors": 0.5, "segments": 4}
    assert means["blur"]["psnr"] == pytest.approx(10 * np.log10(16 * 3 / 2))
