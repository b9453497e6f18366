#include "regions/border_table.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/arithmetic.hpp"

namespace windrow::detail {

std::int64_t slots_for_borders(std::int64_t borders) {
    // With 64 or more, each part of a table starts where a binding can.
    return static_cast<std::int64_t>(
        std::bit_ceil<std::uint64_t>(std::max<std::int64_t>(64, 2 * borders)));
}

BorderTable empty_border_table(const Device& device, std::int64_t slots, std::int64_t regions) {
    // One allocation is one clear.
    const Array words = Array::zeros(device, DType::u32, {(3 * slots) + 1});
    return {.pairs = words.slice(0, 2 * slots).reshape({slots, 2}),
            .lengths = words.slice(2 * slots, 3 * slots),
            .used = words.slice(3 * slots, (3 * slots) + 1),
            .spacing = as_u32(std::min<std::int64_t>((slots << 16) / ((2 * regions) + 1),
                                                     std::numeric_limits<std::uint32_t>::max()))};
}

gpu::Defines with_border_table(gpu::Defines defines) {
    defines.insert(defines.end(), {{"NEAR_TURNS", near_turns},
                                   {"HASH_FIRST", hash_first},
                                   {"HASH_SECOND", hash_second},
                                   {"HASH_SHIFT", hash_shift}});
    return defines;
}

}  // namespace windrow::detail
