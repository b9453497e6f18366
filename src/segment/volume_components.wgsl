// The twin of volume_components_cpu.cpp. The entry points stand in the order in which they run, and
// all but the last have a thread for each word.
#import "gpu/samples.wgsl"
#import "segment/sweeps.wgsl"
#import "segment/union_find.wgsl"

struct VolumeComponentParams {
    size: vec4u,
    threads: vec2u,
    bound: vec2u,
    most_steps: u32,
    padding: u32,
    more_padding: vec2u,
}

struct Bits {
    filled: u32,
    starts: u32,
}

@group(0) @binding(0) var<uniform> params: VolumeComponentParams;
@group(0) @binding(1) var<storage, read> samples: array<u32>;
@group(0) @binding(2) var<storage, read_write> bits: array<Bits>;
@group(0) @binding(3) var<storage, read> first_runs: array<u32>;
@group(0) @binding(4) var<storage, read_write> parents: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> counts: array<u32>;
@group(0) @binding(6) var<storage, read> first_labels: array<u32>;
// The parents once they no longer change. Plain loads are cached, and atomic ones are not.
@group(0) @binding(7) var<storage, read> settled_parents: array<u32>;
@group(0) @binding(8) var<storage, read_write> labels: array<u32>;

const NUMBERED = ${NUMBERED_ROOT}u;

fn words_in_row() -> u32 {
    return (params.size.x + 31u) / 32u;
}

// The run of a filled voxel. `bit` may be -1, for the last voxel of the word before.
fn run_at(word: u32, bit: i32) -> u32 {
    let through = select(bits[word].starts << u32((31 - bit) & 31), 0u, bit < 0);
    return first_runs[word] + countOneBits(through) - 1u;
}

@compute @workgroup_size(GROUP)
fn mark_runs(invocation: Invocation) {
    let word = thread_of(invocation);
    if word == NO_THREAD {
        return;
    }
    let x = word % words_in_row() * 32u;
    let first = pixel_at(vec3u(x, word / words_in_row(), 0u));
    var left = select(load_sample(max(first, 1u) - 1u), 0u, x == 0u);
    var own = Bits();
    for (var bit = 0u; bit < min(32u, params.size.x - x); bit++) {
        let value = load_sample(first + bit);
        own.filled |= u32(value != 0u) << bit;
        own.starts |= u32(value != left) << bit;
        left = value;
    }
    own.starts &= own.filled;
    bits[word] = own;
    counts[word] = countOneBits(own.starts);
}

@compute @workgroup_size(GROUP)
fn sow(invocation: Invocation) {
    let word = thread_of(invocation);
    if word == NO_THREAD {
        return;
    }
    for (var run = first_runs[word]; run != run_at(word, 31) + 1u; run++) {
        atomicStore(&parents[run], run);
    }
}

fn value_at(word: u32, bit: i32) -> u32 {
    let first = pixel_at(vec3u(word % words_in_row() * 32u, word / words_in_row(), 0u));
    return load_sample(first + u32(bit));
}

// At each contact, the voxel of word `a` with that of word `b`, or with the one to its left.
fn unite_at(contacts: u32, a: u32, b: u32, shift: i32) {
    for (var rest = contacts; rest != 0u; rest &= rest - 1u) {
        let bit = i32(countTrailingZeros(rest));
        if value_at(a, bit) == value_at(b, bit - shift) {
            unite(run_at(a, bit), run_at(b, bit - shift));
        }
    }
}

// The voxels that follow the end of a run.
fn after_runs(word: u32) -> u32 {
    let own = bits[word];
    let carry = select(bits[max(word, 1u) - 1u].filled >> 31u, 0u, word % words_in_row() == 0u);
    return ((own.filled << 1u) | carry) & (~own.filled | own.starts);
}

// Two runs unite where they first lie side by side, or where one starts just after the other ends.
fn unite_rows(a: u32, b: u32, steps: u32) {
    if steps > params.most_steps {
        return;
    }
    unite_at(bits[a].filled & bits[b].filled & (bits[a].starts | bits[b].starts), a, b, 0);
    if steps < params.most_steps {
        unite_at(bits[a].starts & after_runs(b), a, b, 1);
        unite_at(bits[b].starts & after_runs(a), b, a, 1);
    }
}

@compute @workgroup_size(GROUP)
fn unite_runs(invocation: Invocation) {
    let word = thread_of(invocation);
    if word == NO_THREAD {
        return;
    }
    if (bits[word].filled | after_runs(word)) == 0u {
        return;
    }
    let row = word / words_in_row();
    // The row above, and three in the slice before.
    for (var earlier = 0; earlier < 4; earlier++) {
        let back = vec2i(select(2 - earlier, 1, earlier == 0), i32(earlier != 0));
        let there = vec2i(vec2u(row % params.size.y, row / params.size.y)) - back;
        if all(there >= vec2i(0)) && there.x < i32(params.size.y) {
            let rows = back.y * i32(params.size.y) + back.x;
            unite_rows(word, word - u32(rows) * words_in_row(), u32(abs(back.x) + back.y));
        }
    }
}

@compute @workgroup_size(GROUP)
fn count_roots(invocation: Invocation) {
    let word = thread_of(invocation);
    if word == NO_THREAD {
        return;
    }
    var roots = 0u;
    for (var run = first_runs[word]; run != run_at(word, 31) + 1u; run++) {
        let root = find(run);
        atomicMin(&parents[run], root);
        roots += u32(root == run);
    }
    counts[word] = roots;
}

@compute @workgroup_size(GROUP)
fn number_roots(invocation: Invocation) {
    let word = thread_of(invocation);
    if word == NO_THREAD {
        return;
    }
    var label = first_labels[word];
    for (var run = first_runs[word]; run != run_at(word, 31) + 1u; run++) {
        if atomicLoad(&parents[run]) == run {
            label++;
            atomicStore(&parents[run], NUMBERED | label);
        }
    }
}

@compute @workgroup_size(GROUP)
fn paint(invocation: Invocation) {
    let thread = thread_of(invocation);
    if thread == NO_THREAD {
        return;
    }
#for i in 0..PAINTED
    {
        let index = (thread / GROUP * ${PAINTED}u + ${i}u) * GROUP + thread % GROUP;
        let voxel = params.bound.x + index;
        let x = voxel % params.size.x;
        let word = voxel / params.size.x * words_in_row() + x / 32u;
        if voxel < params.bound.y {
            var label = 0u;
            if ((bits[word].filled >> (x % 32u)) & 1u) != 0u {
                label = settled_parents[run_at(word, i32(x % 32u))];
                if label < NUMBERED {
                    label = settled_parents[label];
                }
            }
            labels[index] = label & ~NUMBERED;
        }
    }
#endfor
}
