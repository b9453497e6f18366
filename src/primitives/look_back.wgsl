// Part of scan.wgsl: how an integer tile learns the sum of all before it, within one dispatch.
//
// Tiles post their sums for later ones to read: Merrill and Garland, Single-pass Parallel Prefix
// Scan with Decoupled Look-back, 2016. Two changes take the waiting out of that. A workgroup posts
// the sum of a tile some way ahead of the one that it scans, so sums are there when they are
// wanted, and the second read of a tile comes from cache. And sums are also added up for each group
// of tiles, so that one round of reads replaces the chain of running sums.
//
// Some GPUs do not run one workgroup while another waits for it, so what stays missing is computed
// by its reader: Smith, Levien and Owens, Decoupled Fallback, 2025.

// Zeroed before the scan: two words for each tile, two for each group, and a ticket counter for
// each block. Atomics have 32 bits and no ordering, so a sum is posted as two halves, and the top
// byte of each counts the tiles that are in it.
@group(0) @binding(4) var<storage, read_write> board: array<atomic<u32>>;

const ONE_TILE = 1u << 24u;
const GROUP_TILES = ${GROUP_TILES}u;
// Reads of a missing sum before giving up: far longer than a running workgroup takes to post it.
const PATIENCE = 256u;

var<workgroup> ticket: u32;

// Work is taken in order of arrival, so that a workgroup waits only for ones that have started.
fn take_ticket(thread: u32) -> u32 {
    if thread == 0u {
        ticket = atomicAdd(&board[params.ticket_slot], 1u);
    }
    return workgroupUniformLoad(&ticket);
}

// What a thread loads of a tile, summed. Only whole tiles are read by later ones.
fn share_of_tile(tile: u32, thread: u32) -> u32 {
    let first_quad = tile * TILE_QUADS - params.block.x / 4u + thread;
    var four = vec4u();
#for row in 0..ROWS
    four += values[first_quad + ${row * THREADS}u];
#endfor
    return four.x + four.y + four.z + four.w;
}

fn post(slot: u32, sum: u32) {
    atomicAdd(&board[slot], ONE_TILE + (sum & 0xffffu));
    atomicAdd(&board[slot + 1u], ONE_TILE + (sum >> 16u));
}

fn post_tile(tile: u32, thread: u32) {
    let sum = workgroup_sums(share_of_tile(tile, thread), thread).total;
#if STALL
    if tile % 200u == 70u {
        return;
    }
#endif
    if thread < 2u {
        post(select(2u * tile, params.groups_slot + tile / GROUP_TILES * 2u, thread == 1u), sum);
    }
}

struct Post {
    complete: bool,
    sum: u32,
}

fn poll(slot: u32, tiles: u32) -> Post {
    for (var tries = 0u; tries < PATIENCE; tries++) {
        let low = atomicLoad(&board[slot]);
        let high = atomicLoad(&board[slot + 1u]);
        if low / ONE_TILE == tiles && high / ONE_TILE == tiles {
            return Post(true, (high << 16u) + low % ONE_TILE);
        }
    }
    return Post(false, 0u);
}

// The fallback, by one thread alone. Tiles of earlier blocks are never missing.
fn sum_tiles(first: u32, tiles: u32) -> u32 {
    var sum = 0u;
    for (var tile = first; tile < first + tiles; tile++) {
        let posted = poll(2u * tile, 1u);
        sum += posted.sum;
        for (var thread = 0u; !posted.complete && thread < THREADS; thread++) {
            sum += share_of_tile(tile, thread);
        }
    }
    return sum;
}

// This thread's part of the sum before a tile. Half the threads read the earlier tiles of its
// group, and the others read the earlier groups.
fn share_before(tile: u32, thread: u32) -> u32 {
    let group = tile / GROUP_TILES;
    let reads_groups = thread >= GROUP_TILES;
    let tiles = select(1u, GROUP_TILES, reads_groups);
    let slots = select(0u, params.groups_slot, reads_groups);
    let begin = select(group * GROUP_TILES + thread, thread - GROUP_TILES, reads_groups);
    var share = 0u;
    for (var i = begin; i < select(tile, group, reads_groups); i += GROUP_TILES) {
        let posted = poll(slots + 2u * i, tiles);
        share += posted.sum;
        if !posted.complete {
            share += sum_tiles(i * tiles, tiles);
        }
    }
    return share;
}
