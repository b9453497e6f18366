#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include <windrow/image.hpp>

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

/// A closed outline: its last curve ends at `start`.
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
};

struct TraceOptions {
    TracePreset preset = TracePreset::automatic;
    /// At most this many flat colours, from 1 to 256, not counting full transparency. 0 takes as
    /// many as the picture needs.
    int colors = 0;
    /// If not empty, only these flat colours are used: at most 256. Not together with `colors`.
    std::vector<Rgba> palette;
    /// From 0, for the fewest shapes and curves, to 1, for the closest likeness.
    double detail = 0.5;
    /// Whether smooth areas may be filled with gradients. Never with `colors`, `palette` or `line`.
    bool gradients = true;
    /// Shapes are normally stacked, so that no hairline shows between them. Cut-out shapes do not
    /// overlap, and each colour is one path: for cutters and plotters.
    bool cutout = false;
};

/// Traces any image to filled shapes. Per-pixel work runs on the image's device, and the result is
/// the same on every device. Waits.
Drawing trace(const Image& image, const TraceOptions& options = {});

/// A plain SVG document of filled paths. Coordinates are rounded to a hundredth of a pixel.
std::string to_svg(const Drawing& drawing);

}  // namespace windrow
