#pragma once

#include <cmath>
#include <optional>
#include <string_view>
#include <windrow/primitives.hpp>

#include "core/fail.hpp"

namespace windrow::detail {

/// For an option `range`, which gives the samples that stand for black and white.
inline void check_range(std::string_view operation, const std::optional<ValueRange>& range) {
    if (range) {
        const auto [low, high] = *range;
        require(low < high && std::isfinite(low) && std::isfinite(high), operation,
                ": range must be finite with low below high, got ", low, " to ", high);
    }
}

}  // namespace windrow::detail
