// Fills the table that adjacency.hpp describes.
#import "gpu/dispatch.wgsl"

struct AdjacencyParams {
    width: u32,
    pixels: u32,
    regions: u32,
}

// A band of rows, and the row below it if there is one.
@group(0) @binding(0) var<storage, read> labels: array<u32>;
@group(0) @binding(1) var<storage, read_write> pairs: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> lengths: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> used: atomic<u32>;
@group(0) @binding(4) var<uniform> params: AdjacencyParams;

// Whether the word holds `label`, after setting it if it was free.
fn claim(word: u32, label: u32) -> bool {
    var held = atomicLoad(&pairs[word]);
    while held == 0u {
        let attempt = atomicCompareExchangeWeak(&pairs[word], 0u, label);
        if attempt.exchanged && (word & 1u) == 1u {
            atomicAdd(&used, 1u);
        }
        held = select(attempt.old_value, label, attempt.exchanged);
    }
    return held == label;
}

fn count_side(a: u32, b: u32) {
    let low = min(a, b);
    let high = max(a, b);
    if low == high || low == 0u || high > params.regions {
        return;
    }
    let slots = arrayLength(&lengths);
    let mixed = ((low * 0x9e3779b1u) ^ high) * 0x85ebca6bu;
    var slot = mixed ^ (mixed >> 15u);
    loop {
        slot &= slots - 1u;
        // Not `&&`: wgpu evaluates both of its sides.
        if claim(2u * slot, low) {
            if claim(2u * slot + 1u, high) {
                atomicAdd(&lengths[slot], 1u);
                return;
            }
        }
        if atomicLoad(&used) > slots / 2u {
            return;
        }
        slot++;
    }
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    let pixel = flat_workgroup(group, groups) * 256u + thread;
    if pixel >= params.pixels {
        return;
    }
    let label = labels[pixel];
    if (pixel + 1u) % params.width != 0u {
        count_side(label, labels[pixel + 1u]);
    }
    if pixel + params.width < arrayLength(&labels) {
        count_side(label, labels[pixel + params.width]);
    }
}
