// Part of components.wgsl: measures the components, and finds each fragment a neighbour by the rules in
// components.hpp.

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

// Several threads take the bits of a word in turn.
fn share_of_roots(thread: u32) -> RootWord {
    var word = root_word(thread >> countTrailingZeros(params.word_threads));
    let first_share = 0xffffffffu / (0xffffffffu >> (32u - params.word_threads));
    word.bits &= first_share << (thread & (params.word_threads - 1u));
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

fn extras_of(frame: u32) -> u32 {
    return params.frames * params.clusters + frame;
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
        var held = 0u;
        loop {
            if holder != 0u {
                held = atomicLoad(&states[holder - 1u]);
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
        // Whichever of the two has lost, this meets each extra once.
        if min(size, held) >= params.min_size {
            atomicAdd(&largest[extras_of(word.frame)], 1u);
        }
    }
}

@compute @workgroup_size(GROUP)
fn classify(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
            @builtin(local_invocation_index) thread: u32) {
    var word = share_of_roots(flat_workgroup(id, groups) * GROUP + thread);
    while word.bits != 0u {
        let part = take_root(&word);
        // A later part of a component takes its label from the root, just as a fragment does.
        var state = atomicLoad(&parents[part]);
        if state == part {
            let is_crowded = atomicLoad(&largest[extras_of(word.frame)]) > params.most_extras;
            let min_size = params.min_size * select(1u, 2u, is_crowded);
            state = select(UNDECIDED, LARGE, atomicLoad(&states[part]) >= min_size);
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

fn penalty_of(state: u32) -> i32 {
    return select(${FRAGMENT_COST}, 0, state > UNDECIDED);
}

// Lets a fragment on one side of a border consider the component on the other.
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
var<workgroup> borders: array<u32, ${GROUP_THREADS * BORDER_ROWS}>;
var<workgroup> border_count: atomic<u32>;

// Borders are sparse, so they are listed first and then shared evenly among the threads.
@compute @workgroup_size(32, 8)
fn choose_neighbors(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                    @builtin(local_invocation_id) local: vec3u,
                    @builtin(local_invocation_index) thread: u32) {
    let size = vec2u(TILE, 8u * params.border_rows);
    let tile =
        locate_tile(flat_workgroup(id, groups), tiles_across(), ceil_div(params.height, size.y));
    if tile.z >= params.frames {
        return;
    }
    if thread == 0u {
        atomicStore(&border_count, 0u);
    }
    workgroupBarrier();
    let corner = pixel_at(tile.x * TILE, tile.y * size.y, tile.z);
    let inside = vec2u(params.width, params.height) - tile.xy * size;
    let x = local.x;
    var above = vec2u(0u);
#for i in 0..BORDER_ROWS
    let y${i} = local.y * params.border_rows + ${i}u;
    if ${i}u < params.border_rows && x < inside.x && y${i} < inside.y {
        let pixel = corner + y${i} * params.width + x;
        let value = samples[pixel];
        let across = select(0u, 1u, x + 1u < inside.x);
        let down = select(0u, params.width, y${i} + 1u < inside.y);
        let right = samples[pixel + across];
        let below = samples[pixel + down];
        let below_right = samples[pixel + across + down];
        // A border that continues another lies between the same two components.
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
