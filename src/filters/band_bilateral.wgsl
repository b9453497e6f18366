// The bilateral filter (Tomasi and Manduchi, 1998) of any bands. A thread makes a pixel.
// band_filters.hpp describes its arithmetic.
#import "filters/band_window.wgsl"
#import "primitives/keys.wgsl"

// So many sums stay in registers. More go through a loop.
#define UNROLLED CHANNELS * (CHANNELS <= 16)

struct Tap {
    offset: vec3i,  // Along the items, an item's height and its width.
    octaves: f32,
}

@group(0) @binding(4) var<storage, read> taps: array<Tap>;
// Each band's gain, and its inverse.
@group(0) @binding(5) var<storage, read> scales: array<vec2f>;

var<private> sums: array<f32, ${CHANNELS}>;

// A compiler cannot know that this changes nothing, so it cannot fuse or reorder what is around it.
fn fenced(value: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(value) ^ params.zero);
}

fn plus(a: f32, b: f32) -> f32 {
    return fenced(a + b);
}

fn times(a: f32, b: f32) -> f32 {
    return fenced(a * b);
}

// 2^-t
fn falloff(t: f32) -> f32 {
    let whole = round(t);
    let x = plus(whole, -t);
    var power = bitcast<f32>(${POWER_TERM_0}u);
#for i in 1..4
    power = plus(times(power, x), bitcast<f32>(${POWER_TERM_${i}}u));
#endfor
    power = plus(times(power, x), 1.0);
    return bitcast<f32>(bitcast<u32>(power) - (u32(whole) << 23u));
}

// Devices do not agree on division.
fn reciprocal(value: f32) -> f32 {
    var estimate = bitcast<f32>(${RECIPROCAL_SEED}u - bitcast<u32>(value));
#for step in 0..RECIPROCAL_STEPS
    estimate = times(estimate, plus(2.0, -times(value, estimate)));
#endfor
    return estimate;
}

fn sample_at(pixel: u32, band: u32) -> u32 {
    return load_sample(pixel * ${CHANNELS}u + band);
}

// It has no weight if either sample is not finite.
fn scaled_difference(tap: u32, centre: u32, band: u32) -> f32 {
    const limit = f32(${MAX_DIFFERENCE});
    let a = sample_at(tap, band);
    let b = sample_at(centre, band);
#if TYPE == f32
    if max(a & 0x7fffffffu, b & 0x7fffffffu) >= 0x7f800000u {
        return limit;
    }
    let difference = plus(bitcast<f32>(a), -bitcast<f32>(b));
#elif SAMPLE_BYTES == 4
    let rises = ordered_key(a) >= ordered_key(b);
    let difference = select(-f32(b - a), f32(a - b), rises);
#else
    let difference = f32(i32(ordered_key(a) - ordered_key(b)));
#endif
    return clamp(times(difference, scales[band].x), -limit, limit);
}

fn add_square(t: f32, tap: u32, centre: u32, band: u32) -> f32 {
    let scaled = scaled_difference(tap, centre, band);
    return plus(t, times(scaled, scaled));
}

fn add_weighted(weight: f32, tap: u32, centre: u32, band: u32) {
    sums[band] = plus(sums[band], times(weight, scaled_difference(tap, centre, band)));
}

fn store_mean(share: f32, pixel: u32, band: u32) {
    let own = sample_at(pixel, band);
    let mean = times(sums[band], share);
    let change = times(mean, scales[band].y);
#if TYPE == f32
    let bits = bitcast<u32>(plus(bitcast<f32>(own), change));
#else
    let key = ordered_key(own);
    let steps = u32(abs(round(change)));
    let bits = bits_of_key(select(key - min(steps, key), key + min(steps, ~key), change > 0.0));
#endif
    store_sample(pixel * ${CHANNELS}u + band, select(bits, own, abs(mean) < bitcast<f32>(${LEAST_MEAN}u)));
}

@compute @workgroup_size(${THREADS})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    let item_pixels = params.width * params.height;
    let centre = params.first_item * item_pixels + flat_workgroup(id, groups) * ${THREADS}u + thread;
    if centre >= params.end_item * item_pixels {
        return;
    }
    let sides = vec3u(params.source_items, params.height, params.width);
    let at = vec3u(centre / item_pixels, centre / params.width % params.height, centre % params.width);
    let count = select(0u, params.taps, is_in_mask(centre));
    var total = 0.0;
    for (var index = 0u; index < count; index++) {
        // Places before the first wrap around, and so lie past the last.
        let place = at + vec3u(taps[index].offset);
        let inside = all(place < sides);
        let tap = select(centre, (place.x * sides.y + place.y) * sides.z + place.z, inside);
        var t = taps[index].octaves;
#for band in 0..UNROLLED
        t = add_square(t, tap, centre, ${band}u);
#endfor
#if !UNROLLED
        for (var band = 0u; band < ${CHANNELS}u; band++) {
            t = add_square(t, tap, centre, band);
        }
#endif
        if inside & is_in_mask(tap) & (t < f32(${WEIGHTLESS_OCTAVES})) {
            let weight = falloff(t);
            total = plus(total, weight);
#for band in 0..UNROLLED
            add_weighted(weight, tap, centre, ${band}u);
#endfor
#if !UNROLLED
            for (var band = 0u; band < ${CHANNELS}u; band++) {
                add_weighted(weight, tap, centre, band);
            }
#endif
        }
    }
    // A pixel that is left out has no sums. Any other gives itself a weight of 1.
    let share = reciprocal(max(total, 1.0));
#for band in 0..UNROLLED
    store_mean(share, centre, ${band}u);
#endfor
#if !UNROLLED
    for (var band = 0u; band < ${CHANNELS}u; band++) {
        store_mean(share, centre, band);
    }
#endif
}
