// Applies EXPRESSION, which takes TYPE and gives RESULT_TYPE, to ROWS groups of four elements a
// thread.
//
// KINDS and STORAGE have four bits for each operand. A kind is 0 for a number, 1 for an array's
// first element and 2 for each element. Storage, like RESULT_STORAGE, is an element's bytes, or 3
// for f16, 5 for i8 and 6 for i16.

#import "primitives/elements.wgsl"

alias T = ${TYPE};

struct ElementwiseParams {
    block: vec4u,
    numbers: vec4u,
}

@group(0) @binding(1) var<storage, read_write> result: array<Stored${RESULT_STORAGE}>;
@group(0) @binding(5) var<uniform> params: ElementwiseParams;

// Four elements as they lie in memory.
alias Stored1 = u32;
alias Stored2 = vec2u;
alias Stored3 = vec2u;
alias Stored4 = vec4u;
alias Stored5 = u32;
alias Stored6 = vec2u;

fn widen1(four: Stored1) -> vec4u { return unpack4xU8(four); }
fn widen2(four: Stored2) -> vec4u { return (four.xxyy >> vec4u(0, 16, 0, 16)) & vec4u(0xffffu); }
fn widen4(four: Stored4) -> vec4u { return four; }
fn widen5(four: Stored5) -> vec4u { return (widen1(four) ^ vec4u(0x80u)) - 0x80u; }
fn widen6(four: Stored6) -> vec4u { return (widen2(four) ^ vec4u(0x8000u)) - 0x8000u; }

fn narrow1(four: vec4u) -> Stored1 { return pack4xU8(four); }
fn narrow2(four: vec4u) -> Stored2 { return (four.xz & vec2u(0xffffu)) | (four.yw << vec2u(16u)); }
fn narrow4(four: vec4u) -> Stored4 { return four; }
fn narrow5(four: vec4u) -> Stored5 { return narrow1(four); }
fn narrow6(four: vec4u) -> Stored6 { return narrow2(four); }

// WGSL's own f16 conversions may round either way, and may lose subnormals and infinities.
fn widen3(four: Stored3) -> vec4u {
    let halves = widen2(four);
    let magnitude = halves & vec4u(0x7fffu);
    let rebias = select(vec4u(0x38000000u), vec4u(0x70000000u), magnitude >= vec4u(0x7c00u));
    let subnormal = bitcast<vec4u>(vec4f(magnitude) * 0x1p-24f);
    let bits = select(magnitude * 0x2000u + rebias, subnormal, magnitude < vec4u(0x400u));
    return bits | ((halves ^ magnitude) << vec4u(16u));
}

fn narrow3(four: vec4u) -> Stored3 {
    let magnitude = four & vec4u(0x7fffffffu);
    let rounded = magnitude - 0x38000000u + 0xfffu + ((magnitude >> vec4u(13u)) & vec4u(1u));
    let normal = min(rounded >> vec4u(13u), vec4u(0x7c00u));
    let subnormal = vec4u(round(bitcast<vec4f>(min(magnitude, vec4u(0x38800000u))) * 0x1p24f));
    let number = select(normal, subnormal, magnitude < vec4u(0x38800000u));
    let halves = select(number, vec4u(0x7e00u), magnitude > vec4u(0x7f800000u));
    return narrow2(halves | ((four ^ magnitude) >> vec4u(16u)));
}

fn negated(a: T) -> T {
#if TYPE == f32
    return bitcast<f32>(bitcast<u32>(a) ^ 0x80000000u);
#else
    return T() - a;
#endif
}

fn floor_quotient(a: T, b: T) -> T {
    let truncated = a / b;
    let rounded_up = truncated * b != a && (a < T()) != (b < T());
    return select(truncated - T(rounded_up), T(), b == T());
}

// WGSL's pow takes only bases above zero.
fn signed_power(a: f32, b: f32) -> f32 {
    var bits = bitcast<u32>(pow(abs(a), b));
    bits = select(bits, select(0u, 0x7f800000u, b < 0.0), a == 0.0);
    bits |= select(0u, bitcast<u32>(a) & 0x80000000u, fract(b * 0.5) == 0.5);
    bits = select(bits, 0x7fc00000u, a < 0.0 && fract(b) != 0.0);
    return select(bitcast<f32>(bits), 1.0, b == 0.0);
}

// The conversions test a float's bits, since a GPU may assume that it is finite.
fn to_unsigned(a: f32, greatest: f32) -> u32 {
    let bits = min(bitcast<u32>(a), bitcast<u32>(greatest));
    let number = select(u32(bitcast<f32>(bits)), 0xffffffffu, bits == 0x4f800000u);
    return select(number, 0u, bitcast<u32>(a) > 0x7f800000u);
}

fn to_signed(a: f32) -> u32 {
    let magnitude = to_unsigned(bitcast<f32>(bitcast<u32>(a) & 0x7fffffffu), 0x1p31f);
    return select(min(magnitude, 0x7fffffffu), 0u - magnitude, bitcast<i32>(a) < 0);
}

fn evaluate(a: T, b: T, c: T) -> u32 {
    let value: ${RESULT_TYPE} =
        ${EXPRESSION}
    ;
#if RESULT_TYPE == bool
    return u32(value);
#else
    return bitcast<u32>(value);
#endif
}

#for i in 0..3
#define KIND (KINDS >> (4 * i)) & 15
#define STORED (STORAGE >> (4 * i)) & 15
#if KIND != 0
@group(0) @binding(${2 + i}) var<storage, read> operand${i}: array<Stored${STORED}>;
#endif

fn load${i}(quad: u32) -> vec4<T> {
#if KIND == 0
    return bitcast<vec4<T>>(vec4u(params.numbers[${i}]));
#elif KIND == 1
    return bitcast<vec4<T>>(widen${STORED}(operand${i}[0]).xxxx);
#else
    return bitcast<vec4<T>>(widen${STORED}(operand${i}[clamp_quad(quad, params.block)]));
#endif
}
#endfor

fn evaluate_quad(quad: u32) -> vec4u {
    let a = load0(quad);
    let b = load1(quad);
    let c = load2(quad);
    return vec4(evaluate(a.x, b.x, c.x), evaluate(a.y, b.y, c.y), evaluate(a.z, b.z, c.z),
                evaluate(a.w, b.w, c.w));
}

@compute @workgroup_size(THREADS)
fn apply(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u,
         @builtin(local_invocation_index) thread: u32) {
    let live = live_elements(params.block);
    let first = flat_workgroup(id, counts) * ${ROWS * THREADS}u + thread;
    if first * 4u >= live {
        return;
    }
#for row in 0..ROWS
    let four${row} = evaluate_quad(first + ${row * THREADS}u);
#endfor
#for row in 0..ROWS
    if (first + ${row * THREADS}u) * 4u < live {
        result[first + ${row * THREADS}u] = narrow${RESULT_STORAGE}(four${row});
    }
#endfor
}
