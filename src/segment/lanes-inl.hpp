// Vector helpers for the CPU stages, compiled once for each instruction set.
#if defined(WINDROW_SEGMENT_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef WINDROW_SEGMENT_LANES
#undef WINDROW_SEGMENT_LANES
#else
#define WINDROW_SEGMENT_LANES
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "cpu/partial-inl.hpp"
#include "segment/pixel_map.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::segment::HWY_NAMESPACE {

using namespace detail::HWY_NAMESPACE::partial;

/// At most a cache line, which is also what may be read past the end of an array.
inline constexpr std::int64_t max_lanes = 16;
using Ints = hn::CappedTag<std::int32_t, max_lanes>;
using IntVector = hn::Vec<Ints>;

/// A bit for each of the first `count` places, at most 64, in which two rows differ.
HWY_INLINE std::uint64_t differing_bits(const std::uint32_t* a, const std::uint32_t* b,
                                        std::int64_t count) {
    std::uint64_t bits = 0;
    if (count < 64) {
        for (std::int64_t i = 0; i < count; ++i) {
            bits |= std::uint64_t{a[i] != b[i]} << i;
        }
        return bits;
    }
    const hn::CappedTag<std::uint32_t, max_lanes> d;
    const auto equal = [&](std::size_t i)
                           HWY_ATTR { return hn::Eq(hn::LoadU(d, a + i), hn::LoadU(d, b + i)); };
#if HWY_MAX_BYTES == 16 && HWY_TARGET != HWY_SCALAR
    // Four bits at a time would cost more than packing four masks into one.
    const hn::Full128<std::int16_t> halves;
    const hn::Full128<std::int8_t> bytes;
    const auto lanes = [&](std::size_t i)
                           HWY_ATTR { return hn::BitCast(Ints(), hn::VecFromMask(d, equal(i))); };
    const auto eight = [&](std::size_t i) HWY_ATTR {
        return hn::OrderedDemote2To(halves, lanes(i), lanes(i + 4));
    };
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < 64; i += 16) {
        const auto sixteen = hn::OrderedDemote2To(bytes, eight(i), eight(i + 8));
        bits |= hn::BitsFromMask(bytes, hn::MaskFromVec(sixteen)) << i;
    }
#else
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < 64; i += hn::Lanes(d)) {
        bits |= hn::BitsFromMask(d, equal(i)) << i;
    }
#endif
    return ~bits;
}

template <class V>
HWY_INLINE V first_channel(V colors) {
    return hn::And(colors, hn::Set(hn::DFromV<V>(), first_bits));
}

template <class V>
HWY_INLINE V second_channel(V colors) {
    return hn::And(hn::ShiftRight<second_shift>(colors), hn::Set(hn::DFromV<V>(), chroma_bits));
}

template <class V>
HWY_INLINE V third_channel(V colors) {
    return hn::And(hn::ShiftRight<third_shift>(colors), hn::Set(hn::DFromV<V>(), chroma_bits));
}

/// Two values that fit 16 bits in each lane, for dot_pairs().
HWY_INLINE IntVector pair(IntVector low, IntVector high) {
    return hn::Or(low, hn::ShiftLeft<16>(high));
}

/// pair() of the first and third channels.
HWY_INLINE IntVector outer_channels(IntVector colors) {
    const hn::Repartition<std::int16_t, Ints> halves;
    const auto both = hn::OddEven(hn::BitCast(halves, hn::ShiftRight<third_shift - 16>(colors)),
                                  hn::BitCast(halves, colors));
    return hn::And(hn::BitCast(Ints(), both), hn::Set(Ints(), first_bits | (chroma_bits << 16)));
}

/// Lanes as pairs of signed 16-bit values: the sum of the two products in each.
HWY_INLINE IntVector dot_pairs(IntVector a, IntVector b) {
    const hn::Repartition<std::int16_t, Ints> halves;
    return hn::WidenMulPairwiseAdd(Ints(), hn::BitCast(halves, a), hn::BitCast(halves, b));
}

/// The squared distance between the pairs in each lane.
HWY_INLINE IntVector squared_steps(IntVector a, IntVector b) {
    const hn::Repartition<std::int16_t, Ints> halves;
    const IntVector steps =
        hn::BitCast(Ints(), hn::Sub(hn::BitCast(halves, a), hn::BitCast(halves, b)));
    return dot_pairs(steps, steps);
}

/// color_distance() in each lane.
HWY_INLINE IntVector color_distances(IntVector a, IntVector b) {
    return hn::Add(squared_steps(outer_channels(a), outer_channels(b)),
                   squared_steps(second_channel(a), second_channel(b)));
}

}  // namespace windrow::detail::segment::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
