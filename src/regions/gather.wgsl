#import "gpu/dispatch.wgsl"
#import "gpu/samples.wgsl"

// Sizes are in units of SAMPLE_BYTES.
struct GatherParams {
    first_index: u32,
    rows: u32,
    row_size: u32,
    offset: u32,
    size: u32,
}

@group(0) @binding(0) var<storage, read> indices: array<u32>;
@group(0) @binding(1) var<storage, read> samples: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;
@group(0) @binding(3) var<uniform> params: GatherParams;

fn gathered(position: u32) -> u32 {
    let row = indices[min(position / params.size, arrayLength(&indices) - 1u)] - params.first_index;
    if row >= params.rows {
        return 0u;
    }
    return load_sample(row * params.row_size + params.offset + position % params.size);
}

@compute @workgroup_size(${THREADS})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(group, groups) * ${THREADS}u + thread;
    if index < arrayLength(&output) {
        var word = 0u;
#for part in 0..4 / SAMPLE_BYTES
        word |= gathered(index * ${4 / SAMPLE_BYTES}u + ${part}u) << ${8 * part}u;
#endfor
        output[index] = word;
    }
}
