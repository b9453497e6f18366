// Sorting a window's columns and then its rows leaves the median on the middle diagonals (Kolte,
// Smith and Su, "A fast median filter using AltiVec", 1999). The compiler drops unused exchanges.
#import "filters/window.wgsl"

#define RADIUS SIZE / 2
#define LOADS_WORDS SIZE == 3 && SAMPLE_BYTES == 1 && !HAS_ALPHA

alias Line = array<vec4u, ${SIZE}>;

// Floats are ordered by integer keys, so that NaN and -0 are ordered alike on every device.
fn to_key(pixel: vec4u) -> vec4u {
#if SAMPLE_BYTES == 4
    return pixel ^ (vec4u(vec4i(pixel) >> vec4u(31u)) | vec4u(0x80000000u));
#else
    return pixel;
#endif
}

fn from_key(key: vec4u) -> vec4u {
#if SAMPLE_BYTES == 4
    return key ^ (vec4u(vec4i(~key) >> vec4u(31u)) | vec4u(0x80000000u));
#else
    return key;
#endif
}

fn middle(a: vec4u, b: vec4u, c: vec4u) -> vec4u {
    return max(min(a, b), min(max(a, b), c));
}

fn sorted(unsorted: Line) -> Line {
    var line = unsorted;
#if SIZE == 3
    // GPUs have these operations for three operands.
    let low = min(min(line[0], line[1]), line[2]);
    let high = max(max(line[0], line[1]), line[2]);
    line = Line(low, line[0] ^ line[1] ^ line[2] ^ low ^ high, high);
#else
#for last in 1..SIZE
#for step in 0..last
    {
        let low = min(line[${last - step - 1}], line[${last - step}]);
        line[${last - step}] = max(line[${last - step - 1}], line[${last - step}]);
        line[${last - step - 1}] = low;
    }
#endfor
#endfor
#endif
    return line;
}

fn median_of_sorted_columns(columns: array<Line, ${SIZE}>) -> vec4u {
#for y in 0..SIZE
    let row${y} = sorted(Line(
#for x in 0..SIZE
        columns[${x}][${y}],
#endfor
    ));
#endfor
#if SIZE == 3
    return middle(row0[2], row1[1], row2[0]);
#else
    return middle(max(max(row0[3], row1[2]), max(row2[1], row3[0])),
                  sorted(Line(row0[4], row1[3], row2[2], row3[1], row4[0]))[2],
                  min(min(row1[4], row2[3]), min(row3[2], row4[1])));
#endif
}

// Samples that are left out become the highest and the lowest key in turn, which leaves the upper
// middle of the others in the middle.
fn clipped_median(at: vec2i) -> vec4u {
    const is_color = vec4u(0u, 1u, 2u, 3u) < vec4u(${COLORS}u);
    var filler = vec4u(0xffffffffu);
    var any_visible = false;
    var columns: array<Line, ${SIZE}>;
#for x in 0..SIZE
#for y in 0..SIZE
    {
        let tap = at + vec2i(${x - RADIUS}, ${y - RADIUS});
        let pixel = load_pixel(pixel_index(tap));
        let hidden = !is_shown(tap) || is_transparent(pixel);
        let left_out = select(vec4(!is_shown(tap)), vec4(hidden), is_color);
        columns[${x}][${y}] = select(to_key(pixel), filler, left_out);
        filler = select(filler, ~filler, left_out);
        any_visible = any_visible || !hidden;
    }
#endfor
    columns[${x}] = sorted(columns[${x}]);
#endfor
    // Where no colour counts the pixel keeps its own, but alpha is filtered all the same.
    return select(from_key(median_of_sorted_columns(columns)), load_pixel(pixel_index(at)),
                  is_color & vec4(!any_visible));
}

#if SIZE == 3
// The pixels of a row that the windows of a run cover.
fn load_six(first: u32) -> array<vec4u, 6> {
    var pixels: array<vec4u, 6>;
#if LOADS_WORDS
    // A sample comes in the top byte. What lies below cannot change which byte is the median.
#define WORDS (6 * CHANNELS + 3) / 4
    let byte = first * ${CHANNELS}u;
    let shift = byte % 4u * 8u;
#for w in 0..WORDS
    let word${w} = samples[byte / 4u + ${w}u];
#endfor
    let word${WORDS} = samples[(byte + ${6 * CHANNELS - 1}u) / 4u];
#for w in 0..WORDS
    let aligned${w} = (word${w} >> shift) | ((word${w + 1} << 1u) << (31u - shift));
#endfor
#for i in 0..6 * CHANNELS
    pixels[${i / CHANNELS}][${i % CHANNELS}] = aligned${i / 4} << ${24 - i % 4 * 8}u;
#endfor
#else
#for x in 0..6
    pixels[${x}] = load_pixel(first + ${x}u);
#endfor
#endif
    return pixels;
}
#endif

@compute @workgroup_size(${TILE_WIDTH / 4}, ${TILE_HEIGHT})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_id) thread: vec3u) {
    let at = tile_origin(group, groups) + vec2i(thread.xy) * vec2i(4, 1);
    if !is_output(at) {
        return;
    }
#if SIZE == 3
    // Where nothing is left out, the run's windows share their sorted columns.
    if is_inside(at - 1) && is_inside(at + vec2i(4, 1)) {
        let corner = pixel_index(at - 1);
        var whole = true;
#for y in 0..3
        let six${y} = load_six(corner + u32(${y} * params.width));
#endfor
#for x in 0..6
#for y in 0..3
        let pixel${x}${y} = six${y}[${x}];
        whole = whole && !is_transparent(pixel${x}${y}) && is_in_mask(corner + u32(${y} * params.width + ${x}));
#endfor
        let column${x} = sorted(Line(to_key(pixel${x}0), to_key(pixel${x}1), to_key(pixel${x}2)));
#endfor
        if whole {
            store_run(at, array(
#for x in 0..4
                from_key(median_of_sorted_columns(array(column${x}, column${x + 1}, column${x + 2}))) >>
                    vec4u(${24 * LOADS_WORDS}u),
#endfor
            ));
            return;
        }
    }
#endif
    var run: array<vec4u, 4>;
    for (var x = 0; x < 4; x++) {
        run = array(run[1], run[2], run[3], clipped_median(at + vec2i(x, 0)));
    }
    store_run(at, run);
}
