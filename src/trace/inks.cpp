// One faint pixel may be a little black or much grey. So the choice is made for a whole stroke: of
// the inks that explain its pixels, one that the picture already uses, and else its strongest
// colour.

#include "trace/inks.hpp"

#include <optional>

#include "core/interrupt.hpp"
#include "trace/hairlines.hpp"

namespace windrow::detail::tracing {
namespace {

constexpr int rounds = 4;
constexpr std::size_t most_known_inks = 48;
constexpr std::size_t most_voters = 96;
/// Bounds the work on one pixel. In a dither, every stroke's ink would spread over all the others.
constexpr int most_spreads = 6;

using FringeStroke = std::vector<FringePixel*>;

/// JPEG smears a thin stroke's chroma over its surroundings, but keeps its sum. So the hue shows in
/// the way that the mean colour there departs from the ground.
struct Tint {
    Color ground;
    Color shift;

    [[nodiscard]] bool matches(Color ink) const {
        // Beside a coloured ground, rounding turns the shift towards grey. Beside grey it adds no
        // hue.
        const float least_cosine = chroma_of(ground) < 8 ? 0.992F : 0.975F;
        return dot(ink - ground, shift) >=
               least_cosine * distance(ink, ground) * distance(shift, {});
    }

    /// The colour of this hue that is as light as `seen`.
    [[nodiscard]] Color strengthened(Color seen) const {
        return premultiply(to_rgba(ground + (shift * (luma(seen - ground) / luma(shift)))));
    }
};

class InkFinder {
public:
    InkFinder(const Scene& scene, Fringe& fringe, Painting& painting)
        : scene_(scene),
          fringe_(fringe),
          painting_(painting),
          tolerance_((7 * std::sqrt(scene.coarseness)) + (4 * scene.noise)) {
        for (std::uint32_t paint = 0; paint < painting.paints.size(); ++paint) {
            if (painting.paints[paint].solid() && known_.size() < most_known_inks / 2) {
                known_.push_back(paint);
            }
        }
    }

    /// Connected pixels that their candidates do not explain, those with the strongest colour
    /// first.
    [[nodiscard]] std::vector<FringeStroke> unexplained() const {
        std::vector<std::pair<float, FringeStroke>> found;
        std::vector<bool> seen(fringe_.pixels().size());
        const auto take = [&](FringePixel* pixel) {
            if (pixel == nullptr || pixel->doubt <= tolerance_ ||
                seen[pixel - fringe_.pixels().data()]) {
                return;
            }
            seen[pixel - fringe_.pixels().data()] = true;
            found.back().first = std::max(found.back().first, pixel->mixture.residual);
            found.back().second.push_back(pixel);
        };
        found.emplace_back();
        for (FringePixel& first : fringe_.pixels()) {
            take(&first);
            for (std::size_t next = 0; next < found.back().second.size();) {
                const Cell at = found.back().second[next++]->at;
                for (const Cell way : eight_ways) {
                    take(fringe_.find(at + way));
                }
            }
            if (!found.back().second.empty()) {
                found.emplace_back();
            }
        }
        found.pop_back();
        std::ranges::stable_sort(found, std::greater{},
                                 [](const auto& entry) { return entry.first; });
        std::vector<FringeStroke> strokes;
        strokes.reserve(found.size());
        for (auto& entry : found) {
            strokes.push_back(std::move(entry.second));
        }
        return strokes;
    }

    void ink(const FringeStroke& stroke) {
        const std::uint32_t paint = choose_ink(stroke);
        if (paint == none) {
            return;
        }
        // Its faint rim and its ends were explained without the ink, but may be better with it.
        constexpr float least_share = 0.1F;
        const float least_gain = 0.9F + scene_.noise;
        FringeStroke inked = stroke;
        while (!inked.empty()) {
            poll_interrupt();
            const Cell at = inked.back()->at;
            inked.pop_back();
            for (int i = 0; i < 9; ++i) {
                FringePixel* near = fringe_.find(at + Cell{(i % 3) - 1, (i / 3) - 1});
                if (near != nullptr && !offered(*near, paint) &&
                    may_contain(fringe_.color_of(near->at), painting_.paints[paint].color)) {
                    const float cost = fringe_.explain(*near);
                    const auto part = [&](int index) {
                        return near->count > 0 ? fringe_.paint_at(near->part(index), near->at)
                                               : Color{};
                    };
                    const Color first = part(0);
                    const Color second = part(1);
                    near->offer(paint, 1);
                    const float gain = cost - fringe_.explain(*near);
                    if (near->spreads < most_spreads && near->share_of(paint) > least_share &&
                        (gain > least_gain || is_wide_edge(scene_, near->at, first, second))) {
                        ++near->spreads;
                        near->ink = paint;
                        inked.push_back(near);
                    }
                }
            }
        }
    }

private:
    static bool offered(const FringePixel& pixel, std::uint32_t paint) {
        const auto end = pixel.candidates.begin() + pixel.count;
        const auto slot = std::find(pixel.candidates.begin(), end, paint);
        return slot != end && pixel.distances[slot - pixel.candidates.begin()] == 1;
    }

    struct Vote {
        float gain = 0;      ///< In squared error, beyond the tolerance.
        float coverage = 0;  ///< The most of the ink in any pixel.
    };

    [[nodiscard]] Vote vote(const FringeStroke& voters, Color ink) const {
        Vote total;
        const auto excess = [&](float residual) {
            return static_cast<float>(square(std::max(0.F, residual - (tolerance_ / 3))));
        };
        for (const FringePixel* pixel : voters) {
            const Color color = fringe_.color_of(pixel->at);
            Mixture best{{1, 0, 0}, distance(color, ink)};
            for (int i = 0; i < pixel->count; ++i) {
                const Color first = fringe_.paint_at(pixel->candidates[i], pixel->at);
                for (int j = 0; j <= i; ++j) {
                    const Mixture mixture =
                        i == j ? unmix(color, ink, first)
                               : unmix(color, ink, first,
                                       fringe_.paint_at(pixel->candidates[j], pixel->at));
                    best = mixture.residual < best.residual ? mixture : best;
                }
            }
            total.gain += excess(pixel->doubt) - excess(std::min(best.residual, pixel->doubt));
            total.coverage = std::max(total.coverage, best.shares[0]);
        }
        return total;
    }

    /// A line has full coverage wherever it is two pixels wide, so a wider stroke shows its own
    /// ink.
    [[nodiscard]] bool is_wide(const FringeStroke& stroke, float strongest) const {
        const auto strong = [&](Cell at) {
            const FringePixel* pixel = fringe_.find(at);
            return pixel != nullptr && pixel->mixture.residual > 0.2F * strongest;
        };
        const auto surrounded = std::ranges::count_if(stroke, [&](const FringePixel* pixel) {
            return std::ranges::all_of(four_ways,
                                       [&](Cell way) { return strong(pixel->at + way); });
        });
        return static_cast<std::size_t>(surrounded) * 7 >= stroke.size();
    }

    /// Empty unless the stroke lies on one opaque paint.
    [[nodiscard]] std::optional<Tint> tint_of(const FringeStroke& voters) const {
        ColorMean ground;
        ColorMean around;
        for (const FringePixel* pixel : voters) {
            if (pixel->count == 1 &&
                pixel->candidates[0] == voters[voters.size() / 2]->candidates[0]) {
                ground.add(painting_.paints[pixel->candidates[0]].at(pixel->at));
                for (const Cell way : eight_ways) {
                    around.add(unpack(scene_.pixels.clamped(pixel->at + way)));
                    around.add(unpack(scene_.pixels.clamped(pixel->at + (way * 2))));
                }
            }
        }
        const Color shift = around.mean() - ground.mean();
        if (2 * ground.weight() < static_cast<double>(voters.size()) || ground.mean().a < 255 ||
            std::abs(luma(shift)) < 4) {
            return {};
        }
        return Tint{ground.mean(), shift};
    }

    /// One that has spread to within two pixels.
    [[nodiscard]] std::uint32_t ink_near(Cell at) const {
        for (int i = 0; i < 25; ++i) {
            const FringePixel* pixel = fringe_.find(at + Cell{(i % 5) - 2, (i / 5) - 2});
            if (pixel != nullptr && pixel->ink != none) {
                return pixel->ink;
            }
        }
        return none;
    }

    std::uint32_t choose_ink(const FringeStroke& stroke) {
        const FringePixel* peak = *std::ranges::max_element(
            stroke, {}, [](const FringePixel* pixel) { return pixel->mixture.residual; });
        // JPEG leaves a few pixels of a stroke too dark or too grey, and scatters others beside it.
        constexpr std::size_t largest_flaw = 8;
        if (scene_.chroma_weight < 1 && stroke.size() <= largest_flaw &&
            ink_near(peak->at) != none) {
            return ink_near(peak->at);
        }
        FringeStroke voters;
        for (std::size_t i = 0; i < stroke.size(); i += (stroke.size() / most_voters) + 1) {
            voters.push_back(stroke[i]);
        }
        const std::optional<Tint> tint = scene_.noise > 0 ? tint_of(voters) : std::nullopt;
        const Color own = tint ? tint->strengthened(unpack(scene_.pixels[peak->at]))
                               : unpack(scene_.pixels[peak->at]);
        const float own_gain = vote(voters, scene_.comparable(own)).gain;
        const float least_coverage = is_wide(stroke, peak->mixture.residual) ? 0.85F : 0;

        std::uint32_t best = none;
        float best_score = 0;
        for (const std::uint32_t paint : known_) {
            if (tint && !tint->matches(painting_.paints[paint].color)) {
                continue;
            }
            const auto [gain, coverage] =
                vote(voters, scene_.comparable(painting_.paints[paint].color));
            // Of inks that do equally well, the one nearest to the stroke's own colour.
            const float score = gain * (1 + (0.01F * coverage));
            if (gain >= (scene_.noise > 0 ? 0.7F : 0.97F) * own_gain &&
                coverage >= least_coverage && score > best_score) {
                best = paint;
                best_score = score;
            }
        }
        double worth = 0;
        for (const FringePixel* pixel : stroke) {
            worth += square(std::max(0.F, pixel->mixture.residual - tolerance_));
        }
        if (best != none || (worth < 8 * square(tolerance_) && peak->count > 0)) {
            return best;
        }
        best = painting_.add({own});
        if (known_.size() < most_known_inks) {
            known_.push_back(best);
        }
        return best;
    }

    const Scene& scene_;
    Fringe& fringe_;
    Painting& painting_;
    float tolerance_;  ///< The residual above which a pixel is unexplained.
    std::vector<std::uint32_t> known_;
};

/// Whether most of it touches no interior, as in a texture or a photograph.
bool is_patch(const FringeStroke& stroke, Fringe& fringe) {
    constexpr std::size_t least_size = 64;
    const auto deep = std::ranges::count_if(stroke, [&](const FringePixel* pixel) {
        return std::ranges::all_of(
            eight_ways, [&](Cell way) { return fringe.find(pixel->at + way) != nullptr; });
    });
    return stroke.size() >= least_size && 2 * static_cast<std::size_t>(deep) > stroke.size();
}

/// Whether it changes slowly, as a shadow or a glow does.
bool is_soft(const FringeStroke& stroke, const Fringe& fringe) {
    constexpr float steepest = 36;
    const auto steep = std::ranges::count_if(stroke, [&](const FringePixel* pixel) {
        return std::ranges::any_of(four_ways, [&](Cell way) {
            return distance(fringe.color_of(pixel->at), fringe.color_of(pixel->at + way)) >
                   steepest;
        });
    });
    return 3 * static_cast<std::size_t>(steep) < stroke.size();
}

}  // namespace

std::vector<std::vector<Cell>> find_inks(const Scene& scene, Fringe& fringe, Painting& painting) {
    InkFinder finder(scene, fringe, painting);
    std::vector<std::vector<Cell>> patches;
    for (int round = 0; round < rounds; ++round) {
        for (const FringeStroke& stroke : finder.unexplained()) {
            poll_interrupt();
            // Small text is deep too, but it is sharp, and a few inks explain it.
            if (!is_patch(stroke, fringe) || (round < 2 && !is_soft(stroke, fringe))) {
                finder.ink(stroke);
                continue;
            }
            std::vector<Cell>& patch = patches.emplace_back();
            for (FringePixel* pixel : stroke) {
                patch.push_back(pixel->at);
                pixel->doubt = 0;
            }
        }
    }
    return patches;
}

}  // namespace windrow::detail::tracing
