#pragma once

#include "trace/field.hpp"

namespace windrow::detail::tracing {

/// Shapes worn down to lines of single pixels, which touch at sides or corners. Each shape stays
/// connected, and keeps its holes of more than one pixel.
struct ThinShapes {
    Labels shapes;  ///< `none` off the lines.
    Field<std::uint16_t> depths;

    /// Of the largest disc about a pixel that its shape held, to within half a pixel.
    [[nodiscard]] double radius(Cell at) const;
};

/// `shapes` is `none` where there is no shape.
ThinShapes thin(Labels shapes);

}  // namespace windrow::detail::tracing
