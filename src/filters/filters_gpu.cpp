#include <bit>

#include "core/arithmetic.hpp"
#include "core/images.hpp"
#include "filters/filters.hpp"
#include "gpu/bands.hpp"

namespace windrow::detail {
namespace {

// 256 threads. At radius 7 the tile and its halo take 9.4 KiB, within WebGPU's least limit.
constexpr std::int64_t tile_width = 64;
constexpr std::int64_t tile_height = 16;

struct WindowParams {
    std::int32_t width;
    std::int32_t source_rows;
    std::int32_t first_row;
    std::int32_t end_row;
    std::array<std::array<std::uint32_t, 4>, 2> space;
    std::uint32_t gain;
    std::uint32_t shift;
    std::uint32_t zero_term;
    float real_gain;
    float real_space;
    std::uint32_t padding0;
    std::uint32_t padding1;
    std::uint32_t padding2;
};

/// Runs a window filter, in bands of rows where one binding cannot hold the image.
Image filter(std::string_view operation, const Image& image, std::string_view shader,
             gpu::Defines defines, std::int64_t radius, WindowParams params) {
    const Device device = image.device();
    const auto bands =
        gpu::bands(operation, device, image.height(), row_bytes(image), {radius, radius});
    defines.insert(defines.end(), {{"CHANNELS", image.channels()},
                                   {"SAMPLE_BYTES", size_of(image.dtype())},
                                   {"TILE_WIDTH", tile_width},
                                   {"TILE_HEIGHT", tile_height}});
    const Kernel kernel = gpu::builtin(device, shader, "main", defines);
    Image result = empty_like(image);
    for (const gpu::Band& band : bands) {
        params.width = static_cast<std::int32_t>(image.width());
        params.source_rows = static_cast<std::int32_t>(band.halo_bottom - band.halo_top);
        params.first_row = static_cast<std::int32_t>(band.top - band.halo_top);
        params.end_row = static_cast<std::int32_t>(band.bottom - band.halo_top);
        const std::int64_t tiles =
            ceil_div(image.width(), tile_width) * ceil_div(band.rows(), tile_height);
        // A submit for each band, so that copies of unaligned bands can share their memory.
        dispatch(kernel, {band.with_halo(to_array(image)), band.of(to_array(result))},
                 gpu::spread(device, tiles), params);
    }
    return result;
}

}  // namespace

Image median_gpu(const Image& image, int size) {
    return filter("median", image, "filters/median.wgsl", {{"SIZE", size}}, size / 2, {});
}

Image bilateral_gpu(const Image& image, const BilateralWeights& weights) {
    const bool narrow = weights.arithmetic == BilateralArithmetic::narrow;
    return filter(
        "bilateral", image, narrow ? "filters/bilateral_narrow.wgsl" : "filters/bilateral.wgsl",
        {{"ARITHMETIC", weights.arithmetic == BilateralArithmetic::real ? "real" : "wide"},
         {"RADIUS", weights.radius},
         {"FALLOFF_OFFSET", falloff_offset},
         {"FALLOFF_FLOOR", falloff_floor},
         {"MAX_SCALED_DIFFERENCE", max_scaled_difference}},
        weights.radius,
        {.space = std::bit_cast<decltype(WindowParams::space)>(weights.space),
         .gain = weights.gain,
         .shift = weights.shift,
         .zero_term = weights.zero_term,
         .real_gain = weights.real_gain,
         .real_space = weights.real_space});
}

}  // namespace windrow::detail
