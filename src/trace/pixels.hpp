#pragma once

#include <windrow/image.hpp>

#include "gpu/recorder.hpp"
#include "trace/field.hpp"

// The tracer's own per-pixel work, on the image's device.
namespace windrow::detail::tracing {

/// Any image as 8-bit RGBA. Floats are clamped, NaN is 0, and a fully transparent pixel is all 0.
Image to_rgba8(const Image& image);

/// An array of one word a pixel, such as labels or an image of to_rgba8(), on the host. Waits.
Field<std::uint32_t> read_words(const Array& words);

Image upload_pixels(const Device& device, const Field<std::uint32_t>& rgba);

/// In levels of any premultiplied channel.
struct Calmness {
    std::uint32_t most_step = 0;  ///< From a pixel to each of its eight neighbours.
    std::uint32_t most_bend = 0;  ///< From a pixel to the mean of opposite neighbours, rounded up.
};

/// u32 (height, width): 1 where an image of to_rgba8() is flat or evenly graded, and otherwise 0.
/// The border's pixels are repeated outwards.
Array calm_mask(const Image& rgba, Calmness calmness);

void to_rgba8_cpu(const Image& image, const Image& rgba);
void to_rgba8_gpu(gpu::Recorder& recorder, const Image& image, const Image& rgba);
void calm_mask_cpu(const Image& rgba, Calmness calmness, const Array& mask);
void calm_mask_gpu(gpu::Recorder& recorder, const Image& rgba, Calmness calmness,
                   const Array& mask);

}  // namespace windrow::detail::tracing
