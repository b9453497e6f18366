"""speed.py [PICTURE...]: CPU time in Chromium, beside that of one native thread.

The browser's time is that of all its processes, from an ImageBitmap to the result in JavaScript.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import skimage.data
from browsing import chromium, serve
from PIL import Image

import windrow as wr

SECONDS_A_ROUND = 0.4  # Chromium counts in hundredths.
ROUNDS = 3

ONE_THREAD = wr.Device.cpu(threads=1)
NATIVE = {
    "superpixels": lambda pixels: wr.superpixels(pixels, device=ONE_THREAD).labels,
    "trace": lambda pixels: wr.to_svg(wr.trace(pixels, device=ONE_THREAD)),
}
REPEAT = """async ([operation, times]) => {
    const wr = await session("cpu");
    while (times--) await wr[operation](bitmap);
}"""


def cases():
    if given := sys.argv[1:]:
        return [(name, Path(path).name, Image.open(path)) for path in given for name in NATIVE]
    coffee = Image.fromarray(skimage.data.coffee())
    return [
        ("superpixels", "coffee", coffee),
        ("superpixels", "coffee", coffee.resize((1920, 1080))),
        ("trace", "coffee", coffee),
        ("trace", "logo", Image.fromarray(skimage.data.logo())),
        ("trace", "text", Image.fromarray(skimage.data.page())),
    ]


def time_of(clock, work, *arguments):
    began = clock()
    work(*arguments)
    return clock() - began


def compare(page, browser_time, operation, pixels):
    """The least seconds a call, natively and in the browser, over rounds that take turns."""

    def natively(times):
        for _ in range(times):
            NATIVE[operation](pixels)

    times = max(1, round(SECONDS_A_ROUND / time_of(time.process_time, natively, 1)))
    rounds = [
        (
            time_of(time.process_time, natively, times),
            time_of(browser_time, page.evaluate, REPEAT, [operation, times]),
        )
        for _ in range(ROUNDS)
    ]
    return np.min(rounds, axis=0) / times


with tempfile.TemporaryDirectory() as folder, serve(folder) as site, chromium() as browser:
    system = browser.new_browser_cdp_session()
    page = browser.new_page()
    page.goto(f"{site}/files/lab.html")

    def browser_time():
        return sum(
            each["cpuTime"] for each in system.send("SystemInfo.getProcessInfo")["processInfo"]
        )

    for index, (operation, name, picture) in enumerate(cases()):
        picture.save(Path(folder, f"{index}.png"), compress_level=1)
        page.evaluate("async (name) => void (window.bitmap = await picture(name))", f"{index}.png")
        native, web = compare(page, browser_time, operation, np.asarray(picture))
        times = f"native {native * 1000:.1f} ms, browser {web * 1000:.1f} ms: {web / native:.2f}"
        print(f"{operation} of {name} {picture.size}: {times} times", flush=True)
