#pragma once

#include <cstdint>
#include <windrow/image.hpp>

namespace windrow {

/// Kinds of YUV 4:2:0. Chroma has half the width and height, rounded up.
enum class YuvFormat {
    i420,  ///< Planes of Y, U and V, in bytes.
    nv12,  ///< A plane of Y, and one of U and V in turn, in bytes.
    i010,  ///< As i420, in the low 10 bits of 16-bit words.
    p010,  ///< As nv12, in the high 10 bits of 16-bit words.
};

enum class YuvMatrix { bt601, bt709, bt2020 };

struct YuvPlane {
    const void* data = nullptr;
    /// Bytes from one row to the next, negative if stored bottom up. 0 means no padding.
    std::int64_t row_stride = 0;
};

/// A video frame in host memory.
struct YuvView {
    YuvPlane y;
    YuvPlane u;  ///< For nv12 and p010, the plane of U and V.
    YuvPlane v;  ///< Unused for nv12 and p010.
    std::int64_t width = 0;
    std::int64_t height = 0;
    YuvFormat format = YuvFormat::i420;
    YuvMatrix matrix = YuvMatrix::bt709;
    bool full_range = false;  ///< Whether 8-bit Y runs from 0 to 255, and not from 16 to 235.
};

/// Sends the planes to the device and converts them there to RGB: u8, or u16 from 10 bits, the same
/// bytes on every device. Chroma is interpolated linearly, from where MPEG-2 and H.264 place it.
/// The memory is free again when the call returns.
Image upload_yuv(const Device& device, const YuvView& frame);

}  // namespace windrow
