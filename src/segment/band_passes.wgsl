// The passes between maps of levels: see band_levels.hpp. band_levels_cpu.cpp is the twin.
#import "segment/band_map.wgsl"
#import "segment/band_map_params.wgsl"

@group(0) @binding(1) var<storage, read> levels: array<u32>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;
@group(0) @binding(3) var<storage, read> coarse_labels: array<u32>;

fn is_masked(pixel: u32) -> bool {
    return levels[pixel * WORDS] == MASKED_LEVELS;
}

// The first of the pixels under one of the coarser map, and the steps from it to the others. A step is
// 0 where there is no other.
struct Parts {
    first: u32,
    next: vec3u,
}

fn parts_of(coarse: u32) -> Parts {
    let size = (params.size.xyz + params.halved.xyz) >> params.halved.xyz;
    let corner = place_in(size, coarse) << params.halved.xyz;
    return Parts(pixel_at(corner),
                 min(params.halved.xyz, params.size.xyz - 1u - corner) * strides());
}

@compute @workgroup_size(GROUP)
fn shrink(invocation: Invocation) {
    let thread = thread_of(invocation);
    if thread == NO_THREAD {
        return;
    }
    let index = thread - params.first_coarse;
    let parts = parts_of(thread);
    // The first visible pixel stands in for the masked ones.
    var visible = NO_THREAD;
#for i in 0..8
    var part${i} = parts.first + dot(parts.next, vec3u(${i % 2}u, ${i / 2 % 2}u, ${i / 4}u));
    part${i} = select(part${i}, NO_THREAD, is_masked(part${i}));
    visible = min(visible, part${i});
#endfor
    if visible == NO_THREAD {
        result[index * WORDS] = MASKED_LEVELS;
        return;
    }
    const alternate = vec2u(0x00ff00ffu);
    for (var word = 0u; word < WORDS; word++) {
        var sums = vec2u(0x00040004u);
#for i in 0..8
        let found${i} = levels[select(part${i}, visible, part${i} == NO_THREAD) * WORDS + word];
        sums += vec2u(found${i}, found${i} >> 8u) & alternate;
#endfor
        let means = (sums >> vec2u(3u)) & alternate;
        result[index * WORDS + word] =
            min(means.x | (means.y << 8u), MASKED_LEVELS - u32(word == 0u));
    }
}

fn pixel_distance(one: u32, other: u32) -> u32 {
    var sum = 0u;
    for (var word = 0u; word < WORDS; word++) {
        sum += word_distance(levels[one * WORDS + word], levels[other * WORDS + word]);
    }
    return sum;
}

// The pixel whose levels this one takes from the edge along one axis, and the strength of that edge,
// or 0. It is at `place` of `size` on that axis, where neighbours are `step` apart.
fn snap(own: u32, place: u32, size: u32, step: u32) -> vec2u {
    let before = own - min(place, 1u) * step;
    let after = own + min(size - 1u - place, 1u) * step;
    if is_masked(own) || is_masked(before) || is_masked(after) {
        return vec2u(own, 0u);
    }
    let across = pixel_distance(before, after);
    let to = vec2u(pixel_distance(own, before), pixel_distance(own, after));
    if across <= max(to.x, to.y) {
        return vec2u(own, 0u);
    }
    let most = across >> ${FLAT_SHIFT}u;
    let beyond = vec2u(own - min(place, 2u) * step, own + min(size - 1u - place, 2u) * step);
    let is_flat = (!is_masked(beyond.x) && pixel_distance(before, beyond.x) <= most) ||
                  (!is_masked(beyond.y) && pixel_distance(after, beyond.y) <= most);
    return select(vec2u(own, 0u), vec2u(select(after, before, to.x < to.y), across), is_flat);
}

@compute @workgroup_size(GROUP)
fn sharpen(invocation: Invocation) {
    let thread = thread_of(invocation);
    if thread == NO_THREAD {
        return;
    }
    let place = place_in(params.size.xyz, thread);
    let pixel = pixel_at(place);
    var best = vec2u(pixel, 0u);
#for axis in 0..3
    let found${axis} = snap(pixel, place[${axis}], params.size[${axis}], strides()[${axis}]);
    best = select(best, found${axis}, found${axis}.y > best.y);
#endfor
    for (var word = 0u; word < WORDS; word++) {
        result[pixel * WORDS + word] = levels[best.x * WORDS + word];
    }
}

@compute @workgroup_size(GROUP)
fn enlarge(invocation: Invocation) {
    let thread = thread_of(invocation);
    if thread == NO_THREAD {
        return;
    }
    let label = coarse_labels[thread - params.first_coarse];
    let parts = parts_of(thread);
#for i in 0..8
    const side${i} = vec3u(${i % 2}u, ${i / 2 % 2}u, ${i / 4}u);
    if all(parts.next >= side${i}) {
        let pixel = parts.first + dot(parts.next, side${i});
        result[pixel] = select(label, 0u, params.masked != 0u && is_masked(pixel));
    }
#endfor
}

@compute @workgroup_size(GROUP)
fn visible_bits(invocation: Invocation) {
    let index = thread_of(invocation);
    if index == NO_THREAD {
        return;
    }
    let across = (params.size.x + 31u) / 32u;
    let x = index % across * 32u;
    var bits = 0u;
    for (var i = 0u; i < min(32u, params.size.x - x); i++) {
        bits |= u32(!is_masked(pixel_at(vec3u(x + i, index / across, 0u)))) << i;
    }
    result[index] = bits;
}
