#pragma once

#include <cstdint>
#include <windrow/image.hpp>

namespace windrow {

/// Later releases may add methods.
enum class ResizeMethod {
    area,     ///< The mean of what a pixel covers. It never overshoots.
    cubic,    ///< Catmull-Rom, which reaches 2 pixels.
    lanczos,  ///< With three lobes: sharper, and rings more.
};

struct ResizeOptions {
    ResizeMethod method = ResizeMethod::cubic;
};

/// The image at another size, with its channels and type. A side is at most 2^24, before and after.
/// It takes a picture, or bands of floats or of integers up to 16 bits, without a mask.
///
/// The two images' outer edges coincide. When shrinking, the filter widens to suit, so that fine
/// detail does not alias. At the border it is cut off, and what is left of it sums to one.
///
/// 8-bit and 16-bit results are rounded and clamped, and are the same bytes on every device. Floats
/// are not clamped, except for alpha. Colour is weighted by alpha, so what is hidden stays hidden;
/// a pixel that comes out fully transparent is black.
Image resize(const Image& image, std::int64_t width, std::int64_t height,
             const ResizeOptions& options = {});

}  // namespace windrow
