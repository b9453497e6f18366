"""Makes and judges video files, with the ffmpeg and ffprobe programs."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

TOOLS = Path(sys.executable).parent
UNCHANGED = ("--median", 0, "--radius", 0)
LOSSLESS = ("--codec", "ffv1", "--pixel-format", "bgr0")
# Smooth and colourful, so that only a wrong matrix or range makes a large difference.
RAMPS = "color=s={}:r=10:d={},format=gbrp,geq=r=X*240/W:g=Y*240/H:b=20*mod(N\\,10)"


def ffmpeg(*arguments):
    command = [TOOLS / "ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def probe(path, streams, entries):
    command = [TOOLS / "ffprobe", "-v", "error", "-select_streams", streams, "-of", "json"]
    command += ["-show_data_hash", "md5", "-show_entries", entries, f"file:{path}"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return report[entries.split("=")[0] + "s"]


def make(path, *options, size="64x48", seconds=1, filters="null", audio=None):
    sound = ["-f", "lavfi", "-i", f"sine=d={seconds}", "-c:a", audio] if audio else []
    source = f"{RAMPS.format(size, seconds)},{filters}"
    ffmpeg("-f", "lavfi", "-i", source, *sound, *options, f"file:{path}")
    return path


def frames(path, pixels="rgb24"):
    """As FFmpeg shows them: upright, and in RGB. It heeds the place of chroma only if told."""
    convert = "scale=in_chroma_loc=left:flags=bilinear+accurate_rnd+full_chroma_int"
    output = f"-fps_mode passthrough -pix_fmt {pixels} -c:v pam -f rawvideo -"
    stream = ffmpeg("-i", f"file:{path}", "-vf", convert, *output.split())
    header = stream[: stream.index(b"ENDHDR\n") + 7]
    width, height, channels = (int(word) for word in header.split()[2:7:2])
    rows = np.frombuffer(stream, np.uint8).reshape(-1, len(header) + width * height * channels)
    return rows[:, len(header) :].reshape(-1, height, width, channels).astype(float)


def times(path, streams="v"):
    entry = "best_effort_timestamp_time"
    return [float(frame.get(entry, "nan")) for frame in probe(path, streams, f"frame={entry}")]


def assert_alike(actual, expected, levels=2.5):
    assert actual.shape == expected.shape
    assert np.abs(actual - expected).mean() < levels


def notes_of(windrow, source, result, *flags):
    """Passes a video through unfiltered, and joins what the run says about it."""
    report = windrow.report("denoise", source, "-o", result, *UNCHANGED, *flags)
    return "\n".join(report["files"][0]["notes"])
