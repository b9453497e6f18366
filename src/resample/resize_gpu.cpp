#include <algorithm>

#include "core/arithmetic.hpp"
#include "gpu/blocks.hpp"
#include "resample/resize.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t workgroup_threads = 256;
constexpr std::int64_t value_bytes = 4;
/// A round figure for each tap of each pixel, on an H100.
constexpr double tap_seconds = 5e-12;

struct ResizeParams {
    std::uint32_t width;
    std::uint32_t pixel_count;
    std::uint32_t source_width;
    std::uint32_t first_row;
    std::uint32_t source_first_row;
    std::uint32_t taps_stride;
    std::uint32_t bands;
    std::uint32_t sign_bit;
};

/// To the shader, each of more bands than a vector holds is a pixel of its own.
RasterFormat shader_format(RasterFormat format) {
    format.channels.count = format.channels.count > 4 ? 1 : format.channels.count;
    return format;
}

/// One axis, as the first pass or the second.
class Pass {
public:
    Pass(const Raster& source, const ResizePlan& plan, bool first)
        : taps_(first == plan.down_first ? plan.down : plan.across),
          table_(upload(source.device(), taps_.table())),
          bands_(source.channels.count / shader_format(source).channels.count),
          sign_bit_(sign_bit_of(source.dtype)),
          thread_pixels_(first ? 1 : value_bytes / size_of(source.dtype)),
          kernel_(gpu::builtin(
              source.device(), "resample/resize.wgsl", "resize",
              gpu::with_samples(shader_format(source), {{"FIRST", first},
                                                        {"DOWN", first == plan.down_first},
                                                        {"THREADS", workgroup_threads},
                                                        {"WEIGHT_BITS", tap_weight_bits},
                                                        {"VALUE_BITS", resize_value_bits},
                                                        {"ALPHA_BITS", resize_alpha_bits}}))) {}

    /// Both arrays are (rows, width, channels). The block's halo is its rows in the source image.
    void record(gpu::Recorder& recorder, const Array& from, const Array& to,
                const Block& block) const {
        const std::int64_t width = to.shape()[1] * bands_;
        const std::int64_t pixels = to.capacity() * width;
        recorder.dispatch(kernel_, {from, table_, to},
                          ceil_div(pixels, thread_pixels_ * workgroup_threads),
                          ResizeParams{.width = as_u32(width),
                                       .pixel_count = as_u32(pixels),
                                       .source_width = as_u32(from.shape()[1] * bands_),
                                       .first_row = as_u32(block.begin),
                                       .source_first_row = as_u32(block.halo_begin),
                                       .taps_stride = as_u32(taps_.stride()),
                                       .bands = as_u32(bands_),
                                       .sign_bit = sign_bit_},
                          tap_seconds * static_cast<double>(pixels * taps_.most()));
    }

private:
    const Taps& taps_;
    Array table_;
    std::int64_t bands_;
    std::uint32_t sign_bit_;
    std::int64_t thread_pixels_;
    Kernel kernel_;
};

}  // namespace

void resize_gpu(gpu::Recorder& recorder, const Raster& source, const ResizePlan& plan,
                const Raster& result) {
    const std::int64_t channels = source.channels.count;
    const std::int64_t between_width = (plan.down_first ? source : result).extent.width;
    const std::int64_t between_bytes = between_width * channels * value_bytes;
    // A row of the result takes its share of the source's rows, and a block one filter's worth
    // more.
    const std::int64_t share = ceil_div(source.extent.height, result.extent.height);
    const std::int64_t read_bytes =
        std::max(source.row_bytes(), plan.down_first ? 0 : between_bytes);
    const std::int64_t row_taps =
        ((between_width * plan.down.most()) + (result.extent.width * plan.across.most())) *
        (channels / shader_format(source).channels.count);
    const gpu::Demand each_row{
        .item_bytes = std::max({share * read_bytes, between_bytes, result.row_bytes()}),
        .item_seconds = tap_seconds * static_cast<double>(row_taps),
        .spare_bytes = std::max<std::int64_t>(
                           std::min(plan.down.most() + 1, source.extent.height) - share, 0) *
                       read_bytes};

    const Pass first(source, plan, true);
    const Pass second(source, plan, false);
    for (Block block : gpu::blocks(recorder, result.extent.height, each_row)) {
        block.halo_begin = plan.down.first(block.begin);
        block.halo_end = plan.down.first(block.end - 1) + plan.down.count(block.end - 1);
        const Array between = Array::empty(
            recorder.device(), DType::u32,
            {plan.down_first ? block.size() : block.size_with_halo(), between_width, channels});
        first.record(recorder, block.with_halo(source.samples), between, block);
        second.record(recorder, between, block.of(result.samples), block);
    }
}

}  // namespace windrow::detail
