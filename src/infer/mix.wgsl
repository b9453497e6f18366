// A thread mixes the channels of one pixel. mix.hpp describes the views and the weights.
#import "gpu/dispatch.wgsl"

struct MixParams {
    weights: array<vec4f, 3>,
    // From one pixel, row, channel and tile to the next.
    source_steps: vec4u,
    target_steps: vec4u,
    // Pixels in a row, rows, channels and tiles.
    size: vec4u,
    source_first: u32,
    target_first: u32,
    inputs: u32,
    clamps: u32,
}

@group(0) @binding(0) var<uniform> params: MixParams;
@group(0) @binding(1) var<storage, read> source: array<f32>;
@group(0) @binding(2) var<storage, read_write> result: array<f32>;

const THREADS = ${THREADS}u;

@compute @workgroup_size(THREADS)
fn mix_channels(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
                @builtin(local_invocation_index) thread: u32) {
    let pixel = flat_workgroup(group, groups) * THREADS + thread;
    let row = pixel / params.size.x;
    let place = vec4u(pixel % params.size.x, row % params.size.y, 0u, row / params.size.y);
    if place.w >= params.size.w {
        return;
    }
    let read_at = params.source_first + dot(place, params.source_steps);
    var inputs = vec3f(source[read_at], 0.0, 0.0);
    if params.inputs == 3u {
        inputs.y = source[read_at + params.source_steps.z];
        inputs.z = source[read_at + 2u * params.source_steps.z];
    }
    let write_at = params.target_first + dot(place, params.target_steps);
#for c in 0..3
    if ${c}u < params.size.z {
        let value = dot(inputs, params.weights[${c}].xyz) + params.weights[${c}].w;
        result[write_at + ${c}u * params.target_steps.z] = select(value, saturate(value), params.clamps != 0u);
    }
#endfor
}
