// Pieces meet at knots. At a corner the knot is where their flanks cross; elsewhere they share a
// tangent. Between corners, dynamic programming then picks the cheapest lines, arcs and cubics.

#include "trace/curves.hpp"

#include <algorithm>
#include <limits>
#include <optional>

#include "trace/contours.hpp"
#include "trace/cubic.hpp"

namespace windrow::detail::tracing {
namespace {

/// A smaller break in the tangent does not show.
constexpr double unseen_kink = 2.5 * degree;
/// Whatever the pieces' lengths, a smaller break is smooth and a larger one is a corner.
constexpr double least_corner = 6 * degree;
constexpr double certain_corner = 50 * degree;
constexpr int most_pieces_in_cubic = 8;

class Joiner {
public:
    Joiner(const Sketch& sketch, bool ring)
        : samples_(sketch.samples), pieces_(sketch.pieces), ring_(ring) {
        drop_blurred_tips();
    }

    Contour join(Point start, Point end) {
        knots_.push_back(ring_ ? knot_between(pieces_.back(), pieces_.front())
                               : Knot{start, {}, pieces_.front().tangent(start)});
        for (std::size_t i = 1; i < pieces_.size(); ++i) {
            knots_.push_back(knot_between(pieces_[i - 1], pieces_[i]));
        }
        knots_.push_back(ring_ ? knots_.front() : Knot{end, pieces_.back().tangent(end), {}});
        return cheapest_curves();
    }

private:
    struct Choice {
        double price = std::numeric_limits<double>::infinity();
        int from = 0;
        Curve curve;
        double sweep = 0;  ///< Of an arc.
    };

    [[nodiscard]] double extent(const Piece& piece) const {
        const Point middle = samples_[(piece.first + piece.last) / 2].at;
        return distance(samples_[piece.first].at, middle) +
               distance(middle, samples_[piece.last].at);
    }

    [[nodiscard]] double tolerance(const Piece& piece) const {
        return samples_[(piece.first + piece.last) / 2].tolerance;
    }

    /// How far the piece's tangent at its end may be from that of a smooth curve that it stands
    /// for.
    [[nodiscard]] double play(const Piece& piece) const {
        return (piece.straight() ? 14 : 28) * tolerance(piece) / (extent(piece) + 1e-6);
    }

    [[nodiscard]] Point gap_between(const Piece& before, const Piece& after) const {
        return midpoint(samples_[before.last].at, samples_[after.first].at);
    }

    /// Where two flanks cross, if blur could have cut that tip back to where their samples end.
    [[nodiscard]] std::optional<Point> tip(const Piece& before, const Piece& after) const {
        const Point gap = gap_between(before, after);
        Point at = gap;
        for (int round = 0; round < 3; ++round) {
            LineMeeting meeting;
            meeting.add(before.nearest(at), before.tangent(at), 1);
            meeting.add(after.nearest(at), after.tangent(at), 1);
            at = meeting.solve(at, 1e-6);
        }
        const double opening = length(before.tangent(gap) + after.tangent(gap)) / 2;
        const double blur = 0.55 + (2 * std::min(tolerance(before), tolerance(after)));
        const double reach =
            std::min({blur / (opening + 1e-6), 4.0, extent(before), extent(after)});
        if (distance(at, gap) > std::max(reach, blur) ||
            distance(before.nearest(at), after.nearest(at)) > 0.05) {
            return {};
        }
        return at;
    }

    void drop_blurred_tips() {
        std::vector<Piece> kept;
        for (std::size_t i = 0; i < pieces_.size(); ++i) {
            const Piece& piece = pieces_[i];
            const Piece& before = kept.empty() ? pieces_.back() : kept.back();
            const Piece& after = i + 1 < pieces_.size() || kept.empty()
                                     ? pieces_[(i + 1) % pieces_.size()]
                                     : kept.front();
            const bool between =
                ring_ ? kept.size() + pieces_.size() - i > 3 : i > 0 && i + 1 < pieces_.size();
            const double size = extent(piece);
            const bool blurred = between && size < 1.6 + (4 * std::min(tolerance(piece), 0.3)) &&
                                 size < std::min(extent(before), extent(after)) &&
                                 tip(before, after);
            if (!blurred) {
                kept.push_back(piece);
            }
        }
        pieces_ = std::move(kept);
    }

    [[nodiscard]] Knot knot_between(const Piece& before, const Piece& after) const {
        const Point gap = gap_between(before, after);
        const Point arriving = before.tangent(samples_[before.last].at);
        const Point leaving = after.tangent(samples_[after.first].at);
        const double kink = std::abs(angle_between(arriving, leaving));
        const bool corner =
            kink > std::clamp(play(before) + play(after), least_corner, certain_corner);
        const bool lines = before.straight() && after.straight();
        if (corner || (lines && kink < least_corner && play(before) + play(after) < kink)) {
            const Point at =
                tip(before, after).value_or(midpoint(before.nearest(gap), after.nearest(gap)));
            return {at, before.tangent(at), after.tangent(at), false};
        }
        if (const auto touch = tangent_point(before, after)) {
            return *touch;
        }
        // The piece that is surer of its tangent has more say.
        const double share = square(play(before)) / (square(play(before)) + square(play(after)));
        const double say = share < 0.1 ? 0 : (share > 0.9 ? 1 : share);
        const Point tangent = unit((arriving * (1 - say)) + (leaving * say));
        return {(before.nearest(gap) * (1 - say)) + (after.nearest(gap) * say), tangent, tangent,
                true};
    }

    /// Where a line touches the circle beside it, as at a rounded corner. The samples tell that
    /// place poorly, because the two part so slowly.
    [[nodiscard]] std::optional<Knot> tangent_point(const Piece& before, const Piece& after) const {
        if (before.straight() == after.straight()) {
            return {};
        }
        const Piece& line = before.straight() ? before : after;
        const Piece& circle = before.straight() ? after : before;
        const Point at = line.nearest(circle.origin);
        if (distance(at, circle.nearest(at)) > 1.5 * tolerance(line) ||
            distance(at, gap_between(before, after)) > std::min(extent(line), extent(circle)) / 3) {
            return {};
        }
        return Knot{at, line.direction, line.direction, true};
    }

    /// Leaves out those that the knots' places put outside the span.
    [[nodiscard]] std::span<const Sample> samples_between(int from, int to) const {
        int first = pieces_[from].first + 1;
        int end = pieces_[to - 1].last;
        const auto behind = [](const Knot& knot, Point tangent, Point p) {
            return dot(p - knot.at, tangent) < 0;
        };
        const int middle = (first + end) / 2;
        while (first < middle && behind(knots_[from], knots_[from].leaving, samples_[first].at)) {
            ++first;
        }
        while (end > middle + 1 &&
               behind(knots_[to], knots_[to].arriving * -1, samples_[end - 1].at)) {
            --end;
        }
        return samples_.subspan(first, end - first);
    }

    /// The piece's own line or arc between its knots, unless that would show a kink.
    [[nodiscard]] Choice plain_curve(int index) const {
        const Piece& piece = pieces_[index];
        const Knot& from = knots_[index];
        const Knot& to = knots_[index + 1];
        const Point chord = to.at - from.at;
        double sweep = 0;
        if (!piece.straight()) {
            const Point middle = piece.nearest(samples_[(piece.first + piece.last) / 2].at);
            sweep = 2 * angle_between(middle - from.at, to.at - middle);
            // A junction has moved past the middle of this short piece.
            if (dot(middle - from.at, piece.tangent(from.at)) < 0 && std::abs(sweep) > pi) {
                sweep = 0;
            }
        }
        const auto kinked = [&](const Knot& knot, double turn) {
            // On a short curve it is the gap that would show, not the angle.
            const double allowed = std::max(unseen_kink, 0.3 / (length(chord) + 1e-6));
            return knot.smooth &&
                   std::abs(angle_between(rotated(chord, turn), knot.leaving)) > allowed;
        };
        const bool too_wide_for_cubic = std::abs(sweep) > 150 * degree;
        if (!too_wide_for_cubic && (kinked(from, -sweep / 2) || kinked(to, sweep / 2))) {
            return {};
        }
        const Curve curve = arc_to(from.at, to.at, sweep);
        const Place middle = place_on(from.at, curve, 0.5);
        Piece pinned{0, 0, middle.at, middle.tangent};
        if (curve.kind == CurveKind::arc) {
            pinned.radius = std::copysign(curve.radius, sweep);
            pinned.origin = middle.at + (right_of(middle.tangent) * pinned.radius);
        }
        double squares = 0;
        const std::span<const Sample> between = samples_between(index, index + 1);
        for (const Sample& sample : between) {
            squares += square(distance(sample.at, pinned.nearest(sample.at))) * sample.weight();
        }
        const double miss = misfit(squares, static_cast<double>(between.size()));
        // A straight edge stays straight, even if its pinned ends are a little off.
        return {piece.straight() ? line_price + std::min(miss, 0.7) : arc_price + miss, index,
                curve, sweep};
    }

    [[nodiscard]] Contour cheapest_curves() const {
        std::vector<Choice> best(knots_.size());
        best[0].price = 0;
        for (int to = 1; to < std::ssize(knots_); ++to) {
            best[to] = plain_curve(to - 1);
            best[to].price += best[to - 1].price;
            for (int from = to - 1; from >= std::max(0, to - most_pieces_in_cubic); --from) {
                const bool single = from == to - 1;
                if (!single &&
                    (!knots_[from + 1].smooth || (ring_ && to - from == std::ssize(pieces_)))) {
                    break;
                }
                if (best[from].price + cubic_price >= best[to].price) {
                    continue;
                }
                const CubicFit fit = fit_cubic(knots_[from], knots_[to], samples_between(from, to));
                const double price = best[from].price + cubic_price + fit.misfit;
                if ((single || fit.within_reach) && price < best[to].price) {
                    best[to] = {
                        price, from, {CurveKind::cubic, knots_[to].at, fit.control1, fit.control2}};
                }
                constexpr double hopeless = 8;
                if (!single && fit.misfit > hopeless) {
                    break;
                }
            }
        }
        Contour contour{knots_[0].at, {}};
        for (auto to = std::ssize(knots_) - 1; to > 0; to = best[to].from) {
            add_backwards(contour.curves, knots_[best[to].from].at, best[to]);
        }
        std::ranges::reverse(contour.curves);
        return contour;
    }

    /// Near a half or a whole circle, ends and radius fix an arc badly once rounded: halve those.
    static void add_backwards(std::vector<Curve>& curves, Point start, const Choice& choice) {
        const double size = std::abs(choice.sweep);
        if (choice.curve.kind == CurveKind::arc &&
            (std::abs(size - pi) < 15 * degree || size > 280 * degree)) {
            const double off_half = std::abs(size - pi) * choice.curve.radius / 2;
            if (off_half < 0.1) {
                curves.push_back(arc_to(start, choice.curve.end, std::copysign(pi, choice.sweep)));
                return;
            }
            const Point middle = place_on(start, choice.curve, 0.5).at;
            const double half = choice.sweep / 2;
            add_backwards(curves, middle, {0, 0, arc_to(middle, choice.curve.end, half), half});
            add_backwards(curves, start, {0, 0, arc_to(start, middle, half), half});
            return;
        }
        curves.push_back(choice.curve);
    }

    std::span<const Sample> samples_;
    std::vector<Piece> pieces_;
    bool ring_;
    std::vector<Knot> knots_;
};

}  // namespace

Contour join_pieces(const Sketch& sketch, Point start, Point end) {
    return Joiner(sketch, false).join(start, end);
}

Contour join_ring_pieces(const Sketch& sketch) {
    const Piece& piece = sketch.pieces.front();
    if (sketch.pieces.size() > 1 || piece.straight()) {
        return Joiner(sketch, true).join({}, {});
    }
    const Point left = piece.origin - Point{std::abs(piece.radius), 0};
    const Point right = piece.origin + Point{std::abs(piece.radius), 0};
    const double half = std::copysign(pi, piece.radius);
    return {left, {arc_to(left, right, half), arc_to(right, left, half)}};
}

}  // namespace windrow::detail::tracing
