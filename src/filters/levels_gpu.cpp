#include <bit>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/images.hpp"
#include "filters/levels.hpp"
#include "gpu/blocks.hpp"
#include "primitives/keys.hpp"

namespace windrow::detail {
namespace {

constexpr int level_count = 256;
constexpr std::int64_t group_threads = 256;
constexpr std::int64_t levels_in_a_word = 4;

struct LevelsParams {
    std::uint32_t pixels;
};

/// The inverse of ordered_key().
template <class T>
T sample_of_key(std::uint32_t key) {
    if constexpr (std::is_integral_v<T>) {
        return static_cast<T>(key);
    } else {
        constexpr std::uint32_t zero = ordered_key(0.0F);
        return key >= zero ? std::bit_cast<float>(key - zero) : -std::bit_cast<float>(zero - key);
    }
}

/// Appends, for each level, the key of the least sample that `reaches(sample, level)`, or one past
/// the greatest sample's if none does.
template <class T, class Reaches>
void append_bounds(std::vector<std::uint32_t>& bounds, const Reaches& reaches) {
    using Limits = std::numeric_limits<T>;
    constexpr T greatest = Limits::has_infinity ? Limits::infinity() : Limits::max();
    std::uint32_t first = ordered_key<T>(Limits::has_infinity ? -greatest : 0);
    for (int level = 0; level < level_count; ++level) {
        for (std::uint32_t end = ordered_key(greatest) + 1; first < end;) {
            const std::uint32_t middle = first + ((end - first) / 2);
            if (reaches(sample_of_key<T>(middle), level)) {
                end = middle;
            } else {
                first = middle + 1;
            }
        }
        bounds.push_back(first);
    }
}

/// The two tables of the shader: `first` and `second` are as in append_bounds().
template <class T>
Array upload_bounds(const Device& device, const auto& first, const auto& second) {
    std::vector<std::uint32_t> bounds;
    append_bounds<T>(bounds, first);
    append_bounds<T>(bounds, second);
    return upload(device, bounds);
}

Kernel kernel_of(const Raster& source, bool quantises, bool masked) {
    return gpu::builtin(
        source.device(), "filters/levels.wgsl", "main",
        gpu::with_samples(source, {{"TYPE", source.dtype == DType::f32 ? "f32" : "u32"},
                                   {"GROUP_THREADS", group_threads},
                                   {"LEVELS", level_count},
                                   {"QUANTISES", quantises},
                                   {"MASKED", masked}}));
}

std::vector<Block> blocks_of(const gpu::Recorder& recorder, const Raster& source) {
    return gpu::blocks(recorder, source.extent.rows(), {.item_bytes = source.row_bytes()});
}

}  // namespace

void quantise_gpu(gpu::Recorder& recorder, const Raster& source, const ValueRange& range,
                  const Raster& levels) {
    const Array bounds = with_sample_type(source.dtype, [&]<class T>(T) {
        const Stretch<T> stretch(range);
        return upload_bounds<T>(
            recorder.device(), [&](T sample, int level) { return stretch(sample) >= level; },
            [](T alpha, int level) { return alpha_level(alpha) >= level; });
    });
    const Kernel kernel = kernel_of(source, true, false);
    for (const Block& block : blocks_of(recorder, source)) {
        const std::int64_t pixels = block.size() * source.extent.width;
        recorder.dispatch(
            kernel, {block.of(source.samples), bounds, block.of(levels.samples)},
            ceil_div(pixels * source.channels.count, levels_in_a_word * group_threads),
            LevelsParams{as_u32(pixels)});
    }
}

bool fits_8_bits_gpu(gpu::Recorder& recorder, const Raster& source, const Array& mask) {
    const Array bounds = with_sample_type(source.dtype, [&]<class T>(T) {
        return upload_bounds<T>(
            recorder.device(), [](T sample, int level) { return unrounded_level(sample) >= level; },
            [](T sample, int level) { return unrounded_level(sample) > level; });
    });
    const Kernel kernel = kernel_of(source, false, static_cast<bool>(mask));
    const Array misfits = Array::zeros(recorder.device(), DType::u32, {1});
    for (const Block& block : blocks_of(recorder, source)) {
        const std::int64_t pixels = block.size() * source.extent.width;
        std::vector<Array> arrays{block.of(source.samples), bounds, misfits};
        if (mask) {
            arrays.push_back(block.of(mask));
        }
        recorder.dispatch(kernel, std::move(arrays), ceil_div(pixels, group_threads),
                          LevelsParams{as_u32(pixels)});
    }
    return misfits.read<std::uint32_t>()[0] == 0;
}

}  // namespace windrow::detail
