// One pass of a stable radix sort: count the tiles' digits, have the counts scanned, and scatter.
// No workgroup waits for another. Satish, Harris and Garland, Designing Efficient Sorting
// Algorithms for Manycore GPUs, 2009. Defines: TYPE, VALUES, KEYS, which is how many a thread
// holds, and BARE, for keys that cannot be told apart if they sort as equal.

#import "primitives/elements.wgsl"
#import "primitives/keys.wgsl"
#define SCRATCH_WORDS 4096
#import "primitives/workgroup_sums.wgsl"

alias Sum = u32;

struct SortParams {
    block: vec4u,
    shift: u32,
    digit_mask: u32,
    runs: u32,
    run_size: u32,
}

// Tiles are counted in runs, to keep the scan small. The run_ arrays have for each digit a number
// for each run. The tile_ ones have for each tile how often each digit came earlier in its run.
@group(0) @binding(1) var<storage, read> key_quads: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> run_counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> tile_counts: array<u32>;
@group(0) @binding(4) var<storage, read> run_offsets: array<u32>;
@group(0) @binding(5) var<storage, read> tile_offsets: array<u32>;
@group(0) @binding(6) var<storage, read> keys: array<u32>;
@group(0) @binding(7) var<storage, read_write> sorted_keys: array<u32>;
@group(0) @binding(8) var<storage, read> values: array<u32>;
@group(0) @binding(9) var<storage, read_write> sorted_values: array<u32>;
@group(0) @binding(10) var<uniform> params: SortParams;

const DIGITS = THREADS;  // Each thread keeps the books of one digit.
const TILE = ${THREADS * KEYS}u;

fn digit_of(key: u32) -> u32 {
    return (ordered_key(key) >> params.shift) & params.digit_mask & (DIGITS - 1u);
}

var<workgroup> digit_counts: array<atomic<u32>, DIGITS>;

@compute @workgroup_size(THREADS)
fn count_digits(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u,
                @builtin(local_invocation_index) thread: u32) {
    let run = flat_workgroup(id, counts);
    if run >= params.runs {
        return;
    }
    atomicStore(&digit_counts[thread], 0u);
    var so_far = 0u;
    let end = min(live_elements(params.block), (run + 1u) * params.run_size);
    for (var first = run * params.run_size; first < end; first += TILE) {
#for row in 0..KEYS / 4
        let quad${row} = first / 4u + ${row * THREADS}u + thread;
        let four${row} = key_quads[clamp_quad(quad${row}, params.block)];
#endfor
        tile_counts[first / TILE * DIGITS + thread] = so_far;
        workgroupBarrier();
#for row in 0..KEYS / 4
#for i in 0..4
        if quad${row} * 4u + ${i}u < end {
            atomicAdd(&digit_counts[digit_of(four${row}[${i}])], 1u);
        }
#endfor
#endfor
        workgroupBarrier();
        so_far = atomicLoad(&digit_counts[thread]);
    }
    run_counts[thread * params.runs + run] = so_far;
}

// A tile is ranked by 16 teams of 16 threads, each on its own stretch of keys. For each digit a
// team has a tally in `scratch`. The teams' tallies of one digit lie in different banks.
fn tally_of(team: u32, digit: u32) -> u32 {
    return (team * (DIGITS + 1u)) ^ digit;
}

// How many of the team's earlier keys have this key's digit. A tally's low half counts them. To its
// high half each thread adds a bit of its own, so the change shows who holds the digit now. That
// does the work of eight subgroup ballots, whatever a subgroup's size.
//
// Where the order of the team's keys does not matter, the addition alone ranks them. Where that of
// the whole tile's does not, nobody waits either.
fn rank_in_team(tally: u32, member: u32, team_has_order: bool, tile_has_order: bool) -> u32 {
    let own_bit = 0x10000u << member;
    var before = 0u;
    if team_has_order {
        before = load_scratch(tally);
    }
    if tile_has_order {
        workgroupBarrier();
    }
    let found = atomicAdd(&scratch[tally], own_bit + 1u);
    if tile_has_order {
        workgroupBarrier();
    }
    var holders = 0u;
    if team_has_order {
        holders = load_scratch(tally) - before;
    }
    return (select(found, before, team_has_order) & 0xffffu) +
           countOneBits(holders & (own_bit - 0x10000u));
}

// Bare keys that agree in the digits of all earlier passes may change places. That is true of any
// in the first pass, and in a long array of most stretches in the next two.
fn has_order(first: u32, size: u32, live: u32) -> bool {
#if BARE
    let last = first + size - 1u;
    let differences = keys[min(first, live - 1u)] ^ keys[min(last, live - 1u)];
    return last >= live || (differences & ((1u << params.shift) - 1u)) != 0u;
#else
    return true;
#endif
}

// Turns each tally of a digit into the place of its first key in the sorted tile, and returns the
// first of those places.
fn scan_tallies(digit: u32) -> u32 {
    var digit_count = 0u;
#for team in 0..16
    let before${team} = digit_count;
    digit_count += load_scratch(tally_of(${team}u, digit)) & 0xffffu;
#endfor
    workgroupBarrier();
    let start = workgroup_sums(digit_count, digit).before;
    workgroupBarrier();
#for team in 0..16
    store_scratch(tally_of(${team}u, digit), start + before${team});
#endfor
    workgroupBarrier();
    return start;
}

// The sorted tile then passes through `scratch` in two halves, so that each digit's keys leave
// together. Behind the half lies each digit's distance from a place to its position in the output.
const HALF = TILE / 2u;

fn stage(word: u32, place: u32, half: u32) {
    if place - half * HALF < HALF {
        store_scratch(place - half * HALF, word);
    }
}

@compute @workgroup_size(THREADS)
fn scatter(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u,
           @builtin(local_invocation_index) thread: u32) {
    let tile = flat_workgroup(id, counts);
    let first = tile * TILE;
    let live = live_elements(params.block);
    if first >= live {
        return;
    }
    let team = thread / 16u;
    let member = thread % 16u;
    let own = first + team * ${16 * KEYS}u + member;
    let tile_has_order = has_order(first, TILE, live);
    let team_has_order = has_order(own - member, ${16 * KEYS}u, live);
#for i in 0..KEYS
    // The greatest key fills a partial tile, and stays at its end.
    var key${i} = bits_of_key(0xffffffffu);
    if ${16 * i} < i32(live - own) {
        key${i} = keys[own + ${16 * i}u];
    }
#endfor
    let offset = run_offsets[thread * params.runs + first / params.run_size] +
                 tile_offsets[tile * DIGITS + thread];
#for i in 0..16
    store_scratch(${i * THREADS}u + thread, 0u);
#endfor
    workgroupBarrier();

#for i in 0..KEYS
    let tally${i} = tally_of(team, digit_of(key${i}));
    // One register holds both.
    let ranked${i} =
        tally${i} + (rank_in_team(tally${i}, member, team_has_order, tile_has_order) << 12u);
#endfor
    if !tile_has_order {
        workgroupBarrier();
    }
    let start = scan_tallies(thread);
#for i in 0..KEYS
    let place${i} = load_scratch(ranked${i} & 0xfffu) + (ranked${i} >> 12u);
#endfor
    workgroupBarrier();
    // A single tile has not been counted, and needs no offsets.
    store_scratch(HALF + thread, select(offset - start, 0u, params.runs == 1u));

#for half in 0..2
#for i in 0..KEYS
    stage(key${i}, place${i}, ${half}u);
#endfor
    workgroupBarrier();
#for i in half * KEYS / 2..(half + 1) * KEYS / 2
    let sorted${i} = load_scratch(${i * THREADS}u - ${half}u * HALF + thread);
#endfor
#for i in half * KEYS / 2..(half + 1) * KEYS / 2
    let position${i} = load_scratch(HALF + digit_of(sorted${i})) + ${i * THREADS}u + thread;
#endfor
#for i in half * KEYS / 2..(half + 1) * KEYS / 2
    if ${i * THREADS} < i32(live - first - thread) {
        sorted_keys[position${i}] = sorted${i};
    }
#endfor
    workgroupBarrier();
#endfor

#if VALUES
#for i in 0..KEYS
    let value${i} = values[min(own + ${16 * i}u, live - 1u)];
#endfor
#for half in 0..2
#for i in 0..KEYS
    stage(value${i}, place${i}, ${half}u);
#endfor
    workgroupBarrier();
#for i in half * KEYS / 2..(half + 1) * KEYS / 2
    if ${i * THREADS} < i32(live - first - thread) {
        sorted_values[position${i}] = load_scratch(${i * THREADS}u - ${half}u * HALF + thread);
    }
#endfor
    workgroupBarrier();
#endfor
#endif
}
