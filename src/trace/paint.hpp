#pragma once

#include <vector>
#include <windrow/trace.hpp>

#include "trace/color.hpp"
#include "trace/field.hpp"
#include "trace/geometry.hpp"

namespace windrow::detail::tracing {

inline Point to_point(Cell cell) { return {1.0 * cell.x, 1.0 * cell.y}; }
inline Point centre_of(Cell pixel) { return {pixel.x + 0.5, pixel.y + 0.5}; }

/// A Fill in premultiplied colour, as the tracer works with it.
struct Paint {
    struct Stop {
        float offset = 0;
        Color color;
    };

    Color color;  ///< For a gradient, its mean.
    FillKind kind = FillKind::solid;
    Point start;
    Point end;
    std::vector<Stop> stops;

    [[nodiscard]] bool solid() const { return kind == FillKind::solid; }
    [[nodiscard]] Color at(Cell pixel) const { return solid() ? color : gradient_at(pixel); }

private:
    [[nodiscard]] Color gradient_at(Cell pixel) const;
};

/// Makes what is all but opaque, or all but clear, exactly so.
void settle_opacity(Paint& paint);

Color premultiply(Rgba color);
Rgba to_rgba(Color color);
/// As a pixel of 8-bit RGBA.
std::uint32_t pack(Color color);
Fill to_fill(const Paint& paint);

}  // namespace windrow::detail::tracing
