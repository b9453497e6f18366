#include "trace/stems.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "trace/serifs.hpp"

namespace windrow::detail::tracing {
namespace {

// In pixels.
constexpr double shortest_stem = 1.7;
/// The fit finds longer ones by itself.
constexpr double longest_stem = 28;
/// A narrower end shows no shape of its own.
constexpr double widest_cap = 2.8;

/// An open chain's samples, or a ring's over and over.
struct Course {
    std::span<const Sample> samples;
    bool ring;
    double loosest;

    [[nodiscard]] int size() const { return static_cast<int>(samples.size()); }
    [[nodiscard]] const Sample& operator[](int i) const {
        return samples[ring ? ((i % size()) + size()) % size() : std::clamp(i, 0, size() - 1)];
    }
};

/// The longest run from `first` that keeps within tolerance of one level or upright line.
Leg run_from(const Course& course, int first) {
    const Point step = course[first + 1].at - course[first].at;
    const Point direction = std::abs(step.x) > std::abs(step.y)
                                ? Point{std::copysign(1.0, step.x), 0}
                                : Point{0, std::copysign(1.0, step.y)};
    const int end = course.ring ? first + course.size() - 1 : course.size() - 1;
    double least = cross(direction, course[first].at);
    double most = least;
    Point sum = course[first].at;
    int last = first;
    for (; last + 1 < end; ++last) {
        const Sample& next = course[last + 1];
        least = std::min(least, cross(direction, next.at));
        most = std::max(most, cross(direction, next.at));
        if (next.tolerance >= course.loosest || most - least > 0.12 + (1.5 * next.tolerance) ||
            dot(next.at - course[last].at, direction) <= 0) {
            break;
        }
        sum = sum + next.at;
    }
    // Its ends may have begun to turn.
    const auto miss = [&](int i) {
        return std::abs(cross(direction, course[i].at - (sum * (1.0 / (last - first + 1))))) /
               course[i].tolerance;
    };
    while (last - first > 2 && std::max(miss(first), miss(last)) > 1.5) {
        sum = sum - course[miss(first) > miss(last) ? first++ : last--].at;
    }
    return {first, last, sum * (1.0 / (last - first + 1)), direction, 0, true};
}

double length_of(const Course& course, const Leg& leg) {
    return distance(course[leg.first].at, course[leg.last].at);
}

/// Whether it is neither the crown of a curve nor part of a slanted line.
bool is_stem(const Course& course, const Leg& run) {
    const double size = length_of(course, run);
    if (size < shortest_stem || size > longest_stem) {
        return false;
    }
    enum Ending : std::uint8_t { straight_on, bend, corner };
    const auto ending = [&](int from, int step) {
        Ending found = straight_on;
        for (int away = 1; away <= 3; ++away) {
            const int i = from + (away * step);
            if (!course.ring && (i <= 0 || i >= course.size() - 1)) {
                return bend;
            }
            const Point move = course[i].at - course[i - step].at;
            if (dot(move, run.direction) * step < 0.15 * length(move)) {
                return corner;
            }
            found = std::abs(cross(run.direction, course[i].at - run.origin)) > 0.7 ? bend : found;
        }
        return found;
    };
    const auto [gentler, sharper] =
        std::ranges::minmax({ending(run.first, -1), ending(run.last, 1)});
    double squares = 0;
    for (int i = run.first; i <= run.last; ++i) {
        squares += square(cross(run.direction, course[i].at - run.origin)) * course[i].weight();
    }
    // The crown of a small bowl is as flat as a short stem, but does not end in corners.
    constexpr double plainly_long = 3.5;
    return misfit(squares, run.last - run.first) < 1 && sharper == corner &&
           gentler >= (size > plainly_long ? bend : corner);
}

std::vector<Leg> find_stems(const Course& course) {
    std::vector<Leg> stems;
    const int end = course.ring ? course.size() : course.size() - 2;
    for (int first = course.ring ? 0 : 1; first < end;) {
        Leg run = run_from(course, first);
        // A sample on the corner's rounding cuts a run short.
        if (const Leg later = run_from(course, first + 1);
            later.last > run.last && later.direction == run.direction) {
            run = later;
        }
        if (is_stem(course, run)) {
            stems.push_back(run);
        }
        first = std::max(run.last, first + 1);
    }
    while (course.ring && stems.size() > 1 && stems.back().last - course.size() > stems[0].first) {
        stems.erase(stems.begin());
    }
    return stems;
}

/// The legs between two stems, if they meet in a plain corner or are the sides of a thin stroke.
std::optional<std::vector<Leg>> square_joint(std::span<const Sample> samples, const Leg& before,
                                             const Leg& after, int end) {
    const Point along = before.direction;
    const Point from = samples[before.last].at;
    const Point to = samples[end].at;
    if (dot(along, after.direction) == 0) {
        const Point corner = before.nearest(after.origin);
        const bool plain =
            end - before.last <= 7 &&
            std::ranges::all_of(samples.subspan(before.last, end - before.last + 1),
                                [&](const Sample& s) {
                                    return std::min(distance(s.at, before.nearest(s.at)),
                                                    distance(s.at, after.nearest(s.at))) < 0.42;
                                });
        return plain && distance(from, corner) < 3.6 && distance(to, corner) < 3.6
                   ? std::optional(std::vector<Leg>{})
                   : std::nullopt;
    }
    const Point across = after.nearest(from) - before.nearest(from);
    if (dot(along, after.direction) > 0 || length(across) > widest_cap ||
        length(across) < narrowest_cap || end - before.last > 6) {
        return {};
    }
    // The cap keeps the stroke's area.
    double area = 0;
    double bulge = 0;
    for (int i = before.last; i < end; ++i) {
        area += dot(midpoint(samples[i].at, samples[i + 1].at) - from, along) *
                dot(samples[i + 1].at - samples[i].at, unit(across));
        bulge = std::max(bulge, std::abs(dot(samples[i].at - from - (across * 0.5), unit(across))) -
                                    (length(across) / 2));
    }
    const double reach = area / length(across);
    if (bulge > 0.35 || std::abs(reach) > 2.5) {
        return {};
    }
    return std::vector<Leg>{{before.last, end,
                             before.nearest(from) + (across * 0.5) + (along * reach), unit(across),
                             0, true}};
}

/// Drops each short leg between a stem and a slanted line that is only their corner's rounding.
void sharpen_corners(std::span<const Sample> samples, bool ring, std::vector<Leg>& legs) {
    const std::vector<Leg> all = std::exchange(legs, {});
    for (std::size_t i = 0; i < all.size(); ++i) {
        const Leg& leg = all[i];
        const bool between = i > 0 && (ring || i + 1 < all.size()) && all.size() > 4;
        if (between && !leg.exact && leg.last - leg.first <= 3 && legs.back().last == leg.first) {
            const Leg& before = legs.back();
            const Leg& after = all[(i + 1) % all.size()];
            const Leg& slanted = before.exact ? after : before;
            if (before.exact != after.exact && slanted.straight() &&
                slanted.last - slanted.first >= 3 &&
                std::abs(cross(before.direction, after.direction)) > 0.3 &&
                std::ranges::all_of(samples.subspan(leg.first, leg.last - leg.first + 1),
                                    [&](const Sample& s) {
                                        return std::min(distance(s.at, before.nearest(s.at)),
                                                        distance(s.at, after.nearest(s.at))) < 0.25;
                                    })) {
                continue;
            }
        }
        legs.push_back(leg);
    }
}

}  // namespace

std::vector<Leg> fit_legs_around_stems(std::vector<Sample>& samples, bool ring, double loosest) {
    std::vector<Leg> stems = find_stems({samples, ring, loosest});
    // Between junctions that are close together, a few samples are flat by chance.
    constexpr std::size_t least_open_chain = 24;
    if (stems.empty() || (!ring && samples.size() < least_open_chain) ||
        (ring && fits_one_circle(samples))) {
        return ring ? fit_ring_legs(samples) : fit_legs(samples);
    }
    if (ring) {
        const int start = stems[0].first;
        std::ranges::rotate(samples, samples.begin() + (start % std::ssize(samples)));
        samples.push_back(samples.front());
        for (Leg& stem : stems) {
            stem.first -= start;
            stem.last -= start;
        }
        add_serifs(samples, stems);
    }
    std::vector<Leg> legs;
    const auto fit_between = [&](int first, int last) {
        if (first == last) {
            return;
        }
        for (Leg leg : fit_legs(std::span(samples).subspan(first, last - first + 1))) {
            leg.first += first;
            leg.last += first;
            legs.push_back(leg);
        }
    };
    // A junction's own sample is only a guess, so a stem that comes near one runs on to it.
    const int last = static_cast<int>(samples.size()) - 1;
    if (!ring) {
        stems.front().first = stems.front().first <= 2 ? 0 : stems.front().first;
        stems.back().last = stems.back().last >= last - 2 ? last : stems.back().last;
        fit_between(0, stems.front().first);
    }
    for (std::size_t i = 0; i < stems.size(); ++i) {
        legs.push_back(stems[i]);
        const bool final = i + 1 == stems.size();
        const int end = final ? last : stems[i + 1].first;
        const auto joint = final && !ring
                               ? std::nullopt
                               : square_joint(samples, stems[i], stems[final ? 0 : i + 1], end);
        if (joint) {
            legs.insert(legs.end(), joint->begin(), joint->end());
        } else {
            fit_between(stems[i].last, end);
        }
    }
    if (ring && legs.size() < 3) {
        samples.pop_back();
        return fit_ring_legs(samples);
    }
    sharpen_corners(samples, ring, legs);
    return legs;
}

}  // namespace windrow::detail::tracing
