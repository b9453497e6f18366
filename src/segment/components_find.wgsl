// Part of components.wgsl: union-find within tiles and then across their borders, after Playne and
// Hawick, "A New Algorithm for Parallel Connected-Component Labelling on GPUs", 2018.

// Workgroup memory limits how many tiles a GPU keeps in flight, so a run's link holds its parent in
// the low bits and, at a root, comes to hold the component's size above them.
const LINK_BITS = 10u;
const LINK_MASK = 0x3ffu;
var<workgroup> links: array<atomic<u32>, 1024>;
// A word for each row, and a bit for each pixel. Most bits stay clear, which saves atomics.
var<workgroup> run_starts: array<atomic<u32>, 32>;
var<workgroup> changes_above: array<atomic<u32>, 32>;
var<workgroup> background_starts: array<atomic<u32>, 32>;
var<workgroup> tile_roots: array<atomic<u32>, 32>;

// Points a run straight at its root. Other threads follow its progress, which shortens chains.
fn flatten_in_tile(run: u32) -> u32 {
    var at = atomicLoad(&links[run]) & LINK_MASK;
    loop {
        let parent = atomicLoad(&links[at]) & LINK_MASK;
        if parent == at {
            break;
        }
        at = parent;
        atomicStore(&links[run], at);
    }
    return at;
}

// The later run comes to point at the earlier. If it had a parent, that is united in its turn.
fn unite_in_tile(one: u32, other: u32) {
    var a = one;
    var b = other;
    while a != b {
        let later = max(a, b);
        b = min(a, b);
        a = atomicMin(&links[later], b);
        if a == later {
            break;
        }
    }
}

fn run_start(x: u32, y: u32) -> u32 {
    // Not firstLeadingBit(), which wgpu's Metal gets wrong for a word of ones.
    return y * TILE + x - countLeadingZeros(atomicLoad(&run_starts[y]) << (31u - x));
}

// Two runs unite where they first meet. `part` picks some pixels of the row.
fn unite_with_row_above(y: u32, part: u32) {
    let starts = atomicLoad(&run_starts[y]) | atomicLoad(&run_starts[y - 1u]);
    for (var rest = starts & ~atomicLoad(&changes_above[y]) & part; rest != 0u; rest &= rest - 1u) {
        let x = firstTrailingBit(rest);
        unite_in_tile(run_start(x, y), run_start(x, y - 1u));
    }
}

// Where the pixel above is equal, those beside it that matter are in its run already.
fn unite_diagonally(y: u32, part: u32, corner: u32, inside: vec2u) {
    for (var rest = atomicLoad(&changes_above[y]) & part; rest != 0u; rest &= rest - 1u) {
        let x = firstTrailingBit(rest);
        for (var side = x - 1u; side != x + 3u; side += 2u) {
            if max(x, side) < min(inside.x, TILE) && y < inside.y &&
                load_sample(corner + y * params.width + x) ==
                    load_sample(corner + (y - 1u) * params.width + side) {
                unite_in_tile(run_start(x, y), run_start(side, y - 1u));
            }
        }
    }
}

// Points runs straight at their roots, and adds their lengths there.
fn flatten_runs(y: u32, part: u32) {
    let starts = atomicLoad(&run_starts[y]);
    let foreground = starts & ~atomicLoad(&background_starts[y]);
    for (var rest = foreground & part; rest != 0u; rest &= rest - 1u) {
        let x = firstTrailingBit(rest);
        let root = flatten_in_tile(y * TILE + x);
        let length = min(countTrailingZeros((starts >> x) >> 1u) + 1u, TILE - x);
        atomicAdd(&links[root], length << LINK_BITS);
        if root == y * TILE + x {
            atomicOr(&tile_roots[y], 1u << x);
        }
    }
}

// What lies outside the image is background.
fn value_in_tile(x: u32, y: u32, corner: u32, inside: vec2u) -> u32 {
    let is_inside = x < inside.x && y < inside.y;
    return select(0u, load_sample(corner + select(0u, y * params.width + x, is_inside)), is_inside);
}

@compute @workgroup_size(32, 8)
fn label_tiles(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
               @builtin(local_invocation_id) local: vec3u,
               @builtin(local_invocation_index) thread: u32) {
    let tile = tile_of(id, groups);
    if tile.z >= params.frames {
        return;
    }
    let x = local.x;
    let corner = pixel_at(tile.x * TILE, tile.y * TILE, tile.z);
    let inside = vec2u(params.width, params.height) - tile.xy * TILE;
    if local.y == 0u {
        atomicStore(&run_starts[x], 0u);
        atomicStore(&changes_above[x], 0u);
        atomicStore(&background_starts[x], 0u);
        atomicStore(&tile_roots[x], 0u);
    }
    var above = value_in_tile(x, local.y * 4u - 1u, corner, inside);
#for i in 0..4
    let y${i} = local.y * 4u + ${i}u;
    let at${i} = y${i} * TILE + x;
    let value${i} = value_in_tile(x, y${i}, corner, inside);
    let left${i} = value_in_tile(x - 1u, y${i}, corner, inside);
    atomicStore(&links[at${i}], at${i});
#endfor
    workgroupBarrier();
#for i in 0..4
    if x == 0u || value${i} != left${i} {
        atomicOr(&run_starts[y${i}], 1u << x);
        if value${i} == 0u {
            atomicOr(&background_starts[y${i}], 1u << x);
        }
    }
    if y${i} != 0u && value${i} != above {
        atomicOr(&changes_above[y${i}], 1u << x);
    }
    above = value${i};
#endfor
    workgroupBarrier();
    // Runs are sparse, so each thread now walks the bits for four pixels of a row.
    let part = 15u << (thread % 8u * 4u);
    if thread >= 8u {
        unite_with_row_above(thread / 8u, part);
        if params.diagonal != 0u {
            unite_diagonally(thread / 8u, part, corner, inside);
        }
    }
    workgroupBarrier();
    flatten_runs(thread / 8u, part);
    workgroupBarrier();
#for i in 0..4
    if x < inside.x && y${i} < inside.y {
        let pixel = corner + y${i} * params.width + x;
        let link = atomicLoad(&links[run_start(x, y${i})]);
        let root = link & LINK_MASK;
        let parent = corner + (root / TILE) * params.width + root % TILE;
        atomicStore(&parents[pixel], select(parent, BACKGROUND, value${i} == 0u));
        if root == at${i} {
            atomicStore(&states[pixel], link >> LINK_BITS);
        }
    }
#endfor
    if local.y == 0u && x < inside.y {
        let row = tile.z * params.height + tile.y * TILE + x;
        roots[row * tiles_across() + tile.x] = atomicLoad(&tile_roots[x]);
    }
}

#import "segment/union_find.wgsl"

// Half the threads take the tile's top border, and half its left.
@compute @workgroup_size(32, 2)
fn join_tiles(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
              @builtin(local_invocation_id) local: vec3u) {
    let tile = tile_of(id, groups);
    let top = local.y == 0u;
    let position = tile.xy * TILE + select(vec2u(0u, local.x), vec2u(local.x, 0u), top);
    if tile.z >= params.frames || any(position >= vec2u(params.width, params.height)) ||
        select(tile.x, tile.y, top) == 0u {
        return;
    }
    let pixel = pixel_at(position.x, position.y, tile.z);
    let along = select(params.width, 1u, top);
    let facing = pixel - select(1u, params.width, top);
    let value = load_sample(pixel);
    if value == 0u {
        return;
    }
    if value == load_sample(facing) {
        // Of a stretch of border between two components, only the first pair need be united.
        if local.x == 0u || value != load_sample(pixel - along) ||
            value != load_sample(facing - along) {
            unite(pixel, facing);
        }
    } else if params.diagonal != 0u {
        let offset = select(position.y, position.x, top);
        if offset > 0u && value == load_sample(facing - along) {
            unite(pixel, facing - along);
        }
        if offset + 1u < select(params.height, params.width, top) &&
            value == load_sample(facing + along) {
            unite(pixel, facing + along);
        }
    }
}
