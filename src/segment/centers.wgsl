// The steps of clustering that take one centre a thread: see clusters.hpp and centers_cpu.cpp.
#import "segment/moments.wgsl"
#import "segment/pixel_map.wgsl"
#import "segment/cluster_params.wgsl"

@group(0) @binding(1) var<storage, read_write> centers: array<Center>;
@group(0) @binding(2) var<storage, read> earlier_centers: array<Center>;
@group(0) @binding(3) var<storage, read_write> sums: array<vec2u>;
@group(0) @binding(4) var<storage, read> earlier_seeds: array<Center>;
@group(0) @binding(5) var<storage, read> seeds: array<Center>;
@group(0) @binding(6) var<storage, read_write> next_seeds: array<Center>;
@group(0) @binding(7) var<storage, read> given_floats: array<u32>;
@group(0) @binding(8) var<storage, read_write> floats: array<f32>;
@group(0) @binding(9) var<storage, read> colors: array<u32>;
@group(0) @binding(10) var<storage, read> centroids: array<vec2f>;
@group(0) @binding(11) var<storage, read> means: array<f32>;
@group(0) @binding(12) var<storage, read> variances: array<f32>;

const GROUP = ${GROUP_CENTERS}u;
const CHROMA_STEPS = ${CHROMA_STEPS}.0;
const ADAPTIVE_WEIGHT = ${ADAPTIVE_WEIGHT}u;
const BIAS_PER_OCTAVE = ${BIAS_PER_OCTAVE}u;
const STILL_MEAN_DISTANCE = ${STILL_MEAN_DISTANCE};

fn spread_of(own_variance: u32) -> u32 {
    if params.variance_floor == 0u {
        return PLAIN_WEIGHT;
    }
    let variance = own_variance + params.variance_floor;
    let weight = max((ADAPTIVE_WEIGHT + variance / 2u) / variance, 1u);
    return weight | (((logarithm(variance) * BIAS_PER_OCTAVE) >> 8u) << WEIGHT_BITS);
}

// An unused centre stays so, and one over a masked pixel stays as it is.
fn revived(center: Center, frame: u32) -> Center {
    let place = min(vec2u(vec2i(center.x, center.y) + 8) / 16u,
                    vec2u(params.width, params.height) - 1u);
    let color = colors[(frame * params.height + place.y) * params.width + place.x];
    if center.spread == 0u || color == MASKED_PIXEL {
        return center;
    }
    return Center(color, center.x, center.y, spread_of(0u));
}

@compute @workgroup_size(GROUP)
fn move_centers(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(id, groups) * GROUP + thread;
    if index >= params.labels * params.frames {
        return;
    }
    var center = earlier_centers[index];
#for i in 0..SUMS
    let sum${i} = sums[index * SUMS + ${i}u];
#endfor
#for i in 0..SUMS
    sums[index * SUMS + ${i}u] = vec2u(0u);
#endfor
    let count = sum0.x;
    let is_free = (center.color & FROZEN_CENTER) == 0u;
    if is_free && count < params.least_pixels {
        center = revived(center, index / params.labels);
    } else if is_free && count != 0u {
        let color =
            pack_color(vec3u(mean(sum1, 0u, count), mean(sum2, 0u, count), mean(sum3, 0u, count)));
        let variance = i32(mean(sum6, 0u, count)) - color_distance(color, center.color);
        let spread = spread_of(u32(max(variance, 0)));
        center = Center(color, i32(mean(sum4, 4u, count)), i32(mean(sum5, 4u, count)), spread);
    }
    centers[index] = center;
}

@compute @workgroup_size(GROUP)
fn centers_of_stats(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                    @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(id, groups) * GROUP + thread;
    if index >= params.labels {
        return;
    }
    var color = vec3u(0u);
    var variance = 0u;
#for i in 0..3
    color[${i}] = (u32(2.0 * means[3u * index + ${i}u]) + 1u) / 2u;
    variance += u32(variances[3u * index + ${i}u]);
#endfor
    let place = vec2i(16.0 * centroids[index]);
    centers[index] = Center(pack_color(color), place.x, place.y, spread_of(variance));
}

fn has_changed(index: u32) -> bool {
    return seeds[index].spread != earlier_seeds[index].spread ||
           color_distance(seeds[index].color, earlier_seeds[index].color) > STILL_MEAN_DISTANCE;
}

@compute @workgroup_size(GROUP)
fn resume(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
          @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(id, groups) * GROUP + thread;
    if index >= params.labels {
        return;
    }
    var center = earlier_centers[index];
    center.color |= FROZEN_CENTER;
    for (var i = 0u; i < 9u; i++) {
        let cell = vec2u(index % params.columns + i % 3u, index / params.columns + i / 3u) - 1u;
        if cell.x < params.columns && cell.y < params.rows &&
            has_changed(cell.y * params.columns + cell.x) {
            center.color &= ~FROZEN_CENTER;
        }
    }
    if has_changed(index) {
        centers[index] = seeds[index];
        next_seeds[index] = seeds[index];
    } else {
        centers[index] = center;
        next_seeds[index] = earlier_seeds[index];
    }
}

// A float from its bits, with NaN as 0, scaled, rounded and clamped.
fn whole(bits: u32, scale: f32, low: i32, high: i32) -> i32 {
    let magnitude =
        select(min(bits & 0x7fffffffu, 0x4b800000u), 0u, (bits & 0x7fffffffu) > 0x7f800000u);
    return clamp(i32(round(bitcast<f32>(magnitude | (bits & 0x80000000u)) * scale)), low, high);
}

fn color_scales() -> vec3f {
    return select(vec3f(2.0, CHROMA_STEPS, CHROMA_STEPS), vec3f(1.0), params.rgb != 0u);
}

fn color_offsets() -> vec3i {
    return select(vec3i(0, ${A_OFFSET}, ${B_OFFSET}), vec3i(0), params.rgb != 0u);
}

@compute @workgroup_size(GROUP)
fn import_centers(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                  @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(id, groups) * GROUP + thread;
    if index >= params.labels {
        return;
    }
    var color = color_offsets();
#for i in 0..3
    color[${i}] += whole(given_floats[index * 5u + ${i + 2}u], color_scales()[${i}], -color[${i}],
                         ${255 + 768 * min(i, 1)} - color[${i}]);
#endfor
    let x = given_floats[index * 5u];
    var center = Center();
    if x <= 0x7f800000u || x == 0x80000000u {
        center = Center(pack_color(vec3u(color)), whole(x, 16.0, 0, 1 << 24u),
                        whole(given_floats[index * 5u + 1u], 16.0, 0, 1 << 24u), PLAIN_WEIGHT);
    }
    centers[index] = center;
}

@compute @workgroup_size(GROUP)
fn export_centers(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
                  @builtin(local_invocation_index) thread: u32) {
    let index = flat_workgroup(id, groups) * GROUP + thread;
    if index >= params.labels {
        return;
    }
    let center = earlier_centers[index];
    let steps = select(1.0 / vec3f(2.0, CHROMA_STEPS, CHROMA_STEPS), vec3f(1.0), params.rgb != 0u);
    let color = vec3f(unpack_color(center.color) - color_offsets()) * steps;
    let values = array(f32(center.x) * 0.0625, f32(center.y) * 0.0625, color.x, color.y, color.z);
#for i in 0..5
    floats[index * 5u + ${i}u] = select(values[${i}], -1.0, center.spread == 0u);
#endfor
}
