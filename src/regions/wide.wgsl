// Integers of 64 bits, as a low and a high word.

fn wide_sum(a: vec2u, b: vec2u) -> vec2u {
    return a + b + vec2u(0u, u32(a.x + b.x < a.x));
}

// By fewer than 32 bits.
fn wide_shifted_left(a: vec2u, bits: u32) -> vec2u {
    return vec2u(a.x << bits, (a.y << bits) | ((a.x >> 1u) >> (31u - bits)));
}

fn full_product(a: u32, b: u32) -> vec2u {
    let cross = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let other = (a & 0xffffu) * (b >> 16u) + (cross & 0xffffu);
    return vec2u(a * b, (a >> 16u) * (b >> 16u) + (cross >> 16u) + (other >> 16u));
}

// Rounded down. The result must fit 32 bits, and the divisor 31.
fn wide_quotient(dividend: vec2u, divisor: u32) -> u32 {
    var low = dividend.x;
    var high = dividend.y;
    if high == 0u {
        return low / divisor;
    }
    for (var bit = 0u; bit < 32u; bit++) {
        high = (high << 1u) | (low >> 31u);
        low <<= 1u;
        if high >= divisor {
            high -= divisor;
            low |= 1u;
        }
    }
    return low;
}
