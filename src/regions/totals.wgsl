// The totals that stats_sum.wgsl adds up and stats_finish.wgsl divides.
#import "gpu/dispatch.wgsl"
#import "regions/wide.wgsl"

// A region's record holds its bounds, with the lower ones inverted so that all are maxima, and
// then counters of three words, lowest first: the area, Σx, Σy, in a volume Σz, and MOMENTS for
// each channel: Σv and Σv², or Σv and the sums of the low and high words of v².
#define FIRST_COUNTER 2 * AXES
#define FIRST_MOMENT 1 + AXES

struct RegionStatsParams {
    width: u32,
    first_row: u32,
    rows: u32,
    regions: u32,
    channels: u32,
    first_channel: u32,
    height: u32,
}

@group(0) @binding(9) var<uniform> params: RegionStatsParams;

fn record_of(region: u32) -> u32 {
    return region * (${FIRST_COUNTER + 3 * FIRST_MOMENT}u + ${3 * MOMENTS}u * params.channels);
}

fn counter_of(region: u32, counter: u32) -> u32 {
    return record_of(region) + ${FIRST_COUNTER}u + 3u * counter;
}

// Extremes are kept as keys, which are in the order of their samples: the least, inverted, and the
// greatest. An integer's key is the number that is summed.
fn key_of_float(bits: u32) -> u32 {
    return bits ^ select(0x80000000u, 0xffffffffu, bits >= 0x80000000u);
}

fn floats_of_extremes(kept: vec2u) -> vec2u {
    let keys = vec2u(~kept.x, kept.y);
    return keys ^ select(vec2u(0xffffffffu), vec2u(0x80000000u), keys >= vec2u(0x80000000u));
}

fn exponent_of(bits: u32) -> u32 {
    return max((bits >> 23u) & 0xffu, 1u);
}

fn largest_exponent(kept: vec2u) -> u32 {
    let floats = floats_of_extremes(kept);
    return max(exponent_of(floats.x), exponent_of(floats.y));
}
