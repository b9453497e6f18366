"""Turns rows into the JSON report, and prints that as a table."""

import statistics
from typing import Any

from case import Row

HEADINGS = {
    "gpu": "Data on the GPU",
    "host": "Host to host, through the GPU",
    "first": "First call in a process: opening the GPU, compiling with no cache, upload and work",
    "cpu": "CPU, all threads",
    "cpu1": "CPU, one thread",
    "python": "Python on the CPU, NumPy to NumPy",
    "command": "The command, whole process: --mode auto beside the other modes",
    "job": "The command, whole process, from JPEG to PNG: beside the decoder alone",
}
COPY = "copy 2^27"

Json = dict[str, Any]


def summary(times: list[float]) -> Json | None:
    """The spread is the interquartile range over the median."""
    if not times:
        return None
    median = statistics.median(times)
    spread = None
    if len(times) > 1:
        low, _, high = statistics.quantiles(times, method="inclusive")
        spread = (high - low) / median
    return {"median_ms": median, "spread": spread, "times_ms": times}


def describe(row: Row, copy: Row | None) -> Json:
    entry: Json = {
        "name": row.name,
        "place": row.place,
        "right": not row.faults,
        "faults": row.faults,
        "time": summary(row.times),
        "peers": {name: summary(times) for name, times in sorted(row.peers.items())},
    }
    if not row.times:
        return entry
    median = statistics.median(row.times)
    if row.bytes_moved and copy and copy.bytes_moved:
        copy_speed = copy.bytes_moved / statistics.median(copy.times)
        entry["share_of_copy"] = row.bytes_moved / median / copy_speed
    if row.items:
        entry["per_second"] = {row.items[1]: row.items[0] / median * 1e3}
    if row.place == "command":
        modes = [statistics.median(times) for times in row.peers.values() if times]
        entry["over_better_mode"] = median / min(modes)
    if row.place == "job" and (decoder := next(iter(row.peers.values()))):
        entry["over_decoder"] = median / statistics.median(decoder)
    return entry


def make_report(context: dict[str, str], rows: list[Row]) -> Json:
    copy = next((row for row in rows if row.name == COPY and row.times), None)
    return {"context": context, "rows": [describe(row, copy) for row in rows]}


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def line(row: Json) -> str:
    verdict = "right" if row["right"] else "WRONG"
    if not (time := row["time"]):
        return f"{row['name']:46}{verdict:>35}  {'; '.join(row['faults'])}"
    notes = [f"{number(rate)} {unit}/s" for unit, rate in row.get("per_second", {}).items()]
    for name, peer in row["peers"].items():
        ms = peer and peer["median_ms"]
        notes.append(
            f"{name} {number(ms)} ({ms / time['median_ms']:.2f}x)" if ms else f"{name} absent"
        )
    if "over_better_mode" in row:
        notes.append(f"auto takes {row['over_better_mode']:.2f} of the better")
    if "over_decoder" in row:
        notes.append(f"takes {row['over_decoder']:.2f} of the decoder's time")
    spread = "" if time["spread"] is None else f"{time['spread']:.0%}"
    share = f"{row['share_of_copy']:.0%}" if "share_of_copy" in row else ""
    figures = f"{number(time['median_ms']):>10}{spread:>8}{share:>9}{verdict:>8}"
    return f"{row['name']:46}{figures}  {'; '.join(notes + row['faults'])}".rstrip()


def print_table(report: Json) -> None:
    for key, value in report["context"].items():
        print(f"{key}: {value}")
    for place, heading in HEADINGS.items():
        if rows := [row for row in report["rows"] if row["place"] == place]:
            share = "of copy" if place == "gpu" else ""
            print(f"\n{heading}")
            print(f"{'':46} median ms  spread{share:>9}  result  peer's ms (over ours)")
            print(*map(line, rows), sep="\n")
    wrong = sum(not row["right"] for row in report["rows"])
    print(f"\n{wrong} of {len(report['rows'])} results are wrong.")
