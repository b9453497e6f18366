// A thread keeps to one sample of an item, and walks through the items. It sorts each cross-section
// of its windows once, and two windows share the merge of all theirs but one, after Adams, "Fast
// Median Filters Using Separable Sorting Networks", 2021. The networks are Batcher's odd-even merge,
// of which the compiler drops the exchanges that are not used.
//
// In a section, samples that are left out become the highest and the lowest key in turn. Each two
// sections that end on the highest move the upper middle of the others one rank down.
#import "filters/band_window.wgsl"
#import "primitives/keys.wgsl"

#define RADIUS SIZE / 2
#define SECTION SIZE * ROWS
#define MIDDLE SIZE * SECTION / 2

struct Section {
    keys: array<u32, ${SECTION}>,
    odd: u32,
}

// Unlike ordered_key(), it keeps every NaN and both zeros.
fn to_key(bits: u32) -> u32 {
#if TYPE == f32
    return bits ^ (u32(i32(bits) >> 31u) | 0x80000000u);
#else
    return ordered_key(bits);
#endif
}

fn from_key(key: u32) -> u32 {
#if TYPE == f32
    return key ^ (u32(i32(~key) >> 31u) | 0x80000000u);
#else
    return ordered_key(key);
#endif
}

// Places before the first wrap around, and so lie past the last.
fn sorted_section(at: vec2u, band: u32, item: u32) -> Section {
    let has_item = item < params.source_items;
    let centre = (select(0u, item, has_item) * params.height + at.y) * params.width + at.x;
    var keys = array<u32, ${SECTION}>();
    var filler = 0xffffffffu;
#for tap in 0..SECTION
    {
        let by = vec2u(vec2i(${tap % SIZE - RADIUS}, ${tap / SIZE - ROWS / 2}));
        let inside = all(at + by < vec2u(params.width, params.height));
        let pixel = centre + select(0u, by.y * params.width + by.x, inside);
        let counts = has_item & inside & is_in_mask(pixel);
        keys[${tap}] = select(filler, to_key(load_sample(pixel * params.bands + band)), counts);
        filler = select(~filler, filler, counts);
    }
#endfor
#for level in 0..5
#for halving in 0..level + 1
#define GAP 1 << level >> halving
#for i in 0..SECTION - GAP
#if i >> level + 1 == i + GAP >> level + 1 && (!halving || i / GAP % 2)
    { let low = min(keys[${i}], keys[${i + GAP}]); keys[${i + GAP}] = max(keys[${i}], keys[${i + GAP}]); keys[${i}] = low; }
#endif
#endfor
#endfor
#endfor
    return Section(keys, ~filler & 1u);
}

// merged1() takes two sections, and merged2() two of its results.
#for sections in 1..RADIUS + 1
#define HALF sections * SECTION
#define LEVEL 2 + (HALF > 4) + (HALF > 8) + (HALF > 16) + (HALF > 32)
fn merged${sections}(a: array<u32, ${HALF}>, b: array<u32, ${HALF}>) -> array<u32, ${2 * HALF}> {
    var keys = array(
#for i in 0..HALF
        a[${i}],
#endfor
#for i in 0..HALF
        b[${i}],
#endfor
    );
    // The network of a power of two, as if the lowest key came before `a` and the highest after `b`.
#for halving in 0..LEVEL + 1
#define GAP 1 << LEVEL >> halving
#for i in 0..2 * HALF - GAP
#if !halving || (i + (1 << LEVEL) - HALF) / GAP % 2
    { let low = min(keys[${i}], keys[${i + GAP}]); keys[${i + GAP}] = max(keys[${i}], keys[${i + GAP}]); keys[${i}] = low; }
#endif
#endfor
#endfor
    return keys;
}
#endfor

// Of each way to take the middle and all below it from the two fronts, the greatest. The least of
// those is the middle.
fn middle_of(most: array<u32, ${(SIZE - 1) * SECTION}>, most_odd: u32, last: Section) -> u32 {
    let lower_by = (most_odd + last.odd) / 2u;
    var middle = 0xffffffffu;
#for taken in 0..SECTION + 1
    {
        var key = most[${MIDDLE - taken}];
#for ranks in 1..RADIUS + 1
        key = select(key, most[${MIDDLE - taken - ranks}], lower_by == ${ranks}u);
#endfor
#if taken
        key = max(key, last.keys[${taken - 1}]);
#endif
        middle = min(middle, key);
    }
#endfor
    return middle;
}

fn store_median(pixel: u32, band: u32, key: u32) {
    let index = pixel * params.bands + band;
    store_sample(index, select(load_sample(index), from_key(key), is_in_mask(pixel)));
}

@compute @workgroup_size(${THREADS})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) thread: u32) {
    let item_pixels = params.width * params.height;
    let across = (item_pixels * params.bands + ${THREADS - 1}u) / ${THREADS}u;
    let group = flat_workgroup(id, groups);
    let sample = group % across * ${THREADS}u + thread;
    let pixel = sample / params.bands;
    let band = sample % params.bands;
    let first = i32(params.first_item + group / across * ${RUN}u);
    let end = min(first + ${RUN}, i32(params.end_item));
    if pixel >= item_pixels || first >= end {
        return;
    }
    let at = vec2u(pixel % params.width, pixel / params.width);

    // Those of the windows about `item` and the next.
#for i in 0..SIZE + 1
    var section${i} = Section();
#endfor
    var pair = array<u32, ${2 * SECTION}>();
    for (var item = first - ${2 * RADIUS}; item < end; item += 2) {
#for i in 0..SIZE - 1
        section${i} = section${i + 2};
#endfor
        section${SIZE - 1} = sorted_section(at, band, u32(item + ${RADIUS}));
        section${SIZE} = sorted_section(at, band, u32(item + ${RADIUS + 1}));
        let pair_before = pair;
        pair = merged1(section${SIZE - 2}.keys, section${SIZE - 1}.keys);
        if item >= first {
#if SIZE == 3
            let most = pair;
            let odd = section1.odd + section2.odd;
#else
            let most = merged2(pair_before, pair);
            let odd = section1.odd + section2.odd + section3.odd + section4.odd;
#endif
            store_median(u32(item) * item_pixels + pixel, band, middle_of(most, odd, section0));
            if item + 1 < end {
                store_median(u32(item + 1) * item_pixels + pixel, band, middle_of(most, odd, section${SIZE}));
            }
        }
    }
}
