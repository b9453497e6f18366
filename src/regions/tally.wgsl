// A thread walks down a column and sums each run of one label in registers. Runs meet in a small
// table in workgroup memory, and only that goes to the totals: global atomics are the scarce thing.
// The slices of a volume follow each other as further rows.
//
// The importer declares `labels`, `totals`, add_to_totals(label, tally), and `params` with width,
// height, first_row, rows and regions. It defines AXES, TILE, and how many MAXIMA and COUNTERS a
// tally has. The area, and the counters from FIRST_NARROW, must fit one word over a tile.
#import "gpu/dispatch.wgsl"
#import "regions/wide.wgsl"

#define SLOTS 64
#define SLOT_WORDS 1 + MAXIMA + 2 * COUNTERS

// A slot holds a label, the maxima, and counters of two words.
var<workgroup> table: array<atomic<u32>, ${SLOTS * SLOT_WORDS}>;

// The first counters are the area, and the sum of each coordinate.
struct Tally {
    maxima: array<u32, ${max(MAXIMA, 1)}>,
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

// x, y and z.
fn place_of(x: u32, row: u32) -> vec3u {
#if AXES == 3
    return vec3u(x, (params.first_row + row) % params.height, (params.first_row + row) / params.height);
#else
    return vec3u(x, params.first_row + row, 0u);
#endif
}

// The row before which a run that starts on `row` must end.
fn last_chance(column: Column, row: u32) -> u32 {
    return min(column.bottom, row + params.height - place_of(column.x, row).y);
}

fn set_position(tally: ptr<function, Tally>, start: vec3u, area: u32) {
    (*tally).counters[0] = vec2u(area, 0u);
    (*tally).counters[1] = full_product(start.x, area);
    (*tally).counters[2] = wide_sum(full_product(start.y, area), vec2u(area * (area - 1u) / 2u, 0u));
#if AXES == 3
    (*tally).counters[3] = full_product(start.z, area);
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

fn add_to_table(label: u32, tally: Tally) {
    // The top six bits of a golden-ratio hash. A label that finds its slot taken goes past the table.
    let slot = ((label * 0x9e3779b1u) >> 26u) * ${SLOT_WORDS}u;
    let claim = atomicCompareExchangeWeak(&table[slot], 0u, label);
    if !claim.exchanged && claim.old_value != label {
        add_to_totals(label, tally);
        return;
    }
#for side in 0..MAXIMA
    atomicMax(&table[slot + ${1 + side}u], tally.maxima[${side}]);
#endfor
#for counter in 0..COUNTERS
    {
        let value = tally.counters[${counter}];
#if counter == 0 || counter >= FIRST_NARROW
        atomicAdd(&table[slot + ${1 + MAXIMA + 2 * counter}u], value.x);
#else
        let high = value.y + u32(atomicAdd(&table[slot + ${1 + MAXIMA + 2 * counter}u], value.x) > ~value.x);
        if high != 0u {
            atomicAdd(&table[slot + ${2 + MAXIMA + 2 * counter}u], high);
        }
#endif
    }
#endfor
}

fn clear_table(index: u32) {
    for (var word = index; word < ${SLOTS * SLOT_WORDS}u; word += ${4 * TILE}u) {
        atomicStore(&table[word], 0u);
    }
    workgroupBarrier();
}

fn flush_table(index: u32) {
    workgroupBarrier();
    let slot = index * ${SLOT_WORDS}u;
    if index < ${SLOTS}u && atomicLoad(&table[slot]) != 0u {
        var tally: Tally;
#for side in 0..MAXIMA
        tally.maxima[${side}] = atomicLoad(&table[slot + ${1 + side}u]);
#endfor
#for word in 0..2 * COUNTERS
        tally.counters[${word / 2}][${word % 2}] = atomicLoad(&table[slot + ${1 + MAXIMA + word}u]);
#endfor
        add_to_totals(atomicLoad(&table[slot]), tally);
    }
}
