// What the window filters share. A workgroup makes a tile of a block of rows, and each of its threads
// a run of four pixels, which is a whole number of words in every format.
#import "gpu/dispatch.wgsl"
#import "gpu/samples.wgsl"
#import "primitives/flags.wgsl"

#define RUN_WORDS CHANNELS * SAMPLE_BYTES

struct WindowParams {
    width: i32,
    source_rows: i32,
    first_row: i32,
    end_row: i32,
    space: array<vec4u, 2>,
    gain: u32,
    shift: u32,
    zero_term: u32,
    real_gain: f32,
    real_space: f32,
    padding0: u32,
    padding1: u32,
    padding2: u32,
}

@group(0) @binding(0) var<storage, read> samples: array<u32>;
// Atomic because runs share a word wherever a row does not start on one.
@group(0) @binding(1) var<storage, read_write> filtered: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> params: WindowParams;
#if MASKED
@group(0) @binding(3) var<storage, read> mask: array<u32>;
#endif

fn tile_origin(group: vec3u, groups: vec3u) -> vec2i {
    let tile = flat_workgroup(group, groups);
    let across = u32(params.width + ${TILE_WIDTH - 1}) / ${TILE_WIDTH}u;
    return vec2i(vec2u(tile % across, tile / across)) * vec2i(${TILE_WIDTH}, ${TILE_HEIGHT}) +
           vec2i(0, params.first_row);
}

fn is_output(at: vec2i) -> bool {
    return at.x < params.width && at.y < params.end_row;
}

fn is_inside(at: vec2i) -> bool {
    return all(vec2u(at) < vec2u(vec2i(params.width, params.source_rows)));
}

// Outside the source this is some other pixel's index.
fn pixel_index(at: vec2i) -> u32 {
    return select(0u, u32(at.y * params.width + at.x), is_inside(at));
}

fn is_shown(at: vec2i) -> bool {
    return is_inside(at) & is_in_mask(pixel_index(at));
}

fn is_transparent(pixel: vec4u) -> bool {
#if !HAS_ALPHA
    return false;
#elif SAMPLE_BYTES == 4
    return bitcast<i32>(pixel[${COLORS}]) <= 0;
#else
    return pixel[${COLORS}] == 0u;
#endif
}

// Writes those of bytes [begin, end), counted from the word's start, that lie in the word.
fn store_word(index: u32, value: u32, begin: i32, end: i32) {
    if begin <= 0 && end >= 4 {
        atomicStore(&filtered[index], value);
    } else if end > 0 {
        let mask = (0xffffffffu << u32(8 * max(begin, 0))) & (0xffffffffu >> u32(32 - 8 * min(end, 4)));
        atomicAnd(&filtered[index], ~mask);
        atomicOr(&filtered[index], value & mask);
    }
}

// Masked pixels stay as they are.
fn store_run(at: vec2i, run: array<vec4u, 4>) {
    var pixels = run;
#if MASKED
#for x in 0..4
    pixels[${x}] = select(load_pixel(pixel_index(at + vec2i(${x}, 0))), run[${x}], is_shown(at + vec2i(${x}, 0)));
#endfor
#endif
    var words: array<u32, ${RUN_WORDS + 1}>;
#for sample in 0..4 * CHANNELS
#define BYTE sample * SAMPLE_BYTES
    words[${BYTE / 4}] |= pixels[${sample / CHANNELS}][${sample % CHANNELS}] << ${BYTE % 4 * 8}u;
#endfor
    let first_byte = u32((at.y - params.first_row) * params.width + at.x) * ${RUN_WORDS}u;
    let lead = i32(first_byte & 3u);
    let end = lead + min(4, params.width - at.x) * ${RUN_WORDS};
    let shift = u32(lead * 8);
    var carry = 0u;
#for word in 0..RUN_WORDS + 1
    store_word(first_byte / 4u + ${word}u, (words[${word}] << shift) | carry, lead - ${4 * word},
               end - ${4 * word});
    carry = (words[${word}] >> 1u) >> (31u - shift);
#endfor
}
