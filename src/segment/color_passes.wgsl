// The passes over a map of colours: see colors.hpp.
#import "segment/pixel_map.wgsl"
#import "segment/color_params.wgsl"

@group(0) @binding(1) var<storage, read> colors: array<u32>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;
@group(0) @binding(3) var<storage, read_write> second_result: array<u32>;
@group(0) @binding(4) var<storage, read_write> third_result: array<u32>;

// A visible pixel of the quad stands in for the masked ones.
fn mean_of(pixels: vec4u) -> u32 {
    let least = min(min(pixels.x, pixels.y), min(pixels.z, pixels.w));
    let quad = select(pixels, vec4u(least), pixels == vec4u(MASKED_PIXEL));
    let sum = unpack_color(quad.x) + unpack_color(quad.y) + unpack_color(quad.z) +
              unpack_color(quad.w);
    return pack_color(vec3u(sum + 2) / 4u) | (least & MASKED_PIXEL);
}

fn size_after(halvings: u32) -> vec2u {
    return ((vec2u(params.width, params.height) - 1u) >> vec2u(halvings)) + 1u;
}

fn pixel_after(halvings: u32, place: vec2u, frame: u32) -> u32 {
    let size = size_after(halvings);
    return (frame * size.y + place.y) * size.x + place.x;
}

// From the first pixel of the quad that shrinks to `place`, to all four. An odd side's last counts
// twice.
fn quad_offsets(halvings: u32, place: vec2u, stride: u32) -> vec4u {
    let step = select(vec2u(0u), vec2u(1u, stride), place * 2u + 1u < size_after(halvings - 1u));
    return vec4u(0u, step.x, step.y, step.x + step.y);
}

// A workgroup's tile after the second halving.
const TILE = vec2u(${SHRINK_COLUMNS}u, ${GROUP_THREADS / SHRINK_COLUMNS}u);

// The tile after the first halving, and behind it after the second.
var<workgroup> shrunk: array<u32, 5u * GROUP>;

fn mean_in_tile(halvings: u32, place: vec2u, local: vec2u) -> u32 {
    let stride = (8u * TILE.x) >> halvings;
    let at = (halvings - 2u) * 4u * GROUP + 2u * (local.y * stride + local.x) +
             quad_offsets(halvings, place, stride);
    return mean_of(vec4u(shrunk[at.x], shrunk[at.y], shrunk[at.z], shrunk[at.w]));
}

@compute @workgroup_size(${SHRINK_COLUMNS}, ${GROUP_THREADS / SHRINK_COLUMNS})
fn shrink_thrice(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                 @builtin(local_invocation_id) local: vec3u) {
    let tile = locate_tile(flat_workgroup(id, groups), ceil_div(params.width, 4u * TILE.x),
                           ceil_div(params.height, 4u * TILE.y));
    if tile.z >= params.frames {
        return;
    }
#for i in 0..4
    let local${i} = local.xy + TILE * vec2u(${i % 2}u, ${i / 2}u);
    // Threads past the edge repeat the work of those on it.
    let place${i} = min(tile.xy * 2u * TILE + local${i}, size_after(1u) - 1u);
    let at${i} =
        pixel_after(0u, 2u * place${i}, tile.z) + quad_offsets(1u, place${i}, params.width);
    let quad${i} = vec4u(colors[at${i}.x], colors[at${i}.y], colors[at${i}.z], colors[at${i}.w]);
#endfor
#for i in 0..4
    let mean${i} = mean_of(quad${i});
    shrunk[local${i}.y * 2u * TILE.x + local${i}.x] = mean${i};
    result[pixel_after(1u, place${i}, tile.z)] = mean${i};
#endfor
    workgroupBarrier();
    let second = tile.xy * TILE + local.xy;
    if all(second < size_after(2u)) {
        let mean = mean_in_tile(2u, second, local.xy);
        shrunk[4u * GROUP + local.y * TILE.x + local.x] = mean;
        second_result[pixel_after(2u, second, tile.z)] = mean;
    }
    workgroupBarrier();
    let third = tile.xy * TILE / 2u + local.xy;
    if all(third < size_after(3u)) && all(local.xy < TILE / 2u) {
        third_result[pixel_after(3u, third, tile.z)] = mean_in_tile(3u, third, local.xy);
    }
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
