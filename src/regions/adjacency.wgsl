// Fills the table that border_table.hpp describes.
#import "gpu/dispatch.wgsl"
#define MAY_FILL 1
#import "regions/border_table.wgsl"

struct AdjacencyParams {
    weights: vec4u,
    width: u32,
    pixels: u32,
    regions: u32,
    spacing: u32,
    height: u32,
    first_row: u32,
    padding: vec2u,
}

// A block of rows, and what there is of the next row, or in a volume of the next slice.
@group(0) @binding(0) var<storage, read> labels: array<u32>;
@group(0) @binding(1) var<storage, read_write> pairs: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> lengths: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> used: atomic<u32>;
@group(0) @binding(4) var<uniform> params: AdjacencyParams;

fn count_side(a: u32, b: u32, weight: u32) {
    let low = min(a, b);
    let high = max(a, b);
    if low != high && low != 0u && high <= params.regions {
        if add_border(low, high, weight) {
            atomicAdd(&used, 1u);
        }
    }
}

@compute @workgroup_size(${THREADS})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    let pixel = flat_workgroup(group, groups) * ${THREADS}u + thread;
    if pixel >= params.pixels {
        return;
    }
    let label = labels[pixel];
    if (pixel + 1u) % params.width != 0u {
        count_side(label, labels[pixel + 1u], params.weights.x);
    }
#if AXES == 3
    let behind = pixel + params.width * params.height;
    if params.weights.z != 0u && behind < arrayLength(&labels) {
        count_side(label, labels[behind], params.weights.z);
    }
    if (params.first_row + pixel / params.width + 1u) % params.height == 0u {
        return;
    }
#endif
    if pixel + params.width < arrayLength(&labels) {
        count_side(label, labels[pixel + params.width], params.weights.y);
    }
}
