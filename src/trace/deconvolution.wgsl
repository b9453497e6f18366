// The twin of deconvolution_cpu.cpp. Defines: STAGE and THREADS.
#import "gpu/dispatch.wgsl"

struct DeconvolutionParams {
    width: i32,
    source_rows: i32,
    first_row: i32,
    end_row: i32,
    way_x: i32,
    way_y: i32,
    radius: i32,
    momentum: i32,
    chroma_trust: i32,
    chroma_in_edges: i32,
    smoothing: i32,
    edge: i32,
    taps: array<vec4i, 13>,
}

@group(0) @binding(0) var<uniform> params: DeconvolutionParams;

const WHITE = 255 << 8u;

fn rounded(value: vec4i, bits: u32) -> vec4i {
    return (value + (1 << (bits - 1u))) >> vec4u(bits);
}

fn to_luma_chroma(rgba: vec4i) -> vec4i {
    let luma = (rgba.r * 1225 + rgba.g * 2404 + rgba.b * 467 + 2048) >> 12u;
    return vec4i(luma, rgba.r - luma, rgba.b - luma, rgba.a);
}

// Within black and white.
fn to_rgba(value: vec4i) -> vec4i {
    let green = value.x - ((value.y * 2087 + value.z * 796 + 2048) >> 12u);
    let alpha = clamp(value.w, 0, WHITE);
    return clamp(vec4i(value.x + value.y, green, value.x + value.z, alpha), vec4i(0), vec4i(alpha));
}

fn index_of(at: vec2i) -> i32 {
    let size = vec2i(params.width, params.source_rows);
    let mirrored = select(min(at, 2 * size - 1 - at), -1 - at, at < vec2i(0));
    return mirrored.y * params.width + mirrored.x;
}

#if STAGE == start
@group(0) @binding(1) var<storage, read> pixels: array<u32>;
@group(0) @binding(2) var<storage, read_write> ahead: array<vec4i>;
@group(0) @binding(3) var<storage, read_write> values: array<vec4i>;

fn work(pixel: i32, at: vec2i) {
    let levels = (vec4u(pixels[pixel]) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u);
    let value = to_luma_chroma(vec4i(vec4u(levels.rgb, 255u) * levels.a * 256u / 255u));
    ahead[pixel] = value;
    values[pixel] = value;
}
#elif STAGE == convolve
@group(0) @binding(1) var<storage, read> source: array<vec4i>;
@group(0) @binding(2) var<storage, read_write> filtered: array<vec4i>;

fn work(pixel: i32, at: vec2i) {
    var sum = source[index_of(at)] * params.taps[0];
    for (var i = 1; i <= params.radius; i++) {
        let away = vec2i(params.way_x, params.way_y) * i;
        sum += (source[index_of(at - away)] + source[index_of(at + away)]) * params.taps[i];
    }
    filtered[pixel] = rounded(sum, 13u);
}
#elif STAGE == step
@group(0) @binding(1) var<storage, read> ahead: array<vec4i>;
@group(0) @binding(2) var<storage, read> blurred: array<vec4i>;
@group(0) @binding(3) var<storage, read> goal: array<vec4i>;
@group(0) @binding(4) var<storage, read_write> values: array<vec4i>;
@group(0) @binding(5) var<storage, read_write> next_ahead: array<vec4i>;

// In 1024ths.
fn pull_across(difference: vec4i) -> i32 {
    let sizes = abs(difference);
    let size = sizes.x + sizes.w + (((sizes.y + sizes.z) * params.chroma_in_edges) >> 8u);
    let likeness = (params.edge << 12u) / ((size >> 4u) + params.edge);
    return (((likeness * likeness) >> 9u) * params.smoothing) >> 17u;
}

fn work(pixel: i32, at: vec2i) {
    let here = ahead[index_of(at)];
    var pull = vec4i(0);
    var stiffness = 0;
#for i in 0..4
    {
        let difference = ahead[index_of(at + vec2i(${(i == 1) - (i == 0)}, ${(i == 3) - (i == 2)}))] - here;
        let weight = pull_across(difference);
        stiffness += weight;
        pull += difference * weight;
    }
#endfor
    let rate = (1 << 22u) / (1024 + ((stiffness * 7) >> 2u));
    let trust = vec4i(256, params.chroma_trust, params.chroma_trust, 256);
    let force = rounded((goal[pixel] - blurred[pixel]) * trust, 8u) + rounded(pull, 10u);
    let value = to_luma_chroma(to_rgba(here + rounded(force * rate, 12u)));
    next_ahead[pixel] = value + rounded((value - values[pixel]) * params.momentum, 8u);
    values[pixel] = value;
}
#else
@group(0) @binding(1) var<storage, read> values: array<vec4i>;
@group(0) @binding(2) var<storage, read_write> pixels: array<u32>;

fn work(pixel: i32, at: vec2i) {
    let rgba = vec4u(to_rgba(values[pixel]));
    let alpha = (rgba.a + 128u) >> 8u;
    let levels = (rgba.rgb * 255u + (rgba.a >> 1u)) / max(rgba.a, 1u);
    let word = levels.r | (levels.g << 8u) | (levels.b << 16u) | (alpha << 24u);
    pixels[pixel] = select(word, 0u, alpha == 0u);
}
#endif

@compute @workgroup_size(${THREADS})
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let pixel = flat_workgroup(group, groups) * ${THREADS}u + thread;
    let width = u32(params.width);
    if pixel < width * u32(params.end_row - params.first_row) {
        work(i32(pixel), vec2i(i32(pixel % width), params.first_row + i32(pixel / width)));
    }
}
