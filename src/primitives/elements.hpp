#pragma once

#include <array>
#include <cstdint>
#include <vector>
#include <windrow/array.hpp>

#include "gpu/blocks.hpp"

// How a primitive's kernels see an array, whose count may live on the device.
namespace windrow::detail {

/// The threads of every primitive's workgroup: the most that WebGPU guarantees.
inline constexpr std::int64_t primitive_threads = 256;

/// gpu::builtin(), for a shader that imports elements.wgsl.
Kernel element_kernel(const Device& device, std::string_view file, std::string_view entry_point,
                      gpu::Defines defines);

struct ElementBlock : Block {
    /// For live_elements() of elements.wgsl.
    std::array<std::uint32_t, 4> params{};
    /// For that shader's `count`. Where the host knows the count, this only fills the binding.
    Array count;

    /// This block of an array that has `bytes` for each element.
    [[nodiscard]] Array bytes_of(const Array& array, std::int64_t bytes) const;
    /// This block of an array's elements, rounded up to whole vec4s as by padded().
    [[nodiscard]] Array quads_of(const Array& array) const;
};

/// The blocks of an array's capacity. An empty array has none.
std::vector<ElementBlock> element_blocks(const gpu::Recorder& recorder, const Array& array,
                                         const gpu::Demand& demand);

}  // namespace windrow::detail
