#pragma once

#include "trace/scene.hpp"

// For statistics of a picture whose cost does not grow with its size.
namespace windrow::detail::tracing {

/// Every so many rows hold about 130,000 pixels.
inline int row_step(const Pixels& pixels) {
    return static_cast<int>(pixels.values.size() >> 17) | 1;
}

/// Calls visit(cell) for every fourth pixel of those rows.
template <class Visit>
void for_each_sampled_pixel(const Pixels& pixels, const Visit& visit) {
    constexpr int column_step = 4;
    for (int y = 0; y < pixels.height; y += row_step(pixels)) {
        for (int x = y % column_step; x < pixels.width; x += column_step) {
            visit(Cell{x, y});
        }
    }
}

/// Reorders the values. 0 if there are none.
inline float quantile(std::vector<float>& values, double share) {
    if (values.empty()) {
        return 0;
    }
    const auto middle =
        values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
    std::ranges::nth_element(values, middle);
    return *middle;
}

inline float largest_channel(Color c) {
    return std::max(std::max(std::abs(c.r), std::abs(c.g)), std::max(std::abs(c.b), std::abs(c.a)));
}

/// The detail that is as fine as `reach` both ways. Level and upright edges, and even slopes, have
/// none.
inline float twist_at(const Pixels& pixels, Cell at, int reach) {
    const auto bend = [&](int down) {
        const auto color = [&](int right) {
            return unpack(pixels.clamped(at + Cell{right, down}));
        };
        return color(-reach) + color(reach) - (color(0) * 2);
    };
    return largest_channel(bend(-reach) + bend(reach) - (bend(0) * 2));
}

}  // namespace windrow::detail::tracing
