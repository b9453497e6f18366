// Highway, with WebAssembly's instructions for turning a mask into bits. Highway 1.4 does that a
// lane at a time. Its Compress() and others find these too.
#include_next <hwy/highway.h>

#ifndef WINDROW_MASK_BITS
#define WINDROW_MASK_BITS(T, bitmask)                         \
    HWY_API uint64_t BitsFromMask(Full128<T>, Mask128<T> m) { \
        return bitmask(static_cast<v128_t>(m.raw));           \
    }                                                         \
    HWY_API size_t CountTrue(Full128<T> d, Mask128<T> m) { return PopCount(BitsFromMask(d, m)); }

namespace hwy::HWY_NAMESPACE {
WINDROW_MASK_BITS(uint8_t, wasm_i8x16_bitmask)
WINDROW_MASK_BITS(int8_t, wasm_i8x16_bitmask)
WINDROW_MASK_BITS(uint16_t, wasm_i16x8_bitmask)
WINDROW_MASK_BITS(uint32_t, wasm_i32x4_bitmask)
WINDROW_MASK_BITS(int32_t, wasm_i32x4_bitmask)
WINDROW_MASK_BITS(float, wasm_i32x4_bitmask)
}  // namespace hwy::HWY_NAMESPACE
#endif
