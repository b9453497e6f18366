// The shader's side of elements.hpp. A block is its first element, its size, the array's capacity
// (0 if the host knows the count) and the elements of one entry.

#import "gpu/dispatch.wgsl"

const THREADS = ${THREADS}u;

@group(0) @binding(0) var<storage, read> count: array<u32>;

// How many of the block's elements lie below the array's count.
fn live_elements(block: vec4u) -> u32 {
    if block.z == 0u {
        return block.y;
    }
    let live = min(count[0], block.z) * block.w;
    return min(live - min(live, block.x), block.y);
}

// Which of the four elements of a vec4 are live.
fn live_in_quad(quad: u32, live: u32) -> vec4<bool> {
    return vec4u(quad * 4u) + vec4u(0u, 1u, 2u, 3u) < vec4u(live);
}

// A vec4 that is safe to load: this one, or the block's last.
fn clamp_quad(quad: u32, block: vec4u) -> u32 {
    return min(quad, (block.y - 1u) / 4u);
}
