// The twin of pixel_map.hpp, which explains these.
#import "gpu/dispatch.wgsl"

const MASKED_PIXEL = ${MASKED_PIXEL}u;
const FROZEN_CENTER = ${FROZEN_CENTER}u;
const WEIGHT_BITS = ${WEIGHT_BITS}u;
const WEIGHT_MASK = ${(1 << WEIGHT_BITS) - 1}u;
const GAIN_SHIFT = ${GAIN_SHIFT}u;
const CHANNEL_SHIFTS = vec3u(0u, ${SECOND_SHIFT}u, ${THIRD_SHIFT}u);
const CHANNEL_MASKS = vec3u(${FIRST_BITS}u, ${CHROMA_BITS}u, ${CHROMA_BITS}u);

struct Center {
    color: u32,
    x: i32,
    y: i32,
    spread: u32,
}

// A table of vec4u takes one load for each centre, and a table of the struct four.
fn center_from(words: vec4u) -> Center {
    return Center(words.x, i32(words.y), i32(words.z), words.w);
}

fn unpack_color(word: u32) -> vec3i {
    return vec3i((vec3u(word) >> CHANNEL_SHIFTS) & CHANNEL_MASKS);
}

fn pack_color(color: vec3u) -> u32 {
    return color.x | (color.y << CHANNEL_SHIFTS.y) | (color.z << CHANNEL_SHIFTS.z);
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
