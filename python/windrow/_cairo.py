"""The door to the optional package cairocffi, which writes the library's pages as PDF or EPS.

It makes the calls of src/io/write_drawing.cpp, and a test holds the two to the same bytes.
"""

import io
import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

try:
    import cairocffi as cairo
except (ImportError, OSError) as error:
    raise ImportError(
        "PDF and EPS need cairocffi and the system's Cairo: pip install 'windrow[pdf]'"
    ) from error

if TYPE_CHECKING:
    from windrow._trace import Fill, Path, Point


def _open_page(format: str, size: "Point", file: io.BytesIO) -> Any:
    if format == "pdf":
        page = cairo.PDFSurface(file, *size)
        page.restrict_to_version(cairo.PDF_VERSION_1_4)
        page.set_metadata(cairo.PDF_METADATA_CREATE_DATE, "")
    else:
        page = cairo.PSSurface(file, *size)
        page.set_eps(True)
    return page


def _pattern_of(fill: "Fill") -> Any:
    if fill.kind == "solid":
        return cairo.SolidPattern(*(level / 255 for level in fill.color))
    if fill.kind == "linear":
        pattern = cairo.LinearGradient(*fill.start, *fill.end)
    else:
        pattern = cairo.RadialGradient(*fill.start, 0, *fill.start, math.dist(fill.start, fill.end))
    for stop in fill.stops:
        pattern.add_color_stop_rgba(stop.offset, *(level / 255 for level in stop.color))
    return pattern


def _draw_path(pen: Any, path: "Path") -> None:
    for contour in path.contours:
        pen.move_to(*contour.start)
        for curve in contour.curves:
            if curve.kind == "line":
                pen.line_to(*curve.end)
            else:
                pen.curve_to(*curve.control1, *curve.control2, *curve.end)
        if not contour.curves or contour.curves[-1].end == contour.start:
            pen.close_path()
    pen.set_source(_pattern_of(path.fill))
    pen.set_line_width(path.stroke_width)
    (pen.stroke if path.stroke_width > 0 else pen.fill)()


def to_document(format: str, size: "Point", scale: "Point", paths: Sequence["Path"]) -> bytes:
    file = io.BytesIO()
    page = _open_page(format, size, file)
    pen = cairo.Context(page)
    pen.scale(*scale)
    pen.set_line_cap(cairo.LINE_CAP_ROUND)
    pen.set_line_join(cairo.LINE_JOIN_ROUND)
    for path in paths:
        _draw_path(pen, path)
    pen.show_page()
    page.finish()
    document = file.getvalue()
    return document if format == "pdf" else re.sub(rb"%%CreationDate:.*\n", b"", document, count=1)
