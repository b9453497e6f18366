"""Nothing is lost: names, collisions, folders and runs that are cut short."""

import fcntl
import functools
import os
import pty
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def album(photo, tmp_path):
    """Three images in the folder `in`, among things that are not images."""
    folder = tmp_path / "in"
    (folder / "inner").mkdir(parents=True)
    for name in ("a.jpg", "b.v2.PNG", "c.tif"):
        Image.fromarray(photo).save(folder / name)
    (folder / "notes.txt").write_text("not an image")
    (folder / "plan.pdf").write_text("%PDF-1.4")
    (folder / "._a.jpg").write_bytes(b"\0\5\26\7")
    return folder


@pytest.mark.parametrize(
    "name",
    ["two words", "café 写真", "frame%d", "png:x", "-dash", "-o", "x.png[1]", "[1]", "segment"],
)
def test_a_file_name_is_only_a_name(windrow, photo, tmp_path, name):
    for kind in ("png", "bmp"):
        source, target = f"{name}.x" if name == "-o" else name, f"{name}.{kind}"
        Image.fromarray(photo).save(tmp_path / source, format=kind)
        windrow("denoise", source, "-o", target, "--median", 0, "--radius", 0)
        with Image.open(tmp_path / target) as result:
            np.testing.assert_array_equal(result, photo)
    assert len(names(tmp_path)) == 3


def test_an_output_may_not_replace_an_input(windrow, photo_file, tmp_path):
    original = (tmp_path / photo_file).read_bytes()
    (tmp_path / "link.png").symlink_to(photo_file)
    shutil.copy(tmp_path / photo_file, tmp_path / "mask.png")
    for arguments in (
        ("denoise", photo_file, "-o", f"../{tmp_path.name}/photo.png"),
        ("denoise", photo_file, "-o", "link.png"),
        ("denoise", ".", "-o", "."),
        ("segment", photo_file, "-o", "a.npy", "--overlay", photo_file),
        ("segment", photo_file, "-o", "mask.png", "--mask", "mask.png"),
    ):
        assert "would replace the input" in windrow.error(*arguments, status=2)
    assert (tmp_path / photo_file).read_bytes() == (tmp_path / "mask.png").read_bytes() == original


def test_two_outputs_may_not_share_a_name(windrow, photo_file, album):
    for source, first, second in ((photo_file, "a.png", "./a.png"), ("in", "out", "out/")):
        message = windrow.error("segment", source, "--mean", first, "--overlay", second, status=2)
        assert "would both be written" in message


def test_inputs_that_share_a_stem_fail_and_the_others_go_on(windrow, album, tmp_path):
    shutil.copy(album / "a.jpg", album / "a.jpeg")
    report = windrow.report("denoise", "in", "-o", "out", status=1)
    assert (report["done"], report["failed"]) == (2, 2)
    assert names(tmp_path / "out") == ["b.v2.png", "c.tif"]


def test_a_folder_keeps_stems_and_passes_over_other_files(windrow, album, tmp_path):
    outputs = ("-o", "out", "--overlay", "seen", "--table", "out")
    formats = ("--overlay-format", "jpg", "--table-format", ".json")
    report = windrow.report("segment", "in", *outputs, *formats)
    stems = ("a", "b.v2", "c")
    assert names(tmp_path / "out") == [f"{s}.{e}" for s in stems for e in ("json", "npy")]
    assert names(tmp_path / "seen") == [f"{stem}.jpg" for stem in stems]
    assert report["passed_over"] == ["in/inner", "in/notes.txt", "in/plan.pdf"]

    windrow("segment", "in/c.tif", "-o", "alone.npy")
    assert (tmp_path / "alone.npy").read_bytes() == (tmp_path / "out/c.npy").read_bytes()


def test_bad_files_in_a_folder_are_named_and_stop_nothing(windrow, album, tmp_path):
    (album / "0-cut.jpg").write_bytes((album / "a.jpg").read_bytes()[:2000])
    (album / "1-zeros.png").write_bytes(bytes(100))
    result = windrow("denoise", "in", "-o", "out", "--quiet", status=1)
    assert result.stderr.splitlines()[-1].endswith("2 files failed: in/0-cut.jpg, in/1-zeros.png")
    assert names(tmp_path / "out") == ["a.png", "b.v2.png", "c.tif"]


def test_files_that_wait_for_a_gpu_each_get_their_own_result(windrow, photo, tmp_path):
    (tmp_path / "in").mkdir()
    for index in range(9):
        Image.fromarray(photo[index : 20 + index, : 20 + index]).save(tmp_path / f"in/{index}.png")
    (tmp_path / "in/4.png").write_bytes((tmp_path / "in/4.png").read_bytes()[:200])
    for mode in ("cpu", "gpu"):
        line = ("denoise", "in", "-o", mode, "--radius", 0, "--mode", mode, "--threads", 2)
        report = windrow.report(*line, status=1)
        assert (report["done"], report["failed"]) == (8, 1)
    for name in names(tmp_path / "cpu"):
        assert (tmp_path / "gpu" / name).read_bytes() == (tmp_path / "cpu" / name).read_bytes()


def test_a_folder_without_images_is_an_error(windrow):
    assert "no images" in windrow.error("denoise", ".", "-o", "out")


def test_skip_existing_redoes_only_inputs_that_lack_an_output(windrow, album, tmp_path):
    command = ("segment", "in", "-o", "out", "--table", "out", "--skip-existing")
    windrow(*command)
    (tmp_path / "out/a.npy").write_text("kept")
    (tmp_path / "out/c.csv").unlink()
    report = windrow.report(*command)
    assert [entry["status"] for entry in report["files"]] == ["skipped", "skipped", "done"]
    assert (tmp_path / "out/a.npy").read_text() == "kept"


def test_progress_shows_on_a_terminal_only(windrow, album):
    assert "\r" not in windrow("denoise", "in", "-o", "out").stderr
    screen, terminal = pty.openpty()
    command = [windrow.path, "denoise", "in", "-o", "out"]
    subprocess.run(command, cwd=windrow.folder, stderr=terminal, check=True)
    assert b"] 0/3 files" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


def test_an_older_output_keeps_its_link_and_permissions(windrow, photo_file, tmp_path):
    (tmp_path / "real.png").touch(mode=0o600)
    (tmp_path / "link.png").symlink_to("real.png")
    windrow("denoise", photo_file, "-o", "link.png")
    assert (tmp_path / "link.png").is_symlink()
    assert (tmp_path / "real.png").stat().st_size > 0
    assert (tmp_path / "real.png").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "output",
    [f"--mean a.{extension}" for extension in ("png", "jpg", "tif", "webp", "bmp", "npy")]
    + ["-o a.png", "-o a.tif", "--table a.csv"],
)
def test_a_failed_write_leaves_the_older_output(windrow, photo_file, tmp_path, output):
    flag, name = output.split()
    windrow("segment", photo_file, flag, name)
    size = (tmp_path / name).stat().st_size
    (tmp_path / name).write_text("older")
    for room in (size // 2, size - 1):
        limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
        message = windrow.error("segment", photo_file, flag, name, preexec_fn=limit)
        assert f"{name}: cannot write: File too large" in message
        assert (tmp_path / name).read_text() == "older"


def is_writing_in(process, folder):
    for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
        try:
            if descriptor.readlink().parent == folder and descriptor.stat().st_size > 0:
                return True
        except FileNotFoundError:
            continue
    return False


@pytest.mark.skipif(sys.platform != "linux", reason="watches the process through /proc")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_while_writing_leaves_the_older_output(windrow, tmp_path, ending):
    noise = np.random.default_rng(1).integers(0, 256, (2000, 2000, 3), np.uint8)
    tifffile.imwrite(tmp_path / "noise.tif", noise)
    out = tmp_path / "out"
    out.mkdir()
    (out / "a.png").write_text("older")
    with subprocess.Popen(
        [windrow.path, "denoise", "noise.tif", "-o", "out/a.png", "--radius", "0"],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not is_writing_in(process, out):
            assert process.poll() is None
        process.send_signal(ending)
    assert process.returncode == -ending
    assert [path.name for path in out.glob("[!.]*")] == ["a.png"]
    assert (out / "a.png").read_text() == "older"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("replaces", [False, True])
def test_a_signal_as_an_output_gets_its_name_leaves_no_part(
    windrow, photo_file, tmp_path, ending, replaces
):
    out = tmp_path / "out"
    out.mkdir()
    if replaces:
        (out / "a.png").write_text("older")
    folder = os.open(out, os.O_RDONLY)

    def signal_on_a_new_name():
        signal.signal(ending, signal.SIG_DFL)
        fcntl.fcntl(folder, fcntl.F_SETSIG, ending)
        fcntl.fcntl(folder, fcntl.F_NOTIFY, fcntl.DN_CREATE)

    options = {"preexec_fn": signal_on_a_new_name, "pass_fds": [folder]}
    windrow("denoise", photo_file, "-o", "out/a.png", status=-ending, **options)
    os.close(folder)
    assert names(out) == ["a.png"]


def test_names_that_are_not_utf8_are_told_apart_in_json(windrow, photo, tmp_path):
    spellings = {
        b"\xe9t\xe9": "\ufffdE9t\ufffdE9",
        b"\xe8t\xe9": "\ufffdE8t\ufffdE9",
        b"\xed\xa0\x80 \xc3": "\ufffdED\ufffdA0\ufffd80 \ufffdC3",
        "\ufffdE9".encode(): "\ufffdEF\ufffdBF\ufffdBDE9",
        "été \ufffd".encode(): "été \ufffd",
    }
    (tmp_path / "in").mkdir()
    for name in spellings:
        Image.fromarray(photo[:8, :8]).save(tmp_path / "in" / os.fsdecode(name + b".png"))
    files = windrow.report("denoise", "in", "-o", "out")["files"]
    assert {(entry["input"], entry["outputs"]["output"]) for entry in files} == {
        (f"in/{shown}.png", f"out/{shown}.png") for shown in spellings.values()
    }
