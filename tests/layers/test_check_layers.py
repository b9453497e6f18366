import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "check_layers.py"


def check(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return subprocess.run([sys.executable, SCRIPT, root], capture_output=True, text=True)


def test_accepts_includes_that_point_down(tmp_path):
    result = check(
        tmp_path,
        {
            "src/gpu/a.cpp": '#include "core/a.hpp"\n#include <webgpu/webgpu.h>',
            "src/regions/a.cpp": "#include <windrow/superpixels.hpp>",
            "src/segment/a.cpp": '#include "regions/a.hpp"',
            "cli/a.cpp": "#include <windrow/io.hpp>\n#include <sys/stat.h>",
            "src/core/system.cpp": "#include <sys/mman.h>",
        },
    )
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"src/core/a.cpp": '#include "gpu/a.hpp"'}, "gpu lies above core"),
        ({"src/cpu/a.cpp": "#include <windrow/batch.hpp>"}, "gpu lies above cpu"),
        ({"src/gpu/a.wgsl": '#import "tiles/a.wgsl"'}, "tiles lies above gpu"),
        ({"include/windrow/array.hpp": "#include <windrow/io.hpp>"}, "io lies above core"),
        ({"include/windrow/trace.hpp": '#include "core/a.hpp"'}, "includes the private"),
        ({"src/core/a.cpp": '#include "../gpu/a.hpp"'}, "give the path from src/"),
        ({"src/tiles/a.cpp": "#include <webgpu/webgpu.h>"}, "only src/gpu may"),
        ({"src/trace/a.cpp": "#include <oneapi/tbb/task_group.h>"}, "only src/cpu may"),
        ({"src/cpu/a.cpp": "#include <sys/mman.h>"}, "<sys/mman.h>, which is not portable"),
        ({"src/tiles/a.cpp": "#include <immintrin.h>"}, "<immintrin.h>, which is not portable"),
        ({"src/io/a.cpp": "open(folder, O_TMPFILE);"}, "O_TMPFILE, which is not portable"),
        ({"cli/a.cpp": 'read_symlink("/proc/self/exe");'}, "/proc, which is not portable"),
        ({"src/new/a.cpp": ""}, "src/new/a.cpp is in no layer"),
        ({"include/windrow/new.hpp": ""}, "new.hpp is in no layer"),
        (
            {
                "src/tiles/a.cpp": '#include "filters/a.hpp"',
                "src/filters/a.cpp": '#include "tiles/a.hpp"',
            },
            "each other's private headers",
        ),
    ],
)
def test_names_what_breaks_the_layers(tmp_path, files, message):
    result = check(tmp_path, files)
    assert result.returncode == 1
    assert message in result.stderr
