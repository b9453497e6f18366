#pragma once

#include <cmath>
#include <string_view>
#include <windrow/trace.hpp>

// How large a drawing is on paper.
namespace windrow::detail::tracing {

inline constexpr double mm_per_inch = 25.4;
inline constexpr double mm_per_point = mm_per_inch / 72;
/// As in CSS, and so in an SVG that states no size.
inline constexpr double mm_per_plain_pixel = mm_per_inch / 96;

/// From TraceOptions::width or ::dpi, if either is set.
void set_physical_size(Drawing& drawing, const TraceOptions& options);

inline bool has_physical_size(const Drawing& drawing) {
    return drawing.width_mm != 0 || drawing.height_mm != 0;
}

/// A pixel's width and height. Refuses a size that no format can hold, in the operation's name.
Point mm_per_pixel(std::string_view operation, const Drawing& drawing);

inline bool has_square_pixels(Point pixel) { return std::abs((pixel.y / pixel.x) - 1) < 1e-9; }

}  // namespace windrow::detail::tracing
