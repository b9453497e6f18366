#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>
#include <windrow/tiles.hpp>

// ONNX models from image to image, through ONNX Runtime. Link windrow::onnx.
//
// ONNX Runtime cannot read WebGPU memory, so the tiles of an image on a GPU travel through the
// host. Keeping the image on the CPU is faster.
namespace windrow {

namespace detail {
class Session;
}

/// The execution providers of this ONNX Runtime, such as "cpu" and "cuda".
std::vector<std::string> model_providers();

/// What a model's file does not say.
struct ModelOptions {
    std::string provider = "cpu";  ///< One of model_providers().
    std::map<std::string, std::string> provider_options;
    int threads = 0;  ///< 0 leaves it to ONNX Runtime.
    /// The model takes and gives (brightness * range - mean) / deviation, with brightness from 0 to
    /// 1. The default range is 255 for a tensor of bytes, and 1 for any other.
    std::optional<double> range;
    std::vector<double> mean;       ///< None, one for all channels, or one for each of the model's.
    std::vector<double> deviation;  ///< Likewise.
    bool swap_red_blue = false;     ///< For a model that works in BGR.
    std::int64_t multiple = 1;      ///< Inputs are padded until their sides are multiples of this.
};

/// What is read from a model, or found by running it once.
struct ModelInfo {
    Layout layout = Layout::nchw;  ///< Of its input.
    DType dtype = DType::f32;      ///< Of its input: f32, f16 or u8.
    int channels = 3;              ///< 1 or 3.
    std::int64_t width = 0;        ///< Of its input, or 0 if any will do.
    std::int64_t height = 0;       ///< Likewise.
    int scale = 1;
};

/// A cheap shared handle to a loaded model, safe to use from any thread. A model that cannot be
/// loaded or run, is not from image to image, or gives NaN or the wrong shape is ErrorCode::model.
class Model {
public:
    explicit Model(const std::filesystem::path& path, const ModelOptions& options = {});

    [[nodiscard]] ModelInfo info() const;

private:
    friend class detail::Session;
    std::shared_ptr<detail::Session> session_;
};

struct UpscaleOptions {
    /// As in GridOptions; 192 by default. A side that the model fixes is always the model's, and
    /// one that is longer than the image needs is shortened.
    std::optional<std::int64_t> tile;
    /// 16 by default, but at most a quarter of a side that the model fixes.
    std::optional<std::int64_t> overlap;
    Blend blend = Blend::trim;
    Padding padding = Padding::edge;  ///< The constant is black.
    std::int64_t batch_size = 1;      ///< More suits a provider that runs on a GPU.
    /// Called after each batch with the tiles that are done, and their number in all.
    std::function<void(std::int64_t done, std::int64_t total)> progress;
};

/// Runs the model over the image in tiles. The result is on the image's device, has its channels
/// and sample type, and is the model's scale times its size. Waits.
///
/// A colour model sees grey as three equal channels, and a grey model sees each colour in turn.
/// Alpha is enlarged by cubic interpolation, and colour hidden under it does not bleed out.
Image upscale(const Image& image, const Model& model, const UpscaleOptions& options = {});

}  // namespace windrow
