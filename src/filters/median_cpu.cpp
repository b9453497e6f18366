// The twin of median.wgsl. Channels stay interleaved: a sample's neighbours are a pixel away.

#include <algorithm>
#include <cstring>

#include "core/arithmetic.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "filters/filters.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/median_cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A row goes in spans whose sorted columns stay in the first-level cache.
constexpr std::int64_t span_samples = 1536;
// Room for a span, its halo, and a last vector that runs over.
constexpr std::int64_t buffer_samples = span_samples + 16 + 64;

/// T is u8, u16, or i32 for the bits of floats.
template <class T, int Size>
class MedianRows {
public:
    MedianRows(const ImageView& source, const ImageView& result)
        : source_(source), result_(result), channels_(source.channels) {}

    /// Filters one or more rows from `y` on, short of `bottom`, and returns how many.
    int filter_from(std::int64_t y, std::int64_t bottom) {
        const std::int64_t width = source_.width;
        const std::int64_t inner_rows = std::min(bottom, source_.height - radius) - y;
        const bool inner = y >= radius && inner_rows > 0;
        const int rows =
            Size == 3 && inner && inner_rows >= median_group_rows ? median_group_rows : 1;
        const std::int64_t span = span_samples / channels_;
        for (std::int64_t begin = 0; begin < width; begin += span) {
            const std::int64_t end = std::min(width, begin + span);
            const std::int64_t left = std::max<std::int64_t>(begin, radius);
            const std::int64_t right = std::min(end, width - radius);
            if (!inner || (right - left) * channels_ < lanes ||
                any_transparent(y, rows, left, right)) {
                for (int line = 0; line < rows; ++line) {
                    clipped(y + line, begin, end);
                }
            } else if (rows == 1) {
                whole_row(y, left, right);
                clipped(y, begin, left);
                clipped(y, right, end);
            } else if constexpr (Size == 3) {
                if (begin < left) {
                    side_of_group(y, 0, channels_);
                }
                if (right < end) {
                    side_of_group(y, (width * channels_) - lanes, -channels_);
                }
                whole_group(y, left, right);
            }
        }
        return rows;
    }

private:
    using D = hn::ScalableTag<T>;
    using V = hn::Vec<D>;
    struct Line {
        V at[Size];
    };
    static constexpr int radius = Size / 2;
    static constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(D()));

    /// Orders the bits of floats as integers. It is its own inverse.
    static HWY_INLINE V key(V bits) {
        if constexpr (std::is_signed_v<T>) {
            return hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), hn::Set(D(), 0x7fffffff)));
        }
        return bits;
    }

    static HWY_INLINE V middle(V a, V b, V c) {
        return hn::Max(hn::Min(a, b), hn::Min(hn::Max(a, b), c));
    }

    static HWY_INLINE Line sorted(Line line) {
        const auto order = [&](int i, int j) HWY_ATTR {
            const V low = hn::Min(line.at[i], line.at[j]);
            line.at[j] = hn::Max(line.at[i], line.at[j]);
            line.at[i] = low;
        };
        if constexpr (Size == 3) {
            order(0, 1), order(1, 2), order(0, 1);
        } else {
            order(0, 1), order(3, 4), order(2, 4), order(2, 3), order(1, 4);
            order(0, 3), order(0, 2), order(1, 3), order(1, 2);
        }
        return line;
    }

    template <class Element>
    static HWY_INLINE Line sorted_line(const Element& element) {
        if constexpr (Size == 3) {
            return sorted({{element(0), element(1), element(2)}});
        } else {
            return sorted({{element(0), element(1), element(2), element(3), element(4)}});
        }
    }

    /// element(x, rank) is the sample of that rank in column x.
    template <class Element>
    static HWY_INLINE V median_of_sorted_columns(const Element& element) {
        const auto row = [&](int rank) HWY_ATTR {
            return sorted_line([&](int x) HWY_ATTR { return element(x, rank); });
        };
        const Line a = row(0);
        const Line b = row(1);
        const Line c = row(2);
        if constexpr (Size == 3) {
            return middle(a.at[2], b.at[1], c.at[0]);
        } else {
            const Line d = row(3);
            const Line e = row(4);
            return middle(hn::Max(hn::Max(a.at[3], b.at[2]), hn::Max(c.at[1], d.at[0])),
                          sorted({{a.at[4], b.at[3], c.at[2], d.at[1], e.at[0]}}).at[2],
                          hn::Min(hn::Min(b.at[4], c.at[3]), hn::Min(d.at[2], e.at[1])));
        }
    }

    [[nodiscard]] bool is_transparent(const T* pixel) const {
        return channels_ % 2 == 0 && pixel[channels_ - 1] <= 0;
    }

    [[nodiscard]] bool any_transparent(std::int64_t y, int rows, std::int64_t begin,
                                       std::int64_t end) const {
        if (channels_ % 2 != 0) {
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

    /// Where nothing is left out, neighbouring windows share their sorted columns.
    HWY_FLATTEN void whole_row(std::int64_t y, std::int64_t begin, std::int64_t end) {
        const D d;
        const std::int64_t step = channels_;
        const std::int64_t count = (end - begin) * step;
        const std::int64_t stride = source_.row_stride / static_cast<std::int64_t>(sizeof(T));
        const T* const corner = row<const T>(source_, y - radius) + ((begin - radius) * step);
        const std::int64_t stored = count + (2 * radius * step);
        for (std::int64_t next = 0; next < stored; next += lanes) {
            const std::int64_t i = std::min(next, stored - lanes);
            const Line column = sorted_line(
                [&](int dy) HWY_ATTR { return key(hn::LoadU(d, corner + (dy * stride) + i)); });
            for (int rank = 0; rank < Size; ++rank) {
                hn::StoreU(column.at[rank], d, values_[rank] + i);
            }
        }
        T* const out = row<T>(result_, y) + (begin * step);
        for (std::int64_t next = 0; next < count; next += lanes) {
            const std::int64_t i = std::min(next, count - lanes);
            hwy::Prefetch(corner + (Size * stride) + i);
            const V median = median_of_sorted_columns([&](int x, int rank) HWY_ATTR {
                return hn::LoadU(d, values_[rank] + i + (x * step));
            });
            hn::StoreU(key(median), d, out + i);
        }
    }

    /// 3x3 windows above each other share their sorted rows, which fit in registers, and two such
    /// windows also share the merge of the two rows that both hold.
    HWY_FLATTEN void whole_group(std::int64_t y, std::int64_t begin, std::int64_t end) {
        const D d;
        const std::int64_t step = channels_;
        const std::int64_t count = (end - begin) * step;
        const std::int64_t stride = source_.row_stride / static_cast<std::int64_t>(sizeof(T));
        const std::int64_t out_stride = source_.width * step;
        const T* const corner = row<const T>(source_, y - 1) + ((begin - 1) * step);
        T* const out = row<T>(result_, y) + (begin * step);
        for (std::int64_t next = 0; next < count; next += lanes) {
            const std::int64_t i = std::min(next, count - lanes);
            const auto sorted_row = [&](int line) HWY_ATTR {
                const T* const samples = corner + (line * stride) + i;
                return sorted_line(
                    [&](int x) HWY_ATTR { return key(hn::LoadU(d, samples + (x * step))); });
            };
            Line above = sorted_row(0);
            Line upper = sorted_row(1);
            HWY_UNROLL(4)
            for (int line = 0; line < median_group_rows; line += 2) {
                const Line lower = sorted_row(line + 2);
                const V low = hn::Max(upper.at[0], lower.at[0]);
                const V low_middle = hn::Min(upper.at[1], lower.at[1]);
                const V high_middle = hn::Max(upper.at[1], lower.at[1]);
                const V high = hn::Min(upper.at[2], lower.at[2]);
                const auto store = [&](const Line& third, T* to) HWY_ATTR {
                    const V median = middle(hn::Max(low, third.at[0]),
                                            hn::Max(low_middle, hn::Min(high_middle, third.at[1])),
                                            hn::Min(high, third.at[2]));
                    hn::StoreU(key(median), d, to);
                };
                store(above, out + (line * out_stride) + i);
                above = lower;
                upper = sorted_row(line + 3);
                store(upper, out + ((line + 1) * out_stride) + i);
            }
        }
    }

    /// The 2x3 windows at the image's left or right side. This writes whole vectors from sample
    /// `first` on, and whole_group() then puts right all but the outer pixel.
    HWY_FLATTEN void side_of_group(std::int64_t y, std::int64_t first, std::int64_t inwards) {
        for (std::int64_t line = y; line < y + median_group_rows; ++line) {
            const auto column = [&](std::int64_t i) HWY_ATTR {
                return sorted_line([&](int dy) HWY_ATTR {
                    return key(hn::LoadU(D(), row<const T>(source_, line + dy - 1) + i));
                });
            };
            const Line a = column(first);
            const Line b = column(first + inwards);
            const V fourth_least =
                hn::Min(hn::Min(hn::Max(a.at[0], b.at[2]), hn::Max(a.at[1], b.at[1])),
                        hn::Max(a.at[2], b.at[0]));
            hn::StoreU(key(fourth_least), D(), row<T>(result_, line) + first);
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
        for (std::int64_t i = 0; channels_ % 2 == 0 && i < count; i += channels_) {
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
        for (int line = 0; count > 0 && line < Size; ++line) {
            gather(line, y + line - radius, begin - radius, end + radius);
        }
        T* const out = row<T>(result_, y) + (begin * channels_);
        for (std::int64_t i = 0; i < count; i += lanes) {
            V filler = hn::Set(d, hwy::HighestValue<T>());
            V none_counts = hn::Not(hn::Zero(d));
            Line columns[Size];
            for (int x = 0; x < Size; ++x) {
                columns[x] = sorted_line([&](int line) HWY_ATTR {
                    const V left_out = hn::LoadU(d, left_out_[line] + i + (x * channels_));
                    const V value = key(hn::LoadU(d, values_[line] + i + (x * channels_)));
                    const V counted = hn::BitwiseIfThenElse(left_out, filler, value);
                    filler = hn::Xor(filler, left_out);
                    none_counts = hn::And(none_counts, left_out);
                    return counted;
                });
            }
            const V median = median_of_sorted_columns([&](int x, int rank)
                                                          HWY_ATTR { return columns[x].at[rank]; });
            const V own = hn::LoadU(d, values_[radius] + i + (radius * channels_));
            hn::StoreN(hn::BitwiseIfThenElse(none_counts, own, key(median)), d, out + i, count - i);
        }
    }

    HWY_ALIGN T values_[Size][buffer_samples]{};
    HWY_ALIGN T left_out_[Size][buffer_samples]{};
    ImageView source_;
    ImageView result_;
    std::int64_t channels_;
};

template <class T, int Size>
void filter_rows(const ImageView& source, const ImageView& result, std::int64_t top,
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

void median_rows(const ImageView& source, const ImageView& result, int size, std::int64_t top,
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

Image median_cpu(const Image& image, int size) {
    constexpr std::int64_t task_bytes = 128 << 10;
    Image result = empty_like(image);
    const ImageView from = host_view(image);
    const ImageView to = host_view(result);
    const std::int64_t grain = round_up(ceil_div(task_bytes, row_bytes(image)), median_group_rows);
    cpu::parallel_for(image.device(), image.height(), grain,
                      [&](std::int64_t top, std::int64_t bottom) {
                          HWY_DYNAMIC_DISPATCH(median_rows)(from, to, size, top, bottom);
                      });
    return result;
}

}  // namespace windrow::detail
#endif
