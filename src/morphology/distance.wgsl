// The twin of distance_cpu.cpp. Rows come first here, where a bit for each pixel makes them cheap, so
// that along the other axes neighbouring threads read neighbouring words.
#import "gpu/dispatch.wgsl"
#define MASKED 1
#import "primitives/flags.wgsl"

alias Square = ${SQUARE};

struct DistanceParams {
    lines: u32,
    length: u32,
    inner: u32,
    weight: u32,
    unit: f32,
    is_last: u32,
    far: u32,
    padding: u32,
}

@group(0) @binding(0) var<uniform> params: DistanceParams;
@group(0) @binding(1) var<storage, read> mask: array<u32>;
// For each 32 pixels of a row: a bit for each clear one, and the nearest clear ones to either side.
@group(0) @binding(2) var<storage, read_write> clear_bits: array<u32>;
@group(0) @binding(3) var<storage, read_write> clear_beside: array<vec2i>;
@group(0) @binding(4) var<storage, read> squares: array<Square>;
@group(0) @binding(5) var<storage, read_write> result: array<u32>;
// Set for each line on which search_near() gave up.
@group(0) @binding(6) var<storage, read_write> unsettled: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read_write> starts: array<i32>;

const THREADS = ${THREADS}u;
const NEAR = ${NEAR};
const NOWHERE = 0x10000000;

fn far() -> Square {
    return bitcast<Square>(params.far);
}

fn square_of(steps: i32) -> Square {
    return bitcast<Square>(params.weight) * Square(steps) * Square(steps);
}

// Rounded to nearest, which WGSL's sqrt() is not.
fn root_of(square: Square) -> f32 {
#if SQUARE == f32
    return sqrt(square);
#else
    let half_bits = (31u - countLeadingZeros(u32(square) | 1u)) / 2u;
    var root = i32(sqrt(f32(square)) * f32(1u << (23u - half_bits)));
    // The two terms wrap, but their difference is small.
    let shift = 23u - half_bits;
    var rest = bitcast<i32>(((u32(square) << shift) << shift) - u32(root) * u32(root));
    for (; rest > root; root++) {
        rest -= 2 * root + 1;
    }
    for (; rest <= -root && root > 0; root--) {
        rest += 2 * root - 1;
    }
    return f32(root) * bitcast<f32>((127u - shift) << 23u);
#endif
}

fn to_store(square: Square) -> u32 {
    if params.is_last == 0u || square == Square() {
        return bitcast<u32>(square);
    }
    return select(bitcast<u32>(root_of(square) * params.unit), 0x7f800000u, square >= far());
}

fn words_in_row() -> u32 {
    return (params.length + 31u) / 32u;
}

@compute @workgroup_size(THREADS)
fn pack_rows(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
             @builtin(local_invocation_index) thread: u32) {
    let word = flat_workgroup(id, groups) * THREADS + thread;
    let row = word / words_in_row();
    let x = word % words_in_row() * 32u;
    if row >= params.lines {
        return;
    }
    var bits = 0u;
    for (var bit = 0u; bit < min(32u, params.length - x); bit++) {
        bits |= u32(!is_in_mask(row * params.length + x + bit)) << bit;
    }
    clear_bits[word] = bits;
}

@compute @workgroup_size(THREADS)
fn link_rows(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
             @builtin(local_invocation_index) thread: u32) {
    let row = flat_workgroup(id, groups) * THREADS + thread;
    if row >= params.lines {
        return;
    }
    let first = row * words_in_row();
    var nearest = -NOWHERE;
    for (var word = 0u; word < words_in_row(); word++) {
        let bits = clear_bits[first + word];
        clear_beside[first + word].x = nearest;
        nearest = select(i32(word * 32u + 31u - countLeadingZeros(bits)), nearest, bits == 0u);
    }
    nearest = NOWHERE;
    for (var after = words_in_row(); after > 0u; after--) {
        let bits = clear_bits[first + after - 1u];
        clear_beside[first + after - 1u].y = nearest;
        nearest = select(i32(after * 32u - 32u + countTrailingZeros(bits)), nearest, bits == 0u);
    }
}

@compute @workgroup_size(THREADS)
fn measure_rows(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                @builtin(local_invocation_index) thread: u32) {
    let pixel = flat_workgroup(id, groups) * THREADS + thread;
    let row = pixel / params.length;
    let x = pixel % params.length;
    if row >= params.lines {
        return;
    }
    let word = row * words_in_row() + x / 32u;
    let left = clear_bits[word] << (31u - x % 32u);
    let right = clear_bits[word] >> (x % 32u);
    let beside = abs(clear_beside[word] - i32(x));
    let steps = min(select(i32(countLeadingZeros(left)), beside.x, left == 0u),
                    select(i32(countTrailingZeros(right)), beside.y, right == 0u));
    result[pixel] = bitcast<u32>(select(far(), square_of(steps), steps < i32(params.length)));
}

fn word_at(base: u32, position: i32) -> u32 {
    return base + u32(position) * params.inner;
}

// Most pixels are near a clear one, and settle by looking outwards until no better one can follow.
@compute @workgroup_size(THREADS)
fn search_near(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
               @builtin(local_invocation_index) thread: u32) {
    let pixel = flat_workgroup(id, groups) * THREADS + thread;
    if pixel >= params.lines * params.length * params.inner {
        return;
    }
    var best = squares[pixel];
    if best != Square() {
        let position = i32(pixel / params.inner % params.length);
        let base = pixel - u32(position) * params.inner;
        let last = i32(params.length) - 1;
        var steps = 1;
        for (; steps <= min(NEAR, last) && square_of(steps) < best; steps++) {
            best = min(best, square_of(steps) + min(squares[word_at(base, max(position - steps, 0))],
                                                    squares[word_at(base, min(position + steps, last))]));
        }
        if steps <= last && square_of(steps) < best {
            let line = pixel / params.inner / params.length;
            atomicStore(&unsettled[line * params.inner + pixel % params.inner], 1u);
        }
    }
    result[pixel] = to_store(best);
}

fn seen_from(base: u32, site: i32, position: i32) -> Square {
    return squares[word_at(base, site)] + square_of(position - site);
}

// The first position at which `later` is nearer than `earlier`, or at most `end`.
fn takeover(base: u32, earlier: i32, later: i32, end: i32) -> i32 {
    let rise = squares[word_at(base, later)] - squares[word_at(base, earlier)];
    let slope = bitcast<Square>(params.weight) * Square(later - earlier);
#if SQUARE == f32
    return 1 + i32(clamp(rise / (2.0 * slope) + 0.5 * f32(earlier + later), 0.0, f32(end)));
#else
    return 1 + (rise + slope * (earlier + later)) / (2 * slope);
#endif
}

// The lower envelope of the parabolas of one run of set pixels. The stack of their sites lies in the
// run's results: no more of them start before a position than there are pixels.
fn settle_run(base: u32, begin: i32, end: i32) {
    var top = begin - 1;
    for (var site = begin; site < end; site++) {
        if squares[word_at(base, site)] >= far() {
            continue;
        }
        var start = begin;
        for (; top >= begin; top--) {
            let earlier = i32(result[word_at(base, top)]);
            let since = starts[word_at(base, top)];
            if seen_from(base, earlier, since) <= seen_from(base, site, since) {
                start = max(takeover(base, earlier, site, end), since + 1);
                break;
            }
        }
        if start < end {
            top++;
            result[word_at(base, top)] = u32(site);
            starts[word_at(base, top)] = start;
        }
    }
    for (var position = end - 1; position >= begin; position--) {
        var best = far();
        if top >= begin {
            best = min(best, seen_from(base, i32(result[word_at(base, top)]), position));
            top -= i32(starts[word_at(base, top)] == position);
        }
        best = select(best, min(best, square_of(position - begin + 1)), begin > 0);
        best = select(best, min(best, square_of(end - position)), end < i32(params.length));
        result[word_at(base, position)] = to_store(best);
    }
}

// A clear pixel hides all that lies behind it, so runs are independent. A thread takes those that
// start in NEAR pixels of an unsettled line. All but the last of them are too short to need it.
@compute @workgroup_size(THREADS)
fn settle_far(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
              @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(id, groups) * THREADS + thread;
    let stretches = (params.length + NEAR - 1u) / NEAR;
    let line = index / params.inner / stretches;
    if line >= params.lines {
        return;
    }
    if atomicLoad(&unsettled[line * params.inner + index % params.inner]) == 0u {
        return;
    }
    let base = line * params.length * params.inner + index % params.inner;
    let first = i32(index / params.inner % stretches) * NEAR;
    let length = i32(params.length);
    var end = min(first + NEAR, length);
    var begin = end;
    while begin >= max(first, 1) && squares[word_at(base, max(begin - 1, 0))] != Square() {
        begin--;
    }
    if begin < first || begin == end {
        return;
    }
    while end < length && squares[word_at(base, min(end, length - 1))] != Square() {
        end++;
    }
    if end - begin > NEAR {
        settle_run(base, begin, end);
    }
}
