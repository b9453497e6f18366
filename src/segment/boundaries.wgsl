// Moves the boundaries between labels: see boundaries.hpp. A workgroup takes a tile of quads
// through all the turns. Each turn leaves a wider rim of the tile out of date, so tiles overlap.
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
    passes: u32,
    enlarges: u32,
    tile_height: u32,
    first_tile: u32,
    padding0: u32,
    padding1: vec2u,
}

@group(0) @binding(0) var<uniform> params: BoundaryParams;
@group(0) @binding(1) var<storage, read> colors: array<u32>;
@group(0) @binding(2) var<storage, read> given_labels: array<u32>;
@group(0) @binding(3) var<storage, read> centers: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> labels: array<u32>;

#define THREAD_QUADS QUADS_ACROSS * QUADS_DOWN / GROUP_THREADS
const GROUP = ${GROUP_THREADS}u;
const ACROSS = ${QUADS_ACROSS}u;
const QUADS = ${QUADS_ACROSS * QUADS_DOWN}u;

// A plane of labels for each place in a quad, so that a turn reads neighbouring words.
var<workgroup> planes: array<u32, 4u * QUADS>;
// The quads whose pixel has a rival in this turn, and their number in each turn.
var<workgroup> contested: array<u32, QUADS>;
var<workgroup> contested_counts: array<atomic<u32>, ${4 * MOST_PASSES}>;

// Tiles start outside the image, where coordinates wrap around.
struct Tile {
    corner: vec2u,
    frame: u32,
}

fn tile_size() -> vec2u {
    return vec2u(2u * ACROSS, params.tile_height);
}

// A change travels one column in each turn, and one row in every other.
fn rim_after(turns: u32) -> vec2u {
    return vec2u(turns, (turns + 1u) / 2u);
}

fn is_within_rim(place: vec2u, rim: vec2u) -> bool {
    return all(place - rim < tile_size() - 2u * rim);
}

fn tile_of(group: u32) -> Tile {
    let rim = rim_after(4u * params.passes);
    let step = tile_size() - 2u * rim;
    let tile = locate_tile(group, ceil_div(params.width, step.x), ceil_div(params.height, step.y));
    return Tile(tile.xy * step - rim, tile.z);
}

// Within the tile.
fn place_of(quad: u32, plane: u32) -> vec2u {
    return vec2u(quad % ACROSS * 2u + plane % 2u, quad / ACROSS * 2u + plane / 2u);
}

fn pixel_at(place: vec2u, frame: u32) -> u32 {
    return (frame * params.height + place.y) * params.width + place.x;
}

// Which pixels of the quad that starts at `place` lie in the image.
fn inside_of(place: vec2u) -> vec4<bool> {
    return (place.x + vec4u(0u, 1u, 0u, 1u) < vec4u(params.width)) &
           (place.y + vec4u(0u, 0u, 1u, 1u) < vec4u(params.height));
}

// The pixels of that quad in a map that has been halved `halvings` times, or others near them.
fn pixels_of(place: vec2u, frame: u32, halvings: u32) -> vec4u {
    let last = (vec2u(params.width, params.height) - 1u) >> vec2u(halvings);
    let low = min(place >> vec2u(halvings), last);
    let high = min((place + 1u) >> vec2u(halvings), last);
    let rows = (frame * (last.y + 1u) + vec2u(low.y, high.y)) * (last.x + 1u);
    return rows.xxyy + vec2u(low.x, high.x).xyxy;
}

fn load_tile(tile: Tile, thread: u32) {
#for i in 0..THREAD_QUADS
    let place${i} = tile.corner + place_of(thread + ${i}u * GROUP, 0u);
    let from${i} = pixels_of(place${i}, tile.frame, params.enlarges);
    let quad${i} = vec4u(given_labels[from${i}.x], given_labels[from${i}.y],
                         given_labels[from${i}.z], given_labels[from${i}.w]);
#endfor
    // This also brings the colours into the cache.
#for i in 0..THREAD_QUADS
    let at${i} = pixels_of(place${i}, tile.frame, 0u);
    let colors${i} = vec4u(colors[at${i}.x], colors[at${i}.y], colors[at${i}.z], colors[at${i}.w]);
#endfor
#for i in 0..THREAD_QUADS
    let visible${i} = inside_of(place${i}) & (colors${i} != vec4u(MASKED_PIXEL));
#for plane in 0..4
    planes[thread + ${i}u * GROUP + ${plane}u * QUADS] =
        select(0u, quad${i}[${plane}], visible${i}[${plane}]);
#endfor
#endfor
}

fn store_tile(tile: Tile, thread: u32) {
#for i in 0..THREAD_QUADS
    {
        let quad = thread + ${i}u * GROUP;
        if is_within_rim(place_of(quad, 0u), rim_after(4u * params.passes)) {
            let place = tile.corner + place_of(quad, 0u);
            let inside = inside_of(place);
#for plane in 0..4
            if inside[${plane}] {
                labels[pixel_at(place + vec2u(${plane % 2}u, ${plane / 2}u), tile.frame)] =
                    planes[quad + ${plane}u * QUADS];
            }
#endfor
        }
    }
#endfor
}

// The labels around a pixel, clockwise from above, with each corner after its side.
fn sides_of(quad: u32, plane: u32) -> vec4u {
    let left = quad + (plane ^ 1u) * QUADS + plane % 2u - 1u;
    let above = quad + (plane ^ 2u) * QUADS + (plane / 2u - 1u) * ACROSS;
    return vec4u(planes[above], planes[left + 1u], planes[above + ACROSS], planes[left]);
}

fn corners_of(quad: u32, plane: u32) -> vec4u {
    let first = quad + (plane ^ 3u) * QUADS + plane % 2u - 1u + (plane / 2u - 1u) * ACROSS;
    return vec4u(planes[first + 1u], planes[first + ACROSS + 1u], planes[first + ACROSS],
                 planes[first]);
}

fn is_contested(quad: u32, turn: u32) -> bool {
    let plane = turn % 4u;
    return is_within_rim(place_of(quad, plane), rim_after(turn + 1u)) &&
           any(sides_of(quad, plane) != vec4u(planes[quad + plane * QUADS]));
}

fn list_contested(turn: u32, thread: u32) {
    var found = 0u;
#for i in 0..THREAD_QUADS
    let is_listed${i} = is_contested(thread + ${i}u * GROUP, turn);
    found += u32(is_listed${i});
#endfor
    if found != 0u {
        var at = atomicAdd(&contested_counts[turn], found);
#for i in 0..THREAD_QUADS
        if is_listed${i} {
            contested[at] = thread + ${i}u * GROUP;
            at++;
        }
#endfor
    }
}

fn cost(label: u32, frame: u32, place: vec2u, color: u32) -> i32 {
    let center = center_from(centers[frame * params.labels + label - 1u]);
    let offset = vec2i(place) * 16 + 8 - ((vec2i(center.x, center.y) + 8) << vec2u(params.scale));
    let near = clamp(offset, vec2i(-params.reach), vec2i(params.reach));
    let scaled = (near * params.gain) >> vec2u(GAIN_SHIFT);
    return color_distance(color, center.color) * i32(center.spread & WEIGHT_MASK) +
           i32(center.spread >> WEIGHT_BITS) * 16 + dot(scaled, scaled);
}

fn support(label: u32, sides: vec4u, corners: vec4u) -> i32 {
    return dot(vec4i(sides == vec4u(label)), vec4i(4)) +
        dot(vec4i(corners == vec4u(label)), vec4i(3));
}

fn move_pixel(tile: Tile, quad: u32, turn: u32) {
    let plane = turn % 4u;
    let place = tile.corner + place_of(quad, plane);
    let own = planes[quad + plane * QUADS];
    let sides = sides_of(quad, plane);
    let corners = corners_of(quad, plane);

    var rivals = select(sides, vec4u(0u), sides == vec4u(own)).xwyz;
    rivals = select(rivals, rivals.wzyx, params.reversed != turn / 4u % 2u);
    let pairs = select(rivals.xz, rivals.yw, rivals.xz == vec2u(0u));
    let rival = select(pairs.x, pairs.y, pairs.x == 0u);

    // The label stays connected if its pixels on the sides form one arc.
    let same = sides == vec4u(own);
    let arc_ends = same & !((corners == vec4u(own)) & same.yzwx);
    if own == 0u || rival == 0u || dot(vec4u(arc_ends), vec4u(1u)) != 1u {
        return;
    }
    let color = colors[pixel_at(place, tile.frame)];
    let gained = support(rival, sides, corners) - support(own, sides, corners);
    if cost(rival, tile.frame, place, color) - cost(own, tile.frame, place, color) <
        gained * params.edge_cost {
        planes[quad + plane * QUADS] = rival;
    }
}

@compute @workgroup_size(GROUP)
fn move_boundaries(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                   @builtin(local_invocation_index) thread: u32) {
    let tile = tile_of(params.first_tile + flat_workgroup(id, groups));
    if tile.frame >= params.frames {
        return;
    }
    if thread < ${4 * MOST_PASSES}u {
        atomicStore(&contested_counts[thread], 0u);
    }
    load_tile(tile, thread);
    workgroupBarrier();
    for (var turn = 0u; turn < 4u * params.passes; turn++) {
        // Few pixels lie on a boundary, so they are listed first and then shared evenly.
        list_contested(turn, thread);
        workgroupBarrier();
        let count = atomicLoad(&contested_counts[turn]);
        for (var i = thread; i < count; i += GROUP) {
            move_pixel(tile, contested[i], turn);
        }
        workgroupBarrier();
    }
    store_tile(tile, thread);
}
