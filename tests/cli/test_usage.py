"""Flags, messages, exit statuses and the choice of device."""

import os

import pytest


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("sharpen photo.png -o a.png", "must be a command, got 'sharpen'"),
        ("denoise photo.png", "-o is required"),
        ("denoise -o a.png", "IN is required"),
        ("denoise photo.png -o a.png --sharp", "--sharp"),
        ("denoise photo.png -o a.pcx", "must end in .png"),
        ("denoise photo.png -o a.png --format jpg", "does not agree"),
        ("denoise photo.png -o a.png --median 4", "got 4"),
        ("denoise photo.png -o a.png --radius 8", "got 8"),
        ("denoise photo.png -o a.png --sigma-color -1", "got -1"),
        ("denoise photo.png -o a.png --sigma-space nan", "must be a number"),
        ("denoise photo.png -o a.png --mode fast", "auto|cpu|gpu|hybrid"),
        ("denoise photo.png -o a.png --threads -2", "got -2"),
        ("denoise photo.png -o a.jpg --quality 0", "got 0"),
        ("denoise photo.png photo.png -o a.png", "must name a folder"),
        ("segment photo.png -o a.jpg", "must end in .npy, .png"),
        ("segment photo.png -o a.npy --count 0", "got 0"),
        ("segment photo.png -o a.npy --count 1.5", "whole number"),
        ("segment photo.png -o a.npy --count 99999999999999999999", "out of range"),
        ("segment photo.png -o a.npy --size 0", "got 0"),
        ("segment photo.png -o a.npy --count 9 --size 9", "excludes"),
        ("segment photo.png -o a.npy --compactness -1", "got -1"),
        ("segment photo.png -o a.npy --merge -1", "got -1"),
        ("segment photo.png -o a.npy --merge-count 0", "got 0"),
        ("segment photo.png -o a.npy --merge-method color", "needs --merge-count"),
        ("segment photo.png -o a.npy --merge 5 --merge-method variance", "needs the method color"),
        ("segment photo.png -o a.npy --oversample 0", "got 0"),
        ("segment photo.png -o a.npy --oversample 2 --method slic", "--method adaptive"),
        ("segment photo.png -o a.npy --range 5", "two numbers"),
        ("segment photo.png -o a.npy --range 5,5", "range"),
        ("denoise photo.png -o a.png --range 9,5", "lower first"),
        ("segment photo.png -o a.npy --color-space rgb", "--method slic"),
        ("segment photo.png -o a.npy --table a.xls", ".csv or .json"),
        ("segment photo.png --overlay a.png --boundary-color 1,2,3", "hexadecimal"),
        ("segment photo.png --overlay a.png --boundary-color ff000080", "opaque"),
        ("segment photo.png", "or another output such as --overlay"),
        ("tiles photo.png -o a.npy --pad-value 1", "needs --padding constant"),
    ],
)
def test_wrong_usage_gets_one_line_and_status_2(windrow, photo_file, arguments, words):
    assert words in windrow.error(*arguments.split(), status=2)


def test_a_missing_input_or_folder_gets_one_line_and_status_1(windrow, photo_file):
    assert "gone.png: cannot read" in windrow.error("denoise", "gone.png", "-o", "a.png")
    assert "gone/a.png: cannot write" in windrow.error("denoise", photo_file, "-o", "gone/a.png")


def test_a_pipe_as_input_is_refused_without_waiting(windrow, tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    assert "not an ordinary file" in windrow.error("denoise", "pipe.png", "-o", "a.png")


def test_no_library_is_loaded_from_the_working_directory(windrow, photo_file, tmp_path):
    (tmp_path / "libtbb.so.12").write_text("not a library")
    windrow("denoise", photo_file, "-o", "a.png")


def test_messages_go_to_standard_error_unless_quiet(windrow, photo_file):
    result = windrow("denoise", photo_file, "-o", "a.png")
    assert result.stdout == ""
    assert "on the CPU" in result.stderr
    result = windrow("denoise", photo_file, "-o", "a.png", "--quiet")
    assert result.stdout + result.stderr == ""


def test_a_flag_that_no_output_uses_is_mentioned(windrow, photo_file):
    flags = ("--quality", 50, "--codec", "ffv1")
    said = windrow("denoise", photo_file, "-o", "a.png", *flags).stderr
    assert "--quality is not used" in said
    assert "--codec is not used" in said
    assert "--quality" not in windrow("denoise", photo_file, "-o", "a.jpg", *flags).stderr


def test_json_says_which_device_did_the_work_and_why(windrow, photo_file):
    (entry,) = windrow.report("denoise", photo_file, "-o", "a.png", "--threads", 1)["files"]
    assert (entry["width"], entry["height"], entry["outputs"]) == (150, 100, {"output": "a.png"})
    assert (entry["device"]["kind"], entry["device"]["threads"]) == ("cpu", 1)
    assert "sooner" in entry["reason"]
    assert not entry["fell_back"]


def test_devices_lists_adapters_that_can_be_picked_by_name(windrow, photo_file):
    adapter = windrow.report("devices")["adapters"][-1]
    assert adapter["limits"]["max_binding_bytes"] >= 128 << 20
    assert adapter["name"] in windrow("devices").stdout
    on_adapter = ("denoise", photo_file, "-o", "a.png", "--mode", "gpu", "--adapter")
    assert "abacus" in windrow.error(*on_adapter, "abacus")
    (entry,) = windrow.report(*on_adapter, adapter["name"].upper())["files"]
    assert entry["device"]["name"] == adapter["name"]


def test_a_named_adapter_is_never_passed_over_in_silence(windrow, photo_file):
    command = ("segment", photo_file, "-o", "a.npy", "--adapter")
    assert "abacus" in windrow.error(*command, "abacus")
    assert "--adapter is not used" in windrow(*command, "abacus", "--mode", "cpu").stderr
    assert "sooner" in windrow(*command, windrow.report("devices")["adapters"][0]["name"]).stderr


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="hides drivers from the Vulkan loader")
def test_without_a_driver_auto_works_and_gpu_fails_once(windrow, photo_file, tmp_path):
    bare = {"env": {**os.environ, "VK_LOADER_DRIVERS_DISABLE": "*"}}
    assert "install" in windrow("devices", **bare).stdout
    (tmp_path / "copy.png").symlink_to(photo_file)
    windrow("denoise", ".", "-o", "out", **bare)
    assert "adapter" in windrow.error("denoise", ".", "-o", "out", "--mode", "gpu", **bare)
