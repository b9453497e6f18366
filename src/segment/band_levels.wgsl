// From samples to levels: see band_levels.hpp. A thread makes one word.
#import "gpu/samples.wgsl"
#import "primitives/keys.wgsl"
#import "segment/band_map.wgsl"
#import "segment/band_map_params.wgsl"

struct BandScale {
    low: u32,
    high: u32,
    scale: f32,
    offset: i32,
}

@group(0) @binding(1) var<storage, read> samples: array<u32>;
@group(0) @binding(2) var<storage, read> scales: array<BandScale>;
@group(0) @binding(3) var<storage, read_write> levels: array<u32>;
#if MASKED
@group(0) @binding(4) var<storage, read> mask: array<u32>;
#endif

#if TYPE == f32
fn lifted(key: u32, lift: i32) -> f32 {
    let bits = bits_of_key(key);
    let exponent = i32((bits >> 23u) & 0xffu);
    let vanishes = exponent == 0 || exponent + lift < ${LEAST_EXPONENT};
    return bitcast<f32>(select(bits + (u32(lift) << 23u), 0u, vanishes));
}

fn steps_of(key: u32, band: BandScale) -> i32 {
    return i32((lifted(key, band.offset) - lifted(band.low, band.offset)) * band.scale);
}
#else
fn steps_of(key: u32, band: BandScale) -> i32 {
    let dropped = 8u - min(countLeadingZeros(band.high - band.low), 8u);
    return i32(f32((key - band.low) >> dropped) * band.scale) + band.offset;
}
#endif

fn level_of(sample: u32, band: BandScale) -> u32 {
    let steps = steps_of(clamp(ordered_key(sample), band.low, band.high), band);
    return min(u32(max(steps + ${FLOAT_ROUNDING}, 0)) / ${LEVEL_STEPS}u, 255u);
}

@compute @workgroup_size(GROUP)
fn convert(invocation: Invocation) {
    let index = thread_of(invocation);
    if index == NO_THREAD {
        return;
    }
    let pixel = index / WORDS;
    let first = index % WORDS * 4u;
    var word = 0u;
#for i in 0..4
    if first + ${i}u < params.bands {
        let sample = load_sample(pixel * params.bands + first + ${i}u);
        word |= level_of(sample, scales[first + ${i}u]) << ${8 * i}u;
    }
#endfor
    word = min(word, MASKED_LEVELS - u32(first == 0u));
#if MASKED
    word = select(word, MASKED_LEVELS, extractBits(mask[pixel / 4u], pixel % 4u * 8u, 8u) == 0u);
#endif
    levels[index] = word;
}
