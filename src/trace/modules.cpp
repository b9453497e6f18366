// A ring with many right angles gives a first lattice. Least squares keeps that in step while it
// follows the ring, and then the rings around it, the nearest first.

#include "trace/modules.hpp"

#include <algorithm>
#include <numeric>

#include "core/interrupt.hpp"
#include "trace/contours.hpp"
#include "trace/paint.hpp"

namespace windrow::detail::tracing {
namespace {

using Ring = std::span<const Sample>;

/// A ring with fewer corners may lie on a lattice by chance.
constexpr std::size_t least_corners = 20;
/// In pixels.
constexpr double least_module_pitch = 2.4;
/// Each code costs a pass over all rings.
constexpr int most_codes = 32;

/// A linear function of place by recursive least squares.
class Coordinate {
public:
    /// It is 0 at `origin`, and its slope is known to a few percent.
    Coordinate(Point origin, Point slope) : origin_(origin), terms_{slope.x, slope.y, 0} {
        doubt_[0][0] = doubt_[1][1] = 0.2 * dot(slope, slope);
        doubt_[2][2] = 1;
    }

    [[nodiscard]] Point slope() const { return {terms_[0], terms_[1]}; }
    [[nodiscard]] double at(Point p) const { return dot(slope(), p - origin_) + terms_[2]; }

    void add(Point p, double value) {
        const Triple place{p.x - origin_.x, p.y - origin_.y, 1};
        const auto along = [&](const Triple& row) {
            return std::inner_product(row.begin(), row.end(), place.begin(), 0.0);
        };
        const Triple gain{along(doubt_[0]), along(doubt_[1]), along(doubt_[2])};
        const double scale = 1 / (1 + along(gain));
        const double miss = value - at(p);
        for (int i = 0; i < 3; ++i) {
            terms_[i] += gain[i] * scale * miss;
            for (int j = 0; j < 3; ++j) {
                doubt_[i][j] -= gain[i] * gain[j] * scale;
            }
        }
    }

private:
    using Triple = std::array<double, 3>;

    Point origin_;
    Triple terms_;
    std::array<Triple, 3> doubt_{};
};

/// The corners of the modules are where both coordinates are whole.
struct ModuleLattice {
    Coordinate u;
    Coordinate v;

    [[nodiscard]] double pitch() const { return 1 / length(u.slope()); }

    [[nodiscard]] Point place(Cell corner) const {
        const Point wanted = to_point(corner) - Point{u.at({}), v.at({})};
        return ((right_of(u.slope()) * wanted.y) - (right_of(v.slope()) * wanted.x)) *
               (1 / cross(u.slope(), v.slope()));
    }

    /// The nearest corner, and the way from it in modules.
    [[nodiscard]] std::pair<Cell, Point> locate(Point p) const {
        const Point at{u.at(p), v.at(p)};
        const Cell corner{static_cast<int>(std::lround(at.x)), static_cast<int>(std::lround(at.y))};
        return {corner, at - to_point(corner)};
    }

    /// Learns from the samples that are well away from corners.
    void follow(Ring ring) {
        for (const Sample& sample : ring) {
            const auto [corner, off] = locate(sample.at);
            if (std::abs(off.x) < 0.25 && std::abs(off.y) > 0.25) {
                u.add(sample.at, corner.x);
            } else if (std::abs(off.y) < 0.25 && std::abs(off.x) > 0.25) {
                v.add(sample.at, corner.y);
            }
        }
    }

    /// The corners at which a ring turns. Empty if it leaves the lattice.
    [[nodiscard]] std::vector<Cell> turns_of(Ring ring, double rounding) const {
        std::vector<Cell> path;
        double squares = 0;
        for (const Sample& sample : ring) {
            const auto [corner, off] = locate(sample.at);
            const double miss = std::min(std::abs(off.x), std::abs(off.y)) * pitch();
            if (miss > 0.4 + (2 * rounding)) {
                return {};
            }
            squares += square(miss);
            if (path.size() > 1 && corner == path[path.size() - 2]) {
                path.pop_back();
            } else if (path.empty() || corner != path.back()) {
                // Round a corner that is cut deeply, it has skipped the one nearer to the sample.
                const Cell step = path.empty() ? Cell{} : corner - path.back();
                if (step.x != 0 && step.y != 0) {
                    path.push_back(corner - (std::abs(off.x) > std::abs(off.y) ? Cell{step.x, 0}
                                                                               : Cell{0, step.y}));
                }
                path.push_back(corner);
            }
        }
        // By chance, a curve misses by 0.2 of a module.
        const double most = std::min(0.12 * pitch(), 0.1 + (0.6 * rounding));
        if (squares > square(most) * static_cast<double>(ring.size())) {
            return {};
        }
        if (path.size() > 1 && path.back() == path.front()) {
            path.pop_back();
        }
        std::vector<Cell> turns;
        for (std::size_t i = 0; i < path.size(); ++i) {
            const Cell in = path[i] - path[(i + path.size() - 1) % path.size()];
            const Cell out = path[(i + 1) % path.size()] - path[i];
            if (std::abs(in.x) + std::abs(in.y) != 1) {
                return {};
            }
            if (in != out) {
                turns.push_back(path[i]);
            }
        }
        return turns;
    }
};

/// The direction, to within quarter turns, that most of the ring runs in. Empty if there is none.
std::optional<Point> main_axis(Ring ring) {
    const auto doubled = [](Point d) { return Point{square(d.x) - square(d.y), 2 * d.x * d.y}; };
    Point sum;
    for (std::size_t i = 1; i < ring.size(); ++i) {
        sum = sum + doubled(doubled(unit(ring[i].at - ring[i - 1].at)));
    }
    if (length(sum) < 0.15 * static_cast<double>(ring.size())) {
        return {};
    }
    return rotated({1, 0}, angle_between({1, 0}, sum) / 4);
}

/// The middle of each stretch that runs along one axis, and then along the other, by turns.
std::vector<Point> find_sides(Ring ring, Point axis, bool& first_along_axis) {
    std::vector<Point> sides;
    Point sum;
    int count = 0;
    bool along = false;
    for (std::size_t i = 1; i + 1 < ring.size(); ++i) {
        const Point step = ring[i + 1].at - ring[i - 1].at;
        const double lead = std::abs(dot(step, axis)) - std::abs(cross(step, axis));
        if (i == 1) {
            along = first_along_axis = lead > 0;
        } else if ((along ? -lead : lead) > 0.1) {
            sides.push_back(sum * (1.0 / count));
            sum = {};
            count = 0;
            along = !along;
        }
        sum = sum + ring[i].at;
        ++count;
    }
    return sides;
}

std::optional<ModuleLattice> guess_lattice(Ring ring) {
    const std::optional<Point> axis = main_axis(ring);
    bool first_along_axis = false;
    const std::vector<Point> sides =
        axis ? find_sides(ring, *axis, first_along_axis) : std::vector<Point>{};
    if (!axis || sides.size() < least_corners) {
        return {};
    }
    const Point first = first_along_axis ? *axis : right_of(*axis);
    const Point second = right_of(first);
    std::vector<double> lengths;
    for (std::size_t i = 1; i + 1 < sides.size(); ++i) {
        lengths.push_back(std::abs(dot(sides[i + 1] - sides[i - 1], i % 2 == 0 ? first : second)));
    }
    // About half of a code's sides are one module long.
    std::ranges::sort(lengths);
    const double pitch = lengths[lengths.size() / 4];
    if (pitch < least_module_pitch) {
        return {};
    }
    return ModuleLattice{{sides[1], first * (1 / pitch)}, {sides[2], second * (1 / pitch)}};
}

}  // namespace

std::vector<std::optional<Contour>> fit_modules(std::span<const Ring> rings, double rounding) {
    std::vector<std::optional<Contour>> contours(rings.size());
    std::vector<std::size_t> longest(rings.size());
    std::iota(longest.begin(), longest.end(), 0);
    std::erase_if(longest, [&](std::size_t i) { return rings[i].empty(); });
    std::ranges::stable_sort(longest, std::greater{},
                             [&](std::size_t i) { return rings[i].size(); });
    int codes = 0;
    for (const std::size_t seed : longest) {
        if (codes == most_codes || rings[seed].size() < 2 * least_corners) {
            break;
        }
        poll_interrupt();
        auto lattice = contours[seed] ? std::nullopt : guess_lattice(rings[seed]);
        if (!lattice) {
            continue;
        }
        lattice->follow(rings[seed]);
        if (!(lattice->pitch() >= least_module_pitch) ||
            lattice->turns_of(rings[seed], rounding).size() < least_corners) {
            continue;
        }
        ++codes;
        std::vector<std::size_t> nearest = longest;
        std::ranges::stable_sort(nearest, {}, [&](std::size_t i) {
            return distance(rings[i][0].at, rings[seed][0].at);
        });
        for (const std::size_t i : nearest) {
            if (i != seed && !contours[i] && !lattice->turns_of(rings[i], rounding).empty()) {
                lattice->follow(rings[i]);
            }
        }
        for (const std::size_t i : nearest) {
            const std::vector<Cell> turns = lattice->turns_of(rings[i], rounding);
            if (!contours[i] && turns.size() >= 4) {
                Contour& contour = contours[i].emplace(Contour{lattice->place(turns.back()), {}});
                for (const Cell turn : turns) {
                    contour.curves.push_back(line_to(lattice->place(turn)));
                }
            }
        }
    }
    return contours;
}

}  // namespace windrow::detail::tracing
