#include "trace/art.hpp"

#include <windrow/components.hpp>
#include <windrow/filters.hpp>

#include "trace/faded_strokes.hpp"
#include "trace/hairlines.hpp"
#include "trace/inks.hpp"
#include "trace/interiors.hpp"
#include "trace/line_art.hpp"
#include "trace/pencil.hpp"
#include "trace/pixels.hpp"
#include "trace/recovery.hpp"
#include "trace/shading.hpp"
#include "trace/snakes.hpp"
#include "trace/specks.hpp"
#include "trace/survey.hpp"
#include "trace/weeding.hpp"

namespace windrow::detail::tracing {
namespace {

/// In a larger clean picture, thin strokes and tight corners are too rare to repay fit_edges().
constexpr std::size_t most_refined_pixels = 1 << 17;

/// In squared levels, summed over pixels and channels.
double speck_price(const Scene& scene) {
    return (1500 + (150 * square(scene.noise))) * square(scene.coarseness);
}

Calmness calmness_of(const Scene& scene) {
    if (scene.restored) {
        return scene.chroma_weight < 1 ? Calmness{14, 9} : Calmness{16, 2};
    }
    // Clean art may be steeply graded but never bends. Ringing bends, so there only the step
    // counts.
    return scene.noise > 0 ? Calmness{static_cast<std::uint32_t>(3 + scene.noise), 255}
                           : Calmness{24, 1};
}

Painting paint_art(const Image& rgba, const Scene& original) {
    Image clean = rgba;
    std::optional<Scene> denoised;
    if (original.noise > 0 && !original.restored) {
        clean = bilateral(rgba, {.radius = 2, .sigma_color = 6 + (3.0 * original.noise)});
        denoised = original;
        denoised->pixels = read_words(to_array(clean));
    }
    const Scene& scene = denoised ? *denoised : original;

    const Components areas = connected_components(calm_mask(clean, calmness_of(scene)));
    Painting painting =
        paint_interiors(scene, read_words(areas.labels), areas.count.read<std::uint32_t>()[0]);
    Fringe fringe(scene, painting);
    shade_areas(scene, find_inks(scene, fringe, painting),
                photo_region_price * square(scene.coarseness), painting);
    fringe.label_pixels();
    std::ranges::for_each(painting.paints, settle_opacity);
    if (scene.restored) {
        weed_paints(scene, painting);
    }
    // Slivers and hairlines lie between two other paints.
    const bool three_paints = painting.paints.size() > 2;
    if (three_paints) {
        remove_slivers(scene, painting);
    }
    // A speck that has gone may have hidden a gap, or left crumbs.
    for (int round = 0; round < 2; ++round) {
        if (three_paints) {
            mend_hairlines(scene, painting);
        }
        if (!remove_specks(scene, speck_price(scene), painting)) {
            break;
        }
    }
    if (three_paints && scene.chroma_weight < 1) {
        mend_faded_strokes(painting);
    }
    return painting;
}

}  // namespace

std::optional<Painting> paint_drawing(const Image& rgba, Scene& scene, TracePreset& preset) {
    const bool automatic = preset == TracePreset::automatic;
    if (preset != TracePreset::art) {
        if (auto strokes = paint_pencil(scene)) {
            preset = TracePreset::line;
            remove_specks(scene, speck_price(scene), *strokes);
            return strokes;
        }
    }
    // Noise and blur look like texture, so a picture of few colours gets a second look without
    // them.
    const bool textured = automatic && is_photo(scene.pixels);
    if (textured && !has_main_colors(scene.pixels)) {
        return {};
    }
    const Scene original = textured ? scene : Scene{scene.device};
    const Recovery recovery = recover(rgba, scene);
    if (textured && is_photo(scene.pixels)) {
        scene = original;
        return {};
    }

    Painting painting = paint_art(recovery.rgba, scene);
    const bool grainy = has_grain(scene.restored ? recovery.seen : scene.pixels);
    const bool two_tones = has_two_tones(painting);
    if (automatic) {
        preset = two_tones || (grainy && recovery.damage.grain > 0 && is_scan(scene, painting))
                     ? TracePreset::line
                     : TracePreset::art;
    }
    if (preset == TracePreset::line && grainy && !two_tones) {
        painting = paint_scan(scene);
        remove_specks(scene, speck_price(scene), painting);
    } else if (scene.restored) {
        fit_edges(scene, recovery.seen, recovery.damage, painting);
    } else if (!recovery.damage.any() && !scene.centerline &&
               scene.pixels.values.size() <= most_refined_pixels) {
        scene.exact_pixels = true;
        fit_edges(scene, scene.pixels, {}, painting);
    }
    return painting;
}

}  // namespace windrow::detail::tracing
