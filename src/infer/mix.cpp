#include "infer/mix.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/parallel.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t mix_threads = 256;

struct MixParams {
    std::array<std::array<float, 4>, 3> weights;
    std::array<std::uint32_t, 4> source_steps;
    std::array<std::uint32_t, 4> target_steps;
    std::array<std::uint32_t, 4> size;
    std::uint32_t source_first;
    std::uint32_t target_first;
    std::uint32_t inputs;
    std::uint32_t clamps;
};

std::array<std::uint32_t, 4> steps_of(const TileView& view) {
    return {as_u32(view.pixel_step), as_u32(view.row_step), as_u32(view.channel_step),
            as_u32(view.tile_step)};
}

void mix_gpu(gpu::Recorder& recorder, const TileView& source, const ChannelMix& mix,
             const TileView& target, const TensorSize& size) {
    recorder.dispatch(gpu::builtin(recorder.device(), "infer/mix.wgsl", "mix_channels",
                                   {{"THREADS", mix_threads}}),
                      {source.values, target.values},
                      ceil_div(size.count * size.height * size.width, mix_threads),
                      MixParams{.weights = mix.weights,
                                .source_steps = steps_of(source),
                                .target_steps = steps_of(target),
                                .size = {as_u32(size.width), as_u32(size.height),
                                         as_u32(size.channels), as_u32(size.count)},
                                .source_first = as_u32(source.first),
                                .target_first = as_u32(target.first),
                                .inputs = as_u32(mix.inputs),
                                .clamps = mix.clamps ? 1U : 0U});
}

float* row_of(const TileView& view, std::int64_t tile, std::int64_t channel, std::int64_t y) {
    return host_data<float>(view.values) + view.first + (tile * view.tile_step) +
           (channel * view.channel_step) + (y * view.row_step);
}

/// Plain loops: a model takes thousands of times as long.
void mix_cpu(const TileView& source, const ChannelMix& mix, const TileView& target,
             const TensorSize& size) {
    const auto mix_row = [&](std::int64_t tile, std::int64_t y, std::int64_t c) {
        const std::array<float, 4> weights = mix.weights[c];
        const float* const in = row_of(source, tile, 0, y);
        float* const out = row_of(target, tile, c, y);
        for (std::int64_t x = 0; x < size.width; ++x) {
            float value = 0;
            for (int k = 0; k < mix.inputs; ++k) {
                value += weights[k] * in[(x * source.pixel_step) + (k * source.channel_step)];
            }
            value += weights[3];
            out[x * target.pixel_step] = mix.clamps ? std::clamp(value, 0.0F, 1.0F) : value;
        }
    };
    cpu::parallel_for(source.values.device(), size.count * size.height,
                      tile_rows_per_task(size.width), [&](std::int64_t begin, std::int64_t end) {
                          for (std::int64_t row = begin; row < end; ++row) {
                              for (std::int64_t c = 0; c < size.channels; ++c) {
                                  mix_row(row / size.height, row % size.height, c);
                              }
                          }
                      });
}

}  // namespace

void mix_channels(gpu::Recorder& recorder, const TileView& source, const ChannelMix& mix,
                  const TileView& target, const TensorSize& size) {
    if (recorder.device().is_gpu()) {
        mix_gpu(recorder, source, mix, target, size);
    } else {
        mix_cpu(source, mix, target, size);
    }
}

}  // namespace windrow::detail
