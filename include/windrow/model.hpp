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

// ONNX models from image to image. Link windrow::onnx.
//
// For an image on a GPU, Windrow runs the model there itself. ONNX Runtime runs it for an image on
// the CPU, if a provider is named, or if Windrow lacks one of its operators. In a build without
// WINDROW_ONNX, windrow::windrow has all this, and those three cases are ErrorCode::unsupported.
namespace windrow {

namespace detail {
class LoadedModel;
}

/// The execution providers of this ONNX Runtime, such as "cpu" and "cuda".
std::vector<std::string> model_providers();

/// What Windrow computes in on a GPU. ONNX Runtime keeps to the types in the model's file.
enum class Precision {
    automatic,  ///< f16 where that is faster. Once values overflow it, f32 for good.
    f32,
    f16,  ///< Values that overflow it are ErrorCode::model. A GPU without f16 takes f32.
};

/// What a model's file does not say.
struct ModelOptions {
    /// One of model_providers() means ONNX Runtime on every device. With none, it takes "cpu".
    std::string provider;
    std::map<std::string, std::string> provider_options;
    int threads = 0;  ///< Of ONNX Runtime. 0 means the cores that the process may use.
    /// The model takes and gives (brightness * range - mean) / deviation, with brightness from 0 to
    /// 1. The default range is 255 for a tensor of bytes, and 1 for any other.
    std::optional<double> range;
    std::vector<double> mean;       ///< None, one for all channels, or one for each of the model's.
    std::vector<double> deviation;  ///< Likewise.
    bool swap_red_blue = false;     ///< For a model that works in BGR.
    /// Inputs are padded until their sides are multiples of this. What a model needs is found
    /// without it.
    std::int64_t multiple = 1;
    Precision precision = Precision::f32;
};

/// What is read from a model, or found by trying it on a few sizes.
struct ModelInfo {
    Layout layout = Layout::nchw;  ///< Of its input.
    DType dtype = DType::f32;      ///< Of its input: f32, f16 or u8.
    int channels = 3;              ///< 1 or 3.
    std::int64_t width = 0;        ///< Of its input, or 0 if any will do.
    std::int64_t height = 0;       ///< Likewise.
    int scale = 1;
    std::int64_t crop = 0;      ///< The pixels that its output lacks on each side.
    std::int64_t multiple = 1;  ///< The step between the sides that it takes.
};

/// A cheap shared handle to a loaded model, safe to use from any thread. A model that cannot be
/// loaded or run, is not from image to image, or gives NaN or the wrong shape is ErrorCode::model.
///
/// It keeps the GPU memory of its last use, so that the next image of that size allocates none.
class Model {
public:
    explicit Model(const std::filesystem::path& path, const ModelOptions& options = {});

    [[nodiscard]] ModelInfo info() const;
    /// What Windrow lacks to run it on a GPU, such as "the operator LSTM". Usually empty.
    [[nodiscard]] std::string unsupported() const;

private:
    friend class detail::LoadedModel;
    explicit Model(std::shared_ptr<detail::LoadedModel> loaded) : loaded_(std::move(loaded)) {}

    std::shared_ptr<detail::LoadedModel> loaded_;
};

enum class ModelRuntime { windrow, onnxruntime };

/// How one call of upscale() went.
struct UpscaleReport {
    ModelRuntime runtime = ModelRuntime::windrow;
    Precision precision = Precision::f32;  ///< f32 or f16.
    std::int64_t tiles = 0;
    std::int64_t tile_width = 0;
    std::int64_t tile_height = 0;
    /// Inside ONNX Runtime, or from the first tile's start on the GPU to the last one's end.
    double model_seconds = 0;
    /// For the user's eyes: whatever was not done as asked, or as they would expect.
    std::vector<std::string> notes;
};

/// As UpscaleOptions::tile: the tiles that waste least within the device's memory. If that runs out
/// all the same, smaller ones are tried.
inline constexpr std::int64_t automatic_tile = 0;

struct UpscaleOptions {
    /// As in GridOptions, or automatic_tile; 192 by default. A side that the model fixes is always
    /// the model's, and one that is longer than the image needs is shortened. What a model crops,
    /// or needs to reach a multiple, comes on top.
    std::optional<std::int64_t> tile;
    /// 16 by default, but at most a quarter of a side that the model fixes. With Blend::trim, what
    /// the model crops counts towards the 16.
    std::optional<std::int64_t> overlap;
    Blend blend = Blend::trim;
    Padding padding = Padding::edge;  ///< The constant is black.
    std::int64_t batch_size = 1;      ///< More suits small tiles on a GPU.
    /// Called after each batch with the tiles that are done, and their number in all. The count
    /// starts again if the work does.
    std::function<void(std::int64_t done, std::int64_t total)> progress;
    /// Of the result, if not the model's. The model's result is then resized by Lanczos' method, to
    /// sides that are rounded to nearest.
    std::optional<double> scale;
    /// If the result, or the model's before it is resized, would have more, that is
    /// ErrorCode::limit_exceeded before any work.
    std::optional<std::int64_t> max_pixels;
    UpscaleReport* report = nullptr;  ///< If set, it is filled in.
};

/// Runs the model over the image in tiles. The result is on the image's device, and has its
/// channels and sample type. Waits.
///
/// A colour model sees grey as three equal channels, and a grey model sees each colour in turn.
/// Alpha is enlarged by cubic interpolation, and colour hidden under it does not bleed out. If the
/// model would clip floats that lie outside 0 to 1, it gets them scaled into that range.
Image upscale(const Image& image, const Model& model, const UpscaleOptions& options = {});

}  // namespace windrow
