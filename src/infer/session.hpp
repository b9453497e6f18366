#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <windrow/model.hpp>

#include "tiles/tensors.hpp"

namespace windrow::detail {

/// A model as a function of planes of brightness. It hides the model's layout, element type and
/// range, and what it demands of sizes. This is the one door to ONNX Runtime.
class Session {
public:
    /// Models have failed on less, and one ends the process. Smaller planes are padded.
    static constexpr std::int64_t least_side = 32;

    Session(const std::filesystem::path& path, ModelOptions options);
    ~Session();

    static Session& of(const Model& model) { return *model.session_; }

    [[nodiscard]] const ModelInfo& info() const { return info_; }
    /// The time spent inside ONNX Runtime since loading.
    [[nodiscard]] double run_seconds() const { return run_seconds_; }

    /// `inputs` has info().channels planes for each picture, and so has `outputs`, whose planes are
    /// info().scale times as wide and high.
    void run(std::span<const float* const> inputs, std::span<float* const> outputs,
             std::int64_t width, std::int64_t height);

private:
    struct Runtime;

    void load(const std::filesystem::path& path);
    void probe();
    [[nodiscard]] TensorSize input_size(std::int64_t count, std::int64_t width,
                                        std::int64_t height) const;

    std::string name_;
    ModelOptions options_;
    std::unique_ptr<Runtime> runtime_;
    ModelInfo info_;
    std::int64_t fixed_batch_ = 0;
    Layout output_layout_ = Layout::nchw;
    std::atomic<double> run_seconds_ = 0;
};

}  // namespace windrow::detail
