#pragma once

#include <functional>
#include <windrow/model.hpp>
#include <windrow/primitives.hpp>

#include "job.hpp"

namespace windrow::cli {

/// detail::upscale_part() of a picture on the device that computes.
using EnlargePart = std::function<Image(const Image& part, const ValueRange& samples)>;

/// Each block of the result comes from the pixels under it, and the context that tiles have.
void stream_upscaled(const Stream& stream, const Model& model, UpscaleOptions options,
                     const EnlargePart& enlarge);

}  // namespace windrow::cli
