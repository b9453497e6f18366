"""Runs a PyTorch model over a picture of any size, in tiles.

python upscale_torch.py IN OUT
"""

import sys

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

import windrow as wr

source, destination = sys.argv[1:]
place = "cuda" if torch.cuda.is_available() else "cpu"
# Any image-to-image module can stand here.
model = torch.nn.Upsample(scale_factor=2, mode="bicubic").to(place).eval()


def run_model(tiles: NDArray[np.float32]) -> torch.Tensor:
    # Tensors come and go through DLPack, with no copy on the host.
    with torch.inference_mode():
        return model(torch.from_dlpack(tiles).to(place)).cpu()


picture = np.asarray(Image.open(source).convert("RGB"))
Image.fromarray(wr.map_tiles(picture, run_model, tile=256, overlap=8)).save(destination)
