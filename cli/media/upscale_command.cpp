#include <windrow/model.hpp>

#include "console.hpp"
#include "core/fail.hpp"
#include "infer/session.hpp"
#include "infer/upscale.hpp"
#include "media.hpp"
#include "tile_flags.hpp"

namespace windrow::cli {
namespace {

class UpscaleJob final : public Job {
public:
    [[nodiscard]] JobTraits traits() const override {
        return {.outputs = {{"--output", Content::picture,
                             "The result: .png, .jpg, .tif, .webp, .bmp, .gif, .npy or a video"}},
                .takes_video = true,
                .serial = true,  // The model has all the cores already.
                .animates = true};
    }

    void add_flags(Flags& flags) override {
        flags.add("--model", "FILE", path_, "An ONNX model from image to image");
        flags.require("--model");
        add_grid_flags(flags, grid_);
        flags.add_choice("--blend", options_.blend,
                         {{"trim", Blend::trim}, {"gaussian", Blend::gaussian}},
                         "How overlapping tiles are joined");
        add_padding_flag(flags, options_.padding);
        flags.add("--batch-size", "N", options_.batch_size, "Tiles in one run of the model");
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
                  "What runs the model:" + providers);
        flags.add("--provider-options", "KEY=VALUE,...", model_options_.provider_options,
                  "Passed on to the provider");
    }

    void prepare(const Flags& flags, const Settings& settings) override {
        settings_ = settings;
        model_options_.threads = settings.run.cpu.threads;
        model_options_.multiple = grid_.multiple;
        if (flags.given("--range")) {
            model_options_.range = range_;
        }
        if (flags.given("--tile")) {
            options_.tile = grid_.tile;
        }
        if (flags.given("--overlap")) {
            options_.overlap = grid_.overlap;
        }
        model_ = std::make_unique<Model>(path_, model_options_);
        detail::plan_upscale(1, 1, model_->info(), options_);
    }

    [[nodiscard]] std::vector<std::filesystem::path> other_inputs(
        const Item& /*item*/) const override {
        return {path_};
    }

    void check(const Item& item, std::int64_t width, std::int64_t height) const override {
        const int scale = model_->info().scale;
        Job::check(item, width * scale, height * scale);
    }

    /// The model takes host memory, so a GPU would only add transfers.
    [[nodiscard]] Workload workload(std::int64_t /*pixels*/) const override { return {}; }

    [[nodiscard]] std::vector<Save> compute(Item& item, const ImageFile& file,
                                            const Device& device) const override {
        const ModelInfo info = model_->info();
        const GridOptions grid =
            detail::plan_upscale(file.image.width(), file.image.height(), info, options_);
        if (options_.tile && ((info.width > 0 && info.width != *options_.tile) ||
                              (info.height > 0 && info.height != *options_.tile))) {
            item.notes.push_back(detail::concat("the model fixes its input, so tiles are ",
                                                grid.tile, "x", grid.tile_height));
        }

        UpscaleOptions options = options_;
        options.progress = item.progress;
        const Stopwatch clock;
        const double in_model_before = detail::Session::of(*model_).run_seconds();
        const Image result =
            upscale(file.image.to(device), *model_, options).to(file.image.device());
        item.facts = {
            {"tiles", TileGrid(file.image.width(), file.image.height(), grid).count()},
            {"upscale_seconds", clock.seconds()},
            {"model_seconds", detail::Session::of(*model_).run_seconds() - in_model_before}};
        return {save_image(item.output(), result, file, settings_)};
    }

    [[nodiscard]] FrameFilter frame_filter(Item& /*item*/) const override {
        return
            [this](const Image& frame) { return std::vector{upscale(frame, *model_, options_)}; };
    }

private:
    std::string path_;
    GridOptions grid_;
    double range_ = 1;
    ModelOptions model_options_;
    UpscaleOptions options_;
    Settings settings_;
    std::unique_ptr<Model> model_;
};

}  // namespace

std::unique_ptr<Job> upscale_job() { return std::make_unique<UpscaleJob>(); }

}  // namespace windrow::cli
