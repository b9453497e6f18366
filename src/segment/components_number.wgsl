// Part of components.wgsl: numbers the components that are kept, and gives each pixel its label.
#define SCRATCH_WORDS 0
#import "primitives/workgroup_sums.wgsl"

alias Sum = u32;

fn cluster_words() -> u32 {
    return ceil_div(params.clusters, 32u);
}

fn pages_in_frame() -> u32 {
    return ceil_div(cluster_words() + tiles_across() * params.height, GROUP);
}

@compute @workgroup_size(GROUP)
fn rank_kept(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
             @builtin(local_invocation_index) thread: u32) {
    let page = flat_workgroup(id, groups);
    let frame = page / pages_in_frame();
    if frame >= params.frames {
        return;
    }
    let index = (page % pages_in_frame()) * GROUP + thread;
    let frame_words = tiles_across() * params.height;
    var bits = 0u;
    if index < cluster_words() {
        let first = frame * params.clusters + index * 32u;
        let last = min(31u, params.clusters - 1u - index * 32u);
        // Here and below, several loads overlap. The spare ones repeat another.
        for (var eight = 0u; eight <= last; eight += 8u) {
#for i in 0..8
            let bit${i} = min(eight + ${i}u, last);
            let holder${i} = atomicLoad(&largest[first + bit${i}]);
#endfor
#for i in 0..8
            bits |= min(holder${i}, 1u) << bit${i};
#endfor
        }
    } else if index - cluster_words() < frame_words {
        var word = root_word(frame * frame_words + index - cluster_words());
        while word.bits != 0u {
            let spare = word.first + firstTrailingBit(word.bits);
#for i in 0..4
            let is_spare${i} = word.bits == 0u;
            let root${i} = select(take_root(&word), spare, is_spare${i});
            let state${i} = atomicLoad(&states[root${i}]);
#endfor
#for i in 0..4
            bits |= u32(state${i} == LARGE || state${i} == UNDECIDED) << (root${i} - word.first);
#endfor
        }
    }
    let before = workgroup_sums(countOneBits(bits), thread).before;
    kept[page * GROUP + thread] = vec2u(bits, before);
    if thread == GROUP - 1u {
        page_starts[page] = before + countOneBits(bits);
    }
}

@compute @workgroup_size(GROUP)
fn sum_pages(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
              @builtin(local_invocation_index) thread: u32) {
    let frame = flat_workgroup(id, groups);
    if frame >= params.frames {
        return;
    }
    let pages = pages_in_frame();
    let share = ceil_div(pages, GROUP);
    let first = frame * pages + min(thread * share, pages);
    let end = frame * pages + min((thread + 1u) * share, pages);
    var own = 0u;
    for (var page = first; page < end; page++) {
        own += page_starts[page];
    }
    var sum = workgroup_sums(own, thread).before;
    for (var page = first; page < end; page++) {
        let count = page_starts[page];
        page_starts[page] = sum;
        sum += count;
    }
    if thread == GROUP - 1u {
        counts[frame] = sum;
    }
}

// The number of a kept component, which may be past max_label.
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
    let index = frame * pages_in_frame() * GROUP + place.x;
    let word = kept[index];
    return page_starts[index / GROUP] + word.y + countOneBits(word.x << (31u - place.y));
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
    let first = flat_workgroup(id, groups) * GROUP * ${PAINT_PIXELS}u + thread;
    let end = pixel_at(0u, 0u, params.frames);
#for i in 0..PAINT_PIXELS
    let pixel${i} = first + ${i}u * GROUP;
    var parent${i} = BACKGROUND;
    if pixel${i} < end {
        parent${i} = labels[pixel${i}];
    }
#endfor
#for i in 0..PAINT_PIXELS
    if pixel${i} < end {
        let state = settled_states[min(parent${i}, end - 1u)];
        labels[pixel${i}] = select(state & ~RESOLVED, 0u, parent${i} == BACKGROUND);
    }
#endfor
}
