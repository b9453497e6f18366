// Adds a run of neighbouring tiles to some rows of a frame. A thread has one word of the frame.
//
// Defines: SAMPLE_BYTES and CHANNELS of the frame; PLANAR, for NCHW; HALF, for f16; GAUSSIAN.
#import "gpu/dispatch.wgsl"

struct StitchParams {
    gain: vec4f,
    bias: vec4f,
    tile_size: vec2u,
    stride: vec2u,
    grid_size: vec2u,
    ramp: vec2f,
    overlap: u32,
    grid_row: u32,
    first_column: u32,
    end_column: u32,
    first_tile_row: u32,
    row_count: u32,
    first_sample: u32,
    end_sample: u32,
    row_samples: u32,
    row_threads: u32,
    tensor_skip: u32,
    frame_skip: u32,
    means_skip: u32,
    swap_red_blue: u32,
    unused: vec2u,
}

@group(0) @binding(0) var<uniform> params: StitchParams;
@group(0) @binding(1) var<storage, read> tensor: array<u32>;
// Atomic, because the end of one row and the start of the next may share a word.
@group(0) @binding(2) var<storage, read_write> frame: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> not_finite: atomic<u32>;
#if GAUSSIAN
@group(0) @binding(4) var<storage, read_write> means: array<f32>;
#endif

const THREADS = ${THREADS}u;
const CHANNELS = ${CHANNELS}u;
const WORD_SAMPLES = ${4 / SAMPLE_BYTES}u;

// `x` counts from the left edge of the grid's first tile, `y` from the top of this row of tiles.
fn load_value(column: u32, x: u32, y: u32, channel: u32) -> f32 {
    let plane = params.tile_size.x * params.tile_size.y;
    let pixel = y * params.tile_size.x + x - column * params.stride.x;
    let tile_start = params.tensor_skip + (column - params.first_column) * plane * CHANNELS;
#if PLANAR
    let element = tile_start + channel * plane + pixel;
#else
    let element = tile_start + pixel * CHANNELS + channel;
#endif
#if HALF
    return unpack2x16float(tensor[element >> 1u] >> ((element & 1u) * 16u)).x;
#else
    return bitcast<f32>(tensor[element]);
#endif
}

// A value, and whether all the tiles that hold its pixel have had their say.
struct Blended {
    value: f32,
    complete: bool,
}

#if GAUSSIAN
fn weight(offset: u32, axis: u32) -> f32 {
    let from_edge = f32(min(offset, params.tile_size[axis] - 1u - offset)) + 0.5;
    let fall = max(1.0 - from_edge / params.ramp[axis], 0.0);
    return exp(-${EDGE_FALLOFF}.0 * fall * fall);
}

fn blend(x: u32, y: u32, channel: u32, mean_index: u32) -> Blended {
    let first = (max(x + params.stride.x, params.tile_size.x) - params.tile_size.x) / params.stride.x;
    let end = min(x / params.stride.x + 1u, params.grid_size.x);
    var across = 0.0;
    for (var column = first; column < end; column++) {
        across += weight(x - column * params.stride.x, 0u);
    }
    var above = 0.0;
    let rows_above = min(params.grid_row, (params.tile_size.y - 1u - y) / params.stride.y);
    for (var i = 1u; i <= rows_above; i++) {
        above += weight(y + i * params.stride.y, 1u);
    }

    var mean = means[mean_index];
    var so_far = across * above / weight(y, 1u);
    for (var column = first; column < min(end, params.end_column); column++) {
        let own = weight(x - column * params.stride.x, 0u);
        so_far += own;
        if column >= params.first_column {
            let value = load_value(column, x, y, channel);
            let is_first = rows_above == 0u && column == first;
            mean = select(mean + (value - mean) * (own / so_far), value, is_first);
        }
    }
    means[mean_index] = mean;
    let is_lowest = y < params.stride.y || params.grid_row + 1u == params.grid_size.y;
    return Blended(mean, is_lowest && end <= params.end_column);
}
#else
fn blend(x: u32, y: u32, channel: u32, mean_index: u32) -> Blended {
    return Blended(load_value((x - params.overlap) / params.stride.x, x, y, channel), true);
}
#endif

fn to_sample(value: f32, channel: u32) -> u32 {
    // By its bits, since a shader compiler may assume that a float is finite.
    let magnitude = bitcast<u32>(value) & 0x7fffffffu;
    let is_nan = magnitude > 0x7f800000u;
    if magnitude >= 0x7f800000u {
        atomicStore(&not_finite, 1u);
    }
    let level = value * params.gain[channel] + params.bias[channel];
#if SAMPLE_BYTES == 4
    return bitcast<u32>(level);
#else
    return select(u32(round(clamp(level, 0.0, ${(1 << 8 * SAMPLE_BYTES) - 1}.0))), 0u, is_nan);
#endif
}

@compute @workgroup_size(THREADS)
fn stitch(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
          @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(group, groups) * THREADS + thread;
    let row = index / params.row_threads;
    if row >= params.row_count {
        return;
    }
    let row_start = params.frame_skip + row * params.row_samples;
    let word = (row_start + params.first_sample) / WORD_SAMPLES + index % params.row_threads;
    var bits = 0u;
    var written = 0u;
    for (var i = 0u; i < WORD_SAMPLES; i++) {
        // Before the row's start this wraps round, and so fails the second test.
        let sample = word * WORD_SAMPLES + i - row_start;
        if sample < params.first_sample || sample >= params.end_sample {
            continue;
        }
        var channel = sample % CHANNELS;
        channel = select(channel, 2u - channel, params.swap_red_blue != 0u && channel < 3u);
        let blended = blend(sample / CHANNELS + params.overlap, params.first_tile_row + row, channel,
                            params.means_skip + row * params.row_samples + sample);
        if blended.complete {
            let shift = i * ${8 * SAMPLE_BYTES}u;
            bits |= to_sample(blended.value, channel) << shift;
            written |= (0xffffffffu >> ${32 - 8 * SAMPLE_BYTES}u) << shift;
        }
    }
    if written == 0xffffffffu {
        atomicStore(&frame[word], bits);
    } else if written != 0u {
        atomicAnd(&frame[word], ~written);
        atomicOr(&frame[word], bits);
    }
}
