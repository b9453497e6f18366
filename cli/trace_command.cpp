#include <windrow/trace.hpp>

#include "core/fail.hpp"
#include "flag_values.hpp"
#include "job.hpp"
#include "jobs/costs.hpp"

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

class TraceJob final : public Job {
public:
    [[nodiscard]] JobTraits traits() const override {
        return {.outputs = {{"--output", Content::drawing, "The drawing: .svg"}},
                .needs_srgb = true};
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
                         "Shapes that do not overlap, one path a colour");
    }

    void prepare(const Flags& flags, const Settings& /*settings*/) override {
        detail::require(!flags.given("--colors") || options_.colors >= 1,
                        "--colors must be at least 1, got ", options_.colors);
        options_.gradients = !flat_;
        trace(probe_image(), options_);
    }

    [[nodiscard]] Workload workload(std::int64_t pixels) const override {
        return detail::workload_of(detail::trace_cost, pixels);
    }

    [[nodiscard]] std::vector<Save> compute(Item& item, const ImageFile& file,
                                            const Device& device) const override {
        const Drawing drawing = trace(file.image.to(device), options_);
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
        return {save_text(item.output(), to_svg(drawing))};
    }

private:
    TraceOptions options_;
    bool flat_ = false;
};

}  // namespace

std::unique_ptr<Job> trace_job() { return std::make_unique<TraceJob>(); }

}  // namespace windrow::cli
