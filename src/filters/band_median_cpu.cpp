// The twin of band_median.wgsl, which explains the method. Here a strip of samples walks down the
// rows of one slice. The networks are lists of exchanges, so that one loop serves every window.

#include <algorithm>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/parallel.hpp"
#include "filters/band_filters.hpp"
#include "filters/sorting_networks.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/band_median_cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The strips of a 3x3x3 window then stay in the first-level cache.
constexpr std::int64_t strip_bytes = 256;
constexpr std::int64_t cache_line_bytes = 64;

/// T is the signed integer as wide as a sample.
template <class T>
class MedianStrips {
public:
    /// `shown` is null, or has a flag for each sample.
    MedianStrips(const Raster& source, const Raster& result, const std::uint8_t* shown, int size)
        : source_(host_view(source)),
          result_(host_view(result)),
          shown_(shown),
          depth_(source.extent.depth),
          row_samples_(source_.width * source_.channels),
          size_(size),
          radius_(size / 2),
          slices_(source.extent.axes == 3 ? size : 1),
          section_(slices_ * size),
          middle_(size * section_ / 2),
          negative_flip_(source.dtype == DType::f32 ? hwy::HighestValue<T>() : 0),
          flip_(is_unsigned(source.dtype) ? hwy::LowestValue<T>() : 0),
          sections_(size + 1, Strips(section_ + 1)),
          pairs_(2, Strips(2 * section_)),
          most_(4 * section_),
          sort_(sorting_network(section_)),
          merge_pair_(merging_network(section_)),
          merge_most_(for_ranks(merging_network(radius_ * section_), middle_ - section_ - radius_,
                                middle_)) {}

    void filter(std::int64_t z, std::int64_t top, std::int64_t bottom) {
        for (std::int64_t left = 0; left < row_samples_; left += width) {
            for (std::int64_t y = top - (2 * radius_); y < bottom; y += 2) {
                std::rotate(sections_.begin(), sections_.begin() + 2, sections_.end());
                sort_section(z, y + radius_, left, sections_[size_ - 1]);
                sort_section(z, y + radius_ + 1, left, sections_[size_]);
                if (size_ == 5) {
                    std::swap(pairs_[0], pairs_[1]);
                    merge(sections_[3], sections_[4], section_, merge_pair_, pairs_[1]);
                }
                if (y < top) {
                    continue;
                }
                if (size_ == 5) {
                    merge(pairs_[0], pairs_[1], 2 * section_, merge_most_, most_);
                } else {
                    merge(sections_[1], sections_[2], section_, merge_most_, most_);
                }
                store_medians(sections_[0], (z * source_.height) + y, left);
                if (y + 1 < bottom) {
                    store_medians(sections_[size_], (z * source_.height) + y + 1, left);
                }
            }
        }
    }

private:
    using D = hn::ScalableTag<T>;
    using V = hn::Vec<D>;
    static constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(D()));
    static constexpr std::int64_t width = strip_bytes / sizeof(T);

    struct alignas(cache_line_bytes) Strip {
        T keys[width];
    };
    /// Those of a section are followed by its next filler, which is the lowest key if it is odd.
    using Strips = std::vector<Strip>;

    static bool is_unsigned(DType dtype) {
        return dtype == DType::u8 || dtype == DType::u16 || dtype == DType::u32;
    }

    /// Orders the bits of any samples as signed integers. It is its own inverse.
    [[nodiscard]] HWY_INLINE V key(V bits) const {
        const V if_negative = hn::And(hn::BroadcastSignBit(bits), hn::Set(D(), negative_flip_));
        return hn::Xor3(bits, if_negative, hn::Set(D(), flip_));
    }

    static void exchange(const Network& network, Strips& strips) {
        const D d;
        Strip* const first = strips.data();
        for (const auto [low, high] : network) {
            HWY_UNROLL(16)
            for (std::int64_t i = 0; i < width; i += lanes) {
                const V a = hn::Load(d, first[low].keys + i);
                const V b = hn::Load(d, first[high].keys + i);
                hn::Store(hn::Min(a, b), d, first[low].keys + i);
                hn::Store(hn::Max(a, b), d, first[high].keys + i);
            }
        }
    }

    static void merge(const Strips& a, const Strips& b, std::int64_t count, const Network& network,
                      Strips& merged) {
        std::copy_n(b.begin(), count, std::copy_n(a.begin(), count, merged.begin()));
        exchange(network, merged);
    }

    void load_whole(const T* samples, T* keys) const {
        for (std::int64_t i = 0; i < width; i += lanes) {
            hn::Store(key(hn::LoadU(D(), samples + i)), D(), keys + i);
        }
    }

    void load_shown(const T* samples, const std::uint8_t* shown, T* keys, T* fillers) const {
        const D d;
        const hn::Rebind<std::uint8_t, D> bytes;
        for (std::int64_t i = 0; i < width; i += lanes) {
            V flags;
            if constexpr (sizeof(T) == 1) {
                flags = hn::BitCast(d, hn::LoadU(bytes, shown + i));
            } else {
                flags = hn::PromoteTo(d, hn::LoadU(bytes, shown + i));
            }
            const auto left_out = hn::Eq(flags, hn::Zero(d));
            const V filler = hn::Load(d, fillers + i);
            hn::Store(hn::IfThenElse(left_out, filler, key(hn::LoadU(d, samples + i))), d,
                      keys + i);
            hn::Store(hn::Xor(filler, hn::VecFromMask(d, left_out)), d, fillers + i);
        }
    }

    /// The strip from sample `first` of a row, which is negative if there is no such row.
    void load_tap(std::int64_t line, std::int64_t first, T* keys, T* fillers) {
        const std::int64_t begin = std::max<std::int64_t>(first, 0);
        const std::int64_t count = line < 0 ? 0 : std::min(first + width, row_samples_) - begin;
        const T* const samples = count > 0 ? row<const T>(source_, line) + begin : nullptr;
        const std::uint8_t* const shown =
            count > 0 && shown_ != nullptr ? shown_ + (line * row_samples_) + begin : nullptr;
        if (count == width) {
            shown != nullptr ? load_shown(samples, shown, keys, fillers)
                             : load_whole(samples, keys);
            return;
        }
        std::uint8_t flags[width]{};
        if (count > 0) {
            std::copy_n(samples, count, keys + (begin - first));
            std::fill_n(flags + (begin - first), count, 1);
        }
        if (shown != nullptr) {
            std::copy_n(shown, count, flags + (begin - first));
        }
        load_shown(keys, flags, keys, fillers);
    }

    /// The next strip of a row, since a processor does not foresee a walk down the rows.
    static void prefetch(const RasterView& view, std::int64_t line, std::int64_t left) {
        const std::int64_t end = std::min(left + (2 * width), view.width * view.channels);
        for (std::int64_t i = left + width; i < end; i += cache_line_bytes / sizeof(T)) {
            hwy::Prefetch(row<const T>(view, line) + i);
        }
    }

    void sort_section(std::int64_t z, std::int64_t y, std::int64_t left, Strips& section) {
        T* const fillers = section[section_].keys;
        std::fill_n(fillers, width, hwy::HighestValue<T>());
        Strip* tap = section.data();
        for (std::int64_t slice = z - (slices_ / 2); slice <= z + (slices_ / 2); ++slice) {
            const bool inside = slice >= 0 && slice < depth_ && y >= 0 && y < source_.height;
            const std::int64_t line = inside ? (slice * source_.height) + y : -1;
            for (std::int64_t dx = -radius_; dx <= radius_; ++dx, ++tap) {
                load_tap(line, left + (dx * source_.channels), tap->keys, fillers);
            }
            if (inside) {
                prefetch(source_, line, left);
            }
        }
        exchange(sort_, section);
    }

    void store_medians(const Strips& last, std::int64_t line, std::int64_t left) const {
        const D d;
        Strip medians;
        for (std::int64_t i = 0; i < width; i += lanes) {
            // Each odd section counts -1.
            V odd = hn::BroadcastSignBit(hn::Load(d, last[section_].keys + i));
            for (std::int64_t other = 1; other < size_; ++other) {
                odd = hn::Add(
                    odd, hn::BroadcastSignBit(hn::Load(d, sections_[other][section_].keys + i)));
            }
            V median = middle_of(last, middle_, i);
            for (std::int64_t ranks = 1; ranks <= radius_; ++ranks) {
                const auto lower = hn::Le(odd, hn::Set(d, static_cast<T>(-2 * ranks)));
                if (!hn::AllFalse(d, lower)) {
                    median = hn::IfThenElse(lower, middle_of(last, middle_ - ranks, i), median);
                }
            }
            hn::Store(key(median), d, medians.keys + i);
        }
        std::copy_n(medians.keys, std::min(width, row_samples_ - left),
                    row<T>(result_, line) + left);
        prefetch(result_, line, left);
    }

    [[nodiscard]] HWY_INLINE V middle_of(const Strips& last, std::int64_t rank,
                                         std::int64_t i) const {
        const D d;
        V middle = hn::Load(d, most_[rank].keys + i);
        for (std::int64_t taken = 1; taken <= section_; ++taken) {
            middle = hn::Min(middle, hn::Max(hn::Load(d, most_[rank - taken].keys + i),
                                             hn::Load(d, last[taken - 1].keys + i)));
        }
        return middle;
    }

    RasterView source_;
    RasterView result_;
    const std::uint8_t* shown_;
    std::int64_t depth_;
    std::int64_t row_samples_;
    std::int64_t size_;
    std::int64_t radius_;
    std::int64_t slices_;
    std::int64_t section_;  ///< The taps in one.
    std::int64_t middle_;
    T negative_flip_;
    T flip_;
    std::vector<Strips> sections_;  ///< Those of the windows about a row and the next.
    std::vector<Strips> pairs_;
    Strips most_;
    Network sort_;
    Network merge_pair_;
    Network merge_most_;
};

/// Rows [first, last), in which slices follow each other.
void band_median_rows(const Raster& source, const Raster& result, const std::uint8_t* shown,
                      int size, std::int64_t first, std::int64_t last) {
    // Few enough that the next strip of each is still in the cache when its turn comes.
    constexpr std::int64_t walked_rows = 48;
    const std::int64_t height = source.extent.height;
    const auto filter = [&]<class T>(T) {
        MedianStrips<T> strips(source, result, shown, size);
        for (std::int64_t line = first; line < last;) {
            const std::int64_t top = line % height;
            const std::int64_t rows = std::min({walked_rows, height - top, last - line});
            strips.filter(line / height, top, top + rows);
            line += rows;
        }
    };
    const std::int64_t bytes = size_of(source.dtype);
    bytes == 1   ? filter(std::int8_t{})
    : bytes == 2 ? filter(std::int16_t{})
                 : filter(std::int32_t{});
}

}  // namespace
}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

HWY_EXPORT(band_median_rows);

namespace {

/// The mask, with a flag for each sample.
Array sample_flags(const Raster& raster) {
    const std::int64_t bands = raster.channels.count;
    if (!raster.mask || bands == 1) {
        return raster.mask;
    }
    Array flags = Array::empty(raster.device(), DType::u8, {raster.extent.pixels(), bands});
    const auto* const from = host_data<const std::uint8_t>(raster.mask);
    auto* const to = host_data<std::uint8_t>(flags);
    cpu::parallel_for(raster.device(), raster.extent.pixels(), ceil_div(cpu::copy_grain, bands),
                      [&](std::int64_t first, std::int64_t last) {
                          for (std::int64_t pixel = first, end = first; pixel < last; pixel = end) {
                              while (end < last && from[end] == from[pixel]) {
                                  ++end;
                              }
                              std::fill(to + (pixel * bands), to + (end * bands), from[pixel]);
                          }
                      });
    return flags;
}

}  // namespace

Raster band_median_cpu(const Raster& source, int size) {
    constexpr std::int64_t task_bytes = 128 << 10;
    constexpr std::int64_t least_task_rows = 24;
    Raster result = empty_like(source);
    const Array flags = sample_flags(source);
    const auto* const shown = flags ? host_data<const std::uint8_t>(flags) : nullptr;
    cpu::parallel_for(source.device(), source.extent.rows(),
                      round_up(ceil_div(task_bytes, source.row_bytes()), least_task_rows),
                      [&](std::int64_t first, std::int64_t last) {
                          HWY_DYNAMIC_DISPATCH(band_median_rows)(source, result, shown, size, first,
                                                                 last);
                      });
    return result;
}

}  // namespace windrow::detail
#endif
