// What the bilateral filters share. filters.hpp describes their three arithmetics.
#import "filters/window.wgsl"

// 2^(26.6 - t), for t with 12 fraction bits. It is the same on every device, which exp2 is not.
fn falloff(t: u32) -> u32 {
    let capped = min(t, 31u << 12u);
    let m = ${4095 + FALLOFF_OFFSET}u - (capped & 0xfffu);
    return (m * m + ${FALLOFF_FLOOR * FALLOFF_FLOOR}u) >> (capped >> 12u);
}

fn space_term(distance: u32) -> u32 {
    return params.space[distance >> 2u][distance & 3u];
}

fn colors_of(pixel: vec4u) -> vec3u {
#if COLORS == 1
    return vec3u(pixel.x, 0u, 0u);
#else
    return pixel.xyz;
#endif
}

fn is_left_out(pixel: vec4u) -> bool {
#if SAMPLE_BYTES == 4
    return is_transparent(pixel) || any((colors_of(pixel) & vec3u(0x7f800000u)) == vec3u(0x7f800000u));
#else
    return is_transparent(pixel);
#endif
}

fn with_colors(pixel: vec4u, colors: vec3u) -> vec4u {
#if COLORS == 1
    return select(vec4u(colors.x, pixel.yzw), pixel, is_left_out(pixel));
#else
    return select(vec4u(colors, pixel.w), pixel, is_left_out(pixel));
#endif
}
