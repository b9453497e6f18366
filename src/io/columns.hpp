#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace windrow::detail {

/// A column of a table of regions. Row i is label i + 1.
struct Column {
    std::string name;
    std::variant<std::vector<std::int64_t>, std::vector<float>, std::vector<double>,
                 std::vector<std::string>>
        values;
};

}  // namespace windrow::detail
