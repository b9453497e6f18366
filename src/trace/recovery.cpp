#include "trace/recovery.hpp"

#include <utility>

#include "trace/damage.hpp"
#include "trace/deconvolution.hpp"
#include "trace/enlargement.hpp"
#include "trace/lcd_text.hpp"
#include "trace/pixels.hpp"
#include "trace/survey.hpp"

namespace windrow::detail::tracing {
namespace {

/// Less than these leaves the pixels as good as clean.
constexpr float least_blur = 0.5F;
constexpr float least_grain = 0.8F;
/// measure_blur() misses the faint ends of an edge's slope.
constexpr float unmeasured_blur = 1.03F;
/// What halving the resolution of chroma, and rounding it coarsely, amounts to.
constexpr float jpeg_chroma_blur = 1.1F;
constexpr float jpeg_chroma_weight = 0.3F;

/// For a scene that has been surveyed.
Damage damage_of(const Scene& scene, float grain, float blur) {
    Damage damage;
    damage.blur = blur < least_blur ? 0 : std::min(blur * unmeasured_blur, most_deconvolved_blur);
    damage.chroma_blur = damage.blur;
    damage.grain = grain < least_grain ? 0 : grain;
    damage.ringing = std::max(0.F, scene.noise - damage.grain);
    float blocking = 0;
    if (damage.blur > 0) {
        // The flanks of soft edges bend too.
        damage.ringing = std::min(damage.ringing, measure_ringing(scene.pixels));
        blocking = measure_blocking(scene.pixels);
        damage.ringing = std::max(damage.ringing, 0.7F * blocking);
    }
    if (damage.ringing > 0 && (damage.blur < 0.8F || blocking > 0) &&
        has_soft_chroma(scene.pixels)) {
        damage.chroma_blur =
            std::min(std::hypot(damage.blur, jpeg_chroma_blur), most_deconvolved_blur);
    }
    return damage;
}

}  // namespace

Recovery recover(const Image& rgba, Scene& scene) {
    const bool fringed = remove_lcd_fringes(scene.pixels);
    float grain = measure_grain(scene.pixels);
    float blur = measure_blur(scene.pixels, grain);
    scene.enlargement = find_enlargement(scene.pixels, blur);
    if (scene.enlargement) {
        scene.pixels = shrink(scene.pixels, *scene.enlargement);
        grain = measure_grain(scene.pixels);
        blur = measure_blur(scene.pixels, grain);
    }
    survey_edges(scene);
    Recovery result{fringed || scene.enlargement ? upload_pixels(scene.device, scene.pixels) : rgba,
                    damage_of(scene, grain, blur)};
    const Damage& damage = result.damage;
    if (!damage.any() || !can_deconvolve(scene.pixels)) {
        scene.chroma_weight = scene.noise > 0 ? jpeg_chroma_weight : 1;
        return result;
    }

    result.rgba = deconvolve(result.rgba, damage);
    result.seen = std::exchange(scene.pixels, read_words(to_array(result.rgba)));
    scene.restored = true;
    scene.chroma_weight = damage.chroma_blur > damage.blur ? jpeg_chroma_weight : 1;
    scene.rounding = 0.3F + (0.2F * damage.blur);
    // What is left of the damage. Blur in a large picture may hide the steps of a smaller one.
    scene.noise = 2 + damage.blur + (0.2F * damage.grain) + (0.85F * damage.ringing);
    constexpr float small_side = 300;
    const auto side = static_cast<float>(std::max(scene.pixels.width, scene.pixels.height));
    scene.softness = std::max(1.F, std::min(side / small_side, 3 * damage.blur));
    // A slight enlargement is not undone, and leaves the steps of its small pixels in the edges.
    if (!scene.enlargement && measure_resampling(result.seen) > least_blur) {
        scene.softness = std::max(scene.softness, 1.8F);
    }
    return result;
}

}  // namespace windrow::detail::tracing
