// The least and greatest sample of each band. A workgroup reads whole pixels in each turn, so a
// thread keeps to one band.
#import "gpu/dispatch.wgsl"
#import "gpu/samples.wgsl"
#import "primitives/flags.wgsl"
#import "primitives/keys.wgsl"

struct BandKeysParams {
    pixels: u32,
    bands: u32,
}

@group(0) @binding(0) var<storage, read> samples: array<u32>;
// As band_keys() describes them.
@group(0) @binding(1) var<storage, read_write> keys: array<atomic<u32>>;
#if MASKED
@group(0) @binding(2) var<storage, read> mask: array<u32>;
#endif
@group(0) @binding(3) var<uniform> params: BandKeysParams;

var<workgroup> found: array<atomic<u32>, ${2 * THREADS}>;

fn is_finite(bits: u32) -> bool {
#if TYPE == f32
    return (bits & 0x7f800000u) != 0x7f800000u;
#else
    return true;
#endif
}

@compute @workgroup_size(${THREADS})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    atomicStore(&found[2u * thread], 0u);
    atomicStore(&found[2u * thread + 1u], 0u);
    workgroupBarrier();

    let step = ${THREADS}u / params.bands;
    let band = thread % params.bands;
    var next = flat_workgroup(group, groups) * step * ${TURNS}u + thread / params.bands;
    var ends = vec2u(0u);
    var all_finite = true;
    // Threads past the last whole pixel, and pixels past the end, read others again.
    for (var turn = 0u; turn < ${TURNS}u; turn += 8u) {
#for i in 0..8
        {
            let pixel = min(next, params.pixels - 1u);
            let bits = load_sample(pixel * params.bands + band);
            let key = ordered_key(bits);
            let counts = is_in_mask(pixel);
            ends = select(ends, max(ends, vec2u(~key, key)), counts & is_finite(bits));
            all_finite &= !counts | is_finite(bits);
            next += step;
        }
#endfor
    }
    atomicMax(&found[2u * band], ends.x);
    atomicMax(&found[2u * band + 1u], ends.y);
    if !all_finite {
        atomicStore(&keys[2u * params.bands], 1u);
    }
    workgroupBarrier();

    if thread < params.bands {
        atomicMax(&keys[2u * thread], atomicLoad(&found[2u * thread]));
        atomicMax(&keys[2u * thread + 1u], atomicLoad(&found[2u * thread + 1u]));
    }
}
