#pragma once

#include <windrow/array.hpp>

namespace windrow::detail {

/// For each index, copies `bytes` from `offset` in row `index - first_index` of the table, or
/// zeros where there is no such row.
struct Gather {
    Array indices;
    std::uint32_t first_index = 0;
    Array table;  ///< Not empty.
    std::int64_t offset = 0;
    std::int64_t bytes = 0;
    Array output;
};

/// Returns the output.
Array gather(const Gather& job);

}  // namespace windrow::detail
