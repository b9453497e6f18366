// Stream compaction. `mark` turns flags into bits and counts each tile's, the host has the counts
// scanned, and `pack` moves the entries: so flags and values are each read once. `place` is the
// form with the caller's offsets. Defines: FLAG_BYTES, and VALUE_WORDS, which is 0 to write
// positions.

#import "primitives/elements.wgsl"
#define SCRATCH_WORDS 0
#import "primitives/workgroup_sums.wgsl"

alias Sum = u32;

#if VALUE_WORDS <= 1
alias Entry = u32;
#elif VALUE_WORDS == 3
alias Entry = array<u32, 3>;  // A vec3 would take 16 bytes.
#else
alias Entry = vec${VALUE_WORDS}u;
#endif

struct CompactParams {
    block: vec4u,
    output_first: u32,
    output_size: u32,
    output_capacity: u32,
    padding: u32,
}

#if FLAG_BYTES == 1
@group(0) @binding(1) var<storage, read> flags: array<u32>;
#else
@group(0) @binding(1) var<storage, read> flags: array<vec4u>;
#endif
@group(0) @binding(2) var<storage, read_write> marks: array<u32>;
@group(0) @binding(3) var<storage, read_write> tile_counts: array<u32>;
@group(0) @binding(4) var<storage, read> tile_ends: array<u32>;
@group(0) @binding(5) var<storage, read> offsets: array<u32>;
@group(0) @binding(6) var<storage, read_write> kept: array<u32>;
@group(0) @binding(7) var<storage, read> values: array<Entry>;
@group(0) @binding(8) var<storage, read_write> output: array<Entry>;
@group(0) @binding(9) var<uniform> params: CompactParams;

const TILE = ${TILE_SIZE}u;

// Four flags as four bits.
fn load_nibble(quad: u32) -> u32 {
    let four = flags[clamp_quad(quad, params.block)];
#if FLAG_BYTES == 1
    // Sets the top bit of each byte that is not zero, and gathers those with one multiplication.
    let tops = (((four & 0x7f7f7f7fu) + 0x7f7f7f7fu) | four) & 0x80808080u;
    return (tops * 0x00204081u) >> 28u;
#else
    let bits = select(vec4u(), vec4u(1u, 2u, 4u, 8u), four != vec4u());
    return bits.x | bits.y | bits.z | bits.w;
#endif
}

fn load_entry(index: u32) -> Entry {
#if VALUE_WORDS == 0
    return params.block.x + index;
#else
    return values[index];
#endif
}

// Drops an entry that belongs in another part of the output, or past its end.
fn store_entry(position: u32, entry: Entry) {
    if position - params.output_first < params.output_size {
        output[position - params.output_first] = entry;
    }
}

var<workgroup> nibbles: array<u32, THREADS>;

@compute @workgroup_size(THREADS)
fn mark(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    let tile = flat_workgroup(id, counts);
    if tile * TILE >= params.block.y {
        return;
    }
    let live = live_elements(params.block);

    // Threads load in rows, as memory likes, and then trade nibbles to hold 32 flags in order.
    var column = 0u;
    if tile * TILE < live {
#for row in 0..8
        column |= load_nibble(tile * (TILE / 4u) + ${row * THREADS}u + thread) << ${4 * row}u;
#endfor
    }
    nibbles[thread] = column;
    workgroupBarrier();
    var word = 0u;
#for i in 0..8
    word |= ((nibbles[thread % 32u * 8u + ${i}u] >> (thread / 32u * 4u)) & 15u) << ${4 * i}u;
#endfor

    let remaining = live - min(live, tile * TILE + thread * 32u);
    if remaining < 32u {
        word &= (1u << remaining) - 1u;
    }
    marks[tile * THREADS + thread] = word;
    let tile_count = workgroup_sums(countOneBits(word), thread).total;
    if thread == 0u {
        tile_counts[params.block.x / TILE + tile] = tile_count;
    }
}

// Each word of marks, and the position of its first entry.
var<workgroup> placed_words: array<vec2u, THREADS>;

// The loads that a thread has in flight.
#define BURST 16 / max(VALUE_WORDS / 2 * 2, 1)

@compute @workgroup_size(THREADS)
fn pack(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    let tile = flat_workgroup(id, counts);
    if tile * TILE >= params.block.y {
        return;
    }
    let word = marks[tile * THREADS + thread];
    let end = tile_ends[params.block.x / TILE + tile];
    let in_tile = workgroup_sums(countOneBits(word), thread);
    placed_words[thread] = vec2u(word, end - in_tile.total + in_tile.before);
    workgroupBarrier();

    let own_bit = 1u << (thread % 32u);
    for (var first = thread; first < TILE; first += ${BURST * THREADS}u) {
#for i in 0..BURST
        let index${i} = first + ${i * THREADS}u;
        let placed${i} = placed_words[index${i} / 32u];
        var entry${i} = Entry();
        if (placed${i}.x & own_bit) != 0u {
            entry${i} = load_entry(tile * TILE + index${i});
        }
#endfor
#for i in 0..BURST
        if (placed${i}.x & own_bit) != 0u {
            store_entry(placed${i}.y + countOneBits(placed${i}.x & (own_bit - 1u)), entry${i});
        }
#endfor
    }
}

fn is_flagged(index: u32) -> bool {
    return ((load_nibble(index / 4u) >> (index % 4u)) & 1u) != 0u;
}

@compute @workgroup_size(THREADS)
fn place(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u,
         @builtin(local_invocation_index) thread: u32) {
    let live = live_elements(params.block);
    let first = flat_workgroup(id, counts) * THREADS * 4u + thread;
#for row in 0..4
    let index${row} = first + ${row * THREADS}u;
    if index${row} < live && is_flagged(index${row}) {
        store_entry(offsets[index${row}], load_entry(index${row}));
    }
#endfor

    // A later block with live elements writes over this.
    if first == 0u && live > 0u {
        let last = offsets[live - 1u];
        let capacity = params.output_capacity;
        kept[0] = select(capacity, last + u32(is_flagged(live - 1u)), last < capacity);
    } else if first == 0u && params.block.x == 0u {
        kept[0] = 0u;
    }
}
