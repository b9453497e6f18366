// Turns totals into floats with 128-bit integers, held as four words, lowest first.
#import "regions/totals.wgsl"

@group(0) @binding(0) var<storage, read> totals: array<u32>;
@group(0) @binding(1) var<storage, read> extremes: array<vec2u>;
@group(0) @binding(2) var<storage, read_write> areas: array<u32>;
@group(0) @binding(3) var<storage, read_write> centroids: array<u32>;
@group(0) @binding(4) var<storage, read_write> bounds: array<u32>;
@group(0) @binding(5) var<storage, read_write> means: array<u32>;
@group(0) @binding(6) var<storage, read_write> variances: array<u32>;
@group(0) @binding(7) var<storage, read_write> minima: array<u32>;
@group(0) @binding(8) var<storage, read_write> maxima: array<u32>;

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
    for (var axis = 0u; axis < ${AXES}u; axis++) {
        centroids[${AXES}u * region + axis] = quotient_bits(counter(region, 1u + axis), area, 0);
        bounds[${2 * AXES}u * region + axis] = select(~totals[at + axis], 0u, area.x == 0u);
        bounds[${2 * AXES}u * region + ${AXES}u + axis] = totals[at + ${AXES}u + axis];
    }
}

// The mean of `count` samples, from the sum of them with their bias.
fn mean_bits(sum: vec4u, count: vec4u, scale: i32) -> u32 {
    let unbiased = minus(sum, times(count, ${BIAS}u));
    let magnitude = select(unbiased, minus(vec4u(0u), unbiased), is_negative(unbiased));
    return quotient_bits(magnitude, count, scale) | (unbiased.w & 0x80000000u);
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
    let first = ${FIRST_MOMENT}u + ${MOMENTS}u * (index % params.channels);
    let sum = counter(region, first);
    let squared_sum = plus(times(sum, sum.x), shifted_left(times(sum, sum.y), 32u), false);
    var squares = counter(region, first + 1u);
#if MOMENTS == 3
    squares = plus(squares, shifted_left(counter(region, first + 2u), 32u), false);
#endif
    let spread = minus(times(squares, area.x), squared_sum);
#if FLOATS
    let exponent = largest_exponent(extremes[index]);
    if exponent == 255u && area.x != 0u {
        means[index] = 0x7fc00000u;
        variances[index] = 0x7fc00000u;
        return;
    }
    let scale = i32(exponent) - 150;
#else
    let scale = 0;
#endif
    means[index] = mean_bits(sum, area, scale);
    variances[index] = quotient_bits(spread, times(area, area.x), 2 * scale);
}

@compute @workgroup_size(${THREADS})
fn least_and_greatest(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
                      @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(group, groups) * ${THREADS}u + thread;
    if index >= params.regions * params.channels {
        return;
    }
#if FLOATS
    var pair = floats_of_extremes(extremes[index]);
    if any((pair & vec2u(0x7fffffffu)) > vec2u(0x7f800000u)) {
        pair = vec2u(0x7fc00000u);
    }
#else
    let one = vec4u(1u, 0u, 0u, 0u);
    let pair = vec2u(mean_bits(one * ~extremes[index].x, one, 0),
                     mean_bits(one * extremes[index].y, one, 0));
#endif
    let is_empty = counter(index / params.channels, 0u).x == 0u;
    minima[index] = select(pair.x, 0u, is_empty);
    maxima[index] = select(pair.y, 0u, is_empty);
}
