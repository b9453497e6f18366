"""Runs the library's cases in windrow-bench, checks their results, and times their peers."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from case import Case, Peer, Result, Row, expect_equal
from timing import isolated, measure

DTYPES = {f"{kind}{bits}": f"{kind}{bits // 8}" for kind in "uif" for bits in (8, 16, 32)}
CUB_OPERATIONS = ("reduce", "scan", "compact", "sort")
FIRST_CALLS = 3
NO_SHADER_CACHE = {"__GL_SHADER_DISK_CACHE": "0", "MESA_SHADER_CACHE_DISABLE": "true"}

Runs = list[dict[str, Any]]  # Google Benchmark's record of each repetition.


@dataclass
class Programs:
    bench: Path
    cub: Path
    picture: Path

    def names(self) -> list[str]:
        """Every NAME/PLACE, and "NAME vs PEER"/PLACE for the peers that are in C++."""
        listed = subprocess.check_output([self.bench, "--benchmark_list_tests"], text=True)
        return ["/".join(line.split("/")[:2]) for line in listed.splitlines()]

    def run(self, names: list[str], folder: Path, **environment: str) -> Runs:
        pattern = "|".join(name.replace("^", r"\^") for name in names)
        flags = ["--benchmark_format=json", "--benchmark_display_aggregates_only=false"]
        environment["WINDROW_BENCH_PICTURE"] = str(self.picture)
        environment["WINDROW_BENCH_RESULTS"] = str(folder)
        return runs_of([self.bench, f"--benchmark_filter=^({pattern})/", *flags], environment)


def runs_of(command: list[str | Path], environment: dict[str, str]) -> Runs:
    output = subprocess.check_output(command, env=os.environ | environment)
    return [run for run in json.loads(output)["benchmarks"] if run["run_type"] == "iteration"]


def operation_of(name: str) -> str:
    return re.split(r",| 2\^|/", name)[0]


def has_cub(name: str) -> bool:
    return operation_of(name) in CUB_OPERATIONS and name.endswith("/gpu")


def load(folder: Path) -> Result:
    return [np.fromfile(file, DTYPES[file.suffix[1:]]) for file in sorted(folder.iterdir())]


def all_runs(programs: Programs, names: list[str], folder: Path) -> Runs:
    first = [name for name in names if name.endswith("/first")]
    steady = [name for name in names if name not in first]
    runs = programs.run(steady, folder) if steady else []
    if any(map(has_cub, names)) and programs.cub.exists():
        runs += runs_of([programs.cub, operation_of(names[0]), folder], {})
    for name in first * FIRST_CALLS:
        runs += programs.run([name], folder, **NO_SHADER_CACHE)
    return runs


def time_operation(programs: Programs, names: list[str], folder: Path) -> list[Row]:
    rows = {}
    for name in names:
        if " vs " not in name:
            title, place = name.split("/")
            rows[title, place] = Row(title, place, peers={"CUB": []} if has_cub(name) else {})
    try:
        runs = all_runs(programs, names, folder)
    except subprocess.CalledProcessError as error:
        fault = f"{error.cmd[0].name} ended with status {error.returncode}"
        return [Row(title, place, faults=[fault]) for title, place in rows]
    for run in runs:
        title, place = run["name"].split("/")[:2]
        title, _, peer = title.partition(" vs ")
        if not (row := rows.get((title, place))):
            continue
        if run.get("error_occurred"):
            row.faults = [run["error_message"]]
        elif peer:
            row.peers.setdefault(peer, []).append(run["real_time"])
        else:
            row.times.append(run["real_time"])
            row.bytes_moved = run.get("bytes")
    return list(rows.values())


def expect_same_integers(result: Result, other: Result) -> None:
    for array, other_array in zip(result, other, strict=True):
        if array.dtype.kind != "f":
            expect_equal(array, other_array)


def with_peer(row: Row, peer: Peer, ours: Result) -> Row:
    try:
        call = peer.prepare(ours, 1 if row.place == "cpu1" else len(os.sched_getaffinity(0)))
    except ImportError:
        row.peers[peer.name] = []
        return row
    row.peers[peer.name], theirs = measure(call, row.place != "host", peer.wait)
    if peer.compare:
        row.check(peer.name, peer.compare, ours, theirs)
    return row


def check_and_add_peers(case: Case, rows: list[Row], folder: Path) -> Iterator[Row]:
    """Takes one case's rows. Once a result is found right, the others only have to equal it."""
    right: tuple[str, Result] | None = None
    for row in sorted(rows, key=lambda row: not row.place.startswith("cpu")):
        row.items = case.items
        if row.faults:
            yield row
            continue
        result = load(folder / row.name / row.place)
        if right:
            row.check(right[0], expect_same_integers, result, right[1])
        if not right or not all(map(np.array_equal, result, right[1])):
            row.check("the definition", case.check, result)
        if not right and not row.faults:
            right = f"the result on {row.place}", result
        for name in [name for name, times in row.peers.items() if times]:
            theirs = load(folder / f"{row.name} vs {name}" / row.place)
            row.check(name, expect_same_integers, result, theirs)
        for peer in case.peers:
            try:
                if row.place in peer.places:
                    row = isolated(partial(with_peer, row, peer, result))
            except EOFError:
                row.faults.append(f"{peer.name} crashed")
        yield row


def run(programs: Programs, names: list[str], cases: dict[str, Case]) -> Iterator[Row]:
    """One operation at a time, so that its peers run within seconds of it."""
    for operation in dict.fromkeys(map(operation_of, names)):
        group = [name for name in names if operation_of(name) == operation]
        print(f"Timing {operation}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            rows = time_operation(programs, group, Path(folder))
            for name in dict.fromkeys(row.name for row in rows):
                its_rows = [row for row in rows if row.name == name]
                yield from check_and_add_peers(cases[name], its_rows, Path(folder))
