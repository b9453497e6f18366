#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <random>
#include <vector>
#include <windrow/array.hpp>

#include "core/extents.hpp"
#include "support/devices.hpp"

namespace windrow::test {

/// Depth, height and width.
using Place = std::array<int, 3>;

/// One number a pixel, for plain definitions. A depth of 1 makes an image.
struct Voxels {
    Place sides;
    std::vector<double> values =
        std::vector<double>(std::size_t{1} * sides[0] * sides[1] * sides[2]);

    [[nodiscard]] int size() const { return static_cast<int>(values.size()); }
    [[nodiscard]] Place place(int i) const {
        return {i / sides[2] / sides[1], i / sides[2] % sides[1], i % sides[2]};
    }
    [[nodiscard]] int index(Place at) const {
        return (((at[0] * sides[1]) + at[1]) * sides[2]) + at[2];
    }
    [[nodiscard]] Shape shape() const {
        return {sides.begin() + (sides[0] == 1 ? 1 : 0), sides.end()};
    }

    /// Calls visit(index, offset) in raster order, for the pixels of a box around pixel `i`.
    void around(int i, Place reach, const std::function<void(int, Place)>& visit) const {
        const auto [z0, y0, x0] = place(i);
        for (int z = std::max(z0 - reach[0], 0); z < std::min(z0 + reach[0] + 1, sides[0]); ++z) {
            for (int y = std::max(y0 - reach[1], 0); y < std::min(y0 + reach[1] + 1, sides[1]);
                 ++y) {
                for (int x = std::max(x0 - reach[2], 0); x < std::min(x0 + reach[2] + 1, sides[2]);
                     ++x) {
                    visit(index({z, y, x}), {z - z0, y - y0, x - x0});
                }
            }
        }
    }

    /// Those that differ along at most `most_steps` axes.
    [[nodiscard]] std::vector<int> neighbours(int i, int most_steps = 1) const {
        std::vector<int> found;
        around(i, {1, 1, 1}, [&](int other, Place by) {
            if (other != i && std::abs(by[0]) + std::abs(by[1]) + std::abs(by[2]) <= most_steps) {
                found.push_back(other);
            }
        });
        return found;
    }

    [[nodiscard]] Array on(const Device& device, DType dtype) const {
        return detail::with_value_type(dtype, [&]<class T>(T) {
            return upload(device, std::vector<T>(values.begin(), values.end()), shape());
        });
    }
};

inline std::vector<double> numbers_of(const Array& array) {
    return detail::with_value_type(array.dtype(), [&]<class T>(T) {
        const std::vector<T> elements = array.read<T>();
        return std::vector<double>(elements.begin(), elements.end());
    });
}

/// Whole numbers from `low` to `high`.
inline Voxels noise(Place sides, std::int64_t low, std::int64_t high, unsigned seed = 1) {
    std::mt19937 random(seed);
    Voxels made{sides};
    for (double& value : made.values) {
        value = static_cast<double>(low + static_cast<std::int64_t>(random() % (high - low + 1)));
    }
    return made;
}

/// Flags, of which one in `every` is 0, or is the only kind that is not.
inline Voxels sprinkled(Place sides, int every, bool rare, unsigned seed = 2) {
    Voxels made = noise(sides, 0, every - 1, seed);
    for (double& value : made.values) {
        value = (value == 0) == rare ? 1 : 0;
    }
    return made;
}

/// Labels each connected set of one value, 0 included, from 1 in raster order.
inline std::vector<int> plateaus(const Voxels& voxels, int most_steps = 1) {
    std::vector<int> labels(voxels.size());
    for (int first = 0, count = 0; first < voxels.size(); ++first) {
        if (labels[first] != 0) {
            continue;
        }
        labels[first] = ++count;
        for (std::vector<int> open{first}; !open.empty();) {
            const int i = open.back();
            open.pop_back();
            for (const int other : voxels.neighbours(i, most_steps)) {
                if (labels[other] == 0 && voxels.values[other] == voxels.values[i]) {
                    labels[other] = count;
                    open.push_back(other);
                }
            }
        }
    }
    return labels;
}

/// Numbers the labels that are kept from 1 in their order, and gives the rest 0.
inline std::vector<double> renumbered(const std::vector<int>& labels,
                                      const std::function<bool(int pixel)>& spoils) {
    std::vector<int> numbers(labels.size() + 1, -1);
    for (int i = 0; i < std::ssize(labels); ++i) {
        numbers[labels[i]] = spoils(i) ? 0 : numbers[labels[i]];
    }
    std::vector<double> result;
    for (int count = 0; const int label : labels) {
        numbers[label] = numbers[label] < 0 ? ++count : numbers[label];
        result.push_back(numbers[label]);
    }
    return result;
}

inline std::vector<Device> twins() { return {Device::cpu(), gpu()}; }

}  // namespace windrow::test
