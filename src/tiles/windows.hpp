#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <windrow/array.hpp>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/shaders.hpp"

namespace windrow::detail {

/// Part of an array that can be bound without a copy.
struct WordWindow {
    Array words;
    std::uint32_t skip = 0;  ///< The items before the first one that was asked for.
};

/// Shows a kernel an array of any size, one window at a time. An item is a pixel or an element.
class Windows {
public:
    Windows(const Array& array, std::int64_t item_bytes)
        : words_(padded(array)),
          item_bytes_(item_bytes),
          alignment_(gpu::limits(array.device()).slice_alignment_bytes) {}

    /// The most items in one window: a multiple of four.
    [[nodiscard]] std::int64_t capacity() const {
        const std::int64_t bytes =
            std::min(gpu::limits(words_.device()).max_binding_bytes, most_bytes);
        return (((bytes - vector_bytes) / item_bytes_) - alignment_) / 4 * 4;
    }

    /// The most groups of `items`, such as rows, in one window. Throws if not even one fits.
    [[nodiscard]] std::int64_t groups(std::string_view operation, std::int64_t items) const {
        const std::int64_t bytes = ((items + alignment_ + 4) * item_bytes_) + vector_bytes;
        gpu::require_fits_binding(operation, words_.device(), bytes);
        return std::max<std::int64_t>(capacity() / items, 1);
    }

    /// A window that holds the items [begin, end).
    [[nodiscard]] WordWindow over(std::int64_t begin, std::int64_t end) const {
        const std::int64_t first = begin / alignment_ * alignment_;
        const std::int64_t bytes = round_up((end - first) * item_bytes_, vector_bytes);
        return {byte_range(words_, first * item_bytes_, bytes, DType::u32),
                static_cast<std::uint32_t>(begin - first)};
    }

private:
    static constexpr std::int64_t vector_bytes = 16;
    /// Leaves a shader's 32-bit byte indices room for sums.
    static constexpr std::int64_t most_bytes = std::int64_t{1} << 30;

    Array words_;
    std::int64_t item_bytes_;
    std::int64_t alignment_;
};

/// For the members of a parameter struct, once the limits of tiles/limits.hpp have been checked.
constexpr std::uint32_t as_u32(std::int64_t value) { return static_cast<std::uint32_t>(value); }
constexpr std::int32_t as_i32(std::int64_t value) { return static_cast<std::int32_t>(value); }

}  // namespace windrow::detail
