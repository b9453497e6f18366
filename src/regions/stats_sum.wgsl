// Adds up the totals of region_stats(). One dispatch takes up to four channels, from first_channel.
#import "regions/totals.wgsl"
#import "gpu/samples.wgsl"

#define COUNTERS FIRST_MOMENT + MOMENTS * CHANNELS
// The bounds, and then each channel's extremes if they are found along with the sums.
#define MAXIMA FIRST_COUNTER + 2 * CHANNELS * EXTREMES
// Whether a tile's sum of squares fits one word.
#define NARROW SAMPLE_BYTES == 1 || BIT_FIELDS
#define FIRST_NARROW COUNTERS - NARROW * MOMENTS * CHANNELS
#import "regions/tally.wgsl"

@group(0) @binding(0) var<storage, read> labels: array<u32>;
@group(0) @binding(1) var<storage, read> samples: array<u32>;
// Two for each region and channel. Floats need theirs before they can be summed.
@group(0) @binding(2) var<storage, read_write> extremes: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> totals: array<atomic<u32>>;

// Past the last channel this repeats it, and add_to_totals() drops the result.
fn channel(offset: u32) -> u32 {
    return min(params.first_channel + offset, params.channels - 1u);
}

fn extremes_of(label: u32, offset: u32) -> u32 {
    return 2u * ((label - 1u) * params.channels + channel(offset));
}

fn raise_extremes(label: u32, offset: u32, kept: vec2u) {
    let at = extremes_of(label, offset);
#for side in 0..2
    if kept[${side}] > atomicLoad(&extremes[at + ${side}u]) {
        atomicMax(&extremes[at + ${side}u], kept[${side}]);
    }
#endfor
}

// `largest` is the exponent that floats are counted by.
fn whole_sample(pixel: u32, offset: u32, largest: u32) -> u32 {
#if BIT_FIELDS
    return ((vec3u(samples[pixel]) >> vec3u(${FIELD_SHIFTS})) & vec3u(${FIELD_MASKS}))[offset];
#elif FLOATS
    let sample = load_sample(pixel * params.channels + channel(offset));
    let significand = (sample & 0x7fffffu) | select(0u, 0x800000u, (sample & 0x7f800000u) != 0u);
    let magnitude = (((significand << 1u) >> min(largest - exponent_of(sample), 31u)) + 1u) >> 1u;
    return select(${BIAS}u + magnitude, ${BIAS}u - magnitude, sample >= 0x80000000u);
#else
    return load_sample(pixel * params.channels + channel(offset)) ^ ${BIAS}u;
#endif
}

fn add_to_totals(label: u32, tally: Tally) {
    if params.first_channel == 0u {
#for side in 0..FIRST_COUNTER
        atomicMax(&totals[record_of(label - 1u) + ${side}u], tally.maxima[${side}]);
#endfor
#for counter in 0..FIRST_MOMENT
        add_to_counter(counter_of(label - 1u, ${counter}u), tally.counters[${counter}]);
#endfor
    }
#for counter in FIRST_MOMENT..COUNTERS
    if params.first_channel + ${(counter - FIRST_MOMENT) / MOMENTS}u < params.channels {
        add_to_counter(counter_of(label - 1u, ${counter}u + ${MOMENTS}u * params.first_channel),
                       tally.counters[${counter}]);
    }
#endfor
#for c in 0..CHANNELS * EXTREMES
    raise_extremes(label, ${c}u, vec2u(tally.maxima[${FIRST_COUNTER + 2 * c}],
                                       tally.maxima[${FIRST_COUNTER + 2 * c + 1}]));
#endfor
}

fn add_pixel(tally: ptr<function, Tally>, pixel: u32, exponents: vec4u) {
#for c in 0..CHANNELS
    {
        let value = whole_sample(pixel, ${c}u, exponents[${c}]);
        const at = ${FIRST_MOMENT + MOMENTS * c};
#if MOMENTS == 3
        let square = full_product(value, value);
        (*tally).counters[at] = wide_sum((*tally).counters[at], vec2u(value, 0u));
        (*tally).counters[at + 1] = wide_sum((*tally).counters[at + 1], vec2u(square.x, 0u));
        (*tally).counters[at + 2] = wide_sum((*tally).counters[at + 2], vec2u(square.y, 0u));
#elif NARROW
        (*tally).counters[at].x += value;
        (*tally).counters[at + 1].x += value * value;
#else
        (*tally).counters[at].x += value;
        (*tally).counters[at + 1] = wide_sum((*tally).counters[at + 1], full_product(value, value));
#endif
#if EXTREMES
        const least = ${FIRST_COUNTER + 2 * c};
        (*tally).maxima[least] = max((*tally).maxima[least], ~value);
        (*tally).maxima[least + 1] = max((*tally).maxima[least + 1], value);
#endif
    }
#endfor
}

@compute @workgroup_size(${TILE}, 4)
fn sum(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
       @builtin(local_invocation_id) thread: vec3u, @builtin(local_invocation_index) index: u32) {
    clear_table(index);
    let column = column_of(group, groups, thread);
    var row = column.top;
    // The threads of a subgroup end their runs on different rows, and so add them together here.
    while row < column.bottom {
        let label = label_at(row * params.width + column.x);
        let top = row;
        let end = last_chance(column, row);
        // wgpu does not zero a variable again on each turn of a loop, unless it has an initialiser.
        var tally = Tally();
        var exponents = vec4u(0u);
#for c in 0..CHANNELS * FLOATS
        {
            let at = extremes_of(max(label, 1u), ${c}u);
            exponents[${c}] =
                largest_exponent(vec2u(atomicLoad(&extremes[at]), atomicLoad(&extremes[at + 1u])));
        }
#endfor
        loop {
            add_pixel(&tally, row * params.width + column.x, exponents);
            row++;
            if row == end || label_at(row * params.width + column.x) != label {
                break;
            }
        }
        let start = place_of(column.x, top);
        let past = start + vec3u(1u, row - top, 1u);
#for axis in 0..AXES
        tally.maxima[${axis}] = ~start[${axis}];
        tally.maxima[${AXES + axis}] = past[${axis}];
#endfor
        set_position(&tally, start, row - top);
        if label != 0u {
            add_to_table(label, tally);
        }
    }
    flush_table(index);
}

@compute @workgroup_size(${TILE}, 4)
fn find_extremes(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
                 @builtin(local_invocation_id) thread: vec3u) {
    let column = column_of(group, groups, thread);
    var row = column.top;
    while row < column.bottom {
        let label = label_at(row * params.width + column.x);
        var kept = array<vec2u, 4>();
        loop {
#for c in 0..CHANNELS
            {
                let pixel = row * params.width + column.x;
                let key = key_of_float(samples[pixel * params.channels + channel(${c}u)]);
                kept[${c}] = max(kept[${c}], vec2u(~key, key));
            }
#endfor
            row++;
            if row == column.bottom || label_at(row * params.width + column.x) != label {
                break;
            }
        }
        if label != 0u {
#for c in 0..CHANNELS
            raise_extremes(label, ${c}u, kept[${c}]);
#endfor
        }
    }
}
