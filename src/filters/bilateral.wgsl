// The bilateral filter (Tomasi and Manduchi, 1998), in wide or real arithmetic.
#import "filters/bilateral_weights.wgsl"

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
            if is_shown(position) && !is_left_out(tap) {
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
