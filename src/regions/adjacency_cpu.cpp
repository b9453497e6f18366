#include <algorithm>
#include <atomic>

#include "core/arrays.hpp"
#include "cpu/parallel.hpp"
#include "regions/adjacency.hpp"
#include "regions/labels.hpp"

namespace windrow::detail {
namespace {

// Holds the borders that cross a row of a 4K picture, so that few sides need an atomic.
constexpr std::size_t recent_borders = 2048;

struct Border {
    std::uint32_t low = 0;
    std::uint32_t high = 0;
    std::uint32_t length = 0;
};

/// One task's way into the shared table.
class BorderCounter {
public:
    BorderCounter(const BorderTable& table, std::int64_t regions)
        : writer_(table),
          used_(*host_data<std::uint32_t>(table.used)),
          slots_(table.slots()),
          regions_(regions) {}

    void count_side(std::uint32_t a, std::uint32_t b, std::uint32_t weight) {
        const auto [low, high] = std::minmax(a, b);
        if (low == 0 || high > regions_) {
            return;
        }
        Border& recent = recent_[pair_hash(low, high) % recent_borders];
        if (recent.low != low || recent.high != high) {
            insert(recent);
            recent = {low, high};
        }
        recent.length += weight;
    }

    void finish() {
        for (const Border& border : recent_) {
            insert(border);
        }
    }

private:
    void insert(const Border& border) {
        if (border.length > 0 && used_ <= slots_ / 2 &&
            writer_.add(border.low, border.high, border.length)) {
            ++used_;
        }
    }

    BorderWriter writer_;
    std::atomic_ref<std::uint32_t> used_;
    std::int64_t slots_;
    std::int64_t regions_;
    std::vector<Border> recent_ = std::vector<Border>(recent_borders);
};

}  // namespace

void count_borders_cpu(const Regions& regions, const FaceWeights& weights,
                       const BorderTable& table) {
    const Array labels = regions.labels();
    const Extent extent = any_label_extent("region_adjacency", labels);
    const std::int64_t height = extent.height;
    const std::int64_t width = extent.width;
    const auto count_rows = [&](std::int64_t first, std::int64_t last) {
        BorderCounter counter(table, regions.count());
        std::vector<std::uint32_t> positions(width + position_slack);
        const auto compare = [&](const std::uint32_t* a, const std::uint32_t* b, std::int64_t count,
                                 std::uint32_t weight) {
            const std::int64_t found = find_differences(a, b, count, positions.data());
            for (const std::uint32_t x : std::span(positions.data(), found)) {
                counter.count_side(a[x], b[x], weight);
            }
        };
        for (std::int64_t y = first; y < last; ++y) {
            const auto* const row = host_data<const std::uint32_t>(labels) + (y * width);
            compare(row, row + 1, width - 1, weights[0]);
            compare(row, row + width, (y + 1) % height != 0 ? width : 0, weights[1]);
            if (weights[2] != 0 && y + height < extent.rows()) {
                compare(row, row + (height * width), width, weights[2]);
            }
        }
        counter.finish();
    };
    cpu::parallel_for(labels.device(), extent.rows(), rows_per_task(width), count_rows);
}

}  // namespace windrow::detail
