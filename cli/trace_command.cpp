#include <windrow/trace.hpp>

#include "core/fail.hpp"
#include "flag_values.hpp"
#include "io/extensions.hpp"
#include "job.hpp"
#include "jobs/costs.hpp"
#include "range_flag.hpp"

namespace windrow::cli {
namespace {

std::vector<std::pair<std::string, TracePreset>> presets() {
    return {{"auto", TracePreset::automatic},
            {"art", TracePreset::art},
            {"line", TracePreset::line},
            {"pixel", TracePreset::pixel},
            {"photo", TracePreset::photo}};
}

std::vector<Rgba> parse_palette(std::string_view text) {
    std::vector<Rgba> palette;
    for (const std::string_view color : split_list(text)) {
        const auto [r, g, b, a] = parse_color("--palette", color);
        palette.push_back({r, g, b, a});
    }
    return palette;
}

/// Programs that know no size write 1, 72 or 96. Paper needs a size anyway, but an SVG from such a
/// file stays in pixels.
bool gives_size(Resolution resolution, const std::string& format) {
    const auto is = [&](double dpi) {
        return std::abs(resolution.x - dpi) < 0.5 && std::abs(resolution.y - dpi) < 0.5;
    };
    return std::min(resolution.x, resolution.y) > 1 && (format != ".svg" || !(is(72) || is(96)));
}

bool is_translucent(const Path& path) {
    return path.fill.color.a < 255 ||
           std::ranges::any_of(
               path.fill.stops, [](const GradientStop& stop) { return stop.color.a < 255; });
}

/// What the format cannot hold, or has to assume.
void add_format_notes(const std::string& format, const Drawing& drawing, Item& item) {
    if (format != ".svg" && drawing.width_mm == 0) {
        item.notes.emplace_back(
            "the file states no size, so 96 pixels make an inch; --width or --dpi sets one");
    }
    if ((format == ".eps" || format == ".dxf") &&
        std::ranges::any_of(drawing.paths, is_translucent)) {
        item.notes.emplace_back(format == ".eps"
                                    ? "EPS has no transparency, so it was mixed with white"
                                    : "DXF has no transparency, so translucent shapes are solid");
    }
    const auto is_shaded = [](const Path& path) { return path.fill.kind != FillKind::solid; };
    if (format == ".dxf" && std::ranges::any_of(drawing.paths, is_shaded)) {
        item.notes.emplace_back("DXF has no gradients, so shaded shapes have their mean colour");
    }
    constexpr double longest_pdf_mm = 5080;
    if (format == ".pdf" && std::max(drawing.width_mm, drawing.height_mm) > longest_pdf_mm) {
        item.notes.emplace_back("the page is over 200 inches long, which some PDF readers cut off");
    }
}

class TraceJob final : public Job {
public:
    [[nodiscard]] JobTraits traits() const override {
        return {
            .outputs = {{"--output", Content::drawing, "The drawing: .svg, .pdf, .eps or .dxf"}},
            .needs_srgb = true,
            .heeds_alpha = true};
    }

    void add_flags(Flags& flags) override {
        flags.add_choice("--preset", options_.preset, presets(), "What kind of picture it is");
        flags.add("--colors", "N", options_.colors, "Use at most this many flat colours: 1 to 256");
        flags.add_custom(
            "--palette", "HEX,...",
            [this](const std::string& text) { options_.palette = parse_palette(text); },
            "Or only these, as in ffffff,d32f2f,00000080");
        flags.exclude("--colors", "--palette");
        flags.add("--detail", "D", options_.detail,
                  "From 0, the fewest curves, to 1, the closest likeness");
        flags.add_switch("--no-gradients", flat_, "Fill with flat colours only");
        flags.add_switch("--cutout", options_.cutout,
                         "Shapes that do not overlap, with a layer for each colour");
        flags.add_switch("--remove-background", options_.remove_background,
                         "Leave out the background, in the holes of letters too");
        flags.add("--min-area", "PX", options_.min_area,
                  "Shapes and holes of fewer pixels join their neighbours");
        flags.add("--threshold", "T", options_.threshold,
                  "Line art whose ink is what is darker: 1 to 255, or a share of white below 1");
        flags.add_switch("--centerline", options_.centerline,
                         "Strokes along the middle of lines, for plotters and engravers");
        flags.add("--width", "LENGTH", options_.width,
                  "The width on paper, as in 100mm or 4in [from the file's resolution]");
        flags.add("--dpi", "N", options_.dpi, "Or this many pixels to the inch");
        flags.exclude("--width", "--dpi");
        add_range_flag(flags, options_.range, "The samples that stand for black and white");
    }

    void prepare(const Flags& flags, const Settings& /*settings*/) override {
        detail::require(!flags.given("--colors") || options_.colors >= 1,
                        "--colors must be at least 1, got ", options_.colors);
        detail::require(!flags.given("--threshold") || options_.threshold > 0,
                        "--threshold must be above 0, got ", options_.threshold);
        detail::require(!flags.given("--dpi") || options_.dpi > 0, "--dpi must be above 0, got ",
                        options_.dpi);
        detail::require(!flags.given("--width") || !options_.width.empty(),
                        "--width must be a length, as in 100mm");
        options_.gradients = !flat_;
        trace(probe_image(), options_);
    }

    [[nodiscard]] Workload workload(std::int64_t pixels) const override {
        return detail::workload_of(detail::trace_cost, pixels);
    }

    [[nodiscard]] std::vector<Save> compute(Item& item, const ImageFile& file,
                                            const Device& device) const override {
        const std::string format = detail::extension_of(item.output());
        Drawing drawing = trace(file.image.to(device), options_for(format, file.resolution));
        if (file.resolution && options_.dpi == 0) {
            // A fax's pixels are not square.
            drawing.height_mm *= file.resolution.x / file.resolution.y;
        }
        item.notes.insert(item.notes.end(), drawing.notes.begin(), drawing.notes.end());
        add_format_notes(format, drawing, item);
        add_facts(drawing, item);
        return {
            [path = item.output(), drawing = std::move(drawing)] { write_drawing(path, drawing); }};
    }

private:
    [[nodiscard]] TraceOptions options_for(const std::string& format, Resolution resolution) const {
        TraceOptions options = options_;
        // A machine follows every outline, hidden or not.
        options.cutout = options.cutout || format == ".dxf";
        if (options.width.empty() && options.dpi == 0 && gives_size(resolution, format)) {
            options.dpi = resolution.x;
        }
        return options;
    }

    static void add_facts(const Drawing& drawing, Item& item) {
        std::int64_t curves = 0;
        for (const Path& path : drawing.paths) {
            for (const Contour& contour : path.contours) {
                curves += std::ssize(contour.curves);
            }
        }
        for (const auto& [name, preset] : presets()) {
            if (preset == drawing.preset) {
                item.facts.emplace_back("preset", name);
            }
        }
        item.facts.emplace_back("paths", std::int64_t{std::ssize(drawing.paths)});
        item.facts.emplace_back("curves", curves);
        if (drawing.width_mm > 0) {
            item.facts.emplace_back("width_mm", drawing.width_mm);
            item.facts.emplace_back("height_mm", drawing.height_mm);
        }
    }

    TraceOptions options_;
    bool flat_ = false;
};

}  // namespace

std::unique_ptr<Job> trace_job() { return std::make_unique<TraceJob>(); }

}  // namespace windrow::cli
