// The twin of separable.wgsl. Rows stream through the first two axes, so an image is read once and
// written once.

#include <algorithm>
#include <bit>
#include <span>

#include "core/arrays.hpp"
#include "cpu/parallel.hpp"
#include "filters/separable.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/separable_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/partial-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

using namespace partial;

constexpr hn::ScalableTag<std::uint32_t> d;
constexpr hn::ScalableTag<float> real;
using Words = hn::Vec<decltype(d)>;

/// A vector of sums of floats.
class RealSum {
public:
    HWY_INLINE void start(const std::uint32_t* words, Words weight) {
        total_ = hn::Zero(real);
        add(hn::Add(load(words), total_), weight);
    }
    /// Two words that have the same weight.
    HWY_INLINE void add(const std::uint32_t* a, const std::uint32_t* b, Words weight) {
        add(hn::Add(load(a), load(b)), weight);
    }
    [[nodiscard]] HWY_INLINE Words total() const { return hn::BitCast(d, total_); }

private:
    using Floats = hn::Vec<decltype(real)>;

    static HWY_INLINE Floats load(const std::uint32_t* words) {
        return hn::BitCast(real, hn::LoadU(d, words));
    }
    HWY_INLINE void add(Floats values, Words weight) {
        total_ = hn::Add(total_, hn::Mul(values, hn::BitCast(real, weight)));
    }

    Floats total_;
};

/// The same for the high halves of 64-bit products. The even and the odd words are summed apart, so
/// that no product has to be shifted. The low halves beside them never carry, and are dropped.
class FixedSum {
public:
    HWY_INLINE void start(const std::uint32_t* words, Words weight) {
        even_ = odd_ = hn::Zero(d);
        add(hn::LoadU(d, words), weight);
    }
    HWY_INLINE void add(const std::uint32_t* a, const std::uint32_t* b, Words weight) {
        add(hn::LoadU(d, a), weight);
        add(hn::LoadU(d, b), weight);
    }
    [[nodiscard]] HWY_INLINE Words total() const { return hn::InterleaveOdd(d, even_, odd_); }

private:
    HWY_INLINE void add(Words words, Words weight) {
        even_ = hn::Add(even_, hn::BitCast(d, hn::MulEven(words, weight)));
        odd_ = hn::Add(odd_, hn::BitCast(d, hn::MulEven(hn::DupOdd(words), weight)));
    }

    Words even_;
    Words odd_;
};

template <class Sum>
void weigh(const std::uint32_t* const* window, const Taps& taps, std::int64_t count,
           std::span<std::uint32_t* const> results) {
    constexpr int together = 4;
    const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
    const std::int64_t reach = taps.reach;
    const std::uint32_t* const weights = taps.weights.data();
    for (std::int64_t first = 0; first < count; first += together * lanes) {
        const std::uint32_t* const* rows = window;
        for (std::uint32_t* const result : results) {
            std::array<Sum, together> sums;
            for (int k = 0; k < together; ++k) {
                sums[k].start(rows[reach] + first + (k * lanes), hn::Set(d, weights[reach]));
            }
            for (std::int64_t tap = 0; tap < reach; ++tap) {
                const std::uint32_t* const before = rows[tap] + first;
                const std::uint32_t* const after = rows[(2 * reach) - tap] + first;
                for (int k = 0; k < together; ++k) {
                    sums[k].add(before + (k * lanes), after + (k * lanes),
                                hn::Set(d, weights[tap]));
                }
            }
            for (int k = 0; k < together; ++k) {
                hn::StoreU(sums[k].total(), d, result + first + (k * lanes));
            }
            ++rows;
        }
    }
}

/// Each result starts a row further into the window, and so finds all but one in the nearest cache.
/// Rows have room for four more vectors than `count`.
void weighted_sums(Coding coding, const std::uint32_t* const* window, const Taps& taps,
                   std::int64_t count, std::span<std::uint32_t* const> results) {
    (coding == Coding::real ? weigh<RealSum> : weigh<FixedSum>)(window, taps, count, results);
}

void greater_words(const std::uint32_t* a, const std::uint32_t* b, std::int64_t count,
                   std::uint32_t* greatest) {
    const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
    std::int64_t i = 0;
    for (; i + (2 * lanes) <= count; i += 2 * lanes) {
        const Words first = hn::Max(hn::LoadU(d, a + i), hn::LoadU(d, b + i));
        const Words second = hn::Max(hn::LoadU(d, a + i + lanes), hn::LoadU(d, b + i + lanes));
        hn::StoreU(first, d, greatest + i);
        hn::StoreU(second, d, greatest + i + lanes);
    }
    for (; i < count; i += lanes) {
        store_up_to(hn::Max(load_up_to(d, a + i, count - i), load_up_to(d, b + i, count - i)), d,
                    greatest + i, count - i);
    }
}

}  // namespace
}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <hwy/aligned_allocator.h>

#include "core/arithmetic.hpp"

namespace windrow::detail {

HWY_EXPORT(weighted_sums);
HWY_EXPORT(greater_words);

void take_greater(const std::uint32_t* a, const std::uint32_t* b, std::int64_t count,
                  std::uint32_t* greatest) {
    HWY_DYNAMIC_DISPATCH(greater_words)(a, b, count, greatest);
}

namespace {

constexpr std::int64_t least_rows_per_task = 64;
/// Rows of sums that are made from one reading of their window.
constexpr std::int64_t rows_at_once = 4;

/// Aligned rows of words, with room for whole vectors. Their stride keeps them from sharing sets of
/// the cache.
class WordRows {
public:
    WordRows(std::int64_t rows, std::int64_t words)
        : stride_(round_up(words, 64) + 80), words_(rows * stride_) {}

    std::uint32_t* operator[](std::int64_t row) { return &words_[row * stride_]; }

private:
    std::int64_t stride_;
    hwy::AlignedVector<std::uint32_t> words_;
};

/// Widens a row, and filters along it.
class RowFilter {
public:
    RowFilter(const CodedRaster& source, const Taps& taps)
        : source_(source),
          taps_(taps),
          step_(source.words_per_pixel()),
          count_(source.words_per_row()),
          margin_(taps.reach * step_),
          padded_(1, count_ + (2 * margin_)) {
        for (std::size_t tap = 0; tap < taps.weights.size(); ++tap) {
            shifted_.push_back(padded_[0] + (tap * step_));
        }
    }

    void operator()(std::int64_t y, std::uint32_t* filtered) {
        if (taps_.reach == 0) {
            widen_row(source_, y, filtered);
            return;
        }
        std::uint32_t* const padded = padded_[0];
        std::uint32_t* const end = padded + margin_ + count_;
        widen_row(source_, y, padded + margin_);
        for (std::int64_t i = 0; i < margin_; ++i) {
            padded[margin_ - 1 - i] = padded[margin_ - 1 - i + step_];
            end[i] = end[i - step_];
        }
        if (!source_.has_keys()) {
            HWY_DYNAMIC_DISPATCH(weighted_sums)(source_.coding, shifted_.data(), taps_, count_,
                                                std::span(&filtered, 1));
            return;
        }
        // Windows double, within the cache, until two of them cover the whole one.
        const std::int64_t window = (2 * margin_) + step_;
        std::int64_t covered = step_;
        for (; 2 * covered < window; covered *= 2) {
            take_greater(padded, padded + covered, count_ + window - (2 * covered), padded);
        }
        take_greater(padded, padded + window - covered, count_, filtered);
    }

private:
    const CodedRaster& source_;
    const Taps& taps_;
    std::int64_t step_;
    std::int64_t count_;
    std::int64_t margin_;
    WordRows padded_;
    std::vector<const std::uint32_t*> shifted_;
};

/// Filters across a stack of rows: those of a slice, or one row of each slice.
class StackFilter {
public:
    using Read = std::function<void(std::int64_t position, std::uint32_t* words)>;
    using Write = std::function<void(std::int64_t position, const std::uint32_t* words)>;

    StackFilter(const CodedRaster& source, const Taps& taps, std::int64_t length)
        : source_(source),
          taps_(taps),
          length_(length),
          count_(source.words_per_row()),
          held_(std::min((2 * taps.reach) + (source.has_keys() ? 1 : rows_at_once), length)),
          ring_(held_, count_),
          scratch_(source.has_keys() ? 2 : rows_at_once, count_) {}

    void run(std::int64_t begin, std::int64_t end, const Read& read, const Write& write) {
        if (taps_.reach == 0) {
            for (std::int64_t position = begin; position < end; ++position) {
                read(position, scratch_[0]);
                write(position, scratch_[0]);
            }
        } else if (source_.has_keys()) {
            van_herk(begin, end, read, write);
        } else {
            slide(begin, end, read, write);
        }
    }

private:
    [[nodiscard]] std::int64_t inside(std::int64_t position) const {
        return std::clamp<std::int64_t>(position, 0, length_ - 1);
    }
    std::uint32_t* held(std::int64_t position) { return ring_[inside(position) % held_]; }

    void slide(std::int64_t begin, std::int64_t end, const Read& read, const Write& write) {
        std::vector<const std::uint32_t*> window((2 * taps_.reach) + rows_at_once);
        std::array<std::uint32_t*, rows_at_once> results{};
        for (std::int64_t i = 0; i < rows_at_once; ++i) {
            results[i] = scratch_[i];
        }
        std::int64_t unread = inside(begin - taps_.reach);
        for (std::int64_t position = begin; position < end; position += rows_at_once) {
            const std::int64_t rows = std::min(rows_at_once, end - position);
            for (; unread <= inside(position + rows - 1 + taps_.reach); ++unread) {
                read(unread, held(unread));
            }
            for (std::int64_t i = 0; i < std::ssize(window); ++i) {
                window[i] = held(position - taps_.reach + i);
            }
            HWY_DYNAMIC_DISPATCH(weighted_sums)(source_.coding, window.data(), taps_, count_,
                                                std::span(results).first(rows));
            for (std::int64_t i = 0; i < rows; ++i) {
                write(position + i, results[i]);
            }
        }
    }

    /// Rows up to the pivot hold the greatest from there to the pivot, and `later` that of the
    /// rest.
    void van_herk(std::int64_t begin, std::int64_t end, const Read& read, const Write& write) {
        std::uint32_t* const later = scratch_[1];
        std::int64_t unread = inside(begin - taps_.reach);
        std::int64_t pivot = -1;
        for (std::int64_t position = begin; position < end; ++position) {
            const std::int64_t first = inside(position - taps_.reach);
            for (; unread <= inside(position + taps_.reach); ++unread) {
                read(unread, held(unread));
                take_greater(later, held(unread), count_, later);
            }
            if (first > pivot) {
                pivot = unread - 1;
                for (std::int64_t row = pivot - 1; row >= first; --row) {
                    take_greater(held(row), held(row + 1), count_, held(row));
                }
                std::fill_n(later, count_, 0);
            }
            take_greater(held(first), later, count_, scratch_[0]);
            write(position, scratch_[0]);
        }
    }

    const CodedRaster& source_;
    const Taps& taps_;
    std::int64_t length_;
    std::int64_t count_;
    std::int64_t held_;
    WordRows ring_;
    WordRows scratch_;
};

/// Along rows and columns. `write` gets the rows of all slices by one number.
void filter_slices(const CodedRaster& source, const AxisTaps& taps,
                   const StackFilter::Write& write) {
    const Device device = source.raster.device();
    const Extent& extent = source.raster.extent;
    // Each task filters its halo again, so tasks are few.
    const std::int64_t grain =
        std::max({least_rows_per_task, 4 * taps[1].reach,
                  ceil_div(extent.rows(), std::int64_t{4} * cpu::thread_count(device))});
    cpu::parallel_for(device, extent.rows(), grain, [&](std::int64_t begin, std::int64_t end) {
        RowFilter along_row(source, taps[2]);
        StackFilter along_columns(source, taps[1], extent.height);
        for (std::int64_t top = begin - (begin % extent.height); top < end; top += extent.height) {
            along_columns.run(
                std::max(begin, top) - top, std::min(end - top, extent.height),
                [&](std::int64_t y, std::uint32_t* words) { along_row(top + y, words); },
                [&](std::int64_t y, const std::uint32_t* words) { write(top + y, words); });
        }
    });
}

}  // namespace

Raster separable_cpu(const CodedRaster& source, const AxisTaps& taps) {
    Raster result = empty_like(source.raster);
    const RasterView target = host_view(result);
    if (taps[0].reach == 0) {
        filter_slices(source, taps, [&](std::int64_t y, const std::uint32_t* words) {
            narrow_row(source, y, words, target);
        });
        return result;
    }

    const Extent& extent = source.raster.extent;
    const std::int64_t count = source.words_per_row();
    // Where it has the room, the result holds the words meanwhile.
    const Array between = 4 * count == result.row_bytes()
                              ? result.samples
                              : Array::empty(result.device(), DType::u32, {extent.rows(), count});
    auto* const rows = host_data<std::uint32_t>(between);
    filter_slices(source, taps, [&](std::int64_t y, const std::uint32_t* words) {
        std::copy_n(words, count, rows + (y * count));
    });
    cpu::parallel_for(result.device(), extent.height, 1, [&](std::int64_t begin, std::int64_t end) {
        StackFilter across_slices(source, taps[0], extent.depth);
        for (std::int64_t y = begin; y < end; ++y) {
            across_slices.run(
                0, extent.depth,
                [&](std::int64_t z, std::uint32_t* words) {
                    std::copy_n(rows + (((z * extent.height) + y) * count), count, words);
                },
                [&](std::int64_t z, const std::uint32_t* words) {
                    narrow_row(source, (z * extent.height) + y, words, target);
                });
        }
    });
    return result;
}

}  // namespace windrow::detail
#endif
