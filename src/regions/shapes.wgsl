// Adds up the counters that shapes.hpp describes: the twin of shapes_cpu.cpp.
#define MAXIMA 0
#define FIRST_NARROW FIRST_STEP
#import "regions/tally.wgsl"

struct RegionShapesParams {
    width: u32,
    height: u32,
    first_row: u32,
    rows: u32,
    regions: u32,
    lead: u32,  // The rows of `labels` before the first of the block.
}

@group(0) @binding(0) var<storage, read> labels: array<u32>;
@group(0) @binding(1) var<storage, read_write> totals: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> params: RegionShapesParams;

fn add_to_totals(label: u32, tally: Tally) {
#for counter in 0..COUNTERS
    add_to_counter(3u * ((label - 1u) * ${COUNTERS}u + ${counter}u), tally.counters[${counter}]);
#endfor
}

// Of a run down a column. A run is short, so its own offsets sum within one word.
fn set_products(tally: ptr<function, Tally>, start: vec3u, area: u32) {
    let offsets = area * (area - 1u) / 2u;
    let sums = start * area + vec3u(0u, offsets, 0u);
#for j in 0..AXES
#for i in 0..j + 1
#if i == 1 && j == 1
    (*tally).counters[${AXES + 3}] = wide_sum(full_product(start.y, sums.y + offsets),
                                              vec2u(offsets * (2u * area - 1u) / 3u, 0u));
#elif i == 1
    (*tally).counters[${AXES + 5}] = full_product(start.z, sums.y);
#else
    (*tally).counters[${1 + AXES + j * (j + 1) / 2 + i}] = full_product(start[${i}], sums[${j}]);
#endif
#endfor
#endfor
}

#if AXES == 2
// Bit i is set if column x - 2 + i of a row of the image has the label. Rows above it wrap around.
fn matches(label: u32, x: u32, y: u32) -> u32 {
    if y >= params.height {
        return 0u;
    }
    let row = (y + params.lead - params.first_row) * params.width;
    var bits = 0u;
#for i in 0..5
    {
        let column = x + ${i}u - 2u;
        let found = labels[row + min(column, params.width - 1u)];
        bits |= u32(column < params.width && found == label) << ${i}u;
    }
#endfor
    return bits;
}

// Which of the middle three are border pixels.
fn border_of(above: u32, row: u32, below: u32) -> u32 {
    return row & ~(above & below & (row << 1u) & (row >> 1u));
}

// How many of each Step a run makes.
fn count_steps(label: u32, start: vec3u, area: u32) -> vec3u {
    var row = matches(label, start.x, start.y);
    var below = matches(label, start.x, start.y + 1u);
    let above = matches(label, start.x, start.y - 1u);
    var upper = border_of(matches(label, start.x, start.y - 2u), above, row);
    var middle = border_of(above, row, below);
    var steps = vec3u(0u);
    for (var y = start.y; y < start.y + area; y++) {
        let next = matches(label, start.x, y + 2u);
        let lower = border_of(row, below, next);
        let sides = countOneBits((middle & 10u) | ((upper & 4u) << 2u) | (lower & 4u));
        let corners = countOneBits((upper & 10u) | ((lower & 10u) << 1u));
        let straight = (sides == 2u || sides == 3u) && corners <= 2u;
        let diagonal = sides <= 1u && corners == sides + 2u;
        let turning = sides == 1u && (corners == 1u || corners == 2u);
        steps += vec3u(vec3(straight, diagonal, turning)) * ((middle >> 2u) & 1u);
        row = below;
        below = next;
        upper = middle;
        middle = lower;
    }
    return steps;
}
#endif

@compute @workgroup_size(${TILE}, 4)
fn sum(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
       @builtin(local_invocation_id) thread: vec3u, @builtin(local_invocation_index) index: u32) {
    clear_table(index);
    let column = column_of(group, groups, thread);
    let first = params.lead * params.width + column.x;
    var row = column.top;
    while row < column.bottom {
        let label = label_at(first + row * params.width);
        let top = row;
        let end = last_chance(column, row);
        loop {
            row++;
            if row == end || label_at(first + row * params.width) != label {
                break;
            }
        }
        if label != 0u {
            let start = place_of(column.x, top);
            var tally = Tally();
            set_position(&tally, start, row - top);
            set_products(&tally, start, row - top);
#if AXES == 2
            let steps = count_steps(label, start, row - top);
#for step in 0..3
            tally.counters[${FIRST_STEP + step}].x = steps[${step}];
#endfor
#endif
            add_to_table(label, tally);
        }
    }
    flush_table(index);
}
