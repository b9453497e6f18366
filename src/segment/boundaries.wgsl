// Moves the boundaries between labels: see boundaries.hpp. A thread takes a quad of 2x2 pixels.
#import "segment/pixel_map.wgsl"

struct BoundaryParams {
    width: u32,
    height: u32,
    frames: u32,
    labels: u32,
    scale: u32,
    gain: i32,
    reach: i32,
    edge_cost: i32,
    reversed: u32,
    phase: u32,
    padding: vec2u,
}

@group(0) @binding(0) var<uniform> params: BoundaryParams;
@group(0) @binding(1) var<storage, read> colors: array<u32>;
@group(0) @binding(2) var<storage, read_write> labels: array<u32>;
@group(0) @binding(3) var<storage, read> centers: array<Center>;
@group(0) @binding(4) var<storage, read> coarse_labels: array<u32>;

const QUADS = vec2u(${QUADS_ACROSS}u, ${QUADS_DOWN}u);

// The column, row and frame of a thread's quad.
fn quad_of(group: u32, local: vec3u) -> vec3u {
    let tile = locate_tile(group, ceil_div(params.width, 2u * QUADS.x),
                           ceil_div(params.height, 2u * QUADS.y));
    return tile * vec3u(QUADS, 1u) + local;
}

fn is_inside(place: vec3u) -> bool {
    return all(place < vec3u(params.width, params.height, params.frames));
}

fn pixel_at(place: vec3u) -> u32 {
    return (place.z * params.height + place.y) * params.width + place.x;
}

// The labels of three neighbours in a row, with 0 outside the image.
fn row_at(place: vec3u) -> vec3u {
    if place.y >= params.height {
        return vec3u(0u);
    }
    let pixel = pixel_at(place);
    let has = vec3(place.x > 0u, true, place.x + 1u < params.width);
    let found = vec3u(labels[pixel - u32(has.x)], labels[pixel], labels[pixel + u32(has.z)]);
    return select(vec3u(0u), found, has);
}

fn cost(label: u32, place: vec3u, color: u32) -> i32 {
    let center = centers[place.z * params.labels + label - 1u];
    let offset =
        vec2i(place.xy) * 16 + 8 - ((vec2i(center.x, center.y) + 8) << vec2u(params.scale));
    let near = clamp(offset, vec2i(-params.reach), vec2i(params.reach));
    let scaled = (near * params.gain) >> vec2u(GAIN_SHIFT);
    return color_distance(color, center.color) * i32(center.spread & WEIGHT_MASK) +
           i32(center.spread >> WEIGHT_BITS) * 16 + dot(scaled, scaled);
}

fn support(label: u32, sides: vec4u, corners: vec4u) -> i32 {
    return dot(vec4i(sides == vec4u(label)), vec4i(4)) +
        dot(vec4i(corners == vec4u(label)), vec4i(3));
}

@compute @workgroup_size(${QUADS_ACROSS}, ${QUADS_DOWN})
fn move_boundaries(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                   @builtin(local_invocation_id) local: vec3u) {
    let place = quad_of(flat_workgroup(id, groups), local) * vec3u(2u, 2u, 1u) +
                vec3u(params.phase % 2u, params.phase / 2u, 0u);
    if !is_inside(place) {
        return;
    }
    let above = row_at(place - vec3u(0u, 1u, 0u));
    let level = row_at(place);
    let below = row_at(place + vec3u(0u, 1u, 0u));
    let own = level.y;

    var rivals = vec4u(above.y, level.x, level.z, below.y);
    rivals = select(rivals, vec4u(0u), rivals == vec4u(own));
    rivals = select(rivals, rivals.wzyx, params.reversed != 0u);
    let pairs = select(rivals.xz, rivals.yw, rivals.xz == vec2u(0u));
    let rival = select(pairs.x, pairs.y, pairs.x == 0u);

    // Clockwise from above, with each corner after its side. The label stays connected if its
    // pixels on the sides form one arc.
    let sides = vec4u(above.y, level.z, below.y, level.x);
    let corners = vec4u(above.z, below.z, below.x, above.x);
    let same = sides == vec4u(own);
    let arc_ends = same & !((corners == vec4u(own)) & same.yzwx);
    if own == 0u || rival == 0u || dot(vec4u(arc_ends), vec4u(1u)) != 1u {
        return;
    }
    let color = colors[pixel_at(place)];
    let gained = support(rival, sides, corners) - support(own, sides, corners);
    if cost(rival, place, color) - cost(own, place, color) < gained * params.edge_cost {
        labels[pixel_at(place)] = rival;
    }
}

@compute @workgroup_size(${QUADS_ACROSS}, ${QUADS_DOWN})
fn enlarge(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
           @builtin(local_invocation_id) local: vec3u) {
    let quad = quad_of(flat_workgroup(id, groups), local);
    let corner = quad * vec3u(2u, 2u, 1u);
    if !is_inside(corner) {
        return;
    }
    let row = quad.z * ((params.height + 1u) / 2u) + quad.y;
    let label = coarse_labels[row * ((params.width + 1u) / 2u) + quad.x];
#for i in 0..4
    {
        let place = corner + vec3u(${i % 2}u, ${i / 2}u, 0u);
        if is_inside(place) {
            labels[pixel_at(place)] = select(label, 0u, colors[pixel_at(place)] == MASKED_PIXEL);
        }
    }
#endfor
}
