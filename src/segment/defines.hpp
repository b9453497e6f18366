#pragma once

#include "gpu/shaders.hpp"
#include "segment/pixel_map.hpp"

namespace windrow::detail::segment {

/// A shader's own defines, and those of pixel_map.wgsl, which all the shaders here import.
inline gpu::Defines with_layout(gpu::Defines defines) {
    defines.insert(defines.end(), {{"SECOND_SHIFT", second_shift},
                                   {"THIRD_SHIFT", third_shift},
                                   {"FIRST_BITS", first_bits},
                                   {"CHROMA_BITS", chroma_bits},
                                   {"MASKED_PIXEL", masked_pixel},
                                   {"FROZEN_CENTER", frozen_center},
                                   {"WEIGHT_BITS", weight_bits},
                                   {"GAIN_SHIFT", gain_shift}});
    return defines;
}

}  // namespace windrow::detail::segment
