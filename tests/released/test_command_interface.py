"""Scripts that were written for a released command: its flags, and its JSON and CSV."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from tiny_models import doubler

EVERY_COMMAND = "--mode cpu --power low-power --threads 1 --quiet --adapter any"
FILES = "--skip-existing --max-pixels 1000000"
PICTURES = "--quality 80"
VIDEO = "--codec ffv1 --codec-options level=3 --pixel-format bgr0"
FILTERS = "--median 5 --radius 1 --sigma-space 1.5 --sigma-color 8 --range 0,255"
TENSORS = (
    "--tile 32 --overlap 4 --multiple 2 --range 255 --mean 1,2,3 --deviation 2 --swap-red-blue"
)
INTERLACED = "--deinterlace fields --no-audio"
STACK = "stack.npy --volume --spacing 3,1,1 --bands 1"
POLYGONS = "--polygons e/ --polygons-format geojson --simplify 0.5"
# Between them, a command's lines have every flag that it has.
LINES = [
    f"denoise in.png --output out/ --format jpg {FILTERS} {PICTURES} {VIDEO}",
    "segment in.png -o a/ --format png --overlay b/ --overlay-format jpg --mean c/ "
    "--mean-format tif --table d/ --table-format json --method slic --count 9 --compactness 5 "
    f"--iterations 2 --color-space rgb --mask mask.png --denoise {FILTERS} {PICTURES} {VIDEO}",
    "segment in.png -o a.npy --size 8 --merge 9.5 --merge-count 3 --boundary-color f00",
    "trace in.png -o a.svg --preset art --colors 3 --detail 0.2 --no-gradients --cutout",
    "trace in.png -o out/ --format svg --palette fff,d32f2f,00000080",
    f"tiles in.png -o out/ --format npy {TENSORS} --layout nhwc --dtype f16 --channels 3 "
    "--padding constant --pad-value 1",
    f"upscale in.png -o out/ --format png --model double.onnx {TENSORS} --padding wrap "
    f"--blend gaussian --batch-size 2 --provider cpu {PICTURES} {VIDEO}",
    f"denoise {STACK} -o a.npy {INTERLACED}",
    f"segment {STACK} -o a.npy --oversample 2 --merge-count 3 --merge-method color {INTERLACED}",
    f"segment in.png -o a.npy {POLYGONS}",
    "objects in.png -o a/ --format png --overlay b/ --overlay-format jpg --table d/ "
    f"--table-format json {POLYGONS} --diameter 6 --dark --mask mask.png --range 0,255 --sigma 1 "
    "--background 12 --threshold 9 --no-fill --no-split --min-area 2 --max-area 900 --drop-border "
    f"--boundary-color f00 {PICTURES}",
    f"objects {STACK} -o a.npy",
    "trace in.png -o a.dxf --remove-background --min-area 4 --threshold 0.5 --centerline "
    "--width 100mm --range 0,255",
    "trace in.png -o a.svg --colors 2 --dpi 300 --bands 3,2,1",
    "tiles in.png -o a.npy --bands 1",
    "upscale in.png -o a.png --model double.onnx --scale 1.5 --precision f32 --tile auto "
    f"--bands 1 {INTERLACED}",
]
PADDINGS = "edge reflect wrap constant"
CHOICES = {
    "devices": {"--mode": "auto cpu gpu hybrid", "--power": "high-performance low-power"},
    "denoise": {"--deinterlace": "frames fields off"},
    "segment": {"--method": "adaptive slic", "--color-space": "lab rgb"}
    | {"--merge-method": "variance color"},
    "trace": {"--preset": "auto art line pixel photo"},
    "tiles": {"--layout": "nchw nhwc", "--dtype": "f32 f16", "--channels": "all 3"}
    | {"--padding": PADDINGS, "--range": "1 255"},
    "upscale": {"--blend": "trim gaussian", "--padding": PADDINGS, "--provider-options": ""}
    | {"--precision": "auto f32 f16"},
}

NUMBER = (int, float)
DEVICE = {"name": str, "kind": str, "backend": str}
RUN = {"command": str, "done": int, "failed": int, "skipped": int, "seconds": NUMBER}
FILE = {"input": str, "status": "done", "outputs": {"output": str}, "width": 40, "height": 30}
FILE |= {"device": DEVICE | {"kind": "cpu", "threads": int}, "reason": str, "fell_back": False}
FILE |= {"seconds": NUMBER, "notes": list}
LIMITS = dict.fromkeys(
    [
        "max_buffer_bytes",
        "max_binding_bytes",
        "max_workgroups",
        "max_workgroup_threads",
        "max_workgroup_memory_bytes",
        "max_arrays_per_kernel",
        "max_bind_groups",
        "slice_alignment_bytes",
    ],
    int,
)


def assert_has(actual, released):
    """`released` holds values, types, and lists of what each element is like."""
    if isinstance(released, dict):
        for name, member in released.items():
            assert_has(actual[name], member)
    elif isinstance(released, list):
        assert len(actual) > 0
        for element in actual:
            assert_has(element, released[0])
    elif isinstance(released, type | tuple):
        assert isinstance(actual, released)
    else:
        assert (actual, type(actual)) == (released, type(released))


def assert_is(actual, released):
    """The same, and it has no member that is not released."""
    assert_has(actual, released)
    if isinstance(released, dict):
        assert actual.keys() == released.keys()
        for name, member in released.items():
            assert_is(actual[name], member)
    elif isinstance(released, list):
        assert_is(actual[0], released[0])


@pytest.fixture(autouse=True)
def inputs(photo, tmp_path):
    Image.fromarray(photo[:30, :40]).save(tmp_path / "in.png")
    Image.fromarray(np.full((30, 40), 255, np.uint8)).save(tmp_path / "mask.png")
    np.save(tmp_path / "stack.npy", photo[:12, :16].transpose(2, 0, 1))
    doubler(tmp_path)


@pytest.mark.parametrize("line", LINES, ids=lambda line: line.split()[0])
def test_flags_are_accepted(windrow, line):
    assert windrow.report(*f"{line} {EVERY_COMMAND} {FILES}".split())["done"] == 1


def test_every_command_and_flag_is_in_a_release(windrow):
    commands = set(re.findall(r"^  ([a-z]+)  ", windrow("--help").stdout, re.MULTILINE))
    assert commands == {line.split()[0] for line in LINES} | {"devices"}
    for command in commands:
        lines = [line for line in LINES if line.startswith(command)]
        released = {*" ".join([*lines, EVERY_COMMAND, FILES]).split(), *CHOICES.get(command, ())}
        offered = re.findall(r"^(?:  -\w, | {6})(--[\w-]+)", windrow("help", command).stdout, re.M)
        assert "--mode" in offered
        assert set(offered) - released <= {"--help", "--json", "--output"}, command


@pytest.mark.parametrize("command", CHOICES)
def test_flags_keep_their_choices(windrow, command):
    usage = windrow("help", command).stdout
    for flag, choices in CHOICES[command].items():
        offered = re.search(rf"^ +{flag} (\S+)", usage, re.MULTILINE)[1]
        assert not choices or set(choices.split()) == set(offered.split("|")), flag


@pytest.mark.parametrize(
    ("line", "members"),
    [
        ("denoise in.png -o a.png", {}),
        (
            "segment in.png -o a.npy --overlay b.png --mean c.png --table d.csv",
            {
                "regions": int,
                "outputs": {
                    "output": "a.npy",
                    "overlay": "b.png",
                    "mean": "c.png",
                    "table": "d.csv",
                },
            },
        ),
        ("trace in.png -o a.svg", {"preset": str, "paths": int, "curves": int}),
        (
            "trace in.png -o a.svg --colors 2 --width 4in",
            {"preset": str, "paths": int, "curves": int, "width_mm": NUMBER, "height_mm": NUMBER},
        ),
        (
            "objects in.png -o a.npy --polygons b.geojson",
            {"objects": int, "diameter": NUMBER, "background": NUMBER, "threshold": NUMBER}
            | {"outputs": {"output": "a.npy", "polygons": "b.geojson"}},
        ),
        ("tiles in.png -o a.npy --tile 24 --overlap 2", {"tiles": 4, "columns": 2, "rows": 2}),
        (
            "upscale in.png -o a.png --model double.onnx",
            {"tiles": int, "upscale_seconds": NUMBER, "model_seconds": NUMBER}
            | {"tile_width": int, "tile_height": int, "precision": "f32"}
            | {"model_runtime": "onnxruntime"},
        ),
    ],
    ids=["denoise", "segment", "trace", "trace on paper", "objects", "tiles", "upscale"],
)
def test_a_report_keeps_its_members(windrow, line, members):
    report = windrow.report(*line.split(), "--mode", "cpu")
    assert_is(report, RUN | {"files": [FILE | members], "passed_over": list})


def test_the_report_of_a_video(windrow, tmp_path):
    ffmpeg = [Path(sys.executable).with_name("ffmpeg"), "-v", "error", "-i", "in.png"]
    subprocess.run([*ffmpeg, "-c:v", "ffv1", "in.mkv"], cwd=tmp_path, check=True)
    report = windrow.report("denoise", "in.mkv", "-o", "out.mkv", "--mode", "cpu", *VIDEO.split())
    assert_has(report, RUN | {"files": [FILE | {"frames": 1}]})


def test_reports_and_statuses_of_work_that_was_not_done(windrow):
    failed = windrow.report("denoise", "gone.png", "lost.png", "-o", "out", status=1)
    assert_has(failed, {"failed": 2, "files": [{"input": str, "status": "failed", "error": str}]})
    skipped = windrow.report("denoise", "in.png", "-o", "mask.png", "--skip-existing")
    assert_has(skipped, {"skipped": 1, "files": [{"input": "in.png", "status": "skipped"}]})
    assert_has(windrow.report("denoise", "in.png", "-o", "in.png", status=2), {"error": str})
    assert windrow("--version").stdout.startswith("windrow ")


def test_the_report_of_devices(windrow):
    adapter = DEVICE | {"driver": str, "subgroups": bool, "f16": bool, "timestamps": bool}
    adapter |= {"limits": LIMITS | {"max_workgroup_size": [int]}}
    report = windrow.report("devices")
    report.pop("advice", None)
    assert_is(report, {"cpu": DEVICE | {"threads": int}, "adapters": [adapter]})
    assert_has(windrow.report("devices", env={"VK_LOADER_DRIVERS_DISABLE": "*"}), {"advice": str})


def test_the_table_of_regions_keeps_its_members_and_columns(windrow, tmp_path):
    windrow("segment", "in.png", "--count", 6, "--table", "a.json", "-o", "a.npy")
    windrow("segment", "in.png", "--count", 6, "--table", "a.csv")
    region = {"label": int, "area": int, "centroid": [NUMBER], "bounds": [int], "mean": [NUMBER]}
    region |= {"variance": [NUMBER], "neighbors": [int], "border_lengths": [int]}
    assert_has(json.loads((tmp_path / "a.json").read_text()), [region])
    columns = next(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert " ".join(columns).startswith(
        "label area centroid_x centroid_y left top right bottom mean_red mean_green mean_blue "
        "variance_red variance_green variance_blue neighbors border_lengths"
    )
    labels = np.load(tmp_path / "a.npy")
    assert (labels.dtype, labels.shape) == (np.uint32, (30, 40))


def test_the_table_and_the_polygons_of_objects(windrow, tmp_path):
    job = ["objects", "in.png", "--diameter", 6]
    windrow(*job, "--table", "a.json", "--polygons", "a.geojson")
    windrow(*job, "--table", "a.csv")
    shape = "axis_major_length axis_minor_length eccentricity orientation perimeter"
    row = json.loads((tmp_path / "a.json").read_text())[0]
    assert " ".join(row) == (
        f"label area centroid bounds mean variance neighbors border_lengths minimum maximum {shape}"
    )
    columns = next(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert " ".join(columns[16:]) == (
        f"minimum_red minimum_green minimum_blue maximum_red maximum_green maximum_blue {shape}"
    )
    feature = json.loads((tmp_path / "a.geojson").read_text())["features"][0]
    assert list(feature["properties"]) == [*columns, "objectType", "measurements"]


def test_the_columns_of_a_volume(windrow, tmp_path):
    windrow("segment", *STACK.split(), "--count", 4, "--table", "a.csv")
    assert (tmp_path / "a.csv").read_text().splitlines()[0].replace(",", " ") == (
        "label area centroid_x centroid_y centroid_z left top front right bottom back mean_1 "
        "variance_1 neighbors border_lengths"
    )
