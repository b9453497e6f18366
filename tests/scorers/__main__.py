"""Scores a folder of results, or makes the damaged copies that `enlarged` is about."""

import argparse
import json
from pathlib import Path

from scorers import enlarged, superpixels, traces
from scorers.table import formatted


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scorers", description=__doc__)
    parser.add_argument("what", choices=["superpixels", "traces", "enlarged", "damage"])
    parser.add_argument("data", type=Path, help="the folder of pictures and their truths")
    parser.add_argument("results", type=Path, help="the folder of .npy labels, SVGs or copies")
    parser.add_argument("--seed", type=int, default=0, help="for damage")
    parser.add_argument("--json", action="store_true", help="in place of the table")
    arguments = parser.parse_args()
    folders = arguments.data, arguments.results

    if arguments.what == "damage":
        print(len(enlarged.damage_folder(*folders, arguments.seed)), "copies")
        return
    if arguments.what == "superpixels":
        report = superpixels.score_folder(*folders)
        rows = {"mean": report}
    else:
        report = {"traces": traces, "enlarged": enlarged}[arguments.what].score_folder(*folders)
        rows = report["images"] | {f"mean, {name}": row for name, row in report["means"].items()}
    print(json.dumps(report) if arguments.json else formatted(rows))


main()
