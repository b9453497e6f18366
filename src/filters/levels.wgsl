// Samples to 8-bit levels, or whether they are such levels already. The definitions are in doubles,
// so the host finds the samples at which they change, and a thread searches among those.
#import "gpu/dispatch.wgsl"
#import "gpu/samples.wgsl"
#import "primitives/flags.wgsl"
#import "primitives/keys.wgsl"

struct LevelsParams {
    picks: vec4u,
    pixels: u32,
    padding0: u32,
    padding1: u32,
    padding2: u32,
}

@group(0) @binding(0) var<storage, read> samples: array<u32>;
// Tables, with an ascending key for each level.
@group(0) @binding(1) var<storage, read> bounds: array<u32>;
#if MASKED
@group(0) @binding(3) var<storage, read> mask: array<u32>;
#endif
@group(0) @binding(4) var<uniform> params: LevelsParams;

// The last level whose bound the key reaches, or 0.
fn level_in(table: u32, key: u32) -> u32 {
    var level = 0u;
#for bit in 0..8
    level += select(0u, ${128 >> bit}u, bounds[table + level + ${128 >> bit}u] <= key);
#endfor
#if TYPE == f32
    level = select(level, 0u, key == 0xffffffffu);  // NaN.
#endif
    return level;
}

#if QUANTISES

#if PICKS
const OUTPUTS = ${PICKS}u;
#else
const OUTPUTS = ${CHANNELS}u;
#endif

@group(0) @binding(2) var<storage, read_write> levels: array<u32>;

// Each channel's table holds where its levels start, but first the highest that any sample has.
fn level_of(index: u32) -> u32 {
    let pixel = index / OUTPUTS;
#if PICKS
    let channel = params.picks[index % OUTPUTS];
#else
    let channel = index % OUTPUTS;
#endif
    let key = ordered_key(load_sample(pixel * ${CHANNELS}u + channel));
    let table = channel * ${LEVELS}u;
    var level = min(level_in(table, key), bounds[table]);
#if HAS_ALPHA
    // What can be seen at all must not become masked.
    level = max(level, u32(channel == ${COLORS}u && key != ordered_key(0u)));
#endif
    return select(0u, level, is_in_mask(pixel));
}

// A thread makes one word of levels.
fn run_thread(word: u32) {
    let count = params.pixels * OUTPUTS;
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

fn is_on_a_level(key: u32) -> bool {
    let level = level_in(STARTS, key);
    return key >= bounds[STARTS + level] && key < bounds[ENDS + level];
}

fn is_hidden(pixel: u32) -> bool {
    var hidden = !is_in_mask(pixel);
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
