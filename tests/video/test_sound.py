"""Sound stays in step with the picture, as a flash and a beep show."""

import numpy as np
import pytest
from clips import UNCHANGED, ffmpeg, frames, notes_of, probe, times

CONTAINERS = [".mp4", ".mov", ".mkv", ".webm", ".avi"]
RATE = 8000


def flash_and_beep(path, coding, *, rate=48000, video="null", sound="anull"):
    """Two seconds, with both from 1.2 s on for a fifth of one."""
    flash = "color=s=64x48:r=25:d=2,drawbox=c=white:t=fill:enable=between(n\\,30\\,34)"
    beep = f"aevalsrc=between(t\\,1.2\\,1.4)*sin(2*PI*800*t)/2:s={rate}:d=2"
    sources = ("-f", "lavfi", "-i", f"{flash},{video}", "-f", "lavfi", "-i", f"{beep},{sound}")
    ffmpeg("-copyts", *sources, *coding.split(), path)
    return path


def join(path, codings, **options):
    """One file after another, as `cat` joins them."""
    path.write_bytes(b"".join(flash_and_beep(path, c, **options).read_bytes() for c in codings))
    return path


def onsets(moments, active):
    moments = np.asarray(moments)[active]
    return moments[np.diff(moments, prepend=-np.inf) > 0.3]


def flashes(path):
    return onsets(times(path), frames(path).mean(axis=(1, 2, 3)) > 128)


def beeps(path):
    """As players hear them: those of Matroska heed each packet's time, and others count."""
    heeds = ":async=1:min_hard_comp=0.01" if path.suffix in (".mkv", ".webm") else ""
    start = times(path, "a:0")[0]
    output = f"-map 0:a:0 -af aresample={RATE}{heeds} -ac 1 -f f32le -"
    samples = np.frombuffer(ffmpeg("-i", path, *output.split()), np.float32)
    return onsets(start + np.arange(len(samples)) / RATE, np.abs(samples) > 0.1)


def assert_in_step(path, count=1):
    seen, heard = flashes(path), beeps(path)
    assert len(seen) == len(heard) == count, (seen, heard)
    # AVI rounds a frame's time by up to 20 ms, and a packet's by up to 16.
    np.testing.assert_allclose(heard, seen, atol=0.04 if path.suffix == ".avi" else 0.026)
    return seen


def codec_of(path):
    return [stream["codec_name"] for stream in probe(path, "a", "stream=codec_name")]


@pytest.mark.parametrize("suffix", CONTAINERS)
@pytest.mark.parametrize(
    ("name", "coding"),
    [
        ("in.ts", "-bf 2 -c:a ac3 -output_ts_offset 30000"),
        ("wraps.ts", "-c:a aac -output_ts_offset 95441"),  # Its 33 bits run out midway.
        ("in.mkv", "-c:v mpeg4 -c:a flac -output_ts_offset 4000"),
    ],
)
def test_a_clock_that_starts_late_is_moved_to_zero(windrow, tmp_path, name, coding, suffix):
    result = tmp_path / f"out{suffix}"
    assert "start at 0" in notes_of(windrow, flash_and_beep(tmp_path / name, coding), result)
    assert assert_in_step(result) == pytest.approx([1.2], abs=0.045)


@pytest.mark.parametrize("suffix", CONTAINERS)
@pytest.mark.parametrize(
    ("name", "coding", "sound"),
    [
        ("in.vob", "-bf 2 -c:a ac3", "anull"),
        ("in.ts", "-c:a mp2", "atrim=end=1.6"),  # Each part leaves a gap in the sound.
    ],
)
def test_joined_files_follow_each_other(windrow, tmp_path, name, coding, sound, suffix):
    codings = [f"{coding} -output_ts_offset {start}" for start in (100, 100, 5000, 0)]
    join(tmp_path / name, codings, sound=sound)
    result = tmp_path / f"out{suffix}"
    assert "jumps in 3 places" in notes_of(windrow, name, result)
    np.testing.assert_allclose(np.diff(assert_in_step(result, 4)), 2, atol=0.05)
    assert len(times(result)) == 200


@pytest.mark.parametrize("suffix", CONTAINERS)
@pytest.mark.parametrize(
    ("name", "coding", "cuts"),
    [
        ("primed.mp4", "-c:v mpeg4 -c:a aac", {}),
        ("late-sound.mkv", "-c:v mpeg4 -c:a ac3", {"sound": "atrim=start=0.5"}),
        ("late-frames.mkv", "-c:v mpeg4 -c:a mp3 -fps_mode vfr", {"video": "trim=start=0.6"}),
        ("gap.mkv", "-c:v mpeg4 -c:a pcm_s16le", {"sound": "aselect=not(between(t\\,0.3\\,0.7))"}),
    ],
)
def test_streams_that_start_apart_or_pause_stay_in_step(
    windrow, tmp_path, name, coding, cuts, suffix
):
    result = tmp_path / f"out{suffix}"
    notes_of(windrow, flash_and_beep(tmp_path / name, coding, **cuts), result)
    assert_in_step(result)


@pytest.mark.parametrize(
    ("name", "coding", "starts"),
    [
        ("in.mkv", "-c:v mpeg4 -bf 2 -c:a aac", (0, 0)),
        ("in.flv", "-c:v libopenh264 -c:a aac", (0, 0, 0)),
        ("in.flv", "-c:a mp3 -ar 44100", (0, 500)),
        ("in.ts", "-c:v libopenh264 -c:a aac", (0, 2.05, 7, 8.8)),  # Whole, a pause, an overlap.
    ],
)
def test_other_joins_stay_in_step(windrow, tmp_path, name, coding, starts):
    source = join(tmp_path / name, [f"{coding} -output_ts_offset {start}" for start in starts])
    assert "joined" in notes_of(windrow, source, "out.mp4")
    assert_in_step(tmp_path / "out.mp4", len(starts))


def test_a_broadcast_may_start_anywhere_but_not_lose_its_middle(windrow, tmp_path):
    source = flash_and_beep(tmp_path / "in.ts", "-bf 2 -g 15 -c:a mp2")
    whole = source.read_bytes()
    source.write_bytes(whole[len(whole) // 188 // 5 * 188 :])
    assert "before its first key frame" in notes_of(windrow, source, "out.mkv")
    assert_in_step(tmp_path / "out.mkv")
    source.write_bytes(whole)
    lost = int(probe(source, "v", "packet=pos")[20]["pos"])
    source.write_bytes(whole[:lost] + whole[lost + 188 :])
    assert "damaged" in windrow.error("denoise", source, "-o", "b.mkv")


def test_a_still_picture_under_sound_is_no_jump(windrow, tmp_path):
    pause = {"video": "setpts=PTS+gte(N\\,10)*12/TB", "sound": "adelay=12000"}
    source = flash_and_beep(tmp_path / "in.ts", "-fps_mode vfr -c:a mp2", **pause)
    assert "jumps" not in notes_of(windrow, source, "out.mp4")
    assert assert_in_step(tmp_path / "out.mp4") == pytest.approx([13.2], abs=0.02)


def test_frames_too_fast_for_avi_do_not_delay_the_rest(windrow, tmp_path):
    # It says that it has 25 frames a second, and has three times as many for a while.
    burst = "tpad=start=40,settb=1/1000,setpts=if(lt(N\\,60)\\,N*40/3\\,(N-40)*40)"
    coding = "-c:v ffv1 -c:a flac -fps_mode passthrough -enc_time_base:v 1/1000"
    source = flash_and_beep(tmp_path / "burst.mkv", coding, video=burst)
    ffmpeg("-i", source, "-c", "copy", "-r", 25, source := tmp_path / "in.mkv")
    assert "steady frame rate" in notes_of(windrow, source, "out.avi")
    assert_in_step(tmp_path / "out.avi")


@pytest.mark.parametrize(
    ("name", "coding", "rate", "result", "codec"),
    [
        ("in.wmv", "-c:v wmv2 -c:a wmav2", 44100, "out.mkv", "aac"),
        ("in.vob", "-c:a pcm_dvd", 48000, "out.mkv", "flac"),
        ("in.m2ts", "-c:a pcm_bluray -ac 2", 48000, "out.mov", "pcm_s24le"),
        ("in.ts", "-c:a ac3 -af pan=5.1(side)|FC=c0|SL=c0", 48000, "out.webm", "opus"),
        ("in.avi", "-c:a mp3", 8000, "out.mp4", "aac"),  # MP4 holds MP3, but not at this rate.
        ("in.flv", "-c:a nellymoser", 22050, "out.webm", "opus"),
        ("in.webm", "-c:v libvpx -c:a libvorbis", 44100, "out.avi", "pcm_s16le"),
    ],
)
def test_sound_that_does_not_fit_is_encoded_again(
    windrow, tmp_path, name, coding, rate, result, codec
):
    source = flash_and_beep(tmp_path / name, coding, rate=rate)
    assert f"encoded again as {codec}" in notes_of(windrow, source, result)
    result = tmp_path / result
    assert codec_of(result) == [codec]
    assert probe(result, "a", "stream=channels") == probe(source, "a", "stream=channels")
    assert beeps(result) - flashes(result) == pytest.approx(
        beeps(source) - flashes(source), abs=0.005
    )


def test_a_wild_time_is_refused_and_not_filled_with_silence(windrow, tmp_path):
    leap = "asetpts=PTS+gte(T\\,1)*99999/TB"
    source = flash_and_beep(tmp_path / "in.mkv", "-c:v mpeg4 -c:a flac", sound=leap)
    assert "at most 6 hours" in windrow.error("denoise", source, "-o", "out.avi", *UNCHANGED)


def test_lossless_sound_stays_so(windrow, tmp_path):
    source = flash_and_beep(tmp_path / "in.vob", "-c:a pcm_dvd -sample_fmt s32 -ac 2")
    notes_of(windrow, source, "out.mkv")
    before, after = (
        ffmpeg("-i", path, "-f", "s24le", "-") for path in (source, tmp_path / "out.mkv")
    )
    assert before == after


def test_sound_may_change_its_format_midway(windrow, tmp_path):
    join(tmp_path / "in.ts", ["-c:a ac3 -ac 2", "-c:a ac3 -ac 6 -ar 44100"])
    notes_of(windrow, "in.ts", "out.webm")
    assert_in_step(tmp_path / "out.webm", 2)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
@pytest.mark.parametrize(
    ("name", "later"),
    [("in.ts", "-ac 6"), ("in.ts", "-ar 32000"), ("in.ts", "-ar 96000"), ("in.flv", "-ar 32000")],
)
def test_aac_that_changes_its_format_is_not_copied(windrow, tmp_path, name, later, suffix):
    join(tmp_path / name, ["-c:a aac -ac 2", f"-c:a aac {later}"])
    result = tmp_path / f"out{suffix}"
    notes = notes_of(windrow, name, result)
    assert "changes its format" in notes
    assert "overlaps" not in notes
    assert_in_step(result, 2)


@pytest.mark.parametrize("codecs", [("aac", "mp2"), ("mp2", "ac3"), ("ac3", "aac")])
def test_sound_that_changes_its_codec_is_not_lost_in_silence(windrow, tmp_path, codecs):
    join(tmp_path / "in.ts", [f"-c:a {codec}" for codec in codecs])
    assert "cannot be decoded" in notes_of(windrow, "in.ts", "out.mkv")


def test_each_sound_keeps_its_language_and_a_flag_drops_them(windrow, tmp_path):
    both = "-map 0 -map 1 -map 1 -c:v mpeg4 -c:a:0 libopus -c:a:1 ac3"
    source = flash_and_beep(
        tmp_path / "in.mkv", f"{both} -metadata:s:a:0 language=fin -metadata:s:a:1 language=swe"
    )
    notes_of(windrow, source, "out.webm")
    streams = probe(tmp_path / "out.webm", "a", "stream=index:stream_tags=language")
    assert [stream["tags"]["language"] for stream in streams] == ["fin", "swe"]
    windrow("denoise", source, "-o", "silent.webm", "--no-audio", *UNCHANGED)
    assert codec_of(tmp_path / "silent.webm") == []
