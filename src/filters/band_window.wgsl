// What the filters of bands share. They make a block of items: a volume's slices, or an image's rows.
#import "gpu/dispatch.wgsl"
#import "gpu/samples.wgsl"
#import "primitives/flags.wgsl"

struct BandWindowParams {
    // Of an item.
    width: u32,
    height: u32,
    source_items: u32,
    first_item: u32,
    end_item: u32,
    bands: u32,
    taps: u32,
    zero: u32,
}

@group(0) @binding(0) var<uniform> params: BandWindowParams;
@group(0) @binding(1) var<storage, read> samples: array<u32>;
#if SAMPLE_BYTES == 4
@group(0) @binding(2) var<storage, read_write> filtered: array<u32>;
#else
// Zeros at first.
@group(0) @binding(2) var<storage, read_write> filtered: array<atomic<u32>>;
#endif
#if MASKED
@group(0) @binding(3) var<storage, read> mask: array<u32>;
#endif

// `source_index` counts from the start of the halo, as load_sample() does.
fn store_sample(source_index: u32, bits: u32) {
    let index = source_index - params.first_item * params.width * params.height * params.bands;
#if SAMPLE_BYTES == 4
    filtered[index] = bits;
#else
    atomicOr(&filtered[index / ${4 / SAMPLE_BYTES}u], bits << (index % ${4 / SAMPLE_BYTES}u * ${8 * SAMPLE_BYTES}u));
#endif
}
