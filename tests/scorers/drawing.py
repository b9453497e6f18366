"""An SVG file as another renderer, resvg, sees it, and how much geometry it holds."""

import io
import re
import subprocess
import sys
from copy import deepcopy
from pathlib import Path
from typing import TypeAlias
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Rgba: TypeAlias = NDArray[np.float64]

RESVG = Path(sys.executable).with_name("resvg")

# Any of these could draw a good likeness that the count of segments does not pay for.
_UNCOUNTED = {"filter", "image", "pattern", "style", "use"}
_SEGMENTS_OF_SHAPE = {"circle": 1, "ellipse": 1, "rect": 4}

_NUMBER = r"[\s,]*+[-+]?+(?>\d+\.?\d*|\.\d+)(?>e[-+]?\d+)?+"
_FLAG = r"[\s,]*+[01]"
_ARGUMENTS = {
    letter: re.compile(pattern)
    for letters, pattern in [
        ("hv", _NUMBER),
        ("lmt", _NUMBER * 2),
        ("qs", _NUMBER * 4),
        ("c", _NUMBER * 6),
        ("a", _NUMBER * 3 + _FLAG * 2 + _NUMBER * 2),
    ]
    for letter in letters
}


def count_path_segments(data: str) -> int:
    """Lines, curves and arcs. A move or a close is free, but the points after a move are lines."""
    _, *parts = re.split("([achlmqstvz])", data.lower())
    return sum(
        len(_ARGUMENTS[letter].findall(arguments)) - (letter == "m")
        for letter, arguments in zip(parts[::2], parts[1::2], strict=True)
        if letter != "z"
    )


def read_rgba(file: Path | io.BytesIO) -> Rgba:
    """From 0 to 1, with straight alpha."""
    with Image.open(file) as picture:
        return np.asarray(picture.convert("RGBA"), np.float64) / 255


def flattened(picture: Rgba, backdrop: float) -> NDArray[np.float64]:
    """The colours over a grey backdrop."""
    return backdrop + (picture[..., :3] - backdrop) * picture[..., 3:]


class Drawing:
    """Made of filled shapes. `shapes` holds the number of segments in each."""

    def __init__(self, file: Path) -> None:
        self._root = ElementTree.parse(file).getroot()
        self.shapes: list[int] = []
        self.gradient_stops = 0
        self.fills: set[str] = set()
        for element in self._root.iter():
            tag = element.tag.split("}")[-1]
            stroked = element.get("stroke", "none") != "none"
            if tag in _UNCOUNTED or stroked or "stroke" in element.get("style", ""):
                raise ValueError(f"{file}: this <{tag}> is not a plain filled shape")
            if element.get("fill", "none") != "none":
                self.fills.add(element.attrib["fill"])
            match tag:
                case "path":
                    self.shapes.append(count_path_segments(element.get("d", "")))
                case "polygon" | "polyline":
                    self.shapes.append(count_path_segments("M" + element.get("points", "")))
                case "stop":
                    self.gradient_stops += 1
                case _ if tag in _SEGMENTS_OF_SHAPE:
                    self.shapes.append(_SEGMENTS_OF_SHAPE[tag])

    def render_like(self, picture: Rgba) -> Rgba:
        """At the size of another picture."""
        root = deepcopy(self._root)
        own_size = (root.get(side, "").removesuffix("px") for side in ("width", "height"))
        root.attrib.setdefault("viewBox", "0 0 " + " ".join(own_size))
        # The renderer's flags for a size keep the aspect, and so can be a pixel off.
        root.set("height", str(picture.shape[0]))
        root.set("width", str(picture.shape[1]))
        png = subprocess.check_output(
            [RESVG, "--skip-system-fonts", "--resources-dir", ".", "-", "-c"],
            input=ElementTree.tostring(root),
        )
        return read_rgba(io.BytesIO(png))
