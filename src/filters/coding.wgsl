// The words of Coding::rising_keys and falling_keys, as in words_cpu.cpp.
#import "primitives/keys.wgsl"

// Narrow samples leave room to keep 0 for those that are left out. No float has that key either.
#define NARROW SAMPLE_BYTES < 4

fn word_of_sample(bits: u32) -> u32 {
    let key = ordered_key(bits);
#if CODING == rising_keys
    return key + ${NARROW}u;
#elif TYPE == f32
    return select(~key, key, key == 0xffffffffu);  // NaN wins here too.
#else
    return ~key;
#endif
}

fn sample_of_word(word: u32) -> u32 {
#if CODING == rising_keys
    return bits_of_key(word - ${NARROW}u);
#elif TYPE == f32
    return bits_of_key(select(~word, word, word == 0xffffffffu));
#else
    return bits_of_key(~word);
#endif
}
