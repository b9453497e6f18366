// The passes of clustering over pixels: see clusters.hpp. clusters_cpu.cpp has the same stages in the
// same order. A thread takes a column of a slab, whose pixels have the same nine centres to choose
// from.
#import "segment/pixel_map.wgsl"
#import "segment/cluster_params.wgsl"

@group(0) @binding(1) var<storage, read> colors: array<u32>;
@group(0) @binding(2) var<storage, read> centers: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> labels: array<u32>;
@group(0) @binding(4) var<storage, read> given_labels: array<u32>;
@group(0) @binding(5) var<storage, read_write> sums: array<atomic<u32>>;

const COLUMNS = ${SLAB_COLUMNS}u;
const ROWS = ${SLAB_ROWS}u;
const PITCH_SHIFT = ${PITCH_SHIFT}u;
const NO_CHOICE = ${NO_CHOICE}u;

// Finding the pixels.

fn cell_start(cell: u32, pitch: u32) -> u32 {
    return (cell * pitch + (1u << PITCH_SHIFT) - 1u) >> PITCH_SHIFT;
}

fn cell_column_at(x: u32) -> u32 {
    return (min(x, params.width - 1u) << PITCH_SHIFT) / params.pitch_x;
}

// The first row from `y` on that counts in the means.
fn first_counted_row(y: u32) -> u32 {
    return y + (params.row_step + params.row_step / 2u - y % params.row_step) % params.row_step;
}

// A workgroup's part of a slab. It depends on no thread, so all of them can return on it together.
struct Slab {
    frame: u32,
    cell_row: u32,
    x: u32,
    y: u32,
    end_y: u32,
}

fn slab_of(group: u32) -> Slab {
    let tile = locate_tile(group, ceil_div(params.width, COLUMNS), params.rows * params.slabs);
    let row = tile.y / params.slabs;
    let y = first_counted_row(cell_start(row, params.pitch_y)) +
            (tile.y - row * params.slabs) * ROWS * params.row_step;
    return Slab(tile.z, row, tile.x * COLUMNS, y,
                min(cell_start(row + 1u, params.pitch_y), params.height));
}

struct Column {
    frame: u32,
    cell: vec2u,
    x: u32,
    y: u32,
    end_y: u32,
}

fn column_of(slab: Slab, thread: u32) -> Column {
    let x = slab.x + thread;
    return Column(slab.frame, vec2u(cell_column_at(x), slab.cell_row), x, slab.y, slab.end_y);
}

fn pixel_of(column: Column, row: u32) -> u32 {
    return (column.frame * params.height + column.y + row * params.row_step) * params.width +
           column.x;
}

fn has_row(column: Column, row: u32) -> bool {
    return column.x < params.width && column.y + row * params.row_step < column.end_y;
}

fn load_colors(column: Column) -> array<u32, ROWS> {
    var words: array<u32, ROWS>;
#for i in 0..SLAB_ROWS
    words[${i}] = MASKED_PIXEL;
    if has_row(column, ${i}u) {
        words[${i}] = colors[pixel_of(column, ${i}u)];
    }
#endfor
    return words;
}

// Choosing a centre.

// Where a choice's cell lies among the 3x3.
fn place_of(choice: u32) -> vec2u {
    return (vec2u(${CHOICE_COLUMNS}u, ${CHOICE_ROWS}u) >> vec2u(2u * choice)) & vec2u(3u);
}

fn center_of(frame: u32, cell: vec2u) -> u32 {
    return frame * params.labels + cell.y * params.columns + cell.x;
}

// An offset in sixteenths of a pixel, in units whose square is a cost.
fn scaled(offset: vec2i) -> vec2i {
    return (offset * params.gain) >> vec2u(GAIN_SHIFT);
}

// The choice of each pixel. It rides in the low four bits of the cost, so a minimum finds it. Terms
// that are the same for every centre are left out, such as the square of the pixel's own y.
fn choose(column: Column, words: array<u32, ROWS>) -> array<u32, ROWS> {
    let origin = 16 * vec2i(vec2u(cell_start(column.cell.x, params.pitch_x),
                                  cell_start(column.cell.y, params.pitch_y)));
#for i in 0..SLAB_ROWS
    let color${i} = unpack_color(words[${i}]);
    let position${i} =
        scaled(16 * vec2i(vec2u(column.x, column.y + ${i}u * params.row_step)) - origin);
    var least${i} = 0x7ffffff0;
#endfor
#for row in 0..3
#for side in 0..3
    {
        let cell = column.cell + vec2u(${side}u, ${row}u) - 1u;
        let exists = cell.x < params.columns && cell.y < params.rows;
        let center =
            center_from(centers[center_of(column.frame, select(vec2u(0u), cell, exists))]);
        let color = unpack_color(center.color);
        let position = scaled(clamp(vec2i(center.x, center.y) - origin,
                                    vec2i(-2 * params.cell_side), vec2i(3 * params.cell_side)));
        let dx = position0.x - position.x;
        let y = (position.y + 4) & -8;
#define PLACE row * 3 + side
        let choice = ${(PLACE != 4) * (PLACE + (PLACE < 4))};
#if ADAPTIVE
        let weight = i32(center.spread & WEIGHT_MASK);
        let bias = i32(center.spread >> WEIGHT_BITS) * 16;
#else
        let slope = color * (-2 * i32(PLAIN_WEIGHT));
        let bias = dot(color, color) * i32(PLAIN_WEIGHT);
#endif
        let common_cost = ((dx * dx) & -16) + y * y + bias + choice;
        let in_use = exists && center.spread != 0u;
#for i in 0..SLAB_ROWS
#if ADAPTIVE
        let color_cost${i} = (dot(color${i} - color, color${i} - color) * weight) & -16;
#else
        let color_cost${i} = dot(color${i}, slope);
#endif
        let cost${i} = common_cost + position${i}.y * (-2 * y) + color_cost${i};
        least${i} = select(least${i}, min(least${i}, cost${i}), in_use);
#endfor
    }
#endfor
#endfor
    var choices: array<u32, ROWS>;
#for i in 0..SLAB_ROWS
    choices[${i}] = select(u32(least${i} & 15), NO_CHOICE, words[${i}] == MASKED_PIXEL);
#endfor
    return choices;
}

// Writing labels.

@compute @workgroup_size(COLUMNS)
fn assign(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
          @builtin(local_invocation_index) thread: u32) {
    let column = column_of(slab_of(flat_workgroup(id, groups)), thread);
    if column.frame >= params.frames || !has_row(column, 0u) {
        return;
    }
    let choices = choose(column, load_colors(column));
#for i in 0..SLAB_ROWS
    if has_row(column, ${i}u) {
        let cell = column.cell + place_of(choices[${i}]) - 1u;
        labels[pixel_of(column, ${i}u)] =
            select(1u + cell.y * params.columns + cell.x, 0u, choices[${i}] == NO_CHOICE);
    }
#endfor
}

// Summing.

// Adds to a label's 64-bit sums. The carries come after all the additions, which then overlap.
fn add_sums(center: u32, count: u32, color: vec3u, position: vec2u, distance: u32) {
    let values = array(count, color.x, color.y, color.z, position.x, position.y, distance);
    let first = center * SUMS * 2u;
    var before: array<u32, SUMS>;
#for i in 0..SUMS
    if values[${i}] != 0u {
        before[${i}] = atomicAdd(&sums[first + ${2 * i}u], values[${i}]);
    }
#endfor
#for i in 0..SUMS
    if before[${i}] > ~values[${i}] {
        atomicAdd(&sums[first + ${2 * i + 1}u], 1u);
    }
#endfor
}

// A workgroup's 512 pixels are few enough for two sums to share a word: first channel and column,
// second channel and row, third channel and count. Only the adaptive method needs the fourth word.
#define SLOT_WORDS 3 + ADAPTIVE

fn packed_sums(word: u32, column: u32, row: u32, center: u32) -> vec4u {
#if ADAPTIVE
    let distance = u32(color_distance(word, center_from(centers[center]).color));
#else
    let distance = 0u;
#endif
    return vec4u(vec3u(unpack_color(word)) + vec3u(column << 17u, row << 19u, 1u << 19u), distance);
}

// A slot for each centre that a workgroup can reach, or for each thread of sum_labels.
#define SLOTS max(3 * (SLAB_COLUMNS + 2), ADAPTIVE * GROUP_THREADS)
var<workgroup> slot_sums: array<atomic<u32>, ${SLOT_WORDS * SLOTS}>;

fn clear_slot(slot: u32) {
#for i in 0..SLOT_WORDS
    atomicStore(&slot_sums[slot + ${i * SLOTS}u], 0u);
#endfor
}

fn add_to_slot(slot: u32, packed: vec4u) {
#for i in 0..SLOT_WORDS
    atomicAdd(&slot_sums[slot + ${i * SLOTS}u], packed[${i}]);
#endfor
}

// The workgroup's columns and rows are counted from `corner`.
fn hand_in_slot(slot: u32, center: u32, corner: vec2u) {
    var packed = vec4u(0u);
#for i in 0..SLOT_WORDS
    packed[${i}] = atomicLoad(&slot_sums[slot + ${i * SLOTS}u]);
#endfor
    let high = packed.xyz >> vec3u(17u, 19u, 19u);
    if high.z != 0u {
        add_sums(center, high.z, packed.xyz & vec3u(0x1ffffu, 0x7ffffu, 0x7ffffu),
                 vec2u(high.x, high.y * params.row_step) + high.z * corner, packed.w);
    }
}

@compute @workgroup_size(COLUMNS)
fn assign_and_sum(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                  @builtin(local_invocation_index) thread: u32) {
    let slab = slab_of(flat_workgroup(id, groups));
    if slab.frame >= params.frames || slab.y >= slab.end_y {
        return;
    }
    let column = column_of(slab, thread);
    let words = load_colors(column);
    let first_cell = cell_column_at(slab.x);
    let slots = 3u * (cell_column_at(slab.x + COLUMNS - 1u) - first_cell + 3u);
    for (var slot = thread; slot < slots; slot += COLUMNS) {
        clear_slot(slot);
    }
    workgroupBarrier();

    let choices = choose(column, words);
#for i in 0..SLAB_ROWS
    let chosen${i} =
        column.cell + place_of(select(choices[${i}], 0u, choices[${i}] == NO_CHOICE)) - 1u;
    let packed${i} = packed_sums(words[${i}], thread, ${i}u, center_of(slab.frame, chosen${i}));
#endfor
    var run = vec4u(0u);
#for i in 0..SLAB_ROWS
    run += packed${i};
#if i < SLAB_ROWS - 1
    if choices[${i}] != choices[${i + 1}]
#endif
    {
        if choices[${i}] != NO_CHOICE {
            let place = place_of(choices[${i}]);
            add_to_slot((column.cell.x - first_cell + place.x) * 3u + place.y, run);
        }
        run = vec4u(0u);
    }
#endfor
    workgroupBarrier();

    for (var slot = thread; slot < slots; slot += COLUMNS) {
        let cell = vec2u(first_cell + slot / 3u, slab.cell_row + slot % 3u) - 1u;
        hand_in_slot(slot, center_of(slab.frame, cell), vec2u(slab.x, slab.y));
    }
}

#if ADAPTIVE
// Given labels can be any, so they find their slots by hashing. There is one for each pixel.
const GROUP = ${GROUP_THREADS}u;
var<workgroup> slot_labels: array<atomic<u32>, GROUP>;

fn slot_of(label: u32) -> u32 {
    var slot = ((label * 0x9e3779b1u) >> 24u) % GROUP;
    loop {
        let swap = atomicCompareExchangeWeak(&slot_labels[slot], 0u, label);
        if swap.exchanged || swap.old_value == label {
            break;
        }
        // A weak exchange may also fail on a free slot.
        slot = (slot + u32(swap.old_value != 0u)) % GROUP;
    }
    return slot;
}

@compute @workgroup_size(GROUP)
fn sum_labels(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
              @builtin(local_invocation_index) thread: u32) {
    let span = GROUP / COLUMNS * params.row_step;
    let tile = locate_tile(flat_workgroup(id, groups), ceil_div(params.width, COLUMNS),
                           ceil_div(params.height, span));
    if tile.z >= params.frames {
        return;
    }
    let corner = vec2u(tile.x * COLUMNS, first_counted_row(tile.y * span));
    let column = Column(tile.z, vec2u(), corner.x + thread % COLUMNS, corner.y, params.height);
    let row = thread / COLUMNS;
    var word = MASKED_PIXEL;
    var label = 0u;
    if has_row(column, row) {
        word = colors[pixel_of(column, row)];
        label = min(given_labels[pixel_of(column, row)], params.labels);
    }
    atomicStore(&slot_labels[thread], 0u);
    clear_slot(thread);
    workgroupBarrier();

    let before_first = tile.z * params.labels - 1u;
    if word != MASKED_PIXEL && label != 0u {
        let packed = packed_sums(word, thread % COLUMNS, row, before_first + label);
        add_to_slot(slot_of(label), packed);
    }
    workgroupBarrier();
    hand_in_slot(thread, before_first + atomicLoad(&slot_labels[thread]), corner);
}
#endif
