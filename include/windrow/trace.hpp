#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include <windrow/image.hpp>
#include <windrow/primitives.hpp>

namespace windrow {

/// An sRGB colour. Alpha is not premultiplied.
struct Rgba {
    std::uint8_t r = 0;
    std::uint8_t g = 0;
    std::uint8_t b = 0;
    std::uint8_t a = 255;

    friend bool operator==(const Rgba&, const Rgba&) = default;
};

/// In pixels, from the top left corner of the top left pixel, with y downwards.
struct Point {
    double x = 0;
    double y = 0;

    friend bool operator==(const Point&, const Point&) = default;
};

enum class CurveKind { line, arc, cubic };

/// One piece of an outline. It starts where the piece before it ends.
struct Curve {
    CurveKind kind = CurveKind::line;
    Point end;
    Point control1;          ///< Of a cubic Bézier.
    Point control2;          ///< Of a cubic Bézier.
    double radius = 0;       ///< Of a circular arc.
    bool large = false;      ///< Whether an arc is more than half of its circle.
    bool clockwise = false;  ///< Whether an arc turns clockwise, as seen on the screen.
};

/// An outline, whose last curve ends at `start`. Only a stroke may end elsewhere, and is then open.
struct Contour {
    Point start;
    std::vector<Curve> curves;
};

enum class FillKind { solid, linear, radial };

struct GradientStop {
    double offset = 0;  ///< From 0 at the gradient's start to 1 at its end.
    Rgba color;
};

struct Fill {
    FillKind kind = FillKind::solid;
    Rgba color;   ///< For a gradient, its mean colour.
    Point start;  ///< Where a gradient's offset is 0: the centre of a radial one.
    Point end;    ///< A point where its offset is 1.
    std::vector<GradientStop> stops;
};

/// One shape, filled by the non-zero rule. Outer contours run clockwise, and holes anticlockwise.
struct Path {
    Fill fill;
    std::vector<Contour> contours;
    /// If not 0, the contours are not filled, but drawn by a round pen that is this many pixels
    /// wide.
    double stroke_width = 0;
};

enum class TracePreset {
    automatic,  ///< One of the others, chosen from the picture.
    art,        ///< Logos, icons and illustrations: flat colours and gradients.
    line,       ///< Drawings and scans in one ink on one background.
    pixel,      ///< Pixel art: every pixel is kept exactly, as a square.
    photo,
};

struct Drawing {
    std::int64_t width = 0;
    std::int64_t height = 0;
    TracePreset preset = TracePreset::art;  ///< The one that was used: never `automatic`.
    std::vector<Path> paths;                ///< In the order of painting, bottom first.
    /// The size of the whole canvas on paper. If both are 0 it has none, and 96 pixels make an
    /// inch.
    double width_mm = 0;
    double height_mm = 0;
    /// Whether the paths are not stacked, so that each can be cut or plotted by itself.
    bool cutout = false;
    /// What trace() stretched, clipped or left out unasked, or could not do, in words for the user.
    std::vector<std::string> notes;
};

struct TraceOptions {
    TracePreset preset = TracePreset::automatic;
    /// At most this many flat colours, from 1 to 256, not counting full transparency. 0 takes as
    /// many as the picture needs. A single colour is that of the ink, and the background goes.
    int colors = 0;
    /// If not empty, only these flat colours are used: at most 256. Not together with `colors`.
    /// Full transparency stands for the background, unless another of them is near its colour.
    std::vector<Rgba> palette;
    /// From 0, for the fewest shapes and curves, to 1, for the closest likeness.
    double detail = 0.5;
    /// Whether smooth areas may be filled with gradients. Never with `colors`, `palette` or `line`.
    bool gradients = true;
    /// Shapes are normally stacked, so that no hairline shows between them. Cut-out shapes do not
    /// overlap, and each colour is one path: for cutters and plotters.
    bool cutout = false;
    /// Leaves out the colour or smooth shading that runs along the picture's edge, wherever it is,
    /// as in the holes of letters. It then does not count as one of `colors`.
    bool remove_background = false;
    /// Shapes and holes of fewer pixels than this join their neighbours.
    double min_area = 0;
    /// If not 0, this is line art whose ink is what is darker, over white. From 1 to 255 it is an
    /// 8-bit level, and below 1 a share of white.
    double threshold = 0;
    /// Strokes along the middle of lines, in place of their outlines. The background goes.
    bool centerline = false;
    /// If not empty, the canvas's width on paper, such as "100mm": in mm, cm, m, in, pt or px.
    std::string width;
    /// If not 0, the pixels to an inch on paper. Not together with `width`.
    double dpi = 0;
    /// The samples that stand for black and white. By default those of the image's type, but floats
    /// that lie well outside 0 to 1 are stretched, with a note.
    std::optional<ValueRange> range;
};

/// Traces any image to filled shapes or strokes. Per-pixel work runs on the image's device, and the
/// result is the same on every device. Waits.
Drawing trace(const Image& image, const TraceOptions& options = {});

/// A plain SVG document. Coordinates are rounded to a hundredth of a pixel. A cut-out drawing has a
/// layer for each colour, as Inkscape reads them.
std::string to_svg(const Drawing& drawing);

/// A DXF document of outlines in millimetres, with a layer for each colour. Arcs stay arcs, and
/// cubics become arcs. It refuses stacked shapes, whose hidden edges would be cut too.
std::string to_dxf(const Drawing& drawing);

}  // namespace windrow
