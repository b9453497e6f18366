// What all of a network's kernels share: their parameters, and how they read through a view.
//
// HALF          whether planes hold f16
// TENSORS       how many views the step reads, a core's source first. For each, one bit of:
//   FLAT          it is of row-major f32, not of planes
//   KEEPS_PLANES  its channels come four at a time
//   PADDED        some of it is its fill
//   IN_RESULT     it shares the result's buffer, which WebGPU cannot also bind for reading
// LISTED        four bits for each view: the axes whose moves are listed in `constants`
// FLAT_RESULT   whether the result is row-major f32, as the network's output is
// CONVOLVES     whether the step is a convolution
// FILLS_PLANES  whether its channels are a multiple of four
// FEW_CHANNELS  their number if that is less than four, and else 0
#if HALF
enable f16;
alias Real = f16;
#else
alias Real = f32;
#endif
alias Four = vec4<Real>;

#import "gpu/dispatch.wgsl"

struct StepParams {
    moves: array<vec4i, 16>,
    origins: array<vec4i, 4>,
    fills: vec4f,
    source_size: vec2i,
    taps: vec2i,
    stride: vec2i,
    dilation: vec2i,
    pad: vec2i,
    spread: vec2i,
    crop: vec2i,
    size: vec2i,
    tiles: vec2u,
    blocks: u32,
    images: i32,
    channels: i32,
    planes: i32,
    source_planes: u32,
    zeros: u32,
    result_start: i32,
    result_image_step: i32,
    core_table: i32,
    first_workgroup: u32,
    end_workgroup: u32,
}

@group(0) @binding(0) var<uniform> params: StepParams;
// Numbers for each channel, as bits; listed moves; and the core's table.
@group(0) @binding(1) var<storage, read> constants: array<vec4i>;
@group(0) @binding(2) var<storage, read_write> overflowed: atomic<u32>;
#if FLAT_RESULT
@group(0) @binding(3) var<storage, read_write> result: array<f32>;
#else
@group(0) @binding(3) var<storage, read_write> result: array<Four>;
#endif
// A convolution's weights are binding 4.

// Four channels of one pixel.
struct Spot {
    image: i32,
    plane: i32,
    y: i32,
    x: i32,
}

// Long steps are dispatched in parts. Test the number against params.end_workgroup.
fn workgroup_number(id: vec3u, counts: vec3u) -> u32 {
    return params.first_workgroup + flat_workgroup(id, counts);
}

// Where a convolution's workgroup works: `plane` counts blocks of planes, and y and x count tiles.
// Those that read the same pixels run together.
fn tile_of(workgroup: u32) -> Spot {
    let tile = workgroup / params.blocks;
    let row = tile / params.tiles.x;
    return Spot(i32(row / params.tiles.y), i32(workgroup % params.blocks),
                i32(row % params.tiles.y), i32(tile % params.tiles.x));
}

// A place, or a move, is an offset, a channel, and a number that is above 0 in padding.
#for t in 0..TENSORS
#for axis in 0..4
fn move_${t}_${axis}(index: i32) -> vec3i {
#if (LISTED >> (4 * t + axis)) & 1
    return constants[params.moves[${4 * t + axis}].w + index].xyz;
#else
    return vec3i(params.moves[${4 * t + axis}].xy * index, 0);
#endif
}
#endfor

fn place_${t}(image: i32, y: i32, x: i32) -> vec3i {
    return params.origins[${t}].xyz + move_${t}_0(image) + move_${t}_2(y) + move_${t}_3(x);
}

#if (FLAT >> t) & 1
@group(0) @binding(${5 + t}) var<storage, read> tensor_${t}: array<f32>;
#elif (IN_RESULT >> t) & 1
fn load_${t}(offset: i32) -> Four { return result[offset]; }
#else
@group(0) @binding(${5 + t}) var<storage, read> tensor_${t}: array<Four>;
fn load_${t}(offset: i32) -> Four { return tensor_${t}[offset]; }
#endif

#if (KEEPS_PLANES >> t) & 1
fn read_${t}(spot: Spot) -> vec4f {
    let place = place_${t}(spot.image, spot.y, spot.x);
#if (PADDED >> t) & 1
    if place.z > 0 { return vec4f(params.fills[${t}]); }
#endif
    return vec4f(load_${t}(place.x + spot.plane * params.origins[${t}].w));
}
#else
fn read_channel_${t}(pixel: vec3i, channel: i32) -> f32 {
    let place = pixel + move_${t}_1(min(channel, params.channels - 1));
#if (PADDED >> t) & 1
    if place.z > 0 { return params.fills[${t}]; }
#endif
#if (FLAT >> t) & 1
    return tensor_${t}[place.x];
#else
    let four = load_${t}(place.x + (place.y >> 2) * params.origins[${t}].w);
    let two = select(four.xy, four.zw, (place.y & 2) != 0);
    return f32(select(two.x, two.y, (place.y & 1) != 0));
#endif
}

fn read_${t}(spot: Spot) -> vec4f {
    let pixel = place_${t}(spot.image, spot.y, spot.x);
    let first = 4 * spot.plane;
    return vec4f(read_channel_${t}(pixel, first), read_channel_${t}(pixel, first + 1),
                 read_channel_${t}(pixel, first + 2), read_channel_${t}(pixel, first + 3));
}
#endif
#endfor

#if CONVOLVES
// The offset of a pixel in the first plane of the source. In padding it is past the buffer's end.
fn source_offset(image: i32, y: i32, x: i32) -> u32 {
    let within = clamp(vec2i(x, y), vec2i(0), params.source_size - 1);
    let place = place_0(image, within.y, within.x);
    return select(params.zeros, u32(place.x), all(within == vec2i(x, y)) && place.z == 0);
}

// Each buffer ends with an element of zeros, so padding needs no branch.
fn load_source(offset: u32, plane: u32) -> Four {
    return load_0(i32(min(offset + plane * u32(params.origins[0].w), params.zeros)));
}
#endif
