"""Each parameter struct is written twice, in C++ and in WGSL. This holds the two together."""

import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src"
SCALARS = {"std::uint32_t": "u", "std::int32_t": "i", "float": "f"}
ALIASES = {"PerAxis": "std::array<std::uint32_t, 4>"}


def structs(*patterns):
    found = {}
    for path in sorted(path for pattern in patterns for path in SOURCE.rglob(pattern)):
        text = re.sub(r"//.*", "", path.read_text())
        for name, body in re.findall(r"struct (\w+Params) \{\n(.*?)\n\}", text, re.DOTALL):
            assert name not in found, f"{name} is declared twice"
            members = re.split(r"(?<=[;,])\s*\n", body)
            found[name] = [" ".join(member.split()) for member in members if member.strip()]
    return found


def as_wgsl(cpp_type):
    """The WGSL type, with its alignment and size."""
    if cpp_type in SCALARS:
        return f"{SCALARS[cpp_type]}32", 4, 4
    element, count = re.fullmatch(r"std::array<(.+), (\w+)>", cpp_type).groups()
    name, _, size = as_wgsl(element)
    if element in SCALARS:
        return f"vec{count}{name[0]}", size * int(count), size * int(count)
    return f"array<{name}, {count}>", 16, size * int(count)


CPP = structs("*.cpp", "*.hpp")
WGSL = structs("*.wgsl")


def test_every_struct_has_its_twin():
    assert len(WGSL) > 10
    assert CPP.keys() == WGSL.keys()


@pytest.mark.parametrize("name", WGSL)
def test_members_agree_in_name_type_and_offset(name):
    expected, offset = [], 0
    for line in CPP[name]:
        cpp_type, member = re.fullmatch(r"(.+?) (\w+)(?: = .*|\{.*\})?;", line).groups()
        wgsl_type, alignment, size = as_wgsl(ALIASES.get(cpp_type, cpp_type))
        assert offset % alignment == 0, f"WGSL pads before {member}, and C++ does not"
        offset += size
        expected.append(f"{member}: {wgsl_type},")
    short = [re.sub(r"(vec\d)<(\w)32>", r"\1\2", line) for line in WGSL[name]]
    assert short == expected
