// What the CPU's bilateral filters share, compiled once for each instruction set.
#if defined(WINDROW_BILATERAL_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef WINDROW_BILATERAL_LANES
#undef WINDROW_BILATERAL_LANES
#else
#define WINDROW_BILATERAL_LANES
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "filters/filters.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE::bilateral_lanes {

namespace hn = hwy::HWY_NAMESPACE;

using U32 = hn::ScalableTag<std::uint32_t>;
using I32 = hn::ScalableTag<std::int32_t>;
using I16 = hn::ScalableTag<std::int16_t>;
using F32 = hn::ScalableTag<float>;
using Words = hn::Vec<U32>;
using Reals = hn::Vec<F32>;

inline constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(U32()));

HWY_INLINE Words splat(std::uint32_t value) { return hn::Set(U32(), value); }

HWY_INLINE Reals to_real(Words whole) { return hn::ConvertTo(F32(), hn::BitCast(I32(), whole)); }

/// The products of the signed 16-bit halves, added. Cheaper than one 32-bit product.
HWY_INLINE Words dot16(Words a, Words b) {
    return hn::BitCast(
        U32(), hn::WidenMulPairwiseAdd(I32(), hn::BitCast(I16(), a), hn::BitCast(I16(), b)));
}

HWY_INLINE Words falloff(Words t) {
    const Words capped = hn::Min(t, splat(31 << 12));
    const Words m = hn::Sub(splat((0xfff + falloff_offset) | (falloff_floor << 16)),
                            hn::And(capped, splat(0xfff)));
    return hn::Shr(dot16(m, m), hn::ShiftRight<12>(capped));
}

/// The rounded quotient of a sum that is known modulo 2^32, and roughly as a float.
HWY_INLINE Words rounded_quotient(Words wrapped, Reals real, Words total) {
    const Reals one = hn::Set(F32(), 1);
    const Reals inverse = hn::Div(one, hn::Max(to_real(total), one));
    const auto estimate =
        hn::ConvertInRangeTo(I32(), hn::MulAdd(real, inverse, hn::Set(F32(), 0.5F)));
    const auto divisor = hn::BitCast(I32(), total);
    const auto rest = hn::Sub(hn::BitCast(I32(), hn::Add(wrapped, hn::ShiftRight<1>(total))),
                              hn::Mul(estimate, divisor));
    // The estimate is within one of the quotient. A true mask is -1.
    const auto too_low = hn::VecFromMask(I32(), hn::Ge(rest, divisor));
    return hn::BitCast(U32(), hn::Add(hn::Sub(estimate, too_low), hn::BroadcastSignBit(rest)));
}

}  // namespace windrow::detail::HWY_NAMESPACE::bilateral_lanes
HWY_AFTER_NAMESPACE();

#endif
