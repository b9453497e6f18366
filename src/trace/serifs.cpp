#include "trace/serifs.hpp"

#include <algorithm>
#include <optional>

namespace windrow::detail::tracing {
namespace {

// In pixels.
constexpr double tallest_letter = 40;
constexpr double shortest_serif = 0.4;
constexpr double thickest_serif = 1.7;

/// The samples from the end of one exact leg to the start of the next.
struct Gap {
    std::span<const Sample> samples;
    Leg before;
    Leg after;
};

struct Flank {
    Leg leg;
    bool known = false;     ///< Whether it is the leg at that end of the gap.
    bool anchored = false;  ///< Whether it is that, or meets it at a right angle.
};

/// One side of what ends at the sample `tip`, and points along `outwards`.
std::optional<Flank> flank_of(const Gap& gap, int tip, double outwards, int step) {
    const Leg& stem = step < 0 ? gap.before : gap.after;
    const int limit = step < 0 ? stem.last : stem.first;
    const auto depth = [&](int i) {
        return (gap.samples[tip].at.x - gap.samples[i].at.x) * outwards;
    };
    int near = tip + step;
    while (near != limit && std::abs(near - tip) < 2 && depth(near) < shortest_serif) {
        near += step;
    }
    const Point direction{-outwards * step, 0};
    double level = gap.samples[near].at.y;
    if (stem.direction == direction && std::abs(limit - near) <= 2 &&
        std::abs(stem.origin.y - level) < 0.3) {
        return Flank{stem, true, true};
    }
    if (near == limit || depth(near) < shortest_serif) {
        return {};
    }
    int far = near;
    for (; far + step != limit && depth(far + step) > depth(far) &&
           std::abs(gap.samples[far + step].at.y - level) < 0.2;
         far += step) {
        level += (gap.samples[far + step].at.y - level) / (std::abs(far - near) + 2);
    }
    const bool upright = stem.direction.x == 0 && std::abs(limit - far) <= 3 &&
                         (gap.samples[near].at.x - stem.origin.x) * outwards > 0;
    return Flank{{std::min(near, far),
                  std::max(near, far),
                  {gap.samples[near].at.x, level},
                  direction,
                  0,
                  true},
                 false,
                 upright};
}

void add_serifs_in(Gap gap, std::vector<Leg>& legs) {
    for (int tip = gap.before.last + 1; tip < gap.after.first; ++tip) {
        const double arriving = gap.samples[tip].at.x - gap.samples[tip - 1].at.x;
        const double leaving = gap.samples[tip + 1].at.x - gap.samples[tip].at.x;
        if (arriving * leaving > 0 || arriving == 0) {
            continue;
        }
        const auto first = flank_of(gap, tip, std::copysign(1.0, arriving), -1);
        const auto second = flank_of(gap, tip, std::copysign(1.0, arriving), 1);
        if (!first || !second || !(first->anchored || second->anchored)) {
            continue;
        }
        const double thickness = std::abs(first->leg.origin.y - second->leg.origin.y);
        if (thickness < narrowest_cap || thickness > thickest_serif) {
            continue;
        }
        if (!first->known) {
            legs.push_back(first->leg);
        }
        if (second->known) {
            return;
        }
        legs.push_back(second->leg);
        gap.before = second->leg;
        tip = gap.before.last;
    }
}

}  // namespace

void add_serifs(std::span<const Sample> ring, std::vector<Leg>& stems) {
    const auto [top, bottom] =
        std::ranges::minmax(ring, {}, [](const Sample& s) { return s.at.y; });
    if (bottom.at.y - top.at.y > tallest_letter) {
        return;
    }
    std::vector<Leg> legs;
    for (std::size_t i = 0; i < stems.size(); ++i) {
        Leg after = stems[(i + 1) % stems.size()];
        after.first = i + 1 == stems.size() ? static_cast<int>(ring.size()) - 1 : after.first;
        legs.push_back(stems[i]);
        add_serifs_in({ring, stems[i], after}, legs);
    }
    stems = std::move(legs);
}

}  // namespace windrow::detail::tracing
