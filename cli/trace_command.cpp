#include <array>
#include <charconv>
#include <windrow/trace.hpp>

#include "core/fail.hpp"
#include "job.hpp"
#include "jobs/costs.hpp"

namespace windrow::cli {
namespace {

/// 8-bit RGB up, and RGBA and labels down.
constexpr std::int64_t transfer_bytes_per_pixel = 11;

std::vector<std::pair<std::string, TracePreset>> presets() {
    return {{"auto", TracePreset::automatic},
            {"art", TracePreset::art},
            {"line", TracePreset::line},
            {"pixel", TracePreset::pixel},
            {"photo", TracePreset::photo}};
}

/// As in CSS, with or without the "#".
Rgba parse_color(std::string_view text) {
    const std::string_view digits = text.substr(text.starts_with('#') ? 1 : 0);
    const std::size_t each = digits.size() > 4 ? 2 : 1;
    std::array<std::uint8_t, 4> levels{0, 0, 0, 255};
    bool valid = digits.size() == 3 * each || digits.size() == 4 * each;
    for (std::size_t i = 0; valid && i * each < digits.size(); ++i) {
        const char* const first = digits.data() + (i * each);
        valid = std::from_chars(first, first + each, levels[i], 16).ptr == first + each;
        levels[i] *= each == 1 ? 0x11 : 1;
    }
    detail::require(valid, "--palette must be colours such as ff8800 or ff880080, got \"", text,
                    "\"");
    return {levels[0], levels[1], levels[2], levels[3]};
}

std::vector<Rgba> parse_palette(std::string_view text) {
    std::vector<Rgba> palette;
    for (std::size_t begin = 0; begin <= text.size();) {
        const std::size_t end = std::min(text.find(',', begin), text.size());
        palette.push_back(parse_color(text.substr(begin, end - begin)));
        begin = end + 1;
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
        return detail::workload_of(pixels, detail::trace_ns, transfer_bytes_per_pixel);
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
