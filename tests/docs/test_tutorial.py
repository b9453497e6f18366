"""A reader who types in the tutorial gets what it says."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal
from PIL import Image

TUTORIAL = (Path(__file__).resolve().parents[2] / "docs/tutorial.md").read_text()


def code(language):
    return "\n".join(re.findall(rf"(?s)```{language}\n(.*?)```", TUTORIAL))


def test_the_command_and_python_agree_on_the_answer(command_path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for folder in (Path(sys.executable).parent, command_path.parent):
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    subprocess.run(["sh", "-ec", code("sh")], check=True, timeout=300)
    names = {}
    exec(code("python"), names)

    assert_array_equal(np.asarray(Image.open("labels.png")), names["regions"].labels)
    printed = int(re.fullmatch(r"(\d+)% is stained\n", capsys.readouterr().out)[1])
    promised = int(re.search(r"The answer is about (\d+)%", TUTORIAL)[1])
    assert abs(printed - promised) <= 3
