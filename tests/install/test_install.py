"""Each way to install Windrow, ending in the main job, outside the checkout with nothing active."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from skimage import data

import windrow as wr

CHECKOUT = Path(__file__).absolute().parents[2]
TOOLS = CHECKOUT / ".conda/bin"
PHOTO = data.coffee()[::2, ::2]

PYTHON_JOB = """
import importlib.resources, sys
import numpy as np, windrow as wr, windrow.skimage
assert wr.__file__.startswith(sys.argv[1]), wr.__file__
assert importlib.resources.files(wr).joinpath("py.typed").is_file()
photo = np.load("photo.npy")
np.save("labels.npy", wr.superpixels(wr.denoise(photo), count=200).labels)
assert windrow.skimage.slic(photo).min() == 1

# An exception must cross oneTBB, which may have another C++ runtime.
wr.register_operator("fail", "a", cpu=lambda *_: 1 / 0)
try:
    sys.exit(wr.elementwise("fail", [np.ones(1_000_000, np.float32)]))
except ZeroDivisionError:
    pass
print(len(wr.adapters()), open("/proc/self/maps").read())
"""


class User:
    """Someone in a folder of their own, who has a photo."""

    def __init__(self, folder):
        self.folder = folder
        np.save(folder / "photo.npy", PHOTO)
        Image.fromarray(PHOTO).save(folder / "photo.png")
        ours = ("PYTHON", "LD_", "CMAKE_PREFIX", "CONDA_PREFIX", "MAKE")
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
        paths = [p for p in os.get_exec_path() if Path(p).resolve() != TOOLS.resolve()]
        self.environment["PATH"] = os.pathsep.join(paths)

    def run(self, *command, stdin=b"", **variables):
        result = subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=self.environment | variables,
            input=stdin,
            capture_output=True,
            check=False,
        )
        assert result.returncode == 0, (result.stdout + result.stderr).decode(errors="replace")[
            -8000:
        ]
        return result.stdout

    def check(self, labels):
        expected = wr.superpixels(wr.denoise(PHOTO), count=200).labels
        assert_array_equal(labels.reshape(expected.shape), expected)

    def take_labels(self):
        self.check(np.load(self.folder / "labels.npy"))
        (self.folder / "labels.npy").unlink()

    def segment_with_command(self, prefix):
        job = ("segment", "photo.png", "--denoise", "--count", 200, "-o", "labels.npy")
        self.run(prefix / "bin/windrow", *job)
        self.take_labels()
        self.run(prefix / "bin/windrow", "segment", "photo.png", "--polygons", "photo.gpkg")
        for command, output in (("denoise", "photo.webp"), ("trace", "photo.pdf")):  # By modules.
            self.run(prefix / "bin/windrow", command, "photo.png", "-o", output)
        assert b"--model" in self.run(prefix / "bin/windrow", "upscale", "--help")

    def segment_with_python(self, prefix, **variables):
        output = self.run(prefix / "bin/python", "-c", PYTHON_JOB, prefix, **variables)
        self.take_labels()
        return output.decode()

    def segment_with_cmake(self, *options):
        shutil.copytree(Path(__file__).parent / "consumer", self.folder / "consumer")
        tools = (f"-DCMAKE_CXX_COMPILER={TOOLS}/c++", f"-DCMAKE_MAKE_PROGRAM={TOOLS}/ninja")
        self.run(TOOLS / "cmake", "-S", "consumer", "-B", "build", "-GNinja", *tools, *options)
        self.run(TOOLS / "cmake", "--build", "build")
        labels = self.run("build/segment", *PHOTO.shape[1::-1], stdin=PHOTO.tobytes())
        self.check(np.frombuffer(labels, np.uint32))

    def segment_with_installed_libraries(self, prefix):
        self.segment_with_cmake(f"-DCMAKE_PREFIX_PATH={prefix}")
        assert self.run("build/components", "photo.png", "clip.mkv") == b"300 cpu"


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


def test_make_build_leaves_the_package_importable(user):
    found = user.run(TOOLS / "python", "-c", "import windrow; print(windrow.__version__)")
    assert found.decode().strip() == wr.__version__


def test_cmake_install_then_find_package(user):
    user.run(TOOLS / "cmake", "--install", CHECKOUT / "build", "--prefix", "staged")
    prefix = (user.folder / "staged").rename(user.folder / "moved")
    user.segment_with_command(prefix)
    user.segment_with_installed_libraries(prefix)


@pytest.mark.slow
def test_fetch_content(user):
    commit = user.run("git", "-C", CHECKOUT, "rev-parse", "HEAD").decode().strip()
    user.segment_with_cmake(
        f"-DWINDROW_URL=file://{CHECKOUT}",
        f"-DWINDROW_COMMIT={commit}",
        f"-DCMAKE_PREFIX_PATH={TOOLS.parent}",
    )


@pytest.mark.slow
def test_the_wheel_needs_only_numpy_and_no_vulkan(user):
    user.run("make", "-C", CHECKOUT, "package")
    wheel = max(CHECKOUT.glob("dist/*.whl"), key=os.path.getmtime)
    prefix = user.folder / "venv"
    user.run(sys.executable, "-m", "venv", prefix)
    user.run(prefix / "bin/pip", "install", wheel)
    installed = user.run(prefix / "bin/pip", "freeze").splitlines()
    assert [line[:5] for line in installed] == [b"numpy", b"windr"]
    adapters, *mapped = user.segment_with_python(prefix, VK_LOADER_DRIVERS_DISABLE="*").split()
    assert adapters == "0"
    for library in ("libwgpu_native", "libtbb-", "libhwy"):
        assert {str(prefix) in path for path in mapped if library in path} == {True}


@pytest.mark.slow
def test_pip_install_from_git(user):
    # A virtual environment on top of the project's, which the test then leaves as it was.
    prefix = user.folder / "venv"
    user.run(sys.executable, "-m", "venv", "--system-site-packages", prefix)
    user.run(prefix / "bin/pip", "install", f"git+file://{CHECKOUT}")
    user.segment_with_python(prefix)


@pytest.mark.slow
def test_the_conda_package(user):
    tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    user.run("make", "-C", CHECKOUT, "conda-package")
    prefix = user.folder / "environment"
    channels = ("--override-channels", "-c", CHECKOUT / "dist/conda", "-c", "conda-forge")
    user.run(
        tool or CHECKOUT / ".micromamba/micromamba",
        "create",
        "-y",
        "-p",
        prefix,
        *channels,
        "windrow",
    )
    user.segment_with_command(prefix)
    user.segment_with_python(prefix)
    user.segment_with_installed_libraries(prefix)
