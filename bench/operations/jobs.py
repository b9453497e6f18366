"""The last frame's labels must be those that the CPU gives."""

from typing import Any

from case import Case, Picture, Result, expect_equal
from timing import isolated

import windrow as wr

from .segment import CELL_SIZE


def cases(picture: Picture) -> dict[str, Case]:
    def on_cpu() -> Any:
        return wr.superpixels(
            wr.denoise(picture, device="cpu"), size=CELL_SIZE, device="cpu"
        ).labels

    def check(result: Result) -> None:
        expect_equal(result[0], isolated(on_cpu))

    return {
        "denoise and superpixels in place": Case(check),
        "denoise and superpixels in place, 32 frames": Case(check, items=(32, "frames")),
    }
