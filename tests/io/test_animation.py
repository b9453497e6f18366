"""An animation comes out as one, where the output's format can be."""

import numpy as np
import pytest
from PIL import Image, ImageSequence
from tiny_models import doubler

UNFILTERED = ("--median", 0, "--radius", 0)
FORMATS = ["gif", "webp", "png"]
MILLISECONDS = [40, 250, 70]


def write_animation(path, background=(0, 0, 0, 0), **options):
    """A square that moves, and must leave no trail."""
    frames = np.full((3, 12, 20, 4), background, np.uint8)
    for i, colour in enumerate([(255, 0, 0), (10, 200, 30), (40, 50, 220)]):
        frames[i, 2:8, 5 * i : 5 * i + 6] = (*colour, 255)
    first, *rest = map(Image.fromarray, frames)
    options = {"duration": MILLISECONDS, "loop": 3, "lossless": True} | options
    first.save(path, save_all=True, append_images=rest, **options)
    return frames


def read_animation(path):
    """The frames as they are seen, their times, and how often they play."""
    with Image.open(path) as image:
        repeats = image.info.get("loop")
        seen = [
            (np.array(f.convert("RGBA")), f.info["duration"]) for f in ImageSequence.Iterator(image)
        ]
    frames = np.stack([frame for frame, _ in seen])
    if path.suffix == ".gif" and repeats != 0:
        repeats = (repeats or 0) + 1  # GIF does not count the first time.
    return frames * (frames[..., 3:] > 0), [time for _, time in seen], repeats


@pytest.mark.parametrize("result", FORMATS)
@pytest.mark.parametrize("source", FORMATS)
def test_frames_times_and_repeats_are_kept(windrow, tmp_path, source, result):
    source, result = tmp_path / f"a.{source}", tmp_path / f"b.{result}"
    frames = write_animation(source, disposal=2 if source.suffix == ".gif" else 1)
    (entry,) = windrow.report("denoise", source, "-o", result, "--quality", 100, *UNFILTERED)[
        "files"
    ]
    assert entry["frames"] == 3
    seen, milliseconds, plays = read_animation(result)
    np.testing.assert_array_equal(seen, frames)
    assert (milliseconds, plays) == (MILLISECONDS, read_animation(source)[2])


@pytest.mark.parametrize("options", [{"loop": 0}, {"loop": None}])
def test_a_gif_plays_for_ever_or_once(convert, tmp_path, options):
    write_animation(tmp_path / "a.gif", (9, 9, 9, 255), **options)
    assert read_animation(convert("a.gif", "b.gif"))[2] == read_animation(tmp_path / "a.gif")[2]


@pytest.mark.parametrize(("disposal", "blend"), [(0, 0), (0, 1), (1, 1), (2, 0)])
def test_png_frames_are_drawn_on_those_before(convert, tmp_path, disposal, blend):
    write_animation(tmp_path / "a.png", (9, 9, 9, 255), disposal=disposal, blend=blend)
    expected = read_animation(tmp_path / "a.png")[0]
    np.testing.assert_array_equal(read_animation(convert("a.png", "b.png"))[0], expected)


def test_each_frame_is_filtered_as_a_picture_would_be(windrow, photo, tmp_path):
    first, second = Image.fromarray(photo), Image.fromarray(photo[::-1])
    first.save(
        tmp_path / "a.webp", save_all=True, append_images=[second], lossless=True, duration=50
    )
    second.save(tmp_path / "still.png")
    windrow("denoise", "a.webp", "still.png", "-o", "out")
    with Image.open(tmp_path / "out/still.png") as expected:
        np.testing.assert_array_equal(
            read_animation(tmp_path / "out/a.png")[0][1, ..., :3], expected
        )


def test_upscale_keeps_an_animation_within_the_limit(windrow, tmp_path):
    frames = write_animation(tmp_path / "a.gif", (9, 9, 9, 255))
    command = ("upscale", "a.gif", "-o", "b.gif", "--model", doubler(tmp_path))
    assert "20x12 in 3 frames" in windrow.error(*command, "--max-pixels", 700)
    assert "40x24 in 3 frames" in windrow.error(*command, "--max-pixels", 2000)
    windrow(*command)
    np.testing.assert_array_equal(
        read_animation(tmp_path / "b.gif")[0], frames.repeat(2, 1).repeat(2, 2)
    )


@pytest.mark.parametrize("extension", FORMATS)
def test_an_animation_cut_in_its_last_frame_is_an_error(windrow, photo, tmp_path, extension):
    path = tmp_path / f"a.{extension}"
    Image.fromarray(photo).save(path, save_all=True, append_images=[Image.fromarray(photo[::-1])])
    path.write_bytes(path.read_bytes()[:-500])
    assert "damaged" in windrow.error("denoise", path, "-o", "b.webp")


@pytest.mark.parametrize(("shortest", "written"), [(10, 100), (11, 11)])
def test_webp_names_the_frames_that_it_slows(windrow, tmp_path, shortest, written):
    write_animation(tmp_path / "in.png", duration=[40, shortest, 70])
    notes = windrow("denoise", "in.png", "-o", "out.webp", *UNFILTERED).stderr
    assert list(read_animation(tmp_path / "out.webp")[1]) == [40, written, 70]
    assert ("for 100 ms" in notes) == (written != shortest)
