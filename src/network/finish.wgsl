// The arithmetic that a step does on each element, always in f32, and its store.
//
// Term 0 is what the core made. The OPERANDS follow, and then the results of the INSTRUCTIONS.
// Instruction i applies OPERATION_i to the terms FIRST_i and SECOND_i, and OUTCOME is the term to
// store. IS_TENSOR has a bit for each operand; those are the views from FIRST_TENSOR on.
#import "network/step.wgsl"
#import "network/operations.wgsl"

// The operands that are one number for each channel. A kernel loads them once for several pixels.
alias PerChannel = array<vec4f, ${max(OPERANDS, 1)}>;

fn per_channel_of(plane: i32) -> PerChannel {
    var numbers = PerChannel();
#define ROW 0
#for i in 0..OPERANDS
#if !((IS_TENSOR >> i) & 1)
    numbers[${i}] = bitcast<vec4f>(constants[${ROW} * params.planes + plane]);
#define ROW ROW + 1
#endif
#endfor
    return numbers;
}

// Channels past the last are made zero: convolutions multiply them by zero, which keeps a NaN.
fn finish(spot: Spot, per_channel: PerChannel, term_0: vec4f) -> vec4f {
#define TENSOR FIRST_TENSOR
#for i in 0..OPERANDS
#if (IS_TENSOR >> i) & 1
    let term_${1 + i} = read_${TENSOR}(spot);
#define TENSOR TENSOR + 1
#else
    let term_${1 + i} = per_channel[${i}];
#endif
#endfor
#for i in 0..INSTRUCTIONS
    let term_${1 + OPERANDS + i} = do_${OPERATION_${i}}(term_${FIRST_${i}}, term_${SECOND_${i}});
#endfor
#if FILLS_PLANES
    let exists = vec4(true);
#elif FEW_CHANNELS
    // As a constant, this spares the work of the others.
    let exists = vec4i(0, 1, 2, 3) < vec4i(${FEW_CHANNELS});
#else
    let exists = 4 * spot.plane + vec4i(0, 1, 2, 3) < vec4i(params.channels);
#endif
    return select(vec4f(0), term_${OUTCOME}, exists);
}

var<private> has_overflowed = false;

// By the bits, since a compiler may assume that every float is finite.
fn note_unless_finite(number: f32) {
    const EXPONENT = 0x7f800000u;
    has_overflowed |= (bitcast<u32>(number) & EXPONENT) == EXPONENT;
}

// A kernel's last call.
fn report_overflow() {
    if has_overflowed { atomicStore(&overflowed, 1u); }
}

fn store(spot: Spot, four: vec4f) {
    let area = params.size.x * params.size.y;
    let pixel = params.result_start + spot.image * params.result_image_step +
                spot.y * params.size.x + spot.x;
#if FLAT_RESULT
#for lane in 0..4
    note_unless_finite(four[${lane}]);
    if 4 * spot.plane + ${lane} < params.channels {
        result[pixel + (4 * spot.plane + ${lane}) * area] = four[${lane}];
    }
#endfor
#else
#if HALF
    let larger = max(abs(four.xy), abs(four.zw));
    has_overflowed |= max(larger.x, larger.y) > 65504;
#endif
    result[pixel + spot.plane * area] = Four(four);
#endif
}
