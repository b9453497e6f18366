// The greatest word at some offsets: the twin of take_greatest_cpu() in chords.cpp.
#import "gpu/dispatch.wgsl"

struct ChordParams {
    sides: vec4i,
    offsets: u32,
    accumulates: u32,
    padding0: u32,
    padding1: u32,
}

@group(0) @binding(0) var<uniform> params: ChordParams;
@group(0) @binding(1) var<storage, read> source: array<u32>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;
@group(0) @binding(3) var<storage, read> offsets: array<vec4i>;

@compute @workgroup_size(${THREADS})
fn take_greatest(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                 @builtin(local_invocation_index) thread: u32) {
    let word = i32(flat_workgroup(id, groups) * ${THREADS}u + thread);
    let sides = params.sides.xyz;
    let channels = params.sides.w;
    let pixel = word / channels;
    let own = vec3i(pixel % sides.x, pixel / sides.x % sides.y, pixel / sides.x / sides.y);
    if own.z >= sides.z {
        return;
    }
    var greatest = 0u;
    if params.accumulates != 0u {
        greatest = result[word];
    }
    for (var index = 0u; index < params.offsets; index++) {
        let at = clamp(own + offsets[index].xyz, vec3i(0), sides - 1);
        greatest = max(greatest, source[word + (at.x + (at.z * sides.y + at.y) * sides.x - pixel) * channels]);
    }
    result[word] = greatest;
}
