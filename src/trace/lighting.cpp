#include "trace/lighting.hpp"

#include "trace/sampling.hpp"

namespace windrow::detail::tracing {
namespace {

constexpr int squares_across = 24;
constexpr int least_lit_side = 16;
/// Light fades slowly. A square that has less than this share of its neighbour's is solid ink.
constexpr float steepest_shade = 0.8F;

/// The paper's lightness in each square of a grid: that of nearly its lightest pixel.
Field<float> measure_paper(const Pixels& pixels, int side) {
    auto paper =
        Field<float>::filled(((pixels.width - 1) / side) + 1, ((pixels.height - 1) / side) + 1, 0);
    std::vector<float> levels;
    paper.for_each_cell([&](Cell square) {
        levels.clear();
        const int step = (side + 7) / 8;
        for (int y = 0; y < side; y += step) {
            for (int x = 0; x < side; x += step) {
                levels.push_back(luma(unpack(pixels.clamped((square * side) + Cell{x, y}))));
            }
        }
        paper[square] = std::max(1.F, quantile(levels, 0.8));
    });
    return paper;
}

/// Spreads from the lightest square, the lighter first, and carries the paper's level across ink.
void bridge_ink(Field<float>& paper) {
    auto reached = Field<std::uint8_t>::filled(paper.width, paper.height, 0);
    const auto lightest =
        static_cast<int>(std::ranges::max_element(paper.values) - paper.values.begin());
    const std::vector<float> seen = paper.values;
    const auto darker = [&](Cell a, Cell b) {
        return std::pair(seen[paper.index(a)], paper.index(a)) <
               std::pair(seen[paper.index(b)], paper.index(b));
    };
    std::vector<Cell> front{{lightest % paper.width, lightest / paper.width}};
    reached[front[0]] = 1;
    while (!front.empty()) {
        std::ranges::pop_heap(front, darker);
        const Cell from = front.back();
        front.pop_back();
        for (const Cell way : four_ways) {
            const Cell at = from + way;
            if (reached.value_or(at, 1) == 0) {
                reached[at] = 1;
                paper[at] = paper[at] < steepest_shade * paper[from] ? paper[from] : paper[at];
                front.push_back(at);
                std::ranges::push_heap(front, darker);
            }
        }
    }
}

}  // namespace

Lighting::Lighting(const Pixels& pixels)
    : side_(std::max(least_lit_side, std::max(pixels.width, pixels.height) / squares_across)),
      gains_(measure_paper(pixels, side_)),
      paper_(std::ranges::max(gains_.values)) {
    const std::vector<float> seen = gains_.values;
    bridge_ink(gains_);
    std::size_t inked = 0;
    for (std::size_t i = 0; i < seen.size(); ++i) {
        inked += seen[i] < gains_.values[i] ? 1 : 0;
    }
    // Mostly dark, it is light ink on a dark ground.
    for (float& level : gains_.values) {
        level = 2 * inked < seen.size() ? paper_ / level : 1;
    }
}

Color Lighting::evened(const Pixels& pixels, Cell at) const {
    const Point place = (centre_of(at) * (1.0 / side_)) - Point{0.5, 0.5};
    // Past the outer squares' centres, the trend goes on.
    const Cell square{std::max(0, std::min(static_cast<int>(place.x), gains_.width - 2)),
                      std::max(0, std::min(static_cast<int>(place.y), gains_.height - 2))};
    const auto between = [](double a, double b, double share) { return a + ((b - a) * share); };
    const auto along_row = [&](int down) {
        return between(gains_.clamped(square + Cell{0, down}),
                       gains_.clamped(square + Cell{1, down}), place.x - square.x);
    };
    const auto gain =
        static_cast<float>(std::max(1.0, between(along_row(0), along_row(1), place.y - square.y)));
    const Color color = unpack(pixels.clamped(at));
    const auto lit = [&](float level) { return std::min(level * gain, color.a); };
    return {lit(color.r), lit(color.g), lit(color.b), color.a};
}

float Lighting::darkness(const Pixels& pixels, Cell at) const {
    const Color color = evened(pixels, at);
    return std::max(0.F, (color.a / 255) - (luma(color) / paper_));
}

}  // namespace windrow::detail::tracing
