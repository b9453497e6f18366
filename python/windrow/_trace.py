"""Images to filled shapes or strokes, and those to SVG, PDF, EPS and DXF."""

from __future__ import annotations

import enum
import functools
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, BinaryIO, NamedTuple, TypeAlias

import numpy as np

from windrow import _core
from windrow._call import call
from windrow._choice import Choice
from windrow._device import Where
from windrow._errors import InvalidArgumentError, brief, expect, wrong_type
from windrow._inputs import Pixels
from windrow._signature import native_arguments


class Rgba(NamedTuple):
    """An sRGB colour in 8-bit levels. Alpha is not premultiplied."""

    r: int = 0
    g: int = 0
    b: int = 0
    a: int = 255


class Point(NamedTuple):
    """In pixels, from the top left corner of the top left pixel, with y downwards."""

    x: float = 0
    y: float = 0


_ORIGIN = Point(0, 0)


class CurveKind(Choice):
    """A straight line, a circular arc or a cubic Bézier."""

    line = enum.auto()
    arc = enum.auto()
    cubic = enum.auto()


@dataclass(frozen=True, slots=True)
class Curve:
    """One piece of an outline. It starts where the piece before it ends.

    A cubic has two control points. An arc has a radius, may be `large` (more than half of its
    circle), and may turn `clockwise` as seen on the screen.
    """

    kind: CurveKind
    end: Point
    control1: Point = _ORIGIN
    control2: Point = _ORIGIN
    radius: float = 0
    large: bool = False
    clockwise: bool = False


@dataclass(frozen=True, slots=True)
class Contour:
    """An outline, whose last curve ends at `start`. Only a stroke may end elsewhere."""

    start: Point
    curves: tuple[Curve, ...]


class FillKind(Choice):
    """One colour, or a gradient."""

    solid = enum.auto()
    linear = enum.auto()
    radial = enum.auto()


@dataclass(frozen=True, slots=True)
class GradientStop:
    """A colour at an offset from 0, the gradient's start, to 1, its end."""

    offset: float
    color: Rgba


@dataclass(frozen=True, slots=True)
class Fill:
    """A gradient runs from `start`, the centre of a radial one, to `end`. `color` is its mean."""

    kind: FillKind
    color: Rgba
    start: Point = _ORIGIN
    end: Point = _ORIGIN
    stops: tuple[GradientStop, ...] = ()


@dataclass(frozen=True, slots=True)
class Path:
    """One shape, filled by the non-zero rule. Outer contours run clockwise, and holes not.

    If `stroke_width` is not 0, the contours are instead drawn by a round pen that many pixels wide.
    """

    fill: Fill
    contours: tuple[Contour, ...]
    stroke_width: float = 0


class TracePreset(Choice):
    """`art` is for logos and illustrations, `line` for one ink, and `pixel` keeps every pixel."""

    automatic = enum.auto()
    art = enum.auto()
    line = enum.auto()
    pixel = enum.auto()
    photo = enum.auto()


class Drawing:
    """Shapes on a canvas. A notebook shows it. To edit one, make another from paths."""

    def __init__(
        self,
        width: int,
        height: int,
        paths: Sequence[Path],
        *,
        preset: TracePreset | str = "art",
        width_mm: float = 0,
        height_mm: float = 0,
        cutout: bool = False,
        notes: Sequence[str] = (),
    ) -> None:
        self._handle = _core.drawing(**native_arguments("drawing", Drawing.__init__, locals()))

    @property
    def width(self) -> int:
        """In pixels."""
        return self._handle.width

    @property
    def height(self) -> int:
        """In pixels."""
        return self._handle.height

    @property
    def preset(self) -> TracePreset:
        """The one that trace() used: never `automatic`."""
        return TracePreset(self._handle.preset())

    @property
    def width_mm(self) -> float:
        """Of the whole canvas on paper. If it is 0, then 96 pixels make an inch."""
        return self._handle.width_mm

    @property
    def height_mm(self) -> float:
        """Of the whole canvas on paper, or 0."""
        return self._handle.height_mm

    @property
    def cutout(self) -> bool:
        """Whether the paths are not stacked, so that each can be cut or plotted by itself."""
        return self._handle.cutout

    @property
    def notes(self) -> tuple[str, ...]:
        """What trace() stretched, clipped or left out unasked, or could not do."""
        return self._handle.notes()

    @functools.cached_property
    def paths(self) -> tuple[Path, ...]:
        """In the order of painting, bottom first."""
        return self._handle.paths()

    def save(self, file: str | os.PathLike[str] | BinaryIO, format: str | None = None) -> None:
        """Writes SVG, PDF, EPS or DXF. PDF and EPS need Cairo: `pip install 'windrow[pdf]'`.

        Args:
            file: A path, or a file that is open for bytes.
            format: "svg", "pdf", "eps" or "dxf". By default the path's extension.
        """
        if isinstance(file, str | os.PathLike):
            document = _to_document(self, format or os.path.splitext(file)[1])
            with open(file, "wb") as opened:
                opened.write(document)
        elif hasattr(file, "write"):
            file.write(_to_document(self, format))
        else:
            raise wrong_type("save", "file", "a path or an open file", file)

    def __repr__(self) -> str:
        return f"<windrow.Drawing {self.width}x{self.height}, {self.preset}>"

    def _repr_svg_(self) -> str:
        return to_svg(self)

    def __reduce__(self) -> tuple[Any, ...]:
        names = ("preset", "width_mm", "height_mm", "cutout", "notes")
        options = {name: getattr(self, name) for name in names}
        return functools.partial(Drawing, **options), (self.width, self.height, self.paths)


def _is_translucent(fill: Fill) -> bool:
    return any(color.a < 255 for color in (fill.color, *(stop.color for stop in fill.stops)))


def _to_document(drawing: Drawing, format: object) -> bytes:
    name = format.lower().removeprefix(".") if isinstance(format, str) else None
    if name == "svg":
        return to_svg(drawing).encode()
    if name == "dxf":
        return to_dxf(drawing).encode()
    if name not in ("pdf", "eps"):
        raise InvalidArgumentError(
            f"save: the format or extension must be svg, pdf, eps or dxf, got {brief(format)}"
        )
    from windrow import _cairo

    if name == "eps" and any(_is_translucent(path.fill) for path in drawing.paths):
        note = "save: EPS has no transparency, so it was mixed with white"
        warnings.warn(note, RuntimeWarning, stacklevel=3)
    return _cairo.to_document(name, *_core.page(drawing._handle, name))


def _palette(operation: str, name: str, palette: object) -> list[Any]:
    if not isinstance(palette, Sequence | np.ndarray) or not all(map(np.ndim, palette)):
        raise wrong_type(operation, name, "a list of (r, g, b) or (r, g, b, a)", palette)
    return [Rgba(*color) if len(color) == 3 else color for color in palette]


Palette: TypeAlias = Annotated[Sequence[Sequence[int]], _palette]


def trace(
    image: Pixels,
    *,
    preset: TracePreset | str = "automatic",
    colors: int = 0,
    palette: Palette = (),
    detail: float = 0.5,
    gradients: bool = True,
    cutout: bool = False,
    remove_background: bool = False,
    min_area: float = 0,
    threshold: float = 0,
    centerline: bool = False,
    width: str | None = None,
    dpi: float = 0,
    range: tuple[float, float] | None = None,
    device: Where = None,
) -> Drawing:
    """Traces an image to filled shapes or strokes. Waits.

    Args:
        image: Grey or colour, with or without alpha.
        preset: "automatic", "art", "line", "pixel" or "photo".
        colors: At most this many flat colours, up to 256. 0 takes as many as the picture needs.
            A single colour is that of the ink, and the background goes.
        palette: If not empty, the only colours to use, each (r, g, b) or (r, g, b, a). Full
            transparency stands for the background, unless another of them is near its colour.
        detail: From 0, for the fewest shapes and curves, to 1, for the closest likeness.
        gradients: Whether smooth areas may get gradients. Never with `colors` or `palette`.
        cutout: Shapes that do not overlap, one path a colour, for cutters and plotters.
        remove_background: Leaves out the colour along the picture's edge, in the holes of letters
            too. It then does not count as one of `colors`.
        min_area: Shapes and holes of fewer pixels than this join their neighbours.
        threshold: If not 0, this is line art whose ink is what is darker. From 1 to 255 it is an
            8-bit level, and below 1 a share of white.
        centerline: Strokes along the middle of lines, in place of their outlines.
        width: The canvas's width on paper, such as "100mm": in mm, cm, m, in, pt or px.
        dpi: Or the pixels to an inch on paper.
        range: The samples that stand for black and white. By default those of the image's type,
            but floats that lie well outside 0 to 1 are stretched, with a note.
        device: Where host data is processed.
    """
    handle = call(trace, locals())
    drawing = Drawing.__new__(Drawing)
    drawing._handle = handle
    return drawing


def to_svg(drawing: Drawing) -> str:
    """A plain SVG document. A cut-out drawing has a layer for each colour."""
    return _core.to_svg(expect("to_svg", "drawing", drawing, Drawing)._handle)


def to_dxf(drawing: Drawing) -> str:
    """A DXF document of lines and arcs in millimetres. It refuses shapes that are stacked."""
    return _core.to_dxf(expect("to_dxf", "drawing", drawing, Drawing)._handle)
