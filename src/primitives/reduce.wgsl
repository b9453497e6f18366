// Reduces each tile to one element. Defines: TYPE, RESULT (total, least or greatest), ROWS, and
// ADDS_UP, for integer totals that all go to one element, which starts at zero.

#import "primitives/elements.wgsl"
#import "primitives/keys.wgsl"

struct ReduceParams {
    block: vec4u,
}

@group(0) @binding(1) var<storage, read> values: array<vec4u>;
#if ADDS_UP
@group(0) @binding(2) var<storage, read_write> total: array<atomic<u32>>;
#else
@group(0) @binding(2) var<storage, read_write> results: array<u32>;
#endif
@group(0) @binding(3) var<uniform> params: ReduceParams;

const TILE = THREADS * ${ROWS}u * 4u;

#if RESULT == total
alias Partial = ${TYPE};
const IDENTITY = Partial();

fn to_partial(bits: u32) -> Partial { return bitcast<Partial>(bits); }
fn to_bits(partial: Partial) -> u32 { return bitcast<u32>(partial); }
fn combine(a: Partial, b: Partial) -> Partial { return a + b; }
#else
// Extremes are found among integer keys, since WGSL promises nothing of NaNs and subnormals.
alias Partial = u32;

// The greatest key wins, so the order is reversed to find the least value. NaNs win either way.
fn orient(key: u32) -> u32 {
#if RESULT == greatest
    return key;
#elif TYPE == f32
    return select(0u - key, key, key == 0xffffffffu);
#else
    return ~key;
#endif
}

#if TYPE == f32
const IDENTITY = 0x00800000u;  // The losing infinity.
#else
const IDENTITY = 0u;
#endif

fn to_partial(bits: u32) -> Partial { return orient(ordered_key(bits)); }
fn to_bits(partial: Partial) -> u32 { return bits_of_key(orient(partial)); }
fn combine(a: Partial, b: Partial) -> Partial { return max(a, b); }
#endif

var<workgroup> partials: array<Partial, THREADS>;

fn reduce_quad(quad: u32, live: u32) -> Partial {
    let bits = values[clamp_quad(quad, params.block)];
    let all = vec4(to_partial(bits.x), to_partial(bits.y), to_partial(bits.z), to_partial(bits.w));
    let four = select(vec4(IDENTITY), all, live_in_quad(quad, live));
    return combine(combine(four.x, four.y), combine(four.z, four.w));
}

// Combines 16 partials that lie `stride` apart.
fn reduce_sixteen(first: u32, stride: u32) -> Partial {
    var partial = partials[first];
#for i in 1..16
    partial = combine(partial, partials[first + ${i}u * stride]);
#endfor
    return partial;
}

@compute @workgroup_size(THREADS)
fn reduce(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u,
          @builtin(local_invocation_index) thread: u32) {
    let tile = flat_workgroup(id, counts);
    if tile * TILE >= params.block.y {
        return;
    }
    let live = live_elements(params.block);
    var partial = IDENTITY;
    if tile * TILE < live {
        let first_quad = tile * (TILE / 4u) + thread;
#for row in 0..ROWS
        partial = combine(partial, reduce_quad(first_quad + ${row * THREADS}u, live));
#endfor
    }

    partials[thread] = partial;
    workgroupBarrier();
    if thread < 16u {
        partials[thread] = reduce_sixteen(thread, 16u);
    }
    workgroupBarrier();
    if thread == 0u {
#if ADDS_UP
        atomicAdd(&total[0], reduce_sixteen(0u, 1u));
#else
        results[params.block.x / TILE + tile] = to_bits(reduce_sixteen(0u, 1u));
#endif
    }
}
