"""The examples, and the code of the manual in Python."""

import re
from pathlib import Path

import dask.array as da
import nibabel
import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from tiny_models import doubler

CHECKOUT = Path(__file__).parents[2]
EXAMPLES = CHECKOUT / "examples/python"


def test_the_onnx_example_equals_the_model_on_the_whole_picture(
    python, photo, tmp_path, shared_data
):
    model = shared_data / "models/waifu2x_upconv7_photo_x2.onnx"
    picture = photo[:40]
    Image.fromarray(picture).save(tmp_path / "in.png")
    python(EXAMPLES / "upscale_onnx.py", model, "in.png", "out.png")
    tensor = np.float32(picture / 255).transpose(2, 0, 1)[None]
    whole = onnxruntime.InferenceSession(model).run(None, {"input": tensor})[0]
    expected = whole[0].transpose(1, 2, 0).clip(0, 1) * 255
    assert_allclose(Image.open(tmp_path / "out.png"), expected, atol=0.51)


def test_the_torch_example_equals_the_model_on_the_whole_picture(python, photo, tmp_path):
    torch = pytest.importorskip("torch")
    picture = np.tile(photo, (2, 2, 1))
    Image.fromarray(picture).save(tmp_path / "in.png")
    python(EXAMPLES / "upscale_torch.py", "in.png", "out.png")
    tensor = torch.tensor(picture).permute(2, 0, 1)[None].float()
    whole = torch.nn.functional.interpolate(tensor, scale_factor=2, mode="bicubic")
    expected = whole[0].permute(1, 2, 0).clip(0, 255)
    assert_allclose(Image.open(tmp_path / "out.png"), expected, atol=0.51)


PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text()], ids=lambda page: page.name
)
def test_the_manuals_code_runs(python, photo, tmp_path, page):
    (tmp_path / "photos").mkdir()
    doubler(tmp_path).rename(tmp_path / "x2.onnx")
    Image.fromarray(photo).save(tmp_path / "photos/coffee.jpg")
    da.from_array(photo, 100).to_zarr(tmp_path / "slide.zarr")
    scan = np.int16(np.dstack([photo[:40, :50, 0]] * 12)) * 8 - 1000
    nibabel.save(nibabel.Nifti1Image(scan, np.diag([1, 1, 3, 1])), tmp_path / "ct.nii.gz")
    blocks = re.findall(r"(?s)```python\n(.*?)```", page.read_text())
    assert blocks
    python("\n".join(blocks))
