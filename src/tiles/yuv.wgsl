// YUV 4:2:0 to RGB. A thread converts four pixels, which fill whole words.
//
// Defines: SAMPLE_BYTES; PAIRED, if U and V share a plane.
#import "gpu/dispatch.wgsl"

struct YuvParams {
    u_gain: vec4i,
    v_gain: vec4i,
    bias: vec4i,
    luma_gain: i32,
    shift: u32,
    sample_shift: u32,
    width: u32,
    chroma_size: vec2u,
    first_row: u32,
    first_column: u32,
    pixel_count: u32,
    first_chroma_row: u32,
    luma_skip: u32,
    chroma_skip: u32,
    rgb_skip: u32,
    unused: u32,
    unused_pair: vec2u,
}

@group(0) @binding(0) var<uniform> params: YuvParams;
@group(0) @binding(1) var<storage, read> luma: array<u32>;
@group(0) @binding(2) var<storage, read> u_plane: array<u32>;
@group(0) @binding(3) var<storage, read> v_plane: array<u32>;
@group(0) @binding(4) var<storage, read_write> rgb: array<u32>;

const THREADS = ${THREADS}u;
#define WORD_SAMPLES 4 / SAMPLE_BYTES
const WORD_SAMPLES = ${WORD_SAMPLES}u;

fn sample_in(word: u32, index: u32) -> i32 {
    let shift = index % WORD_SAMPLES * ${8 * SAMPLE_BYTES}u + params.sample_shift;
    return i32((word >> shift) & ${(1 << 6 + 2 * SAMPLE_BYTES) - 1}u);
}

fn load_chroma(x: u32, y: u32) -> vec2i {
    let pixel = params.chroma_skip + (y - params.first_chroma_row) * params.chroma_size.x + x;
    let u = pixel * ${1 + PAIRED}u;
    let v = u + ${PAIRED}u;
    return vec2i(sample_in(u_plane[u / WORD_SAMPLES], u), sample_in(v_plane[v / WORD_SAMPLES], v));
}

fn convert_pixel(index: u32) -> vec4u {
    let x = (params.first_column + index) % params.width;
    let y = params.first_row + (params.first_column + index) / params.width;
    let last = params.chroma_size - 1u;
    let left = x / 2u;
    let right = min((x + 1u) / 2u, last.x);
    let near = y / 2u;
    let far = select(max(near, 1u) - 1u, min(near + 1u, last.y), y % 2u == 1u);
    let chroma = 3 * (load_chroma(left, near) + load_chroma(right, near))
        + load_chroma(left, far) + load_chroma(right, far);
    let place = params.luma_skip + index;
    let sum = sample_in(luma[place / WORD_SAMPLES], place) * params.luma_gain + params.bias
        + chroma.x * params.u_gain + chroma.y * params.v_gain;
    return vec4u(clamp(sum >> vec4u(params.shift), vec4i(0), vec4i(${(1 << 8 * SAMPLE_BYTES) - 1})));
}

@compute @workgroup_size(THREADS)
fn convert(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
           @builtin(local_invocation_index) thread: u32) {
    let first = (flat_workgroup(group, groups) * THREADS + thread) * 4u;
    if first >= params.pixel_count {
        return;
    }
#for i in 0..4
    let pixel${i} = convert_pixel(min(first + ${i}u, params.pixel_count - 1u));
#endfor
    let first_word = (params.rgb_skip + first) / 4u * ${3 * SAMPLE_BYTES}u;
    let end_word = ((params.rgb_skip + params.pixel_count) * 3u + WORD_SAMPLES - 1u) / WORD_SAMPLES;
#for word in 0..3 * SAMPLE_BYTES
    if first_word + ${word}u < end_word {
        rgb[first_word + ${word}u] = 0u
#for s in word * WORD_SAMPLES..(word + 1) * WORD_SAMPLES
            | (pixel${s / 3}[${s % 3}] << ${s % WORD_SAMPLES * 8 * SAMPLE_BYTES}u)
#endfor
        ;
    }
#endfor
}
