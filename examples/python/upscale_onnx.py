"""Runs an ONNX model over a picture of any size, in tiles.

python upscale_onnx.py MODEL.onnx IN OUT
"""

import sys

import numpy as np
import onnxruntime
from PIL import Image

import windrow as wr

model, source, destination = sys.argv[1:]
session = onnxruntime.InferenceSession(model)
input_name = session.get_inputs()[0].name

# The model gets float32 batches of shape (tiles, 3, 128, 128), from 0 to 1.
result = wr.map_tiles(
    np.asarray(Image.open(source).convert("RGB")),
    lambda tiles: session.run(None, {input_name: tiles})[0],
    tile=128,
    overlap=8,
)
Image.fromarray(result).save(destination)
