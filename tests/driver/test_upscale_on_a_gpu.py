"""What `upscale --mode auto` does only where there is a hardware GPU."""

import numpy as np
import pytest
from PIL import Image
from test_lost_device import driver
from tiny_models import doubler, noise, repeated, through_gain, write_model

PICTURE = noise(40, 70, 3)


@pytest.fixture
def upscale_folder(windrow, tmp_path):
    """Gives the report's entries for three pictures, which must come out at `scale`."""

    def run(model, scale, *flags, loses=""):
        (tmp_path / "in").mkdir(exist_ok=True)
        for name in "abc":
            Image.fromarray(PICTURE).save(tmp_path / f"in/{name}.png")
        line = ("upscale", "in", "-o", "out", "--model", model, *flags)
        files = windrow.report(*line, env=driver(loses))["files"]
        for name in "abc":
            result = Image.open(tmp_path / f"out/{name}.png")
            assert np.array_equal(result, repeated(PICTURE, scale))
        return files

    return run


def test_every_picture_goes_to_the_gpu_however_small(upscale_folder, tmp_path):
    for file in upscale_folder(doubler(tmp_path), 2):
        assert (file["model_runtime"], file["precision"], file["tiles"]) == ("windrow", "f16", 1)


def test_a_provider_keeps_it_on_the_cpu(upscale_folder, tmp_path):
    for file in upscale_folder(doubler(tmp_path), 2, "--provider", "cpu"):
        assert (file["model_runtime"], file["device"]["kind"]) == ("onnxruntime", "cpu")


def test_values_that_overflow_f16_go_back_to_f32_once(upscale_folder, tmp_path):
    files = upscale_folder(write_model(tmp_path / "m.onnx", through_gain(1024)), 1)
    assert {(file["model_runtime"], file["precision"]) for file in files} == {("windrow", "f32")}
    assert sum("overflow f16" in str(file.get("notes")) for file in files) == 1


@pytest.mark.parametrize("loses", ["submit 1", "submit 3", "wait 2", "allocation 2"])
def test_onnx_runtime_finishes_after_the_gpu_is_lost(upscale_folder, tmp_path, loses):
    files = upscale_folder(doubler(tmp_path), 2, "--tile", 48, "--overlap", 4, loses=loses)
    lost = [file for file in files if file["fell_back"]]
    assert lost
    assert {file["model_runtime"] for file in lost} == {"onnxruntime"}
