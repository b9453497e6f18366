#pragma once

#include <cstdint>
#include <random>
#include <type_traits>
#include <vector>

namespace windrow::test {

/// Integers over their whole range, and floats from 0 to 1.
template <class T>
std::vector<T> random_values(std::int64_t count, unsigned seed = 1) {
    std::mt19937 random(seed);
    std::vector<T> values(count);
    for (T& value : values) {
        if constexpr (std::is_floating_point_v<T>) {
            value = static_cast<T>(random() >> 8) / (1 << 24);
        } else {
            value = static_cast<T>(random());
        }
    }
    return values;
}

}  // namespace windrow::test
