"""Times Windrow's operations beside their peers, and prints a table."""

import argparse
import importlib
import importlib.util
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

HERE = Path(__file__).parent
SIZE = (3840, 2160)
DEBIAN_PHOTO = Path("/usr/share/backgrounds/mate/abstract/Elephants_3840x2160.jpg")
PEER_PACKAGES = {
    "OpenCV": "cv2",
    "fast-slic": "fast_slic",
    "PyTorch": "torch",
    "scikit-image": "skimage",
    "VTracer": "vtracer",
}
COPY_CASE = "copy 2^27/gpu"
REPETITIONS = 9
PEER_SECONDS = 2.0  # A slow peer gets fewer repetitions.


@dataclass
class Case:
    """Times are in milliseconds, one for each repetition."""

    times: list[float] = field(default_factory=list)
    first_call: float | None = None
    bytes_moved: float | None = None
    error: str | None = None
    peers: dict[str, list[float]] = field(default_factory=dict)


def load_picture(path: Path | None) -> tuple[NDArray[np.uint8], str]:
    if path is not None:
        photo = Image.open(path).convert("RGB")
        if photo.size != SIZE:
            sys.exit(f"{path} must be {SIZE[0]}x{SIZE[1]}, but is {photo.width}x{photo.height}")
        return np.array(photo), path.name
    from skimage import data

    photos = [photo[:300, :450] for photo in (data.coffee(), data.chelsea(), data.astronaut())]
    rows = [np.hstack([photos[(x + y) % 3] for x in range(9)]) for y in range(8)]
    return np.vstack(rows)[: SIZE[1], : SIZE[0]].copy(), "a mosaic of scikit-image's photos"


def run_windrow(
    program: Path, picture: NDArray[np.uint8], pattern: str
) -> tuple[dict[str, Case], dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        photo, output = Path(folder, "picture.ppm"), Path(folder, "results.json")
        Image.fromarray(picture).save(photo)
        subprocess.run(
            [program, f"--benchmark_filter={pattern}", f"--benchmark_out={output}"],
            env=os.environ | {"WINDROW_BENCH_PICTURE": str(photo)},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        report = json.loads(output.read_text() or sys.exit(f"no case matches {pattern}"))

    cases: dict[str, Case] = {}
    for run in report["benchmarks"]:
        if run["run_type"] != "iteration":
            continue
        title, place = run["name"].split("/iterations:")[0].rsplit("/", 1)
        title, _, peer = title.partition(" vs ")
        case = cases.setdefault(f"{title}/{place}", Case())
        if run.get("error_occurred"):
            case.error = run["error_message"]
        elif peer:
            case.peers.setdefault(peer, []).append(run["real_time"])
        else:
            case.times.append(run["real_time"])
            case.first_call, case.bytes_moved = run["first_ms"], run.get("bytes")
    return cases, {key: report["context"][key] for key in ("CPU", "GPU")}


def time_peer(call: Callable[[], object]) -> list[float]:
    """Leaves out the first call, unless that one used up the time."""
    times: list[float] = []
    while len(times) <= REPETITIONS and sum(times) < PEER_SECONDS * 1e3:
        start = time.perf_counter()
        call()
        times.append((time.perf_counter() - start) * 1e3)
    return times[1:] or times


def time_peers(
    names: set[str], picture: NDArray[np.uint8], threads: int
) -> list[tuple[str, str, list[float]]]:
    results = []
    for path in sorted(HERE.glob("peers/*.py")):
        try:
            for name, peer, call in importlib.import_module(f"peers.{path.stem}").cases(
                picture, threads
            ):
                if name in names:
                    results.append((name, peer, time_peer(call)))
        except ModuleNotFoundError as error:
            if error.name not in PEER_PACKAGES.values():
                raise
    return results


def run_peers(cases: dict[str, Case], picture: NDArray[np.uint8], cub: Path) -> list[str]:
    """Returns the peers that are absent."""
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        # A process for each count: after a run on one thread, fast-slic stays as slow on many.
        with ProcessPoolExecutor(1) as process:
            waiting = {name for name in cases if name.endswith("/cpu1") == (threads == 1)}
            for name, peer, times in process.submit(time_peers, waiting, picture, threads).result():
                cases[name].peers[peer] = times
    absent = [
        peer for peer, package in PEER_PACKAGES.items() if not importlib.util.find_spec(package)
    ]
    if not cub.exists():
        return [*absent, "CUB"]
    if any(re.search(r"2\^\d+/gpu", name) for name in cases):
        for row in json.loads(subprocess.check_output([cub.resolve()])):
            if row["case"] in cases:
                cases[row["case"]].peers[row["peer"]] = [s * 1e3 for s in row["seconds"]]
    return absent


def print_table(cases: dict[str, Case]) -> None:
    def bytes_per_ms(case: Case | None) -> float | None:
        if case is None or not case.times or not case.bytes_moved:
            return None
        return case.bytes_moved / statistics.median(case.times)

    ceiling = bytes_per_ms(cases.get(COPY_CASE))
    print(f"{'case':46}{'median ms':>10}{'spread':>8}{'first ms':>10}{'of copy':>9}  peers")
    for name, case in cases.items():
        if case.error or not case.times:
            print(f"{name:46}  {case.error or 'only its peer ran'}")
            continue
        median = statistics.median(case.times)
        low, _, high = statistics.quantiles(case.times, n=4)
        speed = bytes_per_ms(case)
        share = f"{speed / ceiling:.0%}" if speed and ceiling else ""
        peers = ", ".join(
            f"{peer} {statistics.median(times):.4g} ms ({statistics.median(times) / median:.2f}x)"
            for peer, times in case.peers.items()
        )
        spread = (high - low) / median
        print(f"{name:46}{median:10.4g}{spread:8.0%}{case.first_call:10.1f}{share:>9}  {peers}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=HERE.parent / "build/bin")
    parser.add_argument("--cub", type=Path, default=HERE.parent / "build/cub/windrow-cub-bench")
    parser.add_argument(
        "--picture",
        type=Path,
        default=DEBIAN_PHOTO if DEBIAN_PHOTO.exists() else None,
        help="a 3840x2160 photo; by default that of Debian's mate-backgrounds, or else a mosaic",
    )
    parser.add_argument(
        "--filter",
        default="-trace_photo",
        help="a regular expression for the cases to run, or after a minus for those to leave out; "
        "the default spares the minutes that VTracer takes over the photo",
    )
    parser.add_argument("--json", type=Path, help="also write every repetition to this file")
    args = parser.parse_args()

    picture, picture_name = load_picture(args.picture)
    cases, context = run_windrow(args.bin.resolve() / "windrow-bench", picture, args.filter)
    absent = run_peers(cases, picture, args.cub)
    context |= {"picture": picture_name, "absent peers": ", ".join(absent) or "none"}
    for key, value in context.items():
        print(f"{key}: {value}")
    print_table(cases)
    if args.json:
        report = {"context": context, "cases": {name: asdict(case) for name, case in cases.items()}}
        args.json.write_text(json.dumps(report, indent=1))
    if any(case.error for case in cases.values()):
        sys.exit(1)


if __name__ == "__main__":
    main()
