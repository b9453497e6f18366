// Connected pieces: union-find within tiles and then across their borders, after Playne and Hawick,
// "A New Algorithm for Parallel Connected-Component Labelling on GPUs", 2018. pieces.hpp has the
// rules for fragments. The entry points stand in the order in which they run.
#import "segment/plane.wgsl"
#import "gpu/samples.wgsl"

struct PieceParams {
    width: u32,
    height: u32,
    frames: u32,
    clusters: u32,
    min_size: u32,
    diagonal: u32,
    max_label: u32,
    padding: u32,
}

@group(0) @binding(0) var<uniform> params: PieceParams;
@group(0) @binding(1) var<storage, read> samples: array<u32>;
// A pixel points to the root of its piece within the tile, and that root to the whole piece's.
@group(0) @binding(2) var<storage, read_write> parents: array<atomic<u32>>;
// Set at roots only: first a size, then one of the states below or the root of the piece to join.
@group(0) @binding(3) var<storage, read_write> states: array<atomic<u32>>;
// A bit for each root within a tile, in a word for each row of a tile.
@group(0) @binding(4) var<storage, read_write> roots: array<u32>;
// For each cluster, 1 + the root of its largest piece.
@group(0) @binding(5) var<storage, read_write> largest: array<atomic<u32>>;
// A bit for each cluster and then for each pixel, set for kept pieces, and the count of earlier set
// bits in the same block of words.
@group(0) @binding(6) var<storage, read_write> kept: array<vec2u>;
@group(0) @binding(7) var<storage, read_write> block_starts: array<u32>;
@group(0) @binding(8) var<storage, read_write> counts: array<u32>;
// The parents once they no longer change. Plain loads are cached, and atomic ones are not.
@group(0) @binding(9) var<storage, read> settled_parents: array<u32>;
@group(0) @binding(10) var<storage, read> centers: array<Center>;
@group(0) @binding(11) var<storage, read_write> label_centers: array<Center>;

const TILE = 32u;
const GROUP = 256u;
const BACKGROUND = 0xffffffffu;

const UNDECIDED = 0x40000000u;  // A fragment that has found no neighbour yet.
const LARGEST = 0x40000001u;
const LARGE = 0x40000002u;
const RESOLVED = 0x80000000u;  // With the label in the low bits.

fn tiles_across() -> u32 {
    return ceil_div(params.width, TILE);
}

fn tile_of(id: vec3u, groups: vec3u) -> vec3u {
    return locate_tile(flat_workgroup(id, groups), tiles_across(), ceil_div(params.height, TILE));
}

fn pixel_at(x: u32, y: u32, frame: u32) -> u32 {
    return (frame * params.height + y) * params.width + x;
}

// Workgroup memory limits how many tiles a GPU keeps in flight, so a run's link holds its parent in
// the low bits and, at a root, comes to hold the piece's size above them.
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
    return y * TILE + firstLeadingBit(atomicLoad(&run_starts[y]) & (0xffffffffu >> (31u - x)));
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

// Halves the path as it goes, so that a piece that crosses many tiles leaves no long chain.
fn find(start: u32) -> u32 {
    var at = start;
    var parent = atomicLoad(&parents[at]);
    while parent != at {
        let grandparent = atomicLoad(&parents[parent]);
        if grandparent != parent {
            atomicMin(&parents[at], grandparent);
        }
        at = parent;
        parent = grandparent;
    }
    return at;
}

fn unite(one: u32, other: u32) {
    var a = atomicLoad(&parents[one]);
    var b = atomicLoad(&parents[other]);
    loop {
        a = find(a);
        b = find(b);
        if a == b {
            break;
        }
        if atomicCompareExchangeWeak(&parents[max(a, b)], max(a, b), min(a, b)).exchanged {
            break;
        }
    }
}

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
        // Of a stretch of border between two pieces, only the first pair need be united.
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

// The roots in 32 pixels of a row, from the pixel `first`.
struct RootWord {
    bits: u32,
    first: u32,
    frame: u32,
}

fn root_word(word: u32) -> RootWord {
    let place = locate_tile(word, tiles_across(), params.height);
    if place.z >= params.frames {
        return RootWord();
    }
    return RootWord(roots[word], pixel_at(place.x * TILE, place.y, place.z), place.z);
}

// Four threads share a word, since each root costs a chain of loads and the longest sets the pace.
fn share_of_roots(thread: u32) -> RootWord {
    var word = root_word(thread / 4u);
    word.bits &= 0x11111111u << (thread % 4u);
    return word;
}

fn take_root(word: ptr<function, RootWord>) -> u32 {
    let root = (*word).first + firstTrailingBit((*word).bits);
    (*word).bits &= (*word).bits - 1u;
    return root;
}

@compute @workgroup_size(GROUP)
fn gather_sizes(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                @builtin(local_invocation_index) thread: u32) {
    var word = share_of_roots(flat_workgroup(id, groups) * GROUP + thread);
    while word.bits != 0u {
        let part = take_root(&word);
        let root = find(part);
        if root != part {
            atomicMin(&parents[part], root);
            atomicAdd(&states[root], atomicLoad(&states[part]));
        }
    }
}

fn cluster_of(pixel: u32, frame: u32) -> u32 {
    return frame * params.clusters + min(samples[pixel], params.clusters) - 1u;
}

@compute @workgroup_size(GROUP)
fn find_largest(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                @builtin(local_invocation_index) thread: u32) {
    var word = share_of_roots(flat_workgroup(id, groups) * GROUP + thread);
    while word.bits != 0u {
        let root = take_root(&word);
        if atomicLoad(&parents[root]) != root {
            continue;
        }
        let size = atomicLoad(&states[root]);
        let cluster = cluster_of(root, word.frame);
        var holder = atomicLoad(&largest[cluster]);
        loop {
            if holder != 0u {
                let held = atomicLoad(&states[holder - 1u]);
                if held > size || (held == size && holder <= root) {
                    break;
                }
            }
            let swap = atomicCompareExchangeWeak(&largest[cluster], holder, root + 1u);
            if swap.exchanged {
                break;
            }
            holder = swap.old_value;
        }
    }
}

@compute @workgroup_size(GROUP)
fn classify(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
            @builtin(local_invocation_index) thread: u32) {
    var word = share_of_roots(flat_workgroup(id, groups) * GROUP + thread);
    while word.bits != 0u {
        let part = take_root(&word);
        // A later part of a piece takes its label from the root, just as a fragment does.
        var state = atomicLoad(&parents[part]);
        if state == part {
            state = select(UNDECIDED, LARGE, atomicLoad(&states[part]) >= params.min_size);
            if params.clusters != 0u &&
                atomicLoad(&largest[cluster_of(part, word.frame)]) == part + 1u {
                state = LARGEST;
            }
        }
        atomicStore(&states[part], state);
    }
}

fn color_of(pixel: u32, frame: u32) -> u32 {
    return centers[cluster_of(pixel, frame)].color;
}

// Any kept piece is nearer than any fragment.
fn penalty_of(state: u32) -> i32 {
    return select(1 << 22u, 0, state > UNDECIDED);
}

// Lets a fragment on one side of a border consider the piece on the other.
fn introduce(one: u32, other: u32, frame: u32) {
    let a = settled_parents[settled_parents[one]];
    let b = settled_parents[settled_parents[other]];
    let found = vec2u(atomicLoad(&states[a]), atomicLoad(&states[b]));
    if all(found > vec2u(UNDECIDED)) {
        return;
    }
    let colors = vec2u(color_of(one, frame), color_of(other, frame));
    let first_joins = found.y > UNDECIDED || (found.x <= UNDECIDED && a > b);
    let fragment = select(b, a, first_joins);
    let neighbor = select(a, b, first_joins);
    let color = select(colors.y, colors.x, first_joins);
    let distance = color_distance(colors.x, colors.y) + penalty_of(max(found.x, found.y));
    var choice = select(found.y, found.x, first_joins);
    while choice != neighbor {
        if choice != UNDECIDED {
            let held = color_distance(color, color_of(choice, frame)) +
                       penalty_of(atomicLoad(&states[choice]));
            if held < distance || (held == distance && choice < neighbor) {
                break;
            }
        }
        let swap = atomicCompareExchangeWeak(&states[fragment], choice, neighbor);
        choice = select(swap.old_value, neighbor, swap.exchanged);
    }
}

// The pixels of a tile that have a border: the place, and a bit each for the right and lower side.
var<workgroup> borders: array<u32, 1024>;
var<workgroup> border_count: atomic<u32>;

// Borders are sparse, so they are listed first and then shared evenly among the threads.
@compute @workgroup_size(32, 8)
fn choose_neighbors(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                    @builtin(local_invocation_id) local: vec3u,
                    @builtin(local_invocation_index) thread: u32) {
    let tile = tile_of(id, groups);
    if tile.z >= params.frames {
        return;
    }
    if thread == 0u {
        atomicStore(&border_count, 0u);
    }
    workgroupBarrier();
    let corner = pixel_at(tile.x * TILE, tile.y * TILE, tile.z);
    let inside = vec2u(params.width, params.height) - tile.xy * TILE;
    let x = local.x;
    var above = vec2u(0u);
#for i in 0..4
    let y${i} = local.y * 4u + ${i}u;
    if x < inside.x && y${i} < inside.y {
        let pixel = corner + y${i} * params.width + x;
        let value = samples[pixel];
        let across = select(0u, 1u, x + 1u < inside.x);
        let down = select(0u, params.width, y${i} + 1u < inside.y);
        let right = samples[pixel + across];
        let below = samples[pixel + down];
        let below_right = samples[pixel + across + down];
        // A border that continues another lies between the same two pieces.
        let at_right =
            value != right && min(value, right) != 0u && any(above != vec2u(value, right));
        let at_bottom =
            value != below && min(value, below) != 0u &&
            (across == 0u || value != right || below != below_right);
        if at_right || at_bottom {
            borders[atomicAdd(&border_count, 1u)] =
                (y${i} * TILE + x) * 4u + u32(at_bottom) * 2u + u32(at_right);
        }
        above = vec2u(value, right);
    }
#endfor
    workgroupBarrier();
    let count = atomicLoad(&border_count);
    for (var i = thread; i < 2u * count; i += GROUP) {
        let border = borders[i / 2u];
        let pixel = corner + (border / 4u / TILE) * params.width + border / 4u % TILE;
        if (border & (1u << (i % 2u))) != 0u {
            introduce(pixel, pixel + select(1u, params.width, i % 2u == 1u), tile.z);
        }
    }
}

fn cluster_words() -> u32 {
    return ceil_div(params.clusters, 32u);
}

fn blocks_in_frame() -> u32 {
    return ceil_div(cluster_words() + tiles_across() * params.height, GROUP);
}

var<workgroup> partial_sums: array<u32, GROUP>;
var<workgroup> row_sums: array<u32, 16>;

// The sum of the values of the earlier threads, as 16 rows of 16.
fn sum_before(thread: u32, value: u32) -> u32 {
    partial_sums[thread] = value;
    workgroupBarrier();
    var sum = 0u;
    for (var i = thread & ~15u; i < thread; i++) {
        sum += partial_sums[i];
    }
    if thread % 16u == 15u {
        row_sums[thread / 16u] = sum + value;
    }
    workgroupBarrier();
    for (var i = 0u; i < thread / 16u; i++) {
        sum += row_sums[i];
    }
    return sum;
}

@compute @workgroup_size(GROUP)
fn rank_kept(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
             @builtin(local_invocation_index) thread: u32) {
    let block = flat_workgroup(id, groups);
    let frame = block / blocks_in_frame();
    if frame >= params.frames {
        return;
    }
    let index = (block % blocks_in_frame()) * GROUP + thread;
    let frame_words = tiles_across() * params.height;
    var bits = 0u;
    if index < cluster_words() {
        let first = frame * params.clusters + index * 32u;
        for (var bit = 0u; bit < min(32u, params.clusters - index * 32u); bit++) {
            bits |= min(atomicLoad(&largest[first + bit]), 1u) << bit;
        }
    } else if index - cluster_words() < frame_words {
        var word = root_word(frame * frame_words + index - cluster_words());
        while word.bits != 0u {
            let root = take_root(&word);
            let state = atomicLoad(&states[root]);
            bits |= u32(state == LARGE || state == UNDECIDED) << (root - word.first);
        }
    }
    let before = sum_before(thread, countOneBits(bits));
    kept[block * GROUP + thread] = vec2u(bits, before);
    if thread == GROUP - 1u {
        block_starts[block] = before + countOneBits(bits);
    }
}

@compute @workgroup_size(GROUP)
fn sum_blocks(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
              @builtin(local_invocation_index) thread: u32) {
    let frame = flat_workgroup(id, groups);
    if frame >= params.frames {
        return;
    }
    let blocks = blocks_in_frame();
    let share = ceil_div(blocks, GROUP);
    let first = frame * blocks + min(thread * share, blocks);
    let end = frame * blocks + min((thread + 1u) * share, blocks);
    var own = 0u;
    for (var block = first; block < end; block++) {
        own += block_starts[block];
    }
    var sum = sum_before(thread, own);
    for (var block = first; block < end; block++) {
        let count = block_starts[block];
        block_starts[block] = sum;
        sum += count;
    }
    if thread == GROUP - 1u {
        counts[frame] = sum;
    }
}

// The number of a kept piece, which may be past max_label.
fn number_of(root: u32, state: u32, frame: u32) -> u32 {
    var place = vec2u();
    if state == LARGEST {
        let cluster = cluster_of(root, 0u);
        place = vec2u(cluster / 32u, cluster % 32u);
    } else {
        let y = root / params.width - frame * params.height;
        let x = root % params.width;
        place = vec2u(cluster_words() + y * tiles_across() + x / TILE, x % TILE);
    }
    let index = frame * blocks_in_frame() * GROUP + place.x;
    let word = kept[index];
    return block_starts[index / GROUP] + word.y + countOneBits(word.x << (31u - place.y));
}

@compute @workgroup_size(GROUP)
fn resolve(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
           @builtin(local_invocation_index) thread: u32) {
    var word = share_of_roots(flat_workgroup(id, groups) * GROUP + thread);
    while word.bits != 0u {
        let part = take_root(&word);
        var at = part;
        var state = atomicLoad(&states[at]);
        while state < UNDECIDED {
            // Other threads follow the progress of this one, which makes long chains short.
            at = state;
            atomicStore(&states[part], at);
            state = atomicLoad(&states[at]);
        }
        if state < RESOLVED {
            let number = number_of(at, state, word.frame);
#if COPY_CENTERS
            if at == part && number <= params.max_label {
                var center = centers[cluster_of(at, word.frame)];
                center.color &= ~FROZEN_CENTER;
                label_centers[word.frame * params.max_label + number - 1u] = center;
            }
#endif
            state = RESOLVED | min(number, params.max_label);
        }
        atomicStore(&states[part], state);
    }
}

// The arrays again without atomics, for the last pass.
@group(0) @binding(12) var<storage, read_write> labels: array<u32>;
@group(0) @binding(13) var<storage, read> settled_states: array<u32>;

@compute @workgroup_size(GROUP)
fn paint(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
         @builtin(local_invocation_index) thread: u32) {
    let first = flat_workgroup(id, groups) * GROUP * 4u + thread;
    let end = pixel_at(0u, 0u, params.frames);
#for i in 0..4
    let pixel${i} = first + ${i}u * GROUP;
    var parent${i} = BACKGROUND;
    if pixel${i} < end {
        parent${i} = labels[pixel${i}];
    }
#endfor
#for i in 0..4
    if pixel${i} < end {
        let state = settled_states[min(parent${i}, end - 1u)];
        labels[pixel${i}] = select(state & ~RESOLVED, 0u, parent${i} == BACKGROUND);
    }
#endfor
}
