#include <windrow/superpixels.hpp>
#include <windrow/trace.hpp>

#include "core/fail.hpp"
#include "core/pictures.hpp"
#include "trace/art.hpp"
#include "trace/centerline.hpp"
#include "trace/enlargement.hpp"
#include "trace/min_area.hpp"
#include "trace/outlines.hpp"
#include "trace/palette.hpp"
#include "trace/physical_size.hpp"
#include "trace/pixels.hpp"
#include "trace/shading.hpp"
#include "trace/specks.hpp"
#include "trace/stacking.hpp"
#include "trace/subject.hpp"
#include "trace/survey.hpp"
#include "trace/threshold.hpp"
#include "trace/wide_samples.hpp"

namespace windrow::detail::tracing {
namespace {

constexpr int most_colors = 256;
/// Chains and their sides are numbered in 32 bits, and there can be four sides a pixel.
constexpr std::int64_t most_pixels = std::int64_t{1} << 29;

// At the default detail.
constexpr double art_tolerance = 0.075;
constexpr double photo_tolerance = 0.3;
constexpr double photo_cell_size = 3;
constexpr double small_photo_pixels = 300000;

void check(const Image& image, const TraceOptions& options) {
    require(static_cast<bool>(image), "trace: needs an image, got an empty handle");
    detail::require_picture("trace", image);
    require(options.preset >= TracePreset::automatic && options.preset <= TracePreset::photo,
            "trace: preset must be one of TracePreset, got ", static_cast<int>(options.preset));
    require(options.colors >= 0 && options.colors <= most_colors,
            "trace: colors must be from 1 to ", most_colors, ", or 0 for any number, got ",
            options.colors);
    require(options.palette.size() <= most_colors, "trace: palette must have at most ", most_colors,
            " colours, got ", options.palette.size());
    require(options.colors == 0 || options.palette.empty(),
            "trace: give colors or palette, not both");
    require(options.detail >= 0 && options.detail <= 1, "trace: detail must be from 0 to 1, got ",
            options.detail);
    require(options.min_area >= 0 && std::isfinite(options.min_area),
            "trace: min_area must be 0 or more pixels, got ", options.min_area);
    require(options.threshold >= 0 && options.threshold <= 255,
            "trace: threshold must be at most 255, or 0 for none, got ", options.threshold);
    require(options.threshold == 0 || options.preset == TracePreset::automatic ||
                options.preset == TracePreset::line,
            "trace: threshold is for the line preset");
    require(!options.centerline ||
                (options.preset != TracePreset::pixel && options.preset != TracePreset::photo),
            "trace: centerline is for the line and art presets");
    if (image.width() * image.height() > most_pixels) {
        fail(ErrorCode::limit_exceeded, "trace: an image must have at most ", most_pixels,
             " pixels, got ", image.width(), "x", image.height());
    }
}

Painting paint_photo(const Image& rgba, const Scene& scene) {
    // A large photo is seen smaller, so its shapes may be larger.
    const double scale = std::sqrt(
        std::max(1.0, static_cast<double>(scene.pixels.values.size()) / small_photo_pixels));
    const double price = photo_region_price * square(scene.coarseness) * std::pow(scale, 1.25);
    const Superpixels parts = superpixels(
        rgba, {.size = photo_cell_size * std::sqrt(scale), .compactness = 5, .iterations = 2});
    Painting painting{Labels::filled(scene.pixels.width, scene.pixels.height, none), {}};
    // Label 0, of the transparent pixels, is a cell like any other.
    shade_cells(scene, read_words(parts.labels), parts.count.read<std::uint32_t>()[0] + 1, price,
                painting);
    remove_slivers(scene, painting);
    // The second takes the crumbs that the first leaves when it shares a speck out.
    remove_specks(scene, price / 2, painting);
    remove_specks(scene, price / 2, painting);
    return painting;
}

/// Also settles the preset.
Painting paint(const Image& rgba, Scene& scene, const TraceOptions& options, TracePreset& preset) {
    if (options.threshold > 0) {
        preset = TracePreset::line;
        return paint_by_threshold(scene, options.threshold);
    }
    // Whoever asks for strokes or one ink has a drawing, even if it was photographed.
    if (preset == TracePreset::automatic && (options.centerline || has_one_ink(options))) {
        if (is_pixel_art(scene.pixels)) {
            preset = options.centerline ? TracePreset::art : TracePreset::pixel;
        } else if (is_photo(scene.pixels)) {
            preset = TracePreset::line;
        }
    }
    const bool automatic = preset == TracePreset::automatic;
    if (preset == TracePreset::pixel || (automatic && is_pixel_art(scene.pixels))) {
        preset = TracePreset::pixel;
        return paint_exactly(scene.pixels);
    }
    if (preset != TracePreset::photo) {
        if (auto painting = paint_drawing(rgba, scene, preset)) {
            return std::move(*painting);
        }
    }
    preset = TracePreset::photo;
    return paint_photo(rgba, scene);
}

/// A small picture is traced to be enlarged, which shows every error.
double art_tolerance_for(const Scene& scene) {
    const int side = std::max(scene.pixels.width, scene.pixels.height);
    return art_tolerance * std::clamp(std::sqrt(side / 500.0), 0.65, 1.0) * scene.coarseness *
           scene.softness;
}

/// Line art has two tones, one of which may be transparency.
TraceOptions with_tones_of(TracePreset preset, const Painting& painting, TraceOptions options) {
    if (preset == TracePreset::line && options.colors == 0 && options.palette.empty()) {
        const bool clear =
            std::ranges::any_of(painting.paints, [](const Paint& p) { return p.color.a == 0; });
        options.colors = clear ? 1 : 2;
    }
    return options;
}

PlanarMap outline(const Scene& scene, const Painting& painting, Coloring coloring,
                  TracePreset preset) {
    Labels labels = painting.labels;
    for (std::uint32_t& label : labels.values) {
        label = coloring.fill_of_paint[label];
    }
    PlanarMap map{
        find_faces(labels), {}, {}, std::move(coloring.fills), preset == TracePreset::pixel};
    map.borders = find_borders(labels, map.faces);
    const double tolerance = preset == TracePreset::photo
                                 ? photo_tolerance * std::sqrt(scene.coarseness)
                                 : art_tolerance_for(scene);
    map.curves = map.square ? square_chains(map.borders)
                            : fit_chains(scene, painting, map.borders, tolerance);
    return map;
}

}  // namespace
}  // namespace windrow::detail::tracing

namespace windrow {

Drawing trace(const Image& image, const TraceOptions& options) {
    using namespace detail::tracing;
    check(image, options);
    Drawing drawing{image.width(), image.height(), options.preset, {}};
    drawing.cutout = options.cutout;
    set_physical_size(drawing, options);
    const Image rgba = to_rgba8(with_samples_in_range(image, options.range, drawing.notes));
    Scene scene{image.device(), read_words(to_array(rgba))};
    // From four times the default tolerances to a quarter of them.
    scene.coarseness = static_cast<float>(std::exp2(2 - (4 * options.detail)));
    scene.gradients = options.gradients && options.colors == 0 && options.palette.empty() &&
                      options.preset != TracePreset::line && !options.centerline;
    scene.centerline = options.centerline;

    Painting painting = paint(rgba, scene, options, drawing.preset);
    const auto choose = [&](const Painting& subject, const TraceOptions& inks) {
        return choose_fills(subject, with_tones_of(drawing.preset, subject, inks));
    };
    Coloring coloring = color_subject(scene, painting, options, choose, drawing.notes);
    enforce_min_area(coloring, options.min_area / square(scene.scale()), painting);
    const auto map_of = [&](const Painting& shapes, Coloring fills) {
        return outline(scene, shapes, std::move(fills), drawing.preset);
    };
    if (options.centerline) {
        drawing.paths = centerline_paths(scene, std::move(painting), std::move(coloring), map_of,
                                         drawing.notes);
    } else {
        const PlanarMap map = map_of(painting, std::move(coloring));
        drawing.paths = options.cutout ? cutout_paths(map) : stacked_paths(scene.device, map);
    }
    if (scene.enlargement) {
        enlarge_paths(*scene.enlargement, drawing);
    }
    return drawing;
}

}  // namespace windrow
