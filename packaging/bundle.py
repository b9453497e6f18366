"""bundle.py FOLDER: fetches the native libraries that go inside the Python package.

FOLDER gets include, lib and licenses. Everything comes from conda-forge, since the Python index
has no Highway, and has oneTBB only for x86-64 and under a licence that forbids renaming it.
"""

import asyncio
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import rattler
from rattler.package_streaming import download_and_extract

CHANNEL = os.environ.get("WINDROW_CONDA_CHANNEL") or "conda-forge"
ENVIRONMENT = (Path(__file__).parents[1] / "environment.yml").read_text()
PACKAGES = [
    *re.findall(r"- ((?:wgpu-native|webgpu-headers|libhwy)=\S+)", ENVIRONMENT),
    # Later builds need a newer C++ runtime than systems with glibc 2.28 have.
    *(f"{name}=2021.7.0" for name in ("tbb", "tbb-devel")),
]
# Under their own names, they would be taken for the copies that other packages load.
LIBRARIES = {
    "libwgpu_native.so": "libwindrow_wgpu.so",
    "libhwy.so.1": "libwindrow_hwy.so",
    "libtbb.so.12": "libwindrow_tbb.so",
}


async def download(folder: Path) -> None:
    """Unpacks each package in a folder of its name."""
    client = rattler.Client.default_client(max_retries=2)
    platform = rattler.Subdir.current()
    gateway = rattler.Gateway(cache_dir=folder / "index", client=client)
    for package in PACKAGES:
        found = await gateway.query([CHANNEL], [platform, "noarch"], [package], recursive=False)
        builds = [build for part in found for build in part]
        if not builds:
            raise LookupError(f"it has no {package} for {platform}")
        # The first build stays the first, and needs the oldest runtime.
        build = min(builds, key=lambda build: build.timestamp)
        await download_and_extract(client, build.url, folder / build.name.normalized, build.sha256)


def accept_old_libgcc(highway: Path) -> None:
    """Highway takes one function from GCC 12's runtime, to print half floats, which we never do.

    Older systems would refuse to load it for that, so it is made to ask for one from GCC 3.0.
    """
    data = highway.read_bytes()
    if b"GCC_12.0.0" not in data:
        return
    for new, old in (
        (b"__extendhfdf2", b"__divti3"),
        (b"GCC_12.0.0", b"GCC_3.0"),
        (elf_hash(b"GCC_12.0.0"), elf_hash(b"GCC_3.0")),
    ):
        data = data.replace(new, old.ljust(len(new), b"\0"), 1)  # The loader's tables come first.
    highway.write_bytes(data)


def elf_hash(name: bytes) -> bytes:
    """What a library stores beside the name of a version that it needs."""
    value = 0
    for byte in name:
        value = (value << 4) + byte
        value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF
    return value.to_bytes(4, sys.byteorder)


def arrange(packages: Path, folder: Path) -> None:
    for headers in packages.glob("*/include"):
        shutil.copytree(headers, folder / "include", dirs_exist_ok=True)
    for texts in packages.glob("*/info/licenses"):
        shutil.copytree(texts, folder / "licenses" / texts.parents[1].name)
    shutil.rmtree(folder / "licenses/tbb-devel")  # The same as tbb's.

    (folder / "lib").mkdir()
    for name, own_name in LIBRARIES.items():
        (library,) = packages.glob(f"*/lib/{name}")
        copy = Path(shutil.copy(library, folder / "lib" / own_name))
        if name.startswith("libhwy"):
            accept_old_libgcc(copy)
        subprocess.run(["patchelf", "--set-soname", own_name, copy], check=True)


def copy_nanobind_license(folder: Path) -> None:
    """Its code is compiled into the module, with a hash map whose licence heads its source."""
    folder.mkdir()
    for file in importlib.metadata.files("nanobind") or ():
        if file.name == "LICENSE" and file.parts[0].endswith(".dist-info"):
            shutil.copy(file.locate(), folder)
        elif file.name == "robin_map.h":
            (folder / "robin_map.txt").write_text(file.read_text().partition("#ifndef")[0])


def main(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory() as packages:
        try:
            asyncio.run(download(Path(packages)))
        except Exception as error:  # rattler's errors have no common base.
            sys.exit(
                f"Could not fetch wgpu-native, Highway and oneTBB from {CHANNEL}: {error}\n"
                "Set WINDROW_CONDA_CHANNEL to the address of a mirror of conda-forge, or "
                "CMAKE_PREFIX_PATH to where those libraries are installed."
            )
        arrange(Path(packages), folder)
    copy_nanobind_license(folder / "licenses/nanobind")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
