"""windrow trace, from files to SVG as another renderer sees it."""

import io
import re
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scorers import traces
from scorers.drawing import RESVG


@pytest.fixture
def logo(tmp_path):
    """Three colours with antialiased edges, saved as logo.png."""
    large = Image.new("RGB", (1280, 960), "white")
    pen = ImageDraw.Draw(large)
    pen.ellipse((100, 150, 740, 790), "#d32f2f")
    pen.polygon([(500, 480), (1150, 120), (1100, 860)], "#1a237e")
    picture = large.reduce(8)
    picture.save(tmp_path / "logo.png")
    return picture


def fills(svg):
    return [path.get("fill") for path in ElementTree.parse(svg).findall(".//{*}path")]


def psnr(svg, picture):
    png = subprocess.run([RESVG, "--skip-system-fonts", svg, "-c"], capture_output=True, check=True)
    rendered = np.asarray(Image.open(io.BytesIO(png.stdout)).convert("RGB"), float)
    return 10 * np.log10(255**2 / np.mean((rendered - np.asarray(picture)) ** 2))


def test_a_logo_becomes_its_three_shapes(windrow, tmp_path, logo):
    windrow("trace", "logo.png", "-o", "logo.svg")
    assert sorted(fills(tmp_path / "logo.svg")) == ["#1a237e", "#d32f2f", "#ffffff"]
    assert psnr(tmp_path / "logo.svg", logo) > 40


def test_jpeg_ringing_becomes_no_shape(windrow, tmp_path, logo):
    logo.save(tmp_path / "logo.jpg", quality=70)
    windrow("trace", "logo.jpg", "-o", "logo.svg")
    assert len(fills(tmp_path / "logo.svg")) == 3
    assert psnr(tmp_path / "logo.svg", logo) > 36


def test_the_halo_of_a_resampler_becomes_no_shape(windrow, tmp_path, logo):
    logo.resize((400, 300), Image.Resampling.LANCZOS).save(tmp_path / "large.png")
    windrow("trace", "large.png", "-o", "large.svg")
    assert len(fills(tmp_path / "large.svg")) == 3


@pytest.mark.usefixtures("logo")
def test_the_cpu_and_the_gpu_write_the_same_bytes(windrow, tmp_path):
    for mode in ("cpu", "gpu"):
        windrow("trace", "logo.png", "-o", f"{mode}.svg", "--mode", mode)
    assert (tmp_path / "cpu.svg").read_bytes() == (tmp_path / "gpu.svg").read_bytes()


@pytest.mark.usefixtures("logo")
def test_flags_reach_the_library(windrow, tmp_path):
    windrow("trace", "logo.png", "-o", "a.svg", "--palette", "#fff,f00,000080", "--cutout")
    assert sorted(fills(tmp_path / "a.svg")) == ["#000080", "#ff0000", "#ffffff"]
    windrow("trace", "logo.png", "-o", "b.svg", "--colors", 2)
    assert len(set(fills(tmp_path / "b.svg"))) == 2
    report = windrow("trace", "logo.png", "-o", "c.svg", "--preset", "pixel", "--json").stdout
    assert re.search(r'"preset":\s*"pixel"', report)


@pytest.mark.usefixtures("logo")
@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--colors", "0"], "at least 1"),
        (["--colors", "300"], "256"),
        (["--detail", "2"], "from 0 to 1"),
        (["--palette", "fff,12345"], "'12345'"),
        (["--palette", "fff,"], "--palette must be"),
        (["--palette", "fff", "--colors", "2"], "--colors"),
    ],
)
def test_wrong_usage_is_named(windrow, flags, words):
    assert words in windrow.error("trace", "logo.png", "-o", "logo.svg", *flags, status=2)


def test_the_shared_art_scores_well(windrow, tmp_path, shared_data):
    art = shared_data / "art"
    windrow("trace", *traces.inputs_in(art), "-o", "traced", "--mode", "cpu")
    means = traces.score_folder(art, tmp_path / "traced")["means"]
    for group, least_psnr, most_segments in [
        ("clean", 43.5, 464),
        ("jpeg", 42, 378),
        ("photo", 30.7, 16_728),
    ]:
        assert means[group]["psnr"] >= least_psnr, group
        assert means[group]["segments"] <= most_segments, group
        assert means[group]["seams"] == 0, group
