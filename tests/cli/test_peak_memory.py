"""Memory grows with the picture, within its stated bound."""

import subprocess
import sys

import numpy as np
import pytest
import tifffile

# A child's peak counts the parent that it was forked from, so a small parent measures it.
PRINT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak_bytes(windrow, *arguments):
    command = [sys.executable, "-S", "-c", PRINT_PEAK, windrow.path, *arguments]
    unit = 1 if sys.platform == "darwin" else 1024
    return int(subprocess.check_output(command, cwd=windrow.folder)) * unit


@pytest.mark.parametrize("method", ["adaptive", "slic"])
def test_segment_needs_at_most_24_bytes_a_pixel(windrow, photo, photo_file, tmp_path, method):
    large = np.tile(photo, (20, 20, 1))
    tifffile.imwrite(tmp_path / "large.tif", large)
    flags = ("--mode", "cpu", "--threads", "2", "--method", method, "--denoise", "-o", "a.npy")
    outputs = ("--overlay", "b.tif", "--mean", "c.tif", "--table", "d.csv")
    idle = peak_bytes(windrow, "segment", photo_file, *flags, *outputs)
    peak = peak_bytes(windrow, "segment", "large.tif", *flags, *outputs)
    assert (peak - idle) / large[..., 0].size <= 24


@pytest.mark.parametrize("extension", ["tif", "npy"])
def test_a_volume_is_read_and_written_without_a_copy(windrow, photo, tmp_path, extension):
    large = np.tile(photo[..., 0].astype("i2"), (32, 4, 3))
    write = np.save if extension == "npy" else tifffile.imwrite
    write(tmp_path / f"small.{extension}", large[:5, :20, :20])
    write(tmp_path / f"large.{extension}", large)

    def bytes_per_voxel(command, *flags):
        flags += ("--volume", "--mode", "cpu", "--threads", "2", "-o", f"a.{extension}")
        idle, peak = (
            peak_bytes(windrow, command, f"{size}.{extension}", *flags)
            for size in ("small", "large")
        )
        return (peak - idle) / large.size

    assert bytes_per_voxel("denoise", "--median", "0", "--radius", "0") < 3.5
    assert bytes_per_voxel("segment", "--size", "16") <= 24
