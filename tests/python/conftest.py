import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from skimage import data

import windrow as wr


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    return wr.Device.cpu() if request.param == "cpu" else wr.Device.gpu()


@pytest.fixture
def gpu():
    return wr.Device.gpu()


@pytest.fixture(scope="session")
def photo():
    """150x200 RGB, and read-only: no test or operation may change it."""
    pixels = data.coffee()[50:350:2, 100:500:2].copy()
    pixels.flags.writeable = False
    return pixels


@pytest.fixture
def python(tmp_path):
    """Runs a script in a fresh interpreter, which must end cleanly, and gives what it printed."""

    def run(source, *arguments):
        script = source if isinstance(source, Path) else tmp_path / "script.py"
        if script is not source:
            script.write_text(textwrap.dedent(source))
        result = subprocess.run(
            [sys.executable, script, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(Path(wr.__file__).parent.parent)},
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    return run
