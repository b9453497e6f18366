// Flags the regions that touch the border: the twin of the loop in keep.cpp.
#import "gpu/dispatch.wgsl"

struct BorderParams {
    width: u32,
    height: u32,
    slices: u32,  // 0 in an image, which has no border in depth.
    regions: u32,
}

@group(0) @binding(0) var<uniform> params: BorderParams;
@group(0) @binding(1) var<storage, read> labels: array<u32>;
@group(0) @binding(2) var<storage, read_write> touches: array<atomic<u32>>;

// A workgroup takes a row.
@compute @workgroup_size(${THREADS})
fn flag_border(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
               @builtin(local_invocation_index) thread: u32) {
    let row = flat_workgroup(id, groups);
    let y = row % params.height;
    let z = row / params.height;
    if z >= max(params.slices, 1u) {
        return;
    }
    let is_border = y == 0u || y + 1u == params.height ||
                    (params.slices != 0u && (z == 0u || z + 1u == params.slices));
    let step = select(max(params.width - 1u, 1u), 1u, is_border);
    for (var turn = thread; turn <= (params.width - 1u) / step; turn += ${THREADS}u) {
        let region = labels[row * params.width + turn * step] - 1u;
        if region < params.regions {
            atomicStore(&touches[region], 1u);
        }
    }
}
