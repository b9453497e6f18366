"""The check and the peers of each case in windrow-bench. A file here goes with NAME_bench.cpp."""

from case import Case, Picture

from . import (
    bands,
    compute,
    filters,
    jobs,
    objects,
    primitives,
    regions,
    resize,
    segment,
    tiles,
    trace,
)


def cases(picture: Picture) -> dict[str, Case]:
    modules = (
        bands,
        compute,
        filters,
        jobs,
        objects,
        primitives,
        regions,
        resize,
        segment,
        tiles,
        trace,
    )
    return {name: case for module in modules for name, case in module.cases(picture).items()}
