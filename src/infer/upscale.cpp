// Chooses the runtime, precision and tiles for a frame, and chooses again where they fail.
#include "infer/upscale.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <limits>
#include <utility>
#include <windrow/primitives.hpp>
#include <windrow/resize.hpp>

#include "core/fail.hpp"
#include "core/images.hpp"
#include "core/pictures.hpp"
#include "infer/enlarge.hpp"
#include "infer/tile_runner.hpp"
#include "resample/resize.hpp"
#include "tiles/limits.hpp"

namespace windrow {

using namespace detail;

namespace {

/// How far floats may stray from 0 to 1 by rounding: a quarter of an 8-bit level.
constexpr double range_slack = 1e-3;

ValueRange range_of(const Image& image) {
    const Array samples = to_array(image);
    const Array least = reduce(samples, Reduction::min);
    const Array greatest = reduce(samples, Reduction::max);
    return {least.read<float>().front(), greatest.read<float>().front()};
}

bool is_below_black(const ValueRange& range) { return range.low < -range_slack; }
bool is_above_white(const ValueRange& range) { return range.high > 1 + range_slack; }

class Upscaling {
public:
    Upscaling(const Image& image, LoadedModel& model, const UpscaleOptions& options)
        : image_(image), model_(model), options_(options) {}

    /// At the model's scale. `whole` is the range of a picture of which the image is a part.
    Image run(const std::optional<ValueRange>& whole = {}) {
        choose_runtime();
        // If there is no room for the result, smaller tiles will not help.
        const int scale = model_.geometry().scale;
        (void)empty_image(image_.device(), image_.width() * scale, image_.height() * scale,
                          image_.channels(), image_.dtype());
        return image_.dtype() == DType::f32 ? run_on_floats(whole) : run_until_it_works({});
    }

    void note(std::string text) {
        if (std::ranges::find(report_.notes, text) == report_.notes.end()) {
            report_.notes.push_back(std::move(text));
        }
    }
    [[nodiscard]] const UpscaleReport& report() const { return report_; }

private:
    /// Only its result tells whether a model clips, and that of a part does not.
    Image run_on_floats(const std::optional<ValueRange>& whole) {
        const ValueRange own = range_of(image_);
        require(std::isfinite(own.high - own.low), "upscale: the image holds NaN or infinity");
        const ValueRange range = whole.value_or(own);
        if (!is_below_black(range) && !is_above_white(range)) {
            return run_until_it_works({});
        }
        const std::string samples = concat("samples run from ", range.low, " to ", range.high);
        if (image_.has_alpha()) {
            note("any alpha outside 0 to 1 was clipped");
        }
        if (!whole && model_.input_type() != DType::u8 && model_.output_type() != DType::u8) {
            Image result = run_until_it_works({});
            const ValueRange kept = range_of(result);
            if ((!is_below_black(range) || is_below_black(kept)) &&
                (!is_above_white(range) || is_above_white(kept))) {
                note(concat(samples, ", and the result's from ", kept.low, " to ", kept.high,
                            "; most models know only 0 to 1"));
                return result;
            }
        }
        note(concat(samples, ", which the model ", whole ? "might" : "would",
                    " clip, so it got them scaled into 0 to 1, and its result was scaled back"));
        return run_until_it_works({std::min(range.low, 0.0), std::max(range.high, 1.0)});
    }

    void choose_runtime() {
        const Device device = image_.device();
        const Precision wanted = model_.options().precision;
        if (!model_.options().provider.empty()) {
            use_host_runtime("a provider is named");
        } else if (!model_.unsupported().empty()) {
            fall_back("Windrow lacks " + model_.unsupported());
        } else if (!device.is_gpu()) {
            use_host_runtime("it is to run on the CPU");
        } else if (wanted == Precision::f16 && !device.info().f16) {
            target_ = {device, network::Precision::f32};
            note("this GPU has no f16, so the model ran in f32");
        } else {
            const bool half = wanted == Precision::f16 ||
                              (wanted == Precision::automatic && network::f16_is_faster(device) &&
                               !model_.gpu_history().overflows_f16());
            target_ = {device, half ? network::Precision::f16 : network::Precision::f32};
        }
    }

    void use_host_runtime(const std::string& reason) {
        model_.require_session(reason);
        target_.reset();
        most_pixels_.reset();
        if (model_.options().precision == Precision::f16 && model_.input_type() != DType::f16) {
            note("ONNX Runtime keeps to the types in the model's file, so it did not run in f16");
        }
    }

    void fall_back(const std::string& reason) {
        note("ONNX Runtime ran the model, because " + reason);
        use_host_runtime(reason);
    }

    [[nodiscard]] bool tile_is_automatic() const { return options_.tile == automatic_tile; }

    [[nodiscard]] std::int64_t most_pixels() const {
        if (most_pixels_) {
            return *most_pixels_;
        }
        if (!target_ || !tile_is_automatic()) {
            return most_pixels_on_host(model_.geometry());
        }
        const std::optional<std::int64_t> known = model_.gpu_history().most_pixels(*target_);
        return known ? *known : most_pixels_on_gpu(model_.geometry(), model_.network(), *target_);
    }

    [[nodiscard]] Tiling tiling_within(std::int64_t pixels) const {
        return choose_tiling(image_.width(), image_.height(), model_.geometry(), options_, pixels);
    }

    Image run_until_it_works(ValueRange brightness) {
        while (true) {
            std::optional<Tiling> tiling;
            try {
                const std::int64_t pixels = most_pixels();
                tiling = tiling_within(pixels);
                const Enlarged result =
                    enlarge(image_, model_, {target_, *tiling, brightness}, options_);
                if (target_ && tile_is_automatic()) {
                    model_.gpu_history().set_most_pixels(*target_, pixels);
                }
                describe(*tiling, result.model_seconds);
                return result.image;
            } catch (const HalfOverflow&) {
                leave_f16();
            } catch (const Error& error) {
                if (!(tiling && try_smaller_tiles(error, *tiling)) && !try_host_runtime(error)) {
                    throw;
                }
            }
        }
    }

    void leave_f16() {
        if (model_.options().precision == Precision::f16) {
            fail(ErrorCode::model, model_.name(),
                 ": its values overflow f16, or are NaN; use the precision f32");
        }
        model_.gpu_history().set_overflows_f16();
        target_ = {image_.device(), network::Precision::f32};
        note("the model's values overflow f16, so it ran in f32");
    }

    bool try_smaller_tiles(const Error& error, const Tiling& failed) {
        const bool out_of_memory = error.code() == ErrorCode::out_of_memory;
        if (!tile_is_automatic() || (!out_of_memory && error.code() != ErrorCode::limit_exceeded)) {
            return false;
        }
        const std::int64_t pixels = failed.batch_pixels() / 2;
        if (tiling_within(pixels).batch_pixels() >= failed.batch_pixels()) {
            return false;
        }
        most_pixels_ = pixels;
        image_.device().release_memory();
        ran_out_of_memory_ |= out_of_memory;
        return true;
    }

    /// For what shows only once a plan is made: something that the GPU lacks, or a limit of its.
    bool try_host_runtime(const Error& error) {
        const bool is_beyond_gpu =
            error.code() == ErrorCode::unsupported || error.code() == ErrorCode::limit_exceeded;
        if (!target_ || !is_beyond_gpu || !model_.has_host_runtime()) {
            return false;
        }
        fall_back(concat("this GPU cannot: ", error.what()));
        return true;
    }

    void describe(const Tiling& tiling, double model_seconds) {
        const bool half = target_ ? target_->precision == network::Precision::f16
                                  : model_.input_type() == DType::f16;
        report_.runtime = target_ ? ModelRuntime::windrow : ModelRuntime::onnxruntime;
        report_.precision = half ? Precision::f16 : Precision::f32;
        report_.tiles = tiling.grid.count();
        report_.tile_width = tiling.grid.tile_width();
        report_.tile_height = tiling.grid.tile_height();
        report_.model_seconds += model_seconds;
        const std::string tiles =
            concat(", so tiles are ", report_.tile_width, "x", report_.tile_height);
        if (ran_out_of_memory_) {
            note("memory ran out" + tiles);
        }
        const TensorSize& fixed = model_.geometry().fixed;
        for (const std::int64_t side : {fixed.width, fixed.height}) {
            if (side > 0 && !tile_is_automatic() && options_.tile.value_or(side) != side) {
                note("the model fixes its input" + tiles);
            }
        }
    }

    const Image& image_;
    LoadedModel& model_;
    const UpscaleOptions& options_;
    std::optional<GpuTarget> target_;
    std::optional<std::int64_t> most_pixels_;  ///< Once larger tiles have failed.
    bool ran_out_of_memory_ = false;
    UpscaleReport report_;
};

/// In doubles, which no scale overflows.
Extent checked_extent(std::string_view what, std::int64_t width, std::int64_t height, double scale,
                      const UpscaleOptions& options, std::int64_t longest) {
    const double wide = std::max(std::round(static_cast<double>(width) * scale), 1.0);
    const double high = std::max(std::round(static_cast<double>(height) * scale), 1.0);
    if (options.max_pixels && wide * high > static_cast<double>(*options.max_pixels)) {
        fail(ErrorCode::limit_exceeded, "upscale: at a scale of ", scale, ", ", what, " would be ",
             std::setprecision(10), wide, "x", high, ", past the limit of ", *options.max_pixels,
             " pixels");
    }
    if (std::max(wide, high) > static_cast<double>(longest)) {
        fail(ErrorCode::limit_exceeded, "upscale: a side of ", what, " must be at most ", longest,
             ", got ", std::max(width, height), " at a scale of ", scale);
    }
    return {static_cast<std::int64_t>(wide), static_cast<std::int64_t>(high)};
}

}  // namespace

Extent detail::upscaled_extent(std::int64_t width, std::int64_t height, const Model& model,
                               const UpscaleOptions& options) {
    const ModelGeometry& geometry = LoadedModel::of(model).geometry();
    const double scale = options.scale.value_or(geometry.scale);
    require(std::isfinite(scale) && scale > 0, "upscale: scale must be above 0, got ", scale);
    require(options.max_pixels.value_or(1) >= 1, "upscale: max_pixels must be at least 1, got ",
            options.max_pixels.value_or(1));
    (void)choose_tiling(width, height, geometry, options, most_pixels_on_host(geometry));
    const std::int64_t longest = scale == geometry.scale ? max_tile_extent : max_resize_side;
    const Extent result = checked_extent("the result", width, height, scale, options, longest);
    checked_extent("the model's result, before it is resized,", width, height, geometry.scale,
                   options, longest);
    return result;
}

// A thumbnail would be done sooner on the CPU. But a model's results differ a little between the
// two, and should not depend on the picture's size or its place in a folder.
Workload detail::upscale_workload(const Model& model) {
    const LoadedModel& loaded = LoadedModel::of(model);
    const bool suits_gpu = loaded.options().provider.empty() && loaded.unsupported().empty();
    return {.cpu_seconds = suits_gpu ? std::numeric_limits<double>::infinity() : 0};
}

Image detail::upscale_part(const Image& part, const Model& model, const UpscaleOptions& options,
                           const ValueRange& samples) {
    Upscaling upscaling(part, LoadedModel::of(model), options);
    Image result = upscaling.run(samples);
    if (options.report != nullptr) {
        *options.report = upscaling.report();
    }
    return result;
}

Image upscale(const Image& image, const Model& model, const UpscaleOptions& options) {
    require(static_cast<bool>(image), "upscale: there is no image");
    require_picture("upscale", image);
    const Extent size = upscaled_extent(image.width(), image.height(), model, options);
    LoadedModel& loaded = LoadedModel::of(model);
    Upscaling upscaling(image, loaded, options);
    Image result = upscaling.run();
    if (size.width > result.width() || size.height > result.height()) {
        upscaling.note(concat("the model enlarges ", loaded.geometry().scale,
                              " times, and the rest is interpolated"));
    }
    if (size.width != result.width() || size.height != result.height()) {
        result = resize(result, size.width, size.height, {ResizeMethod::lanczos});
    }
    if (options.report != nullptr) {
        *options.report = upscaling.report();
    }
    return result;
}

}  // namespace windrow
