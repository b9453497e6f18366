// The twin of moments.hpp.
#import "regions/wide.wgsl"

// A 64-bit sum, shifted left and divided to the nearest. The result fits 32 bits.
fn mean(sum: vec2u, shift: u32, count: u32) -> u32 {
    return wide_quotient(wide_sum(wide_shifted_left(sum, shift), vec2u(count / 2u, 0u)), count);
}

fn logarithm(variance: u32) -> u32 {
    let octave = 31u - countLeadingZeros(variance);
    let fraction = ((variance << 8u) >> octave) & 255u;
    return octave * 256u + fraction + ((fraction * (256u - fraction) * 11u) >> 13u);
}
