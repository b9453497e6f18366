// Greedy merging on the adjacency graph. The queue holds each region's most alike neighbour, and
// not every edge: whichever end of an edge changed last has looked at it since, so the queue's top
// is the most alike pair of all once it proves to be up to date.

#include "regions/merge_by_color.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <span>
#include <tuple>
#include <utility>

#include "core/disjoint_sets.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "core/interrupt.hpp"
#include "regions/stats.hpp"

namespace windrow::detail {
namespace {

// Looking at all neighbours after each merge is quadratic for a background with many islands. So a
// region earns this many looks a merge, and with more neighbours waits until it has enough.
// Meanwhile its neighbours' own entries stand in for it.
constexpr std::size_t looks_per_merge = 512;

struct Region {
    std::span<double> color;
    double area = 0;
    std::vector<std::uint32_t> neighbours;  ///< Some may have been merged into others since.
    std::uint32_t merges = 0;
    std::uint32_t merges_at_last_look = 0;
    std::uint32_t looks = 0;
    std::uint64_t seen_in_look = 0;
};

struct Candidate {
    double distance;  ///< Squared.
    std::uint32_t region;
    std::uint32_t neighbour;
    std::uint32_t look;            ///< Only a region's latest look counts.
    std::uint32_t merges_of_both;  ///< If this has changed, so has the distance.

    bool operator>(const Candidate& other) const {
        const auto order = [](const Candidate& c) {
            return std::tuple(c.distance, std::min(c.region, c.neighbour),
                              std::max(c.region, c.neighbour), c.region, c.look);
        };
        return order(*this) > order(other);
    }
};

class Merger {
public:
    explicit Merger(std::vector<Region> regions)
        : regions_(std::move(regions)), sets_(regions_.size()) {
        for (std::uint32_t region = 0; region < regions_.size(); ++region) {
            look(region);
        }
    }

    /// Merges the most alike neighbours, unless they are further apart than `tolerance`.
    bool merge_next(double tolerance) {
        do {
            while (!queue_.empty() && queue_.top().distance <= tolerance * tolerance) {
                const Candidate top = queue_.top();
                queue_.pop();
                if (!sets_.is_root(top.region) || regions_[top.region].looks != top.look) {
                    continue;
                }
                if (sets_.is_root(top.neighbour) &&
                    merges_of(top.region, top.neighbour) == top.merges_of_both) {
                    merge(top.region, top.neighbour);
                    return true;
                }
                look(top.region);
            }
        } while (catch_up());
        return false;
    }

    std::uint32_t root(std::uint32_t region) { return sets_.find(region); }

private:
    [[nodiscard]] std::uint32_t merges_of(std::uint32_t a, std::uint32_t b) const {
        return regions_[a].merges + regions_[b].merges;
    }

    /// Queues the region's most alike neighbour, and tidies its list on the way.
    void look(std::uint32_t index) {
        Region& region = regions_[index];
        region.merges_at_last_look = region.merges;
        region.seen_in_look = ++all_looks_;
        Candidate best{INFINITY, index, index, ++region.looks, 0};
        std::size_t kept = 0;
        for (std::size_t i = 0; i < region.neighbours.size(); ++i) {
            const std::uint32_t other = root(region.neighbours[i]);
            if (std::exchange(regions_[other].seen_in_look, all_looks_) == all_looks_) {
                continue;
            }
            region.neighbours[kept++] = other;
            double distance = 0;
            for (std::size_t c = 0; c < region.color.size(); ++c) {
                const double difference = region.color[c] - regions_[other].color[c];
                distance += difference * difference;
            }
            if (std::tie(distance, other) < std::tie(best.distance, best.neighbour)) {
                best = {distance, index, other, region.looks, merges_of(index, other)};
            }
        }
        region.neighbours.resize(kept);
        if (kept > 0) {
            queue_.push(best);
        }
    }

    void merge(std::uint32_t keeper, std::uint32_t other) {
        if (regions_[keeper].neighbours.size() < regions_[other].neighbours.size()) {
            std::swap(keeper, other);
        }
        Region& into = regions_[keeper];
        const Region from = std::exchange(regions_[other], {});
        sets_.attach(other, keeper);
        into.area += from.area;
        for (std::size_t c = 0; c < into.color.size(); ++c) {
            into.color[c] += (from.color[c] - into.color[c]) * (from.area / into.area);
        }
        into.neighbours.insert(into.neighbours.end(), from.neighbours.begin(),
                               from.neighbours.end());
        const std::size_t unseen_merges = ++into.merges - into.merges_at_last_look;
        if (into.neighbours.size() <= looks_per_merge * unseen_merges) {
            look(keeper);
        } else {
            ++into.looks;
            behind_.push_back(keeper);
        }
    }

    /// Before stopping, looks at every edge that was put off. Returns whether there was one.
    bool catch_up() {
        bool any = false;
        for (const std::uint32_t index : std::exchange(behind_, {})) {
            const Region& region = regions_[index];
            if (region.merges != region.merges_at_last_look) {
                any = true;
                look(index);
                for (const std::uint32_t neighbour : region.neighbours) {
                    look(neighbour);
                }
            }
        }
        return any;
    }

    std::vector<Region> regions_;
    DisjointSets sets_;
    std::vector<std::uint32_t> behind_;
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue_;
    std::uint64_t all_looks_ = 0;
};

/// Each region's mean in 8-bit levels, scaled by any alpha.
std::vector<double> levels_of(const RegionColors& colors, const std::vector<ValueRange>& ranges) {
    const Channels channels = colors.format.channels;
    const double alpha_to_levels = 255 / white_of(colors.format.dtype);
    std::vector<double> levels(colors.means.size());
    for (std::size_t first = 0; first < levels.size(); first += channels.count) {
        const float* const mean = &colors.means[first];
        const double alpha = channels.has_alpha() ? mean[channels.colors()] * alpha_to_levels : 255;
        std::fill_n(&levels[first], channels.count, alpha);
        for (std::size_t c = 0; c < ranges.size(); ++c) {
            const auto [low, high] = ranges[c];
            levels[first + c] = (mean[c] - low) * (255 / (high - low)) * (alpha / 255);
        }
    }
    return levels;
}

std::vector<Region> region_graph(const Regions& regions, const RegionColors& colors,
                                 std::span<double> levels) {
    const std::size_t channels = colors.format.channels.count;
    std::vector<Region> graph(colors.areas.size());
    for (std::size_t index = 0; index < graph.size(); ++index) {
        graph[index].area = colors.areas[index];
        graph[index].color = levels.subspan(index * channels, channels);
    }
    const auto edges = region_adjacency(regions).edges.read<std::uint32_t>();
    for (std::size_t end = 0; end < edges.size(); ++end) {
        graph[edges[end] - 1].neighbours.push_back(edges[end ^ 1] - 1);
    }
    return graph;
}

}  // namespace

RegionColors read_colors(const Regions& regions, const Image& image) {
    const RegionStats stats = measure_moments(regions, image);
    RegionColors colors{any_raster_of(image), stats.area.read<std::uint32_t>(),
                        stats.mean.read<float>()};
    for (std::size_t i = 0; i < colors.means.size(); ++i) {
        require(std::isfinite(colors.means[i]), "merge_regions: region ",
                (i / image.channels()) + 1, " has a sample that is NaN or infinite");
    }
    return colors;
}

Regions merge_by_color(const Regions& regions, const RegionColors& colors,
                       const std::vector<ValueRange>& ranges, const MergeOptions& options) {
    const std::vector<std::uint32_t>& areas = colors.areas;
    std::vector<double> levels = levels_of(colors, ranges);
    Merger merger(region_graph(regions, colors, levels));
    std::int64_t left = std::ssize(areas) - std::ranges::count(areas, 0U);
    for (; left > options.count && merger.merge_next(options.tolerance); --left) {
        poll_interrupt();
    }

    std::vector<std::uint32_t> new_labels(areas.size());
    std::uint32_t count = 0;
    for (std::uint32_t index = 0; index < areas.size(); ++index) {
        std::uint32_t& label = new_labels[merger.root(index)];
        if (label == 0 && areas[index] > 0) {
            label = ++count;
        }
        new_labels[index] = label;
    }
    return {paint_regions(regions.labels(), upload(regions.labels().device(), new_labels)), count};
}

}  // namespace windrow::detail
