"""Builds the wheels for Linux in dist/. `make package` runs this."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
TOOLS = CHECKOUT / ".conda/bin"
OLDEST = CHECKOUT / ".wheel/oldest"
"""The environment of wheel.yml."""


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True)


def build(python: Path, folder: Path) -> Path:
    settings = {
        "build-dir": ".wheel/build",  # One folder, so that both wheels share the core's objects.
        "cmake.define.WINDROW_BUNDLE": "ON",
        "cmake.define.CMAKE_CXX_COMPILER": TOOLS / "c++",
        "cmake.define.CMAKE_SYSROOT": OLDEST / "x86_64-conda-linux-gnu/sysroot",
        # The environment's compiler is newer than most systems' C++ runtime.
        "cmake.define.CMAKE_MODULE_LINKER_FLAGS": "-static-libstdc++",
        "cmake.define.CMAKE_CXX_STANDARD_LIBRARIES": "-lgcc",  # For converting half floats.
    }
    options = [f"--config-settings={name}={value}" for name, value in settings.items()]
    run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, *options, CHECKOUT)
    return next(folder.glob("*.whl"))


def forget_the_environment(wheel: Path) -> None:
    """Its compiler adds its own folder to where the module looks for libraries."""
    run(TOOLS / "wheel", "unpack", wheel, "--dest", wheel.parent / "unpacked")
    (module,) = wheel.parent.glob("unpacked/*/windrow/_core*.so")
    run(TOOLS / "patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../windrow.libs", module)
    run(TOOLS / "wheel", "pack", module.parents[1], "--dest-dir", wheel.parent)


def main() -> None:
    launcher = f"{TOOLS}/ccache;base_dir={CHECKOUT};hash_dir=false"
    os.environ.setdefault("CMAKE_CXX_COMPILER_LAUNCHER", launcher)
    # The stable ABI, as nanobind uses it, begins with Python 3.12.
    for python in (OLDEST / "bin/python", Path(sys.executable)):
        with tempfile.TemporaryDirectory() as folder:
            wheel = build(python, Path(folder))
            forget_the_environment(wheel)
            tag = ("--plat", "manylinux_2_28_x86_64", "--only-plat")
            run(TOOLS / "auditwheel", "repair", *tag, "--wheel-dir", CHECKOUT / "dist", wheel)


if __name__ == "__main__":
    main()
