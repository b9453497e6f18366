#include <algorithm>
#include <cmath>
#include <windrow/bands.hpp>
#include <windrow/levels.hpp>
#include <windrow/regions.hpp>
#include <windrow/superpixels.hpp>

#include "core/fail.hpp"
#include "denoise_command.hpp"
#include "filters/levels.hpp"
#include "io/write_image.hpp"
#include "jobs/costs.hpp"
#include "masks.hpp"
#include "overlay_lines.hpp"
#include "range_flag.hpp"
#include "region_saves.hpp"
#include "stream.hpp"
#include "streamed_jobs.hpp"

namespace windrow::cli {
namespace {

namespace fs = std::filesystem;
using detail::require;

/// From this size, the memory that one step is done with is given back before the next takes its
/// own.
constexpr std::int64_t large_pixels = 4'000'000;

enum class Method { adaptive, slic };

/// What differs from one picture to the next.
struct PictureOptions {
    Array mask;
    std::optional<ValueRange> range;
    bool is_frame = false;
    Superpixels previous;
};

/// An overlay is for the eye. Mean colours keep their units where the format can.
bool keeps_units(const std::string& flag, const fs::path& path, const Image& source,
                 const detail::Levels& levels) {
    const bool fits =
        detail::holds_floats(path) || (source.is_picture() && source.dtype() != DType::f32);
    return fits && (flag == "--mean" || (source.is_picture() && !levels.is_stretched));
}

Image draw(const std::string& flag, const Regions& regions, const Image& image,
           const BoundaryOptions& lines) {
    return flag == "--mean" ? mean_colors(regions, image)
                            : draw_boundaries(regions.labels(), image, lines);
}

class SegmentJob final : public Job {
public:
    [[nodiscard]] JobTraits traits() const override {
        return {.outputs = {{"--output", Content::labels,
                             "The labels: .npy, .png or .tif. For a video, the overlay"},
                            {"--overlay", Content::picture, "The picture with its boundaries"},
                            {"--mean", Content::picture, "The picture in mean colours"},
                            {"--table", Content::table,
                             "Each region's size, place, colour and neighbours: .csv or .json"},
                            {"--polygons", Content::polygons,
                             "Their outlines, with the table's columns: .geojson or .gpkg"}},
                .takes_video = true,
                .takes_data = true,
                .takes_volumes = true,
                .streams = true};
    }

    void add_flags(Flags& flags) override {
        flags.add_choice("--method", method_,
                         {{"adaptive", Method::adaptive}, {"slic", Method::slic}},
                         "adaptive is the more accurate");
        flags.add("--count", "N", adaptive_.count, "About how many superpixels to make");
        flags.add("--size", "PX", adaptive_.size,
                  "Or the side of one, in pixels or a volume's unit");
        flags.exclude("--count", "--size");
        flags.add("--oversample", "N", adaptive_.oversample,
                  "Make N times as many and merge them down: 6 is more accurate, and slower");
        flags.add("--compactness", "M", compactness_,
                  detail::concat("Higher gives squarer shapes [", adaptive_.compactness, ", or ",
                                 slic_.compactness, " for slic]"));
        flags.add("--iterations", "N", iterations_,
                  detail::concat("Rounds of clustering [", adaptive_.iterations, ", or ",
                                 slic_.iterations, " for slic]"));
        flags.add_choice("--color-space", slic_.color_space,
                         {{"lab", ColorSpace::lab}, {"rgb", ColorSpace::rgb}},
                         "Where slic measures colour");
        flags.add("--mask", "FILE", mask_path_,
                  "An image or .npy, or a folder of them. Where it is 0, so is the label");
        add_range_flag(flags, range_, "The samples that stand for black and white [those found]");
        flags.add("--merge", "TOLERANCE", merge_tolerance_,
                  "Merge neighbours whose colours are this close, in 8-bit levels");
        flags.add("--merge-count", "N", merge_.count, "Merge down to this many regions");
        flags.add_choice("--merge-method", merge_method_,
                         {{"variance", MergeMethod::variance}, {"color", MergeMethod::color}},
                         "variance follows objects; --merge implies color");
        add_boundary_flag(flags, boundaries_);
        flags.heading("Denoising first, which each of these switches on");
        flags.add_switch("--denoise", denoises_, "As windrow denoise does");
        add_denoise_flags(flags, denoise_);
    }

    void prepare(const Flags& flags, const Settings& settings) override {
        settings_ = settings;
        read_method_flags(flags);
        read_region_flags(flags);
        denoises_ = denoises_ || flags.given("--median") || flags.given("--radius") ||
                    flags.given("--sigma-space") || flags.given("--sigma-color");
        if (range_) {
            denoise_.range = whole_range(DType::u8);  // It works on levels.
        }

        const Image probe = settings.read.volume ? probe_volume() : probe_image();
        merge(find_superpixels(probe, {.range = range_}), probe);

        masks_ = Masks(mask_path_, settings.run.cpu, settings.read);
    }

    [[nodiscard]] std::vector<fs::path> other_inputs(const Item& item) const override {
        const fs::path mask = Masks::find(mask_path_, item.input);
        return mask.empty() ? std::vector<fs::path>() : std::vector{mask};
    }

    void check(const Item& item, std::int64_t width, std::int64_t height) const override {
        Job::check(item, width, height);
        if (!merges_) {
            const std::int64_t pixels = width * height;
            const double side = std::max(adaptive_.size, 1.0);
            const std::int64_t wanted =
                adaptive_.size > 0 ? std::llround(static_cast<double>(pixels) / side / side)
                                   : std::min(adaptive_.count, pixels);
            detail::check_largest_label(item.output(), wanted);
        }
    }

    [[nodiscard]] Workload workload(std::int64_t pixels) const override {
        const detail::Cost first = denoises_ ? detail::denoise_cost(denoise_) : detail::Cost{};
        const detail::Cost second = detail::oversampled_cost(adaptive_.oversample);
        return detail::workload_of(detail::chained(first, second), pixels);
    }

    [[nodiscard]] int memory_per_pixel() const override { return denoises_ ? 17 : 11; }

    [[nodiscard]] std::vector<Builtin> builtins() const override {
        std::vector needed{method_ == Method::slic ? Builtin::slic : Builtin::superpixels};
        if (denoises_) {
            needed.push_back(Builtin::denoise);
        }
        if (merges_ || measures_regions_ || draws_overlay_ || adaptive_.oversample > 1) {
            needed.push_back(Builtin::regions);
        }
        return needed;
    }

    [[nodiscard]] std::vector<Save> compute(Item& item, const ImageFile& file,
                                            const Device& device) const override {
        const Device host = file.image.device();
        const Array mask = masks_.read(item.input);
        const bool is_picture = file.image.is_picture();
        const bool draws = std::ranges::count(item.outputs, Content::picture, &Output::content) > 0;
        // Bands are merged as they are, and shown by to_rgb().
        const bool needs_levels = denoises_ || (is_picture && (merges_ || draws));
        const detail::Levels levels =
            needs_levels ? detail::levels_of(file.image, {mask, range_}) : detail::Levels{};

        const Image source = file.image.to(device);
        const bool levels_are_source = source.dtype() == DType::u8 && !levels.is_stretched;
        const Image bytes = !levels.image || levels_are_source ? source : levels.image.to(device);
        PictureOptions options{.mask = mask, .range = range_};
        if (denoises_ && range_) {
            options.range = whole_range(DType::u8);
        }
        // As regions, since superpixels hold as much again for a next frame.
        Regions regions = find_superpixels(denoises_ ? bytes : source, options);
        const auto release_scratch = [&] {
            if (regions.labels().size() >= large_pixels && !device.is_gpu()) {
                host.release_memory();
            }
        };
        if (merges_) {
            release_scratch();
            regions = merge(regions, is_picture ? bytes : source);
        }
        // An overlay of bytes is small, or fits where the denoised picture was.
        if (measures_regions_ || (draws && !levels_are_source)) {
            release_scratch();
        }
        item.facts.emplace_back("regions", regions.count());

        Image view = is_picture ? bytes : Image();
        const auto save_picture = [&](const Output& output) {
            const fs::path& path = output.path;
            const BoundaryOptions lines = visible_lines(boundaries_, path, file);
            if (keeps_units(output.flag, path, source, levels)) {
                return save_image(path, draw(output.flag, regions, source, lines).to(host), file,
                                  settings_);
            }
            if (!view) {
                view = to_rgb(mask ? masked(source, mask.to(device)) : source, {.range = range_});
            }
            return save_view(path, draw(output.flag, regions, view, lines).to(host), file,
                             settings_);
        };
        return save_regions(
            item, file, regions, source,
            {Measures::basic, FeatureKind::annotation, settings_.polygon_tolerance, save_picture});
    }

    void stream(const Stream& stream) const override {
        if (merges_) {
            throw detail::large::NeedsWhole("merging takes the whole image");
        }
        stream_superpixels(stream, {adaptive_,
                                    method_ == Method::slic ? std::optional(slic_) : std::nullopt,
                                    denoises_ ? std::optional(denoise_) : std::nullopt,
                                    {masks_.file_for(stream.item.input), range_, boundaries_}});
    }

    [[nodiscard]] FrameFilter frame_filter(Item& item) const override {
        PictureOptions options{.mask = masks_.read(item.input), .is_frame = true};
        return [this, outputs = item.outputs, options](const Image& frame) mutable {
            const bool stretches = range_ && (denoises_ || merges_);
            const Image measured = stretches ? to_levels(frame, {.range = range_}) : frame;
            // One frame says little about the range of a whole clip, which may fade in from black.
            const ValueRange whole = whole_range(measured.dtype());
            options.range = stretches ? whole : range_.value_or(whole);
            if (options.previous.labels && options.previous.labels.device() != frame.device()) {
                options.previous = {};
            }
            options.previous = find_superpixels(measured, options);
            const Regions regions = merge(options.previous, measured, true);
            std::vector<Image> pictures;
            pictures.reserve(outputs.size());
            for (const Output& output : outputs) {
                pictures.push_back(draw(output.flag, regions, frame, boundaries_));
            }
            return pictures;
        };
    }

private:
    void read_method_flags(const Flags& flags) {
        require(!flags.given("--size") || adaptive_.size > 0, "--size must be more than 0, got ",
                adaptive_.size);
        slic_.count = adaptive_.count;
        slic_.size = adaptive_.size;
        if (flags.given("--compactness")) {
            adaptive_.compactness = slic_.compactness = compactness_;
        }
        if (flags.given("--iterations")) {
            adaptive_.iterations = slic_.iterations = iterations_;
        }
        require(method_ == Method::slic || slic_.color_space == ColorSpace::lab,
                "--color-space rgb needs --method slic");
        require(method_ == Method::adaptive || adaptive_.oversample == 1,
                "--oversample needs --method adaptive; with slic, use --merge-count");
    }

    void read_region_flags(const Flags& flags) {
        draws_overlay_ = flags.given("--overlay");
        measures_regions_ =
            flags.given("--mean") || flags.given("--table") || flags.given("--polygons");
        merges_ = flags.given("--merge") || flags.given("--merge-count");
        require(!flags.given("--merge-count") || merge_.count >= 1,
                "--merge-count must be at least 1, got ", merge_.count);
        if (flags.given("--merge")) {
            merge_.tolerance = merge_tolerance_;
        }
        if (flags.given("--merge-method")) {
            require(merges_, "--merge-method needs --merge-count or --merge");
            merge_.method = merge_method_;
        }
    }

    /// One voxel. A size is in the unit of each file's spacing, so any fits this one's.
    [[nodiscard]] Image probe_volume() const {
        const double side = adaptive_.size > 0 ? std::min(adaptive_.size, 1.0) : 1;
        return volume(to_array(probe_image()), {.spacing = {side, side, side}});
    }

    /// The mask is on the host.
    [[nodiscard]] Superpixels find_superpixels(const Image& picture,
                                               const PictureOptions& particular) const {
        Image image = picture;
        if (denoises_) {
            const Array& mask = particular.mask;
            image = denoise(mask ? masked(image, mask.to(image.device())) : image, denoise_);
        }
        const auto on = [&particular](const Device& device, auto options) {
            options.mask = particular.mask ? particular.mask.to(device) : Array();
            options.range = particular.range;
            options.previous = particular.previous;
            return options;
        };
        const Device device = image.device();
        if (method_ == Method::adaptive) {
            return superpixels(image, on(device, adaptive_));
        }
        // The public steps have no warm start, and give the same labels as slic().
        if (settings_.run.mode == Mode::hybrid && device.is_gpu() && !particular.is_frame &&
            image.is_picture() && !image.mask()) {
            const Device host = Device::cpu(settings_.run.cpu);
            return slic_hybrid(image.to(host), device, on(host, slic_));
        }
        return slic(image, on(device, slic_));
    }

    /// A stated range has been applied to a picture, and a frame's own says little about its clip.
    Regions merge(const Regions& parts, const Image& image, bool is_frame = false) const {
        MergeOptions options = merge_;
        if (range_ || is_frame) {
            options.range = image.is_picture() ? whole_range(image.dtype()) : range_;
        }
        return merges_ ? merge_regions(parts, image, options) : parts;
    }

    // As the flags leave them.
    std::string mask_path_;
    double compactness_ = 0;
    int iterations_ = 0;
    double merge_tolerance_ = 0;
    MergeMethod merge_method_ = MergeMethod::variance;

    Settings settings_;
    Method method_ = Method::adaptive;
    SuperpixelsOptions adaptive_;
    SlicOptions slic_;
    std::optional<ValueRange> range_;
    Masks masks_;
    bool denoises_ = false;
    DenoiseOptions denoise_;
    bool merges_ = false;
    bool draws_overlay_ = false;
    bool measures_regions_ = false;
    MergeOptions merge_;
    BoundaryOptions boundaries_;
};

}  // namespace

std::unique_ptr<Job> segment_job() { return std::make_unique<SegmentJob>(); }

}  // namespace windrow::cli
