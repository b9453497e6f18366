"""The main job: segment.py PREFIX DEVICE turns photo.npy into labels.npy, and prints its maps."""

import importlib.resources
import sys
from pathlib import Path

import numpy as np

import windrow as wr
import windrow.skimage

prefix, device = sys.argv[1:]
assert wr._core.__file__.startswith(prefix), wr._core.__file__
assert importlib.resources.files(wr).joinpath("py.typed").is_file()

where = wr.Device.cpu() if device == "cpu" else wr.Device.gpu()
photo = np.load("photo.npy")
clean = wr.denoise(photo, device=where)
np.save("labels.npy", wr.superpixels(clean, count=200, device=where).labels)
assert windrow.skimage.slic(photo).min() == 1

# An exception must cross oneTBB, which may have another C++ runtime.
wr.register_operator("fail", "a", cpu=lambda *_: 1 / 0)
try:
    sys.exit(wr.elementwise("fail", [np.ones(1_000_000, np.float32)], device="cpu"))
except ZeroDivisionError:
    print(Path("/proc/self/maps").read_text())
