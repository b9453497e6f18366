// Connected components: the data that the three parts at the end share. Their entry points stand in the
// order in which they run.
#import "segment/pixel_map.wgsl"
#import "gpu/samples.wgsl"

struct ComponentParams {
    width: u32,
    height: u32,
    frames: u32,
    clusters: u32,
    min_size: u32,
    diagonal: u32,
    max_label: u32,
    most_extras: u32,
    word_threads: u32,
    border_rows: u32,
    padding: vec2u,
}

@group(0) @binding(0) var<uniform> params: ComponentParams;
@group(0) @binding(1) var<storage, read> samples: array<u32>;
// A pixel points to the root of its component within the tile, and that root to the whole component's.
@group(0) @binding(2) var<storage, read_write> parents: array<atomic<u32>>;
// Set at roots only: first a size, then one of the states below or the root of the component to join.
@group(0) @binding(3) var<storage, read_write> states: array<atomic<u32>>;
// A bit for each root within a tile, in a word for each row of a tile.
@group(0) @binding(4) var<storage, read_write> roots: array<u32>;
// For each cluster, 1 + the root of its largest component. Then each frame's number of extras.
@group(0) @binding(5) var<storage, read_write> largest: array<atomic<u32>>;
// A bit for each cluster and then for each pixel, set for kept components, and the count of earlier set
// bits in the same page of words.
@group(0) @binding(6) var<storage, read_write> kept: array<vec2u>;
@group(0) @binding(7) var<storage, read_write> page_starts: array<u32>;
@group(0) @binding(8) var<storage, read_write> counts: array<u32>;
// The parents once they no longer change. Plain loads are cached, and atomic ones are not.
@group(0) @binding(9) var<storage, read> settled_parents: array<u32>;
@group(0) @binding(10) var<storage, read> centers: array<Center>;
@group(0) @binding(11) var<storage, read_write> label_centers: array<Center>;

const TILE = ${TILE_SIDE}u;
const GROUP = ${GROUP_THREADS}u;
const BACKGROUND = 0xffffffffu;

const UNDECIDED = 0x40000000u;  // A fragment that has found no neighbour yet.
const LARGEST = 0x40000001u;
const LARGE = 0x40000002u;
const RESOLVED = 0x80000000u;  // With the label in the low bits.

fn tiles_across() -> u32 {
    return ceil_div(params.width, TILE);
}

fn tile_of(id: vec3u, groups: vec3u) -> vec3u {
    return locate_tile(flat_workgroup(id, groups), tiles_across(), ceil_div(params.height, TILE));
}

fn pixel_at(x: u32, y: u32, frame: u32) -> u32 {
    return (frame * params.height + y) * params.width + x;
}

#import "segment/components_find.wgsl"
#import "segment/components_join.wgsl"
#import "segment/components_number.wgsl"
