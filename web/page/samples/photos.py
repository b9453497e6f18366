"""photos.py FOLDER: saves the page's two photos there. scikit-image has them, under CC0."""

import sys
from pathlib import Path

import skimage.data
from PIL import Image

for name, pixels in {"coffee": skimage.data.coffee(), "cat": skimage.data.chelsea()}.items():
    Image.fromarray(pixels).save(Path(sys.argv[1], f"{name}.jpg"), quality=92)
