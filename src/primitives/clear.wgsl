#import "gpu/dispatch.wgsl"

@group(0) @binding(0) var<storage, read_write> words: array<u32>;

@compute @workgroup_size(${THREADS})
fn clear_words(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u,
               @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(id, counts) * ${THREADS}u + thread;
    if index < arrayLength(&words) {
        words[index] = 0u;
    }
}
