"""The command, on a driver that loses its device as one does after a reset or a watchdog."""

import itertools
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from tiny_models import doubler

DRIVER = Path(__file__).resolve().parents[2] / "build/strict_driver.json"
FFMPEG = [Path(sys.executable).with_name("ffmpeg"), "-v", "error"]
# Slow enough on one thread for `auto` to start a GPU.
SLOW_FILTER = ("--median", 5, "--radius", 7, "--threads", 1)


def driver(loses=""):
    settings = {"STRICT_DRIVER_DISCRETE": "1", "STRICT_DRIVER_LOSES": loses}
    return os.environ | {"VK_DRIVER_FILES": str(DRIVER)} | settings


def test_the_driver_has_the_default_limits_of_webgpu(windrow):
    (adapter,) = windrow.report("devices", env=driver())["adapters"]
    del adapter["limits"]["max_buffer_bytes"]  # wgpu does not ask the driver for this one.
    assert adapter["limits"] == {
        "max_binding_bytes": 128 << 20,
        "max_workgroups": 65535,
        "max_workgroup_threads": 256,
        "max_workgroup_size": [256, 256, 64],
        "max_workgroup_memory_bytes": 16384,
        "max_arrays_per_kernel": 8,
        "max_bind_groups": 4,
        "slice_alignment_bytes": 256,
    }


@pytest.mark.parametrize("call", ["submit", "wait", "allocation", "full"])
def test_mode_gpu_ends_with_one_line_wherever_the_loss_comes(windrow, photo_file, tmp_path, call):
    line = ("denoise", photo_file, "-o", "out.png", "--radius", 0, "--mode", "gpu")
    for number in itertools.count(1):
        result = windrow.run(*line, env=driver(f"{call} {number}"))
        if result.returncode == 0:
            break
        assert result.returncode == 1, result.stderr
        assert re.fullmatch("windrow: .*(the GPU was lost: .*|its driver failed)\n", result.stderr)
        assert [file.name for file in tmp_path.iterdir()] == [photo_file]
    assert number > 1


def test_a_folder_on_several_threads_ends_with_one_line_too(windrow, photo, tmp_path):
    (tmp_path / "in").mkdir()
    for index in range(12):
        Image.fromarray(photo).save(tmp_path / f"in/{index}.png")
    line = ("denoise", "in", "-o", "out", "--radius", 0, "--mode", "gpu", "--threads", 2, "--json")
    result = windrow(*line, env=driver("submit 4"), status=1)
    assert result.stderr == f"windrow: {json.loads(result.stdout)['error']}\n"
    assert "the GPU was lost" in result.stderr


def test_mode_auto_finishes_a_picture_on_the_cpu(windrow, photo, tmp_path):
    Image.fromarray(np.tile(photo[..., 1], (45, 30))).save(tmp_path / "in.tif")
    line = ("denoise", "in.tif", *SLOW_FILTER)
    result = windrow(*line, "-o", "auto.tif", "--json", env=driver("submit 2"))
    (file,) = json.loads(result.stdout)["files"]
    assert (file["fell_back"], file["device"]["kind"]) == (True, "cpu")
    assert "lost" in result.stderr
    assert "panicked" not in result.stderr
    windrow(*line, "-o", "cpu.tif", "--mode", "cpu")
    assert (tmp_path / "auto.tif").read_bytes() == (tmp_path / "cpu.tif").read_bytes()


def test_mode_auto_runs_a_model_again_on_the_cpu(windrow, photo, photo_file, tmp_path):
    line = ("upscale", photo_file, "-o", "out.png", "--model", doubler(tmp_path))
    (file,) = windrow.report(*line, env=driver("submit 2"))["files"]
    assert (file["fell_back"], file["model_runtime"]) == (True, "onnxruntime")
    assert np.array_equal(Image.open(tmp_path / "out.png"), photo.repeat(2, 0).repeat(2, 1))


def test_mode_auto_finishes_a_video_on_the_cpu(windrow, tmp_path):
    # It states no length, so it is taken to be long.
    source = ["-f", "lavfi", "-i", "testsrc=s=240x160:r=4:d=1", "-c:v", "ffv1", "-live", "1"]
    subprocess.run([*FFMPEG, *source, "in.mkv"], cwd=tmp_path, check=True)

    def frames(mode):
        line = ("denoise", "in.mkv", "-o", "out.mkv", *SLOW_FILTER, "--codec", "ffv1")
        (file,) = windrow.report(*line, "--mode", mode, env=driver("submit 5"))["files"]
        assert (file["fell_back"], file["frames"]) == (mode == "auto", 4)
        return subprocess.check_output([*FFMPEG, "-i", "out.mkv", "-f", "md5", "-"], cwd=tmp_path)

    assert frames("auto") == frames("cpu")


def test_what_a_driver_prints_is_shown_when_nothing_is_lost(windrow, photo_file):
    line = ("denoise", photo_file, "-o", "out.png", "--radius", 0, "--mode", "gpu")
    lines = windrow(*line, env=driver("complaint 1")).stderr.splitlines()
    assert lines[0] == "strict driver: a complaint"
    assert len(lines) == 2


def test_an_abort_from_elsewhere_still_ends_the_command(command_path, tmp_path):
    os.mkfifo(tmp_path / "in.png")
    line = [command_path, "denoise", "in.png", "-o", "out.png", "--mode", "gpu"]
    process = subprocess.Popen(line, cwd=tmp_path, env=driver())
    with open(tmp_path / "in.png", "wb"):  # Waits until the command reads.
        process.send_signal(signal.SIGABRT)
        assert process.wait(60) == -signal.SIGABRT
