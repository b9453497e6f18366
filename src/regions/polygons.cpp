#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <windrow/polygons.hpp>
#include <windrow/primitives.hpp>

#include "core/arrays.hpp"
#include "core/disjoint_sets.hpp"
#include "core/fail.hpp"
#include "core/interrupt.hpp"
#include "cpu/parallel.hpp"
#include "regions/batch_labels.hpp"
#include "regions/labels.hpp"
#include "regions/polylines.hpp"

namespace windrow {
namespace detail::planar {
namespace {

constexpr std::int64_t max_outlined_side = 1 << 30;
constexpr std::size_t max_points = std::numeric_limits<std::int32_t>::max();

/// Tells apart the pieces of regions, whose pixels join by their sides.
class Pieces {
public:
    Pieces(const FaceMap& labels, std::int64_t count) {
        std::vector<std::uint32_t> positions(labels.width + position_slack);
        for (int y = 0; y < labels.height; ++y) {
            poll_interrupt();
            std::size_t above = row_starts_[std::max(y - 1, 0)];
            const auto add_run = [&](std::uint32_t label, int begin, int end) {
                runs_.push_back({begin, end, label});
                above = join_last_run(above, row_starts_[y]);
            };
            for_each_run(labels.row(y), labels.width, count, positions.data(), add_run);
            row_starts_.push_back(runs_.size());
        }
    }

    /// Pieces are numbered below this, with gaps, in the order of their first pixels.
    [[nodiscard]] std::size_t bound() const { return runs_.size(); }

    std::uint32_t at(Cell pixel) {
        const auto first = runs_.begin();
        const auto run = std::ranges::upper_bound(
            first + row_starts_[pixel.y], first + row_starts_[pixel.y + 1], pixel.x, {}, &Run::end);
        return sets_.find(run - first);
    }

private:
    struct Run {
        int begin;
        int end;
        std::uint32_t label;
    };

    /// Joins it to those of the runs from `above` to `end` that it touches. Returns where the next
    /// run of its row has to start looking.
    std::size_t join_last_run(std::size_t above, std::size_t end) {
        const Run run = runs_.back();
        const std::uint32_t member = sets_.add();
        while (above < end && runs_[above].end <= run.begin) {
            ++above;
        }
        for (std::size_t other = above; other < end && runs_[other].begin < run.end; ++other) {
            if (runs_[other].label == run.label) {
                sets_.unite(other, member);
            }
        }
        return above;
    }

    std::vector<Run> runs_;
    std::vector<std::size_t> row_starts_{0};
    DisjointSets sets_;
};

struct Ring {
    std::uint32_t label = 0;
    std::uint32_t piece = 0;
    std::uint32_t first_side = 0;
    std::uint32_t side_count = 0;
    bool hole = false;
};

struct Rings {
    std::vector<Ring> rings;
    std::vector<Side> sides;

    void add(const Borders& borders, std::span<const Side> ring) {
        std::int64_t area = 0;
        for (const Side side : ring) {
            area += (backwards(side) ? -1 : 1) * borders.chains[side / 2].area;
        }
        rings.push_back({borders.owner(ring[0]), 0, static_cast<std::uint32_t>(sides.size()),
                         static_cast<std::uint32_t>(ring.size()), area < 0});
        sides.insert(sides.end(), ring.begin(), ring.end());
    }

    /// Stable, and linear: keys are below `bound`.
    template <class Key>
    void sort_by(std::size_t bound, const Key& key) {
        std::vector<std::uint32_t> places(bound + 1);
        for (const Ring& ring : rings) {
            ++places[key(ring) + 1];
        }
        std::partial_sum(places.begin(), places.end(), places.begin());
        std::vector<Ring> sorted(rings.size());
        for (const Ring& ring : rings) {
            sorted[places[key(ring)]++] = ring;
        }
        rings = std::move(sorted);
    }
};

Cell pixel_of_owner(const Borders& borders, Side side) {
    const Chain& chain = borders.chains[side / 2];
    const int way = borders.steps[chain.first_step];
    return chain.start + right_pixel[backwards(side) ? (way + 3) % 4 : way];
}

std::uint32_t first_junction(const Borders& borders, Side side) {
    return backwards(side) ? borders.chains[side / 2].to : borders.chains[side / 2].from;
}

/// Returns a bound of the numbers. Where every region is one piece, they all stay 0.
std::size_t number_pieces(Rings& found, const FaceMap& labels, std::size_t count,
                          const Borders& borders) {
    std::vector<std::uint32_t> outer_rings(count + 1);
    for (const Ring& ring : found.rings) {
        outer_rings[ring.label] += ring.hole ? 0 : 1;
    }
    if (std::ranges::max(outer_rings) <= 1) {
        return 1;
    }
    Pieces pieces(labels, count);
    for (Ring& ring : found.rings) {
        ring.piece = pieces.at(pixel_of_owner(borders, found.sides[ring.first_side]));
    }
    return pieces.bound();
}

/// By label and then by piece, with a piece's outer ring before its holes.
///
/// A loop goes round one piece, and passes a junction twice where the piece touches itself. A valid
/// ring may not, so the loop is cut there, into rings that touch each other.
Rings find_rings(const FaceMap& labels, std::size_t count, const Borders& borders) {
    std::vector<std::uint32_t> groups(count + 1);
    std::iota(groups.begin(), groups.end(), 0);
    groups[0] = none;

    Rings found;
    std::vector<Side> path;
    std::vector<std::uint32_t> place_in_path(borders.junctions.size(), none);
    for (const Loop& loop : borders.loops(groups)) {
        if (borders.chains[loop.sides[0] / 2].ring()) {
            found.add(borders, loop.sides);
            continue;
        }
        for (const Side side : loop.sides) {
            place_in_path[first_junction(borders, side)] = path.size();
            path.push_back(side);
            if (const auto start = place_in_path[first_junction(borders, side ^ 1)];
                start != none) {
                const auto ring = std::span(path).subspan(start);
                found.add(borders, ring);
                for (const Side passed : ring) {
                    place_in_path[first_junction(borders, passed)] = none;
                }
                path.resize(start);
            }
        }
    }
    poll_interrupt();
    found.sort_by(2 * number_pieces(found, labels, count, borders), [](const Ring& ring) {
        return (std::size_t{2} * ring.piece) + (ring.hole ? 1 : 0);
    });
    found.sort_by(count + 1, [](const Ring& ring) { return ring.label; });
    return found;
}

void append_ring(Polygons& polygons, std::span<const Side> sides, const Polylines& lines) {
    auto& points = polygons.points;
    for (const Side side : sides) {
        const std::span<const Cell> line = lines.of(side / 2);
        for (std::size_t i = 0; i + 1 < line.size(); ++i) {
            const Cell point = line[backwards(side) ? line.size() - 1 - i : i];
            points.push_back({point.x, point.y});
        }
    }
    points.push_back(points[polygons.ring_offsets.back()]);
    if (points.size() > max_points) {
        fail(ErrorCode::limit_exceeded, "region_polygons: the outlines have more than ", max_points,
             " points");
    }
    polygons.ring_offsets.push_back(points.size());
}

Polygons assemble(const Rings& found, std::size_t count, const Polylines& lines) {
    Polygons polygons;
    polygons.region_offsets.resize(count + 1);
    for (const Ring& ring : found.rings) {
        if (!ring.hole) {
            polygons.polygon_offsets.push_back(polygons.polygon_offsets.back());
            ++polygons.region_offsets[ring.label];
        }
        ++polygons.polygon_offsets.back();
        append_ring(polygons, std::span(found.sides).subspan(ring.first_side, ring.side_count),
                    lines);
    }
    auto& offsets = polygons.region_offsets;
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    return polygons;
}

/// With 0 for every pixel that is in no region.
Array labels_on_host(const Regions& regions) {
    Array labels = regions.labels().to(cpu::host_of(regions.labels().device()));
    const auto count = static_cast<std::uint32_t>(regions.count());
    if (reduce(labels, Reduction::max).read<std::uint32_t>()[0] <= count) {
        return labels;
    }
    Array cleared = Array::empty(labels.device(), DType::u32, labels.shape());
    const std::uint32_t* const first = host_data<std::uint32_t>(labels);
    std::replace_copy_if(
        first, first + labels.size(), host_data<std::uint32_t>(cleared),
        [&](std::uint32_t label) { return label > count; }, 0U);
    return cleared;
}

Polygons outline(const Regions& regions, double tolerance) {
    const Shape shape = regions.labels().shape();
    require(shape.size() == 2, "region_polygons: volumes are not supported, got labels of shape ",
            shape);
    require(std::isfinite(tolerance) && tolerance >= 0,
            "region_polygons: tolerance must be finite and at least 0, got ", tolerance);
    if (std::max(shape[0], shape[1]) > max_outlined_side) {
        fail(ErrorCode::limit_exceeded, "region_polygons: a side has at most ", max_outlined_side,
             " pixels, got labels of shape ", shape);
    }
    const Array labels = labels_on_host(regions);
    const FaceMap map{static_cast<int>(shape[1]), static_cast<int>(shape[0]),
                      host_data<std::uint32_t>(labels)};
    const Borders borders = walk_borders(map, [](Cell) { return Diagonal::neither; });
    Polylines lines = exact_polylines(borders);
    if (tolerance > 0) {
        lines = simplified(lines, borders, {map.width, map.height}, tolerance);
    }
    return assemble(find_rings(map, regions.count(), borders), regions.count(), lines);
}

}  // namespace
}  // namespace detail::planar

Polygons region_polygons(const Regions& regions, const PolygonOptions& options) {
    detail::require_no_batch("region_polygons", regions);
    return detail::planar::outline(regions, options.tolerance);
}

}  // namespace windrow
