// Such text has its red and its blue a third of a pixel to either side of its green. That moves no
// channel's sum along a row, so the sum across a stroke has the ink's hue, and what departs from
// that hue follows the slope of the coverage.

#include "trace/lcd_text.hpp"

#include <span>

#include "core/interrupt.hpp"
#include "trace/sampling.hpp"

namespace windrow::detail::tracing {
namespace {

/// Where a row leaves its ground and comes back to it. The first and last pixels are that ground.
using Crossing = std::span<std::uint32_t>;

constexpr int longest_crossing = 96;
/// A crossing that is no longer has room for only one ink.
constexpr std::size_t widest_lcd_stem = 7;
constexpr std::size_t most_inks = 64;
/// Cosines between what departs from the hue and what stripes would cause: one that shows them,
/// and one that is enough in a picture that has them.
constexpr float plain_likeness = 0.85F;
constexpr float fair_likeness = 0.5F;

template <class Visit>
void for_each_crossing(Pixels& pixels, int step, const Visit& visit) {
    for (int y = 0; y < pixels.height; y += step) {
        poll_interrupt();
        std::uint32_t* const row = &pixels[{0, y}];
        bool on_ground = false;
        for (int x = 0; x < pixels.width;) {
            const int first = skip_equal(row, x + 1, pixels.width, row[x]);
            const int limit = std::min(pixels.width, first + longest_crossing);
            const bool ground = (on_ground || first - x > 2) && row[x] >> 24 == 255;
            const std::uint32_t* const back =
                ground ? std::find(row + first, row + limit, row[x]) : row + limit;
            on_ground = back != row + limit;
            x = on_ground ? static_cast<int>(back - row) : first;
            if (on_ground) {
                visit(Crossing(row + first - 1, row + x + 1));
            }
        }
    }
}

struct Fringes {
    Color ink;             ///< The sum of the departures from the ground.
    float likeness = 0;    ///< Negative where the stripes run from blue to red.
    bool one_hue = false;  ///< Whether no more departs from that hue than stripes could cause.
};

Fringes measure(Crossing crossing) {
    const auto at = [&](std::size_t i) { return unpack(crossing[i]) - unpack(crossing[0]); };
    Color ink;
    for (std::size_t i = 1; i + 1 < crossing.size(); ++i) {
        ink = ink + at(i);
    }
    const Color hue = ink * (1 / (distance(ink, {}) + 1e-3F));
    const auto off_hue = [&](Color color) { return color - (hue * dot(color, hue)); };
    const Color per_slope = off_hue({-hue.r, 0, hue.b, 0}) * (1.F / 3);
    float seen = 0;
    float expected = 0;
    float shared = 0;
    for (std::size_t i = 1; i + 1 < crossing.size(); ++i) {
        const Color fringe = per_slope * (dot(at(i + 1) - at(i - 1), hue) / 2);
        seen += dot(off_hue(at(i)), off_hue(at(i)));
        expected += dot(fringe, fringe);
        shared += dot(off_hue(at(i)), fringe);
    }
    // Rounding leaves less than this, and two colours side by side far more.
    const bool one_hue = seen < 12 * expected && ink.a == 0;
    const bool strength_fits = one_hue && seen > 4 + (expected / 16);
    return {ink, strength_fits ? shared / std::sqrt(seen * expected) : 0, one_hue};
}

/// 1 for stripes of red, green and blue, -1 for the reverse, and 0 if no text shows any.
float order_of_stripes(Pixels& pixels) {
    std::array<int, 2> votes{};
    for_each_crossing(pixels, row_step(pixels), [&](Crossing crossing) {
        const float likeness = measure(crossing).likeness;
        votes[likeness > 0 ? 0 : 1] += std::abs(likeness) > plain_likeness ? 1 : 0;
    });
    const auto [fewer, more] = std::ranges::minmax(votes);
    if (more < 16 + (8 * fewer)) {
        return 0;
    }
    return votes[0] > votes[1] ? 1 : -1;
}

}  // namespace

bool remove_lcd_fringes(Pixels& pixels) {
    const float order = order_of_stripes(pixels);
    if (order == 0) {
        return false;
    }
    // Gamma tints single strokes a little, so those of one ink share their sum.
    std::vector<Color> inks;
    std::vector<std::pair<Crossing, std::size_t>> strokes;
    std::vector<std::pair<Crossing, Color>> unsure;
    const auto find_ink = [&](Color sum) {
        const auto known = std::ranges::find_if(inks, [&](Color ink) {
            return dot(ink, sum) > 0.985F * distance(ink, {}) * distance(sum, {});
        });
        return static_cast<std::size_t>(known - inks.begin());
    };
    for_each_crossing(pixels, 1, [&](Crossing crossing) {
        const Fringes fringes = measure(crossing);
        if (fringes.likeness * order < fair_likeness) {
            if (fringes.one_hue || crossing.size() <= widest_lcd_stem) {
                unsure.emplace_back(crossing, fringes.ink);
            }
        } else if (const std::size_t index = find_ink(fringes.ink); index < most_inks) {
            inks.resize(std::max(inks.size(), index + 1));
            inks[index] = inks[index] + fringes.ink;
            strokes.emplace_back(crossing, index);
        }
    });
    // Where strokes crowd, their fringes overlap and look like no stripes.
    for (const auto& [crossing, sum] : unsure) {
        if (const std::size_t index = find_ink(sum); index < inks.size()) {
            strokes.emplace_back(crossing, index);
        }
    }
    for (const auto& [crossing, index] : strokes) {
        const Color ground = unpack(crossing[0]);
        const Color ink = inks[index];
        for (std::uint32_t& pixel : crossing) {
            pixel = pack(ground + (ink * (dot(unpack(pixel) - ground, ink) / dot(ink, ink))));
        }
    }
    return true;
}

}  // namespace windrow::detail::tracing
