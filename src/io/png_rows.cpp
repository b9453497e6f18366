// Plain loops, which the compiler vectorises for each instruction set.
#include "io/png_rows.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/png_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

using Byte = std::uint8_t;

HWY_INLINE std::int16_t magnitude(std::int16_t value) {
    return std::max<std::int16_t>(value, -value);
}

/// The neighbour nearest to left + above - corner. The standard fixes the order of ties.
HWY_INLINE Byte paeth(Byte left, Byte above, Byte corner) {
    const std::int16_t from_left = magnitude(above - corner);
    const std::int16_t from_above = magnitude(left - corner);
    const std::int16_t from_corner = magnitude(left + above - (2 * corner));
    const Byte other = from_above <= from_corner ? above : corner;
    return from_left <= std::min(from_above, from_corner) ? left : other;
}

HWY_INLINE void store_big_endian(std::uint16_t value, Byte* to) {
    if (std::endian::native == std::endian::little) {
        value = std::rotl(value, 8);
    }
    std::memcpy(to, &value, sizeof(value));
}

template <class Label>
HWY_INLINE Label filter_low_bits(const Label* HWY_RESTRICT row, const Label* HWY_RESTRICT above,
                                 std::int64_t count, Byte* HWY_RESTRICT to) {
    Label bits = 0;
    for (std::int64_t i = 0; i < count; ++i) {
        bits |= row[i];
        // Each byte is subtracted alone, with no borrow.
        const Label high = (row[i] & 0xff00) - (above[i] & 0xff00);
        store_big_endian(high | ((row[i] - above[i]) & 0xff), to + (2 * i));
    }
    return bits;
}

}  // namespace

void filter_bytes(PngFilter filter, const Byte* HWY_RESTRICT row, const Byte* HWY_RESTRICT above,
                  std::int64_t count, int pixel_bytes, Byte* HWY_RESTRICT to) {
    // The first pixel has only zeros to its left, so Paeth takes the one above.
    const std::int64_t plain = filter == PngFilter::up ? count : pixel_bytes;
    for (std::int64_t i = 0; i < plain; ++i) {
        to[i] = row[i] - above[i];
    }
    for (std::int64_t i = plain; i < count; ++i) {
        to[i] = row[i] - paeth(row[i - pixel_bytes], above[i], above[i - pixel_bytes]);
    }
}

void to_big_endian(Byte* samples, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) {
        std::uint16_t sample = 0;
        std::memcpy(&sample, samples + (2 * i), sizeof(sample));
        store_big_endian(sample, samples + (2 * i));
    }
}

std::uint32_t filter_u16_labels(const std::uint16_t* row, const std::uint16_t* above,
                                std::int64_t count, Byte* to) {
    return filter_low_bits(row, above, count, to);
}

std::uint32_t filter_u32_labels(const std::uint32_t* row, const std::uint32_t* above,
                                std::int64_t count, Byte* to) {
    return filter_low_bits(row, above, count, to);
}

}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

HWY_EXPORT(filter_bytes);
HWY_EXPORT(to_big_endian);
HWY_EXPORT(filter_u16_labels);
HWY_EXPORT(filter_u32_labels);

void filter_row(PngFilter filter, const std::uint8_t* row, const std::uint8_t* above,
                std::int64_t count, int channels, std::byte* to) {
    HWY_DYNAMIC_DISPATCH(filter_bytes)
    (filter, row, above, count, channels, reinterpret_cast<std::uint8_t*>(to));
}

// A filter works on each byte of a pixel alone, so their order can be changed afterwards.
void filter_row(PngFilter filter, const std::uint16_t* row, const std::uint16_t* above,
                std::int64_t count, int channels, std::byte* to) {
    filter_row(filter, reinterpret_cast<const std::uint8_t*>(row),
               reinterpret_cast<const std::uint8_t*>(above), 2 * count, 2 * channels, to);
    HWY_DYNAMIC_DISPATCH(to_big_endian)(reinterpret_cast<std::uint8_t*>(to), count);
}

std::uint32_t filter_labels(const std::uint16_t* row, const std::uint16_t* above,
                            std::int64_t count, std::byte* to) {
    return HWY_DYNAMIC_DISPATCH(filter_u16_labels)(row, above, count,
                                                   reinterpret_cast<std::uint8_t*>(to));
}

std::uint32_t filter_labels(const std::uint32_t* row, const std::uint32_t* above,
                            std::int64_t count, std::byte* to) {
    return HWY_DYNAMIC_DISPATCH(filter_u32_labels)(row, above, count,
                                                   reinterpret_cast<std::uint8_t*>(to));
}

}  // namespace windrow::detail
#endif
