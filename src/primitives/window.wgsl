// The shader's side of window.hpp. A window is its first element, its size, the array's capacity
// (0 if the host knows the count) and the elements of one entry.

#import "gpu/dispatch.wgsl"

#define THREADS 256
const THREADS = ${THREADS}u;

@group(0) @binding(0) var<storage, read> count: array<u32>;

// How many of the window's elements lie below the array's count.
fn live_elements(window: vec4u) -> u32 {
    if window.z == 0u {
        return window.y;
    }
    let live = min(count[0], window.z) * window.w;
    return min(live - min(live, window.x), window.y);
}

// Which of the four elements of a vec4 are live.
fn live_in_quad(quad: u32, live: u32) -> vec4<bool> {
    return vec4u(quad * 4u) + vec4u(0u, 1u, 2u, 3u) < vec4u(live);
}

// A vec4 that is safe to load: this one, or the window's last.
fn clamp_quad(quad: u32, window: vec4u) -> u32 {
    return min(quad, (window.y - 1u) / 4u);
}
