// The twin of grey_levels_cpu.cpp.
#import "gpu/dispatch.wgsl"
#import "gpu/samples.wgsl"
#import "primitives/keys.wgsl"

struct GreyParams {
    pixels: u32,
    step: u32,
    first_channel: u32,
    channels: u32,
    low_key: u32,
    high_key: u32,
    levels_per_unit: f32,
    flip: u32,
}

@group(0) @binding(0) var<uniform> params: GreyParams;
@group(0) @binding(1) var<storage, read> samples: array<u32>;
@group(0) @binding(2) var<storage, read_write> levels: array<u32>;

// Keys are clamped, since WGSL promises nothing for infinity.
fn level_of(bits: u32) -> u32 {
    let key = clamp(ordered_key(bits), params.low_key, params.high_key);
#if TYPE == f32
    let above = bitcast<f32>(bits_of_key(key)) - bitcast<f32>(bits_of_key(params.low_key));
#else
    let above = f32(key - params.low_key);
#endif
    return u32(above * params.levels_per_unit);
}

fn grey_at(pixel: u32) -> u32 {
    let first = min(pixel, params.pixels - 1u) * params.step + params.first_channel;
    var sum = 0u;
    for (var channel = 0u; channel < params.channels; channel++) {
        sum += level_of(load_sample(first + channel));
    }
    return (sum / params.channels) ^ params.flip;
}

@compute @workgroup_size(${THREADS})
fn to_grey(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
           @builtin(local_invocation_index) thread: u32) {
    let word = flat_workgroup(id, groups) * ${THREADS}u + thread;
    if 2u * word < params.pixels {
        levels[word] = grey_at(2u * word) | (grey_at(2u * word + 1u) << 16u);
    }
}
