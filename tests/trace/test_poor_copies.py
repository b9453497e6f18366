"""The drawing behind blurred, enlarged, noisy and JPEG copies, seen at four times their size."""

import io
import re

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy import ndimage
from scorers import enlarged
from scorers.drawing import Drawing, flattened
from scorers.traces import psnr

BLUE = "#1c4fa0"


class Trace:
    """A copy's trace, and its rendering at the size of the original."""

    def __init__(self, windrow, folder, original, copy, *flags):
        copy.save(folder / "copy.png")
        report = windrow("trace", "copy.png", "-o", "copy.svg", "--json", *flags).stdout
        self.is_photo = '"photo"' in report
        self.drawing = Drawing(folder / "copy.svg")
        self.fills = self.drawing.fills
        self.segments = sum(self.drawing.shapes)
        wanted = np.asarray(original.convert("RGBA")) / 255
        self.pixels = flattened(self.drawing.render_like(wanted), 1)
        self.psnr = psnr(wanted[..., :3], self.pixels)

    def has_fill_near(self, color, levels):
        def rgb(text):
            return np.array(list(bytes.fromhex(text[1:])))

        flat = [fill for fill in self.fills if fill.startswith("#")]
        return any(np.abs(rgb(fill) - rgb(color)).max() <= levels for fill in flat)


@pytest.fixture
def trace(windrow, tmp_path):
    return lambda *arguments: Trace(windrow, tmp_path, *arguments)


def canvas(width=640, height=640):
    picture = Image.new("RGB", (width, height), "white")
    return picture, ImageDraw.Draw(picture)


def as_jpeg(picture, quality):
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=quality)
    return Image.open(file)


def with_noise(picture, sigma):
    noisy = np.random.default_rng(1).normal(np.asarray(picture), sigma)
    return Image.fromarray(noisy.round().clip(0, 255).astype("u1"))


def resized(picture, scale, method):
    return picture.resize((round(picture.width * scale), round(picture.height * scale)), method)


def logo():
    picture, pen = canvas()
    pen.ellipse((50, 70, 430, 450), "#d32f2f", "black", 14)
    pen.polygon([(300, 280), (600, 90), (570, 470)], "#ffc107", "black", 14)
    pen.text((60, 480), "Harbour", BLUE, ImageFont.load_default(130))
    return picture


DAMAGES = {
    "blur": (lambda small: small.filter(ImageFilter.GaussianBlur(1.3)), 28),
    "bicubic": (lambda small: resized(small, 3, Image.Resampling.BICUBIC), 29),
    "doubled": (lambda small: resized(small, 2, Image.Resampling.BICUBIC), 29),
    "lanczos": (lambda small: resized(small, 4.3, Image.Resampling.LANCZOS), 29),
    "bilinear": (lambda small: resized(small, 5, Image.Resampling.BILINEAR), 29),
    "enlarged_jpeg": (lambda small: as_jpeg(resized(small, 4, Image.Resampling.BICUBIC), 80), 27),
    "jpeg": (lambda small: as_jpeg(small, 40), 27),
    "blurred_jpeg": (lambda small: as_jpeg(small.filter(ImageFilter.GaussianBlur(1.2)), 60), 26),
    "noise": (lambda small: with_noise(small, 10), 29),
}


@pytest.mark.parametrize("kind", DAMAGES)
def test_damage_is_not_drawn(trace, kind):
    damage, least_psnr = DAMAGES[kind]
    result = trace(logo(), damage(logo().reduce(4)))
    assert len(result.fills) == 5
    assert result.segments < 200
    assert result.psnr > least_psnr


def test_an_enlarged_picture_may_have_been_cropped(trace):
    large = resized(logo().reduce(4), 4, Image.Resampling.BICUBIC)
    box = (13, 22, 631, 625)
    result = trace(logo().crop(box), large.crop(box))
    assert len(result.fills) == 5
    assert result.psnr > 29


@pytest.mark.parametrize("scale", [2, 3])
def test_an_enlarged_picture_may_have_been_turned(trace, scale):
    large = resized(logo().reduce(4), scale, Image.Resampling.BICUBIC)
    turn = {"angle": 9, "resample": Image.Resampling.BICUBIC, "fillcolor": "white"}
    result = trace(logo().rotate(**turn), large.rotate(**turn))
    assert len(result.fills) == 5
    assert result.segments < 250
    assert result.psnr > 27


def test_a_pale_tint_in_noisy_line_art_is_not_taken_for_uneven_light(trace):
    picture, pen = canvas()
    pen.ellipse((80, 80, 560, 560), "#f0e4c8", "black", 16)
    result = trace(picture, with_noise(picture.reduce(4), 8))
    assert len(result.fills) == 3
    assert result.has_fill_near("#f0e4c8", 3)


def test_serifs_of_a_pixel_are_level_bars(trace, tmp_path):
    # Eight slab "I"s of a 14 px font, each at another place within the pixels.
    picture, pen = canvas(720, 160)
    for left in range(30, 690, 83):
        pen.rectangle((left + 14, 35, left + 24, 117), "black")
        for top in (35, 110):
            pen.rectangle((left, top, left + 38, top + 7), "black")
    result = trace(picture, picture.reduce(8))
    assert result.segments <= 4 + 8 * 12
    assert not re.search(
        "[acls]", "".join(re.findall(' d="(.*?)"', (tmp_path / "copy.svg").read_text()))
    )
    assert result.psnr > 26


def test_the_blocks_of_a_jpeg_are_not_taken_for_an_enlargement(trace):
    picture, pen = canvas(2000, 800)
    t = np.linspace(0, 1, 600)
    loops = np.c_[200 + 1600 * t + 90 * np.cos(50 * t), 400 + 220 * np.sin(50 * t)]
    pen.line(loops.ravel().tolist(), "#202060", 10, "curve")
    page = picture.reduce(4).filter(ImageFilter.GaussianBlur(0.7)).point(lambda level: 0.8 * level)
    grain = np.random.default_rng(3).normal(0, 4, (200, 500, 1))
    copy = as_jpeg(Image.fromarray((np.asarray(page) + grain).clip(0, 255).astype("u1")), 85)
    result = trace(picture.point(lambda level: 0.8 * level), copy)
    assert ndimage.label(result.pixels[..., 0] < 0.4)[1] == 1
    assert result.psnr > 25


def test_least_area_is_in_the_pixels_of_an_enlarged_input(trace):
    picture = logo()
    ImageDraw.Draw(picture).rectangle((580, 20, 603, 43), "#00a000")
    large = resized(picture.reduce(4), 4, Image.Resampling.BICUBIC)
    assert trace(picture, large, "--min-area", 400).has_fill_near("#00a000", 4)
    assert not trace(picture, large, "--min-area", 800).has_fill_near("#00a000", 4)


@pytest.mark.parametrize(
    "damage", [lambda small: small, lambda small: as_jpeg(small, 75), DAMAGES["blur"][0]]
)
def test_a_soft_shadow_stays_soft(trace, damage):
    picture, pen = canvas(800, 800)
    pen.rounded_rectangle((200, 220, 660, 680), 60, "#555555")
    picture = picture.filter(ImageFilter.GaussianBlur(24))
    ImageDraw.Draw(picture).rounded_rectangle((130, 140, 590, 600), 60, "#e03020")
    result = trace(picture, damage(picture.reduce(4)))
    across = slice(620, 760)
    assert np.abs(result.pixels[400, across] * 255 - np.asarray(picture)[400, across]).max() < 20


def test_a_noisy_photo_is_still_a_photo(trace, photo):
    picture = Image.fromarray(photo)
    assert trace(picture, with_noise(picture, 8)).is_photo


@pytest.mark.parametrize("flags", [(), ("--preset", "line")])
def test_a_blue_disc_in_a_jpeg_keeps_its_blue_and_has_no_holes(trace, flags):
    picture, pen = canvas(800, 800)
    pen.ellipse((30, 30, 770, 770), BLUE)
    pen.text((400, 400), "Aqua", "white", ImageFont.load_default(220), "mm")
    result = trace(picture, as_jpeg(with_noise(picture.reduce(4), 4), 60), *flags)
    assert len(result.fills) == 2
    assert result.has_fill_near(BLUE, 3)
    well_inside = ndimage.binary_erosion(np.asarray(picture)[..., 0] < 40, iterations=5)
    assert result.pixels[well_inside][:, 0].max() < 0.2


@pytest.mark.parametrize(("width", "quality"), [(4, 75), (6, 45)])
def test_a_thin_blue_ring_in_a_jpeg_stays_blue(trace, width, quality):
    picture, pen = canvas()
    pen.ellipse((40, 40, 600, 600), None, "#1c3fc0", width)
    pen.rectangle((150, 150, 490, 490), "black")
    result = trace(picture, as_jpeg(picture.reduce(4), quality))
    assert len(result.fills) == 3
    red, _, blue = result.pixels[np.asarray(picture)[..., 2] == 0xC0].T
    assert np.mean(blue - red > 0.25) > 0.9


def test_the_thin_outlines_of_a_map_in_a_jpeg_stay_one_ink(trace):
    y, x = np.mgrid[:640, :640]
    lands = ((x + 25 * np.sin(y / 37)) // 170 + 2 * ((y + 20 * np.sin(x / 45)) // 190)).astype(int)
    colors = np.array([[250, 220, 170], [190, 225, 180], [240, 190, 200], [200, 210, 245]], "u1")
    pixels = colors[lands % 4]
    pixels[ndimage.maximum_filter(lands, 5) != ndimage.minimum_filter(lands, 5)] = (70, 60, 60)
    picture = Image.fromarray(pixels)
    result = trace(picture, as_jpeg(picture.reduce(4), 70))
    assert len(result.fills) == 5
    assert result.psnr > 26


@pytest.mark.parametrize(("width", "grain"), [(3, 2.5), (5, 0)])
def test_pencil_strokes_stay_whole(trace, width, grain):
    large = Image.new("L", (900, 600))
    t = np.linspace(0, 1, 200)
    for row in range(3):
        wave = np.c_[60 + 780 * t, 110 + 190 * row + 55 * np.sin(t * (11 + 4 * row))]
        ImageDraw.Draw(large).line(wave.ravel().tolist(), 255, 3 * width, "curve")
    cover = np.asarray(large.reduce(3)) / 255
    random = np.random.default_rng(2)

    def speckle(size):
        values = ndimage.gaussian_filter(random.normal(size=cover.shape), size)
        return values / values.std()

    pressure = np.clip(0.55 + 0.1 * speckle(14) + 0.16 * speckle(0.7), 0.15, 1)
    page = 243 * (1 - cover * pressure) + random.normal(0, grain, cover.shape)
    result = trace(large, Image.fromarray(page.clip(0, 255).astype("u1")))
    assert len(result.fills) == 2
    inked = result.pixels[..., 0] < 0.7
    assert ndimage.label(inked)[1] == 3
    assert inked.mean() == pytest.approx(cover.mean(), rel=0.3)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_the_fringes_of_screen_text_get_no_colours(trace, order):
    large, pen = canvas(2400, 600)
    for y, color in [(40, "black"), (300, "#1040c0")]:
        pen.text((60, y), "Hill Street Little Theatre", color, ImageFont.load_default(190))
    stripes = np.asarray(large.reduce((4, 12)), float)
    stripes = ndimage.convolve1d(stripes, np.array([8, 77, 86, 77, 8]) / 256, axis=1)
    screen = np.dstack([stripes[:, place::3, c] for c, place in enumerate(order)])
    result = trace(large.reduce(3), Image.fromarray(screen.round().astype("u1")))
    assert len(result.fills) == 3
    assert result.psnr > 20


def test_the_shared_signs_score_well(windrow, tmp_path, shared_data):
    signs = shared_data / "signs"
    copies = enlarged.damage_folder(signs, tmp_path / "copies")
    windrow("trace", *copies, "-o", "traced", "--mode", "cpu")
    means = enlarged.score_folder(signs, tmp_path / "traced")["means"]
    for kind, least_psnr in zip(enlarged.KINDS, (33.5, 27.5, 32, 30, 30.5), strict=True):
        assert means[kind]["psnr"] >= least_psnr, kind
        assert means[kind]["colors"] <= 1.2, kind
        assert means[kind]["segments"] <= 230, kind
