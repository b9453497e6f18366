// Visible pixels grow ring by ring. A pixel takes the mean of its neighbours in earlier rings.
#include "infer/transparency.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/rasters.hpp"
#include "resample/resize.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t transparency_threads = 256;
constexpr std::int64_t cubic_reach = 2;

struct ExtendParams {
    std::uint32_t width;
    std::uint32_t height;
    std::uint32_t tile_count;
    std::uint32_t colours;
    std::uint32_t ring;
};

void extend_gpu(gpu::Recorder& recorder, const Array& tiles, const TensorSize& size) {
    const Kernel kernel = gpu::builtin(recorder.device(), "infer/transparency.wgsl", "extend",
                                       {{"THREADS", transparency_threads}});
    const std::int64_t pixels = size.count * size.height * size.width;
    const Array rings = Array::empty(recorder.device(), DType::u32, {pixels});
    recorder.clear(rings);
    for (std::uint32_t ring = 1; ring <= colour_extension; ++ring) {
        recorder.dispatch(kernel, {tiles, rings}, ceil_div(pixels, transparency_threads),
                          ExtendParams{as_u32(size.width), as_u32(size.height), as_u32(size.count),
                                       as_u32(size.channels - 1), ring});
    }
}

/// One tile, on the CPU.
class Extender {
public:
    Extender(float* tile, const TensorSize& size)
        : tile_(tile), size_(size), colours_(size.channels - 1), rings_(size.width * size.height) {}

    void run() {
        bool grew = true;
        for (std::uint8_t ring = 1; ring <= colour_extension && grew; ++ring) {
            grew = false;
            for (std::int64_t pixel = 0; pixel < std::ssize(rings_); ++pixel) {
                grew |= !has_colour(pixel, ring) && extend(pixel, ring);
            }
        }
    }

private:
    [[nodiscard]] float& element(std::int64_t channel, std::int64_t pixel) const {
        return tile_[(channel * std::ssize(rings_)) + pixel];
    }

    [[nodiscard]] bool has_colour(std::int64_t pixel, std::uint8_t ring) const {
        return element(colours_, pixel) > 0 || (rings_[pixel] != 0 && rings_[pixel] < ring);
    }

    bool extend(std::int64_t pixel, std::uint8_t ring) {
        const std::int64_t x = pixel % size_.width;
        const std::int64_t y = pixel / size_.width;
        std::array<float, 3> sum{};
        float count = 0;
        for (auto v = std::max<std::int64_t>(y - 1, 0); v < std::min(y + 2, size_.height); ++v) {
            for (auto u = std::max<std::int64_t>(x - 1, 0); u < std::min(x + 2, size_.width); ++u) {
                if (has_colour((v * size_.width) + u, ring)) {
                    for (std::int64_t c = 0; c < colours_; ++c) {
                        sum[c] += element(c, (v * size_.width) + u);
                    }
                    ++count;
                }
            }
        }
        if (count == 0) {
            return false;
        }
        for (std::int64_t c = 0; c < colours_; ++c) {
            element(c, pixel) = sum[c] / count;
        }
        rings_[pixel] = ring;
        return true;
    }

    float* tile_;
    TensorSize size_;
    std::int64_t colours_;
    std::vector<std::uint8_t> rings_;  ///< The ring that filled each pixel, or 0.
};

}  // namespace

void extend_visible_colours(gpu::Recorder& recorder, const Array& tiles) {
    const TensorSize size = TensorSize::of(tiles.shape(), Layout::nchw);
    if (recorder.device().is_gpu()) {
        extend_gpu(recorder, tiles, size);
        return;
    }
    for (std::int64_t tile = 0; tile < size.count; ++tile) {
        Extender(host_data<float>(tiles) + (tile * size.tile_elements()), size).run();
    }
}

// The tiles are resized as one tall picture, with enough of a border that none sees the next.
void enlarge_alpha(gpu::Recorder& recorder, const TileView& source, const TensorSize& size,
                   int scale, const TileView& target) {
    const TensorSize small{size.count, 1, size.height + (2 * cubic_reach),
                           size.width + (2 * cubic_reach)};
    const TensorSize large{size.count, 1, small.height * scale, small.width * scale};
    const Raster stack = empty_raster(recorder.device(),
                                      {{small.width, small.count * small.height}, {1}, DType::f32});
    mix_channels(recorder, source.from(0, -cubic_reach), {}, TileView::of(stack.samples, small),
                 small);
    const Raster resized = resize_raster(recorder, stack, large.width, large.count * large.height,
                                         ResizeMethod::cubic);
    mix_channels(recorder, TileView::of(resized.samples, large).from(0, cubic_reach * scale),
                 {.clamps = true}, target,
                 {size.count, 1, size.height * scale, size.width * scale});
}

}  // namespace windrow::detail
