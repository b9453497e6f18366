"""Holds the tree to the layers of docs/architecture.md. `make lint` runs it."""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# From the bottom. Each folder is given with the public headers that it implements.
LAYERS: list[dict[str, str]] = [
    {"core": "array device dtype error image raster staging"},
    {"cpu": ""},
    {"gpu": "batch kernel webgpu"},
    {"primitives": "bands elementwise primitives"},
    {
        "filters": "filters levels",
        "morphology": "morphology",
        "regions": "polygons regions",
        "resample": "resize",
        "segment": "components superpixels",
        "tiles": "tiles yuv",
    },
    {"jobs": "compile_ahead run windrow", "large": "", "network": "", "trace": "trace"},
    {"infer": "model", "io": "io video"},
    {"cli": "", "python": ""},
]
LAYER_OF = {folder: height for height, layer in enumerate(LAYERS) for folder in layer}
OWNER_OF = {
    f"windrow/{name}.hpp": folder
    for layer in LAYERS
    for folder, names in layer.items()
    for name in names.split()
}

# Libraries that only one folder may include, so that there is one place to change them.
DOORS = {"webgpu/": "gpu", "webgpu.h": "gpu", "wgpu.h": "gpu", "oneapi/": "cpu", "tbb/": "cpu"}

REFERENCE = re.compile(r'^\s*#\s*(?:include|import)\s*["<]([^">]+)[">]', re.MULTILINE)


def sources(root: Path) -> Iterator[tuple[Path, str | None]]:
    """Each source file, and the folder that it belongs to."""
    for top in ("include", "src", "cli", "python"):
        for path in sorted((root / top).rglob("*")):
            if path.suffix in (".cpp", ".hpp", ".wgsl"):
                inner = path.relative_to(root / top)
                owners = {"include": OWNER_OF.get(inner.as_posix()), "src": inner.parts[0]}
                yield path, owners.get(top, top)


def violations(root: Path) -> Iterator[str]:
    private_uses: dict[str, set[str]] = defaultdict(set)
    for path, folder in sources(root):
        name = path.relative_to(root).as_posix()
        if folder not in LAYER_OF:
            yield f"{name} is in no layer: add it to LAYERS"
            continue
        for included in REFERENCE.findall(path.read_text(encoding="utf-8")):
            if ".." in included.split("/"):
                yield f"{name} includes {included}: give the path from src/"
            for prefix, door in DOORS.items():
                if included.startswith(prefix) and folder != door:
                    yield f"{name} includes {included}, which only src/{door} may"
            target = OWNER_OF.get(included, included.split("/")[0])
            if target not in LAYER_OF:
                continue
            if LAYER_OF[target] > LAYER_OF[folder]:
                yield f"{name} includes {included}, but {target} lies above {folder}"
            elif included in OWNER_OF:
                continue
            elif name.startswith("include/"):
                yield f"{name} is public, and includes the private {included}"
            elif target != folder:
                private_uses[folder].add(target)
    try:
        graphlib.TopologicalSorter(private_uses).prepare()
    except graphlib.CycleError as error:
        yield "these folders use each other's private headers: " + ", ".join(error.args[1][1:])


if __name__ == "__main__":
    root = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1]
    sys.exit("\n".join(violations(root)) or 0)
