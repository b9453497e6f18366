// The twin of plane.hpp, which explains these.
#import "gpu/dispatch.wgsl"

const MASKED_PIXEL = 0x80000000u;
const FROZEN_CENTER = 0x40000000u;
const WEIGHT_BITS = 10u;
const WEIGHT_MASK = 0x3ffu;
const GAIN_SHIFT = 15u;

struct Center {
    color: u32,
    x: i32,
    y: i32,
    spread: u32,
}

fn unpack_color(word: u32) -> vec3i {
    return vec3i((vec3u(word) >> vec3u(0u, 8u, 20u)) & vec3u(0xffu, 0x3ffu, 0x3ffu));
}

fn pack_color(color: vec3u) -> u32 {
    return color.x | (color.y << 8u) | (color.z << 20u);
}

fn color_distance(one: u32, other: u32) -> i32 {
    let difference = unpack_color(one) - unpack_color(other);
    return dot(difference, difference);
}

fn ceil_div(value: u32, divisor: u32) -> u32 {
    return (value + divisor - 1u) / divisor;
}

// The column, row and frame of a workgroup's tile. The caller tests the frame against its count.
fn locate_tile(group: u32, across: u32, down: u32) -> vec3u {
    let row = group / across;
    let frame = row / down;
    return vec3u(group - row * across, row - frame * down, frame);
}
