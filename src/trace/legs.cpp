// Splits samples into lines and circles by dynamic programming, over the vertices of a fine
// Douglas-Peucker polygon (1973). Circles are fitted as by Taubin, "Estimation of planar curves,
// surfaces and nonplanar space curves defined by implicit equations" (1991).

#include "trace/legs.hpp"

#include <algorithm>
#include <limits>

namespace windrow::detail::tracing {
namespace {

/// A leg's end may be the blurred tip of a corner, so it counts for little.
constexpr double end_weight = 0.1;
/// The search for a leg's start ends once its misfit is this much: longer ones are no better.
constexpr double hopeless_leg_misfit = 4;
/// Bounds the work on one vertex. A circle of radius 2,000 px needs fewer.
constexpr int most_vertices_in_leg = 512;
constexpr double largest_radius = 20000;

struct Fit {
    Leg leg;
    double weighted_squares = std::numeric_limits<double>::infinity();
};

/// Weighted sums of x, y and z = x² + y² and of their products, about a nearby origin.
class Moments {
public:
    explicit Moments(Point origin) : origin_(origin) {}

    void add(const Sample& sample, double share = 1) {
        const double weight = sample.weight() * share;
        const Point p = sample.at - origin_;
        const double z = dot(p, p);
        const Point weighted = p * weight;
        weight_ += weight;
        sum_ = sum_ + weighted;
        xx_ += weighted.x * p.x;
        xy_ += weighted.x * p.y;
        yy_ += weighted.y * p.y;
        sum_z_ = sum_z_ + (weighted * z);
        zz_ += weight * z * z;
    }

    [[nodiscard]] Fit line(Point heading) const {
        const auto [mean, xx, xy, yy] = spread();
        const Point axis = principal_axis(xx, xy, yy);
        const auto variance_across = [&](Point d) {
            return (xx * d.y * d.y) - (2 * xy * d.x * d.y) + (yy * d.x * d.x);
        };
        // A line that is as good when exactly level or upright was drawn so.
        constexpr double level_price = 0.1;
        const Point level = std::abs(axis.x) > std::abs(axis.y) ? Point{1, 0} : Point{0, 1};
        const bool snap = (variance_across(level) - variance_across(axis)) * weight_ <
                          level_price * std::sqrt(12 * (xx + yy));
        const Point direction = snap ? level : axis;
        return {{0, 0, origin_ + mean, direction * (dot(direction, heading) < 0 ? -1 : 1)},
                variance_across(direction) * weight_};
    }

    /// Its radius is positive.
    [[nodiscard]] Fit circle() const {
        const auto [mean, xx, xy, yy] = spread();
        const double mean_z = (xx_ + yy_) / weight_;
        const Point raw_z = (sum_z_ * (1 / weight_)) - (mean * mean_z);
        const Point shift{(mean.x * xx) + (mean.y * xy), (mean.x * xy) + (mean.y * yy)};
        // The covariances of z with x, y and itself, were the origin at the mean.
        const Point z = raw_z - (shift * 2);
        const double zz = (zz_ / weight_) - square(mean_z) - (4 * dot(mean, raw_z - shift));
        const double trace = xx + yy;
        const double area = (xx * yy) - (xy * xy);

        // The mean squared distance is the lowest root of this cubic.
        const double c0 =
            (zz * area) - (z.x * ((z.x * yy) - (z.y * xy))) - (z.y * ((z.y * xx) - (z.x * xy)));
        const double c1 = dot(z, z) - (zz * trace) - (4 * trace * area);
        const double c2 = zz + (4 * trace * trace);
        const double c3 = -4 * trace;
        double root = 0;
        for (int round = 0; round < 4; ++round) {
            root -= (c0 + (root * (c1 + (root * (c2 + (root * c3)))))) /
                    (c1 + (root * ((2 * c2) + (root * 3 * c3))));
        }
        const double determinant = 2 * (((xx - root) * (yy - root)) - (xy * xy));
        const Point centre =
            Point{(z.x * (yy - root)) - (z.y * xy), (z.y * (xx - root)) - (z.x * xy)} *
            (1 / determinant);
        const double radius = std::sqrt(dot(centre, centre) + trace);
        if (std::isnan(radius) || radius == 0 || radius >= largest_radius) {
            return {};
        }
        return {{0, 0, origin_ + mean + centre, {}, radius}, std::max(root, 0.0) * weight_};
    }

private:
    struct Spread {
        Point mean;
        double xx, xy, yy;
    };

    [[nodiscard]] Spread spread() const {
        const Point mean = sum_ * (1 / weight_);
        return {mean, (xx_ / weight_) - square(mean.x), (xy_ / weight_) - (mean.x * mean.y),
                (yy_ / weight_) - square(mean.y)};
    }

    Point origin_;
    double weight_ = 0;
    Point sum_;
    Point sum_z_;
    double xx_ = 0;
    double xy_ = 0;
    double yy_ = 0;
    double zz_ = 0;
};

/// The samples at which a leg may end.
std::vector<int> polygon_vertices(std::span<const Sample> samples) {
    std::vector<int> vertices{0};
    std::vector<int> pending{static_cast<int>(samples.size()) - 1};
    while (!pending.empty()) {
        const int first = vertices.back();
        const int last = pending.back();
        const Point chord = samples[last].at - samples[first].at;
        const double inverse = 1 / (dot(chord, chord) + 1e-12);
        int farthest = 0;
        double worst = 1;
        for (int i = first + 1; i < last; ++i) {
            const Point p = samples[i].at - samples[first].at;
            const Point off = p - (chord * std::clamp(dot(p, chord) * inverse, 0.0, 1.0));
            if (dot(off, off) > worst * square(samples[i].tolerance)) {
                worst = dot(off, off) * samples[i].weight();
                farthest = i;
            }
        }
        // Halving keeps the time near linear where the farthest sample is always near an end.
        constexpr int long_span = 4096;
        if (farthest != 0) {
            pending.push_back(last - first > long_span ? (first + last) / 2 : farthest);
        } else {
            vertices.push_back(last);
            pending.pop_back();
        }
    }
    return vertices;
}

/// Makes a circle turn as the vertices do, and tells whether the leg passes them all, in order.
bool follows(Leg& leg, std::span<const Sample> samples, std::span<const int> vertices) {
    if (!leg.straight()) {
        const int middle = (leg.first + leg.last) / 2;
        const Point step = samples[middle + 1].at - samples[std::max(middle - 1, leg.first)].at;
        leg.radius *= cross(samples[middle].at - leg.origin, step) < 0 ? -1 : 1;
    }
    for (std::size_t i = 1; i + 1 < vertices.size(); ++i) {
        const Sample& sample = samples[vertices[i]];
        const Point tangent = leg.tangent(sample.at);
        constexpr double most_backtrack = 0.3;
        if (distance(sample.at, leg.nearest(sample.at)) > sample.reach() ||
            dot(sample.at - samples[vertices[i - 1]].at, tangent) < -most_backtrack ||
            dot(samples[vertices[i + 1]].at - sample.at, tangent) < -most_backtrack) {
            return false;
        }
    }
    return true;
}

int sharpest_turn(std::span<const Sample> ring) {
    const int count = static_cast<int>(ring.size());
    const int reach = std::min(3, count / 3);
    int sharpest = 0;
    double least = 2;
    for (int i = 0; i < count; ++i) {
        const double cosine = dot(unit(ring[i].at - ring[(i + count - reach) % count].at),
                                  unit(ring[(i + reach) % count].at - ring[i].at));
        if (cosine < least) {
            least = cosine;
            sharpest = i;
        }
    }
    return sharpest;
}

/// A ring that has next to no area lies on huge circles too.
bool surrounds(std::span<const Sample> ring, const Leg& circle) {
    double perimeter = 0;
    for (std::size_t i = 1; i < ring.size(); ++i) {
        perimeter += distance(ring[i - 1].at, ring[i].at);
    }
    return 4 * std::abs(circle.radius) < perimeter;
}

Fit circle_through(std::span<const Sample> samples) {
    Moments moments(samples[0].at);
    for (const Sample& sample : samples) {
        moments.add(sample);
    }
    return moments.circle();
}

void start_ring_at(std::vector<Sample>& samples, int start) {
    std::ranges::rotate(samples, samples.begin() + start);
    samples.push_back(samples.front());
}

}  // namespace

std::vector<Leg> fit_legs(std::span<const Sample> samples) {
    const std::vector<int> vertices = polygon_vertices(samples);
    struct Best {
        double price = std::numeric_limits<double>::infinity();
        int from = 0;
        Leg leg;
    };
    std::vector<Best> best(vertices.size());
    best[0].price = 0;
    std::vector<Best> offers;
    for (int to = 1; to < std::ssize(vertices); ++to) {
        const int last = vertices[to];
        Moments inner(samples[last].at);
        inner.add(samples[last], end_weight);
        offers.clear();
        int next = last - 1;
        for (int from = to - 1; from >= std::max(0, to - most_vertices_in_leg); --from) {
            const int first = vertices[from];
            for (; next > first; --next) {
                inner.add(samples[next]);
            }
            Moments all = inner;
            all.add(samples[first], end_weight);
            const auto offer = [&](Fit fit, double price) {
                const double miss = misfit(fit.weighted_squares, last - first);
                fit.leg.first = first;
                fit.leg.last = last;
                if (miss < hopeless_leg_misfit || (from == to - 1 && price == line_price)) {
                    offers.push_back({best[from].price + price + miss, from, fit.leg});
                }
                return miss;
            };
            double miss = offer(all.line(samples[last].at - samples[first].at), line_price);
            if (last - first >= 3 && miss > arc_price - line_price) {
                miss = std::min(miss, offer(all.circle(), arc_price));
            }
            if (miss >= hopeless_leg_misfit) {
                break;
            }
        }
        // A line between neighbouring vertices always follows them, so this ends.
        for (;;) {
            Best& cheapest = *std::ranges::min_element(offers, {}, &Best::price);
            if (follows(cheapest.leg, samples,
                        std::span(vertices).subspan(cheapest.from, to - cheapest.from + 1))) {
                best[to] = cheapest;
                break;
            }
            cheapest = offers.back();
            offers.pop_back();
        }
    }

    std::vector<Leg> legs;
    for (auto to = std::ssize(best) - 1; to > 0; to = best[to].from) {
        legs.push_back(best[to].leg);
    }
    std::ranges::reverse(legs);
    return legs;
}

bool fits_one_circle(std::span<const Sample> ring) {
    const Fit circle = circle_through(ring);
    // A lumpy circle offends the eye, so a whole one may miss by more than a long curve.
    return circle.weighted_squares < 2 * (static_cast<double>(ring.size()) + 7) &&
           surrounds(ring, circle.leg);
}

std::vector<Leg> fit_ring_legs(std::vector<Sample>& samples) {
    const bool round = fits_one_circle(samples);
    Fit circle = circle_through(samples);
    start_ring_at(samples, sharpest_turn(samples));
    circle.leg.last = static_cast<int>(samples.size()) - 1;
    if (round && follows(circle.leg, samples, polygon_vertices(samples))) {
        return {circle.leg};
    }

    std::vector<Leg> legs = fit_legs(samples);
    const Point start = samples[0].at;
    // The sharpest turn of a smooth ring is within a leg, and would cut it in two.
    if (legs.size() > 2 && dot(legs.front().tangent(start), legs.back().tangent(start)) > 0.9) {
        samples.pop_back();
        start_ring_at(samples, legs[legs.size() / 2].first);
        legs = fit_legs(samples);
    }
    // A sliver within tolerance of a line must still enclose its area. The sides of a hairline do.
    const auto apart_at = [&](int sample) {
        return distance(legs[0].nearest(samples[sample].at), legs[1].nearest(samples[sample].at)) >
               narrowest_cap;
    };
    if (legs.size() < 2 || (legs.size() == 2 && legs[0].straight() && legs[1].straight() &&
                            !(apart_at(0) && apart_at(legs[0].last)))) {
        constexpr double finest = 0.02;
        if (std::ranges::any_of(samples, [](const Sample& s) { return s.tolerance > finest; })) {
            samples.pop_back();
            for (Sample& sample : samples) {
                sample.tolerance /= 2;
            }
            return fit_ring_legs(samples);
        }
    }
    if (legs.size() == 1 && !surrounds(samples, legs[0])) {
        constexpr double speck_radius = 0.1;
        legs[0] = {0, legs[0].last, start, {}, speck_radius};
    }
    return legs;
}

}  // namespace windrow::detail::tracing
