"""The saved variants, and what of the shaders' sources none of them has."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

ORIGIN = re.compile(r" // (\S+:\d+)$", re.MULTILINE)


@dataclass(frozen=True)
class Variant:
    """Plain WGSL. Its heading is `// FILE:ENTRY_POINT DEFINES`, and lines end in `// FILE:LINE`."""

    source: str

    @property
    def name(self) -> str:
        return self.source.partition("\n")[0].removeprefix("// ")

    @property
    def entry_point(self) -> str:
        return self.name.split()[0].partition(":")[2]

    def origin_of(self, position: int) -> str:
        """The file and line that a character came from."""
        match = ORIGIN.search(self.source, position)
        return match[1] if match else self.name

    def entry_points(self) -> dict[str, str]:
        """Where each is declared."""
        found = re.finditer(r"@compute\b.*?\bfn (\w+)", self.source, re.DOTALL)
        return {match[1]: self.origin_of(match.start(1)) for match in found}


def read_variants(folder: Path) -> list[Variant]:
    return [Variant(file.read_text()) for file in sorted(folder.glob("*.wgsl"))]


def lines_of_code(file: Path) -> Iterator[int]:
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if not re.match(r"\s*(//|#|$)", line):
            yield number


def unreached(variants: list[Variant], root: Path, files: Iterable[Path]) -> Iterator[str]:
    """Complaints about lines that are in no variant, and entry points that none was made for."""
    reached = {origin for variant in variants for origin in ORIGIN.findall(variant.source)}
    declared = {origin for variant in variants for origin in variant.entry_points().values()}
    compiled = {variant.entry_points()[variant.entry_point] for variant in variants}
    for file in files:
        name = file.relative_to(root).as_posix()
        lines = list(lines_of_code(file))
        if missing := [str(line) for line in lines if f"{name}:{line}" not in reached]:
            yield f"{name}: no test compiles lines {', '.join(missing)}"
        for line in lines:
            if f"{name}:{line}" in declared - compiled:
                yield f"{name}:{line}: no test compiles this entry point"
