// How the tiles of an integer scan pass sums along within one dispatch. Part of scan.wgsl.
//
// Merrill and Garland, Single-pass Parallel Prefix Scan with Decoupled Look-back, 2016. Some GPUs
// do not run one workgroup while another waits for it, so a tile that has waited long enough sums
// the late one itself: Smith, Levien and Owens, Decoupled Fallback, 2025.

// Zeroed before the scan. Atomics have 32 bits and no ordering, so a sum is posted as two halves,
// each with its state above it, and counts only when the two states agree.
struct Board {
    tiles_claimed: atomic<u32>,
    padding: u32,
    halves: array<atomic<u32>>,
}

@group(0) @binding(4) var<storage, read_write> board: Board;

const NOT_POSTED = 0u;
const OWN_SUM = 1u;      // Of that tile alone.
const RUNNING_SUM = 2u;  // Of that tile and all before it.

// Polls before giving up on a tile: several times what one normally takes to load.
const PATIENCE = 64u;

struct Post {
    state: u32,
    sum: u32,
}

var<workgroup> claimed_tile: u32;
var<workgroup> nearest_stop: atomic<u32>;

// Tiles are taken in order of arrival, so that a workgroup waits only for ones that have started.
fn claim_tile(thread: u32) -> u32 {
    if thread == 0u {
        claimed_tile = atomicAdd(&board.tiles_claimed, 1u);
    }
    return workgroupUniformLoad(&claimed_tile);
}

fn post(tile: u32, state: u32, sum: u32) {
#if STALL
    // Some tiles post nothing, and running sums lie further apart than one round of polls reaches.
    if tile % 300u == 7u || tile % 300u == 8u || (state == RUNNING_SUM && tile % 300u != 20u) {
        return;
    }
#endif
    atomicStore(&board.halves[2u * tile], (state << 16u) | (sum & 0xffffu));
    atomicStore(&board.halves[2u * tile + 1u], (state << 16u) | (sum >> 16u));
}

fn poll(tile: u32) -> Post {
    for (var tries = 0u; tries < PATIENCE; tries++) {
        let low = atomicLoad(&board.halves[2u * tile]);
        let high = atomicLoad(&board.halves[2u * tile + 1u]);
        let state = low >> 16u;
        if state != NOT_POSTED && state == high >> 16u {
            return Post(state, (high << 16u) | (low & 0xffffu));
        }
    }
    return Post(NOT_POSTED, 0u);
}

// This thread's share of the sum of a late tile. Tiles of earlier windows are never late.
fn share_of_tile(tile: u32, thread: u32) -> u32 {
    let first_quad = tile * TILE_QUADS - params.window.x / 4u + thread;
    var four = vec4u();
    for (var row = 0u; row < ROWS; row++) {
        four += values[first_quad + row * THREADS];
    }
    return four.x + four.y + four.z + four.w;
}

// The sum of all tiles before this one. Each thread polls one of them, nearest first.
fn look_back(tile: u32, thread: u32) -> u32 {
    var share = 0u;
    var end = tile;
    loop {
        if thread == 0u {
            atomicStore(&nearest_stop, 2u * THREADS);
        }
        workgroupBarrier();
        var seen = Post(RUNNING_SUM, 0u);
        if thread < end {
            seen = poll(end - 1u - thread);
        }
        if seen.state != OWN_SUM {
            atomicMin(&nearest_stop, 2u * thread + u32(seen.state == RUNNING_SUM));
        }
        workgroupBarrier();

        let stop = atomicLoad(&nearest_stop);
        let distance = stop / 2u;
        share += select(0u, seen.sum, thread <= distance);
        if stop % 2u == 1u {
            break;
        }
        end -= distance;
        if distance < THREADS {
            end -= 1u;
            share += share_of_tile(end, thread);
        }
        workgroupBarrier();
    }
    return workgroup_sums(share, thread).total;
}

// Posts this tile's sum, and returns that of all tiles before it.
fn exchange_sums(tile: u32, own: u32, thread: u32) -> u32 {
    if thread == 0u {
        post(tile, OWN_SUM, own);
    }
    let prefix = look_back(tile, thread);
    if thread == 0u {
        post(tile, RUNNING_SUM, prefix + own);
    }
    return prefix;
}
