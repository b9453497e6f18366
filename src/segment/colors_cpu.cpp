
#include <bit>
#include <cstring>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/images.hpp"
#include "cpu/row_shares.hpp"
#include "segment/colors.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "segment/colors_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "segment/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::segment::HWY_NAMESPACE {

/// Of some 8-bit pixels: the least and greatest colour sample, and the least alpha or else 255.
std::array<std::uint8_t, 3> byte_extremes(const std::uint8_t* bytes, std::size_t pixels,
                                          Channels channels) {
    const hn::ScalableTag<std::uint8_t> d;
    const std::size_t count = pixels * channels.count;
    const auto last = hn::Set(d, channels.count - 1);
    // With alpha there are 2 or 4 channels, so it is in the same lanes of every vector.
    const auto is_alpha = hn::And(hn::FirstN(d, channels.has_alpha() ? hn::Lanes(d) : 0),
                                  hn::Eq(hn::And(hn::Iota(d, 0), last), last));
    const auto full = hn::Set(d, 255);
    const auto first = hn::IfThenElse(is_alpha, full, hn::Set(d, bytes[0]));
    auto low = first;
    auto high = first;
    for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
        const auto next = i + hn::Lanes(d) <= count ? hn::LoadU(d, bytes + i)
                                                    : hn::LoadNOr(first, d, bytes + i, count - i);
        low = hn::Min(low, next);
        high = hn::Max(high, next);
    }
    return {hn::ReduceMin(d, hn::IfThenElse(is_alpha, full, low)),
            hn::ReduceMax(d, hn::IfThenZeroElse(is_alpha, high)),
            hn::ReduceMin(d, hn::IfThenElse(is_alpha, low, full))};
}

void shrink_row(const std::uint32_t* upper, const std::uint32_t* lower, std::int64_t width,
                std::uint32_t* result) {
    const hn::RebindToUnsigned<Ints> d;
    using Vector = hn::Vec<decltype(d)>;
    const std::int64_t lanes = hn::Lanes(d);
    const Vector masked = hn::Set(d, masked_pixel);
    const Vector outer_bits = hn::Set(d, first_bits | (chroma_bits << third_shift));
    const Vector inner_bits = hn::Set(d, chroma_bits << second_shift);
    for (std::int64_t x = 0; x < width; x += 2 * lanes) {
        std::array<std::uint32_t, 4 * max_lanes> ends;
        const std::uint32_t* top = upper + x;
        const std::uint32_t* bottom = lower + x;
        if (x + (2 * lanes) > width) {
            for (std::int64_t i = 0; i < 2 * lanes; ++i) {
                ends[i] = upper[std::min(x + i, width - 1)];
                ends[(2 * lanes) + i] = lower[std::min(x + i, width - 1)];
            }
            top = ends.data();
            bottom = top + (2 * lanes);
        }
        Vector a, b, c, e;
        hn::LoadInterleaved2(d, top, a, b);
        hn::LoadInterleaved2(d, bottom, c, e);
        // A visible pixel of the quad stands in for the masked ones.
        const Vector least = hn::Min(hn::Min(a, b), hn::Min(c, e));
        Vector outer = hn::Set(d, 2 | (2 << third_shift));
        Vector inner = hn::Set(d, 2 << second_shift);
        const auto add = [&](Vector pixel) HWY_ATTR {
            pixel = hn::IfThenElse(hn::Eq(pixel, masked), least, pixel);
            outer = hn::Add(outer, hn::And(pixel, outer_bits));
            inner = hn::Add(inner, hn::And(pixel, inner_bits));
        };
        add(a);
        add(b);
        add(c);
        add(e);
        const Vector mean =
            hn::Or3(hn::And(hn::ShiftRight<2>(outer), outer_bits),
                    hn::And(hn::ShiftRight<2>(inner), inner_bits), hn::And(least, masked));
        store_up_to(mean, d, result + (x / 2), (width - x + 1) / 2);
    }
}

/// Five neighbours in a line, with the pixels themselves in the middle.
using Line = std::array<const std::int32_t*, 5>;

/// The colour that pixels take from the edge along a line, and the strength of that edge, or 0.
HWY_INLINE IntVector snap(const Line& line, std::int64_t x, IntVector& strength) {
    const Ints d;
    const IntVector before = hn::LoadU(d, line[1] + x);
    const IntVector own = hn::LoadU(d, line[2] + x);
    const IntVector after = hn::LoadU(d, line[3] + x);
    const IntVector flatness = hn::Min(color_distances(before, hn::LoadU(d, line[0] + x)),
                                       color_distances(after, hn::LoadU(d, line[4] + x)));
    const IntVector across = color_distances(before, after);
    const IntVector to_before = color_distances(own, before);
    const IntVector to_after = color_distances(own, after);
    const auto is_flat =
        hn::Le(flatness, hn::Min(hn::Set(d, flat_distance), hn::ShiftRight<flat_shift>(across)));
    const auto is_blend =
        hn::AndNot(hn::IsNegative(hn::Or3(own, before, after)),
                   hn::And(hn::Gt(across, hn::Max(to_before, to_after)), is_flat));
    strength = hn::IfThenElseZero(is_blend, across);
    return hn::IfThenElse(is_blend, hn::IfThenElse(hn::Lt(to_before, to_after), before, after),
                          own);
}

void sharpen_row(const Line& along_row, const Line& along_column, std::int64_t width,
                 std::int32_t* result) {
    const Ints d;
    for (std::int64_t x = 0; x < width; x += hn::Lanes(d)) {
        IntVector sideways_strength, upright_strength;
        const IntVector sideways = snap(along_row, x, sideways_strength);
        const IntVector upright = snap(along_column, x, upright_strength);
        store_up_to(hn::IfThenElse(hn::Gt(upright_strength, sideways_strength), upright, sideways),
                    d, result + x, width - x);
    }
}

/// Holds one row of patches.
void hold_patches(const std::int32_t* earlier, std::int32_t* colors, std::int64_t width,
                  std::int64_t rows) {
    const hn::CappedTag<std::int32_t, still_patch_side> d;
    for (std::int64_t left = 0; left < width; left += still_patch_side) {
        const std::int64_t end = std::min(left + still_patch_side, width);
        const auto each_vector = [&](const auto& body) HWY_ATTR {
            for (std::int64_t y = 0; y < rows; ++y) {
                for (std::int64_t x = left; x < end; x += hn::Lanes(d)) {
                    body((y * width) + x, end - x);
                }
            }
        };
        auto first = hn::Zero(d), second = first, third = first, squares = first, flipped = first;
        each_vector([&](std::int64_t at, std::size_t count) HWY_ATTR {
            const auto now = load_up_to(d, colors + at, count);
            const auto then = load_up_to(d, earlier + at, count);
            const auto change = hn::Sub(first_channel(now), first_channel(then));
            first = hn::Add(first, change);
            second = hn::Add(second, hn::Sub(second_channel(now), second_channel(then)));
            third = hn::Add(third, hn::Sub(third_channel(now), third_channel(then)));
            squares = hn::MulAdd(change, change, squares);
            flipped = hn::Or(flipped, hn::Xor(now, then));
        });
        const auto pixels = static_cast<std::int32_t>((end - left) * rows);
        const auto mean_squared = [&](auto shift) HWY_ATTR {
            const std::int32_t mean = hn::ReduceSum(d, shift) / pixels;
            return mean * mean;
        };
        if (hn::ReduceMin(d, flipped) >= 0 &&
            hn::ReduceSum(d, squares) <= pixels * still_mean_square &&
            mean_squared(first) + mean_squared(second) + mean_squared(third) <=
                still_mean_distance) {
            each_vector([&](std::int64_t at, std::size_t count) HWY_ATTR {
                store_up_to(load_up_to(d, earlier + at, count), d, colors + at, count);
            });
        }
    }
}

}  // namespace windrow::detail::segment::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail::segment {

HWY_EXPORT(byte_extremes);
HWY_EXPORT(hold_patches);
HWY_EXPORT(sharpen_row);
HWY_EXPORT(shrink_row);

namespace {

/// Floats are read as their bits. Calls body(a sample of the right type).
template <class Body>
void with_word_type(DType dtype, const Body& body) {
    if (size_of(dtype) == 1) {
        body(std::uint8_t{});
    } else if (size_of(dtype) == 2) {
        body(std::uint16_t{});
    } else {
        body(std::uint32_t{});
    }
}

template <class T>
std::uint32_t key_of(T sample) {
    return sizeof(T) == 4 ? float_key(sample) : sample;
}

/// Half of a key's float, so that a difference is finite, or 0 where a GPU might flush it.
float half_of(std::uint32_t key) {
    const auto bits = std::bit_cast<std::uint32_t>(float_of_key(key));
    return std::bit_cast<float>((bits & 0x7f000000) == 0 ? 0 : bits - 0x800000);
}

bool is_finite(std::uint32_t bits) { return (bits & 0x7fffffff) < 0x7f800000; }

std::array<std::uint8_t, 3> extremes_of_row(const RasterView& view, std::int64_t y) {
    return HWY_DYNAMIC_DISPATCH(byte_extremes)(row<const std::uint8_t>(view, y), view.width,
                                               channels_of(view));
}

/// Video and a browser's frames come with an alpha that hides nothing, so 8-bit rows are looked at.
bool may_be_transparent(const RasterView& view, std::int64_t y) {
    return channels_of(view).has_alpha() &&
           (view.dtype != DType::u8 || extremes_of_row(view, y)[2] == 0);
}

/// For each pixel of a row, whether it is in the mask. Returns whether any pixel may be hidden.
bool read_mask(const Source& source, std::int64_t y, std::vector<std::uint8_t>& in_mask) {
    if (!source.may_hide_pixels()) {
        return false;
    }
    const std::int64_t width = source.view.width;
    in_mask.assign(width, 1);
    if (source.mask) {
        with_word_type(source.mask.dtype(), [&]<class T>(T) {
            const T* const mask = host_data<T>(source.mask) + (y * width);
            std::transform(mask, mask + width, in_mask.begin(), [](T value) { return value != 0; });
        });
    }
    return may_be_transparent(source.view, y) ||
           (source.mask && std::memchr(in_mask.data(), 0, width) != nullptr);
}

template <class T>
bool has_coverage(const T* pixel, Channels channels) {
    return !channels.has_alpha() || static_cast<std::int32_t>(pixel[channels.colors()]) > 0;
}

template <class T>
void survey_row(const Source& source, std::int64_t y, std::vector<std::uint8_t>& in_mask,
                Range& total) {
    const Channels channels = channels_of(source.view);
    const T* pixel = row<const T>(source.view, y);
    Range range = total;
    const auto include = [&](T sample) {
        range.inverted_low = std::max(range.inverted_low, ~key_of(sample));
        range.high = std::max(range.high, key_of(sample));
        range.not_finite |= is_finite(sample) ? 0 : 1;
    };
    if (read_mask(source, y, in_mask)) {
        for (std::int64_t x = 0; x < source.view.width; ++x, pixel += channels.count) {
            if (in_mask[x] != 0) {
                range.not_finite |= is_finite(pixel[channels.count - 1]) ? 0 : 1;
                if (has_coverage(pixel, channels)) {
                    std::for_each(pixel, pixel + channels.colors(), include);
                }
            }
        }
    } else if constexpr (sizeof(T) == 1) {
        const auto extremes = extremes_of_row(source.view, y);
        include(extremes[0]);
        include(extremes[1]);
    } else {
        std::for_each(pixel, pixel + (source.view.width * channels.count), include);
    }
    total = range;
}

/// Turns rows of samples into colours with six look-ups a pixel, which beats vector gathers.
class Converter {
public:
    Converter(const Range& range, DType dtype, const LabTables* lab) : range_(range), lab_(lab) {
        if (dtype != DType::f32) {
            const ValueRange values = values_of(range, dtype);
            const auto low = static_cast<std::uint32_t>(values.low);
            const auto high = static_cast<std::uint32_t>(values.high);
            levels_.resize(dtype == DType::u8 ? 256 : 65536, 255);
            // A level's samples end where the stretched value, rounded, reaches the next one.
            const std::size_t count = levels_.size();
            for (std::size_t level = 0, value = 0; level < 255; ++level) {
                const std::size_t end = low + ceil_div(((2 * level) + 1) * (high - low), 510);
                for (; value < std::min(end, count); ++value) {
                    levels_[value] = level;
                }
            }
        }
        // What a channel adds to a packed RGB colour, or to X, Y and Z in 21 bits each.
        std::array<std::uint64_t, 3> factors{1, 1 << second_shift, 1 << third_shift};
        std::uint64_t rounding = 0;
        if (lab != nullptr) {
            const auto fields = [](std::uint64_t x, std::uint64_t y, std::uint64_t z) {
                return x | (y << 21) | (z << 42);
            };
            for (int i = 0; i < 3; ++i) {
                factors[i] = fields(xyz_matrix[0][i], xyz_matrix[1][i], xyz_matrix[2][i]);
            }
            rounding = fields(256, 256, 256);
        }
        for (int i = 0; i < 256; ++i) {
            const std::uint32_t level = dtype == DType::u8 ? levels_[i] : i;
            const std::uint64_t value = lab != nullptr ? lab->linear[level] : level;
            parts_[0][i] = (value * factors[0]) + rounding;
            parts_[1][i] = value * factors[1];
            parts_[2][i] = value * factors[2];
        }
    }

    template <class T>
    void convert_row(const T* pixel, Channels channels, std::int64_t width,
                     std::uint32_t* HWY_RESTRICT colors) const {
        if (channels.count == 3) {
            convert_pixels(pixel, std::integral_constant<int, 3>(),
                           std::integral_constant<int, 1>(), width, colors);
        } else {
            convert_pixels(pixel, channels.count, channels.is_grey() ? 0 : 1, width, colors);
        }
    }

private:
    /// `next` leads from one of a pixel's colours to the next. Both steps are constants for RGB.
    template <class T>
    void convert_pixels(const T* pixel, auto step, auto next, std::int64_t width,
                        std::uint32_t* HWY_RESTRICT colors) const {
        const auto sum_of_parts = [&](const T* at) {
            return parts_[0][index_of(at[0])] + parts_[1][index_of(at[next])] +
                   parts_[2][index_of(at[2 * next])];
        };
        if (lab_ == nullptr) {
            for (std::int64_t x = 0; x < width; ++x, pixel += step) {
                colors[x] = sum_of_parts(pixel);
            }
            return;
        }
        const auto& terms = lab_->terms;
        HWY_UNROLL(4)
        for (std::int64_t x = 0; x < width; ++x, pixel += step) {
            const std::uint64_t xyz = sum_of_parts(pixel);
            colors[x] =
                terms[0][(xyz >> 9) & 4095] + terms[1][(xyz >> 30) & 4095] + terms[2][xyz >> 51];
        }
    }

    static std::size_t index_of(std::uint8_t sample) { return sample; }
    [[nodiscard]] std::size_t index_of(std::uint16_t sample) const { return levels_[sample]; }
    [[nodiscard]] std::size_t index_of(std::uint32_t bits) const {
        const std::uint32_t low = ~range_.inverted_low;
        const float half = half_of(std::clamp(key_of(bits), low, range_.high));
        const auto steps = static_cast<std::uint32_t>((half - half_of(low)) * range_.scale);
        return std::min((steps + float_rounding) / float_level_steps, 255U);
    }

    Range range_;
    const LabTables* lab_;
    std::vector<std::uint8_t> levels_;  ///< Of each integer sample.
    /// Of each 8-bit sample, or else of each level.
    std::array<std::array<std::uint64_t, 256>, 3> parts_;
};

}  // namespace

Range survey_cpu(const Device& device, const Source& source) {
    const cpu::RowShares shares(device, source.view.height, source.view.width * source.view.height);
    std::vector<Range> ranges(shares.count());
    shares.each([&](std::int64_t share, std::int64_t top, std::int64_t end) {
        std::vector<std::uint8_t> in_mask;
        for (std::int64_t y = top; y < end; ++y) {
            with_word_type(source.view.dtype,
                           [&]<class T>(T) { survey_row<T>(source, y, in_mask, ranges[share]); });
        }
    });
    Range total{};
    for (const Range& range : ranges) {
        total.inverted_low = std::max(total.inverted_low, range.inverted_low);
        total.high = std::max(total.high, range.high);
        total.not_finite |= range.not_finite;
    }
    return total;
}

void convert_cpu(const Source& source, const Range& range, const LabTables* lab,
                 const PixelMap& colors) {
    const RasterView& view = source.view;
    const Converter converter(range, view.dtype, lab);
    const cpu::RowShares shares(colors.words.device(), view.height, colors.frame_pixels());
    shares.each([&](std::int64_t, std::int64_t top, std::int64_t end) {
        std::vector<std::uint8_t> in_mask;
        for (std::int64_t y = top; y < end; ++y) {
            std::uint32_t* const result = host_data<std::uint32_t>(colors.words) + (y * view.width);
            with_word_type(view.dtype, [&]<class T>(T) {
                const T* const pixels = row<const T>(view, y);
                converter.convert_row(pixels, channels_of(view), view.width, result);
                if (read_mask(source, y, in_mask)) {
                    for (std::int64_t x = 0; x < view.width; ++x) {
                        const bool covered =
                            has_coverage(pixels + (x * view.channels), channels_of(view));
                        result[x] = in_mask[x] != 0 && covered ? result[x] : masked_pixel;
                    }
                }
            });
        }
    });
}

void hold_still_cpu(const PixelMap& earlier, const PixelMap& colors) {
    const cpu::RowShares shares(colors.words.device(), ceil_div(colors.height, still_patch_side),
                                colors.frame_pixels());
    shares.each([&](std::int64_t, std::int64_t first, std::int64_t end) {
        for (std::int64_t y = first * still_patch_side; y < end * still_patch_side;
             y += still_patch_side) {
            HWY_DYNAMIC_DISPATCH(hold_patches)(
                host_data<std::int32_t>(earlier.words) + (y * colors.width),
                host_data<std::int32_t>(colors.words) + (y * colors.width), colors.width,
                std::min(still_patch_side, colors.height - y));
        }
    });
}

void sharpen_cpu(const PixelMap& colors, const PixelMap& sharp) {
    const std::int64_t width = colors.width;
    const auto* const from = host_data<std::int32_t>(colors.words);
    const cpu::RowShares shares(colors.words.device(), colors.height, colors.frame_pixels());
    shares.each([&](std::int64_t, std::int64_t top, std::int64_t end) {
        // A row whose ends repeat twice, with room for a last vector.
        std::vector<std::int32_t> padded(width + 4 + (allocation_padding / 4));
        for (std::int64_t y = top; y < end; ++y) {
            const std::int32_t* const row = from + (y * width);
            std::fill_n(padded.begin(), 2, row[0]);
            std::fill_n(std::copy_n(row, width, padded.begin() + 2), 2, row[width - 1]);
            std::array<const std::int32_t*, 5> along_row{};
            std::array<const std::int32_t*, 5> along_column{};
            for (std::int64_t i = 0; i < 5; ++i) {
                along_row[i] = padded.data() + i;
                along_column[i] =
                    from + (std::clamp<std::int64_t>(y + i - 2, 0, colors.height - 1) * width);
            }
            HWY_DYNAMIC_DISPATCH(sharpen_row)(along_row, along_column, width,
                                              host_data<std::int32_t>(sharp.words) + (y * width));
        }
    });
}

void shrink_cpu(const PixelMap& fine, const PixelMap& coarse) {
    const auto* const from = host_data<std::uint32_t>(fine.words);
    auto* const to = host_data<std::uint32_t>(coarse.words);
    const cpu::RowShares shares(fine.words.device(), coarse.height, coarse.frame_pixels());
    shares.each([&](std::int64_t, std::int64_t top, std::int64_t end) {
        for (std::int64_t y = top; y < end; ++y) {
            const std::int64_t lower = std::min<std::int64_t>((2 * y) + 1, fine.height - 1);
            HWY_DYNAMIC_DISPATCH(shrink_row)(from + (2 * y * fine.width),
                                             from + (lower * fine.width), fine.width,
                                             to + (y * coarse.width));
        }
    });
}

}  // namespace windrow::detail::segment
#endif
