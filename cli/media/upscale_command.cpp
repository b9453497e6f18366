#include <windrow/model.hpp>

#include "console.hpp"
#include "core/images.hpp"
#include "flag_values.hpp"
#include "infer/upscale.hpp"
#include "io/tiff/tags.hpp"
#include "io/write_data.hpp"
#include "media.hpp"
#include "saves.hpp"
#include "stream.hpp"
#include "streamed_upscale.hpp"
#include "tile_flags.hpp"
#include "upscale_bands.hpp"

namespace windrow::cli {
namespace {

/// Keeps an item's notes and facts up to date, over one picture or all the frames of a video.
class ItemUpscaler {
public:
    ItemUpscaler(Item& item, Model model, UpscaleOptions options)
        : item_(item), model_(std::move(model)), options_(std::move(options)) {}

    /// With `samples`, the frame is a part: see upscale_part().
    Image operator()(const Image& frame, const std::optional<ValueRange>& samples = {}) {
        UpscaleReport report;
        options_.report = &report;
        const Stopwatch clock;
        Image result = samples ? detail::upscale_part(frame, model_, options_, *samples)
                               : upscale(frame, model_, options_);
        tiles_ = report.tiles + (samples ? tiles_ : 0);
        seconds_ += clock.seconds();
        model_seconds_ += report.model_seconds;

        set("tiles", tiles_);
        set("tile_width", report.tile_width);
        set("tile_height", report.tile_height);
        set("model_runtime", report.runtime == ModelRuntime::windrow ? "windrow" : "onnxruntime");
        set("precision", report.precision == Precision::f16 ? "f16" : "f32");
        set("upscale_seconds", seconds_);
        set("model_seconds", model_seconds_);
        for (const std::string& note : report.notes) {
            add_note(item_, note);
        }
        return result;
    }

private:
    using Fact = decltype(Item::facts)::value_type;

    void set(const std::string& name, Fact::second_type value) {
        std::erase_if(item_.facts, [&](const Fact& fact) { return fact.first == name; });
        item_.facts.emplace_back(name, std::move(value));
    }

    Item& item_;
    Model model_;
    UpscaleOptions options_;
    std::int64_t tiles_ = 0;
    double seconds_ = 0;
    double model_seconds_ = 0;
};

class UpscaleJob final : public Job {
public:
    [[nodiscard]] JobTraits traits() const override {
        return {.outputs = {{"--output", Content::picture,
                             "The result: .png, .jpg, .tif, .webp, .bmp, .gif, .npy or a video"}},
                .takes_video = true,
                .serial = true,  // One picture fills a GPU, or all the cores.
                .animates = true,
                .takes_data = true,
                .streams = true};
    }

    void add_flags(Flags& flags) override {
        flags.add("--model", "FILE", path_, "An ONNX model from image to image");
        flags.require("--model");
        flags.add_custom(
            "--scale", "S",
            [this](const std::string& text) {
                options_.scale = parse_number<double>("--scale", text);
            },
            "Resize the model's result to this many times the input");
        flags.add_choice(
            "--precision", model_options_.precision,
            {{"auto", Precision::automatic}, {"f32", Precision::f32}, {"f16", Precision::f16}},
            "What a GPU computes in");
        add_tile_flags(flags);
        add_model_flags(flags);
    }

    void prepare(const Flags& flags, const Settings& settings) override {
        settings_ = settings;
        model_options_.threads = settings.run.cpu.threads;
        if (flags.given("--range")) {
            model_options_.range = range_;
        }
        model_ = std::make_unique<Model>(path_, model_options_);
        detail::upscaled_extent(1, 1, *model_, options_);
        options_.max_pixels = settings.read.max_pixels;
    }

    [[nodiscard]] std::vector<std::filesystem::path> other_inputs(
        const Item& /*item*/) const override {
        return {path_};
    }

    void check(const Item& item, std::int64_t width, std::int64_t height) const override {
        const detail::Extent result = detail::upscaled_extent(width, height, *model_, options_);
        Job::check(item, result.width, result.height);
    }

    [[nodiscard]] Workload workload(std::int64_t /*pixels*/) const override {
        return detail::upscale_workload(*model_);
    }

    [[nodiscard]] std::vector<Builtin> builtins() const override { return {Builtin::tiles}; }

    [[nodiscard]] std::vector<Save> compute(Item& item, const ImageFile& file,
                                            const Device& device) const override {
        UpscaleOptions options = options_;
        options.progress = item.progress;
        detail::check_samples_fit(item.output(), detail::any_raster_of(file.image));
        ItemUpscaler upscaler(item, *model_, options);
        const Image result = upscale_bands(
            file.image, file.tags && file.tags->starts_with_rgb, [&](const Image& picture) {
                return upscaler(picture.to(device)).to(picture.device());
            });
        return {save_image(item.output(), result, file, settings_)};
    }

    void stream(const Stream& stream) const override {
        stream_upscaled(stream, *model_, options_, ItemUpscaler(stream.item, *model_, options_));
    }

    [[nodiscard]] double enlargement() const override {
        return std::max<double>(model_->info().scale, options_.scale.value_or(0));
    }

    [[nodiscard]] FrameFilter frame_filter(Item& item) const override {
        return [this,
                upscaler = ItemUpscaler(item, *model_, options_)](const Image& frame) mutable {
            naming_max_pixels([&] {
                return detail::upscaled_extent(frame.width(), frame.height(), *model_, options_);
            });
            return std::vector{upscaler(frame)};
        };
    }

private:
    void add_tile_flags(Flags& flags) {
        flags.add_custom(
            "--tile", "PX",
            [this](const std::string& text) {
                options_.tile =
                    text == "auto" ? automatic_tile : parse_number<std::int64_t>("--tile", text);
                detail::require(text == "auto" || options_.tile > 0,
                                "--tile must be at least 1, got ", text);
            },
            "The whole side of a tile, or auto, the default");
        flags.add_custom(
            "--overlap", "PX",
            [this](const std::string& text) {
                options_.overlap = parse_number<std::int64_t>("--overlap", text);
            },
            "The context on each side, within a tile; usually 16");
        flags.add("--multiple", "N", model_options_.multiple,
                  "Pad a tile's sides to a multiple of this");
        flags.add_choice("--blend", options_.blend,
                         {{"trim", Blend::trim}, {"gaussian", Blend::gaussian}},
                         "How overlapping tiles are joined");
        add_padding_flag(flags, options_.padding);
        flags.add("--batch-size", "N", options_.batch_size, "Tiles in one run of the model");
    }

    void add_model_flags(Flags& flags) {
        add_range_flag(flags, range_, "The model's value of white; 255 if it takes bytes");
        flags.add("--mean", "M,...", model_options_.mean,
                  "Subtracted for the model: one value, or one for each channel");
        flags.add("--deviation", "D,...", model_options_.deviation, "Divided by, after that");
        flags.add_switch("--swap-red-blue", model_options_.swap_red_blue, "The model works in BGR");
        std::string providers;
        for (const std::string& name : model_providers()) {
            providers += " " + name;
        }
        flags.add("--provider", "NAME", model_options_.provider,
                  "Run the model on ONNX Runtime, with one of:" + providers);
        flags.add("--provider-options", "KEY=VALUE,...", model_options_.provider_options,
                  "Passed on to the provider");
    }

    std::string path_;
    double range_ = 1;
    ModelOptions model_options_{.precision = Precision::automatic};
    UpscaleOptions options_{.tile = automatic_tile};
    Settings settings_;
    std::unique_ptr<Model> model_;
};

}  // namespace

std::unique_ptr<Job> upscale_job() { return std::make_unique<UpscaleJob>(); }

}  // namespace windrow::cli
