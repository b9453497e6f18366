// The totals that stats_sum.wgsl adds up and stats_finish.wgsl divides.
#import "gpu/dispatch.wgsl"
#import "regions/wide.wgsl"

// A region's record holds its bounds, with left and top inverted so that all four are maxima, and
// then counters of three words, lowest first: the area, Σx, Σy, and each channel's Σv and Σv².
// FIRST_COUNTER words come before the counters, and FIRST_MOMENT counters before the channels'.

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
