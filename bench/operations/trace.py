"""A trace must look like its picture. VTracer has its defaults and one thread, and goes from an
uncompressed file in memory to SVG text."""

import io
import re
import shutil
import subprocess
from functools import partial

import numpy as np
from case import Call, Case, Peer, Picture, Result, expect
from PIL import Image, ImageColor
from scipy.spatial import KDTree

ART_SHAPE = (768, 768, 3)


def check(shape: tuple[int, ...], least_psnr: float, result: Result) -> None:
    pixels, svg = result[0].reshape(shape), result[1].tobytes()
    colors = re.findall(r'(?:fill|stop-color)="(#\w+)"', svg.decode())
    expect(colors and svg.rstrip().endswith(b"</svg>"), "the drawing is empty or cut short")
    if shutil.which("resvg"):
        png = subprocess.run(["resvg", "-", "-c"], input=svg, capture_output=True, check=False)
        expect(png.returncode == 0, "resvg refuses the drawing")
        errors = np.array(Image.open(io.BytesIO(png.stdout)).convert("RGB"), np.float32) - pixels
    else:  # With no renderer, each pixel is held against the drawing's nearest colour.
        palette = np.array([ImageColor.getrgb(color) for color in set(colors)])
        sample = pixels.reshape(-1, 3)[::97]
        errors = palette[KDTree(palette).query(sample)[1]] - sample
    psnr = 10 * np.log10(255**2 / np.mean(errors**2))
    expect(psnr > least_psnr, f"the PSNR is {psnr:.1f} dB")


def vtracer(shape: tuple[int, ...], ours: Result, _: int) -> Call:
    from vtracer import convert_raw_image_to_svg

    file = io.BytesIO()
    Image.fromarray(ours[0].reshape(shape)).save(file, "BMP")
    return partial(convert_raw_image_to_svg, file.getvalue(), "bmp")


def cases(picture: Picture) -> dict[str, Case]:
    def case(shape: tuple[int, ...], least_psnr: float) -> Case:
        peer = Peer("VTracer", ("cpu1",), partial(vtracer, shape))
        return Case(partial(check, shape, least_psnr), (peer,))

    return {"trace, art": case(ART_SHAPE, 28), "trace, photo": case(picture.shape, 18)}
