// The cost of a pixel in a cluster: see BandCenter in band_map.hpp. The importer's `params` has
// `gain`, `reach` and `most_distance`.

struct BandCenter {
    place: vec3i,
    spread: u32,
}

fn offset_costs(offset: vec3i) -> vec3u {
    let near = clamp(offset, -params.reach.xyz, params.reach.xyz);
    let scaled = (near * params.gain.xyz) >> vec3u(${GAIN_SHIFT}u);
    return vec3u(scaled * scaled);
}

fn level_cost(distance: u32, spread: u32) -> u32 {
    return min(distance, params.most_distance) * (spread & 0xffffu) +
           ((spread >> 16u) << ${BIAS_SHIFT}u);
}
