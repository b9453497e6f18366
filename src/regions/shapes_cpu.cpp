// The twin of shapes.wgsl. Runs lie along rows here, and meet in a table that is private to the
// task.

#include <algorithm>
#include <atomic>
#include <utility>

#include "core/arrays.hpp"
#include "cpu/parallel.hpp"
#include "regions/labels.hpp"
#include "regions/shapes.hpp"

namespace windrow::detail {
namespace {

using Wide = __uint128_t;
using Word = std::uint64_t;

// Labels that lie side by side are mostly close in number.
constexpr std::size_t table_slots = 512;

struct Slot {
    std::uint32_t label = 0;
    std::array<Wide, shape_counters(3)> counters{};
};

/// Whoever wraps a word carries, so the final words do not depend on the order.
void flush(Slot& slot, int counters, std::uint32_t* totals) {
    for (int index = 0; slot.label != 0 && index < counters; ++index) {
        std::uint32_t* word =
            totals + ((((slot.label - Word{1}) * counters) + index) * counter_words);
        for (Wide rest = std::exchange(slot.counters[index], 0); rest != 0; ++word) {
            const auto part = static_cast<std::uint32_t>(rest);
            const bool wraps =
                std::atomic_ref(*word).fetch_add(part, std::memory_order_relaxed) > ~part;
            rest = (rest >> 32) + (wraps ? 1 : 0);
        }
    }
}

void add_moments(Slot& slot, int axes, Word begin, Word end, Word y, Word z) {
    const auto squares_below = [](Word x) { return (x - 1) * x * ((2 * x) - 1) / 6; };
    const Word area = end - begin;
    const std::array place{Word{0}, y, z};
    const std::array sums{(begin + end - 1) * area / 2, y * area, z * area};
    slot.counters[0] += area;
    for (int j = 0, index = first_product(axes); j < axes; ++j) {
        slot.counters[1 + j] += sums[j];
        for (int i = 0; i <= j; ++i, ++index) {
            slot.counters[index] +=
                j == 0 ? squares_below(end) - squares_below(begin) : sums[i] * place[j];
        }
    }
}

/// From how many of the pixels at its sides and corners are on the same region's border.
constexpr Step step_of(int sides, int corners) {
    if ((sides == 2 || sides == 3) && corners <= 2) {
        return Step::straight;
    }
    if (sides <= 1 && corners == sides + 2) {
        return Step::diagonal;
    }
    return sides == 1 && (corners == 1 || corners == 2) ? Step::turning : Step::none;
}

/// Three rows of an image that have only the labels of border pixels, and a 0 at each end.
class BorderRows {
public:
    BorderRows(const std::uint32_t* labels, const Extent& extent, std::int64_t first)
        : labels_(labels), extent_(extent), next_(first - 1) {
        rows_.fill(std::vector<std::uint32_t>(extent.width + 2));
    }

    /// Rows come in their order.
    void centre_on(std::int64_t y) {
        for (next_ = std::max(next_, y - 1); next_ <= y + 1; ++next_) {
            std::ranges::rotate(rows_, rows_.begin() + 1);
            read_row(rows_[2].data() + 1);
        }
    }

    void count_steps(Slot& slot, std::int64_t begin, std::int64_t end) const {
        const auto on = [&](int row, std::int64_t x) {
            return rows_[row][x + 1] == slot.label ? 1 : 0;
        };
        for (std::int64_t x = begin; x < end; ++x) {
            if (on(1, x) != 0) {
                const Step step =
                    step_of(on(0, x) + on(1, x - 1) + on(1, x + 1) + on(2, x),
                            on(0, x - 1) + on(0, x + 1) + on(2, x - 1) + on(2, x + 1));
                // Step::none falls on the spare counter, which only a volume flushes.
                ++slot.counters[first_step(2) + static_cast<int>(step)];
            }
        }
    }

private:
    void read_row(std::uint32_t* border) const {
        const std::int64_t width = extent_.width;
        if (next_ < 0 || next_ >= extent_.height) {
            std::fill_n(border, width, 0);
            return;
        }
        const std::uint32_t* const row = labels_ + (next_ * width);
        std::copy_n(row, width, border);
        if (next_ == 0 || next_ + 1 == extent_.height) {
            return;
        }
        for (std::int64_t x = 1; x < width - 1; ++x) {
            const std::uint32_t own = row[x];
            const std::uint32_t differences = (own ^ row[x - 1]) | (own ^ row[x + 1]) |
                                              (own ^ row[x - width]) | (own ^ row[x + width]);
            border[x] = differences != 0 ? own : 0;
        }
    }

    const std::uint32_t* labels_;
    Extent extent_;
    std::int64_t next_;
    std::array<std::vector<std::uint32_t>, 3> rows_;
};

template <int Axes>
void sum_rows(const Regions& regions, const Extent& extent, std::uint32_t* totals,
              std::int64_t first, std::int64_t last) {
    const auto* const labels = host_data<const std::uint32_t>(regions.labels());
    std::vector<Slot> table(table_slots);
    std::vector<std::uint32_t> positions(extent.width + position_slack);
    BorderRows borders(labels, extent, first);
    for (std::int64_t row = first; row < last; ++row) {
        const std::int64_t y = row % extent.height;
        const std::int64_t z = row / extent.height;
        const auto add_run = [&](std::uint32_t label, std::int64_t begin, std::int64_t end) {
            Slot& slot = table[label % table_slots];
            if (slot.label != label) {
                flush(slot, shape_counters(Axes), totals);
                slot.label = label;
            }
            add_moments(slot, Axes, begin, end, y, z);
            if constexpr (Axes == 2) {
                borders.centre_on(y);
                borders.count_steps(slot, begin, end);
            }
        };
        for_each_run(labels + (row * extent.width), extent.width, regions.count(), positions.data(),
                     add_run);
    }
    for (Slot& slot : table) {
        flush(slot, shape_counters(Axes), totals);
    }
}

}  // namespace

void sum_shapes_cpu(const Regions& regions, const Extent& extent, const Array& totals) {
    const auto sum = extent.axes == 2 ? &sum_rows<2> : &sum_rows<3>;
    auto* const words = host_data<std::uint32_t>(totals);
    // Each task reads two rows beyond its own, and clears a table.
    cpu::parallel_for(totals.device(), extent.rows(), 4 * rows_per_task(extent.width),
                      [&](auto first, auto last) { sum(regions, extent, words, first, last); });
}

}  // namespace windrow::detail
