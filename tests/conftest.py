"""Fixtures that all the Python tests share."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import skimage.data
from PIL import Image

CHECKOUT = Path(__file__).resolve().parent.parent


class Command:
    """Runs the built command in a test's own folder."""

    def __init__(self, path, folder):
        self.path = path
        self.folder = folder

    def run(self, *arguments, **options):
        """The finished process, whatever its status."""
        return subprocess.run(
            [self.path, *map(str, arguments)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
            check=False,
            **options,
        )

    def __call__(self, *arguments, status=0, **options):
        """The finished process, which must end with this status."""
        result = self.run(*arguments, **options)
        assert result.returncode == status, result.stderr
        return result

    def report(self, *arguments, status=0, **options):
        """What --json prints."""
        return json.loads(self(*arguments, "--json", status=status, **options).stdout)

    def error(self, *arguments, status=1, **options):
        """The one line that a refusal prints. It must leave the folder as it was."""
        before = set(self.folder.rglob("*"))
        lines = self(*arguments, status=status, **options).stderr.splitlines()
        assert len(lines) == 1, lines
        assert set(self.folder.rglob("*")) == before
        return lines[0]


@pytest.fixture(scope="session")
def command_path():
    """build/bin/windrow, or the program that WINDROW_COMMAND names."""
    path = Path(os.environ.get("WINDROW_COMMAND", CHECKOUT / "build/bin/windrow")).absolute()
    assert path.is_file(), f"{path} is missing: run make build"
    return path


@pytest.fixture
def windrow(command_path, tmp_path):
    """The command, working in tmp_path."""
    return Command(command_path, tmp_path)


@pytest.fixture(scope="session")
def shared_data():
    """The data sets that live beside the checkout. Tests that need them skip without them."""
    path = CHECKOUT.parent / "shared/data"
    if not path.is_dir():
        pytest.skip("../shared/data is absent")
    return path


@pytest.fixture(scope="session")
def photo():
    """A real photograph, 8-bit RGB, 150 by 100."""
    pixels = np.ascontiguousarray(skimage.data.coffee()[::4, ::4])
    pixels.flags.writeable = False
    return pixels


@pytest.fixture
def photo_file(photo, tmp_path):
    """The photograph as photo.png, in the command's folder."""
    Image.fromarray(photo).save(tmp_path / "photo.png")
    return "photo.png"
