#include "denoise_command.hpp"

#include <windrow/levels.hpp>

#include "core/fail.hpp"
#include "io/write_data.hpp"
#include "jobs/costs.hpp"
#include "range_flag.hpp"
#include "stream.hpp"
#include "streamed_jobs.hpp"

namespace windrow::cli {
namespace {

std::optional<ValueRange> any_unusual_range(const Image& image) {
    try {
        return unusual_range(image);
    } catch (const Error& error) {
        // The filters take pictures that cannot be measured, such as those with NaN.
        if (error.code() != ErrorCode::invalid_argument &&
            error.code() != ErrorCode::limit_exceeded) {
            throw;
        }
    }
    return std::nullopt;
}

void suggest_range(Item& item, DType dtype, const std::optional<ValueRange>& used) {
    if (used) {
        item.notes.push_back(
            detail::concat("--sigma-color takes 0 to ", whole_range(dtype).high,
                           " for black to white, which does not suit these samples; try --range ",
                           used->low, ",", used->high));
    }
}

class DenoiseJob final : public Job {
public:
    [[nodiscard]] JobTraits traits() const override {
        return {.outputs = {{"--output", Content::picture,
                             "The result: .png, .jpg, .tif, .webp, .bmp, .gif, .npy or a video"}},
                .takes_video = true,
                .animates = true,
                .takes_data = true,
                .takes_volumes = true,
                .streams = true};
    }

    void add_flags(Flags& flags) override {
        add_denoise_flags(flags, options_);
        add_range_flag(flags, options_.range,
                       "The samples that --sigma-color takes for black and white "
                       "[the type's, or each band's own]");
    }

    void prepare(const Flags& /*flags*/, const Settings& settings) override {
        denoise(probe_image(), options_);
        settings_ = settings;
    }

    [[nodiscard]] Workload workload(std::int64_t pixels) const override {
        return detail::workload_of(detail::denoise_cost(options_), pixels);
    }

    [[nodiscard]] std::vector<Builtin> builtins() const override { return {Builtin::denoise}; }

    [[nodiscard]] std::vector<Save> compute(Item& item, const ImageFile& file,
                                            const Device& device) const override {
        detail::check_samples_fit(item.output(), detail::any_raster_of(file.image));
        if (!options_.range && options_.radius > 0 && file.image.is_picture()) {
            suggest_range(item, file.image.dtype(), any_unusual_range(file.image));
        }
        const Image result = denoise(file.image.to(device), options_).to(file.image.device());
        return {save_image(item.output(), result, file, settings_)};
    }

    void stream(const Stream& stream) const override {
        suggest_range(stream.item, stream.source.format.dtype, stream_denoised(stream, options_));
    }

    [[nodiscard]] FrameFilter frame_filter(Item& /*item*/) const override {
        return [this](const Image& frame) { return std::vector{denoise(frame, options_)}; };
    }

private:
    DenoiseOptions options_;
    Settings settings_;
};

}  // namespace

void add_denoise_flags(Flags& flags, DenoiseOptions& options) {
    flags.add("--median", "N", options.median, "The median's window: 3, 5, or 0 for none");
    flags.add("--radius", "R", options.radius,
              "The bilateral filter's radius: 1 to 7, or 0 for none");
    flags.add("--sigma-space", "S", options.sigma_space, "How far it reaches, in pixels");
    flags.add("--sigma-color", "C", options.sigma_color,
              "How large a difference it smooths, in 8-bit levels");
}

std::unique_ptr<Job> denoise_job() { return std::make_unique<DenoiseJob>(); }

}  // namespace windrow::cli
