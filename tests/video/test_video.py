"""The command on the frames of a video."""

import os
import pty
import resource
import struct
import subprocess
import sys

import numpy as np
import pytest
from clips import LOSSLESS, UNCHANGED, assert_alike, ffmpeg, frames, make, notes_of, probe, times
from PIL import Image
from skimage import data
from tiny_models import doubler


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".mov"])
def test_keeps_every_frame_its_timestamp_and_the_audio(windrow, tmp_path, suffix):
    uneven = ["-fps_mode", "passthrough", "-enc_time_base", "1/1000", "-c:v", "mpeg4", "-bf", 2]
    source = make(
        tmp_path / "in.mp4",
        *uneven,
        "-q:v",
        2,
        audio="aac",
        filters="settb=1/1000,setpts=N*60+N*N*5",
    )
    result = tmp_path / f"out{suffix}"
    assert notes_of(windrow, source, result) == ""
    assert len(set(np.diff(times(source)).round(3))) == 9
    assert times(result) == times(source)
    assert_alike(frames(result), frames(source))

    before, after = (probe(path, "a", "packet=data_hash,pts_time") for path in (source, result))
    assert [packet["data_hash"] for packet in after] == [packet["data_hash"] for packet in before]
    assert float(after[9]["pts_time"]) == pytest.approx(float(before[9]["pts_time"]), abs=1e-3)


@pytest.mark.parametrize(
    ("pixels", "matrix", "levels", "mode"),
    [
        ("yuv420p", "bt709", "tv", "cpu"),
        ("yuv420p", "bt470bg", "pc", "gpu"),
        ("yuv420p10le", "bt2020nc", "tv", "gpu"),
        ("yuv422p", "bt709", "pc", "cpu"),
    ],
)
def test_honours_matrix_range_and_depth(windrow, tmp_path, pixels, matrix, levels, mode):
    convert = (
        f"scale=out_color_matrix={matrix}:out_range={levels}:out_chroma_loc=left,format={pixels}"
    )
    tags = ["-color_range", levels, "-chroma_sample_location", "left"]
    source = make(tmp_path / "in.mkv", "-c:v", "ffv1", *tags, filters=convert)
    windrow("denoise", source, "-o", "rgb.mkv", *UNCHANGED, *LOSSLESS, "--mode", mode)
    assert_alike(frames(tmp_path / "rgb.mkv"), frames(source), 0.5)

    windrow("denoise", source, "-o", "out.mp4", *UNCHANGED)
    assert_alike(frames(tmp_path / "out.mp4"), frames(source))
    (stream,) = probe(tmp_path / "out.mp4", "v", "stream=color_space,color_range,pix_fmt")
    assert (stream["color_space"], stream["color_range"]) == (matrix, levels)
    assert ("10" in stream["pix_fmt"]) == ("10" in pixels)


@pytest.mark.parametrize("size", ["512x64", "64x512"])
def test_mp4_is_h264_whether_or_not_its_frames_can_be_sliced(windrow, tmp_path, size):
    source = make(tmp_path / "in.mkv", "-c:v", "ffv1", size=size, seconds=0.2)
    windrow("denoise", source, "-o", "out.mp4", *UNCHANGED)
    assert probe(tmp_path / "out.mp4", "v", "stream=codec_name")[0]["codec_name"] == "h264"
    assert_alike(frames(tmp_path / "out.mp4"), frames(source))


@pytest.mark.parametrize("turn", ["90", "180", "270", "90 -display_hflip"])
def test_turns_frames_upright(windrow, tmp_path, turn):
    plain = make(tmp_path / "plain.mp4", "-c:v", "mpeg4", "-q:v", 2, seconds=0.2)
    ffmpeg("-display_rotation", *turn.split(), "-i", plain, "-c", "copy", tmp_path / "in.mp4")
    windrow("denoise", "in.mp4", "-o", "out.mp4", *UNCHANGED)
    assert_alike(frames(tmp_path / "out.mp4"), frames(tmp_path / "in.mp4"))


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm", ".avi"])
@pytest.mark.parametrize("size", ["65:47", "64:48", "4:2"])
def test_any_size_goes_to_any_container(windrow, tmp_path, suffix, size):
    source = make(tmp_path / "in.mkv", "-c:v", "ffv1", size="66x48", filters=f"crop={size}")
    result = tmp_path / f"out{suffix}"
    windrow("denoise", source, "-o", result, *UNCHANGED)
    assert_alike(frames(result), frames(source), 3)


def test_keeps_alpha_or_flattens_it_on_white(windrow, tmp_path):
    source = make(tmp_path / "in.mov", "-c:v", "png", filters="format=rgba,lutrgb=a=64")
    windrow("denoise", source, "-o", "out.webm", *UNCHANGED)
    windrow("denoise", "out.webm", "-o", "out.mov", *UNCHANGED)
    assert_alike(frames(tmp_path / "out.mov", "rgba"), frames(source, "rgba"))
    assert "flattened on white" in notes_of(windrow, source, "out.mp4")
    assert_alike(frames(tmp_path / "out.mp4"), 255 - (255 - frames(source)) * 64 / 255)


def test_reads_past_a_wrong_frame_count(windrow, tmp_path):
    source = make(tmp_path / "in.avi", "-c:v", "mpeg4")
    contents = bytearray(source.read_bytes())
    for count in (contents.index(b"avih") + 24, contents.index(b"strh") + 40):
        assert contents[count] == 10
        contents[count] = 4
    source.write_bytes(contents)
    windrow("denoise", source, "-o", "out.mp4", *UNCHANGED)
    assert len(times(tmp_path / "out.mp4")) == 10


def test_upscales_each_frame(windrow, tmp_path):
    source = make(tmp_path / "in.mkv", "-c:v", "ffv1")
    windrow("upscale", source, "-o", "out.mkv", "--model", doubler(tmp_path), *LOSSLESS)
    expected = frames(source).repeat(2, axis=1).repeat(2, axis=2)
    assert np.array_equal(frames(tmp_path / "out.mkv"), expected)


def test_superpixels_hold_still_where_the_picture_does(windrow, tmp_path):
    # A still photograph, of which one corner flickers.
    Image.fromarray(data.astronaut()[:128, 160:320]).save(tmp_path / "still.png")
    flicker = "drawbox=w=16:h=16:c=red:t=fill:enable=mod(n\\,2)"
    source = tmp_path / "in.mkv"
    ffmpeg(
        "-loop",
        1,
        "-i",
        tmp_path / "still.png",
        "-frames",
        8,
        "-vf",
        flicker,
        "-c:v",
        "ffv1",
        source,
    )
    windrow("segment", source, "-o", "lines.mkv", "--mean", "mean.mkv", "--count", 80, *LOSSLESS)
    original, lines, mean = (frames(tmp_path / f"{name}.mkv") for name in ("in", "lines", "mean"))
    assert 40 < len(np.unique(mean[-1].reshape(-1, 3), axis=0)) < 120
    borders = (lines != original).any(axis=3)[:, 48:, 48:]
    assert 0.05 < borders.mean() < 0.5
    assert (borders[-1] != borders[-2]).mean() < 0.01


@pytest.mark.parametrize("name", ["-a b.mp4", "né%d[1].mp4", "pipe:0.mp4", "concat:a|b.mp4"])
def test_a_name_is_only_a_name(windrow, tmp_path, name):
    make(tmp_path / name, "-c:v", "mpeg4", audio="aac", seconds=0.2)
    windrow("denoise", name, f"--output={name}.mkv", *UNCHANGED)
    assert len(times(tmp_path / f"{name}.mkv")) == 2


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile part.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\npart.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_refuses_a_playlist(windrow, tmp_path, text):
    make(tmp_path / "part.ts")
    (tmp_path / "in.mp4").write_text(text)
    assert "in.mp4" in windrow.error("denoise", "in.mp4", "-o", "out.mp4")


@pytest.mark.parametrize("name", ["in.mp4", "fast.mp4", "in.mkv", "in.avi", "in.ts"])
@pytest.mark.parametrize("where", ["within a packet", "between packets"])
def test_a_truncated_file_is_an_error(windrow, tmp_path, name, where):
    if name == "in.ts" and where == "between packets":
        where = "just into a packet"  # A broadcast states no length, so a clean cut cannot show.
    index_first = ["-movflags", "faststart"] if name == "fast.mp4" else []
    source = make(tmp_path / name, "-c:v", "mpeg4", "-g", 1, "-q:v", 1, *index_first, size="128x96")
    packet = probe(source, "v", "packet=pos,size")[7]
    extra = {"within a packet": int(packet["size"]) // 2, "just into a packet": 20}.get(where, 0)
    os.truncate(source, int(packet["pos"]) + extra)
    (tmp_path / "out.mp4").write_text("old")
    assert "truncated" in windrow.error("denoise", name, "-o", "out.mp4", *UNCHANGED)
    assert (tmp_path / "out.mp4").read_text() == "old"


def test_half_a_raw_frame_is_an_error(windrow, tmp_path):
    source = make(tmp_path / "in.y4m", "-pix_fmt", "yuv420p")
    windrow("denoise", source, "-o", "whole.mp4", *UNCHANGED)
    os.truncate(source, source.stat().st_size - 2000)
    assert "truncated" in windrow.error("denoise", source, "-o", "out.mp4", *UNCHANGED)


def test_a_damaged_frame_is_an_error(windrow, tmp_path):
    source = make(tmp_path / "in.mp4", "-c:v", "mpeg4", "-g", 1, "-q:v", 1)
    packet = probe(source, "v", "packet=pos,size")[5]
    with source.open("r+b") as file:
        file.seek(int(packet["pos"]) + int(packet["size"]) // 2)
        file.write(bytes(40))
    assert "damaged" in windrow.error("denoise", source, "-o", "out.mp4", *UNCHANGED)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_full_disk_leaves_the_old_output(windrow, tmp_path, suffix):
    source = make(tmp_path / "in.mkv", "-c:v", "ffv1")
    (tmp_path / f"out{suffix}").write_text("old")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    arguments = ["denoise", source, "-o", f"out{suffix}", *UNCHANGED]
    assert "cannot write" in windrow.error(*arguments, preexec_fn=limit)
    assert (tmp_path / f"out{suffix}").read_text() == "old"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-o out.mp4 --codec abacus", "no video encoder abacus"),
        ("-o out.mkv --codec ffv1 --codec-options speed=9", "no option speed"),
        ("-o out.mp4 --max-pixels 3000", "3000"),
    ],
)
def test_refuses_what_it_cannot_write(windrow, tmp_path, options, words):
    make(tmp_path / "in.mp4", "-c:v", "mpeg4", audio="aac", seconds=0.2)
    assert words in windrow.error("denoise", "in.mp4", *options.split(), *UNCHANGED)


def test_memory_stays_flat_over_a_long_clip(command_path, tmp_path):
    def peak_kilobytes(seconds):
        source = tmp_path / f"{seconds}.mp4"
        ffmpeg("-f", "lavfi", "-i", f"color=s=160x120:r=25:d={seconds}", "-c:v", "mpeg4", source)
        arguments = ["denoise", source, "-o", tmp_path / "out.mp4", "--quiet", *UNCHANGED]
        # By way of a small process: a child's peak starts from its parent's size.
        measure = (
            "import os,sys;print(os.wait4(os.spawnv(os.P_NOWAIT,sys.argv[1],sys.argv[1:]),0)[2][2])"
        )
        return int(
            subprocess.check_output(
                [sys.executable, "-Sc", measure, command_path, *map(str, arguments)]
            )
        )

    # The further 1,000 frames are 58 MB.
    assert peak_kilobytes(44) - peak_kilobytes(4) < 8000


def test_shows_progress_in_frames_on_a_terminal(command_path, tmp_path):
    source = make(tmp_path / "in.mkv", "-c:v", "ffv1")
    ours, theirs = pty.openpty()
    subprocess.run(
        [command_path, "denoise", source, "-o", tmp_path / "out.mp4", *map(str, UNCHANGED)],
        stderr=theirs,
        check=True,
    )
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert "/10 frames" in shown


def test_a_stated_range_scales_the_merge_tolerance(windrow, tmp_path):
    make(tmp_path / "dark.mkv", *("-c:v", "ffv1"), seconds=0.1, filters="lutrgb=val/8:val/8:val/8")
    flags = ("--count", 30, "--merge", 24, "--range", "0,31", *LOSSLESS)
    windrow("segment", "dark.mkv", "--mean", "out.mkv", *flags)
    assert len(np.unique(frames(tmp_path / "out.mkv")[0].reshape(-1, 3), axis=0)) > 10


def test_says_what_the_pixel_format_loses(windrow, tmp_path):
    source = make(tmp_path / "in.mkv", "-c:v", "ffv1", "-pix_fmt", "yuv444p12le", seconds=0.2)
    notes = notes_of(windrow, source, "out.mp4")
    assert "10 bits a sample in place of 12" in notes
    assert "less detail in colour than yuv444p12le" in notes
    same = ("--codec", "ffv1", "--pixel-format", "yuv444p12le")
    assert notes_of(windrow, source, "out.mkv", *same) == ""


def combing(pictures):
    """How much more a row differs from the next than from the one after that."""
    return (
        np.abs(np.diff(pictures, axis=1)).mean() - np.abs(pictures[:, 2:] - pictures[:, :-2]).mean()
    )


@pytest.mark.parametrize(
    ("name", "scan", "coding"),
    [
        ("in.ts", "tff", "-c:v mpeg2video -q:v 2 -flags +ilme+ildct"),
        ("in.mxf", "bff", "-c:v mpeg2video -q:v 2 -flags +ilme+ildct -pix_fmt yuv422p"),
        ("in.mkv", "bff", "-c:v libvpx -b:v 2M"),  # Only the container knows.
        ("in.mov", "tff", "-c:v rawvideo -pix_fmt uyvy422"),
    ],
)
def test_interlaced_frames_are_deinterlaced(windrow, tmp_path, name, scan, coding):
    bar = "color=s=128x64:r=50:d=0.4,geq=lum=16+219*between(X\\,4*N\\,4*N+23):cb=128:cr=128"
    ffmpeg("-f", "lavfi", "-i", bar, "-c:v", "ffv1", tmp_path / "bar.mkv")
    first = {"tff": "top", "bff": "bottom"}[scan]
    weave = f"scale=128:32,weave={first},setfield={scan},setpts=N/25/TB"
    ffmpeg("-i", tmp_path / "bar.mkv", "-vf", weave, "-r", 25, *coding.split(), tmp_path / name)
    moments = frames(tmp_path / "bar.mkv")
    result = tmp_path / "out.mkv"

    assert "were deinterlaced" in notes_of(windrow, name, result, *LOSSLESS)
    assert_alike(frames(result), moments[::2], 3)
    np.testing.assert_allclose(times(result), np.arange(10) / 25)

    assert "each field" in notes_of(windrow, name, result, *LOSSLESS, "--deinterlace", "fields")
    assert_alike(frames(result), moments, 3)
    np.testing.assert_allclose(times(result), np.arange(20) / 50)

    assert "taken for progressive" in notes_of(
        windrow, name, result, *LOSSLESS, "--deinterlace", "off"
    )
    assert combing(frames(result)) > 10


def test_a_truncated_mxf_is_an_error(windrow, tmp_path):
    source = make(tmp_path / "in.mxf", "-r", 25, "-g", 1)
    os.truncate(source, int(probe(source, "v", "packet=pos")[7]["pos"]))
    assert "truncated" in windrow.error("denoise", source, "-o", "out.mp4", *UNCHANGED)


def test_a_change_of_size_is_named_and_held_to_the_limit(windrow, tmp_path):
    parts = [
        make(tmp_path / "part.vob", "-r", 25, size=size).read_bytes()
        for size in ("64x48", "320x240")
    ]
    (tmp_path / "in.vob").write_bytes(b"".join(parts))
    assert "all scaled to" in notes_of(windrow, "in.vob", "out.mp4")
    assert "limit of 5000 pixels" in windrow.error(
        "denoise", "in.vob", "-o", "b.mp4", "--max-pixels", 5000
    )


@pytest.mark.parametrize(
    ("side", "limit"),
    [(16_400, "FFmpeg's limit"), (30_000, "limit of 500000000 pixels, which --max-pixels moves")],
)
@pytest.mark.parametrize("name", ["in.y4m", "in.avi"])
def test_a_huge_frame_is_refused_with_the_limit(windrow, tmp_path, name, side, limit):
    contents = make(tmp_path / name, "-pix_fmt", "yuv420p", seconds=0.1).read_bytes()
    contents = contents.replace(b"W64 H48", b"W%d H%d" % (side, side))
    contents = contents.replace(struct.pack("<2I", 64, 48), struct.pack("<2I", side, side))
    (tmp_path / name).write_bytes(contents)
    message = windrow.error("denoise", name, "-o", "out.mp4")
    assert f"{side}x{side}" in message
    assert limit in message


@pytest.mark.parametrize("name", ["in.ts", "in.vob", "in.flv", "in.mxf", "in.mkv"])
def test_max_pixels_is_named_in_any_container(windrow, tmp_path, name):
    make(tmp_path / name, "-r", 25, seconds=0.2)
    message = windrow.error("denoise", name, "-o", "out.mp4", "--max-pixels", 3000)
    assert message.endswith("64x48 is more than the limit of 3000 pixels, which --max-pixels moves")
