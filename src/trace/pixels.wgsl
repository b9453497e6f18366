// The twin of pixels_cpu.cpp. Defines: those of gpu::with_samples(), and THREADS.
#import "gpu/dispatch.wgsl"
#import "gpu/samples.wgsl"

struct TracePixelsParams {
    width: u32,
    source_rows: u32,
    first_row: u32,
    end_row: u32,
    most_step: u32,
    most_bend: u32,
}

@group(0) @binding(0) var<storage, read> samples: array<u32>;
@group(0) @binding(1) var<storage, read_write> results: array<u32>;
@group(0) @binding(2) var<uniform> params: TracePixelsParams;

fn to_levels(values: vec4u) -> vec4u {
#if SAMPLE_BYTES == 1
    return values;
#elif SAMPLE_BYTES == 2
    return (values + 128u) / 257u;
#else
    // As bits, negative numbers and NaN are above infinity. Scaling by a power of two is exact.
    let unit = select(min(values, vec4u(0x3f800000u)), vec4u(0u), values > vec4u(0x7f800000u));
    return (vec4u(bitcast<vec4f>(unit) * 65536.0) * 255u + 32768u) >> vec4u(16u);
#endif
}

@compute @workgroup_size(${THREADS})
fn to_rgba8(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let pixel = flat_workgroup(group, groups) * ${THREADS}u + thread;
    if pixel >= params.width * (params.end_row - params.first_row) {
        return;
    }
    let levels = to_levels(load_pixel(pixel));
#if COLORS == 1
    let color = levels.xxx;
#else
    let color = levels.xyz;
#endif
#if HAS_ALPHA
    let rgba = vec4u(color, levels[${COLORS}]);
#else
    let rgba = vec4u(color, 255u);
#endif
    let word = rgba.r | (rgba.g << 8u) | (rgba.b << 16u) | (rgba.a << 24u);
    results[pixel] = select(word, 0u, rgba.a == 0u);
}

fn premultiplied(at: vec2i) -> vec4i {
    let inside = vec2u(clamp(at, vec2i(0), vec2i(vec2u(params.width, params.source_rows)) - 1));
    let rgba = load_pixel(inside.y * params.width + inside.x);
    return vec4i(vec4u((rgba.rgb * (rgba.a + 1u)) >> vec3u(8u), rgba.a));
}

fn calm_along(at: vec2i, way: vec2i, centre: vec4i) -> bool {
    let before = premultiplied(at - way);
    let after = premultiplied(at + way);
    let step = max(abs(before - centre), abs(after - centre));
    let bend = abs(((before + after + 1) >> vec4u(1u)) - centre);
    return all(step <= vec4i(i32(params.most_step))) && all(bend <= vec4i(i32(params.most_bend)));
}

@compute @workgroup_size(${THREADS})
fn calm_mask(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let pixel = flat_workgroup(group, groups) * ${THREADS}u + thread;
    if pixel >= params.width * (params.end_row - params.first_row) {
        return;
    }
    let at = vec2i(vec2u(pixel % params.width, params.first_row + pixel / params.width));
    let centre = premultiplied(at);
    results[pixel] = u32(calm_along(at, vec2i(1, 0), centre) && calm_along(at, vec2i(0, 1), centre)
        && calm_along(at, vec2i(1, 1), centre) && calm_along(at, vec2i(-1, 1), centre));
}
