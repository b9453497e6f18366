"""docs/command.md names every flag and every member of the report, and no flag that is gone."""

import re
from pathlib import Path

import pytest

PAGE = Path(__file__).resolve().parents[2] / "docs/command.md"
SECTIONS = dict(part.split("\n", 1) for part in PAGE.read_text().split("\n## ")[1:])
COMMANDS = ["denoise", "segment", "objects", "trace", "tiles", "upscale", "devices"]


def documented_flags(section):
    first_cells = re.findall(r"^\| (.*?) \|", SECTIONS.get(section, ""), re.MULTILINE)
    return set(re.findall(r"`(--[a-z-]+)", " ".join(first_cells)))


def flags_of(windrow, command):
    return set(re.findall(r"^ {2,6}(?:-o, )?(--[a-z-]+)", windrow("help", command).stdout, re.M))


def members(value):
    if isinstance(value, dict):
        return set(value) | members(list(value.values()))
    return set().union(*map(members, value)) if isinstance(value, list) else set()


def test_the_help_lists_the_commands(windrow):
    assert re.findall(r"^  (\w+)", windrow("--help").stdout, re.MULTILINE) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_has_the_flags_of_its_section(windrow, command):
    own = flags_of(windrow, command) - documented_flags("Inputs and outputs")
    assert own == documented_flags(command) | documented_flags("Flags of every command")


def test_segment_has_every_flag_for_files(windrow):
    assert documented_flags("Inputs and outputs") <= flags_of(windrow, "segment")


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("segment photo.png gone.png -o a --overlay b --mean c --table d", 1),
        ("objects photo.png -o a.npy", 0),
        ("trace photo.png -o a.svg", 0),
        ("tiles photo.png -o a.npy", 0),
        ("devices", 0),
    ],
)
def test_every_member_of_a_report_is_described(windrow, photo_file, arguments, status):
    described = set(re.findall(r"`(\w+)`", SECTIONS["The JSON report"]))
    assert members(windrow.report(*arguments.split(), status=status)) <= described


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manuals_examples_use_flags_that_exist(windrow, command):
    pages = [PAGE.parents[1] / "README.md", *PAGE.parent.glob("*.md")]
    manual = "\n".join(page.read_text() for page in pages).replace("\\\n", "")
    examples = re.findall(rf"(?m)^windrow {command}\b.*", manual)
    assert examples
    assert set(re.findall(r"--[a-z-]+", " ".join(examples))) <= flags_of(windrow, command)
