// Scans a tile in registers, and adds the sum of the tiles before it. Integer tiles find that sum
// by looking back; for floats, earlier dispatches have computed it. Defines: TYPE, ROWS and STALL.

#import "primitives/elements.wgsl"
#define SCRATCH_WORDS 0
#import "primitives/workgroup_sums.wgsl"

alias Sum = ${TYPE};

struct ScanParams {
    block: vec4u,
    inclusive: u32,
    ahead: u32,  // In tiles, or 0 if they are too few to look back.
    groups_slot: u32,
    ticket_slot: u32,
}

@group(0) @binding(1) var<storage, read> values: array<vec4<Sum>>;
@group(0) @binding(2) var<storage, read_write> sums: array<vec4<Sum>>;
@group(0) @binding(3) var<storage, read_write> total: array<Sum>;
@group(0) @binding(5) var<uniform> params: ScanParams;

const ROWS = ${ROWS}u;
const TILE_QUADS = THREADS * ROWS;
const TILE = TILE_QUADS * 4u;

#if TYPE == f32
@group(0) @binding(4) var<storage, read> tile_prefixes: array<f32>;
#else
#import "primitives/look_back.wgsl"
#endif

// One sum for each vec4. Threads load in rows but add up consecutive vec4s, and the gap after every
// 32 keeps both patterns free of bank conflicts.
var<workgroup> quad_sums: array<Sum, TILE_QUADS + TILE_QUADS / 32u>;

fn spaced(index: u32) -> u32 {
    return index + index / 32u;
}

// The running sums within one vec4.
fn scan_quad(quad: u32, live: u32) -> vec4<Sum> {
    let loaded = values[clamp_quad(quad, params.block)];
    let four = select(vec4<Sum>(), loaded, live_in_quad(quad, live));
    let pair = four.x + four.y;
    return vec4(four.x, pair, pair + four.z, pair + four.z + four.w);
}

fn store_quad(quad: u32, live: u32, before: Sum, running: vec4<Sum>) {
    if quad * 4u < live {
        sums[quad] = before + select(vec4(Sum(), running.xyz), running, params.inclusive != 0u);
    }
    // A later block with live elements writes over this.
    if quad == (max(live, 1u) - 1u) / 4u {
        total[0] = before + running.w;
    }
}

fn scan_tile(tile: u32, prefix: Sum, live: u32, thread: u32) {
    let first_quad = tile * TILE_QUADS + thread;
#for row in 0..ROWS
    let running${row} = scan_quad(first_quad + ${row * THREADS}u, live);
#endfor
#for row in 0..ROWS
    quad_sums[spaced(${row * THREADS}u + thread)] = running${row}.w;
#endfor
    workgroupBarrier();

    var own = Sum();
#for i in 0..ROWS
    let before${i} = own;
    own += quad_sums[spaced(thread * ROWS + ${i}u)];
#endfor
    let before_own = workgroup_sums(own, thread).before;
#for i in 0..ROWS
    quad_sums[spaced(thread * ROWS + ${i}u)] = before_own + before${i};
#endfor
    workgroupBarrier();

#for row in 0..ROWS
    store_quad(first_quad + ${row * THREADS}u, live,
               prefix + quad_sums[spaced(${row * THREADS}u + thread)], running${row});
#endfor
}

@compute @workgroup_size(THREADS)
fn scan(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    let live = live_elements(params.block);
    let first_tile = params.block.x / TILE;
    // The very first tile runs even with no elements, to write the total.
    let tiles = max((live + TILE - 1u) / TILE, u32(first_tile == 0u));
    var tile = flat_workgroup(id, counts);
    var prefix = Sum();
#if TYPE == f32
    if tile >= tiles {
        return;
    }
    if first_tile + tile > 0u {
        prefix = tile_prefixes[first_tile + tile];
    }
#else
    if tile >= tiles + params.ahead {
        return;
    }
    var share = 0u;
    if params.ahead > 0u {
        let turn = take_ticket(thread);
        if turn < live / TILE {
            post_tile(first_tile + turn, thread);
        }
        if turn < params.ahead {
            return;
        }
        tile = turn - params.ahead;
        share = share_before(first_tile + tile, thread);
    } else {
        for (var earlier = 0u; earlier < tile; earlier++) {
            share += share_of_tile(earlier, thread);
        }
    }
    if first_tile + tile > 0u {
        prefix = workgroup_sums(share, thread).total;
    }
#endif
    scan_tile(tile, prefix, live, thread);
}
