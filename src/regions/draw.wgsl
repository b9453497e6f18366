// Pictures of regions. A thread makes one word of the output.
#import "gpu/dispatch.wgsl"
#import "gpu/samples.wgsl"
#import "primitives/flags.wgsl"

struct DrawParams {
    line: vec4u,
    width: u32,
    pixels: u32,
    regions: u32,
    output_channels: u32,
    height: u32,
    first_row: u32,
    padding0: u32,
    padding1: u32,
}

// A block of rows, and the row below it if there is one.
@group(0) @binding(0) var<storage, read> labels: array<u32>;
@group(0) @binding(1) var<storage, read> samples: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;
#if MASKED
@group(0) @binding(3) var<storage, read> mask: array<u32>;
#else
@group(0) @binding(3) var<storage, read> means: array<u32>;
#endif
@group(0) @binding(4) var<uniform> params: DrawParams;

#if BOUNDARIES

fn drawn(pixel: u32, channel: u32) -> u32 {
    let label = labels[pixel];
    let row = pixel / params.width;
    let right = select(pixel + 1u, pixel, pixel + 1u == (row + 1u) * params.width);
    // The last row of a slice has none below it.
    let below = select(pixel + params.width, pixel, (params.first_row + row + 1u) % params.height == 0u);
    if (labels[right] != label || labels[below] != label) && is_in_mask(pixel) {
        return params.line[channel];
    }
    return load_sample(pixel * ${CHANNELS}u + select(channel, channel / 3u, ${COLORS} == 1));
}

#else

fn drawn(pixel: u32, channel: u32) -> u32 {
    let region = labels[pixel] - 1u;
    if region >= params.regions || channel == ${COLORS}u {
        return load_sample(pixel * ${CHANNELS}u + channel);
    }
    let mean = means[region * ${CHANNELS}u + channel];
    let nearest = round(bitcast<f32>(mean));
    // A mean of 32-bit integers may have been rounded up past the greatest.
#if TYPE == f32
    return mean;
#elif TYPE == i8 || TYPE == i16 || TYPE == i32
    let bits = select(bitcast<u32>(i32(nearest)), 0x7fffffffu, nearest >= 2147483648.0);
    return bits & (0xffffffffu >> ${32 - 8 * SAMPLE_BYTES}u);
#else
    return select(u32(nearest), 0xffffffffu, nearest >= 4294967296.0);
#endif
}

#endif

@compute @workgroup_size(${THREADS})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(group, groups) * ${THREADS}u + thread;
    if index < arrayLength(&output) {
        var word = 0u;
#for part in 0..4 / SAMPLE_BYTES
        {
            let sample = index * ${4 / SAMPLE_BYTES}u + ${part}u;
            word |= drawn(min(sample / params.output_channels, params.pixels - 1u),
                          sample % params.output_channels) << ${8 * SAMPLE_BYTES * part}u;
        }
#endfor
        output[index] = word;
    }
}
