"""wr.Model and wr.upscale, on the executor and on the package onnxruntime."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import pytest
from PIL import Image
from skimage import data
from tiny_models import (
    ANY_NCHW,
    crop,
    doubler,
    foreign,
    needs_multiple,
    noise,
    repeated,
    resize,
    step,
    through_gain,
    write_model,
)

import windrow as wr

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*lacks the operator Shrink")
on_both = pytest.mark.parametrize("device", ["cpu", "gpu"])


@pytest.fixture
def load(tmp_path):
    def write_and_load(steps, shape=ANY_NCHW, dtype="float32", **options):
        return wr.Model(write_model(tmp_path / "m.onnx", steps, shape, dtype), **options)

    return write_and_load


@on_both
def test_answers_in_kind(tmp_path, device):
    model = wr.Model(doubler(tmp_path))
    picture = noise(20, 30, 3)
    assert np.array_equal(wr.upscale(picture, model, device=device), repeated(picture))
    grey = picture[..., 0]
    assert np.array_equal(wr.upscale(grey, model, device=device), repeated(grey))
    resident = wr.to_image(wr.upload(getattr(wr.Device, device)(), picture))
    result = wr.upscale(resident, model)
    assert result.device == resident.device
    assert np.array_equal(result.read(), repeated(picture))


GEOMETRIES = {
    "as swin_unet": ([resize(1, 1, 4, 4), crop(32)], ANY_NCHW, (4, 32, 1)),
    "as CUNet": ([*needs_multiple(2), resize(1, 1, 2, 2), crop(36)], ANY_NCHW, (2, 36, 2)),
    "half a pixel": ([resize(1, 1, 2, 2), crop(3)], ANY_NCHW, (2, 3, 1)),
    "more than a probe": ([crop(40)], ANY_NCHW, (1, 40, 1)),
    "multiple after a crop": ([crop(1), *needs_multiple(4)], ANY_NCHW, (1, 1, 4)),
    "odd multiple": ([*needs_multiple(6), resize(1, 1, 3, 3)], ANY_NCHW, (3, 0, 6)),
    "fixed square": ([resize(1, 1, 4, 4), crop(32)], (1, 3, 64, 64), (4, 32, 1)),
    "fixed oblong": ([resize(1, 1, 4, 4), crop(32)], (2, 3, 48, 64), (4, 32, 1)),
}


@pytest.mark.parametrize("first", [[], [foreign()]], ids=["inferred", "tried"])
@pytest.mark.parametrize("name", GEOMETRIES)
def test_finds_the_scale_crop_and_multiple(load, name, first):
    steps, shape, (scale, cropped, multiple) = GEOMETRIES[name]
    model = load(first + steps, shape)
    info = model.info()
    assert (info.scale, info.crop, info.multiple) == (scale, cropped, multiple)
    tiled = {"overlap": 3, "blend": "gaussian"} | ({} if info.width else {"tile": 37})
    for device in ["cpu"] if first else ["cpu", "gpu"]:
        for picture, options in ((noise(1, 2, 3), {}), (noise(45, 71, 3), tiled)):
            result = wr.upscale(picture, model, device=device, **options)
            assert np.array_equal(result, repeated(picture, scale))


def test_a_model_that_rounds_its_sides_down_crops_nothing(load):
    halve = step("MaxPool", kernel_shape=[2, 2], strides=[2, 2])
    info = load([halve, resize(1, 1, 4, 4)]).info()
    assert (info.scale, info.crop, info.multiple) == (2, 0, 2)


@pytest.mark.parametrize(
    ("shape", "dtype", "scales"),
    [
        (("n", "h", "w", 3), "float32", (1, 3, 3, 1)),
        (("n", 3, "h", "w"), "float16", (1, 1, 2, 2)),
        ((1, "h", "w", 3), "uint8", (1, 2, 2, 1)),
        ((2, 1, 20, 28), "float32", (1, 1, 4, 4)),
    ],
)
@on_both
def test_takes_any_layout_type_and_batch(load, shape, dtype, scales, device):
    model = load([resize(*scales)], shape, dtype, precision="f32")
    assert model.info().dtype == dtype
    picture = noise(25, 70, 3)
    tile = None if model.info().width else 32
    result = wr.upscale(picture, model, tile=tile, overlap=2, batch_size=2, device=device)
    assert np.array_equal(result, repeated(picture, scales[2]))


@on_both
def test_alpha_lines_up_with_a_cropped_picture(load, device):
    y, x = np.mgrid[:40, :48]
    alpha = np.clip((14 - np.hypot(x - 24, y - 20)) * 128, 0, 255).astype(np.uint8)
    picture = np.dstack([np.where(alpha > 0, level, 0).astype(np.uint8) for level in (9, 90, 200)])
    model = load([resize(1, 1, 2, 2), crop(5)])
    result = wr.upscale(
        np.dstack([picture, alpha]), model, tile=24, batch_size=3, overlap=0, device=device
    )
    cubic = Image.fromarray(alpha.astype(np.float32)).resize((96, 80), Image.Resampling.BICUBIC)
    assert np.abs(result[..., 3] - np.clip(cubic, 0, 255)).max() < 0.51
    assert np.all(result[result[..., 3] > 0, :3] == (9, 90, 200))


@on_both
def test_floats_outside_0_to_1_survive_a_model_that_clips(load, device):
    picture = noise(8, 8, 3).astype(np.float32) / 64 - 1
    clips = [step("Clip", np.float32(0), np.float32(1))]
    for steps, dtype, error in ((clips, "float32", 1e-6), ([], "uint8", 4 / 255 / 2)):
        model = load([*steps, resize(1, 1, 2, 2)], dtype=dtype, precision="f32")
        with pytest.warns(RuntimeWarning, match="which the model would clip"):
            result = wr.upscale(picture, model, device=device)
        assert np.abs(result - repeated(picture)).max() <= error
    picture[3, 3, 0] = np.inf
    with pytest.raises(ValueError, match="the image holds NaN or infinity"):
        wr.upscale(picture, model, device=device)


def test_f16_is_used_if_asked_for_and_its_overflow_is_an_error(load):
    if not wr.Device.gpu().info().f16:
        pytest.skip("this GPU has no f16")

    def through(gain, precision):
        return wr.upscale(picture, load(through_gain(gain), precision=precision), device="gpu")

    picture = noise(9, 9, 3, dtype=np.uint16)
    assert 0 < np.abs(np.int32(through(1, "f16")) - picture).max() <= 32
    assert np.array_equal(through(1024, "f32"), picture)
    with pytest.raises(wr.Error, match="overflow f16"):
        through(1024, "f16")


@on_both
def test_an_output_that_is_not_finite_is_an_error(load, device):
    model = load([step("Div", np.float32([1, 0, 1]).reshape(3, 1, 1))], precision="f32")
    with pytest.raises(wr.Error, match=r"m\.onnx: the output holds NaN or infinity"):
        wr.upscale(noise(5, 5, 3), model, device=device)


def test_names_the_operator_that_it_lacks(load):
    model = load([foreign()])
    assert "Shrink" in model.unsupported()
    with pytest.warns(RuntimeWarning, match="ONNX Runtime ran the model.*Shrink"):
        assert np.array_equal(wr.upscale(noise(5, 5), model, device="gpu"), noise(5, 5))


def test_a_gpu_needs_no_other_runtime(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    model = wr.Model(doubler(tmp_path))
    assert wr.model_providers() == []
    assert np.array_equal(wr.upscale(noise(5, 5), model, device="gpu"), repeated(noise(5, 5)))
    with pytest.raises(wr.Error, match=r"on the CPU: pip install 'windrow\[onnx\]'"):
        wr.upscale(noise(5, 5), model, device="cpu")
    with pytest.raises(wr.Error, match=r"needs ONNX Runtime.*Shrink"):
        wr.Model(write_model(tmp_path / "m.onnx", [foreign()]))


@pytest.mark.skipif(sys.platform != "linux", reason="needs an affinity mask")
def test_onnx_runtime_keeps_to_the_cores_that_we_may_use(tmp_path):
    script = """if True:
        import os, sys
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        import onnxruntime, windrow
        before = len(os.listdir("/proc/self/task"))
        model = windrow.Model(sys.argv[1], provider="cpu")
        sys.exit(len(os.listdir("/proc/self/task")) - before)
    """
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run(
        [sys.executable, "-c", script, doubler(tmp_path)], env=os.environ | paths, check=True
    )


def test_serves_threads_and_can_be_pickled(tmp_path):
    original = wr.Model(doubler(tmp_path), mean=0.5, precision="f32")
    model = pickle.loads(pickle.dumps(original))
    pictures = [noise(20 + i, 30, 3) for i in range(6)]
    with ThreadPoolExecutor(6) as pool:
        results = pool.map(
            lambda p, d: wr.upscale(p, model, device=d), pictures, ["cpu", "gpu"] * 3
        )
    assert all(map(np.array_equal, results, map(repeated, pictures)))


def test_external_data_comes_from_the_models_folder(windrow, tmp_path):
    (tmp_path / "models").mkdir()
    path = write_model(tmp_path / "models/m.onnx", through_gain(2), external=True)
    picture = noise(5, 5, 3)
    for device in ("cpu", "gpu"):
        assert np.array_equal(
            wr.upscale(picture, wr.Model(path, precision="f32"), device=device), picture
        )
    Image.fromarray(picture).save(tmp_path / "in.png")
    windrow("upscale", "in.png", "-o", "out.png", "--model", "models/m.onnx", "--mode", "cpu")
    assert np.array_equal(Image.open(tmp_path / "out.png"), picture)


def test_a_model_in_onnx_runtimes_own_format_still_runs(windrow, tmp_path):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "m.ort")
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    onnxruntime.InferenceSession(doubler(tmp_path), options)
    picture = noise(5, 5, 3)
    with pytest.warns(RuntimeWarning, match=r"\.ort files"):
        assert np.array_equal(wr.upscale(picture, wr.Model(tmp_path / "m.ort")), repeated(picture))
    Image.fromarray(picture).save(tmp_path / "in.png")
    windrow("upscale", "in.png", "-o", "out.png", "--model", "m.ort")
    assert np.array_equal(Image.open(tmp_path / "out.png"), repeated(picture))


def test_progress_may_stop_it(tmp_path):
    def stop(done, total):
        raise KeyError(done, total)

    with pytest.raises(KeyError, match="1, 4"):
        wr.upscale(noise(40, 40), wr.Model(doubler(tmp_path)), tile=32, overlap=1, progress=stop)


@pytest.mark.parametrize(
    ("of_model", "of_upscale", "words"),
    [
        ({"precision": "f8"}, {}, "Precision must be one of"),
        ({"provider": "abacus"}, {}, "one that this ONNX Runtime has"),
        ({"provider": "cpu", "provider_options": {"a": "b"}}, {}, "takes no options"),
        ({"mean": (1, 2)}, {}, "mean"),
        ({}, {"tile": 0}, "tile must be at least 1"),
        ({}, {"scale": float("inf")}, "scale"),
        ({}, {"max_pixels": 99}, "would be 10x10, past the limit of 99 pixels"),
    ],
)
def test_names_a_wrong_option(tmp_path, of_model, of_upscale, words):
    with pytest.raises(wr.Error, match=words):
        wr.upscale(noise(5, 5), wr.Model(doubler(tmp_path), **of_model), **of_upscale)


@pytest.mark.parametrize(("name", "margin"), [("waifu2x_cunet_noise_x2", 18), ("rrdb_tiny_x2", 0)])
@on_both
def test_a_real_model_gives_what_onnx_runtime_gives(shared_data, name, margin, device):
    path = shared_data / f"models/{name}.onnx"
    picture = data.astronaut()[100:132, 190:226]
    padded = np.pad(picture, [(margin, margin)] * 2 + [(0, 0)], mode="edge")
    tensor = np.float32(padded / 255).transpose(2, 0, 1)[None]
    (whole,) = onnxruntime.InferenceSession(path).run(None, {"input": tensor})
    expected = np.clip(whole[0].transpose(1, 2, 0) * 255, 0, 255)
    result = wr.upscale(picture, wr.Model(path, precision="f32"), overlap=0, device=device)
    assert np.abs(result - expected).max() < 0.51
