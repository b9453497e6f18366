"""Named figures, their means, and how they are printed."""

from statistics import fmean
from typing import TypeAlias

Scores: TypeAlias = dict[str, float]


def mean_of(rows: list[Scores]) -> Scores:
    if not rows:
        raise ValueError("there is nothing to score")
    return {name: fmean(row[name] for row in rows) for name in rows[0]}


def means_by_group(rows: dict[str, Scores], group_of: dict[str, str]) -> dict[str, Scores]:
    if not rows:
        raise ValueError("there is nothing to score")
    return {
        group: mean_of([row for name, row in rows.items() if group_of[name] == group])
        for group in dict.fromkeys(group_of.values())
    }


def formatted(rows: dict[str, Scores]) -> str:
    width = max(map(len, rows))
    lines = [" " * width + "".join(f"{name:>13}" for name in next(iter(rows.values())))]
    for name, row in rows.items():
        lines.append(name.ljust(width) + "".join(f"{value:13.6g}" for value in row.values()))
    return "\n".join(lines)
