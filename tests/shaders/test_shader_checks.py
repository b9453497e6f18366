"""The checks of shaders find what they are for."""

import importlib

import pytest

from shaders.pitfalls import pitfalls
from shaders.variants import Variant, unreached

MAIN = "@compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) {\n%s\n}"


def variant(source, entry_point="main", without=()):
    lines = enumerate(source.splitlines(), 1)
    noted = (f"{line} // a.wgsl:{number}" for number, line in lines if number not in without)
    return Variant("\n".join([f"// a.wgsl:{entry_point} SIZE=1", *noted]))


@pytest.fixture(scope="module")
def dawn():
    pytest.importorskip("pydawn", reason="`make test-strict` fetches Dawn")
    return importlib.import_module("shaders.dawn").Dawn()


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        (MAIN % "if i > 0 { return; } workgroupBarrier();", "uniform control flow"),
        (MAIN % "let x = i | i << 1;", "requires parenthesis"),
        ("var<workgroup> w: array<u32, 4097>;" + MAIN % "w[i] = 1;", "16384"),
        (MAIN.replace("64", "32, 16") % "", "256"),
    ],
)
def test_dawn_refuses_what_wgpu_lets_pass(dawn, source, complaint):
    assert complaint in dawn.refusal(variant(source))


def test_dawn_takes_halves_and_subgroups(dawn):
    source = "enable f16;" + MAIN % "let x = f16(subgroupAdd(i));"
    assert dawn.refusal(variant(source)) is None


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("let x = firstLeadingBit(i);", "let x = firstTrailingBit(i);"),
        (
            "let x = dot4U8Packed(i, i);",
            "} fn dot4(a: u32, b: u32) -> u32 { return dot4U8Packed(a, b);",
        ),
        ("let x = pack4xU8(v) >> 8;", "let x = pack4xU8(v);"),
        ("let x = select(v.x, 0, v.x != v.x);", "let x = select(v.x, 0, 1 + v.x != v.x);"),
        ("loop { if i > 0 { var x: u32; } }", "var y: u32; loop { var x: u32 = 0; }"),
        ("var v = vec4u(); v[i & 3] += 1;", "var v = vec4u(); v[1 + 2u] = v[i]; a.v[i] = 1;"),
    ],
)
def test_a_pitfall_is_found_at_its_line(wrong, right):
    assert [found.split(": ")[0] for found in pitfalls(variant(MAIN % wrong))] == ["a.wgsl:2"]
    assert pitfalls(variant(MAIN % right)) == set()


def test_what_no_test_compiles_is_named(tmp_path):
    source = "// Two.\n#if A\nconst A = 1;\n#endif\n\n@compute\nfn one() {}\n@compute fn two() {}"
    file = tmp_path / "a.wgsl"
    file.write_text(source)
    one = variant(source, "one", without={1, 2, 3, 4})
    assert list(unreached([one], tmp_path, [file])) == [
        "a.wgsl: no test compiles lines 3",
        "a.wgsl:8: no test compiles this entry point",
    ]
    assert list(unreached([one, variant(source, "two")], tmp_path, [file])) == []
