#include "objects_command.hpp"

#include <windrow/bands.hpp>
#include <windrow/levels.hpp>
#include <windrow/polygons.hpp>

#include "core/fail.hpp"
#include "flag_values.hpp"
#include "io/write_image.hpp"
#include "jobs/costs.hpp"
#include "masks.hpp"
#include "morphology/objects.hpp"
#include "overlay_lines.hpp"
#include "range_flag.hpp"
#include "region_saves.hpp"
#include "stream.hpp"
#include "streamed_jobs.hpp"

namespace windrow::cli {
namespace {

namespace fs = std::filesystem;
using detail::require;

/// For a number whose default follows from others.
template <class T>
void add_optional(Flags& flags, const std::string& name, const std::string& value_name,
                  std::optional<T>& value, const std::string& help) {
    flags.add_custom(
        name, value_name,
        [name, &value](const std::string& text) { value = parse_number<T>(name, text); }, help);
}

class ObjectsJob final : public Job {
public:
    [[nodiscard]] JobTraits traits() const override {
        return {.outputs = {{"--output", Content::labels, "The labels: .npy, .png or .tif"},
                            {"--overlay", Content::picture, "The picture with the outlines"},
                            {"--table", Content::table,
                             "Each object's size, place, brightness and shape: .csv or .json"},
                            {"--polygons", Content::polygons,
                             "Their outlines, with the table's columns: .geojson or .gpkg"}},
                .takes_data = true,
                .takes_volumes = true,
                .streams = true};
    }

    void add_flags(Flags& flags) override {
        flags.add("--diameter", "D", options_.diameter,
                  "Of a typical object, in pixels or a volume's unit [estimated]");
        flags.add_switch("--dark", options_.dark, "The objects are darker than their background");
        flags.add("--mask", "FILE", mask_path_,
                  "An image or .npy, or a folder of them. Where it is 0 there is no object");
        add_range_flag(flags, options_.range, "Clamp the samples to this first [those found]");
        add_boundary_flag(flags, boundaries_);
        flags.heading("The steps, in their order");
        add_optional(flags, "--sigma", "S", options_.sigma, "Of the smoothing [D/20]");
        add_optional(
            flags, "--background", "SIDE", options_.background,
            "Take away what is wider than this, or nothing for 0 [2D, or 0 with --threshold]");
        add_optional(flags, "--threshold", "T", options_.threshold,
                     "The sample beyond which objects lie, or with --background how far beyond "
                     "it [chosen]");
        flags.add_switch("--no-fill", keeps_holes_, "Leave holes open");
        flags.add_switch("--no-split", keeps_clumps_, "Leave objects that touch as one");
        add_optional(flags, "--min-area", "N", options_.min_area,
                     "Drop objects of fewer pixels [those of a diameter of D/3]");
        flags.add("--max-area", "N", options_.max_area, "Drop objects of more pixels");
        flags.add_switch("--drop-border", options_.drop_border,
                         "Drop objects that touch the border");
    }

    void prepare(const Flags& flags, const Settings& settings) override {
        require(!flags.given("--diameter") || options_.diameter > 0,
                "--diameter must be more than 0, got ", options_.diameter);
        options_.fill = !keeps_holes_;
        options_.split = !keeps_clumps_;
        detail::check_options(options_);
        settings_ = settings;
        masks_ = Masks(mask_path_, settings.run.cpu, settings.read);
    }

    [[nodiscard]] std::vector<fs::path> other_inputs(const Item& item) const override {
        const fs::path mask = Masks::find(mask_path_, item.input);
        return mask.empty() ? std::vector<fs::path>() : std::vector{mask};
    }

    [[nodiscard]] Workload workload(std::int64_t pixels) const override {
        // Without a diameter, the job runs about three times.
        const double runs = options_.diameter > 0 ? 1 : 3;
        return detail::workload_of({runs * objects_ns, 4}, pixels);
    }

    [[nodiscard]] std::vector<Save> compute(Item& item, const ImageFile& file,
                                            const Device& device) const override {
        const Device host = file.image.device();
        const Array given = masks_.read(item.input);
        const Array mask = given ? given.to(device) : Array();
        const Image source = file.image.to(device);
        const Image seen = mask ? masked(source, mask) : source;
        const detail::Objects objects = detail::find_objects(seen, options_);
        describe({objects.regions.count(), objects.diameter, objects.threshold, objects.background},
                 item);
        const Regions& regions = objects.regions;

        const auto save_overlay = [&](const Output& output) {
            const Image view = source.is_picture() ? to_levels(source, {mask, options_.range})
                                                   : to_rgb(seen, {.range = options_.range});
            const Image overlay = draw_boundaries(regions.labels(), view,
                                                  visible_lines(boundaries_, output.path, file));
            return save_view(output.path, overlay.to(host), file, settings_);
        };
        return save_regions(
            item, file, regions, source,
            {Measures::all, FeatureKind::detection, settings_.polygon_tolerance, save_overlay});
    }

    void stream(const Stream& stream) const override {
        const fs::path mask = masks_.file_for(stream.item.input);
        describe(stream_objects(stream, options_, {mask, options_.range, boundaries_}),
                 stream.item);
    }

private:
    /// For each pixel, on one core.
    static constexpr double objects_ns = 18;

    void describe(const detail::large::CountedObjects& objects, Item& item) const {
        item.facts.emplace_back("objects", objects.count);
        item.facts.emplace_back("diameter", objects.diameter);
        item.facts.emplace_back("background", objects.background);
        item.facts.emplace_back("threshold", objects.threshold);
        if (objects.count == 0) {
            item.notes.emplace_back(options_.dark
                                        ? "no dark objects stand out"
                                        : "no bright objects stand out; --dark finds dark ones");
        } else if (options_.diameter == 0) {
            item.notes.push_back(detail::concat("the objects were taken to be ", objects.diameter,
                                                " across; give --diameter to change that"));
        }
    }

    // As the flags leave them.
    std::string mask_path_;
    bool keeps_holes_ = false;
    bool keeps_clumps_ = false;

    Settings settings_;
    detail::ObjectOptions options_;
    Masks masks_;
    BoundaryOptions boundaries_;
};

}  // namespace

std::unique_ptr<Job> objects_job() { return std::make_unique<ObjectsJob>(); }

}  // namespace windrow::cli
