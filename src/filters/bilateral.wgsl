// The bilateral filter (Tomasi and Manduchi, 1998). filters.hpp describes its three arithmetics.
#import "filters/window.wgsl"

// 2^(26.6 - t), for t with 12 fraction bits. Between 1 and 2, m² + 2 is 3 * 2^(m - 1) to within
// 0.35%, and it is the same on every device, which exp2 is not.
fn falloff(t: u32) -> u32 {
    let capped = min(t, 31u << 12u);
    let m = (~capped & 0xfffu) | 0x1000u;
    return (m * m + ${ROOT_TWO * ROOT_TWO}u) >> (capped >> 12u);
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

#if ARITHMETIC == narrow

#define RUN_QUADS (4 + 2 * RADIUS + 3) / 4
#define ROW_QUADS TILE_WIDTH / 4 - 1 + RUN_QUADS
#define TILE_QUADS ROW_QUADS * (TILE_HEIGHT + 2 * RADIUS)

// The tile and its halo, four pixels to an entry so that a thread reads them with one wide load.
// The first channel is in the high half of its word, where the left-out level has room.
var<workgroup> tile: array<vec4u, ${TILE_QUADS}>;

fn tile_word(at: vec2i) -> u32 {
    let pixel = load_pixel(pixel_index(at));
    let colors = colors_of(pixel);
    return select((colors.x << 16u) | (colors.y << 8u) | colors.z, ${LEFT_OUT_LEVEL << 16}u,
                  !is_inside(at) || is_left_out(pixel));
}

fn tile_colors(word: u32) -> vec3u {
    return colors_of(vec4u(word >> 16u, (word >> 8u) & 0xffu, word & 0xffu, 0u));
}

@compute @workgroup_size(${TILE_WIDTH / 4}, ${TILE_HEIGHT})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_id) thread: vec3u, @builtin(local_invocation_index) index: u32) {
    let origin = tile_origin(group, groups);
    for (var quad = index; quad < ${TILE_QUADS}u; quad += ${TILE_WIDTH / 4 * TILE_HEIGHT}u) {
        let at = origin - ${RADIUS} + vec2i(vec2u(quad % ${ROW_QUADS}u * 4u, quad / ${ROW_QUADS}u));
        tile[quad] = vec4u(tile_word(at), tile_word(at + vec2i(1, 0)), tile_word(at + vec2i(2, 0)),
                           tile_word(at + vec2i(3, 0)));
    }
    workgroupBarrier();
    let at = origin + vec2i(thread.xy) * vec2i(4, 1);
    if !is_output(at) {
        return;
    }

    let corner = thread.y * ${ROW_QUADS}u + thread.x;
#for i in 0..4
    let centre${i} = tile_colors(
        tile[corner + ${RADIUS * ROW_QUADS + (RADIUS + i) / 4}u][${(RADIUS + i) % 4}]);
    var sum${i} = vec4u(0u);
#endfor
    for (var row = 0u; row <= ${2 * RADIUS}u; row++) {
        let row_term = space_term(u32(abs(i32(row) - ${RADIUS})));
#for quad in 0..RUN_QUADS
        let quad${quad} = tile[corner + row * ${ROW_QUADS}u + ${quad}u];
#endfor
#for x in 0..4 + 2 * RADIUS
        let tap${x} = tile_colors(quad${x / 4}[${x % 4}]);
#for i in max(0, x - 2 * RADIUS)..min(4, x + 1)
        {
            let d = tap${x} - centre${i};
            let space = row_term + space_term(${max(x - i - RADIUS, RADIUS + i - x)}u);
            let weight = falloff((dot(d, d) * params.gain + space) >> params.shift);
            sum${i} += vec4u(tap${x}, 1u) * weight;
        }
#endfor
#endfor
    }
    store_run(at, array(
#for i in 0..4
        with_colors(load_pixel(pixel_index(at + vec2i(${i}, 0))),
                    (sum${i}.xyz + sum${i}.w / 2u) / sum${i}.w),
#endfor
    ));
}

#else

struct Sum {
    real: vec4f,
    // The same sum modulo 2^32. With the float as an estimate, it gives the exact quotient.
    wrapped: vec4u,
}

#if ARITHMETIC == wide

fn add_tap(sum: Sum, centre: vec3u, tap: vec3u, offset: vec2u) -> Sum {
    let scaled = min(((max(tap, centre) - min(tap, centre)) * params.gain) >> vec3u(params.shift),
                     vec3u(${MAX_SCALED_DIFFERENCE}u));
    let weight = falloff((dot(scaled, scaled) >> 12u) + space_term(offset.x) + space_term(offset.y));
    return Sum(sum.real + vec4f(vec3f(tap), 1.0) * f32(weight), sum.wrapped + vec4u(tap, 1u) * weight);
}

fn mean(sum: Sum, centre: vec3u) -> vec3u {
    let total = max(sum.wrapped.w, 1u);
    // Two below the estimate is surely below the quotient, and near enough for the rest to fit.
    let below = vec3u(sum.real.xyz / f32(total)) - 2u;
    return below + (sum.wrapped.xyz + total / 2u - below * total) / total;
}

#else

fn add_tap(sum: Sum, centre: vec3u, tap: vec3u, offset: vec2u) -> Sum {
    // Differences are summed, so that a flat image comes back to the bit.
    let difference = bitcast<vec3f>(tap) - bitcast<vec3f>(centre);
    let scaled = min(abs(difference) * params.real_gain, vec3f(16.0));
    let t = dot(scaled, scaled) + f32(dot(offset, offset)) * params.real_space;
    return Sum(select(sum.real, sum.real + vec4f(difference, 1.0) * exp2(-t), t < 100.0), sum.wrapped);
}

fn mean(sum: Sum, centre: vec3u) -> vec3u {
    return bitcast<vec3u>(bitcast<vec3f>(centre) + sum.real.xyz / sum.real.w);
}

#endif

@compute @workgroup_size(${TILE_WIDTH / 4}, ${TILE_HEIGHT})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_id) thread: vec3u) {
    let at = tile_origin(group, groups) + vec2i(thread.xy) * vec2i(4, 1);
    if !is_output(at) {
        return;
    }
#for i in 0..4
    let centre${i} = load_pixel(pixel_index(at + vec2i(${i}, 0)));
    var sum${i} = Sum();
#endfor
    for (var y = ${-RADIUS}; y <= ${RADIUS}; y++) {
#for x in -RADIUS..RADIUS + 4
        {
            let position = at + vec2i(${x}, y);
            let tap = load_pixel(pixel_index(position));
            if is_inside(position) && !is_left_out(tap) {
#for i in max(0, x - RADIUS)..min(4, x + RADIUS + 1)
                sum${i} = add_tap(sum${i}, colors_of(centre${i}), colors_of(tap),
                                  vec2u(${max(x - i, i - x)}u, u32(abs(y))));
#endfor
            }
        }
#endfor
    }
    store_run(at, array(
#for i in 0..4
        with_colors(centre${i}, mean(sum${i}, colors_of(centre${i}))),
#endfor
    ));
}

#endif
