#include <windrow/components.hpp>
#include <windrow/filters.hpp>
#include <windrow/superpixels.hpp>
#include <windrow/trace.hpp>

#include "core/fail.hpp"
#include "trace/hairlines.hpp"
#include "trace/inks.hpp"
#include "trace/interiors.hpp"
#include "trace/outlines.hpp"
#include "trace/palette.hpp"
#include "trace/pixels.hpp"
#include "trace/shading.hpp"
#include "trace/specks.hpp"
#include "trace/stacking.hpp"
#include "trace/survey.hpp"

namespace windrow::detail::tracing {
namespace {

constexpr int most_colors = 256;
/// Chains and their sides are numbered in 32 bits, and there can be four sides a pixel.
constexpr std::int64_t most_pixels = std::int64_t{1} << 29;

// At the default detail. Prices are in squared levels, summed over pixels and channels.
constexpr double art_tolerance = 0.075;
constexpr double art_speck_price = 1500;
constexpr double photo_tolerance = 0.4;
constexpr double photo_region_price = 8000;
constexpr double photo_cell_size = 3;
constexpr double small_photo_pixels = 300000;

void check(const Image& image, const TraceOptions& options) {
    require(static_cast<bool>(image), "trace: needs an image, got an empty handle");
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
    if (image.width() * image.height() > most_pixels) {
        fail(ErrorCode::limit_exceeded, "trace: an image must have at most ", most_pixels,
             " pixels, got ", image.width(), "x", image.height());
    }
}

/// An array of one word a pixel.
Plane<std::uint32_t> read_plane(const Array& words) {
    const Shape shape = words.shape();
    auto plane =
        Plane<std::uint32_t>::filled(static_cast<int>(shape[1]), static_cast<int>(shape[0]), 0);
    words.read_bytes(std::as_writable_bytes(std::span(plane.values)));
    return plane;
}

double speck_price(const Scene& scene) {
    return (art_speck_price + (150 * square(scene.noise))) * square(scene.coarseness);
}

Painting paint_art(const Image& rgba, const Scene& original) {
    // Clean art may be steeply graded but never bends. Ringing bends, so there only the step
    // counts.
    Calmness calmness{24, 1};
    Image clean = rgba;
    Scene denoised{original.device,   {}, original.noise, original.softness, original.coarseness,
                   original.gradients};
    if (original.noise > 0) {
        clean = bilateral(rgba, {.radius = 2, .sigma_color = 6 + (3.0 * original.noise)});
        denoised.pixels = read_plane(to_array(clean));
        calmness = {static_cast<std::uint32_t>(3 + original.noise), 255};
    }
    const Scene& scene = original.noise > 0 ? denoised : original;

    const Components areas = connected_components(calm_mask(clean, calmness));
    Painting painting =
        paint_interiors(scene, read_plane(areas.labels), areas.count.read<std::uint32_t>()[0]);
    Fringe fringe(scene, painting);
    shade_areas(scene, find_inks(scene, fringe, painting),
                photo_region_price * square(scene.coarseness), painting);
    fringe.label_pixels();
    std::ranges::for_each(painting.paints, settle_opacity);
    remove_slivers(scene, painting);
    // Each makes room for the other.
    for (int round = 0; round < 2; ++round) {
        mend_hairlines(scene, painting);
        remove_specks(scene, speck_price(scene), painting);
    }
    return painting;
}

bool has_two_tones(const Painting& painting) {
    std::vector<bool> used(painting.paints.size());
    for (const std::uint32_t label : painting.labels.values) {
        used[label] = true;
    }
    int tones = 0;
    for (std::size_t paint = 0; paint < used.size(); ++paint) {
        tones += used[paint] ? (painting.paints[paint].solid() ? 1 : 3) : 0;
    }
    return tones == 2;
}

/// Grainy paper and ink, which uneven light may have turned into several paints.
bool is_scan(const Scene& scene, const Painting& painting) {
    if (!has_grain(scene.pixels)) {
        return false;
    }
    const std::vector<Paint> tones = paint_two_tones(scene).paints;
    const float near = 0.2F * distance(tones[0].color, tones[1].color);
    const auto strays = std::ranges::count_if(painting.labels.values, [&](std::uint32_t label) {
        const Color color = painting.paints[label].color;
        return std::min(distance(color, tones[0].color), distance(color, tones[1].color)) > near;
    });
    constexpr int pixels_per_stray = 500;
    return strays * pixels_per_stray < std::ssize(painting.labels.values);
}

Painting paint_line_art(const Scene& scene) {
    Painting painting = paint_two_tones(scene);
    Fringe fringe(scene, painting);
    for (FringePixel& pixel : fringe.pixels()) {
        pixel.offer(0, 1);
        pixel.offer(1, 1);
        fringe.explain(pixel);
    }
    fringe.label_pixels();
    remove_specks(scene, speck_price(scene), painting);
    return painting;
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
    shade_cells(scene, read_plane(parts.labels), parts.count.read<std::uint32_t>()[0] + 1, price,
                painting);
    remove_slivers(scene, painting);
    remove_specks(scene, price / 2, painting);
    return painting;
}

/// Also settles the preset.
Painting paint(const Image& rgba, Scene& scene, TracePreset& preset) {
    const bool automatic = preset == TracePreset::automatic;
    if (preset == TracePreset::pixel || (automatic && is_pixel_art(scene.pixels))) {
        preset = TracePreset::pixel;
        return paint_exactly(scene.pixels);
    }
    if (preset == TracePreset::photo || (automatic && is_photo(scene.pixels))) {
        preset = TracePreset::photo;
        return paint_photo(rgba, scene);
    }
    survey_edges(scene);
    Painting painting = paint_art(rgba, scene);
    if (automatic) {
        preset = has_two_tones(painting) || is_scan(scene, painting) ? TracePreset::line
                                                                     : TracePreset::art;
    }
    return preset == TracePreset::line && !has_two_tones(painting) ? paint_line_art(scene)
                                                                   : painting;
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
                                 : art_tolerance * scene.coarseness * scene.softness;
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
    const Image rgba = to_rgba8(image);
    Scene scene{image.device(), read_plane(to_array(rgba))};
    // From four times the default tolerances to a quarter of them.
    scene.coarseness = static_cast<float>(std::exp2(2 - (4 * options.detail)));
    scene.gradients = options.gradients && options.colors == 0 && options.palette.empty();

    Drawing drawing{image.width(), image.height(), options.preset, {}};
    const Painting painting = paint(rgba, scene, drawing.preset);
    const PlanarMap map = outline(scene, painting, choose_fills(painting, options), drawing.preset);
    drawing.paths = options.cutout ? cutout_paths(map) : stacked_paths(scene.device, map);
    return drawing;
}

}  // namespace windrow
