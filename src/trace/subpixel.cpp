// An edge that is nearer to horizontal than to vertical passes through at most two pixels of a
// column, so their coverages add up to its exact height there. Likewise for rows.

#include "trace/subpixel.hpp"

namespace windrow::detail::tracing {
namespace {

/// Edges of at least this contrast get the plain tolerance. On fainter ones an error shows less.
constexpr double strong_contrast = 250;
constexpr double most_faintness = 4;
/// Below this contrast, rounding hides where in the pixel an edge lies.
constexpr double least_contrast = 6;
/// The standard deviation of a staircase about its line, and a little more.
constexpr double staircase_tolerance = 0.36;
/// A junction is known only to the nearest corner.
constexpr double junction_tolerance = 0.8;

class EdgeReader {
public:
    EdgeReader(const Scene& scene, const Painting& painting) : scene_(scene), painting_(painting) {}

    struct Reading {
        double shift = 0;  ///< Of the edge from the crack, towards the second pixel.
        double contrast = 0;
        double residual = 0;
    };

    [[nodiscard]] Reading read(Cell first, Cell second) const {
        const Color first_paint = paint(first, first);
        const Color second_paint = paint(second, second);
        const double contrast = distance(first_paint, second_paint);
        if (contrast < least_contrast) {
            return {0, contrast, 0};
        }
        const Mixture back = intrusion(first, first_paint, second);
        const Mixture forth = intrusion(second, second_paint, first);
        return {forth.shares[1] - back.shares[1], contrast,
                std::max(back.residual, forth.residual)};
    }

private:
    [[nodiscard]] Color pixel(Cell at) const {
        return scene_.comparable(unpack(scene_.pixels[at]));
    }
    [[nodiscard]] Color paint(Cell of, Cell at) const {
        return scene_.comparable(painting_.paints[painting_.labels[of]].at(at));
    }

    /// Its second share is how much of pixel `at` is covered from the side of its neighbour `from`.
    [[nodiscard]] Mixture intrusion(Cell at, Color own, Cell from) const {
        const Labels& labels = painting_.labels;
        const Cell beyond = at + (at - from);

        const Color other = paint(from, at);
        if (!labels.contains(beyond) || labels[beyond] == labels[at]) {
            return unmix(pixel(at), own, other);
        }
        const Color third = paint(beyond, at);
        const bool between = dot(other - own, third - own) < 0;
        if (between || !are_in_line(own, other, third)) {
            return unmix(pixel(at), own, other, third);
        }
        // A hairline whose colour cannot tell its two sides apart lies towards the side that it
        // spills into. That is partly a guess.
        const float least_spill = scene_.exact_pixels ? 0.008F : 0.04F;
        constexpr float doubt = 0.3F;
        const float near = unmix(pixel(from), other, own).shares[1] + least_spill;
        const float far = unmix(pixel(beyond), third, own).shares[1] + least_spill;
        const float side = far / (near + far);
        Mixture mixture = unmix(pixel(at), own, blend(third, other, side));
        mixture.residual += doubt * mixture.shares[1] * distance(own, other);
        mixture.shares[1] *= side;
        return mixture;
    }

    const Scene& scene_;
    const Painting& painting_;
};

/// The steps around one of a chain's steps, or -1 past its ends.
struct Neighbourhood {
    std::span<const std::uint8_t> steps;
    bool ring;

    [[nodiscard]] int way(std::ptrdiff_t index) const {
        const std::ptrdiff_t count = std::ssize(steps);
        if (index >= 0 && index < count) {
            return steps[index];
        }
        return ring ? steps[(index + count) % count] : -1;
    }

    /// Whether the step is the riser between two treads of a stair.
    [[nodiscard]] bool riser(std::ptrdiff_t index) const {
        return way(index - 1) >= 0 && way(index - 1) == way(index + 1) &&
               way(index) != way(index - 1);
    }

    /// The edge then runs almost along the step's row or column, whose pixels tell little.
    [[nodiscard]] bool riser_of_shallow_stair(std::ptrdiff_t index) const {
        return riser(index) &&
               (way(index - 2) == way(index - 1) || way(index + 2) == way(index + 1));
    }
};

}  // namespace

EdgeReadings read_edge(const Scene& scene, const Painting& painting, const Chain& chain,
                       std::span<const std::uint8_t> steps) {
    const EdgeReader reader(scene, painting);
    const Neighbourhood around{steps, chain.ring()};
    EdgeReadings edge;
    edge.points.reserve(steps.size());
    Cell corner = chain.start;
    std::size_t antialiased = 0;
    bool stairs = false;
    for (std::ptrdiff_t i = 0; i < std::ssize(steps); corner = corner + four_ways[steps[i++]]) {
        stairs = stairs || around.riser(i);
        if (around.riser_of_shallow_stair(i)) {
            continue;
        }
        const Cell right = corner + right_pixel[steps[i]];
        const Cell left = corner + right_pixel[(steps[i] + 3) % 4];
        const auto [shift, contrast, residual] = reader.read(right, left);
        antialiased += std::abs(shift) * contrast > 2 + (2 * scene.noise) ? 1 : 0;
        const Point along = to_point(four_ways[steps[i]]);
        const Crack crack =
            (2 * std::min(scene.pixels.index(right), scene.pixels.index(left))) + (steps[i] % 2);
        EdgePoint point{to_point(corner) + (along * 0.5) - (right_of(along) * shift), crack,
                        contrast, residual};
        if (const auto known = painting.edge_points.find(crack);
            known != painting.edge_points.end()) {
            point.at = known->second;
            point.residual *= 0.3;  // The fit has explained most of it.
        }
        edge.points.push_back(point);
    }
    edge.jagged =
        stairs && !scene.restored && antialiased * 16 < edge.points.size() + (chain.ring() ? 0 : 2);
    return edge;
}

std::vector<Sample> sample_edge(const Scene& scene, const Painting& painting, const Chain& chain,
                                std::span<const std::uint8_t> steps, double tolerance) {
    const EdgeReadings edge = read_edge(scene, painting, chain, steps);
    std::vector<Sample> samples;
    samples.reserve(edge.points.size() + 2);
    if (!chain.ring()) {
        samples.push_back({to_point(chain.start), junction_tolerance});
    }
    for (const EdgePoint& point : edge.points) {
        const double faintness =
            std::clamp(strong_contrast / (point.contrast + 1), 1.0, most_faintness);
        const double doubt =
            (0.5 + (2 * scene.noise) + (point.residual / 2)) / (point.contrast + 1);
        const double slack = std::sqrt((square(tolerance) * faintness) + square(doubt));
        samples.push_back({point.at, std::clamp(slack, edge.jagged ? staircase_tolerance : 0,
                                                std::max(staircase_tolerance, 1.5 * tolerance))});
    }
    if (!chain.ring()) {
        Cell end = chain.start;
        for (const std::uint8_t way : steps) {
            end = end + four_ways[way];
        }
        samples.push_back({to_point(end), junction_tolerance});
    }
    return samples;
}

}  // namespace windrow::detail::tracing
