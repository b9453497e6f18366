// A centre in each lane of a vector, compiled once for each instruction set.
#if defined(WINDROW_SEGMENT_CENTERS) == defined(HWY_TARGET_TOGGLE)
#ifdef WINDROW_SEGMENT_CENTERS
#undef WINDROW_SEGMENT_CENTERS
#else
#define WINDROW_SEGMENT_CENTERS
#endif

#include <hwy/highway.h>

#include "segment/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::segment::HWY_NAMESPACE {

/// Each 16 bytes of a vector hold a centre: that of lane `first`, and of every fourth after it.
template <class D, class Find>
HWY_INLINE hn::Vec<D> every_fourth_center(D d, const Find& find, std::size_t first) {
    if constexpr (hn::MaxLanes(D()) == 4) {
        return hn::LoadU(d, reinterpret_cast<const std::int32_t*>(find(first)));
    } else {
        const hn::Half<D> half;
        return hn::Combine(d, every_fourth_center(half, find, first + hn::Lanes(half)),
                           every_fourth_center(half, find, first));
    }
}

/// The members of the Center that find(lane) points to.
template <class Find>
HWY_INLINE void load_centers(const Find& find, IntVector& color, IntVector& x, IntVector& y,
                             IntVector& spread) {
    const Ints d;
    const hn::Repartition<std::int64_t, Ints> pairs;
    const IntVector a = every_fourth_center(d, find, 0), b = every_fourth_center(d, find, 1);
    const IntVector c = every_fourth_center(d, find, 2), e = every_fourth_center(d, find, 3);
    const auto front_ab = hn::BitCast(pairs, hn::InterleaveLower(d, a, b));
    const auto front_ce = hn::BitCast(pairs, hn::InterleaveLower(d, c, e));
    const auto back_ab = hn::BitCast(pairs, hn::InterleaveUpper(d, a, b));
    const auto back_ce = hn::BitCast(pairs, hn::InterleaveUpper(d, c, e));
    color = hn::BitCast(d, hn::InterleaveLower(pairs, front_ab, front_ce));
    x = hn::BitCast(d, hn::InterleaveUpper(pairs, front_ab, front_ce));
    y = hn::BitCast(d, hn::InterleaveLower(pairs, back_ab, back_ce));
    spread = hn::BitCast(d, hn::InterleaveUpper(pairs, back_ab, back_ce));
}

HWY_INLINE IntVector weights_of(IntVector spreads) {
    return hn::And(spreads, hn::Set(Ints(), weight_mask));
}

HWY_INLINE IntVector biases_of(IntVector spreads) {
    return hn::ShiftLeft<4>(hn::ShiftRight<weight_bits>(spreads));
}

}  // namespace windrow::detail::segment::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
