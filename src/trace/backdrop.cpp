#include "trace/backdrop.hpp"

#include <span>

#include "core/interrupt.hpp"

namespace windrow::detail::tracing {
namespace {

/// In a picture with no grain, a colour this near to the backdrop's is the backdrop.
constexpr float clean_tolerance = 10;
constexpr double least_share_of_edge = 1.0 / 3;

/// Colour as a quadratic of place.
class Surface {
public:
    Surface(const Pixels& pixels, Color flat) : pixels_(pixels), factors_{flat} {}

    [[nodiscard]] Color at(Cell cell) const {
        const Terms terms = terms_at(cell);
        Color color;
        for (int i = 0; i < count; ++i) {
            color = color + (factors_[i] * terms[i]);
        }
        return color;
    }

    [[nodiscard]] float miss(Cell cell) const { return distance(at(cell), unpack(pixels_[cell])); }

    /// Moves by least squares towards those of the pixels that it is near. Returns their share.
    double follow(std::span<const Cell> cells, float tolerance) {
        std::array<std::array<double, count>, count> products{};
        std::array<Color, count> moves{};
        for (const Cell cell : cells) {
            if (miss(cell) <= tolerance) {
                const Terms terms = terms_at(cell);
                const Color rest = unpack(pixels_[cell]) - at(cell);
                for (int i = 0; i < count; ++i) {
                    moves[i] = moves[i] + (rest * terms[i]);
                    for (int j = 0; j < count; ++j) {
                        products[i][j] += terms[i] * terms[j];
                    }
                }
            }
        }
        const double near = products[0][0];
        // Damping keeps still what the pixels leave open, as when they are all on one side.
        for (int i = 0; i < count; ++i) {
            products[i][i] += 1e-3 * (near + 1) * (i > 2 ? 10 : 1);
        }
        for (int pivot = 0; pivot < count; ++pivot) {
            for (int i = 0; i < count; ++i) {
                const double share = i == pivot ? 0 : products[i][pivot] / products[pivot][pivot];
                moves[i] = moves[i] - (moves[pivot] * share);
                for (int j = 0; j < count; ++j) {
                    products[i][j] -= share * products[pivot][j];
                }
            }
        }
        for (int i = 0; i < count; ++i) {
            factors_[i] = factors_[i] + (moves[i] * (1 / products[i][i]));
        }
        return near / std::ssize(cells);
    }

private:
    static constexpr int count = 6;
    using Terms = std::array<float, count>;

    [[nodiscard]] Terms terms_at(Cell cell) const {
        const float x = (((2.F * cell.x) + 1) / pixels_.width) - 1;
        const float y = (((2.F * cell.y) + 1) / pixels_.height) - 1;
        return {1, x, y, x * x, x * y, y * y};
    }

    const Pixels& pixels_;
    std::array<Color, count> factors_;
};

/// A sample of a band along the edge, deep enough that a scanner's rim is little of it.
std::vector<Cell> edge_cells(const Pixels& pixels) {
    constexpr int along = 512;
    constexpr int depths = 8;
    constexpr int band_parts = 25;
    const int band = 1 + (std::min(pixels.width, pixels.height) / band_parts);
    const int step = 1 + ((pixels.width + pixels.height) / (2 * along));
    std::vector<Cell> cells;
    for (int depth = 0; depth < band; depth += 1 + (band / depths)) {
        for (int x = 0; x < pixels.width; x += step) {
            cells.insert(cells.end(), {{x, depth}, {x, pixels.height - 1 - depth}});
        }
        for (int y = 0; y < pixels.height; y += step) {
            cells.insert(cells.end(), {{depth, y}, {pixels.width - 1 - depth, y}});
        }
    }
    return cells;
}

std::vector<Cell> grid_cells(const Pixels& pixels) {
    constexpr int across = 96;
    std::vector<Cell> cells;
    for (int y = 0; y < pixels.height; y += 1 + (pixels.height / across)) {
        for (int x = 0; x < pixels.width; x += 1 + (pixels.width / across)) {
            cells.push_back({x, y});
        }
    }
    return cells;
}

float tolerance_at(const Scene& scene, std::span<const Cell> cells) {
    std::vector<float> steps;
    for (const Cell at : cells) {
        steps.push_back(
            distance(unpack(scene.pixels[at]), unpack(scene.pixels.clamped(at + Cell{2, 1}))));
    }
    const auto grain = steps.begin() + (std::ssize(steps) / 2);
    std::ranges::nth_element(steps, grain);
    constexpr float widest = 40;
    return std::min(clean_tolerance + (1.5F * *grain) + (3 * scene.noise), widest);
}

Color commonest_color(const Pixels& pixels, std::span<const Cell> cells, float tolerance) {
    constexpr std::size_t candidates = 64;
    Color commonest;
    std::ptrdiff_t most = 0;
    for (std::size_t i = 0; i < cells.size(); i += (cells.size() / candidates) | 1) {
        const Color color = unpack(pixels[cells[i]]);
        const auto count = std::ranges::count_if(
            cells, [&](Cell at) { return distance(unpack(pixels[at]), color) <= tolerance; });
        if (count > most) {
            most = count;
            commonest = color;
        }
    }
    return commonest;
}

/// The paint that has half of the cells, or `none`.
std::uint32_t majority_paint(const Painting& painting, std::span<const Cell> cells) {
    std::vector<std::size_t> counts(painting.paints.size());
    for (const Cell at : cells) {
        if (2 * ++counts[painting.labels[at]] >= cells.size()) {
            return painting.labels[at];
        }
    }
    return none;
}

/// A band of shading matches by its pixels, and a small hole, whose pixels are all mixed, by its
/// paint.
std::vector<bool> paints_on(const Surface& surface, const Painting& painting, float tolerance) {
    struct Votes {
        double area = 0;
        double near_pixels = 0;
        double near_paint = 0;
    };
    std::vector<Votes> votes(painting.paints.size());
    painting.labels.for_each_run([&](Cell at, int end) {
        poll_interrupt();
        const std::uint32_t paint = painting.labels[at];
        constexpr int samples_per_run = 16;
        const int step = 1 + ((end - at.x) / samples_per_run);
        for (at.x += step / 2; at.x < end; at.x += step) {
            const float off = distance(surface.at(at), painting.paints[paint].at(at));
            votes[paint].area += step;
            votes[paint].near_pixels += surface.miss(at) <= tolerance ? step : 0;
            votes[paint].near_paint += off <= tolerance ? step : 0;
        }
    });
    std::vector<bool> on;
    on.reserve(votes.size());
    for (const Votes& vote : votes) {
        on.push_back(std::max(vote.near_pixels, vote.near_paint) > 0.7 * vote.area);
    }
    return on;
}

}  // namespace

Backdrop find_backdrop(const Scene& scene, const Painting& painting) {
    constexpr int rounds = 12;
    const std::vector<Cell> edge = edge_cells(scene.pixels);
    const float tolerance = tolerance_at(scene, edge);
    Backdrop backdrop{commonest_color(scene.pixels, edge, tolerance), {}};
    if (backdrop.color.a <= tolerance) {
        return {};
    }
    Surface surface(scene.pixels, backdrop.color);
    double share = 0;
    for (int round = 0; round < rounds; ++round) {
        share = surface.follow(edge, tolerance);
    }
    if (share >= least_share_of_edge) {
        const std::vector<Cell> grid = grid_cells(scene.pixels);
        for (int round = 0; round < rounds; ++round) {
            surface.follow(grid, tolerance);
        }
        backdrop.paints = paints_on(surface, painting, tolerance);
    }
    // Whatever its shading or texture, the tracer saw one thing there.
    if (const std::uint32_t paint = majority_paint(painting, edge); paint != none) {
        // Two colours that share the edge are not both the background.
        constexpr float widest_shading = 80;
        if (distance(painting.paints[paint].color, backdrop.color) > widest_shading &&
            painting.paints[paint].solid()) {
            backdrop.paints.clear();
        }
        backdrop.paints.resize(painting.paints.size());
        backdrop.paints[paint] = true;
        backdrop.color = painting.paints[paint].color;
    }
    if (std::ranges::count(backdrop.paints, true) == 0) {
        return {backdrop.color, {}};
    }
    const auto is_backdrop = [&](Cell at) -> bool { return backdrop.paints[painting.labels[at]]; };
    backdrop.share_of_edge = 1.0 * std::ranges::count_if(edge, is_backdrop) / std::ssize(edge);
    return backdrop;
}

}  // namespace windrow::detail::tracing
