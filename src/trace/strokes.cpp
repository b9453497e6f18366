// A line's middle is known exactly where its two sides are parallel. At corners, junctions and ends
// they are not, and the skeleton bends as no pen did. There the line is continued from either side.

#include "trace/strokes.hpp"

#include <functional>
#include <numeric>

#include "trace/contours.hpp"
#include "trace/curves.hpp"

namespace windrow::detail::tracing {
namespace {

/// Of what is known only to the pixel.
constexpr double rough_tolerance = 0.4;
/// Lines that leave a junction go on into each other if they bend and differ less than this.
constexpr double widest_bend = 50 * degree;
constexpr double most_width_ratio = 2.2;

/// What placed a point: two parallel sides, only the skeleton, or the line before and after it.
enum class Source : std::uint8_t { sides, skeleton, guess };

/// A cut across a line, through its middle.
struct Section : Place {
    double width = 0;
    Source source = Source::guess;

    [[nodiscard]] bool exact() const { return source == Source::sides; }
};

using Sections = std::vector<Section>;

Section turned(Section section) {
    section.tangent = section.tangent * -1;
    return section;
}

/// Of at most a few dozen of them, and of the exact ones if there are any.
double median_width(std::span<const Section> sections, std::size_t most = 32) {
    std::array<std::vector<double>, 2> widths;
    for (std::size_t i = 0; i < sections.size(); i += 1 + (sections.size() / most)) {
        widths[sections[i].exact() ? 0 : 1].push_back(sections[i].width);
    }
    std::vector<double>& best = widths[widths[0].empty() ? 1 : 0];
    const auto middle = best.begin() + (std::ssize(best) / 2);
    std::ranges::nth_element(best, middle);
    return *middle;
}

template <class T>
std::span<const T> around(const std::vector<T>& items, std::size_t index, double reach) {
    const auto steps = static_cast<std::size_t>(reach);
    const std::size_t first = index - std::min(index, steps);
    return std::span(items).subspan(first, std::min(index + steps + 1, items.size()) - first);
}

Section section_at(const Calipers& calipers, const std::vector<Disc>& discs, std::size_t index) {
    const Disc& disc = discs[index];
    const std::span<const Disc> near = around(discs, index, 2 + (disc.radius / 2));
    Section section{{disc.at, unit(near.back().at - near.front().at)}, 2 * disc.radius};
    const double reach = (1.2 * disc.radius) + 1.5;
    // The second cut is square to the sides that the first one found.
    for (int cut = 0; cut < 2; ++cut) {
        const Point across = right_of(section.tangent);
        const auto right = calipers.exit(disc.at, across, reach);
        const auto left = calipers.exit(disc.at, across * -1, reach);
        section.source = Source::skeleton;
        if (!right || !left || right->distance + left->distance <= 0) {
            break;
        }
        section.at = disc.at + (across * ((right->distance - left->distance) / 2));
        section.width = right->distance + left->distance;
        if (dot(left->tangent, right->tangent) > -portable::cos(20 * degree)) {
            break;
        }
        section.tangent = unit(left->tangent - right->tangent);
        section.source = Source::sides;
    }
    return section;
}

Sections measure(const Calipers& calipers, const std::vector<Disc>& discs) {
    Sections sections;
    for (std::size_t i = 0; i < discs.size(); ++i) {
        sections.push_back(section_at(calipers, discs, i));
    }
    // Two lines that are about to part look like one wide one.
    std::vector<bool> trusted;
    for (std::size_t i = 0; i < sections.size(); ++i) {
        const double usual = median_width(around(sections, i, (6 * sections[i].width) + 8));
        trusted.push_back(std::ranges::all_of(around(sections, i, 1), &Section::exact) &&
                          sections[i].width <= (1.2 * usual) + 0.2);
    }
    for (std::size_t i = 0; i < sections.size(); ++i) {
        sections[i].source = trusted[i] ? Source::sides : Source::skeleton;
    }
    return sections;
}

/// Adds points of a curve a pixel apart, but neither of its ends.
void add_points(Point start, const Curve& curve, Sections& line) {
    const int count = static_cast<int>(std::lround(rough_length(start, curve)));
    for (int i = 1; i < count; ++i) {
        line.push_back({place_on(start, curve, 1.0 * i / count), line.back().width});
    }
}

void go_to(Point end, Sections& line) {
    const Section last = line.back();
    add_points(last.at, line_to(end), line);
    line.push_back({{end, unit(end - last.at)}, last.width});
}

/// Goes on from the line's end until just before `next`: round a corner, or else smoothly.
void bridge(const Calipers& calipers, const Section& next, Sections& line) {
    const Section last = line.back();
    const Point chord = next.at - last.at;
    const double turn = angle_between(last.tangent, chord) + angle_between(chord, next.tangent);
    const double sine = cross(last.tangent, next.tangent);
    if (std::abs(turn) > 35 * degree && sine * turn > 0 && cross(chord, next.tangent) * sine > 0 &&
        cross(last.tangent, chord) * sine > 0) {
        const Point crossing = last.at + (last.tangent * (cross(chord, next.tangent) / sine));
        // The pen stayed within the ink.
        const double ahead = distance(last.at, crossing);
        const auto edge = calipers.exit(last.at, last.tangent, std::min(ahead, 16 * last.width));
        if (!edge && ahead < 16 * last.width) {
            go_to(crossing, line);
            add_points(crossing, line_to(next.at), line);
            return;
        }
    }
    const double handle =
        length(chord) / (3 * square(portable::cos(std::min(std::abs(turn), pi) / 4)));
    add_points(last.at,
               {CurveKind::cubic, next.at, last.at + (last.tangent * handle),
                next.at - (next.tangent * handle)},
               line);
}

/// Replaces each stretch that is not exact by a guess, or by nothing at an end. It stays if it is
/// long, or if the guess would miss it.
Sections mended(const Calipers& calipers, std::span<const Section> sections) {
    const double width = median_width(sections);
    const double allowed = (0.4 * width) + 0.45;
    Sections line;
    for (auto next = sections.begin(); next != sections.end();) {
        if (next->exact()) {
            line.push_back(*next++);
            continue;
        }
        const std::span<const Section> rough(
            next, std::find_if(next, sections.end(), std::mem_fn(&Section::exact)));
        next += std::ssize(rough);
        bool guessed = std::ssize(rough) <= (3 * width) + 6 && rough.size() < sections.size();
        const std::size_t known = line.size();
        if (guessed && known > 0 && next != sections.end()) {
            bridge(calipers, *next, line);
            guessed = std::ranges::all_of(rough, [&](const Section& skipped) {
                const auto near = [&](const Section& s) {
                    return distance(s.at, skipped.at) <= allowed;
                };
                return near(*next) || std::ranges::any_of(std::span(line).subspan(known - 1), near);
            });
        } else if (guessed) {
            const Section end = known > 0 ? line.back() : *next;
            guessed = std::ranges::all_of(rough, [&](const Section& skipped) {
                return std::abs(cross(end.tangent, skipped.at - end.at)) <= allowed;
            });
        }
        if (!guessed) {
            line.resize(known);
            line.insert(line.end(), rough.begin(), rough.end());
        }
    }
    return line;
}

/// Where a line that goes straight on from `end` meets one of the `others`, or comes nearest.
Point meeting_with(const Section& end, std::span<const Section> others) {
    const auto aside = [&](const Section& s) { return cross(end.tangent, s.at - end.at); };
    const Section nearest = std::ranges::min(others, {}, [&](const Section& s) {
        const double ahead = dot(end.tangent, s.at - end.at);
        return std::abs(aside(s)) + std::max(-ahead, 0.15 * ahead);
    });
    const double slope = cross(end.tangent, nearest.tangent);
    const double shift = -aside(nearest) * slope / (square(slope) + 1e-3);
    return nearest.at + (nearest.tangent * std::clamp(shift, -1.0, 1.0));
}

/// Ends the line where a round pen would have stopped.
void reach_tip(const Calipers& calipers, Sections& line) {
    const Section last = line.back();
    const double width = median_width(around(line, line.size() - 1, last.width + 2));
    const auto edge = calipers.exit(last.at, last.tangent, (4 * width) + 8);
    const double ahead = edge ? edge->distance - (width / 2) : 0;
    const Point tip = last.at + (last.tangent * ahead);
    while (line.size() > 1 && dot(tip - line.back().at, last.tangent) < 0.3 &&
           distance(tip, line.back().at) <= std::abs(ahead) + 0.3) {
        line.pop_back();
    }
    go_to(tip, line);
}

void reverse(Sections& line) {
    std::ranges::reverse(line);
    std::ranges::transform(line, line.begin(), turned);
}

/// Where a line steps from one width to quite another, or 0.
std::size_t step_in_width(std::span<const Section> line) {
    const auto add_log = [](double sum, const Section& s) { return sum + std::log(s.width); };
    const double total = std::accumulate(line.begin(), line.end(), 0.0, add_log);
    double sum = 0;
    double best = 0;
    std::size_t step = 0;
    for (std::size_t i = 1; i < line.size(); ++i) {
        sum = add_log(sum, line[i - 1]);
        const auto rest = static_cast<double>(line.size() - i);
        const double before = sum / i;
        const double after = (total - sum) / rest;
        const double gain = square(before - after) * i * rest;
        if (gain > best) {
            best = gain;
            const bool both_long =
                std::min<double>(i, rest) > (4 * std::exp(std::max(before, after))) + 12;
            step = both_long && std::abs(before - after) > std::log(1.8) ? i : 0;
        }
    }
    return step;
}

class StrokeFinder {
public:
    StrokeFinder(const Skeleton& skeleton, const Calipers& calipers, double tolerance)
        : skeleton_(skeleton),
          calipers_(calipers),
          tolerance_(tolerance),
          arms_(skeleton.arms_of_nodes()),
          partners_(2 * skeleton.branches.size(), none),
          meetings_(partners_.size()) {}

    std::vector<Stroke> find() {
        for (const Branch& branch : skeleton_.branches) {
            lines_.push_back(middle_of(branch));
        }
        for (std::uint32_t node = 0; node < arms_.size(); ++node) {
            if (arms_[node].size() > 1) {
                pair_arms(arms_[node]);
                place_meetings(node);
            }
        }
        for (const Route& route : find_routes(partners_)) {
            add_strokes(line_along(route), route.ring);
        }
        return std::move(strokes_);
    }

private:
    /// It stops short of its nodes.
    [[nodiscard]] Sections middle_of(const Branch& branch) const {
        Sections sections = measure(calipers_, branch.discs);
        if (branch.nodes[0] == branch.nodes[1] && arms_[branch.nodes[0]].size() == 2) {
            // A ring starts where it is known well, and not on a corner.
            const auto known = std::ranges::search_n(sections, 3, true, {}, &Section::exact);
            std::ranges::rotate(sections, known.begin() + (known.empty() ? 0 : 1));
        }
        const auto in_junction = [&](int end, const Disc& disc) {
            return arms_[branch.nodes[end]].size() > 2 ? std::llround(disc.radius + 0.5) : 0;
        };
        const auto first = in_junction(0, branch.discs.front());
        const auto count = std::ssize(sections) - first - in_junction(1, branch.discs.back());
        const bool between_junctions = first > 0 && first + count < std::ssize(sections);
        const bool is_loop = branch.nodes[0] == branch.nodes[1];
        Section middle = sections[sections.size() / 2];
        if (count > (between_junctions && !is_loop ? middle.width + 3 : 0)) {
            return mended(calipers_, std::span(sections).subspan(first, count));
        }
        // In hatching, junctions are too near each other for the sides to show a direction.
        if (!is_loop) {
            middle.tangent =
                unit(skeleton_.nodes[branch.nodes[1]].at - skeleton_.nodes[branch.nodes[0]].at);
        }
        return {middle};
    }

    [[nodiscard]] std::span<const Section> last_stretch(Arm arm, double length) const {
        const Sections& line = lines_[arm / 2];
        return around(line, arm % 2 == 0 ? 0 : line.size() - 1, length);
    }

    /// Where the arm's line comes nearest to its node, heading there.
    [[nodiscard]] Section arrival(Arm arm) const {
        Section end = last_stretch(arm, 0).front();
        end.width = median_width(last_stretch(arm, (4 * end.width) + 4));
        Point heading;
        for (const Section& section : last_stretch(arm, (end.width / 2) + 2)) {
            heading = heading + section.tangent;
        }
        end.tangent = unit(heading);
        return arm % 2 == 0 ? turned(end) : end;
    }

    void pair_arms(std::span<const Arm> arms) {
        Sections ends;
        std::vector<std::tuple<double, Arm, Arm>> pairs;
        for (const Arm arm : arms) {
            const Section end = arrival(arm);
            for (std::size_t i = 0; i < ends.size(); ++i) {
                const Point chord = unit(ends[i].at - end.at + end.tangent - ends[i].tangent);
                const double bend = std::abs(angle_between(end.tangent, chord)) +
                                    std::abs(angle_between(chord, ends[i].tangent * -1));
                const double contrast =
                    std::abs(std::log((end.width + 0.5) / (ends[i].width + 0.5)));
                if (arms.size() == 2 ||
                    (bend < widest_bend && contrast < std::log(most_width_ratio))) {
                    pairs.emplace_back(bend + (contrast / 4), arm, arms[i]);
                }
            }
            ends.push_back(end);
        }
        std::ranges::sort(pairs);
        for (const auto& [price, first, second] : pairs) {
            if (partners_[first] == none && partners_[second] == none) {
                partners_[first] = second;
                partners_[second] = first;
            }
        }
    }

    /// An arm with no partner ends on a line that passes, or else where all the arms point to.
    void place_meetings(std::uint32_t node) {
        const Disc& centre = skeleton_.nodes[node];
        LineMeeting meeting;
        Sections passing;
        double farthest = 0;
        for (const Arm arm : arms_[node]) {
            const Section end = arrival(arm);
            meeting.add(end.at, end.tangent, 1);
            farthest = std::max(farthest, distance(end.at, centre.at));
            if (partners_[arm] < arm) {
                passing.push_back(end);
                bridge(calipers_, turned(arrival(partners_[arm])), passing);
                for (const Arm side : {arm, partners_[arm]}) {
                    std::ranges::copy(last_stretch(side, (3 * end.width) + 4),
                                      std::back_inserter(passing));
                }
            }
        }
        const Point move = meeting.solve(centre.at, 0.01) - centre.at;
        const Point aim = centre.at + (move * std::min(1.0, farthest / (length(move) + 1e-9)));
        for (const Arm arm : arms_[node]) {
            meetings_[arm] = passing.empty() ? aim : meeting_with(arrival(arm), passing);
        }
    }

    /// Takes the line's end to the node of this arm.
    void finish(Arm arm, Sections& line) const {
        const std::uint32_t node = skeleton_.node_of(arm);
        if (skeleton_.nodes[node].cut) {
            const Section last = line.back();
            const double gap = std::max(0.0, dot(skeleton_.nodes[node].at - last.at, last.tangent));
            go_to(last.at + (last.tangent * (gap + (last.width / 2))), line);
        } else if (arms_[node].size() == 1) {
            line.back().tangent = arrival(arm).tangent;
            reach_tip(calipers_, line);
        } else {
            go_to(meetings_[arm], line);
        }
    }

    [[nodiscard]] Sections line_along(const Route& route) const {
        Sections line;
        for (const Arm arm : route.arms) {
            Sections part = lines_[arm / 2];
            if (arm % 2 == 1) {
                reverse(part);
            }
            line.insert(line.end(), part.begin(), part.end());
            if (const Arm next = partners_[arm ^ 1]; next != none) {
                line.back().tangent = arrival(arm ^ 1).tangent;
                bridge(calipers_, turned(arrival(next)), line);
            }
        }
        if (!route.ring) {
            for (const Arm end : {route.arms.back() ^ 1, route.arms.front()}) {
                finish(end, line);
                reverse(line);
            }
        }
        return line;
    }

    void add_strokes(std::span<const Section> line, bool ring, int splits_left = 6) {
        if (const std::size_t step = ring || splits_left == 0 ? 0 : step_in_width(line); step > 0) {
            add_strokes(line.first(step + 1), false, splits_left - 1);
            add_strokes(line.subspan(step), false, splits_left - 1);
            return;
        }
        Stroke stroke{{line.front().at, {}}, median_width(line, line.size())};
        const double tolerance = tolerance_ * (1 + (stroke.width / 8));
        Sketch sketch;
        for (const Section& section : line) {
            const double step =
                sketch.samples.empty() ? 0 : distance(sketch.samples.back().at, section.at);
            if (sketch.samples.empty() || step > 0.2) {
                stroke.length += step;
                sketch.samples.push_back(
                    {section.at,
                     std::max(tolerance,
                              section.source == Source::skeleton ? rough_tolerance : 0)});
            }
        }
        constexpr std::size_t smallest_ring = 6;
        if (ring && sketch.samples.size() >= smallest_ring) {
            sketch.legs = fit_ring_legs(sketch.samples);
            stroke.contour = join_ring_legs(sketch);
        } else if (sketch.samples.size() > 2) {
            sketch.legs = fit_legs(sketch.samples);
            stroke.contour = join_legs(sketch, line.front().at, line.back().at);
        } else {
            stroke.contour.curves = {line_to(line.back().at)};
        }
        strokes_.push_back(std::move(stroke));
    }

    const Skeleton& skeleton_;
    const Calipers& calipers_;
    double tolerance_;
    std::vector<std::vector<Arm>> arms_;
    std::vector<Sections> lines_;  ///< Of each branch.
    std::vector<Arm> partners_;
    std::vector<Point> meetings_;  ///< Where each arm with no partner ends.
    std::vector<Stroke> strokes_;
};

}  // namespace

std::vector<Stroke> find_strokes(const Skeleton& skeleton, const Calipers& calipers,
                                 double tolerance) {
    return StrokeFinder(skeleton, calipers, tolerance).find();
}

}  // namespace windrow::detail::tracing
