#include "trace/min_area.hpp"

#include <map>
#include <queue>

#include "core/disjoint_sets.hpp"
#include "core/interrupt.hpp"
#include "trace/borders.hpp"

namespace windrow::detail::tracing {
namespace {

struct Contact {
    std::uint32_t face;
    std::size_t length;
};

/// For each face, the one whose fill it takes: itself if it stays.
std::vector<std::uint32_t> find_heirs(const Labels& fills, const Faces& faces, double min_area) {
    std::vector<std::uint32_t> areas = faces.areas;
    std::vector<std::vector<Contact>> contacts(areas.size());
    for (const Chain& chain : find_borders(fills, faces).chains) {
        if (!chain.on_frame()) {
            contacts[chain.left].push_back({chain.right, chain.step_count});
            contacts[chain.right].push_back({chain.left, chain.step_count});
        }
    }
    using Entry = std::pair<std::uint32_t, std::uint32_t>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> smallest;
    for (std::uint32_t face = 0; face < areas.size(); ++face) {
        smallest.emplace(areas[face], face);
    }

    DisjointSets shapes(areas.size());
    const auto join = [&](std::uint32_t part, std::uint32_t whole) {
        shapes.attach(part, whole);
        areas[whole] += areas[part];
        if (areas[whole] < min_area) {
            contacts[whole].insert(contacts[whole].end(), contacts[part].begin(),
                                   contacts[part].end());
            smallest.emplace(areas[whole], whole);
        }
        contacts[part] = {};
    };
    while (!smallest.empty() && smallest.top().first < min_area) {
        poll_interrupt();
        const auto [area, face] = smallest.top();
        smallest.pop();
        if (!shapes.is_root(face) || area != areas[face]) {
            continue;
        }
        std::map<std::uint32_t, std::size_t> borders;
        for (const Contact& contact : contacts[face]) {
            borders[shapes.find(contact.face)] += contact.length;
        }
        borders.erase(face);
        if (borders.empty()) {
            continue;
        }
        const std::uint32_t heir =
            std::ranges::max_element(borders, {}, [](const auto& b) { return b.second; })->first;
        join(face, heir);
        // What the speck kept apart is now one shape.
        for (const auto& [other, length] : borders) {
            if (other != heir && faces.labels[other] == faces.labels[heir]) {
                join(other, heir);
            }
        }
    }
    std::vector<std::uint32_t> heirs(areas.size());
    for (std::uint32_t face = 0; face < heirs.size(); ++face) {
        heirs[face] = shapes.find(face);
    }
    return heirs;
}

/// Returns whether any pixel changed.
bool absorb_small_faces(const Coloring& coloring, double min_area, Painting& painting) {
    Labels fills = painting.labels;
    for (std::uint32_t& label : fills.values) {
        label = coloring.fill_of_paint[label];
    }
    const Faces faces = find_faces(fills);
    if (std::ranges::min(faces.areas) >= min_area) {
        return false;
    }
    const std::vector<std::uint32_t> heirs = find_heirs(fills, faces, min_area);
    std::vector<std::uint32_t> paint_of_face(heirs.size());
    faces.map.for_each_run(
        [&](Cell first, int /*end*/) { paint_of_face[faces.map[first]] = painting.labels[first]; });
    bool changed = false;
    faces.map.for_each_run([&](Cell first, int end) {
        const std::uint32_t heir = heirs[faces.map[first]];
        if (faces.labels[heir] != fills[first]) {
            std::fill_n(&painting.labels[first], end - first.x, paint_of_face[heir]);
            changed = true;
        }
    });
    return changed;
}

}  // namespace

void enforce_min_area(const Coloring& coloring, double min_area, Painting& painting) {
    // Which pixels join across a corner depends on those around, so a round may cut new crumbs off.
    constexpr int most_rounds = 8;
    for (int round = 0; round < most_rounds && min_area > 1; ++round) {
        if (!absorb_small_faces(coloring, min_area, painting)) {
            break;
        }
    }
}

}  // namespace windrow::detail::tracing
