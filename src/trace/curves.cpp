// Legs meet at knots. At a corner the knot is where their flanks cross; elsewhere they share a
// tangent. Between corners, dynamic programming then picks the cheapest lines, arcs and cubics.

#include "trace/curves.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <utility>

#include "trace/contours.hpp"
#include "trace/cubic.hpp"
#include "trace/fillets.hpp"

namespace windrow::detail::tracing {
namespace {

/// A smaller break in the tangent does not show.
constexpr double unseen_kink = 2.5 * degree;
/// Breaks between legs: the least that may be a corner, and those that are likely and certain to
/// be one however short the legs are.
constexpr double least_corner = 6 * degree;
constexpr double likely_corner = 35 * degree;
constexpr double certain_corner = 65 * degree;
/// A false corner offends the eye more than a curve that is a little off.
constexpr double corner_price = 1.2;
constexpr double kink_price = 3;
constexpr int most_legs_in_cubic = 8;
/// No longer cubic is tried after one that fits this badly.
constexpr double hopeless_misfit = 8;

/// Least squares for the height of samples over a tangent.
class ParabolaFit {
public:
    explicit ParabolaFit(Place frame) : frame_(frame) {}

    void add(const Sample& sample) {
        const Point offset = sample.at - frame_.at;
        const double height = cross(frame_.tangent, offset);
        double term = sample.weight();
        squares_ += term * height * height;
        for (int power = 0; power < 5; ++power, term *= dot(offset, frame_.tangent)) {
            powers_[power] += term;
            heights_[power] += term * height;
        }
    }

    /// The place on it above the frame's origin, and the weighted squares that it leaves. Empty if
    /// that is far from the frame.
    [[nodiscard]] std::optional<std::pair<Place, double>> solve() const {
        // Eliminating the square term leaves two equations, for the height and the slope.
        const auto reduced = [&](double value, int row, double last) {
            return value - (powers_[row + 2] * last / powers_[4]);
        };
        const Point first{reduced(powers_[0], 0, powers_[2]), reduced(powers_[1], 0, powers_[3])};
        const Point second{first.y, reduced(powers_[2], 1, powers_[3])};
        const Point right{reduced(heights_[0], 0, heights_[2]),
                          reduced(heights_[1], 1, heights_[2])};
        const double height = cross(right, second) / cross(first, second);
        const double slope = cross(first, right) / cross(first, second);
        const bool near = std::abs(height) < 0.5 && std::abs(slope) < 0.4;
        if (!near) {
            return {};
        }
        const Point normal = right_of(frame_.tangent);
        return std::pair(
            Place{frame_.at + (normal * height), unit(frame_.tangent + (normal * slope))},
            squares_ - (square(heights_[2]) / powers_[4]) - dot(right, {height, slope}));
    }

private:
    Place frame_;
    std::array<double, 5> powers_{};
    std::array<double, 5> heights_{};
    double squares_ = 0;
};

class Joiner {
public:
    Joiner(const Sketch& sketch, bool ring)
        : samples_(sketch.samples), legs_(sketch.legs), ring_(ring) {
        square_off_hairlines();
        drop_blurred_tips();
        fit_fillets(samples_, ring_, legs_);
        cap_blunt_ends();
        halve_wide_arcs();
    }

    Contour join(Point start, Point end) {
        if (ring_) {
            add_knots(legs_.back(), 0);
            nodes_.resize(1);
        } else {
            nodes_.push_back({{start, {}, legs_.front().tangent(start)}, 0});
        }
        const int count = static_cast<int>(legs_.size());
        for (int leg = 1; leg < count; ++leg) {
            add_knots(legs_[leg - 1], leg);
        }
        nodes_.push_back(
            {ring_ ? nodes_[0].knot : Knot{end, legs_.back().tangent(end), {}}, count});
        return cheapest_curves();
    }

private:
    /// A knot that the curves may use. Where a corner is in doubt, there are two for one place.
    struct Node {
        Knot knot;
        int leg = 0;  ///< The one that starts here.
        double price = 0;
        bool required = false;  ///< Whether no curve may pass over it.
    };

    struct Choice {
        double price = std::numeric_limits<double>::infinity();
        int from = 0;
        Curve curve;
        double sweep = 0;  ///< Of an arc.
    };

    [[nodiscard]] double extent(const Leg& leg) const {
        const Point middle = samples_[(leg.first + leg.last) / 2].at;
        return distance(samples_[leg.first].at, middle) + distance(middle, samples_[leg.last].at);
    }

    [[nodiscard]] double tolerance(const Leg& leg) const {
        return samples_[(leg.first + leg.last) / 2].tolerance;
    }

    /// How far the leg's tangent at its end may be from that of a smooth curve that it stands
    /// for.
    [[nodiscard]] double play(const Leg& leg) const {
        constexpr double none_to_speak_of = 1e-4;
        return leg.exact ? none_to_speak_of
                         : (leg.straight() ? 14 : 28) * tolerance(leg) / (extent(leg) + 1e-6);
    }

    [[nodiscard]] Point gap_between(const Leg& before, const Leg& after) const {
        return midpoint(samples_[before.last].at, samples_[after.first].at);
    }

    /// Where two flanks cross, if blur could have cut that tip back to where their samples end.
    [[nodiscard]] std::optional<Point> tip(const Leg& before, const Leg& after) const {
        const Point gap = gap_between(before, after);
        Point at = gap;
        for (int round = 0; round < 3; ++round) {
            LineMeeting meeting;
            meeting.add(before.nearest(at), before.tangent(at), 1);
            meeting.add(after.nearest(at), after.tangent(at), 1);
            at = meeting.solve(at, 1e-6);
        }
        const double opening = length(before.tangent(gap) + after.tangent(gap)) / 2;
        const double blur = 0.16 + (0.35 * opening) + std::min(tolerance(before), tolerance(after));
        constexpr double parallel = 0.06;
        const double reach =
            opening < parallel ? 0 : std::min({blur / opening, 3.0, extent(before), extent(after)});
        // These legs end short of their corners.
        const bool cap =
            before.first == before.last || after.first == after.last || before.exact || after.exact;
        if (distance(at, gap) > std::max(reach, cap ? 2 : 0.6 + (1.2 * square(opening))) ||
            distance(before.nearest(at), after.nearest(at)) > 0.05) {
            return {};
        }
        return at;
    }

    /// The end of a hairline is too small to show a shape, so one short line does for its legs.
    void square_off_hairlines() {
        constexpr double widest = 1.3;
        constexpr double shortest_side = 8;
        constexpr double longest_end = 4;
        const std::size_t count = legs_.size();
        std::vector<bool> dropped(count);
        for (std::size_t i = 0; i < count; ++i) {
            const Leg before = legs_[i];
            if (extent(before) < shortest_side) {
                continue;
            }
            const Point from = before.nearest(samples_[before.last].at);
            const Point along = before.tangent(from);
            const auto reach = [&](int sample) { return dot(samples_[sample].at - from, along); };
            int tip = before.last;
            double end = 0;
            std::size_t next = i + 1;
            for (; (ring_ || next + 1 < count) && extent(legs_[next % count]) < shortest_side &&
                   end < longest_end;
                 ++next) {
                const Leg& leg = legs_[next % count];
                end += extent(leg);
                for (int sample = leg.first; sample <= leg.last; ++sample) {
                    tip = reach(sample) > reach(tip) ? sample : tip;
                }
            }
            const Leg& after = legs_[next % count];
            const Point across = after.nearest(from) - from;
            if (next > i + 1 && !legs_[(i + 1) % count].exact && end < longest_end &&
                extent(after) >= shortest_side && dot(along, after.tangent(from)) < -0.95 &&
                length(across) > narrowest_cap && length(across) < widest) {
                const Point middle =
                    from + (across * 0.5) + (along * (reach(tip) - (length(across) / 3)));
                Leg& cap = legs_[(i + 1) % count];
                // Legs keep the order of their samples, also around a ring's start.
                tip = next < count ? tip : std::clamp(tip, cap.first, cap.last);
                cap = {tip, tip, middle, unit(across)};
                for (std::size_t gone = i + 2; gone < next; ++gone) {
                    dropped[gone % count] = true;
                }
            }
        }
        const std::vector<Leg> all = std::exchange(legs_, {});
        for (std::size_t i = 0; i < count; ++i) {
            if (!dropped[i]) {
                legs_.push_back(all[i]);
            }
        }
    }

    void drop_blurred_tips() {
        std::vector<Leg> kept;
        for (std::size_t i = 0; i < legs_.size(); ++i) {
            const Leg& leg = legs_[i];
            const Leg& before = kept.empty() ? legs_.back() : kept.back();
            const Leg& after =
                i + 1 < legs_.size() || kept.empty() ? legs_[(i + 1) % legs_.size()] : kept.front();
            const bool between =
                ring_ ? kept.size() + legs_.size() - i > 3 : i > 0 && i + 1 < legs_.size();
            const double size = extent(leg);
            const bool blurred =
                between && !leg.exact && size < 1.6 + (4 * std::min(tolerance(leg), 0.3)) &&
                size < std::min(extent(before), extent(after)) && tip(before, after);
            if (!blurred) {
                kept.push_back(leg);
            }
        }
        legs_ = std::move(kept);
    }

    /// The two sides of a hairline meet in one sample, but not in a point: a short line joins them.
    void cap_blunt_ends() {
        std::vector<Leg> capped;
        for (std::size_t i = 0; i < legs_.size(); ++i) {
            const Leg& before = legs_[i];
            capped.push_back(before);
            if (i + 1 == legs_.size() && !ring_) {
                break;
            }
            const Leg& after = legs_[(i + 1) % legs_.size()];
            const Point gap = gap_between(before, after);
            const Point across = after.nearest(gap) - before.nearest(gap);
            if (dot(before.tangent(gap), after.tangent(gap)) < -0.5 &&
                length(across) > narrowest_cap && !tip(before, after)) {
                capped.push_back({before.last, before.last, gap, unit(across)});
            }
        }
        legs_ = std::move(capped);
    }

    /// The ends of most of a circle are too near each other to pin it.
    void halve_wide_arcs() {
        std::vector<Leg> halved;
        for (Leg leg : legs_) {
            const int middle = (leg.first + leg.last) / 2;
            // The two chords of an arc of 220 degrees add up to this many radii.
            if (!leg.straight() && middle > leg.first &&
                extent(leg) > 3.28 * std::abs(leg.radius)) {
                halved.push_back(leg);
                halved.back().last = leg.first = middle;
            }
            halved.push_back(leg);
        }
        legs_ = std::move(halved);
    }

    /// Adds the knots between `before` and the leg of this index, the likelier first.
    void add_knots(const Leg& before, int leg) {
        const std::size_t first = nodes_.size();
        offer_knots(before, leg);
        nodes_[first].required |= before.exact || legs_[leg].exact;
    }

    void offer_knots(const Leg& before, int leg) {
        const Leg& after = legs_[leg];
        if (before.exact && after.exact && dot(before.direction, after.direction) == 0) {
            nodes_.push_back(
                {{before.nearest(after.origin), before.direction, after.direction}, leg});
            return;
        }
        if (const auto touch = tangent_point(before, after); touch && touch->exact) {
            nodes_.push_back({touch->knot, leg});
            return;
        }
        const double kink = std::abs(angle_between(before.tangent(samples_[before.last].at),
                                                   after.tangent(samples_[after.first].at)));
        const double doubt = play(before) + play(after);
        const bool lines = before.straight() && after.straight();
        // Next to a true corner, the flanks fit the samples better than one smooth curve does.
        const bool rounded = kink < certain_corner && kink > least_corner && !before.exact &&
                             !after.exact && looks_rounded(before, after);
        const bool corner =
            !rounded && kink > std::clamp(doubt, lines ? 0 : least_corner, likely_corner);
        const bool certain =
            corner && kink > std::clamp(3 * doubt, lines ? 0 : 2 * least_corner, certain_corner);
        if (corner) {
            const Point at = tip(before, after).value_or(compromise(before, after));
            nodes_.push_back(
                {{at, before.tangent(at), after.tangent(at)}, leg, corner_price, certain});
        }
        if (!certain) {
            nodes_.push_back({smooth_knot(before, after), leg});
        }
    }

    /// How much say the second leg has: the one that is surer of its course has more.
    [[nodiscard]] double say_of(const Leg& before, const Leg& after) const {
        const double share = square(play(before)) / (square(play(before)) + square(play(after)));
        return share < 0.1 ? 0 : (share > 0.9 ? 1 : share);
    }

    [[nodiscard]] Point compromise(const Leg& before, const Leg& after) const {
        const Point gap = gap_between(before, after);
        const double say = say_of(before, after);
        return (before.nearest(gap) * (1 - say)) + (after.nearest(gap) * say);
    }

    [[nodiscard]] Knot smooth_knot(const Leg& before, const Leg& after) const {
        if (const auto touch = tangent_point(before, after)) {
            return touch->knot;
        }
        const double say = say_of(before, after);
        const Point at = compromise(before, after);
        const Point tangent = unit((before.tangent(at) * (1 - say)) + (after.tangent(at) * say));
        const bool exact = (say == 0 && before.straight()) || (say == 1 && after.straight()) ||
                           before.origin == after.origin;
        Place place{at, tangent};
        if (!exact) {
            // Legs miss a smooth curve most at their ends.
            const double within = 0.45 * std::min(extent(before), extent(after));
            place = bend_between(before, after, place, within).value_or(Bend{place}).place;
        }
        return {place.at, place.tangent, place.tangent, true};
    }

    struct Bend {
        Place place;
        double squares = 0;        ///< Weighted, of the samples from the parabola.
        double flank_squares = 0;  ///< The same from the two legs.
    };

    /// A parabola through the samples on both sides of a knot, if there are enough.
    [[nodiscard]] std::optional<Bend> bend_between(const Leg& before, const Leg& after, Place guess,
                                                   double within) const {
        for (const Leg* leg : {&before, &after}) {
            within = leg->straight() ? within : std::min(within, 0.7 * std::abs(leg->radius));
        }
        within = std::max(within, 2.5);
        ParabolaFit parabola(guess);
        double flank_squares = 0;
        const auto gather = [&](const Leg& leg, int from, int to, int step) {
            int count = 0;
            for (int i = from; i != to + step && distance(samples_[i].at, guess.at) <= within;
                 i += step, ++count) {
                parabola.add(samples_[i]);
                flank_squares += square(distance(samples_[i].at, leg.nearest(samples_[i].at))) *
                                 samples_[i].weight();
            }
            return count;
        };
        if (gather(before, before.last, before.first, -1) < 2 ||
            gather(after, after.first, after.last, 1) < 2) {
            return {};
        }
        const auto fit = parabola.solve();
        return fit ? std::optional(Bend{fit->first, fit->second, flank_squares}) : std::nullopt;
    }

    [[nodiscard]] bool looks_rounded(const Leg& before, const Leg& after) const {
        const Point at = gap_between(before, after);
        const double within = 3 + (20 * std::min(tolerance(before), tolerance(after)));
        const auto bend =
            bend_between(before, after, {at, unit(before.tangent(at) + after.tangent(at))}, within);
        return bend && bend->squares < 0.6 * bend->flank_squares;
    }

    struct Touch {
        Knot knot;
        bool exact;  ///< As for a fillet.
    };

    /// Where a line touches the circle beside it, as at a rounded corner. The samples tell that
    /// place poorly, because the two part so slowly.
    [[nodiscard]] std::optional<Touch> tangent_point(const Leg& before, const Leg& after) const {
        if (before.straight() == after.straight()) {
            return {};
        }
        const Leg& line = before.straight() ? before : after;
        const Leg& circle = before.straight() ? after : before;
        const Point at = line.nearest(circle.origin);
        const double gap = distance(at, circle.nearest(at));
        const bool exact = gap < 1e-4 && distance(at, gap_between(before, after)) < extent(line) &&
                           dot(circle.tangent(at), line.direction) > 0;
        if (!exact &&
            (gap > 1.5 * tolerance(line) || distance(at, gap_between(before, after)) >
                                                std::min(extent(line), extent(circle)) / 3)) {
            return {};
        }
        return Touch{{at, line.direction, line.direction, true}, exact};
    }

    /// Leaves out those that the knots' places put outside the span.
    [[nodiscard]] std::span<const Sample> samples_between(const Node& from, const Node& to) const {
        int first = legs_[from.leg].first + 1;
        int end = std::max(first, legs_[to.leg - 1].last);
        const auto behind = [](const Knot& knot, Point tangent, Point p) {
            return dot(p - knot.at, tangent) < 0;
        };
        const int middle = (first + end) / 2;
        while (first < middle && behind(from.knot, from.knot.leaving, samples_[first].at)) {
            ++first;
        }
        while (end > middle + 1 && behind(to.knot, to.knot.arriving * -1, samples_[end - 1].at)) {
            --end;
        }
        return samples_.subspan(first, end - first);
    }

    /// The leg's own line or arc between its knots, unless that would show a kink.
    [[nodiscard]] Choice plain_curve(const Node& start, const Node& end) const {
        const Leg& leg = legs_[start.leg];
        const Knot& from = start.knot;
        const Knot& to = end.knot;
        const Point chord = to.at - from.at;
        double sweep = 0;
        if (!leg.straight()) {
            const Point middle = leg.nearest(samples_[(leg.first + leg.last) / 2].at);
            sweep = 2 * angle_between(middle - from.at, to.at - middle);
            // The knots of a short leg may have moved past its middle, and turned it inside out.
            const double longest = (2.5 * extent(leg)) + 2;
            if (sweep * leg.radius < 0 ||
                rough_length(from.at, arc_to(from.at, to.at, sweep)) > longest) {
                sweep = 0;
            }
        }
        const auto kinked = [&](const Knot& knot, double turn) {
            // On a short curve it is the gap that would show, not the angle.
            const double allowed = std::max(unseen_kink, 0.3 / (length(chord) + 1e-6));
            return knot.smooth &&
                   std::abs(angle_between(rotated(chord, turn), knot.leaving)) > allowed;
        };
        const double kink = kinked(from, -sweep / 2) || kinked(to, sweep / 2) ? kink_price : 0;
        const Curve curve = arc_to(from.at, to.at, sweep);
        const Place middle = place_on(from.at, curve, 0.5);
        Leg pinned{0, 0, middle.at, middle.tangent};
        if (curve.kind == CurveKind::arc) {
            pinned.radius = std::copysign(curve.radius, sweep);
            pinned.origin = middle.at + (right_of(middle.tangent) * pinned.radius);
        }
        double squares = 0;
        const std::span<const Sample> between = samples_between(start, end);
        for (const Sample& sample : between) {
            squares += square(distance(sample.at, pinned.nearest(sample.at))) * sample.weight();
        }
        const double miss = misfit(squares, static_cast<double>(between.size()));
        // A straight edge stays straight, even if its pinned ends are a little off.
        return {kink + (leg.straight() && kink == 0 ? line_price + std::min(miss, 0.7)
                                                    : arc_price + miss),
                0, curve, sweep};
    }

    [[nodiscard]] Contour cheapest_curves() const {
        std::vector<Choice> best(nodes_.size());
        best[0].price = 0;
        for (int to = 1; to < std::ssize(nodes_); ++to) {
            const Node& end = nodes_[to];
            for (int from = to - 1; from >= 0; --from) {
                const Node& start = nodes_[from];
                const int span = end.leg - start.leg;
                const auto offer = [&](Choice choice) {
                    choice.price += best[from].price + end.price;
                    choice.from = from;
                    best[to] = choice.price < best[to].price ? choice : best[to];
                };
                if (span > most_legs_in_cubic || (ring_ && span > 1 && span == std::ssize(legs_))) {
                    break;
                }
                if (span == 1) {
                    offer(plain_curve(start, end));
                }
                if (span > 0 && !legs_[start.leg].exact &&
                    best[from].price + end.price + cubic_price < best[to].price) {
                    const CubicFit fit =
                        fit_cubic(start.knot, end.knot, samples_between(start, end));
                    if (span == 1 || fit.within_reach) {
                        offer({cubic_price + fit.misfit,
                               0,
                               {CurveKind::cubic, end.knot.at, fit.control1, fit.control2}});
                    }
                    if (span > 1 && fit.misfit > hopeless_misfit) {
                        break;
                    }
                }
                if (span > 0 && start.required) {
                    break;
                }
            }
        }
        Contour contour{nodes_[0].knot.at, {}};
        for (auto to = std::ssize(nodes_) - 1; to > 0; to = best[to].from) {
            add_backwards(contour.curves, nodes_[best[to].from].knot.at, best[to]);
        }
        std::ranges::reverse(contour.curves);
        return contour;
    }

    /// Near a half circle, ends and radius fix an arc badly once rounded: halve those.
    static void add_backwards(std::vector<Curve>& curves, Point start, const Choice& choice) {
        const double size = std::abs(choice.sweep);
        if (choice.curve.kind == CurveKind::arc && std::abs(size - pi) < 15 * degree) {
            const double off_half = std::abs(size - pi) * choice.curve.radius / 2;
            if (off_half < 0.1) {
                curves.push_back(arc_to(start, choice.curve.end, std::copysign(pi, choice.sweep)));
                return;
            }
            const Point middle = place_on(start, choice.curve, 0.5).at;
            curves.push_back(arc_to(middle, choice.curve.end, choice.sweep / 2));
            curves.push_back(arc_to(start, middle, choice.sweep / 2));
            return;
        }
        curves.push_back(choice.curve);
    }

    std::span<const Sample> samples_;
    std::vector<Leg> legs_;
    bool ring_;
    std::vector<Node> nodes_;
};

}  // namespace

Contour join_legs(const Sketch& sketch, Point start, Point end) {
    return Joiner(sketch, false).join(start, end);
}

Contour join_ring_legs(const Sketch& sketch) {
    const Leg& leg = sketch.legs.front();
    if (sketch.legs.size() > 1 || leg.straight()) {
        return Joiner(sketch, true).join({}, {});
    }
    const Point left = leg.origin - Point{std::abs(leg.radius), 0};
    const Point right = leg.origin + Point{std::abs(leg.radius), 0};
    const double half = std::copysign(pi, leg.radius);
    return {left, {arc_to(left, right, half), arc_to(right, left, half)}};
}

}  // namespace windrow::detail::tracing
