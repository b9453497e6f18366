// Samples to words and back: the twin of words_cpu.cpp.
#import "gpu/dispatch.wgsl"
#import "gpu/samples.wgsl"
#import "primitives/flags.wgsl"
#import "primitives/keys.wgsl"
#if KEYS
#import "filters/coding.wgsl"
#endif

struct WordsParams {
    pixels: u32,
    first_pixel: u32,
    low_key: u32,
    high_key: u32,
    fraction_bits: u32,
}

@group(0) @binding(0) var<uniform> params: WordsParams;
@group(0) @binding(1) var<storage, read> samples: array<u32>;
@group(0) @binding(2) var<storage, read_write> words: array<u32>;
@group(0) @binding(3) var<storage, read_write> result: array<u32>;
#if MASKED
@group(0) @binding(4) var<storage, read> mask: array<u32>;
#endif

const CHANNELS = ${CHANNELS}u;
const COLORS = ${COLORS}u;
const WORDS = ${WORDS_PER_PIXEL}u;

fn sample_at(pixel: u32, channel: u32) -> u32 {
    return load_sample(pixel * CHANNELS + channel);
}

fn is_hidden(pixel: u32, channel: u32) -> bool {
#if HAS_ALPHA && TYPE == f32
    return channel < COLORS && !(bitcast<f32>(sample_at(pixel, COLORS)) > 0.0);
#elif HAS_ALPHA
    return channel < COLORS && sample_at(pixel, COLORS) == 0u;
#else
    return false;
#endif
}

#if KEYS

fn widened(pixel: u32, channel: u32) -> u32 {
    return word_of_sample(sample_at(pixel, channel));
}

fn narrowed(pixel: u32, channel: u32) -> u32 {
    let word = words[pixel * WORDS + channel];
    return select(sample_of_word(word), sample_at(pixel, channel), word == 0u);
}

#elif CODING == real

fn widened(pixel: u32, channel: u32) -> u32 {
    if channel == CHANNELS {
        return bitcast<u32>(1.0f);
    }
#if HAS_ALPHA
    if channel < COLORS {
        return bitcast<u32>(bitcast<f32>(sample_at(pixel, channel)) *
                            bitcast<f32>(sample_at(pixel, COLORS)));
    }
#endif
    return sample_at(pixel, channel);
}

// Colour is divided by alpha if there is any, and all else by the last word.
fn narrowed(pixel: u32, channel: u32) -> u32 {
    let first = pixel * WORDS;
    let weight = bitcast<f32>(words[first + select(CHANNELS, COLORS, channel < COLORS)]);
    let mean = bitcast<f32>(words[first + channel]) / weight;
    return select(sample_at(pixel, channel), bitcast<u32>(mean), weight > 0.0);
}

#else

// sum * 2^bits / weight, rounded down, by long division. `sum` is less than `weight`.
fn quotient_of(sum: u32, weight: u32, bits: u32) -> u32 {
    var rest = sum;
    var quotient = 0u;
    for (var bit = 0u; bit < bits; bit++) {
        let fits = rest >= weight - rest;
        rest = rest * 2u - select(0u, weight, fits);
        quotient = quotient * 2u + u32(fits);
    }
    return quotient;
}

#if SAMPLE_BYTES == 4

fn widened(pixel: u32, channel: u32) -> u32 {
    if channel == CHANNELS {
        return 0xffffffffu;
    }
    return (ordered_key(sample_at(pixel, channel)) - params.low_key) << params.fraction_bits;
}

fn narrowed(pixel: u32, channel: u32) -> u32 {
    var mean = words[pixel * WORDS + channel];
#if MASKED
    let weight = words[pixel * WORDS + CHANNELS];
    if weight == 0u {
        return sample_at(pixel, channel);
    }
    mean = select(quotient_of(mean, weight, 32u), 0xffffffffu, mean >= weight);
#endif
    let bits = params.fraction_bits;
    let half = (1u << bits) >> 1u;
    let whole = (min(mean, (params.high_key - params.low_key) << bits) + half) >> bits;
    return bits_of_key(params.low_key + whole);
}

#else

const TO_16_BITS = ${SAMPLE_BYTES == 1}u * 256u + 1u;

fn widened(pixel: u32, channel: u32) -> u32 {
    if channel == CHANNELS {
        return 0xffffffffu;
    }
    var weight = 0x10000u;
#if HAS_ALPHA
    weight = select(weight, sample_at(pixel, COLORS) * TO_16_BITS, channel < COLORS);
#endif
    return ordered_key(sample_at(pixel, channel)) * TO_16_BITS * weight;
}

// sum * 2^16 / weight, rounded.
fn mean_of(sum: u32, weight: u32) -> u32 {
    return select(min((quotient_of(sum, weight, 17u) + 1u) / 2u, 0xffffu), 0xffffu, sum >= weight);
}

fn narrowed(pixel: u32, channel: u32) -> u32 {
    let first = pixel * WORDS;
#if WORDS_PER_PIXEL > CHANNELS
    let weight = words[first + select(CHANNELS, COLORS, channel < COLORS)];
    if weight == 0u {
        return sample_at(pixel, channel);
    }
    let mean = mean_of(words[first + channel], weight);
#else
    let mean = (words[first + channel] + 0x8000u) >> 16u;
#endif
    return bits_of_key((mean + TO_16_BITS / 2u) / TO_16_BITS);
}

#endif
#endif

@compute @workgroup_size(${THREADS})
fn widen(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
         @builtin(local_invocation_index) thread: u32) {
    let word = flat_workgroup(id, groups) * ${THREADS}u + thread;
    let pixel = word / WORDS;
    if pixel < params.pixels {
        let counts = is_in_mask(pixel) && !is_hidden(pixel, word % WORDS);
        words[word] = select(0u, widened(pixel, word % WORDS), counts);
    }
}

// A thread makes a whole word of the result.
@compute @workgroup_size(${THREADS})
fn narrow(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
          @builtin(local_invocation_index) thread: u32) {
    let word = flat_workgroup(id, groups) * ${THREADS}u + thread;
    let first = word * ${4 / SAMPLE_BYTES}u;
    let end = params.pixels * CHANNELS;
    if first >= end {
        return;
    }
    var packed = 0u;
#for i in 0..4 / SAMPLE_BYTES
    {
        let sample = min(first + ${i}u, end - 1u);
        let pixel = params.first_pixel + sample / CHANNELS;
        let channel = sample % CHANNELS;
        let value = select(sample_at(pixel, channel), narrowed(pixel, channel), is_in_mask(pixel));
        packed |= value << ${i * SAMPLE_BYTES * 8}u;
    }
#endfor
    result[word] = packed;
}
