#pragma once

#include <windrow/array.hpp>

namespace windrow {

struct ComponentsOptions {
    /// 4, or 8 to join diagonal neighbours too. In a volume 6, which 4 stands for, 18 to join along
    /// edges too, or 26 to join at corners as well.
    int connectivity = 4;
};

struct Components {
    Array labels;  ///< u32: 1 to n in the order of each piece's first pixel, or 0.
    Array count;   ///< One u32 on the same device: n.
};

/// Numbers the connected pieces of equal value in an integer array of shape (height, width), or
/// (depth, height, width). Zero is the background, and gets label 0. The result is the same bytes
/// on every device.
///
/// Shape (height, width, 1), which an image's comparison gives, counts as (height, width), unless
/// the connectivity is 6, 18 or 26.
Components connected_components(const Array& values, const ComponentsOptions& options = {});

}  // namespace windrow
