// Smaller views of a plane of colours: see colors.hpp.
#import "segment/plane.wgsl"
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
    var block = vec4u(colors[first], colors[first + right], colors[first + down],
                      colors[first + down + right]);
    // A visible pixel of the block stands in for the masked ones.
    let least = min(min(block.x, block.y), min(block.z, block.w));
    block = select(block, vec4u(least), block == vec4u(MASKED_PIXEL));
    let sum = unpack_color(block.x) + unpack_color(block.y) + unpack_color(block.z) +
              unpack_color(block.w);
    result[index] = pack_color(vec3u(sum + 2) / 4u) | (least & MASKED_PIXEL);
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
