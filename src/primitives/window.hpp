#pragma once

#include <array>
#include <cstdint>
#include <vector>
#include <windrow/array.hpp>

namespace windrow::detail {

/// The threads of every primitive's workgroup: the most that WebGPU guarantees.
inline constexpr std::int64_t primitive_threads = 256;

/// A run of a GPU array's elements that one binding holds. Most arrays are a single window.
struct Window {
    std::int64_t first = 0;
    std::int64_t size = 0;
    /// For live_elements() of window.wgsl.
    std::array<std::uint32_t, 4> params{};
    /// For that shader's `count`. Where the host knows the count, this only fills the binding.
    Array count;

    /// This window of an array that has `bytes` for each element.
    [[nodiscard]] Array of(const Array& array, std::int64_t bytes) const;
    /// The same, rounded up to whole vec4s as by padded().
    [[nodiscard]] Array quads_of(const Array& array) const;
};

/// Cuts the capacity of `array` into windows of whole tiles, each of which fits one binding at
/// `bytes` an element. An empty array has none.
std::vector<Window> windows(const Array& array, std::int64_t bytes, std::int64_t tile);

}  // namespace windrow::detail
