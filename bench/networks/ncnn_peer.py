"""Times a model in ncnn, on Vulkan, without its upload and download."""

import statistics
import subprocess
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from runner import Tensor

# In f16, ncnn uses a GPU's matrix units. Its Python package cannot turn them off.
MODES = ("f32", "f16")


@dataclass
class Converted:
    layers: Path
    weights: Path


def convert(model: Path, folder: Path, width: int, height: int) -> Converted:
    """With pnnx, which runs the model at this size. With free sides it would drop crops."""
    package = find_spec("pnnx")
    if package is None or package.origin is None:
        raise ImportError("pnnx")
    copy = folder / f"peer_{model.name}"
    copy.write_bytes(model.read_bytes())
    command = [
        str(Path(package.origin).with_name("pnnx")),
        copy.name,
        f"inputshape=[1,3,{height},{width}]",
        "fp16=0",
    ]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return Converted(copy.with_suffix(".ncnn.param"), copy.with_suffix(".ncnn.bin"))


def with_crop(layers: str, blob: str) -> str:
    """Adds the output "pixel", one pixel of a blob, which takes no time to download."""
    magic, counts, *lines = layers.splitlines()
    more = " ".join(str(int(count) + 1) for count in counts.split())
    return "\n".join([magic, more, *lines, f"Crop crop 1 1 {blob} pixel 3=1 4=1 5=3", ""])


def run(converted: Converted, tensor: Tensor, mode: str, seconds: float) -> tuple[Tensor, float]:
    """The result, and the median time in milliseconds."""
    import ncnn

    picture = ncnn.Mat(tensor[0]).clone()

    def load(layers: str) -> ncnn.Net:
        net = ncnn.Net()
        net.opt.use_vulkan_compute = True
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = mode != "f32"
        net.opt.use_fp16_arithmetic = mode != "f32"
        net.load_param_mem(layers)
        net.load_model(str(converted.weights))
        return net

    def extract(net: ncnn.Net, name: str) -> Tensor:
        with net.create_extractor() as extractor:
            extractor.input("in0", picture)
            return np.array(extractor.extract(name)[1])

    def median_ms(net: ncnn.Net, duration: float) -> float:
        """The first half of the time brings the GPU up to its clock."""
        times: list[float] = []
        start = time.perf_counter()
        while (before := time.perf_counter()) < start + duration or len(times) < 3:
            extract(net, "pixel")
            if before > start + duration / 2:
                times.append(time.perf_counter() - before)
        return statistics.median(times) * 1e3

    net = load(with_crop(converted.layers.read_text(), "out0"))
    only_upload = load(with_crop("7767517\n1 1\nInput in0 0 1 in0", "in0"))
    result = extract(net, "out0")[None]
    return result, median_ms(net, seconds) - median_ms(only_upload, seconds / 8)
