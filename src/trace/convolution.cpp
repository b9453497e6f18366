#include "trace/convolution.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trace/convolution.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::tracing::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// For pixels whose taps, `stride` pixels apart, are all within the field. Does nothing, and
/// returns false, if they fill no two vectors.
bool convolve_inside(const Color* source, std::span<const Color> taps, std::ptrdiff_t stride,
                     int count, Color* result) {
    const hn::CappedTag<float, 8> d;
    const int step = static_cast<int>(hn::Lanes(d)) / 4;
    if (step == 0 || count < 2 * step) {
        return false;
    }
    const auto load = [&](const Color* from) HWY_ATTR { return hn::LoadU(d, &from->r); };
    for (int next = 0; next < count; next += 2 * step) {
        const int x = std::min(next, count - (2 * step));
        const Color* before = source + x;
        const Color* after = before;
        auto left = hn::Mul(load(before), hn::LoadDup128(d, &taps[0].r));
        auto right = hn::Mul(load(before + step), hn::LoadDup128(d, &taps[0].r));
        for (const Color& tap : taps.subspan(1)) {
            before -= stride;
            after += stride;
            const auto weights = hn::LoadDup128(d, &tap.r);
            left = hn::Add(left, hn::Mul(hn::Add(load(before), load(after)), weights));
            right =
                hn::Add(right, hn::Mul(hn::Add(load(before + step), load(after + step)), weights));
        }
        hn::StoreU(left, d, &result[x].r);
        hn::StoreU(right, d, &result[x + step].r);
    }
    return true;
}

}  // namespace windrow::detail::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail::tracing {
namespace {

HWY_EXPORT(convolve_inside);

}  // namespace

void convolve(const Field<Color>& source, std::span<const Color> taps, Cell way, Cell first,
              int end, Field<Color>& result) {
    const int radius = static_cast<int>(taps.size()) - 1;
    const auto convolve_slowly = [&](int from, int to) {
        for (Cell at{from, first.y}; at.x < to; ++at.x) {
            Color sum = times(source[at], taps[0]);
            for (int i = 1; i <= radius; ++i) {
                sum = sum + times(source.clamped(at - (way * i)) + source.clamped(at + (way * i)),
                                  taps[i]);
            }
            result[at] = sum;
        }
    };
    const Cell margin = way * radius;
    const Cell left{std::max(first.x, margin.x), first.y};
    const int right = std::min(end, source.width - margin.x);
    if (left.x < right && left.y >= margin.y && left.y < source.height - margin.y &&
        HWY_DYNAMIC_DISPATCH(convolve_inside)(&source[left], taps, way.x + (way.y * source.width),
                                              right - left.x, &result[left])) {
        convolve_slowly(first.x, left.x);
        convolve_slowly(right, end);
    } else {
        convolve_slowly(first.x, end);
    }
}

}  // namespace windrow::detail::tracing
#endif
