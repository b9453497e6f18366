// The twin of keys.hpp. The importer defines TYPE.

// A key whose unsigned order is the value's. Both zeros have one key, and NaNs have the greatest.
fn ordered_key(bits: u32) -> u32 {
#if TYPE == f32
    let magnitude = bits & 0x7fffffffu;
    let key = select(0x80000000u + magnitude, 0x80000000u - magnitude, bits != magnitude);
    return select(key, 0xffffffffu, magnitude > 0x7f800000u);
#elif TYPE == i32
    return bits ^ 0x80000000u;
#elif TYPE == i16
    return bits ^ 0x8000u;
#elif TYPE == i8
    return bits ^ 0x80u;
#else
    return bits;
#endif
}

// The bits of a value that has this key.
fn bits_of_key(key: u32) -> u32 {
#if TYPE == f32
    let bits = select(key - 0x80000000u, 0x80000000u | (0x80000000u - key), key < 0x80000000u);
    return select(bits, 0x7fc00000u, key == 0xffffffffu);
#else
    return ordered_key(key);
#endif
}
