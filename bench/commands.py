"""Times `windrow segment` from the start of its process to the end, in each mode."""

import hashlib
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from case import Picture, Row, expect
from operations.segment import expect_superpixels
from PIL import Image
from timing import REPETITIONS, ms_per_call

BUDGET_MS = 2500  # For each mode. A slow job gets fewer repetitions, but never under the least.
LEAST_REPETITIONS = 2
COUNT = 500
FOLDER_PHOTOS = 64


def write_photos(pixels: Picture, photos: int, folder: Path, quality: int = 90) -> None:
    folder.mkdir()
    Image.fromarray(pixels).save(folder / "0.jpg", quality=quality)
    for index in range(1, photos):
        (folder / f"{index}.jpg").hardlink_to(folder / "0.jpg")  # Copies would keep the disk busy.


def digests(folder: Path) -> dict[str, bytes]:
    return {file.name: hashlib.sha256(file.read_bytes()).digest() for file in folder.iterdir()}


def check(pixels: Picture, photos: int, outputs: Path, on_cpu: Path) -> None:
    files = digests(outputs)
    expect(len(files) == photos, f"{len(files)} files, not {photos}")
    expect(len(set(files.values())) == 1, "copies of one photo got different labels")
    if outputs == on_cpu:
        expect_superpixels(np.array(Image.open(outputs / "0.png")), pixels, COUNT)
    else:
        expect(files == digests(on_cpu), "the files differ from those of --mode cpu")


def time_job(command: Path, rows: list[Row], pixels: Picture, photos: int, folder: Path) -> None:
    write_photos(pixels, photos, folder / "in")

    def segment(row: Row, source: Path) -> None:
        arguments = ["--mode", row.place, "--count", str(COUNT), "--denoise", "--quiet"]
        outputs = ["-o", f"{folder / row.place}/", "--format", "png"]
        done = subprocess.run([command, "segment", source, *arguments, *outputs], check=False)
        if done.returncode != 0:
            row.faults = [f"exit status {done.returncode}"]

    for row in rows:  # Fills the system's file cache and the driver's shader cache.
        segment(row, folder / "in/0.jpg")
    source = folder / ("in" if photos > 1 else "in/0.jpg")
    for repetition in range(REPETITIONS):
        if repetition >= LEAST_REPETITIONS and max(sum(row.times) for row in rows) > BUDGET_MS:
            break
        for row in rows:  # In turn, so that the host's noise falls on all alike.
            row.times.append(ms_per_call(partial(segment, row, source)))
    for row in rows:
        if not row.faults:
            row.check("the definition", check, pixels, photos, folder / row.place, folder / "cpu")


def run(
    command: Path, picture: Picture, has_gpu: bool, wanted: Callable[[str], bool]
) -> Iterator[Row]:
    small = np.array(Image.fromarray(picture).resize((481, 321)))
    jobs = {
        "segment a 481x321 photo": (small, 1),
        "segment the 4K picture": (picture, 1),
        f"segment a folder of {FOLDER_PHOTOS} 4K photos": (picture, FOLDER_PHOTOS),
    }
    for name, (pixels, photos) in jobs.items():
        if not wanted(f"{name}/command"):
            continue
        print(f"Timing windrow {name}", file=sys.stderr)
        rows = [Row(name, mode) for mode in ("auto", "cpu", "gpu") if has_gpu or mode != "gpu"]
        with tempfile.TemporaryDirectory() as folder:
            time_job(command, rows, pixels, photos, Path(folder))
        auto, *others = rows
        yield Row(
            name,
            "command",
            auto.times,
            peers={"--mode gpu": []} | {f"--mode {row.place}": row.times for row in others},
            faults=[f"--mode {row.place}: {fault}" for row in rows for fault in row.faults],
            items=(photos, "photos") if photos > 1 else None,
        )
