#pragma once

#include <cstdint>
#include <vector>
#include <windrow/image.hpp>

// Inputs that are the same bytes on every machine: they are made with integers and std::mt19937.
namespace windrow::test {

/// Any bits at all.
Array noise(const Device& device, DType dtype, const Shape& shape, unsigned seed = 1);

/// f32 from -300 to 300. With `odd`, one in eight is NaN, infinite, a zero of either sign, or huge.
Array floats(const Device& device, const Shape& shape, bool odd, unsigned seed = 1);

/// Overlapping discs or balls with smooth edges, and `grain` 8-bit levels of noise. The shape is
/// (height, width, channels), after any depth. The type is u8, u16, i16, u32 or f32.
Array discs(const Device& device, DType dtype, const Shape& shape, int grain = 12);

/// u8 flags that are set inside some of those discs, of a shape without channels.
Array disc_flags(const Device& device, const Shape& shape);

}  // namespace windrow::test
