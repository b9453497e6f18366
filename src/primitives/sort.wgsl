// One pass of a stable radix sort: count each run's digits, have the counts scanned, and scatter.
// No workgroup waits for another. Satish, Harris and Garland, Designing Efficient Sorting Algorithms
// for Manycore GPUs, 2009. Defines: TYPE, VALUES, DIGIT_BITS and KEYS_PER_THREAD.

#import "primitives/window.wgsl"
#import "primitives/keys.wgsl"
#import "primitives/workgroup_sums.wgsl"

alias Sum = u32;

struct SortParams {
    window: vec4u,
    shift: u32,
    digit_mask: u32,
    runs: u32,
    run_size: u32,
}

@group(0) @binding(1) var<storage, read> key_quads: array<vec4u>;
// For each digit, one number for each run.
@group(0) @binding(2) var<storage, read_write> run_counts: array<u32>;
@group(0) @binding(3) var<storage, read> run_offsets: array<u32>;
@group(0) @binding(4) var<storage, read> keys: array<u32>;
@group(0) @binding(5) var<storage, read_write> sorted_keys: array<u32>;
@group(0) @binding(6) var<storage, read> values: array<u32>;
@group(0) @binding(7) var<storage, read_write> sorted_values: array<u32>;
@group(0) @binding(8) var<uniform> params: SortParams;

#define DIGITS 1 << DIGIT_BITS
#define TILE THREADS * KEYS_PER_THREAD
const DIGITS = ${DIGITS}u;
const TILE = ${TILE}u;

fn digit_of(key: u32) -> u32 {
    return (ordered_key(key) >> params.shift) & params.digit_mask & (DIGITS - 1u);
}

var<workgroup> digit_counts: array<atomic<u32>, THREADS>;

@compute @workgroup_size(THREADS)
fn count_digits(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u,
                @builtin(local_invocation_index) thread: u32) {
    let run = flat_workgroup(id, counts);
    if run >= params.runs {
        return;
    }
    atomicStore(&digit_counts[thread], 0u);
    workgroupBarrier();

    let end = min(live_elements(params.window), (run + 1u) * params.run_size);
    for (var first = run * params.run_size; first < end; first += TILE) {
#for row in 0..KEYS_PER_THREAD / 4
        let quad${row} = first / 4u + ${row * THREADS}u + thread;
        let four${row} = key_quads[clamp_quad(quad${row}, params.window)];
#endfor
#for row in 0..KEYS_PER_THREAD / 4
#for i in 0..4
        if quad${row} * 4u + ${i}u < end {
            atomicAdd(&digit_counts[digit_of(four${row}[${i}])], 1u);
        }
#endfor
#endfor
    }

    workgroupBarrier();
    if thread < DIGITS {
        run_counts[thread * params.runs + run] = atomicLoad(&digit_counts[thread]);
    }
}

// A tile is ranked by 16 teams of 16 threads, each on its own stretch of keys. A team has a tally for
// each digit: in the high half the keys so far, and in the low half a bit for each thread that holds
// that digit now. So one atomic addition both counts and matches, whatever the subgroup size.
// The odd stride keeps the teams' tallies of one digit in different banks.
#define TEAM_STRIDE DIGITS + 1

// First the tallies, and then the tile in sorted order.
var<workgroup> scratch: array<atomic<u32>, ${max(16 * TEAM_STRIDE, TILE)}>;
// From a place in the sorted tile to one in the output, for each digit.
var<workgroup> digit_shifts: array<u32, DIGITS>;

fn tally_of(key: u32, thread: u32) -> u32 {
    return thread / 16u * ${TEAM_STRIDE}u + digit_of(key);
}

// How many of the team's earlier keys have this digit.
fn rank_in_team(key: u32, thread: u32) -> u32 {
    let tally = tally_of(key, thread);
    let member = thread % 16u;
    atomicAdd(&scratch[tally], 0x10000u | (1u << member));
    workgroupBarrier();
    let seen = atomicLoad(&scratch[tally]);
    workgroupBarrier();
    let holders = seen & 0xffffu;
    // The last holder clears the bits. Subtraction commutes with the next key's additions.
    if holders >> member == 1u {
        atomicSub(&scratch[tally], holders);
    }
    return (seen >> 16u) - countOneBits(holders >> member);
}

// Turns each tally into the place of its first key in the sorted tile. A thread does one digit, and
// gets that digit's first place and its count.
fn scan_tallies(digit: u32) -> vec2u {
    var digit_count = 0u;
#for team in 0..16
    let before${team} = digit_count;
    if digit < DIGITS {
        digit_count += atomicLoad(&scratch[${team * TEAM_STRIDE}u + digit]) >> 16u;
    }
#endfor
    let start = workgroup_sums(digit_count, digit).before;
    if digit < DIGITS {
#for team in 0..16
        atomicStore(&scratch[${team * TEAM_STRIDE}u + digit], start + before${team});
#endfor
    }
    return vec2u(start, digit_count);
}

// Sorts a tile of `size` keys in workgroup memory, so that each digit's keys leave together. Takes
// and returns the output position of the next key whose digit is this thread's number.
fn scatter_tile(first: u32, size: u32, offset: u32, thread: u32) -> u32 {
    let own = thread / 16u * ${16 * KEYS_PER_THREAD}u + thread % 16u;
#for i in 0..KEYS_PER_THREAD
    // The greatest key fills a partial tile, and stays at its end.
    let key${i} = select(bits_of_key(0xffffffffu), keys[first + min(own + ${16 * i}u, size - 1u)],
                         own + ${16 * i}u < size);
#endfor
    if thread < DIGITS {
#for team in 0..16
        atomicStore(&scratch[${team * TEAM_STRIDE}u + thread], 0u);
#endfor
    }
    workgroupBarrier();

#for i in 0..KEYS_PER_THREAD
    let rank${i} = rank_in_team(key${i}, thread);
#endfor
    workgroupBarrier();
    let digit = scan_tallies(thread);
    if thread < DIGITS {
        digit_shifts[thread] = select(offset - digit.x, 0u, params.runs == 1u);
    }
    workgroupBarrier();

#for i in 0..KEYS_PER_THREAD
    let place${i} = atomicLoad(&scratch[tally_of(key${i}, thread)]) + rank${i};
#endfor
    workgroupBarrier();
#for i in 0..KEYS_PER_THREAD
    atomicStore(&scratch[place${i}], key${i});
#endfor
    workgroupBarrier();
#for i in 0..KEYS_PER_THREAD
    let sorted${i} = atomicLoad(&scratch[${i * THREADS}u + thread]);
    let position${i} = digit_shifts[digit_of(sorted${i})] + ${i * THREADS}u + thread;
    if ${i * THREADS}u + thread < size {
        sorted_keys[position${i}] = sorted${i};
    }
#endfor
    workgroupBarrier();

#if VALUES
#for i in 0..KEYS_PER_THREAD
    let value${i} = values[first + min(own + ${16 * i}u, size - 1u)];
#endfor
#for i in 0..KEYS_PER_THREAD
    atomicStore(&scratch[place${i}], value${i});
#endfor
    workgroupBarrier();
#for i in 0..KEYS_PER_THREAD
    if ${i * THREADS}u + thread < size {
        sorted_values[position${i}] = atomicLoad(&scratch[${i * THREADS}u + thread]);
    }
#endfor
    workgroupBarrier();
#endif
    return offset + digit.y;
}

@compute @workgroup_size(THREADS)
fn scatter(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u,
           @builtin(local_invocation_index) thread: u32) {
    let run = flat_workgroup(id, counts);
    if run >= params.runs {
        return;
    }
    var offset = run_offsets[thread % DIGITS * params.runs + run];
    let end = min(live_elements(params.window), (run + 1u) * params.run_size);
    for (var first = run * params.run_size; first < end; first += TILE) {
        offset = scatter_tile(first, min(TILE, end - first), offset, thread);
    }
}
