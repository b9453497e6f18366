// The passes over a map of colours: see colors.hpp.
#import "segment/pixel_map.wgsl"
#import "segment/color_params.wgsl"

@group(0) @binding(1) var<storage, read> colors: array<u32>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;

@compute @workgroup_size(GROUP)
fn shrink(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
          @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(id, groups) * GROUP + thread;
    let place = locate_tile(index, (params.width + 1u) / 2u, (params.height + 1u) / 2u);
    if place.z >= params.frames {
        return;
    }
    let first = (place.z * params.height + place.y * 2u) * params.width + place.x * 2u;
    let right = select(0u, 1u, place.x * 2u + 1u < params.width);
    let down = select(0u, params.width, place.y * 2u + 1u < params.height);
    var quad = vec4u(colors[first], colors[first + right], colors[first + down],
                      colors[first + down + right]);
    // A visible pixel of the quad stands in for the masked ones.
    let least = min(min(quad.x, quad.y), min(quad.z, quad.w));
    quad = select(quad, vec4u(least), quad == vec4u(MASKED_PIXEL));
    let sum = unpack_color(quad.x) + unpack_color(quad.y) + unpack_color(quad.z) +
              unpack_color(quad.w);
    result[index] = pack_color(vec3u(sum + 2) / 4u) | (least & MASKED_PIXEL);
}

// The colour that a pixel takes from the edge along one axis, and the strength of that edge, or 0.
// It is at `place` of `size` on that axis, where neighbours are `step` apart.
fn snap(pixel: u32, place: u32, size: u32, step: u32) -> vec2u {
    let own = colors[pixel];
    let before = colors[pixel - min(place, 1u) * step];
    let after = colors[pixel + min(size - 1u - place, 1u) * step];
    let flatness = min(color_distance(before, colors[pixel - min(place, 2u) * step]),
                       color_distance(after, colors[pixel + min(size - 1u - place, 2u) * step]));
    let across = color_distance(before, after);
    let to = vec2i(color_distance(own, before), color_distance(own, after));
    let is_blend = ((own | before | after) & MASKED_PIXEL) == 0u && across > max(to.x, to.y) &&
                   flatness <= min(${FLAT_DISTANCE}, across >> ${FLAT_SHIFT}u);
    return select(vec2u(own, 0u), vec2u(select(after, before, to.x < to.y), u32(across)), is_blend);
}

@compute @workgroup_size(GROUP)
fn sharpen(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
           @builtin(local_invocation_index) thread: u32) {
    let pixel = flat_workgroup(id, groups) * GROUP + thread;
    let place = locate_tile(pixel, params.width, params.height);
    if place.z >= params.frames {
        return;
    }
    let sideways = snap(pixel, place.x, params.width, 1u);
    let upright = snap(pixel, place.y, params.height, params.width);
    result[pixel] = select(sideways.x, upright.x, upright.y > sideways.y);
}

const STILL_MEAN_DISTANCE = ${STILL_MEAN_DISTANCE};
const STILL_MEAN_SQUARE = ${STILL_MEAN_SQUARE};
const STILL_PATCH_SIDE = ${STILL_PATCH_SIDE}u;

// `colors` are the earlier ones here, and `result` the new.
@compute @workgroup_size(GROUP)
fn hold_still(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
              @builtin(local_invocation_index) thread: u32) {
    let place = locate_tile(flat_workgroup(id, groups) * GROUP + thread,
                            ceil_div(params.width, STILL_PATCH_SIDE),
                            ceil_div(params.height, STILL_PATCH_SIDE));
    if place.z != 0u {
        return;
    }
    let corner = place.xy * STILL_PATCH_SIDE;
    let end = min(corner + STILL_PATCH_SIDE, vec2u(params.width, params.height));
    var shift = vec3i(0);
    var squares = 0;
    var flipped = 0u;
    for (var y = corner.y; y < end.y; y++) {
        for (var pixel = y * params.width + corner.x; pixel < y * params.width + end.x; pixel++) {
            let change = unpack_color(result[pixel]) - unpack_color(colors[pixel]);
            shift += change;
            squares += change.x * change.x;
            flipped |= (result[pixel] ^ colors[pixel]) & MASKED_PIXEL;
        }
    }
    let count = i32((end.x - corner.x) * (end.y - corner.y));
    let mean = abs(shift) / count;
    if flipped != 0u || dot(mean, mean) > STILL_MEAN_DISTANCE ||
        squares > count * STILL_MEAN_SQUARE {
        return;
    }
    for (var y = corner.y; y < end.y; y++) {
        for (var pixel = y * params.width + corner.x; pixel < y * params.width + end.x; pixel++) {
            result[pixel] = colors[pixel];
        }
    }
}

@compute @workgroup_size(GROUP)
fn visible_bits(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(id, groups) * GROUP + thread;
    let place = locate_tile(index, ceil_div(params.width, 32u), params.height);
    if place.z != 0u {
        return;
    }
    let first = place.y * params.width + place.x * 32u;
    var bits = 0u;
    for (var i = 0u; i < min(32u, params.width - place.x * 32u); i++) {
        bits |= u32(colors[first + i] != MASKED_PIXEL) << i;
    }
    result[index] = bits;
}
