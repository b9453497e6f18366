// One axis of a separable filter: the twin of separable_cpu.cpp. The words are `lines` times
// `length` times `inner`, and the filter runs along `length`.
#import "gpu/dispatch.wgsl"
#if KEYS && ON_SAMPLES
#import "filters/coding.wgsl"
#endif

struct SeparableParams {
    lines: u32,
    length: u32,
    inner: u32,
    reach: u32,
}

@group(0) @binding(0) var<uniform> params: SeparableParams;
@group(0) @binding(1) var<storage, read> source: array<u32>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;
#if KEYS
// For each stretch, the greatest in the whole stretches that all its windows hold.
@group(0) @binding(3) var<storage, read> cores: array<u32>;
#else
@group(0) @binding(3) var<storage, read> weights: array<u32>;
#endif

const THREADS = ${THREADS}u;
const RUN = ${RUN}u;

// A thread's stretch of one line.
struct Stretch {
    base: u32,   // The line's first word.
    start: u32,
    count: u32,  // 0 for a thread that has none.
}

fn stretch_of(thread: u32) -> Stretch {
    let stretches = (params.length + RUN - 1u) / RUN;
    let rest = thread / params.inner;
    let line = rest / stretches;
    let start = (rest % stretches) * RUN;
    let base = min(line, params.lines - 1u) * params.length * params.inner + thread % params.inner;
    return Stretch(base, start, select(0u, min(RUN, params.length - start), line < params.lines));
}

fn from_store(stored: u32) -> u32 {
#if KEYS && ON_SAMPLES
    return word_of_sample(stored);
#else
    return stored;
#endif
}

fn load(base: u32, position: i32) -> u32 {
    return from_store(source[base + u32(clamp(position, 0, i32(params.length) - 1)) * params.inner]);
}

fn to_store(word: u32) -> u32 {
#if KEYS && ON_SAMPLES
    return sample_of_word(word);
#else
    return word;
#endif
}

fn weight_of(tap: u32) -> u32 {
#if KEYS
    return 0u;
#else
    return weights[tap];
#endif
}

fn accumulate(total: u32, word: u32, weight: u32) -> u32 {
#if KEYS
    return max(total, word);
#elif CODING == real
    return bitcast<u32>(bitcast<f32>(total) + bitcast<f32>(word) * bitcast<f32>(weight));
#else
    // The high half of a 64-bit product.
    let a = vec2u(word & 0xffffu, word >> 16u);
    let b = vec2u(weight & 0xffffu, weight >> 16u);
    let middle = a.y * b.x + ((a.x * b.x) >> 16u);
    return total + a.y * b.y + (middle >> 16u) + ((a.x * b.y + (middle & 0xffffu)) >> 16u);
#endif
}

#if ALONG_ROWS
// A thread's results lie side by side, so they pass through here to be stored side by side.
var<workgroup> staged: array<u32, ${THREADS * (RUN + 1)}>;
var<workgroup> stretches: array<vec2u, THREADS>;
#endif

fn store(own: Stretch, thread: u32, totals: array<u32, RUN>) {
    let target_word = own.base + own.start * params.inner;
#if ALONG_ROWS
    stretches[thread] = vec2u(target_word, own.count);
#for k in 0..RUN
    staged[thread * (RUN + 1u) + ${k}u] = to_store(totals[${k}]);
#endfor
    workgroupBarrier();
#for turn in 0..RUN
    {
        let owner = ${turn * THREADS / RUN}u + thread / RUN;
        let k = thread % RUN;
        if k < stretches[owner].y {
            result[stretches[owner].x + k * params.inner] = staged[owner * (RUN + 1u) + k];
        }
    }
#endfor
#else
#for k in 0..RUN
    if ${k}u < own.count {
        result[target_word + ${k}u * params.inner] = to_store(totals[${k}]);
    }
#endfor
#endif
}

// A thread makes RUN results from one sliding set of words, and so loads each word once.
@compute @workgroup_size(THREADS)
fn slide(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
         @builtin(local_invocation_index) thread: u32) {
    let own = stretch_of(flat_workgroup(id, groups) * THREADS + thread);
    let first = i32(own.start) - i32(params.reach);
    let last_tap = 2u * params.reach;
#for k in 0..RUN
    var word${k} = load(own.base, first + ${k});
    var total${k} = accumulate(0u, word${k}, weight_of(0u));
#endfor
    for (var done = 0u; done < last_tap; done += RUN) {
#for k in RUN..2 * RUN
        let word${k} = load(own.base, first + i32(done) + ${k});
#endfor
#for tap in 1..RUN + 1
        if done + ${tap}u <= last_tap {
            let weight = weight_of(done + ${tap}u);
#for k in 0..RUN
            total${k} = accumulate(total${k}, word${k + tap}, weight);
#endfor
        }
#endfor
#for k in 0..RUN
        word${k} = word${k + RUN};
#endfor
    }

    store(own, thread, array(
#for k in 0..RUN
        total${k},
#endfor
    ));
}

#if KEYS
// The greatest in windows of any size, in the same few steps a word. All windows of a stretch hold
// some whole stretches, and the greatest grows outwards from those, as in van Herk (1992) and Gil
// and Werman (1993). Here the stretches stay short, so that a wide window has as many threads.

@compute @workgroup_size(THREADS)
fn condense(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
            @builtin(local_invocation_index) thread: u32) {
    let number = flat_workgroup(id, groups) * THREADS + thread;
    let own = stretch_of(number);
    var greatest = 0u;
#for k in 0..RUN
    greatest = max(greatest, load(own.base, i32(own.start) + ${k}));
#endfor
    if own.count != 0u {
        result[number] = to_store(greatest);
    }
}

@compute @workgroup_size(THREADS)
fn add_fringes(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
               @builtin(local_invocation_index) thread: u32) {
    let number = flat_workgroup(id, groups) * THREADS + thread;
    let own = stretch_of(number);
    // Every window holds the words from `first` to `last`, of which fewer than RUN at each end lie
    // outside the whole stretches.
    let first = i32(own.start + RUN - 1u) - i32(params.reach);
    let last = i32(own.start + params.reach);
    var common_part = from_store(cores[select(0u, number, own.count != 0u)]);
#for k in 0..RUN - 1
    common_part = max(common_part, max(load(own.base, first + ${k}), load(own.base, last - ${k})));
#endfor
    let before0 = common_part;
    let after0 = 0u;
#for k in 1..RUN
    let before${k} = max(before${k - 1}, load(own.base, first - ${k}));
    let after${k} = max(after${k - 1}, load(own.base, last + ${k}));
#endfor
    store(own, thread, array(
#for k in 0..RUN
        max(before${RUN - 1 - k}, after${k}),
#endfor
    ));
}
#endif
