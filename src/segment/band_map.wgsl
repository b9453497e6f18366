// The twin of band_map.hpp, which explains these.
#import "segment/sweeps.wgsl"

const WORDS = ${WORDS}u;
const MASKED_LEVELS = ${MASKED_LEVELS}u;

fn byte_dot(a: u32, b: u32) -> u32 {
    return dot4U8Packed(a, b);
}

// The part of one word in level_distance().
fn word_distance(a: u32, b: u32) -> u32 {
    return byte_dot(a, a) + byte_dot(b, b) - 2u * byte_dot(a, b);
}

fn bytes_of(word: u32) -> vec4u {
    return (vec4u(word) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(0xffu);
}
