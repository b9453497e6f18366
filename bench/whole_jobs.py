"""Times the command from JPEG to PNG beside a decoder alone, which is the limit of its speed."""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from case import Picture, Row, expect
from commands import digests, write_photos
from operations.segment import expect_superpixels
from PIL import Image
from timing import REPETITIONS, isolated, ms_per_call

QUALITY = 92
COUNT = 2000
FOLDER_PHOTOS = 256
FOLDER_REPETITIONS = 3
README_FLAGS = ("--denoise", "--count", str(COUNT))
YELLOW = (255, 255, 0)

Decoder = Callable[[Path], object]


def opencv() -> Decoder:
    import cv2

    return lambda path: cv2.imread(str(path))


def pillow() -> Decoder:
    return lambda path: Image.open(path).load()


@dataclass(frozen=True)
class Job:
    name: str
    decoder_name: str
    decoder: Callable[[], Decoder]  # Raises ImportError if it is absent.
    cores: int | None = None
    photos: int = 1
    mode: str = "auto"


JOBS = (
    Job("the README's command", "OpenCV's imread", opencv),
    Job("the README's command on two cores", "Pillow's decoding", pillow, cores=2),
    Job(
        f"{FOLDER_PHOTOS} photos to labels, with the GPU",
        "OpenCV's imread on all threads",
        opencv,
        photos=FOLDER_PHOTOS,
        mode="gpu",
    ),
)


def segment(command: Path, job: Job, folder: Path, *arguments: str) -> None:
    flags = [*README_FLAGS, "--quiet", *arguments]
    if job.photos == 1:
        files = ["in/0.jpg", "-o", "out/0.png", "--overlay", "overlay.png"]
    else:
        files = ["in", "-o", "out/", "--format", "png"]
    subprocess.run([command, "segment", *files, *flags], cwd=folder, check=True)


def decode_all(decode: Decoder, paths: list[Path]) -> None:
    if len(paths) == 1:
        decode(paths[0])
        return
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda path: decode(path) is None, paths))


def time_in_turn(command: Path, job: Job, folder: Path) -> tuple[list[float], list[float]] | str:
    """The command's times and the decoder's, or what went wrong."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: job.cores])
    calls: list[Callable[[], None]] = [partial(segment, command, job, folder, "--mode", job.mode)]
    with contextlib.suppress(ImportError):
        calls.append(partial(decode_all, job.decoder(), sorted((folder / "in").iterdir())))
    times: tuple[list[float], list[float]] = ([], [])
    try:
        # The first round fills the system's file cache and the driver's shader cache.
        for _ in range(1 + (REPETITIONS if job.photos == 1 else FOLDER_REPETITIONS)):
            for call, column in zip(calls, times, strict=False):
                column.append(ms_per_call(call))
    except subprocess.CalledProcessError as error:
        return f"exit status {error.returncode}"
    return times[0][1:], times[1][1:]


def check(command: Path, job: Job, folder: Path) -> None:
    photo = np.array(Image.open(folder / "in/0.jpg"))
    labels = np.array(Image.open(folder / "out/0.png"))
    expect_superpixels(labels, photo, COUNT)
    if job.photos == 1:
        overlay = np.array(Image.open(folder / "overlay.png"))
        lines = (overlay == YELLOW).all(axis=2)
        expect((overlay == photo)[~lines].all(), "the overlay is not the photo between its lines")
        borders = labels[:, 1:] != labels[:, :-1]
        expect((lines[:, 1:] | lines[:, :-1])[borders].all(), "a boundary has no line")
        return
    files = digests(folder / "out")
    expect(len(files) == job.photos, f"{len(files)} files, not {job.photos}")
    segment(command, JOBS[0], folder, "--mode", "cpu")
    on_cpu = digests(folder / "out")["0.png"]
    expect(set(files.values()) == {on_cpu}, "the files differ from that of --mode cpu")


def run(
    command: Path, picture: Picture, has_gpu: bool, wanted: Callable[[str], bool]
) -> Iterator[Row]:
    for job in JOBS:
        if not wanted(f"{job.name}/job") or (job.mode == "gpu" and not has_gpu):
            continue
        print(f"Timing {job.name}", file=sys.stderr)
        row = Row(job.name, "job", items=(job.photos, "photos") if job.photos > 1 else None)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_photos(picture, job.photos, folder / "in", QUALITY)
            (folder / "out").mkdir()
            outcome = isolated(partial(time_in_turn, command, job, folder))
            if isinstance(outcome, str):
                row.faults = [outcome]
            else:
                row.times, row.peers[job.decoder_name] = outcome
                row.check("the definition", check, command, job, folder)
        yield row
