// The twin of the loops in maxima.cpp.
#import "gpu/dispatch.wgsl"
#import "gpu/samples.wgsl"
#import "primitives/flags.wgsl"
#import "primitives/keys.wgsl"

struct MaximaParams {
    sides: vec4i,  // The last is the most axes along which a neighbour may differ.
}

@group(0) @binding(0) var<uniform> params: MaximaParams;
@group(0) @binding(1) var<storage, read> samples: array<u32>;
@group(0) @binding(2) var<storage, read> highest: array<u32>;
@group(0) @binding(3) var<storage, read_write> tops: array<u32>;
@group(0) @binding(4) var<storage, read> labels: array<u32>;
@group(0) @binding(5) var<storage, read_write> shoulders: array<atomic<u32>>;
#if MASKED
@group(0) @binding(6) var<storage, read> mask: array<u32>;
#endif

fn pixels() -> u32 {
    return u32(params.sides.x * params.sides.y * params.sides.z);
}

fn height_at(pixel: u32) -> u32 {
    return ordered_key(load_sample(pixel));
}

fn is_top(pixel: u32) -> bool {
    let bits = extractBits(highest[pixel / ${4 / SAMPLE_BYTES}u],
                           pixel % ${4 / SAMPLE_BYTES}u * ${8 * SAMPLE_BYTES}u, ${8 * SAMPLE_BYTES}u);
    let height = height_at(pixel);
    let is_nan = ${TYPE == f32} != 0 && height == 0xffffffffu;
    return is_in_mask(pixel) && height == ordered_key(bits) && !is_nan;
}

@compute @workgroup_size(${THREADS})
fn flag_tops(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
             @builtin(local_invocation_index) thread: u32) {
    let word = flat_workgroup(id, groups) * ${THREADS}u + thread;
    if word * 4u >= pixels() {
        return;
    }
    var flags = 0u;
#for i in 0..4
    flags |= u32(is_top(min(word * 4u + ${i}u, pixels() - 1u))) << ${8 * i}u;
#endfor
    tops[word] = flags;
}

@compute @workgroup_size(${THREADS})
fn flag_shoulders(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                  @builtin(local_invocation_index) thread: u32) {
    let pixel = flat_workgroup(id, groups) * ${THREADS}u + thread;
    let label = labels[min(pixel, pixels() - 1u)];
    if pixel >= pixels() || label == 0u {
        return;
    }
    let sides = params.sides.xyz;
    let own = vec3i(i32(pixel), i32(pixel) / sides.x, i32(pixel) / sides.x / sides.y) % sides;
    let first = max(own - 1, vec3i(0));
    let last = min(own + 1, sides - 1);
    for (var z = first.z; z <= last.z; z++) {
        for (var y = first.y; y <= last.y; y++) {
            for (var x = first.x; x <= last.x; x++) {
                let steps = abs(vec3i(x, y, z) - own);
                let other = u32((z * sides.y + y) * sides.x + x);
                if steps.x + steps.y + steps.z <= params.sides.w && labels[other] == 0u &&
                    is_in_mask(other) && height_at(other) == height_at(pixel) {
                    atomicStore(&shoulders[label - 1u], 1u);
                }
            }
        }
    }
}
