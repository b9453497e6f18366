// clusters.hpp explains these.
struct ClusterParams {
    width: u32,
    height: u32,
    frames: u32,
    labels: u32,
    columns: u32,
    rows: u32,
    pitch_x: u32,
    pitch_y: u32,
    row_step: u32,
    slabs: u32,
    gain: i32,
    cell_side: i32,
    variance_floor: u32,
    rgb: u32,
    least_pixels: u32,
    padding: u32,
}

@group(0) @binding(0) var<uniform> params: ClusterParams;

const PLAIN_WEIGHT = ${PLAIN_WEIGHT}u;
// Each label has this many sums, and each is a low and a high word.
const SUMS = ${SUMS}u;
