// The number of a workgroup in a dispatch that spread() sized.
fn flat_workgroup(id: vec3u, counts: vec3u) -> u32 {
    return id.y * counts.x + id.x;
}
