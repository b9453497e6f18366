#include "trace/faded_strokes.hpp"

#include "trace/borders.hpp"

namespace windrow::detail::tracing {
namespace {

constexpr std::size_t widest_joint = 6;
/// In pixels. What is larger, between two joints or with a free end, is taken as drawn.
constexpr std::uint32_t largest_stretch = 200;
constexpr std::uint32_t largest_tip = 24;

/// Whether both faces end at this corner, where at a crossing one would run on.
bool meet_end_to_end(const Faces& faces, const Chain& joint) {
    constexpr int reach = 4;
    std::array<int, 2> counts{};
    for (int y = -reach; y < reach; ++y) {
        for (int x = -reach; x < reach; ++x) {
            const std::uint32_t face = faces.map.value_or(joint.start + Cell{x, y}, none);
            counts[0] += face == joint.left ? 1 : 0;
            counts[1] += face == joint.right ? 1 : 0;
        }
    }
    return std::max(counts[0], counts[1]) <= 4 * reach;
}

}  // namespace

void mend_faded_strokes(Painting& painting) {
    const Faces faces = find_faces(painting.labels);
    const Borders borders = find_borders(painting.labels, faces);
    const std::vector<std::size_t> perimeters = borders.perimeters(faces.areas.size());
    const auto color_of = [&](std::uint32_t face) {
        return painting.paints[faces.labels[face]].color;
    };
    const auto thin = [&](std::uint32_t face) { return faces.areas[face] < perimeters[face]; };

    std::vector<std::uint32_t> paints = faces.labels;
    std::vector<int> joints(paints.size());
    for (Side side = 0; side < 2 * borders.chains.size(); ++side) {
        const Chain& chain = borders.chains[side / 2];
        if (chain.on_frame() || chain.step_count > widest_joint) {
            continue;
        }
        const std::uint32_t faded = borders.owner(side);
        const std::uint32_t hued = borders.neighbour(side);
        if (thin(faded) && thin(hued) && faces.areas[faded] <= largest_stretch &&
            2 * chroma_of(color_of(faded)) + 16 < chroma_of(color_of(hued)) &&
            std::abs(luma(color_of(faded) - color_of(hued))) < 110 &&
            meet_end_to_end(faces, chain) &&
            (++joints[faded] > 1 || faces.areas[faded] <= largest_tip)) {
            paints[faded] = faces.labels[hued];
        }
    }
    std::ranges::transform(faces.map.values, painting.labels.values.begin(),
                           [&](std::uint32_t face) { return paints[face]; });
}

}  // namespace windrow::detail::tracing
