// Makes the labels of a batch count on from one image to the next.
#import "gpu/dispatch.wgsl"

struct BatchLabelsParams {
    first_pixel: u32,
    pixels: u32,
    image_pixels: u32,
}

@group(0) @binding(0) var<storage, read> labels: array<u32>;
@group(0) @binding(1) var<storage, read> offsets: array<u32>;
@group(0) @binding(2) var<storage, read_write> numbered: array<u32>;
@group(0) @binding(3) var<uniform> params: BatchLabelsParams;

@compute @workgroup_size(${THREADS})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    let pixel = flat_workgroup(group, groups) * ${THREADS}u + thread;
    if pixel < params.pixels {
        let image = (params.first_pixel + pixel) / params.image_pixels;
        let offset = offsets[image];
        let label = labels[pixel];
        numbered[pixel] = select(0u, label + offset, label - 1u < offsets[image + 1u] - offset);
    }
}
