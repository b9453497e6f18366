#pragma once

#include <cstdint>
#include <vector>

namespace windrow::test {

using Words = std::vector<std::uint32_t>;

/// out[i] = in[i] + amount
inline constexpr const char* add_source = R"(
    @group(0) @binding(0) var<storage, read> in: array<u32>;
    @group(0) @binding(1) var<storage, read_write> out: array<u32>;
    @group(0) @binding(2) var<uniform> amount: u32;
    @compute @workgroup_size(4)
    fn add(@builtin(global_invocation_id) id: vec3u) {
        if id.x < arrayLength(&out) { out[id.x] = in[id.x] + amount; }
    })";

}  // namespace windrow::test
