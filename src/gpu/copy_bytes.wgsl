// Copies between ranges that start or end within a word, which WebGPU's own copy refuses.
#import "gpu/dispatch.wgsl"

struct CopyBytesParams {
    source_start: u32,
    destination_start: u32,
    size: u32,
}

@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;
@group(0) @binding(2) var<uniform> params: CopyBytesParams;

@compute @workgroup_size(${THREADS})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(group, groups) * ${THREADS}u + thread;
    if index >= arrayLength(&destination) {
        return;
    }
    var word = destination[index];
#for byte in 0..4
    {
        // Before the start this wraps round, and so fails the test too.
        let position = index * 4u + ${byte}u - params.destination_start;
        if position < params.size {
            let at = params.source_start + position;
            word = insertBits(word, source[at >> 2u] >> ((at & 3u) * 8u), ${byte * 8}u, 8u);
        }
    }
#endfor
    destination[index] = word;
}
