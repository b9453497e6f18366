#pragma once

#include <optional>
#include <string>
#include <windrow/primitives.hpp>

#include "core/images.hpp"
#include "flag_values.hpp"
#include "flags.hpp"

namespace windrow::cli {

/// From black to white.
constexpr ValueRange whole_range(DType dtype) { return {0, detail::white_of(dtype)}; }

/// --range LOW,HIGH
inline void add_range_flag(Flags& flags, std::optional<ValueRange>& range,
                           const std::string& help) {
    const auto read = [&range](const std::string& text) {
        const std::vector<double> ends = parse_numbers("--range", text);
        detail::require(ends.size() == 2 && ends[0] < ends[1],
                        "--range must be two numbers, the lower first, as in 0,4095; got '", text,
                        "'");
        range = ValueRange{ends[0], ends[1]};
    };
    flags.add_custom("--range", "LOW,HIGH", read, help);
}

}  // namespace windrow::cli
