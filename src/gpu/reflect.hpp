#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>
#include <windrow/kernel.hpp>

// wgpu-native has no reflection, so this reads what a dispatch needs from the source.
namespace windrow::detail::gpu {

struct Resource {
    std::string name;
    std::uint32_t group = 0;
    std::uint32_t binding = 0;
    bool writable = false;
    bool used = false;            ///< By the entry point, or by a function that it calls.
    std::int64_t min_bytes = 0;   ///< The size of its type, if it is used.
    std::int64_t data_bytes = 0;  ///< The same, without padding at the end.
};

struct Interface {
    std::string entry_point;
    std::array<std::int64_t, 3> workgroup_size{};
    std::int64_t workgroup_memory_bytes = 0;
    std::vector<Resource> arrays;    ///< Every var<storage>, by group and then binding.
    std::optional<Resource> params;  ///< The var<uniform> that the entry point uses.
    bool declares_params = false;
    /// The options' constants, under the keys that WebGPU knows them by.
    std::vector<std::pair<std::string, double>> constants;
};

/// For a source that wgpu has accepted. What cannot be worked out throws ErrorCode::shader.
Interface reflect(std::string_view source, const KernelOptions& options);

}  // namespace windrow::detail::gpu
