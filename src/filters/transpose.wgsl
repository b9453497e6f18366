// Swaps the rows and columns of pixels that have `inner` words each. A workgroup takes one word of
// each pixel in a tile, and both reads and writes it along rows.
#import "gpu/dispatch.wgsl"

struct TransposeParams {
    rows: u32,
    columns: u32,
    inner: u32,
    padding: u32,
}

@group(0) @binding(0) var<uniform> params: TransposeParams;
@group(0) @binding(1) var<storage, read> source: array<u32>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;

const SIDE = ${SIDE}u;
const ROWS_AT_ONCE = ${THREADS / SIDE}u;
// The spare column keeps a column's words in different banks.
var<workgroup> tile: array<u32, SIDE * (SIDE + 1u)>;

@compute @workgroup_size(SIDE, ROWS_AT_ONCE)
fn transpose_tiles(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                   @builtin(local_invocation_id) local: vec3u) {
    let word = flat_workgroup(id, groups) % params.inner;
    let number = flat_workgroup(id, groups) / params.inner;
    let across = (params.columns + SIDE - 1u) / SIDE;
    let left = number % across * SIDE;
    let top = number / across * SIDE;
    for (var y = local.y; y < SIDE; y += ROWS_AT_ONCE) {
        if top + y < params.rows && left + local.x < params.columns {
            let pixel = (top + y) * params.columns + left + local.x;
            tile[y * (SIDE + 1u) + local.x] = source[pixel * params.inner + word];
        }
    }
    workgroupBarrier();
    for (var x = local.y; x < SIDE; x += ROWS_AT_ONCE) {
        if top + local.x < params.rows && left + x < params.columns {
            let pixel = (left + x) * params.rows + top + local.x;
            result[pixel * params.inner + word] = tile[local.x * (SIDE + 1u) + x];
        }
    }
}
