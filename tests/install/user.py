"""Someone in a folder of their own, with nothing active, who installs Windrow and uses it."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from skimage import data

import windrow as wr

HERE = Path(__file__).absolute().parent
CHECKOUT = HERE.parents[1]
TOOLS = CHECKOUT / ".conda/bin"
PHOTO = data.coffee()[::2, ::2]


def compiler_cache(folder):
    """With this as CMake's launcher, a build in `folder` reuses one in any other such folder."""
    settings = [f"base_dir={folder}", "hash_dir=false"]
    for name in ("cache_dir", "max_size"):  # The conda package is built with another HOME.
        value = subprocess.check_output([TOOLS / "ccache", "--get-config", name], text=True)
        settings.append(f"{name}={value.strip()}")
    return ";".join([str(TOOLS / "ccache"), *settings])


class User:
    def __init__(self, folder):
        self.folder = folder
        np.save(folder / "photo.npy", PHOTO)
        Image.fromarray(PHOTO).save(folder / "photo.png")
        ours = ("PYTHON", "LD_", "VK_", "CMAKE_PREFIX", "CONDA_PREFIX", "MAKE")
        paths = [p for p in os.get_exec_path() if Path(p).resolve() != TOOLS.resolve()]
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(ours)} | {
            "PATH": os.pathsep.join(paths),
            "TMPDIR": str(folder),
            "CMAKE_CXX_COMPILER_LAUNCHER": compiler_cache(folder),
            "CMAKE_BUILD_PARALLEL_LEVEL": str(len(os.sched_getaffinity(0))),
        }

    def attempt(self, *command, stdin=b"", **variables):
        return subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=self.environment | {name: str(value) for name, value in variables.items()},
            input=stdin,
            capture_output=True,
            check=False,
        )

    def run(self, *command, **options):
        result = self.attempt(*command, **options)
        said = (result.stdout + result.stderr).decode(errors="replace")
        assert result.returncode == 0, said[-8000:]
        return result.stdout

    def skip_optimising(self):
        launcher = f"{HERE / 'unoptimised'};{compiler_cache(self.folder)}"
        self.environment["CMAKE_CXX_COMPILER_LAUNCHER"] = launcher

    def clone(self):
        """Of the last commit, with the checkout's environment."""
        self.run("git", "clone", CHECKOUT, "windrow")
        (self.folder / "windrow/.conda").symlink_to(TOOLS.parent.resolve())
        return self.folder / "windrow"

    def virtual_environment(self, python, name="venv"):
        self.run(python, "-m", "venv", name)
        return self.folder / name

    def conda_environment(self, name, *arguments):
        tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        create = (tool or CHECKOUT / ".micromamba/micromamba", "create", "--yes")
        channels = ("--override-channels", "-c", "conda-forge")
        self.run(*create, "--prefix", self.folder / name, *channels, *arguments)
        return self.folder / name

    def check(self, labels):
        expected = wr.superpixels(wr.denoise(PHOTO), count=200).labels
        assert_array_equal(labels.reshape(expected.shape), expected)

    def take_labels(self):
        self.check(np.load(self.folder / "labels.npy"))
        (self.folder / "labels.npy").unlink()

    def segment_with_command(self, prefix):
        windrow = prefix / "bin/windrow"
        self.run(windrow, "segment", "photo.png", "--denoise", "--count", 200, "-o", "labels.npy")
        self.take_labels()

        # Each of these needs a module or windrow-media.
        scanner = "Aperio Image Library v12\n|AppMag = 20|MPP = 0.5"
        tifffile.imwrite(
            self.folder / "slide.svs", PHOTO, tile=(224, 224), description=scanner, metadata=None
        )
        self.run(windrow, "segment", "slide.svs", "--denoise", "--count", 200, "-o", "labels.npy")
        self.take_labels()
        for command, flag, output, signature in (
            ("denoise", "-o", "photo.webp", b"RIFF"),
            ("trace", "-o", "photo.pdf", b"%PDF"),
            ("segment", "--polygons", "photo.gpkg", b"SQLite"),
        ):
            self.run(windrow, command, "photo.png", flag, output)
            assert (self.folder / output).read_bytes().startswith(signature)
        assert b"--model" in self.run(windrow, "upscale", "--help")

    def segment_with_python(self, prefix, device="cpu", loader=(), **variables):
        """Returns the paths of the files that the process had mapped."""
        python = (*loader, prefix / "bin/python")
        mapped = self.run(*python, HERE / "consumer/segment.py", prefix, device, **variables)
        self.take_labels()
        return {word for word in mapped.decode().split() if word.startswith("/")}

    def segment_with_cmake(self, *options):
        shutil.copytree(HERE / "consumer", self.folder / "consumer")
        tools = (f"-DCMAKE_CXX_COMPILER={TOOLS}/c++", f"-DCMAKE_MAKE_PROGRAM={TOOLS}/ninja")
        self.run(TOOLS / "cmake", "-S", "consumer", "-B", "build", "-GNinja", *tools, *options)
        self.run(TOOLS / "cmake", "--build", "build")
        labels = self.run("build/segment", *PHOTO.shape[1::-1], stdin=PHOTO.tobytes())
        self.check(np.frombuffer(labels, np.uint32))

    def segment_with_installed_libraries(self, prefix):
        self.segment_with_cmake(f"-DCMAKE_PREFIX_PATH={prefix}")
        assert self.run("build/components", "photo.png", "clip.mkv") == b"300 cpu"
        self.run(prefix / "bin/windrow", "denoise", "clip.mkv", "-o", "clean.mkv")
