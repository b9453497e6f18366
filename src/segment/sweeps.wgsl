// The twin of sweeps.hpp. The importer's `params` has the `size` of the image, and the first and the
// end of the dispatch's `threads`, and of the pixels that are `bound`.
#import "gpu/dispatch.wgsl"

const GROUP = ${GROUP_THREADS}u;
const NO_THREAD = 0xffffffffu;

struct Invocation {
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) local: u32,
}

// Its number among those of all the dispatches, or NO_THREAD.
fn thread_of(invocation: Invocation) -> u32 {
    let thread = params.threads.x + flat_workgroup(invocation.id, invocation.groups) * GROUP +
                 invocation.local;
    return select(NO_THREAD, thread, thread < params.threads.y);
}

fn place_in(size: vec3u, index: u32) -> vec3u {
    let row = index / size.x;
    let slice = row / size.y;
    return vec3u(index - row * size.x, row - slice * size.y, slice);
}

fn index_in(size: vec3u, place: vec3u) -> u32 {
    return (place.z * size.y + place.y) * size.x + place.x;
}

// Among the pixels that are bound.
fn pixel_at(place: vec3u) -> u32 {
    return index_in(params.size.xyz, place) - params.bound.x;
}

// From a pixel to the next along each axis.
fn strides() -> vec3u {
    return vec3u(1u, params.size.x, params.size.x * params.size.y);
}
