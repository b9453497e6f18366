#include "core/blocks.hpp"

#include <algorithm>

namespace windrow::detail {

std::vector<Block> partition(std::int64_t items, std::int64_t most, Reach reach,
                             std::int64_t multiple) {
    const std::int64_t step =
        most >= items
            ? items
            : std::max(multiple, (most - reach.before - reach.after) / multiple * multiple);
    std::vector<Block> blocks;
    for (std::int64_t begin = 0; begin < items; begin += step) {
        const std::int64_t end = std::min(items, begin + step);
        blocks.push_back({begin, end, std::max<std::int64_t>(0, begin - reach.before),
                          std::min(items, end + reach.after)});
    }
    return blocks;
}

}  // namespace windrow::detail
