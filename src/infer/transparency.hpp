#pragma once

#include <cstdint>
#include <windrow/image.hpp>

// Models know nothing of alpha. These two carry it round them.
namespace windrow::detail {

/// A CPU image in which fully transparent pixels near visible ones have taken their colour.
/// Whatever was hidden there would otherwise show as a fringe, once the edge has been enlarged.
Image extend_visible_colours(const Image& image);

/// Enlarges a plane of alpha by Catmull-Rom interpolation, clamped to 0..1.
void enlarge_alpha(const float* alpha, std::int64_t width, std::int64_t height, int scale,
                   float* out);

}  // namespace windrow::detail
