// The matrices and ranges are those of ITU-R BT.601, BT.709 and BT.2020 (non-constant luminance).
#include "tiles/yuv.hpp"

#include <cmath>
#include <windrow/yuv.hpp>

#include "core/arithmetic.hpp"
#include "core/images.hpp"
#include "tiles/limits.hpp"
#include "tiles/tensors.hpp"

namespace windrow {

using namespace detail;

namespace {

/// The shares of red and blue in luma.
std::array<double, 2> luma_weights(YuvMatrix matrix) {
    if (matrix == YuvMatrix::bt601) {
        return {0.299, 0.114};
    }
    return matrix == YuvMatrix::bt709 ? std::array{0.2126, 0.0722} : std::array{0.2627, 0.0593};
}

FixedMatrix fixed_matrix(const YuvView& frame, DType dtype) {
    FixedMatrix matrix{.sample_shift = frame.format == YuvFormat::p010 ? 6 : 0};
    // Sums reach 2.3 times white, and their terms 4.3 times: these are the most bits that fit.
    matrix.shift = dtype == DType::u8 ? 20 : 12;
    const double white = std::ldexp(white_of(dtype), matrix.shift);
    const int step = dtype == DType::u8 ? 1 : 4;  // One 8-bit level.
    const double luma_span = frame.full_range ? (256 * step) - 1 : 219 * step;
    const double chroma_span = frame.full_range ? (256 * step) - 1 : 224 * step;
    const int black = frame.full_range ? 0 : 16 * step;
    const int neutral = 128 * step * chroma_weight;

    const auto [red, blue] = luma_weights(frame.matrix);
    const double green = 1 - red - blue;
    const std::array from_u{0.0, -2 * blue * (1 - blue) / green, 2 * (1 - blue)};
    const std::array from_v{2 * (1 - red), -2 * red * (1 - red) / green, 0.0};
    const auto fixed = [](double gain) { return static_cast<std::int32_t>(std::lround(gain)); };
    matrix.luma_gain = fixed(white / luma_span);
    for (int c = 0; c < 3; ++c) {
        matrix.u_gain[c] = fixed(from_u[c] * white / (chroma_span * chroma_weight));
        matrix.v_gain[c] = fixed(from_v[c] * white / (chroma_span * chroma_weight));
        matrix.bias[c] = (1 << (matrix.shift - 1)) - (black * matrix.luma_gain) -
                         (neutral * (matrix.u_gain[c] + matrix.v_gain[c]));
    }
    return matrix;
}

}  // namespace

Image upload_yuv(const Device& device, const YuvView& frame) {
    const bool paired = frame.format == YuvFormat::nv12 || frame.format == YuvFormat::p010;
    const DType dtype =
        frame.format == YuvFormat::i420 || frame.format == YuvFormat::nv12 ? DType::u8 : DType::u16;
    require_extent("upload_yuv", "width", frame.width);
    require_extent("upload_yuv", "height", frame.height);
    require(
        frame.y.data != nullptr && frame.u.data != nullptr && (paired || frame.v.data != nullptr),
        "upload_yuv: a plane's data is null");

    const auto send = [&](const YuvPlane& plane, std::int64_t step, int channels) {
        const RasterFormat format{{ceil_div(frame.width, step), ceil_div(frame.height, step)},
                                  {channels, Meaning::bands},
                                  dtype};
        const HostRows rows{plane.data, plane.row_stride};
        return device.is_gpu() ? upload_raster(device, format, rows)
                               : wrap_raster(device, format, rows);
    };
    YuvPlan plan{.luma = send(frame.y, 1, 1), .u = send(frame.u, 2, paired ? 2 : 1)};
    plan.v = paired ? plan.u : send(frame.v, 2, 1);
    plan.matrix = fixed_matrix(frame, dtype);

    Image rgb = empty_image(device, frame.width, frame.height, 3, dtype);
    if (device.is_gpu()) {
        gpu::Recorder recorder(device, "upload_yuv");
        yuv_gpu(recorder, plan, rgb);
    } else {
        yuv_cpu(plan, rgb);
    }
    return rgb;
}

}  // namespace windrow
