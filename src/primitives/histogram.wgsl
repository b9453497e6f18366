// Each workgroup counts a run of values, in workgroup memory if LOCAL_BINS can hold the bins.
// Other defines: TYPE and BYTES of a value, EDGES (0 if integer i goes to bin i) and ROWS.

#import "primitives/elements.wgsl"
#import "primitives/keys.wgsl"

struct HistogramParams {
    block: vec4u,
    run_size: u32,
    bins: u32,
    greatest_key: u32,
    origin: f32,
    scale: f32,
    unused: u32,
    padding: vec2u,
}

@group(0) @binding(1) var<storage, read> values: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> totals: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read> edges: array<u32>;
@group(0) @binding(4) var<uniform> params: HistogramParams;

#if LOCAL_BINS
var<workgroup> local_counts: array<atomic<u32>, ${LOCAL_BINS}>;
#endif

// A value's bin, or a number past the last.
fn bin_of(bits: u32) -> u32 {
#if EDGES
    let key = ordered_key(bits);
    if key < edges[0] || key > params.greatest_key {
        return params.bins;
    }
    let last = params.bins - 1u;
    let guess = min(u32((f32(bitcast<${TYPE}>(bits)) - params.origin) * params.scale), last);
    if edges[guess] <= key && (guess == last || key < edges[guess + 1u]) {
        return guess;
    }
    var bin = 0u;
    for (var stride = 0x80000000u >> countLeadingZeros(params.bins); stride != 0u; stride /= 2u) {
        if bin + stride <= last && edges[bin + stride] <= key {
            bin += stride;
        }
    }
    return bin;
#else
    return bits;
#endif
}

#define PER_WORD 4 / BYTES
const PER_LOAD = ${4 * PER_WORD}u;

// Counts the values of one vec4, of which the first has this index.
fn count_values(words: vec4u, index: u32, end: u32) {
#for i in 0..4 * PER_WORD
    let bin${i} =
        bin_of(extractBits(words[${i / PER_WORD}], ${i % PER_WORD * BYTES * 8}u, ${BYTES * 8}u));
    if index + ${i}u < end && bin${i} < params.bins {
#if LOCAL_BINS
        atomicAdd(&local_counts[bin${i}], 1u);
#else
        atomicAdd(&totals[bin${i}], 1u);
#endif
    }
#endfor
}

@compute @workgroup_size(THREADS)
fn histogram(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u,
             @builtin(local_invocation_index) thread: u32) {
    let begin = flat_workgroup(id, counts) * params.run_size;
    let end = min(live_elements(params.block), begin + params.run_size);
    if begin >= end {
        return;
    }
#if LOCAL_BINS
    for (var bin = thread; bin < params.bins; bin += THREADS) {
        atomicStore(&local_counts[bin], 0u);
    }
    workgroupBarrier();
#endif

    let last_load = (end - 1u) / PER_LOAD;
    for (var load = begin / PER_LOAD + thread; load <= last_load; load += ${ROWS * THREADS}u) {
#for row in 0..ROWS
        let words${row} = values[min(load + ${row * THREADS}u, last_load)];
#endfor
#for row in 0..ROWS
        count_values(words${row}, (load + ${row * THREADS}u) * PER_LOAD, end);
#endfor
    }

#if LOCAL_BINS
    workgroupBarrier();
    for (var bin = thread; bin < params.bins; bin += THREADS) {
        let local_count = atomicLoad(&local_counts[bin]);
        if local_count != 0u {
            atomicAdd(&totals[bin], local_count);
        }
    }
#endif
}
