"""scripts/make-environment, with stand-ins for the programs that it calls."""

import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
# Notes its name and arguments, and makes the folder that follows --prefix.
INSTALLER = '#!/bin/sh\necho "${0##*/} $*" >> calls\nmkdir -p "$6"\n'


@pytest.fixture
def make_environment(tmp_path):
    """Runs the script in a copy of the checkout, with only these programs and the basic ones."""
    shutil.copytree(CHECKOUT / "scripts", tmp_path / "scripts")
    shutil.copy(CHECKOUT / "environment.yml", tmp_path)
    programs = tmp_path / "programs"
    programs.mkdir()
    for name in ("chmod", "cmp", "cp", "dirname", "mkdir", "mv", "rm", "uname"):
        (programs / name).symlink_to(shutil.which(name))

    def run(**scripts):
        for name, text in scripts.items():
            (programs / name).write_text(text)
            (programs / name).chmod(0o755)
        return subprocess.run(
            [tmp_path / "scripts/make-environment"],
            env={"PATH": str(programs)},
            capture_output=True,
            text=True,
            check=False,
        )

    return run


@pytest.mark.parametrize("tool", ["micromamba", "mamba", "conda"])
def test_it_uses_the_installer_that_it_finds_once(make_environment, tmp_path, tool):
    assert make_environment(**{tool: INSTALLER}).returncode == 0
    assert make_environment().returncode == 0
    (call,) = (tmp_path / "calls").read_text().splitlines()
    assert call.startswith(f"{tool} env create")


def test_with_none_it_fetches_micromamba_into_the_checkout(make_environment, tmp_path):
    (tmp_path / "download").write_text(INSTALLER)
    curl = '#!/bin/sh\nwhile [ "$1" != -o ]; do shift; done\ncp download "$2"\n'
    assert make_environment(curl=curl).returncode == 0
    assert (tmp_path / ".micromamba/micromamba").is_file()
    assert (tmp_path / "calls").read_text().startswith("micromamba env create")


def test_it_says_so_if_it_cannot_fetch(make_environment, tmp_path):
    result = make_environment(curl="#!/bin/sh\nexit 6\n")
    assert result.returncode == 1
    assert "could not fetch micromamba" in result.stderr
    assert not (tmp_path / ".conda").exists()
