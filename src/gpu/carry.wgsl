// Copies between the host's memory and the device's, beside another kernel. A few workgroups fill
// the bus and leave the rest of the GPU free.

@group(0) @binding(0) var<storage, read> source: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> destination: array<vec4u>;

@compute @workgroup_size(${THREADS})
fn main(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let count = arrayLength(&source);
    for (var at = thread.x; at < count; at += groups.x * ${THREADS}u) {
        destination[at] = source[at];
    }
}
