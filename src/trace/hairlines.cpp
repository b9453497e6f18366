#include "trace/hairlines.hpp"

#include "trace/borders.hpp"

namespace windrow::detail::tracing {
namespace {

constexpr std::size_t longest_gap = 64;
/// The mean share of the ink that the gap's pixels must have room for.
constexpr float least_ink = 0.12F;

/// The corner a few steps along a side.
Cell corner_along(const Borders& borders, Side side) {
    constexpr std::size_t reach = 3;
    const Chain& chain = borders.chains[side / 2];
    const std::span<const std::uint8_t> steps = borders.steps_of(chain);
    Cell corner = borders.junctions[backwards(side) ? chain.to : chain.from].corner;
    for (std::size_t i = 0; i < std::min(reach, steps.size()); ++i) {
        corner = backwards(side) ? corner - four_ways[steps[steps.size() - 1 - i]]
                                 : corner + four_ways[steps[i]];
    }
    return corner;
}

/// The face that ends in a thin tip where `side` starts, if there is one.
std::uint32_t tip_at_start(const Borders& borders, Side side) {
    constexpr double widest_tip = 3.2;
    const Chain& chain = borders.chains[side / 2];
    std::vector<Side> others;
    for (const Side other : borders.junctions[backwards(side) ? chain.to : chain.from].leaving) {
        if (other != none && other != side) {
            others.push_back(other);
        }
    }
    if (others.size() != 2 || distance(to_point(corner_along(borders, others[0])),
                                       to_point(corner_along(borders, others[1]))) > widest_tip) {
        return none;
    }
    const std::uint32_t face = borders.owner(others[0]);
    return face == chain.left || face == chain.right ? borders.neighbour(others[0]) : face;
}

}  // namespace

// With t the second colour's share, the sum of t(1 - t) is a sixth for each unit of a crisp edge.
bool is_wide_edge(const Scene& scene, Cell at, Color first, Color second) {
    constexpr int reach = 2;
    constexpr int side = (2 * reach) + 2;
    const float ringing = 2 * scene.noise / (distance(first, second) + 1);
    std::array<std::array<float, side>, side> shares{};
    for (int y = 0; y < side; ++y) {
        for (int x = 0; x < side; ++x) {
            const Color color =
                scene.comparable(unpack(scene.pixels.clamped(at + Cell{x - reach, y - reach})));
            shares[y][x] = unmix(color, first, second).shares[1];
        }
    }
    double mixed = 0;
    double edge = 0;
    for (int y = 0; y + 1 < side; ++y) {
        for (int x = 0; x + 1 < side; ++x) {
            const float t = shares[y][x];
            mixed += std::max(0.F, (t * (1 - t)) - ringing);
            const Point falling{shares[y + 1][x + 1] - t, shares[y][x + 1] - shares[y + 1][x]};
            edge += length(falling) / std::numbers::sqrt2;
        }
    }
    constexpr double widest_crisp = 0.24;
    return mixed > widest_crisp * square(scene.softness) * edge;
}

void mend_hairlines(const Scene& scene, Painting& painting) {
    const Faces faces = find_faces(painting.labels);
    const Borders borders = find_borders(painting.labels, faces);
    const std::vector<std::size_t> perimeters = borders.perimeters(faces.areas.size());
    const auto broad = [&](std::uint32_t face) { return faces.areas[face] > perimeters[face]; };
    std::vector<Cell> line;
    for (Side side = 0; side < 2 * borders.chains.size(); side += 2) {
        const Chain& chain = borders.chains[side / 2];
        if (chain.ring() || chain.on_frame() || chain.step_count > longest_gap) {
            continue;
        }
        const std::uint32_t first = tip_at_start(borders, side);
        const std::uint32_t second = first == none ? none : tip_at_start(borders, side + 1);
        if (second == none || faces.labels[first] != faces.labels[second]) {
            continue;
        }

        line.clear();
        float room = 0;
        std::size_t thin = 0;
        Cell corner = chain.start;
        for (const std::uint8_t way : borders.steps_of(chain)) {
            const auto paint = [&](std::uint32_t face, Cell at) {
                return scene.comparable(painting.paints[faces.labels[face]].at(at));
            };
            const auto ink_in = [&](Cell at) {
                return unmix(scene.comparable(unpack(scene.pixels[at])), paint(first, at),
                             paint(chain.left, at), paint(chain.right, at))
                    .shares[0];
            };
            const Cell right = corner + right_pixel[way];
            const Cell left = corner + right_pixel[(way + 3) % 4];
            line.push_back(ink_in(right) >= ink_in(left) ? right : left);
            room += ink_in(line.back());
            const bool thick = faces.map.clamped(right + (right - left)) == chain.right &&
                               faces.map.clamped(left + (left - right)) == chain.left;
            thin += thick ? 0 : 1;
            corner = corner + four_ways[way];
        }
        // If a side is thin too, the chain is the flank of a line, not a gap in one.
        const bool gap =
            3 * thin <= line.size() || (broad(chain.left) && broad(chain.right) && !broad(first));
        if (gap && room >= least_ink * static_cast<float>(line.size())) {
            for (const Cell at : line) {
                painting.labels[at] = faces.labels[first];
            }
        }
    }
}

}  // namespace windrow::detail::tracing
