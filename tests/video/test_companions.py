"""What a video has besides frames and sound is kept, or named in the notes."""

import json
import subprocess
from fractions import Fraction

import pytest
from clips import TOOLS, ffmpeg, make, notes_of, probe
from PIL import Image

CUES = "1\n00:00:00,100 --> 00:00:00,400\nhyvää\n\n2\n00:00:00,600 --> 00:00:00,900\n<i>bye</i>\n\n"
CHAPTERS = ";FFMETADATA1\ntitle=Holiday\ncamera=Ours\n" + "".join(
    f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={start + 500}\ntitle=At {start}\n"
    for start in (0, 500)
)


def whole(path):
    command = [TOOLS / "ffprobe", "-v", "error", "-of", "json", "-show_chapters", "-show_format"]
    return json.loads(subprocess.check_output([*command, path]))


def cues(path):
    return ffmpeg("-i", path, "-map", "0:s", "-f", "srt", "-").decode().replace("\r", "")


@pytest.fixture
def film(tmp_path):
    """Its clock starts at 100 s."""
    for name, text in {"a.srt": CUES, "a.txt": CHAPTERS, "a.ttf": "glyphs"}.items():
        (tmp_path / name).write_text(text)
    Image.new("RGB", (8, 8), "red").save(tmp_path / "cover.png")
    options = ["-i", tmp_path / "a.srt", "-i", tmp_path / "a.txt", "-map_metadata", 2]
    options += ["-attach", tmp_path / "a.ttf", "-metadata:s:t:0", "mimetype=font/ttf"]
    options += ["-attach", tmp_path / "cover.png", "-metadata:s:t:1", "mimetype=image/png"]
    options += ["-metadata:s:s", "language=fin", "-c:v", "mpeg4", "-c:s", "ass"]
    return make(tmp_path / "in.mkv", *options, "-output_ts_offset", 100)


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".mov", ".webm"])
def test_subtitles_and_chapters_move_with_the_frames(windrow, film, tmp_path, suffix):
    result = tmp_path / f"out{suffix}"
    notes = notes_of(windrow, film, result)
    assert ("converted" in notes) == (suffix != ".mkv")
    assert cues(result) == CUES
    assert probe(result, "s", "stream=index:stream_tags=language")[0]["tags"]["language"] == "fin"
    chapters = [(float(c["start_time"]), c["tags"]["title"]) for c in whole(result)["chapters"]]
    assert chapters == [(0, "At 0"), (0.5, "At 500")]
    tags = {key.lower(): value for key, value in whole(result)["format"]["tags"].items()}
    assert tags["title"] == "Holiday"
    assert ("camera" in tags) != ("camera" in notes.lower())
    covers = [s for s in probe(result, "v", "stream=codec_name") if s["codec_name"] == "png"]
    assert (len(covers) == 1) == (suffix in (".mkv", ".mp4")) == ("cover" not in notes)


def test_fonts_are_kept_in_matroska(windrow, film, tmp_path):
    notes_of(windrow, film, "out.mkv")
    entries = "stream=extradata_hash:stream_tags=filename,mimetype"
    assert probe(tmp_path / "out.mkv", "t", entries) == probe(film, "t", entries) != []


def test_the_subtitles_of_an_mp4_go_to_matroska(windrow, film, tmp_path):
    notes_of(windrow, film, "a.mp4")
    assert "left out" not in notes_of(windrow, "a.mp4", "b.mkv")
    assert cues(tmp_path / "b.mkv") == CUES


def test_all_that_avi_cannot_hold_is_named(windrow, film):
    notes = notes_of(windrow, film, "out.avi")
    for lost in ("subtitles", "fonts", "chapters", "cover", "CAMERA"):
        assert lost in notes


def test_chapters_on_a_late_clock_move_with_it(windrow, tmp_path):
    (tmp_path / "a.txt").write_text(
        ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/10\nSTART=1003\nEND=1009\n"
    )
    source = make(tmp_path / "in.mkv", "-i", tmp_path / "a.txt", "-output_ts_offset", 100)
    notes_of(windrow, source, "out.mkv")
    assert float(whole(tmp_path / "out.mkv")["chapters"][0]["start_time"]) == 0.3


def test_a_disc_keeps_subtitles_that_begin_late(windrow, tmp_path):
    # Two lines in DVD's run-length code, and the commands that place and show it.
    picture = bytes.fromhex(
        "0020 0008 9090 9090 0000 0008 01 033210 04fff0 05000001000001 0600040006 ff"
    )
    picture = len(picture).to_bytes(2) + picture[2:]
    whole_disc = make(tmp_path / "in.vob", "-r", 25, seconds=9).read_bytes()
    ticks = 8 * 90_000
    time = (0x21 << 32 | (ticks >> 15) << 17 | 1 << 16 | (ticks & 0x7FFF) << 1 | 1).to_bytes(5)
    payload = b"\x81\x80\x05" + time + b"\x20" + picture
    packet = b"\0\0\1\xbd" + len(payload).to_bytes(2) + payload
    (tmp_path / "in.vob").write_bytes(whole_disc + packet)
    notes_of(windrow, "in.vob", "out.mkv")
    (cue,) = probe(tmp_path / "out.mkv", "s", "packet=pts_time,size")
    assert (float(cue["pts_time"]), int(cue["size"])) == (
        pytest.approx(7.46, abs=0.05),
        len(picture),
    )
    assert "dvd_subtitle subtitles, so they were left out" in notes_of(
        windrow, "in.vob", "out.webm"
    )


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("in.mkv", "-map 0 -map 0", "several video streams"),
        ("in.ts", "-map 0 -map 0 -program st=0 -program st=1", "several programmes"),
    ],
)
def test_further_pictures_are_named(windrow, tmp_path, name, options, words):
    assert words in notes_of(windrow, make(tmp_path / name, *options.split()), "out.mkv")


@pytest.mark.parametrize("name", ["in.mkv", "in.ivf"])  # The second has it only in its frames.
def test_hdr_mastering_data_is_kept(windrow, tmp_path, name):
    display = "G(0.265,0.69)B(0.15,0.06)R(0.68,0.32)WP(0.3127,0.329)L(1000,0.005)"
    coding = ["-c:v", "libsvtav1", "-pix_fmt", "yuv420p10le", "-preset", 12, "-svtav1-params"]
    coding += [f"mastering-display={display}:content-light=900,300:lp=1"]
    source = make(tmp_path / name, *coding, size="64x64", seconds=0.2)
    expected = {"red_x": 0.68, "green_y": 0.69, "blue_x": 0.15, "white_point_y": 0.329}
    expected |= {
        "max_luminance": 1000,
        "min_luminance": 0.005,
        "max_content": 900,
        "max_average": 300,
    }
    for suffix in (".mp4", ".mov", ".mkv", ".webm"):
        result = tmp_path / f"out{suffix}"
        assert "HDR" not in notes_of(windrow, source, result)
        (stream,) = probe(result, "v", "stream=index:stream_side_data")
        found = {key: value for side in stream["side_data_list"] for key, value in side.items()}
        for key, value in expected.items():
            assert float(Fraction(found[key])) == pytest.approx(value, abs=1e-4), key
        source = result
    assert "cannot hold HDR mastering data" in notes_of(windrow, source, "out.avi")
