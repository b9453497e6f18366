// Clustering of bands: see band_clusters.hpp. band_clusters_cpu.cpp has the same stages in the same
// order. In the passes over pixels, a thread takes a few rows of one column, or a patch of a few.
#import "segment/band_map.wgsl"
#import "segment/band_costs.wgsl"
#import "segment/moments.wgsl"

struct BandClusterParams {
    size: vec4u,
    cells: vec4u,
    pitch: vec4u,
    step: vec4u,
    gain: vec4i,
    reach: vec4i,
    threads: vec2u,
    bound: vec2u,
    variance_floor: u32,
    weight: u32,
    bias_per_octave: u32,
    most_distance: u32,
    bands: u32,
    slabs: u32,
    least_pixels: u32,
    full_cost: u32,
}

@group(0) @binding(0) var<uniform> params: BandClusterParams;
@group(0) @binding(1) var<storage, read> levels: array<u32>;
@group(0) @binding(2) var<storage, read> centers: array<BandCenter>;
@group(0) @binding(3) var<storage, read> means: array<u32>;
@group(0) @binding(4) var<storage, read_write> labels: array<u32>;
@group(0) @binding(5) var<storage, read> given_labels: array<u32>;
@group(0) @binding(6) var<storage, read_write> growing_sums: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read_write> moved_centers: array<BandCenter>;
@group(0) @binding(8) var<storage, read_write> moved_means: array<u32>;
@group(0) @binding(9) var<storage, read_write> sums: array<vec2u>;
@group(0) @binding(10) var<storage, read_write> center_words: array<atomic<u32>>;

const PITCH_SHIFT = ${PITCH_SHIFT}u;
const CHOICE_BITS = ${CHOICE_BITS}u;
const OWN_CELL = ${OWN_CELL}u;
const FIRST_BAND_SUM = ${FIRST_BAND_SUM}u;
const SUMMED_ROWS = ${SUMMED_ROWS}u;
const SUMMED_COLUMNS = ${SUMMED_COLUMNS}u;
#define PATCH SUMMED_ROWS * SUMMED_COLUMNS

// Finding the pixels.

fn row_start(cell_row: u32) -> u32 {
    return (cell_row * params.pitch.y + (1u << PITCH_SHIFT) - 1u) >> PITCH_SHIFT;
}

// From indices among the rows and slices that count.
fn counted_place(indices: vec3u) -> vec3u {
    return indices * params.step.xyz + params.step.xyz / 2u;
}

// Choosing a centre.

fn cell_of_choice(own: vec3u, choice: u32) -> vec3u {
    return own + place_in(vec3u(3u), (choice + OWN_CELL) % 27u) - 1u;
}

@compute @workgroup_size(GROUP)
fn assign(invocation: Invocation) {
    let thread = thread_of(invocation);
    if thread == NO_THREAD {
        return;
    }
    let slab = place_in(vec3u(params.size.x, params.cells.y * params.slabs, 1u), thread);
    let cell_row = slab.y / params.slabs;
    let step = params.step.y;
    let first_row = (row_start(cell_row) + step - 1u - step / 2u) / step +
                    (slab.y - cell_row * params.slabs) * ${ASSIGNED_ROWS}u;
    let top = counted_place(vec3u(slab.x, first_row, slab.z));
    let end_y = min(row_start(cell_row + 1u), params.size.y);
    if top.y >= end_y {
        return;
    }
    let own = (top << vec3u(PITCH_SHIFT)) / params.pitch.xyz;
    // Rows past the end repeat the first.
#for i in 0..ASSIGNED_ROWS
    let y${i} = select(top.y, top.y + ${i}u * step, top.y + ${i}u * step < end_y);
    let pixel${i} = pixel_at(vec3u(top.x, y${i}, top.z));
#for word in 0..min(WORDS, 2)
    let word${word}_${i} = levels[pixel${i} * WORDS + ${word}u];
#endfor
    var least${i} = ~CHOICE_BITS;
#endfor

    let low = max(own, vec3u(1u)) - 1u;
    let high = min(own + 1u, params.cells.xyz - 1u);
    for (var z = low.z; z <= high.z; z++) {
        for (var y = low.y; y <= high.y; y++) {
#for side in 0..3
            {
                let cell = vec3u(clamp(own.x + ${side}u, low.x + 1u, high.x + 1u) - 1u, y, z);
                let index = index_in(params.cells.xyz, cell);
                let center = centers[index];
                let place = index_in(vec3u(3u), cell + 1u - own);
                let choice = select(place + 27u, place, place >= OWN_CELL) - OWN_CELL;
#for word in 0..min(WORDS, 2)
                let mean${word} = means[index * WORDS + ${word}u];
#endfor
#for i in 0..ASSIGNED_ROWS
                var distance${i} = 0u;
#for word in 0..min(WORDS, 2)
                distance${i} += word_distance(word${word}_${i}, mean${word});
#endfor
#endfor
#if WORDS > 2
                for (var word = 2u; word < WORDS; word++) {
                    let other = means[index * WORDS + word];
#for i in 0..ASSIGNED_ROWS
                    distance${i} += word_distance(levels[pixel${i} * WORDS + word], other);
#endfor
                }
#endif
                // An unused centre's costs are all ones but for the choice, so it never wins.
                let tail = select(choice, 0xffffffffu, center.spread == 0u);
#for i in 0..ASSIGNED_ROWS
                let offsets${i} = offset_costs(16 * vec3i(vec3u(top.x, y${i}, top.z)) - center.place);
                let cost${i} = level_cost(distance${i}, center.spread) + offsets${i}.x +
                               offsets${i}.z + offsets${i}.y;
                least${i} = min(least${i}, (cost${i} & ~CHOICE_BITS) | tail);
#endfor
            }
#endfor
        }
    }
#for i in 0..ASSIGNED_ROWS
    let chosen${i} = index_in(params.cells.xyz, cell_of_choice(own, least${i} & CHOICE_BITS));
    labels[pixel${i}] = select(chosen${i} + 1u, 0u, word0_${i} == MASKED_LEVELS);
#endfor
}

// Summing.

fn first_sum(center: u32) -> u32 {
    return center * (FIRST_BAND_SUM + params.bands);
}

// Adds to up to four 64-bit sums. The carries come after all the additions, which then overlap.
fn add_sums(first: u32, values: vec4u) {
    var before = vec4u(0u);
#for i in 0..4
    if values[${i}] != 0u {
        before[${i}] = atomicAdd(&growing_sums[2u * first + ${2 * i}u], values[${i}]);
    }
#endfor
#for i in 0..4
    if before[${i}] > ~values[${i}] {
        atomicAdd(&growing_sums[2u * first + ${2 * i + 1}u], 1u);
    }
#endfor
}

fn corner_of_patch(thread: u32) -> vec3u {
    let across = (params.size.x + SUMMED_COLUMNS - 1u) / SUMMED_COLUMNS;
    let indices = place_in(vec3u(across, params.slabs, 1u), thread);
    return counted_place(indices * vec3u(SUMMED_COLUMNS, SUMMED_ROWS, 1u));
}

// From the corner of a patch to one of its pixels.
fn offset_in_patch(index: u32) -> vec3u {
    return vec3u(index % SUMMED_COLUMNS, index / SUMMED_COLUMNS * params.step.y, 0u);
}

@compute @workgroup_size(GROUP)
fn sum_labels(invocation: Invocation) {
    let thread = thread_of(invocation);
    if thread == NO_THREAD {
        return;
    }
    let corner = corner_of_patch(thread);
    var left = 0u;
#for i in 0..PATCH
    var owner${i} = 0u;
    if all(corner + offset_in_patch(${i}u) < params.size.xyz) {
        owner${i} = given_labels[pixel_at(corner + offset_in_patch(${i}u))];
    }
    left |= u32(owner${i} != 0u) << ${i}u;
#endfor
    // Each turn takes one label, so that the threads of a subgroup add at the same time.
    while left != 0u {
        let label = given_labels[pixel_at(corner + offset_in_patch(countTrailingZeros(left)))];
        var own = 0u;
        var offsets = vec3u(0u);
#for i in 0..PATCH
        own |= u32(owner${i} == label) << ${i}u;
        offsets += select(vec3u(0u), offset_in_patch(${i}u), owner${i} == label);
#endfor
        left &= ~own;
        let first = first_sum(label - 1u);
        add_sums(first, vec4u(countOneBits(own), countOneBits(own) * corner + offsets));
        var squares = 0u;
        for (var word = 0u; word < WORDS; word++) {
            var total = vec4u(0u);
#for i in 0..PATCH
            if owner${i} == label {
                let found = levels[pixel_at(corner + offset_in_patch(${i}u)) * WORDS + word];
                total += bytes_of(found);
                squares += byte_dot(found, found);
            }
#endfor
            add_sums(first + FIRST_BAND_SUM + 4u * word, total);
        }
        if params.variance_floor != 0u {
            add_sums(first + ${SQUARES_SUM}u, vec4u(squares, 0u, 0u, 0u));
        }
    }
}

// Moving the centres.

fn spread_of(own_variance: u32, before: u32) -> u32 {
    if params.variance_floor == 0u {
        return select(before, params.weight, before == 0u);
    }
    let variance = own_variance + params.variance_floor;
    let octaves = logarithm(variance) - logarithm(params.variance_floor);
    return max((params.weight + variance / 2u) / variance, 1u) |
           (((octaves * params.bias_per_octave) >> 8u) << 16u);
}

fn take_sum(index: u32) -> vec2u {
    let sum = sums[index];
    sums[index] = vec2u(0u);
    return sum;
}

// An unused centre stays so, and one over a masked pixel stays as it is.
@compute @workgroup_size(GROUP)
fn revive(invocation: Invocation) {
    let index = thread_of(invocation);
    if index == NO_THREAD || sums[first_sum(index)].x >= params.least_pixels {
        return;
    }
    let center = moved_centers[index];
    let pixel = pixel_at(min(vec3u(center.place + 8) / 16u, params.size.xyz - 1u));
    let is_bound = pixel < params.bound.y - params.bound.x;
    if !is_bound || center.spread == 0u || levels[pixel * WORDS] == MASKED_LEVELS {
        return;
    }
    moved_centers[index].spread = spread_of(0u, center.spread);
    for (var word = 0u; word < WORDS; word++) {
        moved_means[index * WORDS + word] = levels[pixel * WORDS + word];
    }
}

@compute @workgroup_size(GROUP)
fn move_centers(invocation: Invocation) {
    let index = thread_of(invocation);
    if index == NO_THREAD {
        return;
    }
    let first = first_sum(index);
    let count = sums[first].x;
    if count < max(params.least_pixels, 1u) {
        for (var i = 0u; i < FIRST_BAND_SUM + params.bands; i++) {
            sums[first + i] = vec2u(0u);
        }
        return;
    }
    sums[first] = vec2u(0u);
    let place = vec3u(mean(take_sum(first + 1u), 4u, count), mean(take_sum(first + 2u), 4u, count),
                      mean(take_sum(first + 3u), 4u, count));
    // The squares about the means are those about 0, plus count * mean² - 2 * mean * sum.
    var mean_squares = 0u;
    var products = vec2u(0u);
    for (var word = 0u; word < WORDS; word++) {
        var packed = 0u;
#for i in 0..4
        if 4u * word + ${i}u < params.bands {
            let sum = take_sum(first + FIRST_BAND_SUM + 4u * word + ${i}u);
            let level = mean(sum, 0u, count);
            packed |= level << ${8 * i}u;
            mean_squares += level * level;
            products = wide_sum(products, full_product(sum.x, 2u * level) +
                                          vec2u(0u, sum.y * 2u * level));
        }
#endfor
        moved_means[index * WORDS + word] = packed;
    }
    let squares = wide_sum(take_sum(first + ${SQUARES_SUM}u), full_product(count, mean_squares));
    let deviations = wide_sum(wide_sum(squares, ~products), vec2u(1u, 0u));
    let variance = mean(select(deviations, vec2u(0u), params.variance_floor == 0u), 0u, count);
    moved_centers[index] =
        BandCenter(vec3i(place), spread_of(variance, moved_centers[index].spread));
}

@compute @workgroup_size(GROUP)
fn limit_weights(invocation: Invocation) {
    let thread = thread_of(invocation);
    if thread == NO_THREAD {
        return;
    }
    let corner = corner_of_patch(thread);
    for (var i = 0u; i < ${PATCH}u; i++) {
        let place = corner + offset_in_patch(i);
        if any(place >= params.size.xyz) {
            continue;
        }
        let pixel = pixel_at(place);
        let label = given_labels[pixel];
        if label != 0u {
            var distance = 0u;
            for (var word = 0u; word < WORDS; word++) {
                distance += word_distance(levels[pixel * WORDS + word],
                                          means[(label - 1u) * WORDS + word]);
            }
            let weight = max(params.full_cost / max(distance, 1u), 1u);
            if weight < atomicLoad(&center_words[4u * label - 1u]) {
                atomicMin(&center_words[4u * label - 1u], weight);
            }
        }
    }
}
