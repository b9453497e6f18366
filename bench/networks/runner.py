"""Talks to run-network, which runs Windrow's executor on raw tensors."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

PROGRAM = Path(__file__).resolve().parents[2] / "build/bin/run-network"

Tensor = NDArray[np.float32]
Answer = dict[str, Any]


class Refusal(Exception):
    """One of Windrow's errors."""


class Runner:
    """The requests are those that run_network.cpp lists."""

    def __init__(self, process: subprocess.Popen[str], folder: Path) -> None:
        self.process = process
        self.folder = folder

    def ask(self, **request: object) -> Answer:
        assert self.process.stdin
        assert self.process.stdout
        print(json.dumps(request, default=str), file=self.process.stdin, flush=True)
        answer: Answer = json.loads(self.process.stdout.readline())
        if "error" in answer:
            raise Refusal(answer["error"])
        return answer

    def run(self, model: Path, tensor: NDArray[Any], **request: object) -> tuple[Tensor, Answer]:
        source, result = self.folder / "input", self.folder / "output"
        tensor.astype(np.float32).tofile(source)
        answer = self.ask(model=model, shape=tensor.shape, input=source, output=result, **request)
        return np.fromfile(result, np.float32).reshape(answer["shape"]), answer


@contextmanager
def started(program: Path = PROGRAM, environment: dict[str, str] | None = None) -> Iterator[Runner]:
    pipe = subprocess.PIPE
    with (
        TemporaryDirectory() as folder,
        subprocess.Popen([program], stdin=pipe, stdout=pipe, text=True, env=environment) as process,
    ):
        yield Runner(process, Path(folder))


def decibels(ours: Tensor, reference: Tensor) -> float:
    """The PSNR of pictures from 0 to 1."""
    return float(-10 * np.log10(max(np.square(ours - reference).mean(dtype=float), 1e-20)))
