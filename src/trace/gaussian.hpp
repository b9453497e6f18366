#pragma once

#include <span>

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// Half of a Gaussian whose whole sums to 1, from its middle outwards.
std::vector<double> gaussian_taps(double sigma, int radius);
inline std::vector<double> gaussian_taps(double sigma) {
    return gaussian_taps(sigma, static_cast<int>(std::ceil(3 * sigma)));
}

/// The same with a standard deviation for each channel.
std::vector<Color> gaussian_taps(Color sigmas);

Field<Color> blurred(const Device& device, Field<Color> field, Color sigmas);

}  // namespace windrow::detail::tracing
