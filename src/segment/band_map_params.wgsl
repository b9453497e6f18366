// band_levels.hpp explains these.
struct BandMapParams {
    size: vec4u,
    halved: vec4u,
    threads: vec2u,
    bound: vec2u,
    bands: u32,
    masked: u32,
    first_coarse: u32,
    padding: u32,
}

@group(0) @binding(0) var<uniform> params: BandMapParams;
