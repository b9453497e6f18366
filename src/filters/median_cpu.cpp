// The twin of median.wgsl. Channels stay interleaved: a sample's neighbours are a pixel away.
// Windows above each other share their sorted rows and the merges of those, after Adams, "Fast
// Median Filters Using Separable Sorting Networks", 2021.

#include <algorithm>
#include <cstring>

#include "core/arithmetic.hpp"
#include "core/rasters.hpp"
#include "cpu/parallel.hpp"
#include "filters/filters.hpp"
#include "primitives/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/median_cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "filters/merge-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

using namespace merging;

// A row goes in spans, so that a transparent pixel slows only those near it.
constexpr std::int64_t span_samples = 1536;
// Room for a span, its halo, and a last vector that runs over.
constexpr std::int64_t buffer_samples = span_samples + 16 + 64;
// A group reads and writes more rows at once than a processor follows by itself.
constexpr std::int64_t prefetch_bytes = 256;

/// T is u8, u16, or i32 for the bits of floats.
template <class T, int Size>
class MedianRows {
public:
    MedianRows(const Raster& source, const RasterView& result)
        : raster_(source),
          source_(host_view(source)),
          result_(result),
          channels_(source.channels.count),
          has_alpha_(source.channels.has_alpha()) {}

    /// Filters one or more rows from `y` on, short of `bottom`, and returns how many.
    int filter_from(std::int64_t y, std::int64_t bottom) {
        const std::int64_t width = source_.width;
        const std::int64_t inner_rows = std::min(bottom, source_.height - radius) - y;
        const bool inner = y >= radius && inner_rows >= 2;
        const int rows = inner ? std::min<std::int64_t>(inner_rows & -2, median_group_rows) : 1;
        const std::int64_t span = span_samples / channels_;
        for (std::int64_t begin = 0; begin < width; begin += span) {
            const std::int64_t end = std::min(width, begin + span);
            const std::int64_t left = std::max<std::int64_t>(begin, radius);
            const std::int64_t right = std::min(end, width - radius);
            if (!inner || (right - left) * channels_ < lanes || any_masked(y, rows, left, right) ||
                any_transparent(y, rows, left, right)) {
                for (int line = 0; line < rows; ++line) {
                    clipped(y + line, begin, end);
                }
                continue;
            }
            if (begin < left) {
                side(y, rows, 0, channels_);
            }
            if (right < end) {
                side(y, rows, (width * channels_) - lanes, -channels_);
            }
            whole(y, rows, left, right);
        }
        return rows;
    }

private:
    using D = hn::ScalableTag<T>;
    using V = hn::Vec<D>;
    using Line = Run<V, Size>;
    static constexpr int radius = Size / 2;
    static constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(D()));

    /// Orders the bits of floats as integers. It is its own inverse.
    static HWY_INLINE V key(V bits) {
        if constexpr (std::is_signed_v<T>) {
            return hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), hn::Set(D(), 0x7fffffff)));
        }
        return bits;
    }

    /// The samples that lie `step` apart from `first` on.
    static HWY_INLINE Line sorted_line(const T* first, std::int64_t step) {
        return merge_parts<Size>(
            [&](int i) HWY_ATTR { return Run<V, 1>{key(hn::LoadU(D(), first + (i * step)))}; });
    }

    [[nodiscard]] std::int64_t source_stride() const {
        return source_.row_stride / static_cast<std::int64_t>(sizeof(T));
    }

    [[nodiscard]] bool is_transparent(const T* pixel) const { return pixel[channels_ - 1] <= 0; }

    [[nodiscard]] bool any_masked(std::int64_t y, int rows, std::int64_t begin,
                                  std::int64_t end) const {
        for (int dy = -radius; raster_.mask && dy < rows + radius; ++dy) {
            const std::uint8_t* const flags = mask_row(raster_, y + dy) + begin - radius;
            if (std::memchr(flags, 0, end - begin + (2 * radius)) != nullptr) {
                return true;
            }
        }
        return false;
    }

    [[nodiscard]] bool any_transparent(std::int64_t y, int rows, std::int64_t begin,
                                       std::int64_t end) const {
        if (!has_alpha_) {
            return false;
        }
        const D d;
        const V last_channel = hn::Set(d, static_cast<T>(channels_ - 1));
        const auto is_alpha = hn::Eq(hn::And(hn::Iota(d, 0), last_channel), last_channel);
        const std::int64_t count = (end - begin + (2 * radius)) * channels_;
        for (int dy = -radius; dy < rows + radius; ++dy) {
            const T* const samples = row<const T>(source_, y + dy) + ((begin - radius) * channels_);
            for (std::int64_t i = 0; i < count; i += lanes) {
                const V values = i + lanes <= count
                                     ? hn::LoadU(d, samples + i)
                                     : hn::LoadNOr(last_channel, d, samples + i, count - i);
                if (!hn::AllFalse(d, hn::And(is_alpha, hn::Le(values, hn::Zero(d))))) {
                    return true;
                }
            }
        }
        return false;
    }

    /// An even number of rows in which nothing is left out. Two windows share all their rows but
    /// one.
    HWY_FLATTEN void whole(std::int64_t y, int rows, std::int64_t begin, std::int64_t end) {
        const std::int64_t step = channels_;
        const std::int64_t count = (end - begin) * step;
        const std::int64_t stride = source_stride();
        constexpr std::int64_t ahead = prefetch_bytes / sizeof(T);
        const std::int64_t out_stride = source_.width * step;
        const T* const corner = row<const T>(source_, y - radius) + ((begin - radius) * step);
        T* const out = row<T>(result_, y) + (begin * step);
        for (std::int64_t next = 0; next < count; next += lanes) {
            const std::int64_t i = std::min(next, count - lanes);
            const T* samples = corner + i - stride;
            T* to = out + i - out_stride;
            const auto next_line = [&]() HWY_ATTR {
                samples += stride;
                hwy::Prefetch(samples + ahead);
                return sorted_line(samples, step);
            };
            const auto store = [&](V median) HWY_ATTR {
                to += out_stride;
                hwy::Prefetch(to + ahead);
                hn::StoreU(key(median), D(), to);
            };
            Line top = next_line();
            Line second = next_line();
            if constexpr (Size == 3) {
                for (int line = 0; line < rows; line += 2) {
                    const Line third = next_line();
                    // The median is the middle of the greatest low, the middle one, and the least
                    // high.
                    const V low = hn::Max(second.at[0], third.at[0]);
                    const V low_middle = hn::Min(second.at[1], third.at[1]);
                    const V high_middle = hn::Max(second.at[1], third.at[1]);
                    const V high = hn::Min(second.at[2], third.at[2]);
                    const auto median_with = [&](const Line& other) HWY_ATTR {
                        const V a = hn::Max(low, other.at[0]);
                        const V b = hn::Max(low_middle, hn::Min(high_middle, other.at[1]));
                        return hn::Max(hn::Min(a, b),
                                       hn::Min(hn::Max(a, b), hn::Min(high, other.at[2])));
                    };
                    store(median_with(top));
                    assign(top, third);
                    assign(second, next_line());
                    store(median_with(second));
                }
            } else {
                Line third = next_line();
                Line fourth = next_line();
                auto upper_pair = merge(second, third);
                for (int line = 0; line < rows; line += 2) {
                    const Line fifth = next_line();
                    const auto lower_pair = merge(fourth, fifth);
                    const auto shared = merge(upper_pair, lower_pair);
                    store(upper_middle(shared, top));
                    assign(top, third);
                    assign(third, fifth);
                    assign(upper_pair, lower_pair);
                    assign(fourth, next_line());
                    store(upper_middle(shared, fourth));
                }
            }
        }
    }

    /// The windows that the image's left or right side cuts to `Columns` or more. Each writes a
    /// whole vector, of which the next, and in the end whole(), puts right all but the outer pixel.
    template <int Columns = radius + 1>
    HWY_NOINLINE HWY_FLATTEN void side(std::int64_t y, int rows, std::int64_t first,
                                       std::int64_t inwards) {
        for (std::int64_t line = y; line < y + rows; ++line) {
            const T* const corner = row<const T>(source_, line - radius) + first;
            const auto window = merge_parts<Columns>([&](int x) HWY_ATTR {
                return sorted_line(corner + (x * inwards), source_stride());
            });
            hn::StoreU(key(window.at[Columns * Size / 2]), D(),
                       row<T>(result_, line) + first + ((Columns - radius - 1) * inwards));
        }
        if constexpr (Columns + 1 < Size) {
            side<Columns + 1>(y, rows, first, inwards);
        }
    }

    /// Copies a row of the windows, with all bits of left_out_ set for samples that do not count.
    void gather(int line, std::int64_t y, std::int64_t begin, std::int64_t end) {
        std::memset(left_out_[line], 0xff, (end - begin) * channels_ * sizeof(T));
        if (y < 0 || y >= source_.height) {
            return;
        }
        const std::int64_t first = std::max<std::int64_t>(begin, 0);
        const std::int64_t count = (std::min(end, source_.width) - first) * channels_;
        const T* const samples = row<const T>(source_, y) + (first * channels_);
        T* const left_out = left_out_[line] + ((first - begin) * channels_);
        std::memcpy(values_[line] + ((first - begin) * channels_), samples, count * sizeof(T));
        std::memset(left_out, 0, count * sizeof(T));
        fill_gaps(raster_, y, first, count / channels_, left_out, static_cast<T>(-1), channels_);
        for (std::int64_t i = 0; has_alpha_ && i < count; i += channels_) {
            if (is_transparent(samples + i)) {
                left_out[i] = left_out[i + (channels_ / 2) - 1] = left_out[i + channels_ - 2] =
                    static_cast<T>(-1);
            }
        }
    }

    /// Samples that are left out become the highest and the lowest key in turn, which leaves the
    /// upper middle of the others in the middle.
    HWY_NOINLINE HWY_FLATTEN void clipped(std::int64_t y, std::int64_t begin, std::int64_t end) {
        const D d;
        const std::int64_t count = (end - begin) * channels_;
        for (int line = 0; line < Size; ++line) {
            gather(line, y + line - radius, begin - radius, end + radius);
        }
        T* const out = row<T>(result_, y) + (begin * channels_);
        for (std::int64_t i = 0; i < count; i += lanes) {
            V filler = hn::Set(d, hwy::HighestValue<T>());
            V none_counts = hn::Not(hn::Zero(d));
            const auto column = [&](int x) HWY_ATTR {
                return merge_parts<Size>([&](int line) HWY_ATTR {
                    const V left_out = hn::LoadU(d, left_out_[line] + i + (x * channels_));
                    const V value = key(hn::LoadU(d, values_[line] + i + (x * channels_)));
                    const V counted = hn::BitwiseIfThenElse(left_out, filler, value);
                    filler = hn::Xor(filler, left_out);
                    none_counts = hn::And(none_counts, left_out);
                    return Run<V, 1>{counted};
                });
            };
            const Line last = column(Size - 1);
            const V median = upper_middle(merge_parts<Size - 1>(column), last);
            const V own = hn::LoadU(d, values_[radius] + i + (radius * channels_));
            hn::StoreN(hn::BitwiseIfThenElse(none_counts, own, key(median)), d, out + i, count - i);
        }
    }

    HWY_ALIGN T values_[Size][buffer_samples]{};
    HWY_ALIGN T left_out_[Size][buffer_samples]{};
    const Raster& raster_;
    RasterView source_;
    RasterView result_;
    std::int64_t channels_;
    bool has_alpha_;
};

template <class T, int Size>
void filter_rows(const Raster& source, const RasterView& result, std::int64_t top,
                 std::int64_t bottom) {
    const auto rows = std::make_unique<MedianRows<T, Size>>(source, result);
    for (std::int64_t y = top; y < bottom;) {
        y += rows->filter_from(y, bottom);
    }
}

template <int Size>
auto rows_filter(DType dtype) {
    return dtype == DType::u8    ? filter_rows<std::uint8_t, Size>
           : dtype == DType::u16 ? filter_rows<std::uint16_t, Size>
                                 : filter_rows<std::int32_t, Size>;
}

void median_rows(const Raster& source, const RasterView& result, int size, std::int64_t top,
                 std::int64_t bottom) {
    (size == 3 ? rows_filter<3>(source.dtype) : rows_filter<5>(source.dtype))(source, result, top,
                                                                              bottom);
}

}  // namespace
}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

HWY_EXPORT(median_rows);

Raster median_cpu(const Raster& source, int size) {
    constexpr std::int64_t task_bytes = 128 << 10;
    Raster result = empty_like(source);
    const RasterView to = host_view(result);
    const std::int64_t grain =
        round_up(ceil_div(task_bytes, source.row_bytes()), median_group_rows);
    cpu::parallel_for(source.device(), to.height, grain,
                      [&](std::int64_t top, std::int64_t bottom) {
                          HWY_DYNAMIC_DISPATCH(median_rows)(source, to, size, top, bottom);
                      });
    return result;
}

}  // namespace windrow::detail
#endif
