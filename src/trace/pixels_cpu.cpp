// The twin of pixels.wgsl.

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "core/arrays.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "trace/pixels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trace/pixels_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/partial-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::tracing::HWY_NAMESPACE {
using namespace detail::HWY_NAMESPACE::partial;

/// Reads and writes whole vectors, past `width`.
void widen_row(const std::uint8_t* levels, Channels channels, std::size_t width,
               std::uint8_t* rgba) {
    const hn::ScalableTag<std::uint8_t> d;
    for (std::size_t x = 0; x < width; x += hn::Lanes(d)) {
        auto r = hn::Zero(d);
        auto g = r;
        auto b = r;
        auto a = hn::Set(d, 255);
        if (channels.is_grey() && !channels.has_alpha()) {
            r = g = b = hn::LoadU(d, levels + x);
        } else if (channels.is_grey()) {
            hn::LoadInterleaved2(d, levels + (2 * x), r, a);
            g = b = r;
        } else if (!channels.has_alpha()) {
            hn::LoadInterleaved3(d, levels + (3 * x), r, g, b);
        } else {
            hn::LoadInterleaved4(d, levels + (4 * x), r, g, b, a);
        }
        const auto clear = hn::Eq(a, hn::Zero(d));
        hn::StoreInterleaved4(hn::IfThenZeroElse(clear, r), hn::IfThenZeroElse(clear, g),
                              hn::IfThenZeroElse(clear, b), a, d, rgba + (4 * x));
    }
}

/// Writes whole vectors, past `width`.
void premultiply_row(const std::uint32_t* rgba, std::size_t width, std::uint32_t* result) {
    const hn::ScalableTag<std::uint32_t> d;
    const auto red_blue = hn::Set(d, 0x00ff00ff);
    const auto green = hn::Set(d, 0x0000ff00);
    for (std::size_t x = 0; x < width; x += hn::Lanes(d)) {
        const auto pixel = load_up_to(d, rgba + x, width - x);
        const auto alpha = hn::ShiftRight<24>(pixel);
        const auto scale = hn::Add(alpha, hn::Set(d, 1));
        const auto scaled = [&](auto mask) HWY_ATTR {
            return hn::And(hn::ShiftRight<8>(hn::Mul(hn::And(pixel, mask), scale)), mask);
        };
        hn::StoreU(hn::Or3(scaled(red_blue), scaled(green), hn::ShiftLeft<24>(alpha)), d,
                   result + x);
    }
}

/// The rows have a pixel before their first, and a vector's worth after their last.
void calm_row(const std::array<const std::uint32_t*, 3>& rows, std::size_t width, Calmness calmness,
              std::uint32_t* mask) {
    const hn::ScalableTag<std::uint32_t> d;
    const hn::Repartition<std::uint8_t, decltype(d)> bytes;
    for (std::size_t x = 0; x < width; x += hn::Lanes(d)) {
        const auto load = [&](int dx, int dy) HWY_ATTR {
            return hn::BitCast(bytes, hn::LoadU(d, rows[1 + dy] + x + dx));
        };
        const auto centre = load(0, 0);
        const auto excess_along = [&](int dx, int dy) HWY_ATTR {
            const auto before = load(-dx, -dy);
            const auto after = load(dx, dy);
            const auto step = hn::Max(hn::AbsDiff(before, centre), hn::AbsDiff(after, centre));
            const auto bend = hn::AbsDiff(hn::AverageRound(before, after), centre);
            return hn::Or(hn::SaturatedSub(step, hn::Set(bytes, calmness.most_step)),
                          hn::SaturatedSub(bend, hn::Set(bytes, calmness.most_bend)));
        };
        const auto excess = hn::Or(hn::Or(excess_along(1, 0), excess_along(0, 1)),
                                   hn::Or(excess_along(1, 1), excess_along(-1, 1)));
        const auto calm = hn::Eq(hn::BitCast(d, excess), hn::Zero(d));
        store_up_to(hn::IfThenElseZero(calm, hn::Set(d, 1)), d, mask + x, width - x);
    }
}

}  // namespace windrow::detail::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail::tracing {
namespace {

HWY_EXPORT(widen_row);
HWY_EXPORT(premultiply_row);
HWY_EXPORT(calm_row);

constexpr std::int64_t rows_per_task = 64;
/// More pixels than the widest vector has bytes.
constexpr std::size_t row_padding = 256 + 2;

std::uint8_t to_level(std::uint16_t value) { return (value + 128) / 257; }
std::uint8_t to_level(float value) {
    const float unit = value > 0 ? std::min(value, 1.F) : 0;
    return ((static_cast<std::uint32_t>(unit * 65536) * 255) + 32768) >> 16;
}

template <class Sample>
void to_levels(const std::byte* samples, std::size_t count, std::uint8_t* levels) {
    for (std::size_t i = 0; i < count; ++i) {
        Sample sample;
        std::memcpy(&sample, samples + (i * sizeof sample), sizeof sample);
        levels[i] = to_level(sample);
    }
}

}  // namespace

void to_rgba8_cpu(const Image& image, const Image& rgba) {
    const RasterView source = host_view(image);
    const ImageView target = host_view(rgba);
    const auto width = static_cast<std::size_t>(source.width);
    const std::size_t count = width * source.channels;
    cpu::parallel_for(image.device(), source.height, rows_per_task, [&](auto begin, auto end) {
        std::vector<std::uint8_t> levels(4 * (width + row_padding));
        std::vector<std::uint8_t> wide(levels.size());
        for (std::int64_t y = begin; y < end; ++y) {
            const auto* samples = row<const std::byte>(source, y);
            if (source.dtype == DType::u8) {
                std::memcpy(levels.data(), samples, count);
            } else if (source.dtype == DType::u16) {
                to_levels<std::uint16_t>(samples, count, levels.data());
            } else {
                to_levels<float>(samples, count, levels.data());
            }
            HWY_DYNAMIC_DISPATCH(widen_row)(levels.data(), channels_of(source), width, wide.data());
            std::memcpy(row<std::uint8_t>(target, y), wide.data(), 4 * width);
        }
    });
}

void calm_mask_cpu(const Image& rgba, Calmness calmness, const Array& mask) {
    const ImageView source = host_view(rgba);
    const auto width = static_cast<std::size_t>(source.width);
    auto* const results = host_data<std::uint32_t>(mask);
    cpu::parallel_for(rgba.device(), source.height, rows_per_task, [&](auto begin, auto end) {
        std::vector<std::uint32_t> ring(3 * (width + row_padding));
        const auto slot = [&](std::int64_t y) {
            return &ring[((y + 3) % 3 * (width + row_padding)) + 1];
        };
        for (std::int64_t y = begin - 1; y <= end; ++y) {
            std::uint32_t* const newest = slot(y);
            HWY_DYNAMIC_DISPATCH(premultiply_row)(
                row<const std::uint32_t>(source, std::clamp<std::int64_t>(y, 0, source.height - 1)),
                width, newest);
            newest[-1] = newest[0];
            newest[width] = newest[width - 1];
            if (y > begin) {
                HWY_DYNAMIC_DISPATCH(calm_row)({slot(y - 2), slot(y - 1), newest}, width, calmness,
                                               results + ((y - 1) * width));
            }
        }
    });
}

}  // namespace windrow::detail::tracing
#endif
