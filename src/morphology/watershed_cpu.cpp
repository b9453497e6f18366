// Floods each connected part of the mask by itself, so that parts share the threads and stay in the
// cache. Its pixels are sorted by height, and each level spreads breadth first, with no heap (after
// Vincent and Soille, 1991). A cost is only ever compared, so a pixel keeps just its cost's rank.

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>
#include <span>
#include <windrow/elementwise.hpp>

#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/interrupt.hpp"
#include "cpu/parallel.hpp"
#include "morphology/watershed.hpp"
#include "primitives/keys.hpp"
#include "segment/piece_runs.hpp"

namespace windrow::detail {
namespace {

constexpr int directions = 6;
// In place of a rank. The low bits say in which directions the pixel has a neighbour. 0 is outside.
constexpr std::uint32_t submerged =
    0xffffff00;  // The level has passed it, but no path leads there.
constexpr std::uint32_t dry = 0xffffff80;
constexpr std::uint32_t direction_bits = (1U << directions) - 1;

constexpr std::int64_t parts_per_task = 16;
constexpr std::size_t pixels_between_polls = 1 << 20;
constexpr std::size_t least_radix_sorted = 96;

using Run = segment::PieceRun;

struct Ranked {
    std::uint32_t key;
    std::uint32_t pixel;
};

/// The runs of all parts, and where those of each part start.
struct Parts {
    std::vector<Run> runs;
    std::vector<std::int64_t> starts;
};

Parts runs_by_part(const segment::PieceRuns& pieces) {
    Parts parts{std::vector<Run>(pieces.runs.size()), std::vector<std::int64_t>(pieces.count + 1)};
    for (const Run& run : pieces.runs) {
        ++parts.starts[run.piece];
    }
    std::inclusive_scan(parts.starts.begin(), parts.starts.end(), parts.starts.begin());
    for (const Run& run : std::views::reverse(pieces.runs)) {
        parts.runs[--parts.starts[run.piece]] = run;
    }
    return parts;
}

void sort_by_key(std::vector<Ranked>& pixels, std::vector<Ranked>& spare) {
    if (pixels.size() < least_radix_sorted) {
        std::ranges::sort(pixels, {}, &Ranked::key);
        return;
    }
    std::uint32_t varying = 0;
    for (const Ranked& pixel : pixels) {
        varying |= pixel.key ^ pixels[0].key;
    }
    spare.resize(pixels.size());
    for (int shift = 0; shift < 32; shift += 8) {
        if ((varying >> shift & 0xff) == 0) {
            continue;
        }
        std::array<std::uint32_t, 256> next{};
        for (const Ranked& pixel : pixels) {
            ++next[pixel.key >> shift & 0xff];
        }
        std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
        for (const Ranked& pixel : pixels) {
            spare[next[pixel.key >> shift & 0xff]++] = pixel;
        }
        pixels.swap(spare);
    }
}

template <int Axes>
class Flood {
public:
    Flood(const Raster& heights, const Array& seeds, const Array& ranks, const Array& labels)
        : heights_(heights),
          seeds_(host_data<const std::uint32_t>(seeds)),
          ranks_(host_data<std::uint32_t>(ranks)),
          labels_(host_data<std::uint32_t>(labels)) {
        const std::int64_t width = heights.extent.width;
        const std::int64_t slice = width * heights.extent.height;
        offsets_ = {-slice, -width, -1, 1, width, slice};
    }

    void fill(std::span<const Run> part) {
        // Most parts have one seed or none, and need no flood.
        std::uint32_t greatest = 0;
        std::uint32_t below_least = ~0U;
        for (const Run& run : part) {
            for (std::uint32_t pixel = run.begin; pixel < run.end; ++pixel) {
                greatest = std::max(greatest, seeds_[pixel]);
                below_least = std::min(below_least, seeds_[pixel] - 1);
            }
        }
        if (below_least + 1 == greatest) {
            for (const Run& run : part) {
                std::fill(labels_ + run.begin, labels_ + run.end, greatest);
            }
            return;
        }

        pixels_.clear();
        with_value_type(heights_.dtype, [&]<class T>(T) {
            for (const Run& run : part) {
                add(run, host_data<const T>(heights_.samples));
            }
        });
        sort_by_key(pixels_, spare_);
        rank_ = 0;
        for (std::size_t next = 0; next < pixels_.size();) {
            next = raise_level(next);
            spread();
        }
    }

private:
    struct Reached {
        std::uint32_t pixel;
        std::uint32_t directions;
    };

    template <class T>
    void add(const Run& run, const T* heights) {
        const Extent& extent = heights_.extent;
        const std::int64_t row = run.begin / extent.width;
        const std::int64_t y = row % extent.height;
        const std::int64_t z = row / extent.height;
        const std::uint32_t state = dry | (z > 0 ? 1 : 0) | (y > 0 ? 2 : 0) | 4 | 8 |
                                    (y + 1 < extent.height ? 16 : 0) |
                                    (z + 1 < extent.depth ? 32 : 0);
        for (std::uint32_t pixel = run.begin; pixel < run.end; ++pixel) {
            pixels_.push_back({ordered_key(heights[pixel]), pixel});
            ranks_[pixel] = state;
        }
        ranks_[run.begin] &= ~4U;
        ranks_[run.end - 1] &= ~8U;
    }

    /// The pixel itself stands in for a neighbour that it lacks.
    [[nodiscard]] std::uint32_t beside(Reached from, int direction) const {
        return from.pixel + static_cast<std::uint32_t>(
                                (from.directions >> direction & 1) != 0 ? offsets_[direction] : 0);
    }

    /// Gives the pixel the current rank, if it is a seed or has a neighbour of a lower one.
    bool reach(std::uint32_t pixel) {
        const Reached here{pixel, ranks_[pixel] & direction_bits};
        std::uint64_t best = ~std::uint64_t{0};
        for (int direction = 3 - Axes; direction < 3 + Axes; ++direction) {
            const std::uint32_t other = beside(here, direction);
            best = std::min(best, (std::uint64_t{ranks_[other] - 1} << 32) | other);
        }
        if (seeds_[pixel] == 0 && (best >> 32) + 1 >= rank_) {
            return false;
        }
        labels_[pixel] =
            seeds_[pixel] != 0 ? seeds_[pixel] : labels_[static_cast<std::uint32_t>(best)];
        ranks_[pixel] = rank_;
        front_.push_back(here);
        return true;
    }

    /// Takes the pixels of one height from `next` on, and returns where they end.
    std::size_t raise_level(std::size_t next) {
        ++rank_;
        front_.clear();
        const std::uint32_t level = pixels_[next].key;
        for (; next < pixels_.size() && pixels_[next].key == level; ++next) {
            if (const std::uint32_t pixel = pixels_[next].pixel; !reach(pixel)) {
                ranks_[pixel] = submerged | (ranks_[pixel] & direction_bits);
                ++submerged_;
            }
            if ((next + 1) % pixels_between_polls == 0) {
                poll_interrupt();
            }
        }
        return next;
    }

    void spread() {
        while (submerged_ > 0 && !front_.empty()) {
            ++rank_;
            behind_.swap(front_);
            front_.clear();
            for (const Reached from : behind_) {
                for (int direction = 3 - Axes; direction < 3 + Axes; ++direction) {
                    const std::uint32_t other = beside(from, direction);
                    if ((ranks_[other] & ~direction_bits) == submerged) {
                        reach(other);
                        --submerged_;
                    }
                }
            }
        }
    }

    const Raster& heights_;
    const std::uint32_t* seeds_;
    std::uint32_t* ranks_;
    std::uint32_t* labels_;
    std::array<std::int64_t, directions> offsets_{};
    std::uint32_t rank_ = 0;
    std::int64_t submerged_ = 0;
    std::vector<Ranked> pixels_;
    std::vector<Ranked> spare_;
    std::vector<Reached> front_;
    std::vector<Reached> behind_;
};

}  // namespace

Array watershed_cpu(const Raster& heights, const Array& seeds) {
    const Device device = heights.device();
    const Shape shape = pixel_shape(heights.extent);
    const Array inside = heights.mask ? not_equal(heights.mask, 0)
                                      : equal(Array::zeros(device, DType::u8, shape), 0);
    const Parts parts =
        runs_by_part(segment::find_piece_runs("watershed", inside, heights.extent, 1));
    const Array ranks = Array::zeros(device, DType::u32, shape);
    Array labels = Array::zeros(device, DType::u32, shape);
    const auto fill = [&](auto flood, std::int64_t begin, std::int64_t end) {
        for (std::int64_t part = begin; part < end; ++part) {
            flood.fill({parts.runs.begin() + parts.starts[part],
                        parts.runs.begin() + parts.starts[part + 1]});
        }
    };
    cpu::parallel_for(device, std::ssize(parts.starts) - 1, parts_per_task,
                      [&](std::int64_t begin, std::int64_t end) {
                          if (heights.extent.depth > 1) {
                              fill(Flood<3>(heights, seeds, ranks, labels), begin, end);
                          } else {
                              fill(Flood<2>(heights, seeds, ranks, labels), begin, end);
                          }
                      });
    return labels;
}

}  // namespace windrow::detail
