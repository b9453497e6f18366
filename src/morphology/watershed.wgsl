// Relaxes costs tile by tile, and then follows each pixel's cheapest neighbours down to a seed.
#import "gpu/dispatch.wgsl"
#import "gpu/samples.wgsl"
#import "primitives/flags.wgsl"
#import "primitives/keys.wgsl"

struct WatershedParams {
    sides: vec4i,  // The last is the round, from 1.
}

@group(0) @binding(0) var<uniform> params: WatershedParams;
@group(0) @binding(1) var<storage, read> samples: array<u32>;
@group(0) @binding(2) var<storage, read> seeds: array<u32>;
@group(0) @binding(3) var<storage, read_write> levels: array<u32>;
@group(0) @binding(4) var<storage, read_write> steps: array<u32>;
// The last round that left work, the sweeps so far, and then whether each tile is settled.
@group(0) @binding(5) var<storage, read_write> progress: array<atomic<u32>>;
@group(0) @binding(6) var<storage, read_write> parents: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read_write> labels: array<u32>;
#if MASKED
@group(0) @binding(8) var<storage, read> mask: array<u32>;
#endif

const THREADS = ${THREADS}u;
const TILE = vec3i(${TILE_WIDTH}, ${TILE_HEIGHT}, ${TILE_DEPTH});
#define OWN TILE_WIDTH * TILE_HEIGHT * TILE_DEPTH / THREADS
#define AXES 2 + (TILE_DEPTH > 1)
const HALO = vec3i(1, 1, ${AXES - 2});
const SPAN = TILE + 2 * HALO;
#define CELLS (TILE_WIDTH + 2) * (TILE_HEIGHT + 2) * (TILE_DEPTH + 2 * (AXES - 2))

// In place of steps, under the highest level.
const UNREACHED = 0xfffffffeu;
const OUTSIDE = 0xffffffffu;
const NO_COST = vec2u(0xffffffffu, OUTSIDE);

fn index_in(position: vec3i, sides: vec3i) -> u32 {
    return u32((position.z * sides.y + position.y) * sides.x + position.x);
}

fn position_in(index: u32, sides: vec3i) -> vec3i {
    let row = i32(index) / sides.x;
    return vec3i(i32(index) % sides.x, row % sides.y, row / sides.y);
}

fn is_within(position: vec3i, sides: vec3i) -> bool {
    return all(vec3u(position) < vec3u(sides));
}

// The six directions in raster order.
fn direction(side: u32) -> vec3i {
    let axis = select(side - 3u, 2u - side, side < 3u);
    return select(vec3i(0), vec3i(select(1, -1, side < 3u)), vec3u(0u, 1u, 2u) == vec3u(axis));
}

fn is_cheaper(a: vec2u, b: vec2u) -> bool {
    return a.x < b.x || (a.x == b.x && a.y < b.y);
}

fn cheaper(a: vec2u, b: vec2u) -> vec2u {
    return select(b, a, is_cheaper(a, b));
}

fn cost_at(position: vec3i) -> vec2u {
    if !is_within(position, params.sides.xyz) {
        return NO_COST;
    }
    let pixel = index_in(position, params.sides.xyz);
    return vec2u(levels[pixel], steps[pixel]);
}

fn own_pixel(id: vec3u, groups: vec3u, thread: u32) -> u32 {
    return flat_workgroup(id, groups) * THREADS + thread;
}

fn pixels() -> u32 {
    return u32(params.sides.x * params.sides.y * params.sides.z);
}

@compute @workgroup_size(THREADS)
fn sow(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
       @builtin(local_invocation_index) thread: u32) {
    let pixel = own_pixel(id, groups, thread);
    if pixel >= pixels() {
        return;
    }
    var cost = NO_COST;
    if is_in_mask(pixel) {
        cost.y = UNREACHED;
        if seeds[pixel] != 0u {
            cost = vec2u(ordered_key(load_sample(pixel)), 0u);
        }
    }
    levels[pixel] = cost.x;
    steps[pixel] = cost.y;
}

var<workgroup> costs: array<vec2u, ${CELLS}>;
// Whether a sweep changed anything. Sweeps take turns, so that one is cleared while another is set.
var<workgroup> changes: array<atomic<u32>, 2>;
var<workgroup> goes_on: u32;
// A bit for each direction in which the tile's face changed.
var<workgroup> changed_faces: atomic<u32>;

fn relaxed(cell: u32, height: u32) -> vec2u {
    var best = cheaper(cheaper(costs[cell - 1u], costs[cell + 1u]),
                       cheaper(costs[cell - u32(SPAN.x)], costs[cell + u32(SPAN.x)]));
#if AXES == 3
    best = cheaper(best, cheaper(costs[cell - u32(SPAN.x * SPAN.y)], costs[cell + u32(SPAN.x * SPAN.y)]));
#endif
    let through = select(vec2u(best.x, best.y + 1u), vec2u(height, 0u), height > best.x);
    return select(through, NO_COST, best.y >= UNREACHED);
}

fn unsettle(tile: vec3i, tiles: vec3i) {
    if is_within(tile, tiles) {
        atomicStore(&progress[2u + index_in(tile, tiles)], 0u);
        atomicStore(&progress[0], u32(params.sides.w));
    }
}

// Tiles take rounds in turn, like the colours of a chessboard. So none reads a cost while another
// writes it, which could tear its two words apart. A halo's corners are read, but never used.
@compute @workgroup_size(THREADS)
fn relax(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
         @builtin(local_invocation_index) thread: u32) {
    let sides = params.sides.xyz;
    let tiles = (sides + TILE - 1) / TILE;
    let number = flat_workgroup(id, groups);
    let tile = position_in(number, tiles);
    if tile.z >= tiles.z || ((tile.x + tile.y + tile.z + params.sides.w) & 1) != 0 {
        return;
    }
    if thread == 0u {
        goes_on = 1u - atomicExchange(&progress[2u + number], 1u);
        atomicStore(&changes[0], 0u);
        atomicStore(&changed_faces, 0u);
    }
    if workgroupUniformLoad(&goes_on) == 0u {
        return;
    }
    for (var cell = thread; cell < ${CELLS}u; cell += THREADS) {
        costs[cell] = cost_at(tile * TILE - HALO + position_in(cell, SPAN));
    }
    workgroupBarrier();
#for i in 0..OWN
    let local${i} = position_in(thread + ${i}u * THREADS, TILE);
    let cell${i} = index_in(local${i} + HALO, SPAN);
    let pixel${i} = index_in(min(tile * TILE + local${i}, sides - 1), sides);
    let height${i} = ordered_key(load_sample(pixel${i}));
    let first${i} = costs[cell${i}];
    var cost${i} = first${i};
#endfor

    var sweeps = 0u;
    var is_settled = false;
    while !is_settled && sweeps < ${MOST_SWEEPS}u {
        var changed = false;
#for i in 0..OWN
        // A cost of the pixel's own height and no steps is the least that it can have.
        if cost${i}.y != OUTSIDE && any(cost${i} != vec2u(height${i}, 0u)) {
            let offer = relaxed(cell${i}, height${i});
            changed = changed || is_cheaper(offer, cost${i});
            cost${i} = cheaper(offer, cost${i});
        }
#endfor
        if changed {
            atomicStore(&changes[sweeps & 1u], 1u);
        }
        workgroupBarrier();
        if changed {
#for i in 0..OWN
            costs[cell${i}] = cost${i};
#endfor
        }
        if thread == 0u {
            goes_on = atomicLoad(&changes[sweeps & 1u]);
            atomicStore(&changes[(sweeps + 1u) & 1u], 0u);
        }
        is_settled = workgroupUniformLoad(&goes_on) == 0u;
        sweeps++;
    }

    var faces = 0u;
#for i in 0..OWN
    if any(cost${i} != first${i}) {
        levels[pixel${i}] = cost${i}.x;
        steps[pixel${i}] = cost${i}.y;
        let bits = select(vec3u(0u), vec3u(4u, 2u, 1u), local${i} == vec3i(0)) |
                   select(vec3u(0u), vec3u(8u, 16u, 32u), local${i} == TILE - 1);
        faces |= bits.x | bits.y | bits.z;
    }
#endfor
    if faces != 0u {
        atomicOr(&changed_faces, faces);
    }
    workgroupBarrier();
    if thread < 6u && ((atomicLoad(&changed_faces) >> (thread & 7u)) & 1u) != 0u {
        unsettle(tile + direction(thread), tiles);
    }
    if thread == 0u {
        atomicAdd(&progress[1], sweeps);
        if !is_settled {
            unsettle(tile, tiles);
        }
    }
}

// Seeds, and pixels that have no label, point to themselves.
@compute @workgroup_size(THREADS)
fn link(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    let pixel = own_pixel(id, groups, thread);
    if pixel >= pixels() {
        return;
    }
    var parent = pixel;
    if steps[pixel] < UNREACHED && seeds[pixel] == 0u {
        let position = position_in(pixel, params.sides.xyz);
        var best = NO_COST;
#for side in 0..6
        {
            let beside = position + direction(${side}u);
            let cost = cost_at(beside);
            parent = select(parent, index_in(beside, params.sides.xyz), is_cheaper(cost, best));
            best = cheaper(cost, best);
        }
#endfor
    }
    atomicStore(&parents[pixel], parent);
}

// Each pass makes every link at least HOPS times as long, or ends it at its seed.
@compute @workgroup_size(THREADS)
fn follow(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
          @builtin(local_invocation_index) thread: u32) {
    let pixel = own_pixel(id, groups, thread);
    if pixel >= pixels() {
        return;
    }
    var at = pixel;
    var hops = 0u;
    for (; hops < ${HOPS}u; hops++) {
        let parent = atomicLoad(&parents[at]);
        if parent == at {
            break;
        }
        at = parent;
    }
    if hops > 1u {
        atomicStore(&parents[pixel], at);
    }
}

@compute @workgroup_size(THREADS)
fn paint(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
         @builtin(local_invocation_index) thread: u32) {
    let pixel = own_pixel(id, groups, thread);
    if pixel >= pixels() {
        return;
    }
    var label = 0u;
    if steps[pixel] < UNREACHED {
        label = seeds[atomicLoad(&parents[pixel])];
    }
    labels[pixel] = label;
}
