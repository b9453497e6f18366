"""Pillow's filters are ours, and OpenCV's area is. Its others do not widen when shrinking."""

import numpy as np
from case import ON_CPU, Call, Case, Peer, Picture, Result, expect_equal
from PIL import Image


def cases(picture: Picture) -> dict[str, Case]:
    def by_pillow(size: tuple[int, int], method: Image.Resampling) -> Case:
        def check(result: Result) -> None:
            green = Image.fromarray(picture[..., 1].astype(np.float32)).resize(size, method)
            expect_equal(result[0][1::3], np.asarray(green).clip(0, 255), tolerance=0.51)

        def pillow(_: Result, threads: int) -> Call:
            image = Image.fromarray(picture)
            return lambda: image.resize(size, method)

        return Case(check, (Peer("Pillow", ON_CPU, pillow),))

    def check_area(result: Result) -> None:
        # From 3840 to 1600 is 12 to 5, so five times the rows and columns make whole blocks.
        green = picture[:240, :, 1].repeat(5, axis=0).repeat(5, axis=1)
        means = green.reshape(100, 12, 1600, 12).mean(axis=(1, 3))
        expect_equal(result[0][1::3][: means.size], means, tolerance=0.51)

    def opencv(_: Result, threads: int) -> Call:
        import cv2

        cv2.setNumThreads(threads)
        return lambda: cv2.resize(picture, (1600, 900), interpolation=cv2.INTER_AREA)

    return {
        "resize, area, down": Case(check_area, (Peer("OpenCV", ON_CPU, opencv),)),
        "resize, lanczos, down": by_pillow((1600, 900), Image.Resampling.LANCZOS),
        "resize, cubic, up": by_pillow((5760, 3240), Image.Resampling.BICUBIC),
    }
