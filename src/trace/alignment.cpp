#include "trace/alignment.hpp"

#include <algorithm>
#include <array>

namespace windrow::detail::tracing {
namespace {

/// A leg's angle or height, and how far that may change.
struct Claim {
    Leg* leg;
    double value;
    double play;
    double weight;
};

/// Gives each run of neighbouring claims whose ranges share a value their mean, within that range.
void reconcile(std::vector<Claim>& claims) {
    std::ranges::stable_sort(claims, {}, &Claim::value);
    for (auto first = claims.begin(); first != claims.end();) {
        double low = first->value - first->play;
        double high = first->value + first->play;
        double sum = 0;
        double weight = 0;
        auto end = first;
        for (; end != claims.end() && end->value - end->play <= high; ++end) {
            low = std::max(low, end->value - end->play);
            high = std::min(high, end->value + end->play);
            sum += end->value * end->weight;
            weight += end->weight;
        }
        for (; first != end; ++first) {
            first->value = std::clamp(sum / weight, low, high);
        }
    }
}

}  // namespace

void align_legs(std::span<Sketch> sketches) {
    constexpr double shortest_parallel = 6;
    std::vector<Claim> angles;
    std::array<std::vector<Claim>, 2> heights;  // Of tops and of bottoms.
    for (Sketch& sketch : sketches) {
        for (Leg& leg : sketch.legs) {
            const double size = distance(sketch.samples[leg.first].at, sketch.samples[leg.last].at);
            const double tolerance = sketch.samples[(leg.first + leg.last) / 2].tolerance;
            if (leg.exact && leg.direction.y == 0) {
                heights[leg.direction.x > 0 ? 0 : 1].push_back(
                    {&leg, leg.origin.y, 0.5 / (size + 2), size + 1});
            } else if (leg.straight() && size >= shortest_parallel &&
                       leg.direction.x * leg.direction.y != 0) {
                const Point down = leg.direction * (leg.direction.y < 0 ? -1 : 1);
                angles.push_back({&leg, portable::atan2(down.y, down.x), 1.2 * tolerance / size,
                                  size * size * size});
            }
        }
    }
    reconcile(angles);
    for (const Claim& claim : angles) {
        claim.leg->direction = rotated({claim.leg->direction.y < 0 ? -1.0 : 1.0, 0}, claim.value);
    }
    for (std::vector<Claim>& claims : heights) {
        reconcile(claims);
        for (const Claim& claim : claims) {
            claim.leg->origin.y = claim.value;
        }
    }
}

}  // namespace windrow::detail::tracing
