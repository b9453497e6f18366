"""Python has the names, options and defaults of the C++ headers, and the manual lists them all."""

import ast
import inspect
import math
import re
from pathlib import Path

import numpy as np
import pytest

import windrow as wr
import windrow.dask
import windrow.skimage

CHECKOUT = Path(__file__).parents[2]
INCLUDE = CHECKOUT / "include"


def public_declarations(*headers):
    text = re.sub(r"//.*", "", "".join((INCLUDE / name).read_text() for name in headers))
    return re.sub(r"(?s)namespace (?:windrow::)?detail \{.*?\n\} *\n", "", text)


FUNCTION = r"(?m)^(?:\[\[nodiscard\]\] |constexpr )?[A-Za-z][\w:<>]* (\w+)\("
OTHER_NAME = r"(?m)^(?:struct|class|enum class|using|concept|inline constexpr [\w:]+) (\w+)"
HEADERS = public_declarations(
    *re.findall(r"#include <(.+)>", (INCLUDE / "windrow/windrow.hpp").read_text()),
    "windrow/model.hpp",
)
ENUMS = dict(re.findall(r"(?m)^enum class (\w+) \{([^}]*)\}", HEADERS))
TYPES = dict(re.findall(r"(?ms)^(?:struct|class) (\w+)[^;{]*\{(.*?)^\};", HEADERS))
FUNCTIONS = set(re.findall(FUNCTION, HEADERS))

# Python has these already: NumPy's arrays, dtypes and buffers, and its own numbers.
NOT_IN_PYTHON = {"Half", "ImageView", "Operand", "Params", "YuvPlane", "name_of", "size_of"}
# Its notes are warnings there.
NOT_IN_PYTHON |= {"UpscaleReport", "ModelRuntime"}

OPTIONS = {
    "BandsOptions": [wr.bands],
    "BilateralOptions": [wr.bilateral],
    "BoundaryOptions": [wr.draw_boundaries],
    "CompileAheadOptions": [wr.compile_ahead],
    "ComponentsOptions": [wr.connected_components],
    "CpuOptions": [wr.Device.cpu, wr.run],
    "CutOptions": [wr.cut_tiles],
    "DenoiseOptions": [wr.denoise],
    "DistanceOptions": [wr.distance_transform],
    "DropOptions": [wr.drop_regions],
    "GaussianOptions": [wr.gaussian],
    "GpuOptions": [wr.Device.gpu, wr.run],
    "GridOptions": [wr.TileGrid, wr.map_tiles],
    "HistogramOptions": [wr.histogram],
    "KernelOptions": [wr.Kernel, wr.Kernel.compile_ahead],
    "LevelsOptions": [wr.to_levels],
    "MapOptions": [wr.map_tiles],
    "MaximaOptions": [wr.local_maxima],
    "MedianOptions": [wr.median],
    "MergeOptions": [wr.merge_regions],
    "MergeTreeOptions": [wr.MergeTree],
    "ModelOptions": [wr.Model],
    "MorphologyOptions": [wr.dilate, wr.erode],
    "OperatorOptions": [wr.register_operator],
    "PolygonOptions": [wr.region_polygons],
    "ResizeOptions": [wr.resize],
    "RgbOptions": [wr.to_rgb],
    "RunOptions": [wr.run],
    "ScanOptions": [wr.scan],
    "ShapesOptions": [wr.region_shapes],
    "SlicOptions": [wr.slic],
    "SortOptions": [wr.sort, wr.sort_by_key],
    "StitchOptions": [wr.stitch_tiles],
    "SuperpixelsOptions": [wr.superpixels],
    "TensorFormat": [wr.cut_tiles],
    "TraceOptions": [wr.trace],
    "UpscaleOptions": [wr.upscale],
    "VolumeOptions": [wr.volume],
    "WatershedOptions": [wr.watershed],
    "YuvView": [wr.upload_yuv],
}
# Python has the command's defaults for these, where C++ keeps those of its first release.
OWN_DEFAULTS = {("ModelOptions", "precision"), ("UpscaleOptions", "max_pixels")}


def members(struct):
    """(type, name, default or "") of each data member."""
    pattern = r"(?m)^    (?!friend|return)([\w:][^=(\n]*?) (\w+)(?: = ([^;]+)|(\{[^;]+\}))?;"
    found = re.findall(pattern, TYPES[struct])
    return [(kind, name, value or braced) for kind, name, value, braced in found]


def python_value(default):
    if "infinity" in default:
        return math.inf
    if default.startswith("DType::"):
        return getattr(wr.DType, default.removeprefix("DType::"))
    if "::" in default:
        return default.split("::")[1]
    return ast.literal_eval(default.title().translate(str.maketrans("{}", "()")))


def test_the_headers_were_understood():
    assert {"superpixels", "adapters", "tanh"} <= FUNCTIONS
    assert ("int", "radius", "3") in members("BilateralOptions")


def test_every_name_is_there():
    names = FUNCTIONS | ENUMS.keys() | TYPES.keys()
    assert names - NOT_IN_PYTHON - OPTIONS.keys() == set(wr.__all__)
    assert {name for name in vars(wr) if name[0] != "_"} == {*wr.__all__, "dask", "skimage"}


@pytest.mark.parametrize("name", sorted(ENUMS.keys() - NOT_IN_PYTHON))
def test_enums_have_the_same_members(name):
    kind = getattr(wr, name)
    ours = [n for n in vars(kind) if n[0] != "_"] if kind is wr.DType else list(kind)
    assert ours == re.findall(r"\w+", ENUMS[name])


@pytest.mark.parametrize("name", sorted(TYPES.keys() - NOT_IN_PYTHON - OPTIONS.keys()))
def test_types_have_the_same_members(name):
    public = TYPES[name].split("private:")[0]
    methods = set(re.findall(r"(?m)^    [^ ][^(]* ([a-z_]+)\(", public)) - {"bool", "requires"}
    fields = {field for _, field, _ in members(name) if not field.endswith("_")}
    kind = getattr(wr, name)
    ours = {*dir(kind), *inspect.signature(kind.__init__).parameters}
    # NumPy arrays stand for spans of bytes.
    assert (methods | fields) - ours <= {"bytes", "read_bytes", "write_bytes"}


@pytest.mark.parametrize("struct", OPTIONS)
def test_options_are_keywords_with_the_same_defaults(struct):
    for function in OPTIONS[struct]:
        parameters = inspect.signature(function).parameters
        for kind, name, default in members(struct):
            if kind in OPTIONS or (struct == "YuvView" and name in ("width", "height")):
                continue
            if (struct, name) in OWN_DEFAULTS or kind.rstrip("*") in NOT_IN_PYTHON - {"YuvPlane"}:
                continue
            if name == "band_ranges":  # Python's `range` takes those too.
                continue
            ours = parameters[name].default
            assert parameters[name].kind is inspect.Parameter.KEYWORD_ONLY or kind == "YuvPlane", (
                name
            )
            if default:
                assert (np.dtype(ours) if kind == "DType" else ours) == python_value(default), name
            elif ours is not inspect.Parameter.empty:
                assert not ours, name


@pytest.mark.parametrize("module", [wr, windrow.skimage, windrow.dask])
def test_everything_has_a_docstring_and_stands_in_the_reference(module):
    reference = "".join((CHECKOUT / "docs" / page).read_text() for page in ("python.md", "dask.md"))
    for name in module.__all__:
        thing = getattr(module, name)
        assert thing.__doc__, name
        assert re.search(rf"[`.]{name}\b", reference), name
        for member, value in vars(thing).items():
            if member[0] != "_" and (callable(value) or isinstance(value, property)):
                assert value.__doc__, f"{name}.{member}"


@pytest.mark.parametrize("header", sorted(path.name for path in INCLUDE.glob("windrow/*.hpp")))
def test_the_cpp_reference_lists_what_each_header_declares(header):
    text = public_declarations(f"windrow/{header}")
    page = (CHECKOUT / "docs/cpp.md").read_text()
    rows = "".join(re.findall(rf"(?m)^\| \[{header}\] .*\n(?:\| \|.*\n)*", page)).splitlines()
    listed = {name for row in rows for name in re.findall(r"`(\w+)`", row.split("|")[2])}
    assert listed == {*re.findall(FUNCTION, text), *re.findall(OTHER_NAME, text)}


def test_the_recipe_has_the_package_version():
    assert f"version: {wr.__version__}\n" in (CHECKOUT / "packaging/recipe.yaml").read_text()
