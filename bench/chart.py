"""Draws the headline operations beside their peers, from the JSON report of run.py."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from report import Json, number

# Each panel's title, its row's name, and the places to show.
PANELS = (
    ("Superpixels of a 4K picture", "superpixels", ("gpu", "cpu")),
    ("Superpixels of 64 photos of 481x321", "superpixels, 64 photos", ("host", "cpu")),
    ("Denoising a 4K picture", "denoise", ("gpu", "cpu")),
    ("A 4K frame to 40 tensor tiles", "cut_tiles", ("gpu", "cpu")),
    ("Tracing 768x768 art to SVG", "trace, art", ("cpu1",)),
    ("Sorting 134 million integers", "sort 2^27", ("gpu",)),
)
PLACES = {"gpu": "GPU", "host": "GPU, host to host", "cpu": "CPU", "cpu1": "1 thread"}
BARS = (3, 4, 2)  # The room in each row of panels.

# The background is transparent, and these show on both white and black.
TEXT = "#737a84"
OURS = "#2f81f7"
PEER = "#9aa1ab"
STYLE = {
    "font.size": 10,
    "text.color": TEXT,
    "ytick.labelcolor": TEXT,
    "figure.constrained_layout.h_pad": 0.1,
    "svg.hashsalt": "windrow",  # The same report gives the same file.
}


def draw_panel(axes: Any, title: str, rows: list[Json]) -> None:
    bars = [(f"Windrow, {PLACES[row['place']]}", row["time"], OURS) for row in rows] + [
        (f"{peer}, {PLACES[row['place']]}", time, PEER)
        for row in rows
        for peer, time in row["peers"].items()
        if time
    ]
    labels, times, colors = zip(*bars, strict=True)
    medians = [time["median_ms"] for time in times]
    drawn = axes.barh(labels, medians, 0.7, color=colors, edgecolor=colors, linewidth=1)
    axes.bar_label(drawn, [f"{number(ms)} ms" for ms in medians], padding=5)
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold")
    axes.set(xticks=[], xlim=(-0.01 * max(medians), 1.3 * max(medians)), frame_on=False)
    axes.tick_params(length=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    report = json.loads(args.report.read_text())
    rows = {f"{row['name']}/{row['place']}": row for row in report["rows"] if row["right"]}
    needed = [f"{name}/{place}" for _, name, places in PANELS for place in places]
    if missing := [name for name in needed if name not in rows]:
        sys.exit(f"{args.report} has no right result for {'; '.join(missing)}")

    plt.rcParams.update(STYLE)
    figure, grid = plt.subplots(3, 2, figsize=(10, 4.9), layout="constrained", height_ratios=BARS)
    for index, (title, name, places) in enumerate(PANELS):
        draw_panel(grid.flat[index], title, [rows[f"{name}/{place}"] for place in places])
        grid.flat[index].set_ylim(BARS[index // 2] - 0.5, -0.5)
    context = report["context"]
    figure.supxlabel(
        "Median times; shorter is faster, and each panel has its own scale. "
        "GPU times are for data on the GPU, unless marked.\n"
        f"GPU: {context['GPU']}.  CPU: {context['CPU']}.",
        fontsize=8.5,
        parse_math=False,
    )
    figure.savefig(args.output, transparent=True, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
