#include "trace/weeding.hpp"

#include <numeric>

#include "core/interrupt.hpp"
#include "trace/fringe.hpp"

namespace windrow::detail::tracing {
namespace {

constexpr std::size_t most_witnesses = 64;
/// Only this many of the largest flat paints stand in for others.
constexpr std::size_t most_heirs = 12;
constexpr std::size_t least_area_of_own_hue = 32;

/// Whether it is flat or evenly graded, with no edge within a pixel.
bool is_plain(const Scene& scene, Cell at) {
    const auto color = [&](Cell way) {
        return scene.comparable(unpack(scene.pixels.clamped(at + way)));
    };
    const Color centre = color({});
    return std::ranges::all_of(
        std::array<Cell, 4>{{{1, 0}, {0, 1}, {1, 1}, {1, -1}}}, [&](Cell way) {
            const Color before = color(way * -1);
            const Color after = color(way);
            const float step =
                std::max(squared_distance(before, centre), squared_distance(after, centre));
            return step < square(24) ||
                   (step < square(56) && squared_distance(before + after, centre * 2) < square(20));
        });
}

struct Witness {
    Cell at;
    bool plain = false;
};

/// A paint's case for staying.
struct Evidence {
    std::size_t area = 0;
    std::vector<Witness> witnesses;
    double plain_area = 0;
};

std::vector<Evidence> gather_evidence(const Scene& scene, const Painting& painting) {
    const Labels& labels = painting.labels;
    std::vector<Evidence> all(painting.paints.size());
    labels.for_each_run([&](Cell first, int end) { all[labels[first]].area += end - first.x; });
    std::vector<std::size_t> skipped(all.size());
    labels.for_each_run([&](Cell at, int end) {
        Evidence& evidence = all[labels[at]];
        std::size_t& skip = skipped[labels[at]];
        const std::size_t stride = (evidence.area / most_witnesses) | 1;
        const auto size = static_cast<std::size_t>(end - at.x);
        for (; skip < size; skip += stride) {
            const Cell cell{at.x + static_cast<int>(skip), at.y};
            evidence.witnesses.push_back({cell, is_plain(scene, cell)});
            evidence.plain_area +=
                evidence.witnesses.back().plain ? static_cast<double>(stride) : 0;
        }
        skip -= size;
    });
    return all;
}

class Weeder {
public:
    Weeder(const Scene& scene, Painting& painting)
        : scene_(scene),
          painting_(painting),
          evidence_(gather_evidence(scene, painting)),
          weeded_(evidence_.size()) {}

    void weed() {
        std::vector<std::uint32_t> order(evidence_.size());
        std::iota(order.begin(), order.end(), 0);
        std::erase_if(order, [&](std::uint32_t paint) { return evidence_[paint].area == 0; });
        std::ranges::stable_sort(order, std::greater{}, [&](std::uint32_t paint) {
            return evidence_[paint].plain_area + (0.2 * static_cast<double>(evidence_[paint].area));
        });
        for (const std::uint32_t paint : order) {
            poll_interrupt();
            weeded_[paint] = !heirs_.empty() && !is_needed(paint);
            if (!weeded_[paint] && painting_.paints[paint].solid() && heirs_.size() < most_heirs) {
                heirs_.push_back(paint);
            }
        }
        // A thin stroke's pure ink may have come after a larger area of its mixtures.
        for (std::size_t i = heirs_.size(); i-- > 1;) {
            if (!is_needed(heirs_[i])) {
                weeded_[heirs_[i]] = true;
                heirs_.erase(heirs_.begin() + static_cast<std::ptrdiff_t>(i));
            }
        }
        if (std::ranges::find(weeded_, true) != weeded_.end()) {
            label_again();
        }
    }

private:
    struct Explanation {
        float residual = 1e4;
        std::array<std::uint32_t, 2> paints{none, none};
    };

    [[nodiscard]] Color paint_at(std::uint32_t paint, Cell at) const {
        return scene_.comparable(painting_.paints[paint].at(at));
    }

    /// By one of the heirs, or at an edge by two.
    [[nodiscard]] Explanation explain(Witness witness, std::uint32_t without) const {
        const Color color = scene_.comparable(unpack(scene_.pixels[witness.at]));
        Explanation best;
        float least = best.residual;
        for (std::size_t i = 0; i < heirs_.size(); ++i) {
            for (std::size_t j = witness.plain ? i : 0; j <= i && heirs_[i] != without; ++j) {
                const Color first = paint_at(heirs_[i], witness.at);
                const float residual =
                    unmix(color, first, paint_at(heirs_[j], witness.at)).residual;
                if (heirs_[j] != without && residual < least && may_contain(color, first)) {
                    best = {residual, {heirs_[i], heirs_[j]}};
                    least = residual - 1;
                }
            }
        }
        return best;
    }

    /// Chroma counts for little in a JPEG's single pixels, but the hue of a whole stroke is sure.
    [[nodiscard]] bool has_own_hue(std::uint32_t paint) const {
        constexpr float least_residual = 32;
        const auto color = [&](std::size_t heir) { return painting_.paints[heirs_[heir]].color; };
        for (std::size_t i = 0; i < heirs_.size(); ++i) {
            for (std::size_t j = 0; j <= i; ++j) {
                for (std::size_t k = 0; k <= j; ++k) {
                    if (heirs_[i] != paint && heirs_[j] != paint && heirs_[k] != paint &&
                        unmix(painting_.paints[paint].color, color(i), color(j), color(k))
                                .residual < least_residual) {
                        return false;
                    }
                }
            }
        }
        return true;
    }

    [[nodiscard]] bool is_needed(std::uint32_t paint) const {
        const Evidence& evidence = evidence_[paint];
        const auto area = static_cast<double>(evidence.area);
        const bool solid = painting_.paints[paint].solid();
        if (solid && evidence.area >= least_area_of_own_hue && has_own_hue(paint)) {
            return true;
        }
        // The smaller an area, the farther noise may have moved all of it.
        const double plain_slack =
            scene_.noise * (0.6 + (10 / std::sqrt(evidence.plain_area + 16)));
        const double edge_slack = 6 + (1 * scene_.noise);
        double gain = 0;
        for (const Witness& witness : evidence.witnesses) {
            const Color color = scene_.comparable(unpack(scene_.pixels[witness.at]));
            const Color own = paint_at(paint, witness.at);
            float with = distance(color, own);
            for (std::size_t i = 0; i < heirs_.size() && !witness.plain; ++i) {
                with = std::min(with, unmix(color, own, paint_at(heirs_[i], witness.at)).residual);
            }
            gain += square(explain(witness, paint).residual) - square(with) -
                    square(witness.plain ? plain_slack : edge_slack);
        }
        // A small gradient that is all edge has only been fitted to some antialiasing.
        const double price = solid || 4 * evidence.plain_area > area ? 60 : 2000;
        return gain * area / static_cast<double>(evidence.witnesses.size()) >
               price * square(scene_.noise * scene_.coarseness);
    }

    void label_again() {
        Labels& labels = painting_.labels;
        const Labels before = labels;
        const auto is_weed = [&](Cell at) { return weeded_[before.clamped(at)]; };
        before.for_each_run([&](Cell first, int end) {
            for (Cell at = first; at.x < end && is_weed(first); ++at.x) {
                labels[at] = is_plain(scene_, at) ? explain({at, true}, none).paints[0] : none;
                // Those beside it were read as mixtures with it.
                for (const Cell way : four_ways) {
                    if (!is_weed(at + way) && !is_plain(scene_, at + way)) {
                        labels[at + way] = none;
                    }
                }
            }
        });
        Fringe fringe(scene_, painting_);
        for (FringePixel& pixel : fringe.pixels()) {
            if (!is_weed(pixel.at)) {
                pixel.offer(before[pixel.at], 1);
            }
            fringe.explain(pixel);
            const Explanation best = explain({pixel.at, false}, none);
            if (pixel.count == 0 || best.residual + scene_.same_color() < pixel.mixture.residual) {
                for (const std::uint32_t paint : best.paints) {
                    pixel.offer(paint == none ? before[pixel.at] : paint, 1);
                }
                fringe.explain(pixel);
            }
        }
        fringe.label_pixels();
    }

    const Scene& scene_;
    Painting& painting_;
    std::vector<Evidence> evidence_;
    std::vector<bool> weeded_;
    std::vector<std::uint32_t> heirs_;
};

}  // namespace

void weed_paints(const Scene& scene, Painting& painting) { Weeder(scene, painting).weed(); }

}  // namespace windrow::detail::tracing
