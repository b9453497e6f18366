// From samples to packed colours: see colors.hpp. MASK_BYTES is 0 where there is no mask.
#import "segment/pixel_map.wgsl"
#import "segment/color_params.wgsl"
#import "gpu/samples.wgsl"

struct Range {
    inverted_low: u32,
    high: u32,
    not_finite: u32,
    scale: f32,
}

struct LabTables {
    linear: array<u32, 256>,
    curve: array<u32, 4096>,
}

@group(0) @binding(1) var<storage, read> samples: array<u32>;
#if MASK_BYTES != 0
@group(0) @binding(2) var<storage, read> mask: array<u32>;
#endif
@group(0) @binding(3) var<storage, read_write> found: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read> ranges: array<Range>;
@group(0) @binding(5) var<storage, read> tables: LabTables;
@group(0) @binding(6) var<storage, read_write> colors: array<u32>;

fn color_samples(pixel: vec4u) -> vec3u {
#if COLORS == 1
    return pixel.xxx;
#else
    return pixel.xyz;
#endif
}

fn in_mask(index: u32) -> bool {
#if MASK_BYTES == 0
    return true;
#else
    const in_word = ${4 / MASK_BYTES}u;
    return extractBits(mask[index / in_word], (index % in_word) * ${MASK_BYTES * 8}u,
                       ${MASK_BYTES * 8}u) != 0u;
#endif
}

fn has_coverage(pixel: vec4u) -> bool {
#if HAS_ALPHA
    return bitcast<i32>(pixel[${COLORS}]) > 0;
#else
    return true;
#endif
}

#if SAMPLE_BYTES == 4
fn keys_of(bits: vec3u) -> vec3u {
    return select(bits | vec3u(0x80000000u), ~bits, bits >= vec3u(0x80000000u));
}

// Half of each float, so that a difference is finite. Lowering the exponent, unlike a product,
// is nothing that a driver can factor out.
fn halves_of(keys: vec3u) -> vec3f {
    let bits = select(~keys, keys & vec3u(0x7fffffffu), keys >= vec3u(0x80000000u));
    let tiny = (bits & vec3u(0x7f000000u)) == vec3u(0u);
    return bitcast<vec3f>(select(bits - 0x800000u, vec3u(0u), tiny));
}

fn levels_of(bits: vec3u, range: Range) -> vec3u {
    let low = vec3u(~range.inverted_low);
    let half = halves_of(clamp(keys_of(bits), low, vec3u(range.high)));
    let steps = vec3u((half - halves_of(low)) * range.scale);
    return min((steps + ${FLOAT_ROUNDING}u) / ${LEVEL_STEPS}u, vec3u(255u));
}
#else
fn keys_of(values: vec3u) -> vec3u {
    return values;
}

fn levels_of(values: vec3u, range: Range) -> vec3u {
    let flat = ~range.inverted_low >= range.high;
    let low = select(~range.inverted_low, 0u, flat);
    let high = select(range.high, ${(1 << (SAMPLE_BYTES * 8)) - 1}u, flat);
    return ((clamp(values, vec3u(low), vec3u(high)) - low) * 510u + high - low) /
           (2u * (high - low));
}
#endif

// The first pixel of a workgroup's share of a frame, the frame's end, and the frame.
fn share_of(group: u32, size: u32) -> vec3u {
    let pixels = params.width * params.height;
    let place = locate_tile(group, ceil_div(pixels, size), 1u);
    return vec3u(place.z * pixels + place.x * size, (place.z + 1u) * pixels, place.z);
}

var<workgroup> group_range: array<atomic<u32>, 3>;

@compute @workgroup_size(GROUP)
fn survey(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
          @builtin(local_invocation_index) thread: u32) {
    let share = share_of(flat_workgroup(id, groups), GROUP * ${SURVEY_PIXELS}u);
    if share.z >= params.frames {
        return;
    }
    if thread < 3u {
        atomicStore(&group_range[thread], 0u);
    }
    workgroupBarrier();
    var low = vec3u(0xffffffffu);
    var high = vec3u(0u);
#if SAMPLE_BYTES == 1 && MASK_BYTES == 0 && !HAS_ALPHA
    // Every byte counts, so they are taken a word at a time, but for three at each end.
    let begin = share.x * ${CHANNELS}u;
    let end = min(share.x + GROUP * ${SURVEY_PIXELS}u, share.y) * ${CHANNELS}u;
    let from_end = min(thread / 2u % 3u, end - begin - 1u);
    low = vec3u(load_sample(select(begin + from_end, end - 1u - from_end, thread % 2u == 1u)));
    high = low;
    if ceil_div(begin, 4u) < end / 4u {
#for i in 0..SURVEY_PIXELS * CHANNELS / 4
        let word${i} = samples[min(ceil_div(begin, 4u) + ${i}u * GROUP + thread, end / 4u - 1u)];
        let bytes${i} = (vec4u(word${i}) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(0xffu);
        low = vec3u(min(low.xy, min(bytes${i}.xy, bytes${i}.zw)), low.z);
        high = vec3u(max(high.xy, max(bytes${i}.xy, bytes${i}.zw)), high.z);
#endfor
    }
#else
    for (var part = 0u; part < ${SURVEY_PIXELS / 4}u; part++) {
#for i in 0..4
        {
            let index = min(share.x + (part * 4u + ${i}u) * GROUP + thread, share.y - 1u);
            let pixel = load_pixel(index);
            if in_mask(index) && has_coverage(pixel) {
                low = min(low, keys_of(color_samples(pixel)));
                high = max(high, keys_of(color_samples(pixel)));
            }
#if SAMPLE_BYTES == 4
            let magnitude = pixel & vec4u(0x7fffffffu);
            let bad = magnitude >= vec4u(0x7f800000u);
            if in_mask(index) && select(bad[${CHANNELS - 1}], any(bad), has_coverage(pixel)) {
                atomicStore(&group_range[2], 1u);
            }
#endif
        }
#endfor
    }
#endif
    atomicMax(&group_range[0], ~min(low.x, min(low.y, low.z)));
    atomicMax(&group_range[1], max(high.x, max(high.y, high.z)));
    workgroupBarrier();
    if thread < 3u {
        atomicMax(&found[share.z * 4u + thread], atomicLoad(&group_range[thread]));
    }
}

fn lab_of(linear: vec3u) -> u32 {
    let x = tables.curve[(dot(linear, vec3u(${TO_X})) + 256u) >> 9u];
    let y = tables.curve[(dot(linear, vec3u(${TO_Y})) + 256u) >> 9u];
    let z = tables.curve[(dot(linear, vec3u(${TO_Z})) + 256u) >> 9u];
    const a_bits = 0xfffu;
    let a = ((x >> CHANNEL_SHIFTS.y) & a_bits) - ((y >> CHANNEL_SHIFTS.y) & a_bits);
    let b = (y >> CHANNEL_SHIFTS.z) - (z >> CHANNEL_SHIFTS.z);
    return pack_color(vec3u(y & CHANNEL_MASKS.x, a + ${A_OFFSET}u, b + ${B_OFFSET}u));
}

// Linear light for Lab, and the level itself for RGB: of each 8-bit sample, or else of each level.
var<workgroup> intensities: array<u32, GROUP>;

@compute @workgroup_size(GROUP)
fn convert(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
           @builtin(local_invocation_index) thread: u32) {
    let share = share_of(flat_workgroup(id, groups), GROUP * ${CONVERT_PIXELS}u);
    if share.z >= params.frames {
        return;
    }
    let range = ranges[share.z];
#if SAMPLE_BYTES == 1
    let level = levels_of(vec3u(thread), range).x;
#else
    let level = thread;
#endif
    intensities[thread] = select(level, tables.linear[level], params.lab != 0u);
    workgroupBarrier();
#for i in 0..CONVERT_PIXELS
    let index${i} = share.x + ${i}u * GROUP + thread;
    let pixel${i} = load_pixel(min(index${i}, share.y - 1u));
#endfor
#for i in 0..CONVERT_PIXELS
    if index${i} < share.y {
#if SAMPLE_BYTES == 1
        let at = color_samples(pixel${i});
#else
        let at = levels_of(color_samples(pixel${i}), range);
#endif
        let rgb = vec3u(intensities[at.x], intensities[at.y], intensities[at.z]);
        let color = select(pack_color(rgb), lab_of(rgb), params.lab != 0u);
        colors[index${i}] =
            select(MASKED_PIXEL, color, in_mask(index${i}) && has_coverage(pixel${i}));
    }
#endfor
}
