// A thread walks down a column and sums each run of one label in registers. Runs meet in a small
// table in workgroup memory, and only that goes to the totals: global atomics are the scarce thing.
// One dispatch takes up to four channels, from first_channel.
#import "regions/totals.wgsl"
#import "gpu/samples.wgsl"

#define COUNTERS FIRST_MOMENT + 2 * CHANNELS
// Whether a tile's sum of squares fits one word.
#define NARROW SAMPLE_BYTES == 1 || BIT_FIELDS
#define SLOTS 64
#define SLOT_WORDS 5 + 2 * COUNTERS

@group(0) @binding(0) var<storage, read> labels: array<u32>;
@group(0) @binding(1) var<storage, read> samples: array<u32>;
// For floats: each region's and channel's largest exponent field.
@group(0) @binding(2) var<storage, read_write> exponents: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> totals: array<atomic<u32>>;

// A slot holds a label, four bounds, and counters of two words.
var<workgroup> table: array<atomic<u32>, ${SLOTS * SLOT_WORDS}>;

struct Tally {
    bounds: vec4u,
    counters: array<vec2u, ${COUNTERS}>,
}

struct Column {
    x: u32,
    top: u32,
    bottom: u32,
}

fn column_of(group: vec3u, groups: vec3u, thread: vec3u) -> Column {
    let tile = flat_workgroup(group, groups);
    let across = (params.width + ${TILE - 1}u) / ${TILE}u;
    let x = tile % across * ${TILE}u + thread.x;
    let top = tile / across * ${TILE}u + thread.y * ${TILE / 4}u;
    return Column(x, top, select(0u, min(top + ${TILE / 4}u, params.rows), x < params.width));
}

fn label_at(pixel: u32) -> u32 {
    let label = labels[pixel];
    return select(0u, label, label <= params.regions);
}

// Past the last channel this repeats it, and add_to_totals() drops the result.
fn channel(offset: u32) -> u32 {
    return min(params.first_channel + offset, params.channels - 1u);
}

fn exponent_of(bits: u32) -> u32 {
    return max((bits >> 23u) & 0xffu, 1u);
}

fn whole_sample(pixel: u32, label: u32, offset: u32) -> u32 {
#if BIT_FIELDS
    return ((vec3u(samples[pixel]) >> vec3u(${FIELD_SHIFTS})) & vec3u(${FIELD_MASKS}))[offset];
#elif SAMPLE_BYTES == 4
    let sample = load_sample(pixel * params.channels + channel(offset));
    let largest = atomicLoad(&exponents[(label - 1u) * params.channels + channel(offset)]);
    let significand = (sample & 0x7fffffu) | select(0u, 0x800000u, (sample & 0x7f800000u) != 0u);
    let magnitude = (((significand << 1u) >> min(largest - exponent_of(sample), 31u)) + 1u) >> 1u;
    return select(${FLOAT_BIAS}u + magnitude, ${FLOAT_BIAS}u - magnitude, sample >= 0x80000000u);
#else
    return load_sample(pixel * params.channels + channel(offset));
#endif
}

// Whoever wraps a word carries, so the final words do not depend on the order.
fn add_to_counter(at: u32, value: vec2u) {
    let high = value.y + u32(atomicAdd(&totals[at], value.x) > ~value.x);
    if high == 0u {
        return;
    }
    if atomicAdd(&totals[at + 1u], high) > ~high {
        atomicAdd(&totals[at + 2u], 1u);
    }
}

fn add_to_totals(label: u32, tally: Tally) {
    if params.first_channel == 0u {
#for side in 0..4
        atomicMax(&totals[record_of(label - 1u) + ${side}u], tally.bounds[${side}]);
#endfor
#for counter in 0..FIRST_MOMENT
        add_to_counter(counter_of(label - 1u, ${counter}u), tally.counters[${counter}]);
#endfor
    }
#for counter in FIRST_MOMENT..COUNTERS
    if params.first_channel + ${(counter - FIRST_MOMENT) / 2}u < params.channels {
        add_to_counter(counter_of(label - 1u, ${counter}u + 2u * params.first_channel),
                       tally.counters[${counter}]);
    }
#endfor
}

fn add_to_table(label: u32, tally: Tally) {
    // The top six bits of a golden-ratio hash. A label that finds its slot taken goes past the table.
    let slot = ((label * 0x9e3779b1u) >> 26u) * ${SLOT_WORDS}u;
    let claim = atomicCompareExchangeWeak(&table[slot], 0u, label);
    if !claim.exchanged && claim.old_value != label {
        add_to_totals(label, tally);
        return;
    }
#for side in 0..4
    atomicMax(&table[slot + ${1 + side}u], tally.bounds[${side}]);
#endfor
#for counter in 0..COUNTERS
    {
        let value = tally.counters[${counter}];
#if counter == 0 || (counter >= FIRST_MOMENT && NARROW)
        atomicAdd(&table[slot + ${5 + 2 * counter}u], value.x);
#else
        let high = value.y + u32(atomicAdd(&table[slot + ${5 + 2 * counter}u], value.x) > ~value.x);
        if high != 0u {
            atomicAdd(&table[slot + ${6 + 2 * counter}u], high);
        }
#endif
    }
#endfor
}

@compute @workgroup_size(${TILE}, 4)
fn sum(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
       @builtin(local_invocation_id) thread: vec3u, @builtin(local_invocation_index) index: u32) {
    for (var word = index; word < ${SLOTS * SLOT_WORDS}u; word += ${4 * TILE}u) {
        atomicStore(&table[word], 0u);
    }
    workgroupBarrier();

    let column = column_of(group, groups, thread);
    var row = column.top;
    // The threads of a subgroup end their runs on different rows, and so add them together here.
    while row < column.bottom {
        let label = label_at(row * params.width + column.x);
        let top = params.first_row + row;
        // wgpu does not zero a variable again on each turn of a loop, unless it has an initialiser.
        var tally = Tally();
        loop {
#for c in 0..CHANNELS
            {
                let value = whole_sample(row * params.width + column.x, max(label, 1u), ${c}u);
                tally.counters[${FIRST_MOMENT + 2 * c}].x += value;
#if NARROW
                tally.counters[${FIRST_MOMENT + 2 * c + 1}].x += value * value;
#else
                tally.counters[${FIRST_MOMENT + 2 * c + 1}] =
                    wide_sum(tally.counters[${FIRST_MOMENT + 2 * c + 1}], full_product(value, value));
#endif
            }
#endfor
            row++;
            if row == column.bottom || label_at(row * params.width + column.x) != label {
                break;
            }
        }
        let area = params.first_row + row - top;
        tally.bounds = vec4u(~column.x, ~top, column.x + 1u, top + area);
        tally.counters[0] = vec2u(area, 0u);
        tally.counters[1] = full_product(column.x, area);
        tally.counters[2] = wide_sum(full_product(top, area), vec2u(area * (area - 1u) / 2u, 0u));
        if label != 0u {
            add_to_table(label, tally);
        }
    }
    workgroupBarrier();

    let slot = index * ${SLOT_WORDS}u;
    if index < ${SLOTS}u && atomicLoad(&table[slot]) != 0u {
        var tally: Tally;
#for side in 0..4
        tally.bounds[${side}] = atomicLoad(&table[slot + ${1 + side}u]);
#endfor
#for word in 0..2 * COUNTERS
        tally.counters[${word / 2}][${word % 2}] = atomicLoad(&table[slot + ${5 + word}u]);
#endfor
        add_to_totals(atomicLoad(&table[slot]), tally);
    }
}

@compute @workgroup_size(${TILE}, 4)
fn find_exponents(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
                  @builtin(local_invocation_id) thread: vec3u) {
    let column = column_of(group, groups, thread);
    for (var row = column.top; row < column.bottom; row++) {
        let pixel = row * params.width + column.x;
        let label = label_at(pixel);
#for c in 0..CHANNELS
        if label != 0u {
            let at = (label - 1u) * params.channels + channel(${c}u);
            let exponent = exponent_of(samples[pixel * params.channels + channel(${c}u)]);
            if exponent > atomicLoad(&exponents[at]) {
                atomicMax(&exponents[at], exponent);
            }
        }
#endfor
    }
}
