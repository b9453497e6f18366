// Moves the boundaries between labels: see band_boundaries.hpp. A thread takes one pixel of a phase.
// Vectors of neighbours have one for each axis.
#import "segment/band_map.wgsl"
#import "segment/band_costs.wgsl"

struct BandBoundaryParams {
    size: vec4u,
    scale: vec4u,
    gain: vec4i,
    reach: vec4i,
    face_costs: vec4u,
    edge_costs: vec4u,
    threads: vec2u,
    bound: vec2u,
    most_distance: u32,
    reversed: u32,
    padding: vec2u,
    deferred: vec4u,
    phase: vec4u,
}

@group(0) @binding(0) var<uniform> params: BandBoundaryParams;
@group(0) @binding(1) var<storage, read> levels: array<u32>;
@group(0) @binding(2) var<storage, read> centers: array<BandCenter>;
@group(0) @binding(3) var<storage, read> means: array<u32>;
@group(0) @binding(4) var<storage, read_write> labels: array<u32>;

// The labels at three offsets from a pixel, or 0 for those that are not `inside`.
fn labels_at(pixel: u32, offsets: vec3u, inside: vec3<bool>) -> vec3u {
    let at = pixel + select(vec3u(0u), offsets, inside);
    return select(vec3u(0u), vec3u(labels[at.x], labels[at.y], labels[at.z]), inside);
}

fn first_nonzero(three: vec3u, otherwise: u32) -> u32 {
    let later = select(three.z, otherwise, three.z == 0u);
    return select(three.x, select(three.y, later, three.y == 0u), three.x == 0u);
}

fn first_face(early: vec3u, late: vec3u, otherwise: u32) -> u32 {
    return first_nonzero(early.zyx, first_nonzero(late, otherwise));
}

fn cost(label: u32, place: vec3u, pixel: u32) -> u32 {
    let center = centers[label - 1u];
    var distance = 0u;
    for (var word = 0u; word < WORDS; word++) {
        distance += word_distance(levels[pixel * WORDS + word], means[(label - 1u) * WORDS + word]);
    }
    let offsets = offset_costs(vec3i(place) * 16 + 8 - ((center.place + 8) << params.scale.xyz));
    return level_cost(distance, center.spread) + offsets.x + offsets.y + offsets.z;
}

// The bit of a face is 2 * axis, and 1 more on the far side. `links` has the bits of the two faces at
// each edge, or 0 if the label there is another.
fn stays_connected(faces: u32, links: array<vec3u, 4>) -> bool {
    var reached = faces & (0u - faces);
    for (var before = 0u; reached != before;) {
        before = reached;
#for i in 0..4
        let joined${i} = select(vec3u(0u), links[${i}], (links[${i}] & vec3u(reached)) != vec3u(0u));
        reached |= (joined${i}.x | joined${i}.y | joined${i}.z) & faces;
#endfor
    }
    return faces != 0u && reached == faces;
}

@compute @workgroup_size(GROUP)
fn move_boundaries(invocation: Invocation) {
    let thread = thread_of(invocation);
    if thread == NO_THREAD {
        return;
    }
    let place = place_in((params.size.xyz + 1u - params.phase.xyz) / 2u, thread) * 2u +
                params.phase.xyz;
    let pixel = pixel_at(place);
    let own = labels[pixel];
    // The near and the far side. A constant lets the compiler drop an image's third axis.
    const axes = vec3(true, true, ${AXES} == 3);
    let step0 = vec3u(0u) - strides();
    let step1 = strides();
    let has0 = axes & (place > vec3u(0u));
    let has1 = axes & (place + 1u < params.size.xyz);
#for side in 0..2
    let faces${side} = labels_at(pixel, step${side}, has${side});
    let others${side} = select(faces${side}, vec3u(0u), faces${side} == vec3u(own));
#endfor
    let early = select(others0, others1, params.reversed != 0u);
    let late = select(others1, others0, params.reversed != 0u);
    let at_once = 1u - params.deferred.xyz;
    let rival = first_face(early * at_once, late * at_once, first_face(early, late, 0u));
    if own == 0u || rival == 0u {
        return;
    }

    // Each of the two pays for the neighbours that have the other.
    var costs = vec2u(cost(own, place, pixel), cost(rival, place, pixel));
    const face_bits = vec3u(1u, 4u, 16u);
    var faces = 0u;
    var links: array<vec3u, 4>;
#for side in 0..2
    costs += vec2u(dot(vec3u(faces${side} == vec3u(rival)), params.face_costs.xyz),
                   dot(vec3u(faces${side} == vec3u(own)), params.face_costs.xyz));
    faces |= dot(vec3u(faces${side} == vec3u(own)), face_bits * ${1 + side}u);
#for other in 0..2
    {
        let edges = labels_at(pixel, step${side}.yzx + step${other}.zxy,
                              has${side}.yzx & has${other}.zxy);
        costs += vec2u(dot(vec3u(edges == vec3u(rival)), params.edge_costs.xyz),
                       dot(vec3u(edges == vec3u(own)), params.edge_costs.xyz));
        links[${2 * side + other}] =
            vec3u(edges == vec3u(own)) * (face_bits.yzx * ${1 + side}u + face_bits.zxy * ${1 + other}u);
    }
#endfor
#endfor
    if costs.y < costs.x {
        if stays_connected(faces, links) {
            labels[pixel] = rival;
        }
    }
}
