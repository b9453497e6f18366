"""The options and formats for cutters, plotters and printers, as other programs read them."""

import io
import math
import pickle
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import ezdxf
import ezdxf.path
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw
from scipy import ndimage

import windrow as wr

PROGRAMS = Path(sys.executable).parent
INKSCAPE = "{http://www.inkscape.org/namespaces/inkscape}"
WIDTH, HEIGHT, FINE = 160, 120, 6
RED, BLUE = "#d32f2f", "#1a237e"


def picture_of(*shapes, ground="white"):
    """Each shape is a method of ImageDraw, its coordinates and its colour."""
    large = Image.new("RGBA", (WIDTH * FINE, HEIGHT * FINE), ground)
    for method, places, color in shapes:
        options = {"width": 3 * FINE} if method == "line" else {}
        getattr(ImageDraw.Draw(large), method)([FINE * p for p in places], color, **options)
    return large.reduce(FINE)


def sign(ground="white"):
    """A red ring of radii 30 and 15, and a blue ellipse."""
    return picture_of(
        ("ellipse", (10, 15, 70, 75), RED),
        ("ellipse", (25, 30, 55, 60), ground),
        ("ellipse", (80, 70, 150, 110), BLUE),
        ground=ground,
    )


def scribble():
    zigzag = ("line", (10, 90, 40, 20, 70, 90, 100, 20, 150, 80), BLUE)
    return picture_of(zigzag, ("ellipse", (130, 20, 135, 25), BLUE))


def photographed(picture):
    """On tinted paper with grain, in light that falls off to one side."""
    light = np.linspace(1, 0.75, WIDTH)[:, None] * (0.95, 0.93, 0.88)
    grain = np.random.default_rng(1).normal(0, 3, (HEIGHT, WIDTH, 1))
    return np.clip(np.asarray(picture)[..., :3] * light + grain, 0, 255).astype("u1")


def run(program, *arguments, **options):
    done = subprocess.run(
        [PROGRAMS / program, *arguments], capture_output=True, **options, check=True
    )
    assert not done.stderr
    return done.stdout


def pixels(png, mode="RGBA"):
    return np.asarray(Image.open(io.BytesIO(png)).convert(mode), float)


def render(svg, *flags):
    flags = ("--skip-system-fonts", "--resources-dir", ".", *flags)
    return pixels(run("resvg", *flags, "-", "-c", input=svg.encode()))


def opacity(drawing):
    return render(wr.to_svg(drawing))[..., 3] / 255


def ink_of(picture):
    return np.asarray(picture.convert("L")) < 160


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def colors(drawing):
    return {"#{:02x}{:02x}{:02x}".format(*path.fill.color) for path in drawing.paths}


def traced(windrow, *arguments):
    return windrow.report("trace", *arguments, "--mode", "cpu")["files"][0]


@pytest.fixture
def sign_file(tmp_path):
    sign().save(tmp_path / "sign.png")
    return "sign.png"


@pytest.mark.parametrize("ground", ["white", "black", "#ffe082"])
@pytest.mark.parametrize("cutout", [False, True])
def test_the_background_goes_from_holes_too_and_is_no_colour(ground, cutout):
    drawing = wr.trace(sign(ground), remove_background=True, colors=2, cutout=cutout)
    assert colors(drawing) == {RED, BLUE}
    assert np.abs(opacity(drawing) - np.asarray(sign("#0000"))[..., 3] / 255).max() < 0.3
    assert not drawing.notes


def test_a_shaded_background_goes():
    drawing = wr.trace(photographed(sign()), remove_background=True)
    assert overlap(opacity(drawing) > 0.5, ink_of(sign())) > 0.95


def test_transparency_is_the_only_background_of_a_picture_that_has_it():
    badge = picture_of(("ellipse", (30, 10, 130, 110), "white"), ground="#0000")
    assert colors(wr.trace(badge, remove_background=True)) == {"#ffffff"}


@pytest.mark.parametrize("turns", range(4))
def test_of_two_colours_that_share_the_edge_one_stays(turns):
    halves = np.rot90(np.kron([[0, 255]], np.ones((40, 20))).astype("u1"), turns)
    drawing = wr.trace(halves, remove_background=True)
    assert opacity(drawing).mean() == 0.5
    assert "other colours" in drawing.notes[0]


def test_a_picture_with_no_background_says_so():
    quarters = [("rectangle", (0, 0, 160, 120), "teal")] + [
        ("polygon", (80, 60, *a, *b), color)
        for a, b, color in [
            ((0, 0), (160, 0), RED),
            ((160, 0), (160, 120), BLUE),
            ((160, 120), (0, 120), "gold"),
        ]
    ]
    drawing = wr.trace(picture_of(*quarters), remove_background=True)
    assert opacity(drawing).min() == 1
    assert "no background" in drawing.notes[0]


@pytest.mark.parametrize("paper", [np.asarray, photographed])
@pytest.mark.parametrize(
    "options", [{"colors": 1}, {"palette": [(0, 0, 0), (0, 0, 0, 0)]}, {"palette": [(0, 0, 0)]}]
)
def test_one_ink_draws_a_signature_on_nothing(paper, options):
    drawing = wr.trace(paper(scribble()), **options)
    assert len(colors(drawing)) == 1
    assert max(drawing.paths[0].fill.color[:3]) < 140
    assert overlap(opacity(drawing) > 0.5, ink_of(scribble())) > 0.85


def test_specks_and_holes_under_the_least_area_go():
    picture = picture_of(
        ("rectangle", (10, 10, 70, 70), "black"),
        ("rectangle", (20, 20, 24, 24), "white"),
        ("rectangle", (40, 40, 46, 46), "white"),
        ("rectangle", (100, 20, 104, 24), "black"),
        ("rectangle", (120, 20, 126, 26), "black"),
    )

    def blobs(min_area):
        ink = opacity(wr.trace(picture, min_area=min_area, remove_background=True)) > 0.5
        return ndimage.label(ink)[1], ndimage.label(~ink)[1] - 1

    assert [blobs(area) for area in (0, 15, 20, 35, 42)] == [(3, 2), (3, 2), (2, 1), (2, 1), (1, 0)]


@pytest.mark.parametrize(("threshold", "edge"), [(64, 64), (0.5, 127.5), (200, 200)])
def test_the_threshold_parts_ink_from_paper(threshold, edge):
    ramp = np.tile(np.arange(256, dtype="u1"), (20, 1))
    drawing = wr.trace(ramp, threshold=threshold)
    assert drawing.preset == "line"
    shown = render(wr.to_svg(drawing))[10, :, 0]
    assert abs((shown < (shown[0] + shown[-1]) / 2).sum() - edge) <= 1


def test_the_background_of_a_thresholded_picture_may_be_the_dark_side():
    picture = picture_of(("ellipse", (50, 30, 110, 90), "white"), ground="black")
    assert colors(wr.trace(picture, threshold=128, remove_background=True)) == {"#ffffff"}


def test_cut_out_colours_are_named_layers(windrow, tmp_path, sign_file):
    traced(windrow, sign_file, "-o", "a.svg", "--cutout", "--remove-background")
    layers = list(ElementTree.parse(tmp_path / "a.svg").getroot())
    assert [layer.get(INKSCAPE + "groupmode") for layer in layers] == ["layer"] * 2
    for number, (path,) in enumerate(layers, 1):
        assert layers[number - 1].get(INKSCAPE + "label") == f"{number} {path.get('fill')}"


@pytest.mark.parametrize(
    ("dpi", "flags", "size"),
    [
        (None, [], ("160", "120")),
        ((1, 1), [], ("160", "120")),
        ((96, 96), [], ("160", "120")),
        ((200, 200), [], ("20.32mm", "15.24mm")),
        ((200, 100), [], ("20.32mm", "30.48mm")),
        ((200, 200), ["--width", "4in"], ("101.6mm", "76.2mm")),
        ((200, 100), ["--dpi", "400"], ("10.16mm", "7.62mm")),
        (None, ["--width", "10cm"], ("100mm", "75mm")),
    ],
)
def test_the_size_comes_from_a_flag_or_else_the_file(windrow, tmp_path, dpi, flags, size):
    sign().save(tmp_path / "sign.png", dpi=dpi)
    traced(windrow, "sign.png", "-o", "a.svg", *flags)
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert (root.get("width"), root.get("height"), root.get("viewBox")) == (*size, "0 0 160 120")


def shaded():
    x = np.linspace(0, 1, WIDTH)[:, None]
    ground = np.tile((1 - x) * (250, 220, 90) + x * (90, 200, 250), (HEIGHT, 1, 1)).astype("u1")
    return Image.alpha_composite(Image.fromarray(ground).convert("RGBA"), sign("#0000"))


def glow():
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    away = np.hypot(x - 70, y - 50)[..., None] / 120
    return Image.fromarray(((1 - away) * (250, 220, 90) + away * (90, 20, 50)).astype("u1"))


def glass():
    return picture_of(("ellipse", (30, 10, 130, 110), "#1a237e80"), ground="#0000")


@pytest.mark.parametrize("extension", ["pdf", "eps"])
@pytest.mark.parametrize(
    ("picture", "flags"), [(sign, []), (shaded, []), (glass, []), (scribble, ["--centerline"])]
)
def test_a_page_looks_like_the_svg_and_has_no_pixels(windrow, tmp_path, extension, picture, flags):
    picture().save(tmp_path / "in.png")
    page = tmp_path / f"a.{extension}"
    traced(windrow, "in.png", "-o", "a.svg", *flags)
    notes = traced(windrow, "in.png", "-o", page, "--dpi", 72, *flags)["notes"]
    assert bool(notes) == (picture is glass and extension == "eps")
    if extension == "pdf":
        assert f"{WIDTH} x {HEIGHT} pts" in run("pdfinfo", page).decode()
        assert len(run("pdfimages", "-list", page).splitlines()) == 2
        png = run("pdftoppm", "-png", "-r", "288", page)
    else:
        assert "/ImageType" not in page.read_text()
        on_page = ["-g640x480", "-r288", "-sDEVICE=png16m", "-dGraphicsAlphaBits=4"]
        png = run("gs", "-q", *on_page, "-dNOEPS", "-o", "-", page)
    wanted = render((tmp_path / "a.svg").read_text(), "-z", "4", "--background", "white")
    assert np.abs(pixels(png) - wanted).mean() < 1


@pytest.mark.filterwarnings("ignore:save")
@pytest.mark.parametrize(
    ("picture", "centerline"), [(shaded, False), (glass, False), (glow, False), (scribble, True)]
)
def test_python_saves_the_same_bytes_as_the_command(windrow, tmp_path, picture, centerline):
    picture().save(tmp_path / "in.png")
    flags = ["--cutout", "--width", "9cm", *(["--centerline"] if centerline else [])]
    drawing = wr.trace(np.asarray(picture()), cutout=True, width="9cm", centerline=centerline)
    for format in ("svg", "pdf", "eps", "dxf"):
        windrow("trace", "in.png", "-o", f"command.{format}", *flags)
        drawing.save(tmp_path / f"python.{format.upper()}")
        drawing.save(file := io.BytesIO(), format)
        wanted = (tmp_path / f"command.{format}").read_bytes()
        assert (tmp_path / f"python.{format.upper()}").read_bytes() == wanted, format
        assert file.getvalue() == wanted, format


def test_saving_names_what_it_cannot_do(tmp_path, monkeypatch):
    drawing = wr.trace(np.asarray(glass()))
    with pytest.warns(RuntimeWarning, match="mixed with white"):
        drawing.save(io.BytesIO(), "eps")
    with pytest.raises(ValueError, match=r"svg, pdf, eps or dxf, got '\.png'"):
        drawing.save(tmp_path / "a.png")
    with pytest.raises(ValueError, match="svg, pdf, eps or dxf, got None"):
        drawing.save(io.BytesIO())
    with pytest.raises(TypeError, match="a path or an open file"):
        drawing.save(3, "svg")
    monkeypatch.setitem(sys.modules, "cairocffi", None)
    monkeypatch.delitem(sys.modules, "windrow._cairo")
    monkeypatch.delattr(wr, "_cairo")
    with pytest.raises(ImportError, match=r"windrow\[pdf\]"):
        drawing.save(tmp_path / "a.pdf")
    assert not list(tmp_path.iterdir())


def test_a_page_has_no_date_and_names_an_assumed_size(windrow, tmp_path, sign_file):
    assert "96 pixels" in traced(windrow, sign_file, "-o", "a.pdf")["notes"][0]
    assert "Date" not in run("pdfinfo", tmp_path / "a.pdf").decode()
    traced(windrow, sign_file, "-o", "a.eps")
    assert "Date" not in (tmp_path / "a.eps").read_text()


def read_dxf(text):
    document = ezdxf.read(io.StringIO(text))
    audit = document.audit()
    assert not audit.errors
    assert not audit.fixes
    assert document.units == ezdxf.units.MM
    return document


def points_of(entity):
    return np.array([(p.x, p.y) for p in ezdxf.path.make_path(entity).flattening(0.002)])


def test_a_dxf_has_true_circles_and_arcs_in_millimetres(windrow, tmp_path, sign_file):
    traced(windrow, sign_file, "-o", "a.dxf", "--width", "80mm", "--remove-background")
    document = read_dxf((tmp_path / "a.dxf").read_text())
    circles = document.query("CIRCLE[layer=='color_d32f2f']")
    assert sorted(c.dxf.radius for c in circles) == pytest.approx([7.5, 15], abs=0.08)
    assert circles[0].dxf.center.xyz == pytest.approx((20, 37.5, 0), abs=0.08)
    assert document.layers.get("color_d32f2f").rgb == (0xD3, 0x2F, 0x2F)
    (ellipse,) = document.query("LWPOLYLINE[layer=='color_1a237e']")
    assert ellipse.closed
    assert ellipse.has_arc
    assert len(ellipse) < 50
    assert np.hypot(*((points_of(ellipse) - (57.5, 15)) / (17.5, 10)).T) == pytest.approx(
        1, abs=0.02
    )


@pytest.mark.parametrize("height_mm", [100, 50])
def test_cubics_and_arcs_keep_their_course_in_a_dxf(height_mm):
    controls = np.array([(10, 10), (120, 10), (-20, 90), (90, 90)], float)
    start, first, second, end = (wr.Point(*p) for p in controls)
    curves = (
        wr.Curve(wr.CurveKind.cubic, end, first, second),
        wr.Curve(wr.CurveKind.arc, wr.Point(70, 70), radius=20, large=True, clockwise=True),
    )
    path = wr.Path(wr.Fill(wr.FillKind.solid, wr.Rgba()), (wr.Contour(start, curves),), 0.5)
    drawing = wr.Drawing(100, 100, [path], width_mm=100, height_mm=height_mm)
    (line,) = read_dxf(wr.to_dxf(drawing)).modelspace()
    assert (line.closed, line.dxf.lineweight) == (False, 50)
    t = np.linspace(0, 1, 8000)[:, None]
    cubic = sum(math.comb(3, i) * t**i * (1 - t) ** (3 - i) * controls[i] for i in range(4))
    arc = (70, 90) + 20 * np.hstack([np.cos(1.5 * np.pi * t), np.sin(1.5 * np.pi * t)])
    wanted = (np.vstack([cubic, arc]) - (0, 100)) * (1, -height_mm / 100)
    assert max(np.hypot(*(wanted - p).T).min() for p in points_of(line)) < 0.04


def test_a_gradient_is_cut_as_one_shape(windrow, tmp_path):
    shaded().save(tmp_path / "in.png")
    assert "no gradients" in traced(windrow, "in.png", "-o", "a.dxf", "--dpi", 100)["notes"][0]
    # The frame, and both sides of three borders.
    assert len(read_dxf((tmp_path / "a.dxf").read_text()).modelspace()) == 7


def test_stacked_shapes_are_not_for_cutting():
    with pytest.raises(wr.Error, match="cutout"):
        wr.to_dxf(wr.trace(sign()))


def test_python_and_the_command_agree(windrow, tmp_path):
    scribble().save(tmp_path / "in.png")
    flags = ["--centerline", "--cutout", "--threshold", 150, "--min-area", 30, "--width", "2in"]
    drawing = wr.trace(
        scribble(), centerline=True, cutout=True, threshold=150, min_area=30, width="2in"
    )
    assert len(drawing.paths[0].contours) == 1
    for name, text_of in [("a.svg", wr.to_svg), ("a.dxf", wr.to_dxf)]:
        traced(windrow, "in.png", "-o", name, *flags)
        assert (tmp_path / name).read_text() == text_of(pickle.loads(pickle.dumps(drawing)))


def test_centre_lines_of_a_photographed_signature_cover_its_ink():
    jpeg = io.BytesIO()
    Image.fromarray(photographed(scribble())).save(jpeg, "JPEG", quality=85)
    drawing = wr.trace(Image.open(jpeg), centerline=True)
    assert sum(len(path.contours) for path in drawing.paths) == 2
    assert overlap(opacity(drawing) > 0.5, ink_of(scribble())) > 0.8


@pytest.mark.parametrize(
    ("dtype", "dark", "light", "fills", "words"),
    [
        ("i2", 300, 320, {"#000000", "#ffffff"}, "300 was taken for black"),
        ("f4", -5, 0.5, {"#000000", "#ffffff"}, "-5 was taken for black"),
        ("f4", 16, 240, {"#101010", "#f0f0f0"}, "255 for white"),
        ("f4", -0.05, 1.05, {"#000000", "#ffffff"}, "clipped"),
        ("f4", np.nan, 1, {"#000000", "#ffffff"}, "NaN"),
    ],
)
def test_wide_samples_are_never_clipped_silently(
    windrow, tmp_path, dtype, dark, light, fills, words
):
    tifffile.imwrite(tmp_path / "in.tif", np.where(ink_of(sign()), dark, light).astype(dtype))
    assert words in " ".join(traced(windrow, "in.tif", "-o", "a.svg")["notes"])
    assert set(re.findall("#[0-9a-f]{6}", (tmp_path / "a.svg").read_text())) == fills


def test_a_range_sets_black_and_white():
    drawing = wr.trace(np.where(ink_of(sign()), 1020, 3060).astype("u2"), range=(0, 4080))
    assert (colors(drawing), drawing.notes) == ({"#404040", "#bfbfbf"}, ())
    clipped = wr.trace(np.where(ink_of(sign()), 1020, 5000).astype("u2"), range=(0, 4080))
    assert clipped.notes == ("samples outside the range of 0 to 4080 were clipped",)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--width", "100"], "as in 100mm"),
        (["--width", "0mm"], "as in 100mm"),
        (["--width", "1e9m"], "1 km"),
        (["--width", "1in", "--dpi", "9"], "--width"),
        (["--dpi", "0"], "above 0"),
        (["--threshold", "300"], "255"),
        (["--threshold", "9", "--preset", "art"], "line preset"),
        (["--min-area", "-1"], "0 or more"),
        (["--centerline", "--preset", "photo"], "centerline"),
    ],
)
def test_wrong_usage_is_named(windrow, sign_file, flags, words):
    assert words in windrow.error("trace", sign_file, "-o", "a.svg", *flags, status=2)
