#pragma once

#include <optional>
#include <windrow/model.hpp>
#include <windrow/primitives.hpp>

#include "infer/loaded_model.hpp"
#include "infer/tiling.hpp"

namespace windrow::detail {

/// One try at putting a frame through a model.
struct Attempt {
    std::optional<GpuTarget> target;  ///< None means ONNX Runtime.
    Tiling tiling;
    ValueRange brightness;  ///< The samples that the model sees as black and white.
};

struct Enlarged {
    Image image;
    double model_seconds = 0;
};

/// The frame at the model's scale. With a target, its pixels never leave the GPU. Waits, and may
/// throw HalfOverflow.
Enlarged enlarge(const Image& frame, LoadedModel& model, const Attempt& attempt,
                 const UpscaleOptions& options);

}  // namespace windrow::detail
