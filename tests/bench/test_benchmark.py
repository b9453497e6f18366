"""The benchmark's driver reports right results as right, and wrong ones as wrong."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
BIN = CHECKOUT / "build/bin"


@pytest.fixture
def bench(tmp_path):
    """Runs the rows that match. `spoil` names results whose first six bytes are overwritten."""

    def run(pattern, spoil=()):
        (tmp_path / "windrow").symlink_to(BIN / "windrow")
        script = ["#!/bin/sh", f'"{BIN}/windrow-bench" "$@" || exit']
        script += ['[ "$WINDROW_BENCH_RESULTS" ] || exit 0']
        script += [f'printf spoilt 1<> "$WINDROW_BENCH_RESULTS/{file}"' for file in spoil]
        (tmp_path / "windrow-bench").write_text("\n".join(script))
        (tmp_path / "windrow-bench").chmod(0o755)
        flags = ["--bin", tmp_path, "--cub", tmp_path / "none", "--json", tmp_path / "report.json"]
        done = subprocess.run(
            [
                sys.executable,
                CHECKOUT / "bench/run.py",
                *flags,
                "--software-gpu",
                "--filter",
                pattern,
            ],
            env=os.environ | {"PYTHONPATH": str(CHECKOUT / "build/python")},
            capture_output=True,
            text=True,
            check=False,
        )
        assert (tmp_path / "report.json").exists(), done.stderr
        rows = json.loads((tmp_path / "report.json").read_text())["rows"]
        return done, {f"{row['name']}/{row['place']}": row for row in rows}

    return run


def test_right_results_are_timed_beside_their_peers(bench):
    done, rows = bench(r"scan 2\^10/(gpu|cpu1)|^exclusive_scan of 4x4")
    assert done.returncode == 0, done.stdout
    assert [row["right"] for row in rows.values()] == [True] * 3
    assert len(rows["scan 2^10/gpu"]["time"]["times_ms"]) == 9
    assert len(rows["scan 2^10/cpu1"]["peers"]["std"]["times_ms"]) == 9
    assert rows["scan 2^10/gpu"]["peers"] == {"CUB": None}
    assert "CUB absent" in done.stdout


def test_wrong_results_show_in_their_rows_and_in_the_status(bench):
    spoil = ["scan 2^10/cpu1/0.u32", "scan 2^10/gpu/0.u32"]
    done, rows = bench(r"scan 2\^10/", spoil)
    assert done.returncode == 1
    assert done.stdout.count("WRONG") == 2
    assert rows["scan 2^10/cpu"]["right"]
    assert rows["scan 2^10/cpu1"]["faults"] == [
        "against the definition: 2 of 1024 elements differ",
        "against std: 2 of 1024 elements differ",
    ]
    assert "against the result on cpu: 2 of 1024 elements differ" in rows["scan 2^10/gpu"]["faults"]


def test_a_whole_job_is_checked_and_timed_beside_its_decoder(tmp_path):
    script = """if True:
        import pathlib, sys, skimage.data, whole_jobs
        photo = skimage.data.coffee()
        (row,) = whole_jobs.run(pathlib.Path(sys.argv[1]), photo, False, lambda name: "two" in name)
        print(len(row.times), *map(len, row.peers.values()), *row.faults)
    """
    path = os.pathsep.join(str(CHECKOUT / folder) for folder in ("bench", "build/python"))

    def run(command):
        line = [sys.executable, "-c", script, command]
        return subprocess.check_output(line, env=os.environ | {"PYTHONPATH": path}, text=True)

    assert run(BIN / "windrow") == "9 9\n"
    (tmp_path / "red").write_text(f'#!/bin/sh\nexec "{BIN}/windrow" "$@" --boundary-color f00')
    (tmp_path / "red").chmod(0o755)
    assert "the overlay is not the photo" in run(tmp_path / "red")


def test_every_case_has_a_check():
    listed = subprocess.check_output([BIN / "windrow-bench", "--benchmark_list_tests"], text=True)
    script = "import numpy, operations; print(*operations.cases(numpy.zeros((9, 9, 3))), sep='\\n')"
    path = os.pathsep.join(str(CHECKOUT / folder) for folder in ("bench", "build/python"))
    checked = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": path}, text=True
    )
    names = {line.split("/")[0].split(" vs ")[0] for line in listed.splitlines()}
    assert names - set(checked.splitlines()) == set()
