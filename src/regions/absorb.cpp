#include "regions/absorb.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/disjoint_sets.hpp"
#include "core/interrupt.hpp"

namespace windrow::detail {
namespace {

/// Between two regions, numbered from 0.
struct Border {
    std::uint32_t a;
    std::uint32_t b;
    std::uint32_t length;
};

/// The shortest first.
std::vector<Border> borders_of(const Regions& regions) {
    const Adjacency graph = region_adjacency(regions);
    const std::vector ends = graph.edges.read<std::uint32_t>();
    const std::vector lengths = graph.lengths.read<std::uint32_t>();
    std::vector<Border> borders(lengths.size());
    for (std::size_t i = 0; i < borders.size(); ++i) {
        borders[i] = {ends[2 * i] - 1, ends[(2 * i) + 1] - 1, lengths[i]};
    }
    std::ranges::stable_sort(borders, {}, &Border::length);
    return borders;
}

/// In each round, all small groups choose at once, by the areas that the round began with.
DisjointSets group_small(std::vector<std::uint32_t> areas, std::vector<Border> borders,
                         std::int64_t min_area) {
    DisjointSets groups(areas.size());
    std::vector<std::uint32_t> targets(areas.size());
    while (!borders.empty()) {
        poll_interrupt();
        for (auto& [lesser, greater, length] : borders) {
            lesser = groups.find(lesser);
            greater = groups.find(greater);
            // The lesser joins the greater, so that no chain of them closes on itself.
            if (std::pair(areas[greater], greater) < std::pair(areas[lesser], lesser)) {
                std::swap(lesser, greater);
            }
        }
        std::erase_if(borders, [&](const Border& border) {
            return border.a == border.b || areas[border.a] >= min_area;
        });
        for (const Border& border : borders) {
            targets[border.a] = border.b;  // The last, along the longest border, stays.
        }
        for (const Border& border : borders) {
            groups.attach(border.a, targets[border.a]);
        }
        for (const Border& border : borders) {
            areas[groups.find(border.a)] += std::exchange(areas[border.a], 0);
        }
    }
    return groups;
}

}  // namespace

Regions absorb_small_regions(const Regions& regions, std::int64_t min_area) {
    std::vector areas = region_stats(regions).area.read<std::uint32_t>();
    if (std::ranges::all_of(areas, [min_area](std::int64_t area) { return area >= min_area; })) {
        return regions;
    }
    DisjointSets groups = group_small(std::move(areas), borders_of(regions), min_area);
    std::vector<std::uint32_t> labels(groups.size());
    std::uint32_t count = 0;
    for (std::uint32_t region = 0; region < labels.size(); ++region) {
        std::uint32_t& of_group = labels[groups.find(region)];
        of_group = of_group != 0 ? of_group : ++count;
        labels[region] = of_group;
    }
    return {paint_regions(regions.labels(), upload(regions.labels().device(), labels)), count};
}

}  // namespace windrow::detail
