#pragma once

#include <cstdint>
#include <windrow/model.hpp>
#include <windrow/primitives.hpp>
#include <windrow/run.hpp>

// What the command and Python need to know before they call upscale().
namespace windrow::detail {

/// Of upscale()'s result for an image of this size. It checks the options and limits as that does.
Extent upscaled_extent(std::int64_t width, std::int64_t height, const Model& model,
                       const UpscaleOptions& options);

/// upscale() of one part of a picture, at the model's own scale. All parts must be treated alike,
/// so floats are scaled into 0 to 1 wherever `samples`, the range of the whole, reaches outside
/// that.
Image upscale_part(const Image& part, const Model& model, const UpscaleOptions& options,
                   const ValueRange& samples);

/// For Mode::automatic: any hardware GPU if Windrow can run the model there, and otherwise the CPU.
Workload upscale_workload(const Model& model);

}  // namespace windrow::detail
