#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <windrow/tiles.hpp>

#include "core/arithmetic.hpp"
#include "tiles/tensors.hpp"

namespace windrow::detail {

/// Models have failed on less, and one ends ONNX Runtime's process. Smaller inputs are padded.
inline constexpr std::int64_t least_model_side = 32;

/// The sizes that a model takes, and what it makes of them.
struct ModelGeometry {
    Layout layout = Layout::nchw;
    Layout output_layout = Layout::nchw;
    TensorSize fixed;  ///< Of the input. Channels are always known, and the rest 0 if free.
    int scale = 1;
    std::int64_t crop = 0;  ///< The pixels that the output lacks on each side.
    /// A free side is `least`, plus any number of times `multiple`.
    std::int64_t least = least_model_side;
    std::int64_t multiple = 1;

    /// The input pixels on each side that make up for the crop.
    [[nodiscard]] std::int64_t margin() const { return ceil_div(crop, scale); }

    [[nodiscard]] std::int64_t side_of_at_least(std::int64_t side) const {
        return least + round_up(std::max<std::int64_t>(side - least, 0), multiple);
    }

    [[nodiscard]] TensorSize output_for(const TensorSize& input) const {
        return {input.count, input.channels, (input.height * scale) - (2 * crop),
                (input.width * scale) - (2 * crop)};
    }
};

/// Ways to learn what a model does with an input.
struct ModelProbe {
    /// The output's shape. Throws ErrorCode::model if the input's does not work.
    std::function<Shape(const Shape& input)> output_shape;
    /// Whether that runs nothing, and so may be asked often, and of sides other than those
    /// declared.
    bool is_inference = false;
    /// If the model can be run: its f32 output for an input whose brightness is given by column.
    std::function<Array(const TensorSize& size, Layout layout, const std::vector<float>& columns)>
        run;
};

/// `declared` is the input's shape as the file has it, and all sides tried are multiples of
/// `multiple`. Throws ErrorCode::model, saying why, if the model is not from image to image.
ModelGeometry find_geometry(const Shape& declared, std::int64_t multiple, const ModelProbe& probe);

}  // namespace windrow::detail
