// Reads the bytes of checked_mask(). The importer defines MASKED, and if that is set declares
// `mask: array<u32>`.
fn is_in_mask(pixel: u32) -> bool {
#if MASKED
    return ((mask[pixel >> 2u] >> ((pixel & 3u) * 8u)) & 0xffu) != 0u;
#else
    return true;
#endif
}
