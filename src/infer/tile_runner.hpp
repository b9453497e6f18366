#pragma once

#include <memory>
#include <optional>

#include "infer/loaded_model.hpp"

namespace windrow::detail {

/// Thrown where a network's values have overflowed f16.
struct HalfOverflow : std::exception {};

/// A model as a function of f32 tensors on one device, for the batches of one frame.
class TileRunner {
public:
    /// On the executor, for inputs of this size. With no target, on ONNX Runtime, for any count.
    TileRunner(LoadedModel& model, const std::optional<GpuTarget>& target, const TensorSize& input);

    /// Whether a last batch must be filled up.
    [[nodiscard]] bool needs_whole_batches() const;

    /// `input` may hold several batches, if the model fixes their size.
    [[nodiscard]] Array run(const Array& input);

    /// Waits for the work that is queued. Like run(), it throws if an output was not finite.
    void wait();
    /// Leaves the plan to the model's next use. After an exception it is freed instead.
    void finish();

    /// As UpscaleReport::model_seconds, after wait().
    [[nodiscard]] double seconds() const { return seconds_; }

private:
    [[nodiscard]] Array run_on_host(const Array& input);
    void require_shape(const Shape& input, const Shape& output) const;
    [[noreturn]] void fail_not_finite() const;

    LoadedModel& model_;
    std::unique_ptr<ReadyPlan> ready_;
    std::int64_t pixels_since_wait_ = 0;
    double started_ = 0;
    double seconds_ = 0;
};

}  // namespace windrow::detail
