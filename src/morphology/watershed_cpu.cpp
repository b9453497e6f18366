// Floods each connected part of the mask by itself, so that parts share the threads and stay in the
// cache. Its pixels are sorted by height, and each level spreads breadth first, with no heap (after
// Vincent and Soille, 1991). A cost is only ever compared, so a pixel keeps just its cost's rank.

#include <algorithm>
#include <array>
#include <functional>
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
/// Up to this, a part floods in a copy of its box. The rows of an image evict each other from the
/// cache, most of all if its width is a power of two.
constexpr std::int64_t most_boxed_pixels = 1 << 17;
constexpr std::size_t pixels_between_polls = 1 << 20;
constexpr std::size_t least_radix_sorted = 96;

using Run = segment::PieceRun;

struct Ranked {
    std::uint32_t key;
    std::uint32_t pixel;
};

/// The labels of a part's seeds.
struct SeedSpan {
    std::uint32_t greatest = 0;
    std::uint32_t below_least = ~0U;

    [[nodiscard]] bool has_several() const { return below_least + 1 != greatest; }
};

std::vector<SeedSpan> seeds_by_part(const segment::PieceRuns& pieces, const Array& seeds) {
    const auto* const labels = host_data<const std::uint32_t>(seeds);
    std::vector<SeedSpan> spans(pieces.count);
    for (const Run& run : pieces.runs) {
        if (std::reduce(labels + run.begin, labels + run.end, 0U, std::bit_or()) == 0) {
            continue;
        }
        SeedSpan& span = spans[run.piece];
        for (const std::uint32_t seed : std::span(labels + run.begin, labels + run.end)) {
            span.greatest = std::max(span.greatest, seed);
            span.below_least = std::min(span.below_least, seed - 1);
        }
    }
    return spans;
}

/// The runs of the parts that need a flood, and where those of each part start.
struct Parts {
    std::vector<Run> runs;
    std::vector<std::int64_t> starts;
};

Parts contested_parts(const segment::PieceRuns& pieces, const std::vector<SeedSpan>& seeds) {
    Parts parts{{}, std::vector<std::int64_t>(pieces.count + 1)};
    for (const Run& run : pieces.runs) {
        parts.starts[run.piece] += seeds[run.piece].has_several() ? 1 : 0;
    }
    std::inclusive_scan(parts.starts.begin(), parts.starts.end(), parts.starts.begin());
    parts.runs.resize(parts.starts.back());
    for (const Run& run : std::views::reverse(pieces.runs)) {
        if (seeds[run.piece].has_several()) {
            parts.runs[--parts.starts[run.piece]] = run;
        }
    }
    parts.starts.erase(std::unique(parts.starts.begin(), parts.starts.end()), parts.starts.end());
    return parts;
}

/// Along depth, height and width.
using Place = std::array<std::uint32_t, 3>;

Place place_of(std::uint32_t pixel, const Extent& extent) {
    const std::uint32_t row = pixel / as_u32(extent.width);
    return {row / as_u32(extent.height), row % as_u32(extent.height), pixel % as_u32(extent.width)};
}

struct Box {
    Place first{};
    Extent extent;

    [[nodiscard]] std::uint32_t cell_of(Place place) const {
        const std::int64_t row = ((place[0] - first[0]) * extent.height) + (place[1] - first[1]);
        return as_u32((row * extent.width) + (place[2] - first[2]));
    }
};

Box box_around(std::span<const Run> part, const Extent& extent) {
    Place first = place_of(part[0].begin, extent);
    Place last = first;
    for (const Run& run : part) {
        const auto [z, y, x] = place_of(run.begin, extent);
        first = {first[0], std::min(first[1], y), std::min(first[2], x)};
        last = {z, std::max(last[1], y), std::max(last[2], x + run.end - run.begin - 1)};
    }
    return {first, {last[2] - first[2] + 1, last[1] - first[1] + 1, last[0] - first[0] + 1}};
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
    /// `ranks` is a zero for each pixel, which the floods of large parts share. Only they need it.
    Flood(const Raster& heights, const Array& seeds, const Array& ranks, const Array& labels)
        : heights_(heights),
          seeds_(host_data<const std::uint32_t>(seeds)),
          result_(host_data<std::uint32_t>(labels)),
          image_ranks_(ranks ? host_data<std::uint32_t>(ranks) : nullptr) {}

    void fill(std::span<const Run> part) {
        const Box box = box_around(part, heights_.extent);
        if (box.extent.pixels() > most_boxed_pixels) {
            flood(part, {.extent = heights_.extent}, image_ranks_, result_);
            return;
        }
        box_ranks_.resize(std::max<std::size_t>(box_ranks_.size(), box.extent.pixels()));
        box_labels_.resize(box_ranks_.size());
        flood(part, box, box_ranks_.data(), box_labels_.data());
        for (const Run& run : part) {
            const std::uint32_t cell = box.cell_of(place_of(run.begin, heights_.extent));
            std::copy_n(labels_ + cell, run.end - run.begin, result_ + run.begin);
            std::fill_n(ranks_ + cell, run.end - run.begin, 0);
        }
    }

private:
    struct Reached {
        std::uint32_t pixel;
        std::uint32_t directions;
    };

    /// From here on, a pixel's number is its place in the box.
    void flood(std::span<const Run> part, const Box& box, std::uint32_t* ranks,
               std::uint32_t* labels) {
        ranks_ = ranks;
        labels_ = labels;
        const std::int64_t width = box.extent.width;
        const std::int64_t slice = width * box.extent.height;
        offsets_ = {-slice, -width, -1, 1, width, slice};
        pixels_.clear();
        with_value_type(heights_.dtype, [&]<class T>(T) {
            for (const Run& run : part) {
                add(run, box, host_data<const T>(heights_.samples));
            }
        });
        sort_by_key(pixels_, spare_);
        rank_ = 0;
        for (std::size_t next = 0; next < pixels_.size();) {
            next = raise_level(next);
            spread();
        }
    }

    template <class T>
    void add(const Run& run, const Box& box, const T* heights) {
        const Place place = place_of(run.begin, heights_.extent);
        const std::uint32_t z = place[0] - box.first[0];
        const std::uint32_t y = place[1] - box.first[1];
        const std::uint32_t state = dry | (z > 0 ? 1 : 0) | (y > 0 ? 2 : 0) | 4 | 8 |
                                    (y + 1 < box.extent.height ? 16 : 0) |
                                    (z + 1 < box.extent.depth ? 32 : 0);
        const std::uint32_t first = box.cell_of(place);
        const std::uint32_t count = run.end - run.begin;
        pixels_.resize(pixels_.size() + count);
        Ranked* const added = &pixels_[pixels_.size() - count];
        for (std::uint32_t i = 0; i < count; ++i) {
            added[i] = {ordered_key(heights[run.begin + i]), first + i};
        }
        std::copy_n(seeds_ + run.begin, count, labels_ + first);
        std::fill_n(ranks_ + first, count, state);
        ranks_[first] &= ~4U;
        ranks_[first + count - 1] &= ~8U;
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
        if (labels_[pixel] == 0) {
            if ((best >> 32) + 1 >= rank_) {
                return false;
            }
            labels_[pixel] = labels_[static_cast<std::uint32_t>(best)];
        }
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
    std::uint32_t* result_;
    std::uint32_t* image_ranks_;
    std::vector<std::uint32_t> box_ranks_;  ///< Zeros, between floods.
    std::vector<std::uint32_t> box_labels_;
    std::uint32_t* ranks_ = nullptr;
    std::uint32_t* labels_ = nullptr;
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
    const segment::PieceRuns pieces =
        segment::find_piece_runs("watershed", inside, heights.extent, 1);

    // Most parts have one seed or none, and need no flood.
    const std::vector<SeedSpan> spans = seeds_by_part(pieces, seeds);
    std::vector<std::uint32_t> greatest(spans.size());
    std::ranges::transform(spans, greatest.begin(), &SeedSpan::greatest);
    Array labels = Array::empty(device, DType::u32, shape);
    pieces.paint<std::uint32_t>(greatest, 0, labels);

    const Parts parts = contested_parts(pieces, spans);
    const auto part_at = [&](std::int64_t part) {
        return std::span(parts.runs.begin() + parts.starts[part],
                         parts.runs.begin() + parts.starts[part + 1]);
    };
    const auto is_large = [&](std::int64_t part) {
        return box_around(part_at(part), heights.extent).extent.pixels() > most_boxed_pixels;
    };
    const std::int64_t count = std::ssize(parts.starts) - 1;
    const Array ranks = std::ranges::any_of(std::views::iota(std::int64_t{0}, count), is_large)
                            ? Array::zeros(device, DType::u32, shape)
                            : Array();
    const auto fill = [&](auto flood, std::int64_t begin, std::int64_t end) {
        for (std::int64_t part = begin; part < end; ++part) {
            flood.fill(part_at(part));
        }
    };
    cpu::parallel_for(device, count, parts_per_task, [&](std::int64_t begin, std::int64_t end) {
        if (heights.extent.depth > 1) {
            fill(Flood<3>(heights, seeds, ranks, labels), begin, end);
        } else {
            fill(Flood<2>(heights, seeds, ranks, labels), begin, end);
        }
    });
    return labels;
}

}  // namespace windrow::detail
