#pragma once

#include <cstdint>
#include <deque>
#include <windrow/regions.hpp>

#include "large/label_store.hpp"

// The tables of regions that lie in many blocks of an image of two axes. All is on a CPU device.
namespace windrow::detail::large {

/// What measuring or drawing a core needs of the labels: it goes on to the right and below.
Box measured_window(const Box& core, const Box& whole);

/// Whole numbers are exactly those of region_stats(). Floats are rounded once for each block.
class StatsSum {
public:
    StatsSum(const Device& cpu, std::int64_t count, int channels);

    /// `image` is that of the core.
    void add(const LocalRegions& regions, const Box& core, const Image& image);
    [[nodiscard]] const RegionStats& stats() const { return stats_; }

    /// mean_colors() of a core, once all have been added.
    [[nodiscard]] Image mean_colors(const LocalRegions& regions, const Box& core,
                                    const Image& image) const;

private:
    RegionStats stats_;
};

/// Gives exactly region_adjacency(). `regions` are those of a core's measured_window().
class AdjacencySum {
public:
    void add(const LocalRegions& regions, const Box& core);
    [[nodiscard]] Adjacency finish(const Device& cpu);

private:
    struct Border {
        std::uint32_t a;
        std::uint32_t b;
        std::int32_t length;  ///< Negative where it was counted twice.
    };

    std::deque<Border> borders_;
};

/// Likewise for region_shapes().
class ShapesSum {
public:
    ShapesSum(const Device& cpu, std::int64_t count);

    void add(const LocalRegions& regions, const Box& core);
    [[nodiscard]] RegionShapes finish() const;

private:
    Array totals_;
};

}  // namespace windrow::detail::large
