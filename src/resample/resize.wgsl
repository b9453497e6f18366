// One pass of a resize, over a block of rows. resize.hpp describes the arithmetic.
//
// Defines: those of with_samples(); DOWN, for the axis; FIRST, for the pass
// that reads samples and writes values, where the second does the opposite.
#import "gpu/dispatch.wgsl"
#import "gpu/samples.wgsl"

struct ResizeParams {
    width: u32,
    pixel_count: u32,
    source_width: u32,
    first_row: u32,
    source_first_row: u32,
    taps_stride: u32,
    bands: u32,  // How many of these pixels make one of the image.
    sign_bit: u32,
}

@group(0) @binding(0) var<uniform> params: ResizeParams;
@group(0) @binding(1) var<storage, read> samples: array<u32>;
@group(0) @binding(2) var<storage, read> taps: array<i32>;
@group(0) @binding(3) var<storage, read_write> result: array<u32>;

const THREADS = ${THREADS}u;
const CHANNELS = ${CHANNELS}u;
const LAST = CHANNELS - 1u;
const WEIGHT_BITS = ${WEIGHT_BITS}u;

#if SAMPLE_BYTES == 4
alias Value = vec4f;

fn widen(pixel: vec4u) -> Value {
    var value = bitcast<vec4f>(pixel);
#if HAS_ALPHA
    let alpha = value[LAST];
    value = select(vec4f(0.0), value * alpha, alpha > 0.0);
    value[LAST] = alpha;
#endif
    return value;
}

fn narrow(value: Value) -> vec4u {
#if HAS_ALPHA
    let alpha = value[LAST];
    var pixel = value / alpha;
    pixel[LAST] = min(alpha, 1.0);
    return select(vec4u(0u), bitcast<vec4u>(pixel), alpha >= 1.0 / ${1 << ALPHA_BITS}.0);
#else
    return bitcast<vec4u>(value);
#endif
}

// Of differences from the first value, so that equal values stay exactly as they are.
struct Sum {
    base: vec4f,
    change: vec4f,
}

fn start_sum(first: Value) -> Sum {
    return Sum(first, vec4f(0.0));
}

fn add_term(sum: Sum, value: Value, weight: i32) -> Sum {
    return Sum(sum.base, sum.change + (value - sum.base) * (f32(weight) / f32(1u << WEIGHT_BITS)));
}

fn finish_sum(sum: Sum) -> Value {
    return sum.base + sum.change;
}

#else
alias Value = vec4i;

const BITS = ${8 * SAMPLE_BYTES}u;
const WHITE = (1u << BITS) - 1u;
const SHIFT = ${VALUE_BITS}u - BITS;

fn widen(pixel: vec4u) -> Value {
#if HAS_ALPHA
    var value = ((pixel * pixel[LAST]) << vec4u(32u - 2u * BITS)) >> vec4u(${32 - VALUE_BITS}u);
    value[LAST] = pixel[LAST] << SHIFT;
    return vec4i(value);
#else
    return vec4i(pixel << vec4u(SHIFT));
#endif
}

#if HAS_ALPHA
// colour * 2^BITS / alpha, rounded, by long division: WGSL has no wider integers.
fn divide_by_alpha(colour: vec4i, alpha: i32) -> vec4u {
    var rest = vec4u(clamp(colour, vec4i(0), vec4i(alpha)));
    var quotient = vec4u(0u);
    for (var bit = 0u; bit <= BITS; bit++) {
        rest *= 2u;
        let fits = rest >= vec4u(u32(alpha));
        rest -= select(vec4u(0u), vec4u(u32(alpha)), fits);
        quotient = quotient * 2u + vec4u(fits);
    }
    return min((quotient + 1u) / 2u, vec4u(WHITE));
}
#endif

fn narrow(value: Value) -> vec4u {
    let rounded = (value + (1i << (SHIFT - 1u))) >> vec4u(SHIFT);
    let plain = vec4u(clamp(rounded, vec4i(0), vec4i(i32(WHITE))));
#if HAS_ALPHA
    if plain[LAST] == 0u {
        return vec4u(0u);
    }
    var pixel = divide_by_alpha(value, value[LAST]);
    pixel[LAST] = plain[LAST];
    return pixel;
#else
    return plain;
#endif
}

// The two words of a 64-bit integer.
struct Sum {
    low: vec4u,
    high: vec4i,
}

// With the half that makes the final shift round.
fn start_sum(first: Value) -> Sum {
    return Sum(vec4u(1u << (WEIGHT_BITS - 1u)), vec4i(0));
}

// The product's high word comes from 16-bit halves. Its low word is the product that wraps.
fn add_term(sum: Sum, value: Value, weight: i32) -> Sum {
    let value_low = value & vec4i(0xffff);
    let value_high = value >> vec4u(16u);
    let weight_low = weight & 0xffff;
    let weight_high = weight >> 16u;
    let carried = vec4i((vec4u(value_low) * u32(weight_low)) >> vec4u(16u));
    let middle = value_high * weight_low + value_low * weight_high + carried;
    let low = sum.low + bitcast<vec4u>(value) * bitcast<u32>(weight);
    return Sum(low, sum.high + value_high * weight_high + (middle >> vec4u(16u)) + vec4i(low < sum.low));
}

fn finish_sum(sum: Sum) -> Value {
    let high = bitcast<vec4u>(sum.high) << vec4u(32u - WEIGHT_BITS);
    return bitcast<vec4i>(high | (sum.low >> vec4u(WEIGHT_BITS)));
}
#endif

fn load_value(pixel: u32) -> Value {
#if FIRST
    return widen(load_pixel(pixel) ^ vec4u(params.sign_bit));
#else
    var bits = vec4u(0u);
#for c in 0..CHANNELS
    bits[${c}] = samples[pixel * CHANNELS + ${c}u];
#endfor
    return bitcast<Value>(bits);
#endif
}

fn sum_taps(pixel: u32) -> Value {
    let y = pixel / params.width;
    let x = pixel - y * params.width;
#if DOWN
    let entry = (params.first_row + y) * params.taps_stride;
    let start = (u32(taps[entry]) - params.source_first_row) * params.source_width + x;
    let spacing = params.source_width;
#else
    let spacing = select(1u, params.bands, CHANNELS == 1u);
    let entry = x / spacing * params.taps_stride;
    let start = y * params.source_width + u32(taps[entry]) * spacing + x % spacing;
#endif
    let count = u32(taps[entry + 1u]);
    var sum = start_sum(load_value(start));
    for (var tap = 0u; tap < count; tap++) {
        sum = add_term(sum, load_value(start + tap * spacing), taps[entry + 2u + tap]);
    }
    return finish_sum(sum);
}

#define RESULT_BYTES FIRST * 4 + (1 - FIRST) * SAMPLE_BYTES
// So that a thread writes whole words.
const THREAD_PIXELS = ${4 / RESULT_BYTES}u;

@compute @workgroup_size(THREADS)
fn resize(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
          @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(group, groups) * THREADS + thread;
    if index * THREAD_PIXELS >= params.pixel_count {
        return;
    }
    var words = vec4u(0u);
#for i in 0..4 / RESULT_BYTES
    let value${i} = sum_taps(min(index * THREAD_PIXELS + ${i}u, params.pixel_count - 1u));
#if FIRST
    let pixel${i} = bitcast<vec4u>(value${i});
#else
    let pixel${i} = narrow(value${i}) ^ vec4u(params.sign_bit);
#endif
#for c in 0..CHANNELS
    words[${(i * CHANNELS + c) * RESULT_BYTES / 4}] |= pixel${i}[${c}] << ${(i * CHANNELS + c) * RESULT_BYTES % 4 * 8}u;
#endfor
#endfor
#for c in 0..CHANNELS
    if (index * CHANNELS + ${c}u) * THREAD_PIXELS < params.pixel_count * CHANNELS {
        result[index * CHANNELS + ${c}u] = words[${c}];
    }
#endfor
}
