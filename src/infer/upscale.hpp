#pragma once

#include <cstdint>
#include <windrow/model.hpp>

namespace windrow::detail {

/// Checks the options, and gives the tiles that upscale() cuts from an image of this size.
GridOptions plan_upscale(std::int64_t width, std::int64_t height, const ModelInfo& model,
                         const UpscaleOptions& options);

}  // namespace windrow::detail
