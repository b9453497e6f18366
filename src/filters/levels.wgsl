// Samples to 8-bit levels, or whether they are such levels already. The definitions are in doubles,
// so the host finds the samples at which they change, and a thread searches among those.
#import "gpu/dispatch.wgsl"
#import "gpu/samples.wgsl"
#import "primitives/keys.wgsl"

struct LevelsParams {
    pixels: u32,
}

@group(0) @binding(0) var<storage, read> samples: array<u32>;
// Two tables, with an ascending key for each level.
@group(0) @binding(1) var<storage, read> bounds: array<u32>;
@group(0) @binding(4) var<uniform> params: LevelsParams;

const NAN_KEY = 0xffffffffu;

// The last level whose bound the key reaches, or 0.
fn level_in(table: u32, key: u32) -> u32 {
    var level = 0u;
#for bit in 0..8
    level += select(0u, ${128 >> bit}u, bounds[table + level + ${128 >> bit}u] <= key);
#endfor
    return select(level, 0u, key == NAN_KEY);
}

#if QUANTISES

// The tables hold where each level starts: of colour, and of alpha.
const COLOR_STARTS = 0u;
const ALPHA_STARTS = ${LEVELS}u;

@group(0) @binding(2) var<storage, read_write> levels: array<u32>;

fn level_of(index: u32) -> u32 {
    let key = ordered_key(load_sample(index));
#if HAS_ALPHA
    if index % ${CHANNELS}u == ${COLORS}u {
        // What can be seen at all must not become masked.
        return max(level_in(ALPHA_STARTS, key), u32(key != ordered_key(0u)));
    }
#endif
    return level_in(COLOR_STARTS, key);
}

// A thread makes one word of levels.
fn run_thread(word: u32) {
    let count = params.pixels * ${CHANNELS}u;
    if word * 4u < count {
        var bytes = 0u;
#for part in 0..4
        bytes |= level_of(min(word * 4u + ${part}u, count - 1u)) << ${8 * part}u;
#endfor
        levels[word] = bytes;
    }
}

#else

// The tables hold where the samples that are exactly each level start, and where they end.
const STARTS = 0u;
const ENDS = ${LEVELS}u;

@group(0) @binding(2) var<storage, read_write> misfits: atomic<u32>;
#if MASKED
@group(0) @binding(3) var<storage, read> mask: array<u32>;
#endif

fn is_on_a_level(key: u32) -> bool {
    let level = level_in(STARTS, key);
    return key >= bounds[STARTS + level] && key < bounds[ENDS + level];
}

fn is_hidden(pixel: u32) -> bool {
    var hidden = false;
#if MASKED
    hidden = ((mask[pixel / 4u] >> (pixel % 4u * 8u)) & 0xffu) == 0u;
#endif
#if HAS_ALPHA
    let alpha = load_sample(pixel * ${CHANNELS}u + ${COLORS}u);
    hidden = hidden || ordered_key(alpha) == ordered_key(0u);
#endif
    return hidden;
}

// A thread looks at one pixel.
fn run_thread(pixel: u32) {
    if pixel >= params.pixels {
        return;
    }
    var fits = true;
#for color in 0..COLORS
    fits = fits && is_on_a_level(ordered_key(load_sample(pixel * ${CHANNELS}u + ${color}u)));
#endfor
    // The load spares most threads a store to the one word.
    if !fits && !is_hidden(pixel) && atomicLoad(&misfits) == 0u {
        atomicStore(&misfits, 1u);
    }
}

#endif

@compute @workgroup_size(${GROUP_THREADS})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    run_thread(flat_workgroup(group, groups) * ${GROUP_THREADS}u + thread);
}
