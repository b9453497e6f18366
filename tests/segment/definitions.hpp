#pragma once

#include <cstdint>
#include <vector>

// Plain definitions to hold segmentation against. They share no code with the library.
namespace windrow::test {

using Labels = std::vector<std::uint32_t>;

/// Pieces of equal value other than 0, numbered in the order of their first pixels.
template <class T>
Labels flood_fill(const std::vector<T>& values, int width, bool diagonal = false) {
    const int height = static_cast<int>(values.size()) / width;
    Labels labels(values.size());
    std::uint32_t count = 0;
    for (int first = 0; first < width * height; ++first) {
        if (values[first] == 0 || labels[first] != 0) {
            continue;
        }
        labels[first] = ++count;
        for (std::vector<int> open{first}; !open.empty();) {
            const int pixel = open.back();
            open.pop_back();
            for (int i = 0; i < 9; ++i) {
                const int x = (pixel % width) + (i % 3) - 1;
                const int y = (pixel / width) + (i / 3) - 1;
                const int next = (y * width) + x;
                if ((diagonal || i % 2 == 1) && x >= 0 && x < width && y >= 0 && y < height &&
                    labels[next] == 0 && values[next] == values[first]) {
                    labels[next] = count;
                    open.push_back(next);
                }
            }
        }
    }
    return labels;
}

}  // namespace windrow::test
