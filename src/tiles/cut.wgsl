// Cuts tiles from a block of a frame's rows. A dispatch writes only what comes from its block.
//
// Defines: those of the frame's samples; TENSOR_CHANNELS and TENSOR_COLORS; PLANAR, for NCHW; HALF,
// for f16; LISTED, if origins come from an array; QUADS, to choose the form of the entry point.
#import "gpu/dispatch.wgsl"
#import "gpu/samples.wgsl"

struct CutParams {
    gain: vec4f,
    gain_rest: vec4f,
    bias: vec4f,
    frame_size: vec2i,
    tile_size: vec2u,
    lattice_origin: vec2i,
    lattice_stride: vec2i,
    lattice_columns: u32,
    first_tile: u32,
    first_element: u32,
    element_count: u32,
    block_top: i32,
    block_bottom: i32,
    frame_skip: u32,
    tensor_skip: u32,
    padding: u32,
    pad_value: f32,
    swap_red_blue: u32,
    unused: u32,
}

@group(0) @binding(0) var<uniform> params: CutParams;
@group(0) @binding(1) var<storage, read> samples: array<u32>;
#if QUADS && HALF
@group(0) @binding(2) var<storage, read_write> tensor: array<vec2u>;
#elif QUADS
@group(0) @binding(2) var<storage, read_write> tensor: array<vec4f>;
#else
@group(0) @binding(2) var<storage, read_write> tensor: array<u32>;
#endif
#if LISTED
@group(0) @binding(3) var<storage, read> origins: array<vec2i>;
#endif

const THREADS = ${THREADS}u;
const TENSOR_CHANNELS = ${TENSOR_CHANNELS}u;
const REFLECT = ${REFLECT}u;
const WRAP = ${WRAP}u;
const CONSTANT = ${CONSTANT}u;

fn tile_origin(tile: u32) -> vec2i {
    let index = params.first_tile + tile;
#if LISTED
    return origins[index];
#else
    let point = vec2u(index % params.lattice_columns, index / params.lattice_columns);
    return params.lattice_origin + vec2i(point) * params.lattice_stride;
#endif
}

fn is_inside(position: i32, size: i32) -> bool {
    return u32(position) < u32(size);
}

// The row or column of the frame that stands at a position, which may be outside it.
fn source_of(position: i32, size: i32) -> i32 {
    if is_inside(position, size) {
        return position;
    }
    // Remainders are unsigned, because drivers disagree about those of negative numbers.
    if params.padding == WRAP {
        let phase = i32(u32(select(position, -1 - position, position < 0)) % u32(size));
        return select(phase, size - 1 - phase, position < 0);
    }
    if params.padding == REFLECT {
        let period = max(2 * size - 2, 1);
        let phase = i32(u32(abs(position)) % u32(period));
        return min(phase, period - phase);
    }
    return clamp(position, 0, size - 1);
}

fn is_in_block(source_row: i32) -> bool {
    return source_row >= params.block_top && source_row < params.block_bottom;
}

fn tensor_pixel(position: vec2i, source_row: i32) -> vec4f {
    let size = params.frame_size;
    let pixel = (source_row - params.block_top) * size.x + source_of(position.x, size.x);
    var channels = load_pixel(params.frame_skip + u32(pixel));
#if COLORS == 3
    channels = select(channels, channels.zyxw, params.swap_red_blue != 0u);
#elif TENSOR_COLORS == 3
    channels = channels.xxxx;
#endif
#if SAMPLE_BYTES == 4
    let value = fma(bitcast<vec4f>(channels), params.gain, params.bias);
#else
    let value = fma(vec4f(channels), params.gain, fma(vec4f(channels), params.gain_rest, params.bias));
#endif
    let outside = !is_inside(position.x, size.x) || !is_inside(position.y, size.y);
    return select(value, vec4f(params.pad_value), outside && params.padding == CONSTANT);
}

#if QUADS
fn store_quad(index: u32, values: vec4f) {
#if HALF
    tensor[params.tensor_skip / 4u + index] = vec2u(pack2x16float(values.xy), pack2x16float(values.zw));
#else
    tensor[params.tensor_skip / 4u + index] = values;
#endif
}

// For whole tiles whose width is a multiple of four: a thread turns four pixels into whole vectors.
@compute @workgroup_size(THREADS)
fn cut(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
       @builtin(local_invocation_index) thread: u32) {
    let quad = flat_workgroup(group, groups) * THREADS + thread;
    if quad >= params.element_count / (4u * TENSOR_CHANNELS) {
        return;
    }
    let row_quads = params.tile_size.x / 4u;
    let plane_quads = row_quads * params.tile_size.y;
    let tile = quad / plane_quads;
    let in_plane = quad - tile * plane_quads;
    let y = in_plane / row_quads;
    let position = tile_origin(tile) + vec2i(vec2u((in_plane - y * row_quads) * 4u, y));
    let source_row = source_of(position.y, params.frame_size.y);
    if !is_in_block(source_row) {
        return;
    }
#for i in 0..4
    let pixel${i} = tensor_pixel(position + vec2i(${i}, 0), source_row);
#endfor
#for c in 0..TENSOR_CHANNELS
#if PLANAR
    store_quad((tile * TENSOR_CHANNELS + ${c}u) * plane_quads + in_plane,
               vec4f(pixel0[${c}], pixel1[${c}], pixel2[${c}], pixel3[${c}]));
#else
    store_quad(quad * TENSOR_CHANNELS + ${c}u, vec4f(
#for i in 4 * c..4 * c + 4
        pixel${i / TENSOR_CHANNELS}[${i % TENSOR_CHANNELS}],
#endfor
    ));
#endif
#endfor
}

#else
// An element of this dispatch's part of the tensor, or `old` if another block holds its pixel.
fn tensor_element(index: u32, old: f32) -> f32 {
    let plane = params.tile_size.x * params.tile_size.y;
    let element = params.first_element + index;
    let in_tile = element % (plane * TENSOR_CHANNELS);
#if PLANAR
    let pixel = in_tile % plane;
    let channel = in_tile / plane;
#else
    let pixel = in_tile / TENSOR_CHANNELS;
    let channel = in_tile % TENSOR_CHANNELS;
#endif
    let position = tile_origin(element / (plane * TENSOR_CHANNELS))
        + vec2i(vec2u(pixel % params.tile_size.x, pixel / params.tile_size.x));
    let source_row = source_of(position.y, params.frame_size.y);
    if !is_in_block(source_row) {
        return old;
    }
    return tensor_pixel(position, source_row)[channel];
}

// For any other tiles: a thread makes one word of the tensor.
@compute @workgroup_size(THREADS)
fn cut(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
       @builtin(local_invocation_index) thread: u32) {
    let index = (flat_workgroup(group, groups) * THREADS + thread) * ${1 + HALF}u;
    if index >= params.element_count {
        return;
    }
    let word = (params.tensor_skip + index) / ${1 + HALF}u;
#if HALF
    let old = unpack2x16float(tensor[word]);
    let second = min(index + 1u, params.element_count - 1u);
    tensor[word] = pack2x16float(vec2f(tensor_element(index, old.x), tensor_element(second, old.y)));
#else
    tensor[word] = bitcast<u32>(tensor_element(index, bitcast<f32>(tensor[word])));
#endif
}
#endif
