// Reads interleaved samples that are packed into words, as an image's are.
//
// The importer declares `samples: array<u32>`, and defines SAMPLE_BYTES (1, 2 or 4) and CHANNELS.
// Floats come as their bits.

fn load_sample(index: u32) -> u32 {
#if SAMPLE_BYTES == 1
    return (samples[index >> 2u] >> ((index & 3u) * 8u)) & 0xffu;
#elif SAMPLE_BYTES == 2
    return (samples[index >> 1u] >> ((index & 1u) * 16u)) & 0xffffu;
#else
    return samples[index];
#endif
}

#if SAMPLE_BYTES == 1
// An 8-bit pixel in one word, first channel lowest. Channels that it lacks are zero.
fn load_packed_pixel(pixel: u32) -> u32 {
#if CHANNELS == 1
    return load_sample(pixel);
#elif CHANNELS == 2
    return (samples[pixel >> 1u] >> ((pixel & 1u) * 16u)) & 0xffffu;
#elif CHANNELS == 3
    let byte = pixel * 3u;
    let shift = (byte & 3u) * 8u;
    // Where the pixel lies in one word this reads it twice, and the mask drops the second.
    let high = (samples[(byte + 2u) >> 2u] << 8u) << (24u - shift);
    return ((samples[byte >> 2u] >> shift) | high) & 0xffffffu;
#else
    return samples[pixel];
#endif
}
#endif

#if CHANNELS <= 4
// Channels that the pixel lacks are zero.
fn load_pixel(pixel: u32) -> vec4u {
#if SAMPLE_BYTES == 1
    return (vec4u(load_packed_pixel(pixel)) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(0xffu);
#else
    var channels = vec4u(0u);
#for c in 0..CHANNELS
    channels[${c}] = load_sample(pixel * ${CHANNELS}u + ${c}u);
#endfor
    return channels;
#endif
}
#endif
