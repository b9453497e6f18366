#pragma once

#include <span>
#include <string_view>
#include <windrow/trace.hpp>

// What the writers of SVG, DXF, PDF and EPS share.
namespace windrow::detail::tracing {

/// Refuses numbers that no format can hold, in the operation's name.
void check_numbers(std::string_view operation, const Drawing& drawing);

/// As "#d32f2f", without its alpha.
std::string hex_of(Rgba color);

/// Whether a contour of this path goes back to its start.
bool is_closed(const Path& path, const Contour& contour);

/// A run of paths in one colour, for one sheet of vinyl or one pen. A gradient counts as its mean.
struct ColorLayer {
    Rgba color;
    std::span<const Path> paths;
};

std::vector<ColorLayer> layers_of(const Drawing& drawing);

}  // namespace windrow::detail::tracing
