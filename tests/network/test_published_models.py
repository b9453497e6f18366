"""The six models of ../shared/data/models, on a small piece of a photograph."""

import numpy as np
import pytest
from runner import decibels

# Each with a height and a width that it takes.
MODELS = {
    "realesr_animevideov3_x4": (18, 31),
    "rlfn_s_x2": (19, 30),
    "rrdb_tiny_x2": (18, 30),
    "span_x4": (18, 31),
    "waifu2x_cunet_noise_x2": (40, 44),
    "waifu2x_upconv7_photo_x2": (9, 18),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_agrees_with_onnx_runtime(executor, reference, shared_data, photo, name):
    model = shared_data / f"models/{name}.onnx"
    height, width = MODELS[name]
    tile = photo[30 : 30 + height, 50 : 50 + width].transpose(2, 0, 1)[None] / np.float32(255)
    expected = reference(model, tile)
    assert abs(executor.run(model, tile)[0] - expected).max() < 0.1 / 255
    halves, answer = executor.run(model, tile, precision="f16")
    assert not answer["overflowed"]
    assert decibels(halves, expected) >= 55
