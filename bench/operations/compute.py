"""Dispatches add their parameter to 64 zeros, and transfers move bytes that count up to 250."""

import numpy as np
from case import Case, Picture, expect_equal


def cases(picture: Picture) -> dict[str, Case]:
    def adds(total: int) -> Case:
        return Case(lambda result: expect_equal(result[0], np.full(64, total)))

    frame_bytes = picture.size // 3 * 4
    transfer = Case(
        lambda result: expect_equal(result[0], np.resize(np.arange(251, dtype="u1"), frame_bytes))
    )
    return {
        "dispatch, 1000 in a batch": adds(sum(range(1000))),
        "dispatch, one and its submit": adds(1),
        "transfer, upload 33 MB": transfer,
        "transfer, read 33 MB": transfer,
        "transfer, upload 33 MB in place": transfer,
        "transfer, read 33 MB in place": transfer,
    }
