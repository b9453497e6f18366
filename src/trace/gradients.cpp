// A gradient's geometry gives each pixel an offset, and its colour is a broken line in that offset,
// which least squares finds at once. The geometry starts from the directions in which the colour
// changes, and is then refined by a compass search.

#include "trace/gradients.hpp"

#include <limits>
#include <numeric>

namespace windrow::detail::tracing {
namespace {

constexpr std::size_t most_samples = 768;
constexpr int most_stops = 25;
constexpr int samples_per_stop = 12;
constexpr int pixels_per_stop = 4;
/// Stops reach this far past the area, for the edge pixels that join it later.
constexpr double margin = 1.5;

struct Spot {
    Point at;
    Color color;
};

struct Candidate {
    Paint paint;
    double error = std::numeric_limits<double>::infinity();  ///< Mean squared.
};

/// Evenly spaced stops for offsets from 0 to 1, and their mean squared error.
double fit_stops(std::span<const Spot> spots, std::span<const float> offsets, int count,
                 std::vector<Paint::Stop>& stops) {
    // Ties each stop loosely to the next, so that one without samples follows its neighbours.
    constexpr float tie = 0.01F;
    std::vector<float> diagonal(count, 2 * tie);
    std::vector<float> beside(count, -tie);
    diagonal.front() = diagonal.back() = tie;
    std::vector<Color> colors(count);
    const auto locate = [&](float offset) {
        const float place = offset * static_cast<float>(count - 1);
        const int stop = std::clamp(static_cast<int>(place), 0, count - 2);
        return std::pair(stop, place - static_cast<float>(stop));
    };
    for (std::size_t i = 0; i < spots.size(); ++i) {
        const auto [stop, share] = locate(offsets[i]);
        diagonal[stop] += (1 - share) * (1 - share);
        diagonal[stop + 1] += share * share;
        beside[stop] += share * (1 - share);
        colors[stop] = colors[stop] + (spots[i].color * (1 - share));
        colors[stop + 1] = colors[stop + 1] + (spots[i].color * share);
    }
    for (int i = 1; i < count; ++i) {
        const float factor = beside[i - 1] / diagonal[i - 1];
        diagonal[i] -= factor * beside[i - 1];
        colors[i] = colors[i] - (colors[i - 1] * factor);
    }
    stops.resize(count);
    for (int i = count - 1; i >= 0; --i) {
        const Color next = i + 1 < count ? stops[i + 1].color * beside[i] : Color{};
        stops[i] = {static_cast<float>(i) / static_cast<float>(count - 1),
                    (colors[i] - next) * (1 / diagonal[i])};
    }
    double squares = 0;
    for (std::size_t i = 0; i < spots.size(); ++i) {
        const auto [stop, share] = locate(offsets[i]);
        squares += squared_distance(spots[i].color,
                                    blend(stops[stop].color, stops[stop + 1].color, share));
    }
    return squares /
           static_cast<double>(spots.size() - std::min<std::size_t>(count, spots.size() - 1));
}

/// `geometry` is the direction of a linear gradient, or the centre of a radial one.
Candidate evaluate(std::span<const Spot> spots, FillKind kind, Point geometry) {
    const bool linear = kind == FillKind::linear;
    const Point direction = unit(geometry);
    std::vector<float> offsets(spots.size());
    for (std::size_t i = 0; i < spots.size(); ++i) {
        offsets[i] = static_cast<float>(linear ? dot(spots[i].at - spots[0].at, direction)
                                               : distance(spots[i].at, geometry));
    }
    const auto [least, greatest] = std::ranges::minmax(offsets);
    const double low = linear ? least - margin : std::max(0.0, least - margin);
    const double high = greatest + margin;
    for (float& offset : offsets) {
        offset = static_cast<float>((offset - low) / (high - low));
    }
    Candidate candidate{{{}, kind, geometry, geometry + Point{high, 0}, {}}};
    Paint& paint = candidate.paint;
    const double room = std::min(static_cast<double>(spots.size()) / samples_per_stop,
                                 1 + ((high - low) / pixels_per_stop));
    candidate.error = fit_stops(
        spots, offsets, static_cast<int>(std::clamp<double>(room, 2, most_stops)), paint.stops);
    if (linear) {
        paint.start = spots[0].at + (direction * low);
        paint.end = spots[0].at + (direction * high);
    } else {
        for (Paint::Stop& stop : paint.stops) {
            stop.offset = static_cast<float>((low + (stop.offset * (high - low))) / high);
        }
    }
    return candidate;
}

Candidate refine(std::span<const Spot> spots, FillKind kind, Point geometry, double step,
                 double finest_step) {
    constexpr int most_rounds = 24;
    Candidate best = evaluate(spots, kind, geometry);
    for (int round = 0; round < most_rounds && step > finest_step; ++round) {
        const Point from = geometry;
        const Point across = right_of(unit(from));
        const std::array ways{across, across * -1, right_of(across), right_of(across) * -1};
        for (const Point way : std::span(ways).first(kind == FillKind::linear ? 2 : 4)) {
            Candidate moved = evaluate(spots, kind, from + (way * step));
            if (moved.error < best.error) {
                best = std::move(moved);
                geometry = from + (way * step);
                break;
            }
        }
        step *= geometry == from ? 0.5 : 1.2;
    }
    return best;
}

/// Drops stops, the least needed first, while the rest stay within `tolerance` of all of them.
void thin_out(std::vector<Paint::Stop>& stops, float tolerance) {
    std::vector<int> kept(stops.size());
    std::iota(kept.begin(), kept.end(), 0);
    while (kept.size() > 2) {
        float least = tolerance;
        std::size_t spare = 0;
        for (std::size_t k = 1; k + 1 < kept.size(); ++k) {
            const int before = kept[k - 1];
            const int after = kept[k + 1];
            float worst = 0;
            for (int i = before + 1; i < after; ++i) {
                const float share =
                    static_cast<float>(i - before) / static_cast<float>(after - before);
                worst = std::max(worst, distance(stops[i].color, blend(stops[before].color,
                                                                       stops[after].color, share)));
            }
            if (worst < least) {
                least = worst;
                spare = k;
            }
        }
        if (spare == 0) {
            break;
        }
        kept.erase(kept.begin() + static_cast<std::ptrdiff_t>(spare));
    }
    for (std::size_t k = 0; k < kept.size(); ++k) {
        stops[k] = stops[kept[k]];
    }
    stops.resize(kept.size());
}

/// First guesses, from the direction in which the colour changes at each spot.
struct Flow {
    Point direction;
    Point centre;
    double spread = 0;  ///< Of the spots about their middle.
};

Flow measure_flow(const Pixels& pixels, std::span<const Spot> spots) {
    Point middle;
    for (const Spot& spot : spots) {
        middle = middle + (spot.at * (1.0 / static_cast<double>(spots.size())));
    }
    std::array<double, 3> tensor{};
    LineMeeting meeting;
    double weight = 0;
    double squares = 0;
    for (const Spot& spot : spots) {
        const Cell at{static_cast<int>(spot.at.x), static_cast<int>(spot.at.y)};
        const auto change = [&](Cell way) {
            Color sum;
            for (int side = -1; side <= 1; ++side) {
                const Cell from = at + (Cell{way.y, way.x} * side);
                sum = sum + unpack(pixels.clamped(from + way)) - unpack(pixels.clamped(from - way));
            }
            return sum;
        };
        const Color dx = change({1, 0});
        const Color dy = change({0, 1});
        tensor = {tensor[0] + dot(dx, dx), tensor[1] + dot(dx, dy), tensor[2] + dot(dy, dy)};
        const double strength = std::sqrt(dot(dx, dx) + dot(dy, dy));
        meeting.add(spot.at, principal_axis(dot(dx, dx), dot(dx, dy), dot(dy, dy)), strength);
        weight += strength;
        squares += square(distance(spot.at, middle));
    }
    return {principal_axis(tensor[0], tensor[1], tensor[2]),
            meeting.solve(middle, 1e-3 * (weight + 1)),
            std::sqrt(squares / static_cast<double>(spots.size()))};
}

/// Whether some small part, which the sample may have missed, is far off.
bool misses_a_feature(const Pixels& pixels, std::span<const Cell> area, const Paint& paint,
                      float tolerance) {
    double excess = 0;
    for (const Cell at : area) {
        excess += std::max(
            0.F, squared_distance(unpack(pixels[at]), paint.at(at)) - (16 * tolerance * tolerance));
    }
    return excess > square(tolerance) * (500 + (0.05 * static_cast<double>(area.size())));
}

}  // namespace

std::optional<Paint> fit_gradient(const Pixels& pixels, std::span<const Cell> area,
                                  float tolerance) {
    // Steps of the golden ratio spread the sample evenly without falling in step with the rows.
    std::vector<Spot> spots(std::min(area.size(), most_samples));
    ColorMean mean;
    for (std::size_t i = 0; i < spots.size(); ++i) {
        const double place = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
        const Cell at =
            area[area.size() == spots.size()
                     ? i
                     : static_cast<std::size_t>(place * static_cast<double>(area.size()))];
        spots[i] = {centre_of(at), unpack(pixels[at])};
        mean.add(spots[i].color);
    }

    const Flow flow = measure_flow(pixels, spots);
    Candidate best = refine(spots, FillKind::linear, flow.direction, 0.15, 0.003);
    constexpr double rounding_error = 0.5;
    if (best.error > rounding_error) {
        Candidate radial = refine(spots, FillKind::radial, flow.centre, flow.spread / 4, 0.2);
        constexpr double radial_must_gain = 1.3;
        if (radial.error * radial_must_gain < best.error) {
            best = std::move(radial);
        }
    }
    if (!(best.error <= square(tolerance))) {
        return {};
    }
    best.paint.color = mean.mean();
    thin_out(best.paint.stops, tolerance * 0.6F);
    if (misses_a_feature(pixels, area, best.paint, tolerance)) {
        return {};
    }
    return best.paint;
}

}  // namespace windrow::detail::tracing
