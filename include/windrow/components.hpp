#pragma once

#include <windrow/array.hpp>

namespace windrow {

struct ComponentsOptions {
    int connectivity = 4;  ///< 4, or 8 to join diagonal neighbours too.
};

struct Components {
    Array labels;  ///< u32 (height, width): 1 to n in the order of each piece's first pixel, or 0.
    Array count;   ///< One u32 on the same device: n.
};

/// Numbers the connected pieces of equal value in an integer array of shape (height, width) or
/// (height, width, 1). Zero is the background, and gets label 0. The result is the same bytes on
/// every device.
Components connected_components(const Array& values, const ComponentsOptions& options = {});

}  // namespace windrow
