"""Times image-to-image ONNX models on Windrow's executor and on ncnn, and checks the results."""

import argparse
import json
import multiprocessing
import os
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ncnn_peer
import numpy as np
import onnxruntime
from runner import PROGRAM, Tensor, decibels, started
from skimage import data

NO_SHADER_CACHE = {"__GL_SHADER_DISK_CACHE": "0", "MESA_SHADER_CACHE_DISABLE": "true"}
LEAST_DECIBELS = 55
# ONNX Runtime needs half a minute for RRDB on 16 cores, so a slow model is checked on a corner.
SLOW_MS = 100
CORNER = np.s_[..., :96, :128]

Row = dict[str, Any]


def photos(width: int, height: int) -> Tensor:
    row = np.hstack([data.coffee()[:300], data.chelsea(), data.astronaut()[:300]])
    mosaic = np.pad(row, [(0, height), (0, width), (0, 0)], "symmetric")[:height, :width]
    return np.ascontiguousarray(mosaic.transpose(2, 0, 1)[None] / 255, np.float32)


def reference(model: Path, tensor: Tensor) -> Tensor:
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    return np.asarray(session.run(None, {session.get_inputs()[0].name: tensor})[0])


def time_windrow(model: Path, tensor: Tensor, args: argparse.Namespace) -> tuple[list[Row], Tensor]:
    """Also returns the result to hold others to."""

    shape = {"winograd": args.winograd} if args.winograd else {}

    def timed(precision: str) -> tuple[Tensor, Row]:
        with started(args.program, os.environ | NO_SHADER_CACHE) as runner:
            result, row = runner.run(
                model, tensor, precision=precision, seconds=args.seconds, **shape
            )
        return result, row | {
            "runtime": "Windrow",
            "mode": precision,
            "ms": statistics.median(row["ms"]),
        }

    singles, f32 = timed("f32")
    halves, f16 = timed("f16")
    if f32["ms"] > SLOW_MS:
        corner, expected = np.ascontiguousarray(tensor[CORNER]), singles
        with started(args.program) as runner:
            f32["dB"] = decibels(runner.run(model, corner)[0], reference(model, corner))
    else:
        expected = reference(model, tensor)
        f32["dB"] = decibels(singles, expected)
    f16["dB"] = decibels(halves, expected)
    return [f32, f16], expected


def time_ncnn(
    converted: ncnn_peer.Converted, tensor: Tensor, expected: Tensor, mode: str, seconds: float
) -> Row:
    row: Row = {"runtime": "ncnn", "mode": mode}
    # In a process of its own, which gives the GPU's memory back.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        try:
            result, ms = process.submit(ncnn_peer.run, converted, tensor, mode, seconds).result()
        except BrokenProcessPool:
            return row
    return row | {
        "ms": ms,
        "dB": decibels(result, expected) if result.shape == expected.shape else 0,
    }


def show(row: Row) -> None:
    line = f"{row['model']:26} {row['runtime']:8} {row['mode']:4}"
    if "ms" not in row:
        print(line, "crashed", flush=True)
        return
    line += f"{row['ms']:9.2f} ms {row['dB']:6.1f} dB"
    if "bytes" in row:
        line += f" {row['bytes'] / 2**20:6.0f} MiB, first run {row['first_seconds']:.1f} s"
    print(line + ("" if row["dB"] >= LEAST_DECIBELS else "  INEXACT"), flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models", nargs="*", type=Path, help="ONNX files that take RGB from 0 to 1, as NCHW"
    )
    parser.add_argument("--rrdb", type=int, metavar="BLOCKS", help="add RRDB with random weights")
    parser.add_argument(
        "--size", type=int, nargs=2, default=(960, 540), metavar=("WIDTH", "HEIGHT")
    )
    parser.add_argument("--seconds", type=float, default=1.5, help="for each timing")
    parser.add_argument(
        "--winograd", type=int, nargs=6, metavar="N", help="a shape of the 3x3 kernel"
    )
    parser.add_argument("--program", type=Path, default=PROGRAM, help="run-network")
    parser.add_argument("--json", type=Path, help="also write the rows, with each step's time")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    tensor = photos(*args.size)
    has_peer = find_spec("ncnn") and find_spec("pnnx")
    if not has_peer:
        print("ncnn or pnnx is absent")
    rows = []
    with TemporaryDirectory() as name, ThreadPoolExecutor() as threads:
        folder, sizes = Path(name), dict.fromkeys(args.models, args.size)
        if args.rrdb:
            from rrdb import write_rrdb

            # Its conversion holds for any size, and would take long at the real one.
            sizes[write_rrdb(folder / f"rrdb_{args.rrdb}_blocks_x4.onnx", args.rrdb)] = (32, 32)

        def convert(model: Path) -> ncnn_peer.Converted | None:
            return ncnn_peer.convert(model, folder, *sizes[model]) if has_peer else None

        converted = list(threads.map(convert, sizes))
        for model, theirs in zip(sizes, converted, strict=True):
            its_rows, expected = time_windrow(model, tensor, args)
            if theirs:
                its_rows += [
                    time_ncnn(theirs, tensor, expected, mode, args.seconds)
                    for mode in ncnn_peer.MODES
                ]
            for row in its_rows:
                rows.append(row | {"model": model.stem})
                show(rows[-1])
            if args.json:
                args.json.write_text(json.dumps(rows))
    sys.exit(any(row["runtime"] == "Windrow" and not row["dB"] >= LEAST_DECIBELS for row in rows))


if __name__ == "__main__":
    main()
