// Changes the row stride of 4-byte pixels: copies to and from textures need rows of 256 bytes.

struct CopyRowsParams {
    width: u32,
    height: u32,
    source_stride: u32,
    destination_stride: u32,
}

@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;
@group(0) @binding(2) var<uniform> params: CopyRowsParams;

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) at: vec3u) {
    if at.x < params.width && at.y < params.height {
        destination[at.y * params.destination_stride + at.x] =
            source[at.y * params.source_stride + at.x];
    }
}
