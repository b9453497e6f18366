// Keeps workgroup counts that are past the device's limit from the driver, which may hang on them.

@group(0) @binding(0) var<storage, read> asked: array<u32, 3>;
@group(0) @binding(1) var<storage, read_write> allowed: array<u32, 3>;
@group(0) @binding(2) var<uniform> limit: u32;

@compute @workgroup_size(3)
fn main(@builtin(local_invocation_index) axis: u32) {
    allowed[axis] = select(0u, asked[axis], max(asked[0], max(asked[1], asked[2])) <= limit);
}
