// The totals that stats_sum.wgsl adds up and stats_finish.wgsl divides.
#import "gpu/dispatch.wgsl"

// A region's record holds its bounds, with left and top inverted so that all four are maxima, and
// then counters of three words, lowest first: the area, Σx, Σy, and each channel's Σv and Σv².
#define FIRST_COUNTER 4
#define FIRST_MOMENT 3

struct RegionStatsParams {
    width: u32,
    first_row: u32,
    rows: u32,
    regions: u32,
    channels: u32,
    first_channel: u32,
}

@group(0) @binding(9) var<uniform> params: RegionStatsParams;

fn record_of(region: u32) -> u32 {
    return region * (${FIRST_COUNTER + 3 * FIRST_MOMENT}u + 6u * params.channels);
}

fn counter_of(region: u32, counter: u32) -> u32 {
    return record_of(region) + ${FIRST_COUNTER}u + 3u * counter;
}

fn full_product(a: u32, b: u32) -> vec2u {
    let cross = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let other = (a & 0xffffu) * (b >> 16u) + (cross & 0xffffu);
    return vec2u(a * b, (a >> 16u) * (b >> 16u) + (cross >> 16u) + (other >> 16u));
}
