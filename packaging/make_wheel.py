"""Builds a wheel for Linux in dist/, with its native libraries inside. `make package` runs this."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
ENVIRONMENT = CHECKOUT / ".conda"
TBB = CHECKOUT / ".wheel/tbb"
# The conda packages whose code ends up in the wheel, and whose licences ask to go with it.
BUNDLED = {ENVIRONMENT: ("wgpu-native", "libhwy", "nanobind"), TBB: ("tbb",)}


def python(*arguments: object) -> None:
    search = os.pathsep.join(str(prefix / "lib") for prefix in (TBB, ENVIRONMENT))
    environment = os.environ | {"AUDITWHEEL_LD_LIBRARY_PATH": search}
    subprocess.run([sys.executable, "-m", *map(str, arguments)], check=True, env=environment)


def build(folder: Path) -> Path:
    settings = {
        # As deep as build/, so that ccache knows the files that `make build` compiled.
        "build-dir": ".wheel",
        "cmake.define.CMAKE_CXX_COMPILER_LAUNCHER": f"ccache;base_dir={CHECKOUT};hash_dir=false",
        "cmake.define.CMAKE_CXX_COMPILER": ENVIRONMENT / "bin/c++",
        "cmake.define.TBB_DIR": TBB / "lib/cmake/TBB",
        # The environment's compiler is newer than most systems' C++ runtime.
        "cmake.define.CMAKE_MODULE_LINKER_FLAGS": f"-static-libstdc++ -Wl,-rpath,{TBB / 'lib'}",
    }
    options = [f"--config-settings={name}={value}" for name, value in settings.items()]
    python("pip", "wheel", "--no-build-isolation", "--no-deps", "-w", folder, *options, CHECKOUT)
    return next(folder.glob("*.whl"))


def copy_licenses(folder: Path) -> None:
    for prefix, names in BUNDLED.items():
        for path in (prefix / "conda-meta").glob("*.json"):
            name = path.name.rsplit("-", 2)[0]
            if name not in names:
                continue
            texts = Path(json.loads(path.read_text())["extracted_package_dir"], "info/licenses")
            if texts.is_dir():
                shutil.copytree(texts, folder / name)
            else:
                print(
                    f"warning: the wheel lacks the licence of {name}: no {texts}", file=sys.stderr
                )


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        wheel = build(folder)
        python("wheel", "unpack", wheel, "--dest", folder / "unpacked")
        info = next(folder.glob("unpacked/*/*.dist-info"))
        copy_licenses(info / "licenses")
        python("wheel", "pack", info.parent, "--dest-dir", folder)
        python("auditwheel", "repair", "--wheel-dir", CHECKOUT / "dist", wheel)


if __name__ == "__main__":
    main()
