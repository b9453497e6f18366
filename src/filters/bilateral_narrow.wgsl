// The bilateral filter (Tomasi and Manduchi, 1998), in narrow arithmetic.
#import "filters/bilateral_weights.wgsl"

#define RUN_QUADS (4 + 2 * RADIUS + 3) / 4
#define ROW_QUADS TILE_WIDTH / 4 - 1 + RUN_QUADS
#define TILE_QUADS ROW_QUADS * (TILE_HEIGHT + 2 * RADIUS)

// The tile and its halo, four pixels to an entry so that a thread reads them with one wide load.
var<workgroup> tile: array<vec4u, ${TILE_QUADS}>;

// A byte for each colour, and a fourth that is 1 if the pixel is left out.
fn tile_word(at: vec2i) -> u32 {
    let pixel = load_pixel(pixel_index(at));
    let colors = colors_of(pixel);
    return select(colors.x | (colors.y << 8u) | (colors.z << 16u), 1u << 24u,
                  !is_shown(at) || is_left_out(pixel));
}

fn tile_colors(word: u32) -> vec3u {
    return colors_of(vec4u(word & 0xffu, (word >> 8u) & 0xffu, (word >> 16u) & 0xffu, 0u));
}

// Only here: on Metal, dot4U8Packed declares a variable for each argument, named after its
// expression, so a block in which two arguments are the same does not compile.
fn byte_dot(a: u32, b: u32) -> u32 {
    return dot4U8Packed(a, b);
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

    // |a - b|² is |a|² + |b|² - 2 a·b, of which only the last part is new for each pair of pixels.
    let cross_gain = 0u - 2u * params.gain;
    let corner = thread.y * ${ROW_QUADS}u + thread.x;
#for i in 0..4
    let centre${i} = tile[corner + ${RADIUS * ROW_QUADS + (RADIUS + i) / 4}u][${(RADIUS + i) % 4}];
    let centre_term${i} = byte_dot(centre${i}, centre${i}) * params.gain;
    var sum${i} = vec4u(0u);
#endfor
    for (var row = 0u; row <= ${2 * RADIUS}u; row++) {
        let row_term = space_term(u32(abs(i32(row) - ${RADIUS})));
#for quad in 0..RUN_QUADS
        let quad${quad} = tile[corner + row * ${ROW_QUADS}u + ${quad}u];
#endfor
#for x in 0..4 + 2 * RADIUS
        let tap${x} = quad${x / 4}[${x % 4}];
        let tap_term${x} = byte_dot(tap${x}, tap${x}) * params.gain + row_term +
                           (tap${x} >> 24u) * params.zero_term;
#for i in max(0, x - 2 * RADIUS)..min(4, x + 1)
        {
            let t = byte_dot(tap${x}, centre${i}) * cross_gain + centre_term${i} + tap_term${x} +
                    space_term(${max(x - i - RADIUS, RADIUS + i - x)}u);
            let weight = falloff(t >> params.shift);
            sum${i} += vec4u(tile_colors(tap${x}), 1u) * weight;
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
