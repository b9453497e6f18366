"""Times Windrow's operations beside their peers, checks the results, and prints a table."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import commands
import library
import numpy as np
import operations
import python_calls
import whole_jobs
from case import ON_CPU, Picture
from PIL import Image
from report import make_report, print_table
from skimage import data

BUILD = Path(__file__).parent.parent / "build"
SIZE = (3840, 2160)
CELLS_SIDE = 4096
DEBIAN_PHOTO = Path("/usr/share/backgrounds/mate/abstract/Elephants_3840x2160.jpg")


def load_picture(path: Path | None) -> tuple[Picture, str]:
    if path is not None:
        photo = Image.open(path).convert("RGB")
        if photo.size != SIZE:
            sys.exit(f"{path} must be {SIZE[0]}x{SIZE[1]}, but is {photo.width}x{photo.height}")
        return np.array(photo), path.name
    photos = [photo[:300, :450] for photo in (data.coffee(), data.chelsea(), data.astronaut())]
    rows = [np.hstack([photos[(x + y) % 3] for x in range(9)]) for y in range(8)]
    return np.vstack(rows)[: SIZE[1], : SIZE[0]].copy(), "a mosaic of scikit-image's photos"


def write_cells(path: Path, target: str) -> None:
    """Mirrors a grey picture to 4096x4096 floats, which windrow-bench then takes for its cells."""
    samples = np.asarray(Image.open(path).convert("F"))[:CELLS_SIDE, :CELLS_SIDE]
    np.pad(samples, [(0, CELLS_SIDE - side) for side in samples.shape], "symmetric").tofile(target)
    os.environ["WINDROW_BENCH_CELLS"] = target


def describe_hardware(command: Path, software_gpu: bool) -> dict[str, str]:
    devices = json.loads(subprocess.check_output([command, "devices", "--json"]))
    cpu = devices["cpu"]
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gpus = [
        f"{adapter['name']}, {adapter['backend']}, driver {adapter['driver']}"
        for adapter in devices["adapters"]
        if software_gpu or adapter["kind"] != "software_gpu"
    ]
    return {
        "CPU": f"{model[1] if model else cpu['name']}, {cpu['threads']} threads, {cpu['backend']}",
        "GPU": gpus[0] if gpus else "absent",
    }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--bin", type=Path, default=BUILD / "bin", help="the folder of windrow and windrow-bench"
    )
    parser.add_argument("--cub", type=Path, default=BUILD / "cub/windrow-cub-bench")
    parser.add_argument(
        "--picture",
        type=Path,
        default=DEBIAN_PHOTO if DEBIAN_PHOTO.exists() else None,
        help="a 3840x2160 photo; by default that of Debian's mate-backgrounds, or else a mosaic",
    )
    parser.add_argument(
        "--cells",
        type=Path,
        help="a picture of bright objects about 24 pixels across; by default they are drawn",
    )
    parser.add_argument(
        "--filter",
        type=re.compile,
        default="^(?!trace, photo|.*float64)",
        help="a regular expression for the rows to run, each named NAME/PLACE; the default leaves "
        "out two whose peers are very slow",
    )
    parser.add_argument(
        "--software-gpu",
        action="store_true",
        help="run GPU cases even on a software adapter, to try their checks; it is slow",
    )
    parser.add_argument("--json", type=Path, help="also write the report to this file")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    start = time.monotonic()
    command = args.bin.absolute() / "windrow"
    picture, picture_name = load_picture(args.picture)
    context = describe_hardware(command, args.software_gpu) | {"picture": picture_name}
    has_gpu = context["GPU"] != "absent"

    def wanted(name: str) -> bool:
        return bool(args.filter.search(re.sub(" vs [^/]*", "", name)))

    with tempfile.NamedTemporaryFile(suffix=".ppm") as ppm, tempfile.NamedTemporaryFile() as cells:
        if args.cells:
            write_cells(args.cells, cells.name)
            context["cells"] = args.cells.name
        Image.fromarray(picture).save(ppm.name)
        bench = args.bin.absolute() / "windrow-bench"
        programs = library.Programs(bench, args.cub.absolute(), Path(ppm.name))
        names = [n for n in programs.names() if wanted(n) and (has_gpu or n.endswith(ON_CPU))]
        rows = list(library.run(programs, names, operations.cases(picture)))
    rows += python_calls.run(picture, wanted)
    rows += commands.run(command, picture, has_gpu, wanted)
    rows += whole_jobs.run(command, picture, has_gpu, wanted)
    if not rows:
        sys.exit(f"no case that can run here matches {args.filter.pattern}")

    report = make_report(context | {"took": f"{time.monotonic() - start:.0f} s"}, rows)
    print_table(report)
    if args.json:
        args.json.write_text(json.dumps(report, indent=1))
    sys.exit(any(row.faults for row in rows))


if __name__ == "__main__":
    main()
