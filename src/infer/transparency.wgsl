// One ring of extend_visible_colours(). A thread has one pixel.
#import "gpu/dispatch.wgsl"

struct ExtendParams {
    width: u32,
    height: u32,
    tile_count: u32,
    colours: u32,
    ring: u32,
}

@group(0) @binding(0) var<uniform> params: ExtendParams;
@group(0) @binding(1) var<storage, read_write> tiles: array<f32>;
// The ring that filled a pixel, or 0. Atomic, because neighbours read it while it is written.
@group(0) @binding(2) var<storage, read_write> rings: array<atomic<u32>>;

const THREADS = ${THREADS}u;

fn element(tile: u32, channel: u32, pixel: u32) -> u32 {
    return (tile * (params.colours + 1u) + channel) * params.width * params.height + pixel;
}

// Grey is in all three.
fn load_colour(tile: u32, pixel: u32) -> vec3f {
    let last = params.colours - 1u;
    return vec3f(tiles[element(tile, 0u, pixel)], tiles[element(tile, last / 2u, pixel)],
                 tiles[element(tile, last, pixel)]);
}

// Whether a pixel had a colour before this ring.
fn has_colour(tile: u32, pixel: u32) -> bool {
    let ring = atomicLoad(&rings[tile * params.width * params.height + pixel]);
    return tiles[element(tile, params.colours, pixel)] > 0.0 || (ring != 0u && ring < params.ring);
}

@compute @workgroup_size(THREADS)
fn extend(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
          @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(group, groups) * THREADS + thread;
    let tile = index / (params.width * params.height);
    let pixel = index % (params.width * params.height);
    if tile >= params.tile_count || has_colour(tile, pixel) {
        return;
    }
    let x = pixel % params.width;
    let y = pixel / params.width;
    var sum = vec3f(0.0);
    var count = 0.0;
    for (var v = max(y, 1u) - 1u; v < min(y + 2u, params.height); v++) {
        for (var u = max(x, 1u) - 1u; u < min(x + 2u, params.width); u++) {
            if has_colour(tile, v * params.width + u) {
                sum += load_colour(tile, v * params.width + u);
                count += 1.0;
            }
        }
    }
    if count > 0.0 {
        for (var c = 0u; c < params.colours; c++) {
            tiles[element(tile, c, pixel)] = sum[c] / count;
        }
        atomicStore(&rings[index], params.ring);
    }
}
