#include "large/outlines.hpp"

#include <algorithm>
#include <limits>

#include "core/arrays.hpp"
#include "core/fail.hpp"

namespace windrow::detail::large {
namespace {

/// Outlining takes 5 bytes for each.
constexpr std::int64_t max_outline_window_pixels = 100'000'000;

void append_region(Polygons& to, const Polygons& from, std::size_t region) {
    for (auto polygon = from.region_offsets[region]; polygon < from.region_offsets[region + 1];
         ++polygon) {
        for (auto ring = from.polygon_offsets[polygon]; ring < from.polygon_offsets[polygon + 1];
             ++ring) {
            to.points.insert(to.points.end(), from.points.begin() + from.ring_offsets[ring],
                             from.points.begin() + from.ring_offsets[ring + 1]);
            if (constexpr auto most = std::numeric_limits<std::int32_t>::max();
                std::ssize(to.points) > most) {
                fail(ErrorCode::unsupported, "the outlines have more than ", most, " points");
            }
            to.ring_offsets.push_back(static_cast<std::int32_t>(to.points.size()));
        }
        to.polygon_offsets.push_back(static_cast<std::int32_t>(to.ring_offsets.size() - 1));
    }
    to.region_offsets.push_back(static_cast<std::int32_t>(to.polygon_offsets.size() - 1));
}

class Outliner {
public:
    Outliner(LabelStore& labels, const Array& bounds, const Box& whole)
        : labels_(labels), bounds_(bounds), whole_(whole), places_(bounds.capacity()) {}

    [[nodiscard]] Box box_of(std::uint32_t name) const {
        const auto* const row =
            host_data<const std::uint32_t>(bounds_) + (std::size_t{4} * (name - 1));
        return {{0, row[1], row[0]}, {1, row[3], row[2]}};
    }

    /// `names` ascend.
    void add(std::span<const std::uint32_t> names) {
        Box hull = box_of(names.front());
        for (const std::uint32_t name : names) {
            for (int axis = 1; axis < 3; ++axis) {
                hull.begin[axis] = std::min(hull.begin[axis], box_of(name).begin[axis]);
                hull.end[axis] = std::max(hull.end[axis], box_of(name).end[axis]);
            }
        }
        if (hull.pixels() <= max_outline_window_pixels) {
            // An outline has a point wherever its neighbour changes.
            outline(names, hull.grown({0, 1, 1}, whole_));
        } else if (names.size() > 1) {
            add(names.first(names.size() / 2));
            add(names.subspan(names.size() / 2));
        } else {
            throw NeedsWhole(concat("a region spans ", hull.width(), "x", hull.rows(),
                                    " pixels, and a polygon may span ", max_outline_window_pixels));
        }
    }

    [[nodiscard]] Polygons in_order() const {
        Polygons ordered;
        ordered.points.reserve(found_.points.size());
        for (const std::uint32_t place : places_) {
            append_region(ordered, found_, place);
        }
        return ordered;
    }

private:
    void outline(std::span<const std::uint32_t> names, const Box& window) {
        const LocalRegions regions = labels_.read(window);
        Polygons polygons = region_polygons(regions.of(window));
        for (auto& [x, y] : polygons.points) {
            x += static_cast<std::int32_t>(window.begin[2]);
            y += static_cast<std::int32_t>(window.begin[1]);
        }
        for (std::size_t region = 0; region < regions.names.size(); ++region) {
            if (std::ranges::binary_search(names, regions.names[region])) {
                places_[regions.names[region] - 1] = found_.region_offsets.size() - 1;
                append_region(found_, polygons, region);
            }
        }
    }

    LabelStore& labels_;
    const Array& bounds_;
    Box whole_;
    Polygons found_;
    std::vector<std::uint32_t> places_;  ///< Of each region in those.
};

}  // namespace

Polygons outlines_in_order(const Walk& walk, const Lattice& lattice, LabelStore& labels,
                           const Array& bounds) {
    Outliner outliner(labels, bounds, lattice.whole());
    std::vector<std::vector<std::uint32_t>> starting_in(lattice.count());
    for (std::int64_t name = 1; name <= bounds.capacity(); ++name) {
        starting_in[lattice.block_at(outliner.box_of(name).begin)].push_back(name);
    }
    walk.each("outlining", lattice, [&](std::int64_t block) {
        if (!starting_in[block].empty()) {
            outliner.add(starting_in[block]);
        }
    });
    return outliner.in_order();
}

}  // namespace windrow::detail::large
