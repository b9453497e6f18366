"""Compiles saved variants of the shaders with Dawn, and looks for what naga mistranslates."""

import argparse
import sys
from pathlib import Path

from shaders.dawn import Dawn
from shaders.pitfalls import pitfalls
from shaders.variants import read_variants, unreached

SOURCES = Path(__file__).resolve().parents[2] / "src"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m shaders", description=__doc__)
    parser.add_argument("saved", type=Path, help="the folder that WINDROW_SAVE_SHADERS named")
    parser.add_argument("--only", default="", help="a folder of src/ that must be compiled in full")
    arguments = parser.parse_args()

    variants = read_variants(arguments.saved)
    dawn = Dawn()
    # One complaint for each file's entry point is enough: the rest are the same with other defines.
    refusals = {
        variant.name.split()[0]: f"{variant.name}\n{refusal}\n"
        for variant in variants
        if (refusal := dawn.refusal(variant))
    }
    complaints = [
        *refusals.values(),
        *sorted(set().union(*map(pitfalls, variants))),
        *unreached(variants, SOURCES, sorted((SOURCES / arguments.only).rglob("*.wgsl"))),
    ]
    print(*complaints, f"{len(variants)} variants, {len(complaints)} complaints", sep="\n")
    sys.exit(bool(complaints))


main()
