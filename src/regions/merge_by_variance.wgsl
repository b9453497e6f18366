// The rounds that merge_by_variance.hpp describes. merge_by_variance_cpu.cpp has the same steps in
// the same order. In a round, a thread takes one slot of the table of borders.
#import "gpu/dispatch.wgsl"
#define MAY_FILL 0
#import "regions/border_table.wgsl"
#define SCRATCH_WORDS 0
#import "primitives/workgroup_sums.wgsl"

alias Sum = u32;

struct MergeParams {
    regions: u32,
    channels: u32,
    first_weight: u32,
    round: u32,
    spacing: u32,
    counts_borders: u32,
    merges: u32,
    occupied: u32,
}

struct MergeProgress {
    occupied: atomic<u32>,
    merges: atomic<u32>,
    borders: atomic<u32>,
}

struct MergeLink {
    least_key: atomic<u32>,
    choice: atomic<u32>,
    parent: u32,
}

@group(0) @binding(0) var<uniform> params: MergeParams;
@group(0) @binding(1) var<storage, read> areas: array<u32>;
@group(0) @binding(2) var<storage, read> means: array<f32>;
@group(0) @binding(3) var<storage, read> variances: array<f32>;
@group(0) @binding(4) var<storage, read_write> totals: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> moments: array<u32>;
@group(0) @binding(6) var<storage, read_write> links: array<MergeLink>;
@group(0) @binding(7) var<storage, read_write> ranks: array<u32>;
@group(0) @binding(8) var<storage, read_write> progress: MergeProgress;
@group(0) @binding(9) var<storage, read_write> old_pairs: array<vec2u>;
@group(0) @binding(10) var<storage, read_write> old_lengths: array<u32>;
@group(0) @binding(11) var<storage, read_write> keys: array<u32>;
@group(0) @binding(12) var<storage, read_write> bins: array<atomic<u32>>;
@group(0) @binding(13) var<storage, read_write> pairs: array<atomic<u32>>;
@group(0) @binding(14) var<storage, read_write> lengths: array<atomic<u32>>;
@group(0) @binding(15) var<storage, read> order: array<u32>;
@group(0) @binding(16) var<storage, read_write> kept: array<u32>;
@group(0) @binding(17) var<storage, read> numbers: array<u32>;
@group(0) @binding(18) var<storage, read_write> new_labels: array<u32>;

const THREADS = ${THREADS}u;
const NONE = 0xffffffffu;
const WAITING_KEY = ${WAITING_KEY}u;
#define THREAD_BINS (1 << KEY_BIN_BITS) / THREADS

fn item_of(id: vec3u, groups: vec3u, thread: u32) -> u32 {
    return flat_workgroup(id, groups) * THREADS + thread;
}

// The two regions of a slot, or NONE.
fn border_at(slot: u32) -> vec2u {
    if slot >= arrayLength(&old_pairs) {
        return vec2u(NONE);
    }
    return old_pairs[slot] - 1u;
}

// Fixed point.

// Of a value from 1 up, in 1/65536.
fn logarithm(value: u32) -> u32 {
    const curve = vec3u(${LOG_CURVE});
    let zeros = countLeadingZeros(value);
    let x = ((value << zeros) >> 15u) & 0xffffu;
    let bend = curve.x - ((x * (curve.y - ((x * curve.z) >> 16u))) >> 16u);
    return ((31u - zeros) << 16u) + x + ((((x * (65536u - x)) >> 16u) * bend) >> 16u);
}

// `share` is below 65536, which stands for 1.
fn part(value: u32, share: u32) -> u32 {
    return (value >> 16u) * share + (((value & 0xffffu) * share) >> 16u);
}

fn square_of_mean(mean: u32) -> u32 {
    return wide_shifted_left(full_product(mean, mean), ${32 + SQUARE_BITS - 2 * MEAN_BITS}u).y;
}

// A region's totals and moments.

fn totals_of(region: u32) -> u32 {
    return region * (1u + 2u * params.channels);
}

fn moments_of(region: u32) -> u32 {
    return region * (2u + 2u * params.channels);
}

fn load_total(at: u32) -> vec2u {
    return vec2u(atomicLoad(&totals[2u * at]), atomicLoad(&totals[2u * at + 1u]));
}

fn store_total(at: u32, value: vec2u) {
    atomicStore(&totals[2u * at], value.x);
    atomicStore(&totals[2u * at + 1u], value.y);
}

fn add_total(at: u32, value: vec2u) {
    let carry = u32(atomicAdd(&totals[2u * at], value.x) > ~value.x);
    atomicAdd(&totals[2u * at + 1u], value.y + carry);
}

fn weight_of(channel: u32) -> u32 {
    return select(1u, params.first_weight, channel == 0u);
}

// Returns the channel's part of the entropy.
fn store_channel(region: u32, channel: u32, mean: u32, mean_square: u32) -> u32 {
    let variance =
        mean_square - min(mean_square, square_of_mean(mean)) + ${VARIANCE_FLOOR << SQUARE_BITS}u;
    moments[moments_of(region) + 2u + 2u * channel] = mean;
    moments[moments_of(region) + 3u + 2u * channel] = variance;
    return weight_of(channel) * logarithm(variance);
}

fn store_area_and_entropy(region: u32, area: u32, entropy: u32) {
    moments[moments_of(region)] = area;
    moments[moments_of(region) + 1u] = entropy;
}

fn update_moments(region: u32) {
    let at = totals_of(region);
    let area = load_total(at).x;
    var entropy = 0u;
    for (var channel = 0u; channel < params.channels; channel++) {
        let mean = wide_quotient(load_total(at + 1u + 2u * channel), area);
        let mean_square = wide_quotient(load_total(at + 2u + 2u * channel), area);
        entropy += store_channel(region, channel, mean, mean_square);
    }
    store_area_and_entropy(region, area, entropy);
}

fn forget_choice(region: u32) {
    atomicStore(&links[region].least_key, NONE);
    atomicStore(&links[region].choice, NONE);
}

@compute @workgroup_size(THREADS)
fn start(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
         @builtin(local_invocation_index) thread: u32) {
    let region = item_of(id, groups, thread);
    if region >= params.regions {
        return;
    }
    let area = areas[region];
    let at = totals_of(region);
    var entropy = 0u;
    for (var channel = 0u; channel < params.channels; channel++) {
        let index = region * params.channels + channel;
        let mean = u32(means[index] * ${1 << MEAN_BITS}.0);
        let mean_square = u32(variances[index] * ${1 << SQUARE_BITS}.0) + square_of_mean(mean);
        store_total(at + 1u + 2u * channel, full_product(mean, area));
        store_total(at + 2u + 2u * channel, full_product(mean_square, area));
        entropy += store_channel(region, channel, mean, mean_square);
    }
    store_total(at, vec2u(area, 0u));
    store_area_and_entropy(region, area, entropy);
    forget_choice(region);
    links[region].parent = region;
    ranks[region] = select(${UNMERGED_RANK}u, ${EMPTY_RANK}u, area == 0u);
    ranks[params.regions + region] = region;
    if area != 0u {
        atomicAdd(&progress.occupied, 1u);
    }
}

// A round: weigh, choose, join and relink.

fn key_of(border: vec2u, length: u32) -> u32 {
    let ends = vec2u(moments_of(border.x), moments_of(border.y));
    let at = select(ends, ends.yx, moments[ends.y] < moments[ends.x]);
    let smaller = moments[at.x];
    let both = smaller + moments[at.y];
    let drop = 16u - min(countLeadingZeros(both), 16u);
    let p = max(((smaller >> drop) << 16u) / (both >> drop), ${65536 >> MOST_RATIO_BITS}u);
    let q = 65536u - p;
    let pq = part(p, q);

    // The cost for each pixel of the two.
    var entropy = part(${SIZE_WEIGHT}u, pq);
    for (var channel = 0u; channel < params.channels; channel++) {
        let field = at + 2u + 2u * channel;
        let mean = vec2u(moments[field.x], moments[field.y]);
        let apart = (max(mean.x, mean.y) - min(mean.x, mean.y)) >> ${MEAN_BITS - SQUARE_BITS / 2}u;
        let variance =
            part(moments[field.x + 1u], p) + part(moments[field.y + 1u], q) + part(apart * apart, pq);
        entropy += weight_of(channel) * logarithm(variance);
    }
    let before = part(moments[at.x + 1u], p) + part(moments[at.y + 1u], q);
    let rise = max(entropy, before + 1u) - before;

    let above = logarithm(rise) + 3u * logarithm(smaller) / 2u + ${KEY_OFFSET_OCTAVES << 16}u;
    let below = logarithm(p) + logarithm(length);
    let cost = min((above - min(above, below)) >> 6u, ${MOST_KEY >> KEY_HASH_BITS}u);
    let hash = pair_hash(pair_hash(border.x, params.round), border.y);
    return (cost << ${KEY_HASH_BITS}u) | (hash >> ${32 - KEY_HASH_BITS}u);
}

@compute @workgroup_size(THREADS)
fn weigh(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
         @builtin(local_invocation_index) thread: u32) {
    let slot = item_of(id, groups, thread);
    if slot < THREADS {
#for i in 0..THREAD_BINS
        atomicStore(&bins[slot + ${i}u * THREADS], 0u);
#endfor
        atomicStore(&progress.borders, 0u);
    }
    let border = border_at(slot);
    if border.x != NONE {
        let key = key_of(border, old_lengths[slot]);
        keys[slot] = key;
        atomicMin(&links[border.x].least_key, key);
        atomicMin(&links[border.y].least_key, key);
    }
}

fn least_key_of(region: u32) -> u32 {
    return atomicLoad(&links[region].least_key);
}

// The key with which a region's choice competes with the others.
fn bid_of(region: u32, key: u32, is_mutual: bool) -> u32 {
    let waits = pair_hash(pair_hash(region, params.round), region) >= 0x80000000u;
    return select(select(key + ${KEY_OCTAVE}u, WAITING_KEY, waits), key, is_mutual);
}

fn bin_of(bid: u32) -> u32 {
    return bid >> ${32 - KEY_BIN_BITS}u;
}

@compute @workgroup_size(THREADS)
fn choose(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
          @builtin(local_invocation_index) thread: u32) {
    let slot = item_of(id, groups, thread);
    let border = border_at(slot);
    if border.x == NONE {
        return;
    }
    let key = keys[slot];
    let chooses = vec2u(least_key_of(border.x), least_key_of(border.y)) == vec2u(key);
    if chooses.x {
        atomicMin(&links[border.x].choice, border.y);
    }
    if chooses.y {
        atomicMin(&links[border.y].choice, border.x);
    }
    if any(chooses) {
        let bid = bid_of(select(border.x, border.y, chooses.y), key, all(chooses));
        atomicAdd(&bins[bin_of(bid)], 1u);
    }
}

var<workgroup> last_bin_taken: u32;

// The bin that completes the round's share of the choices. All threads must call this.
fn find_last_bin(thread: u32) -> u32 {
    var own = 0u;
#for i in 0..THREAD_BINS
    let count${i} = atomicLoad(&bins[thread * ${THREAD_BINS}u + ${i}u]);
    own += count${i};
#endfor
    let sums = workgroup_sums(own, thread);
    let wanted = sums.total / ${CHOICES_PER_MERGE}u;
    var before = sums.before;
#for i in 0..THREAD_BINS
    if before <= wanted && wanted < before + count${i} {
        last_bin_taken = thread * ${THREAD_BINS}u + ${i}u;
    }
    before += count${i};
#endfor
    workgroupBarrier();
    return min(last_bin_taken, bin_of(WAITING_KEY) - 1u);
}

fn choice_of(region: u32) -> u32 {
    return atomicLoad(&links[region].choice);
}

// Of two regions that choose each other, the first stays.
fn bid_to_join(region: u32) -> u32 {
    let other = choice_of(region);
    let key = least_key_of(region);
    let stays = choice_of(other) == region && region < other;
    return select(bid_of(region, key, least_key_of(other) == key), WAITING_KEY, stays);
}

@compute @workgroup_size(THREADS)
fn join(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    let last_bin = find_last_bin(thread);
    let border = border_at(item_of(id, groups, thread));
    if border.x == NONE {
        return;
    }
    let ends = select(border, border.yx, choice_of(border.y) == border.x);
    let region = ends.x;
    if choice_of(region) != ends.y {
        return;
    }
    let bid = bid_to_join(region);
    if bin_of(bid) > last_bin {
        return;
    }
    var root = ends.y;
    while bin_of(bid_to_join(root)) <= last_bin {
        root = choice_of(root);
    }
    for (var field = 0u; field < totals_of(1u); field++) {
        add_total(totals_of(root) + field, load_total(totals_of(region) + field));
    }
    links[region].parent = ends.y;
    ranks[region] = (params.round << ${32 - RANK_ROUND_BITS}u) | (bid >> ${RANK_ROUND_BITS}u);
    atomicAdd(&progress.merges, 1u);
}

fn root_of(region: u32) -> u32 {
    var root = region;
    while links[root].parent != root {
        root = links[root].parent;
    }
    return root;
}

@compute @workgroup_size(THREADS)
fn relink(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
          @builtin(local_invocation_index) thread: u32) {
    let slot = item_of(id, groups, thread);
    let border = border_at(slot);
    if border.x == NONE {
        return;
    }
    let length = old_lengths[slot];
    old_pairs[slot] = vec2u(0u);
    old_lengths[slot] = 0u;
    let a = root_of(border.x);
    let b = root_of(border.y);
    if a == b {
        // Threads that do this for one root all write the same.
        update_moments(a);
        return;
    }
    forget_choice(a);
    forget_choice(b);
    let is_new = add_border(min(a, b) + 1u, max(a, b) + 1u, length);
    if is_new && params.counts_borders != 0u {
        atomicAdd(&progress.borders, 1u);
    }
}

// A cut.

@compute @workgroup_size(THREADS)
fn mark_kept(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
             @builtin(local_invocation_index) thread: u32) {
    let place = item_of(id, groups, thread);
    if place < params.regions {
        kept[order[place]] = u32(place >= params.merges && place < params.occupied);
    }
}

@compute @workgroup_size(THREADS)
fn renumber(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
            @builtin(local_invocation_index) thread: u32) {
    let region = item_of(id, groups, thread);
    if region >= params.regions {
        return;
    }
    var root = region;
    while kept[root] == 0u && links[root].parent != root {
        root = links[root].parent;
    }
    new_labels[region] = numbers[root];
}
