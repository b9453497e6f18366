#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace windrow::test {

/// Infinite if the two differ in length, or either holds NaN.
inline double largest_difference(const std::vector<double>& a, const std::vector<double>& b) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    double largest = a.size() == b.size() ? 0 : infinity;
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
        const double difference = std::abs(a[i] - b[i]);
        largest = std::max(largest, std::isnan(difference) ? infinity : difference);
    }
    return largest;
}

}  // namespace windrow::test
