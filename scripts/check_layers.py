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

# What Linux or glibc has beyond POSIX, and what one kind of processor has. Headers in sys/ count
# as such, but for the few that every Unix has and that hold nothing of Linux's own.
SYSTEM_FILE = "src/core/system.cpp"
UNPORTABLE = re.compile(
    r"""<(?:sys/(?!(?:ioctl|resource|stat|time|types|wait)\.h)|linux/|gnu/|asm/)[\w/]+\.h>
    | <(?:malloc|endian|byteswap|link|elf|execinfo|features|cpuid|arm_\w+|\w*intrin)\.h>
    | "/(?:proc|sys|dev/shm)\b
    | \b(?:__linux\w*|__GLIBC\w*|__x86_64\w*|__aarch64\w*|__builtin_(?:ia32|cpu)_\w+
        | O_(?:TMPFILE|DIRECT|PATH|NOATIME)|AT_EMPTY_PATH|F_[GS]ETPIPE_SZ|_SC_\w*PHYS_PAGES
        | renameat2|statx|pipe2|dup3|mkostemps?|(?:posix_)?fallocate|posix_fadvise|readahead
        | fdatasync|syncfs|sync_file_range|copy_file_range|syscall
        | sched_[gs]etaffinity|sched_getcpu|gettid|pthread_\w+_np|sigtimedwait|execvpe
        | secure_getenv|program_invocation_\w+|memrchr|strchrnul|dlinfo|dlmopen|sincosf?|exp10f?
    )\b""",
    re.VERBOSE,
)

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
        text = path.read_text(encoding="utf-8")
        if path.suffix != ".wgsl" and name != SYSTEM_FILE:
            for word in UNPORTABLE.findall(text):
                yield f"{name} has {word}, which is not portable: put it in {SYSTEM_FILE}"
        for included in REFERENCE.findall(text):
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
