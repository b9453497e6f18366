// Joins fragments: see band_fragments.hpp. The entry points stand in the order in which they run.
// Tables start as zeros, so a least value is kept inverted and found with atomicMax.
#import "segment/band_map.wgsl"

struct FragmentParams {
    size: vec4u,
    threads: vec2u,
    bound: vec2u,
    min_size: u32,
    second_turn: u32,
    padding: vec2u,
}

@group(0) @binding(0) var<uniform> params: FragmentParams;
@group(0) @binding(1) var<storage, read> assignment: array<u32>;
@group(0) @binding(2) var<storage, read> pieces: array<u32>;
@group(0) @binding(3) var<storage, read_write> changing_sizes: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> new_clusters: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read> sizes: array<u32>;
@group(0) @binding(6) var<storage, read> clusters: array<u32>;
// For each cluster: the size of its largest pieces, and the first of them.
@group(0) @binding(7) var<storage, read_write> largest: array<atomic<u32>>;
@group(0) @binding(8) var<storage, read_write> tally: array<atomic<u32>>;
@group(0) @binding(9) var<storage, read> means: array<u32>;
// For each fragment: the distance to its nearest neighbours, and the first of them.
@group(0) @binding(10) var<storage, read_write> nearness: array<atomic<u32>>;
@group(0) @binding(11) var<storage, read_write> choices: array<atomic<u32>>;
@group(0) @binding(12) var<storage, read_write> result: array<u32>;
@group(0) @binding(13) var<storage, read> numbers: array<u32>;

const ROWS = ${MEASURED_ROWS}u;

@compute @workgroup_size(GROUP)
fn measure(invocation: Invocation) {
    let thread = thread_of(invocation);
    if thread == NO_THREAD {
        return;
    }
    let slabs = (params.size.y + ROWS - 1u) / ROWS;
    let top = place_in(vec3u(params.size.x, slabs, 1u), thread) * vec3u(1u, ROWS, 1u);
    var owners: array<u32, ROWS + 1u>;
#for i in 0..MEASURED_ROWS
    if top.y + ${i}u < params.size.y {
        owners[${i}] = pieces[pixel_at(top) + ${i}u * params.size.x];
    }
#endfor
    var run = 0u;
#for i in 0..MEASURED_ROWS
    run++;
    if owners[${i}] != owners[${i + 1}] {
        if owners[${i}] != 0u {
            if atomicAdd(&changing_sizes[owners[${i}] - 1u], run) == 0u {
                let cluster = assignment[pixel_at(top) + ${i}u * params.size.x] - 1u;
                atomicStore(&new_clusters[owners[${i}] - 1u], cluster);
            }
        }
        run = 0u;
    }
#endfor
}

@compute @workgroup_size(GROUP)
fn find_largest(invocation: Invocation) {
    let piece = thread_of(invocation);
    if piece == NO_THREAD {
        return;
    }
    let held = atomicLoad(&largest[2u * clusters[piece]]);
    if sizes[piece] > held {
        atomicMax(&largest[2u * clusters[piece]], sizes[piece]);
    } else if sizes[piece] == held && params.second_turn != 0u {
        atomicMax(&largest[2u * clusters[piece] + 1u], ~piece);
    }
}

@compute @workgroup_size(GROUP)
fn rank(invocation: Invocation) {
    let piece = thread_of(invocation);
    if piece == NO_THREAD {
        return;
    }
    let size = atomicLoad(&changing_sizes[piece]);
    if atomicLoad(&largest[2u * clusters[piece] + 1u]) == ~piece {
        atomicStore(&changing_sizes[piece], ${LARGEST_PIECE}u);
        atomicAdd(&tally[0], 1u);
    } else if size >= params.min_size {
        atomicStore(&tally[2u + atomicAdd(&tally[1], 1u)], size);
    }
}

// Lets a fragment on one side of a face consider the piece on the other.
fn introduce(one: u32, other: u32) {
    let is_kept = vec2u(sizes[one], sizes[other]) >= vec2u(params.min_size);
    if all(is_kept) {
        return;
    }
    let one_joins = is_kept.y || (!is_kept.x && one > other);
    let fragment = select(other, one, one_joins);
    var distance = select(${FRAGMENT_PENALTY}u, 0u, any(is_kept));
    let first = vec2u(clusters[one], clusters[other]) * WORDS;
    for (var word = 0u; word < WORDS; word++) {
        distance += word_distance(means[first.x + word], means[first.y + word]);
    }
    let held = atomicLoad(&nearness[fragment]);
    if ~distance > held {
        atomicMax(&nearness[fragment], ~distance);
    } else if ~distance == held && params.second_turn != 0u {
        atomicMax(&choices[fragment], ~select(one, other, one_joins));
    }
}

@compute @workgroup_size(GROUP)
fn choose_neighbors(invocation: Invocation) {
    let thread = thread_of(invocation);
    if thread == NO_THREAD {
        return;
    }
    let pixel = thread - params.bound.x;
    let own = pieces[pixel];
    let next = pixel + strides() * vec3u(place_in(params.size.xyz, thread) + 1u < params.size.xyz);
    var others = vec3u(pieces[next.x], pieces[next.y], pieces[next.z]);
    others = select(others, vec3u(0u), others == vec3u(own, own, own));
    others = select(others, vec3u(0u), others == vec3u(0u, others.xy));
    for (; own != 0u && any(others != vec3u(0u)); others = vec3u(others.yz, 0u)) {
        // Empty places go first, so that the threads of a subgroup work at the same time.
        others = select(others, vec3u(others.yz, 0u), others.x == 0u);
        others = select(others, vec3u(others.yz, 0u), others.x == 0u);
        introduce(own - 1u, others.x - 1u);
    }
}

@compute @workgroup_size(GROUP)
fn mark_kept(invocation: Invocation) {
    let piece = thread_of(invocation);
    if piece != NO_THREAD {
        result[piece] = u32(atomicLoad(&choices[piece]) == 0u);
    }
}

@compute @workgroup_size(GROUP)
fn resolve(invocation: Invocation) {
    let piece = thread_of(invocation);
    if piece == NO_THREAD {
        return;
    }
    var at = piece;
    for (var choice = atomicLoad(&choices[at]); choice != 0u; choice = atomicLoad(&choices[at])) {
        // Other threads follow the progress of this one, which makes long chains short.
        at = ~choice;
        atomicStore(&choices[piece], choice);
    }
    result[piece] = numbers[at];
}
