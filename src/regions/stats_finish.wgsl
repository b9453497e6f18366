// Turns totals into floats with 128-bit integers, held as four words, lowest first.
#import "regions/totals.wgsl"

@group(0) @binding(0) var<storage, read> totals: array<u32>;
@group(0) @binding(1) var<storage, read> exponents: array<u32>;
@group(0) @binding(2) var<storage, read_write> areas: array<u32>;
@group(0) @binding(3) var<storage, read_write> centroids: array<vec2u>;
@group(0) @binding(4) var<storage, read_write> bounds: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> means: array<u32>;
@group(0) @binding(6) var<storage, read_write> variances: array<u32>;

fn counter(region: u32, index: u32) -> vec4u {
    let at = counter_of(region, index);
    return vec4u(totals[at], totals[at + 1u], totals[at + 2u], 0u);
}

fn plus(a: vec4u, b: vec4u, carry_in: bool) -> vec4u {
    var sum = a + b;
    var carry = carry_in;
#for word in 0..4
    sum[${word}] += u32(carry);
    carry = sum[${word}] < a[${word}] || (carry && sum[${word}] == a[${word}]);
#endfor
    return sum;
}

fn minus(a: vec4u, b: vec4u) -> vec4u {
    return plus(a, ~b, true);
}

fn is_negative(a: vec4u) -> bool {
    return a.w >= 0x80000000u;
}

fn times(a: vec4u, b: u32) -> vec4u {
    let x = full_product(a.x, b);
    let y = full_product(a.y, b);
    return plus(vec4u(x, full_product(a.z, b)), vec4u(0u, y, a.w * b), false);
}

fn bit_width(a: vec4u) -> u32 {
    let widths = select(vec4u(0u), vec4u(32u, 64u, 96u, 128u) - countLeadingZeros(a), a != vec4u(0u));
    return max(max(widths.x, widths.y), max(widths.z, widths.w));
}

fn shifted_left(a: vec4u, bits: u32) -> vec4u {
    var words = select(a, vec4u(0u, a.xyz), (bits & 32u) != 0u);
    words = select(words, vec4u(0u, 0u, words.xy), (bits & 64u) != 0u);
    let rest = bits & 31u;
    return (words << vec4u(rest)) | ((vec4u(0u, words.xyz) >> vec4u(1u)) >> vec4u(31u - rest));
}

// The bits of the float nearest to numerator / denominator * 2^scale. Halves round up, and what is
// too small to be normal is 0.
fn quotient_bits(numerator: vec4u, denominator: vec4u, scale: i32) -> u32 {
    if all(numerator == vec4u(0u)) {
        return 0u;
    }
    var rest = shifted_left(numerator, 126u - bit_width(numerator));
    let divisor = shifted_left(denominator, 126u - bit_width(denominator));
    var exponent = 127 + scale + i32(bit_width(numerator)) - i32(bit_width(denominator));
    if is_negative(minus(rest, divisor)) {
        rest = shifted_left(rest, 1u);
        exponent--;
    }
    var digits = 0u;
    for (var digit = 0; digit < 25; digit++) {
        let less = minus(rest, divisor);
        digits = 2u * digits + u32(!is_negative(less));
        rest = shifted_left(select(less, rest, is_negative(less)), 1u);
    }
    let bits = (u32(clamp(exponent, 1, 255) - 1) << 23u) + ((digits + 1u) >> 1u);
    return select(min(bits, 0x7f800000u), 0u, exponent < 1);
}

@compute @workgroup_size(${THREADS})
fn shapes(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
          @builtin(local_invocation_index) thread: u32) {
    let region = flat_workgroup(group, groups) * ${THREADS}u + thread;
    if region >= params.regions {
        return;
    }
    let area = counter(region, 0u);
    let at = record_of(region);
    areas[region] = area.x;
    centroids[region] = vec2u(quotient_bits(counter(region, 1u), area, 0),
                              quotient_bits(counter(region, 2u), area, 0));
    bounds[region] = select(vec4u(~totals[at], ~totals[at + 1u], totals[at + 2u], totals[at + 3u]),
                            vec4u(0u), area.x == 0u);
}

@compute @workgroup_size(${THREADS})
fn moments(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
           @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(group, groups) * ${THREADS}u + thread;
    let region = index / params.channels;
    if region >= params.regions {
        return;
    }
    let area = counter(region, 0u);
    let first = ${FIRST_MOMENT}u + 2u * (index % params.channels);
    let sum = counter(region, first);
    let squared_sum = plus(times(sum, sum.x), shifted_left(times(sum, sum.y), 32u), false);
    let spread = minus(times(counter(region, first + 1u), area.x), squared_sum);
#if FLOATS
    if exponents[index] == 255u {
        means[index] = 0x7fc00000u;
        variances[index] = 0x7fc00000u;
        return;
    }
    let scale = i32(exponents[index]) - 150;
    let unbiased = minus(sum, times(area, ${FLOAT_BIAS}u));
#else
    let scale = 0;
    let unbiased = sum;
#endif
    let magnitude = select(unbiased, minus(vec4u(0u), unbiased), is_negative(unbiased));
    means[index] = quotient_bits(magnitude, area, scale) | (unbiased.w & 0x80000000u);
    variances[index] = quotient_bits(spread, times(area, area.x), 2 * scale);
}
