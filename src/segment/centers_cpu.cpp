// The steps of clustering that take one centre at a time. centers.wgsl is their twin.
#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/arrays.hpp"
#include "cpu/parallel.hpp"
#include "segment/clusters.hpp"
#include "segment/colors.hpp"

namespace windrow::detail::segment {
namespace {

constexpr std::int64_t centers_per_task = 1024;

std::int32_t mean(std::uint64_t sum, std::uint64_t count) {
    return static_cast<std::int32_t>((sum + (count / 2)) / count);
}

std::uint32_t spread_of(std::uint32_t variance) {
    // log2 in 1/256, with a parabola between the octaves.
    const std::uint32_t octave = std::bit_width(variance) - 1;
    const std::uint32_t fraction = ((variance << 8) >> octave) & 255;
    const std::uint32_t logarithm =
        (octave * 256) + fraction + ((fraction * (256 - fraction) * 11) >> 13);
    const std::uint32_t weight = std::max((adaptive_weight + (variance / 2)) / variance, 1U);
    return weight | (((logarithm * bias_per_octave) >> 8) << weight_bits);
}

Center moved_center(const Center& center, const Sums& sums, bool adaptive) {
    const std::uint64_t count = sums[0];
    if (count == 0 || (center.color & frozen_center) != 0) {
        return center;
    }
    const std::uint32_t color =
        pack_color({mean(sums[1], count), mean(sums[2], count), mean(sums[3], count)});
    std::uint32_t spread = plain_weight;
    if (adaptive) {
        const std::int32_t variance = mean(sums[6], count) - color_distance(color, center.color);
        spread = spread_of(std::max(variance, 0) + variance_floor);
    }
    return {color, mean(sums[4] * 16, count), mean(sums[5] * 16, count), spread};
}

/// With NaN as 0: scaled, rounded and clamped.
std::int32_t whole(float value, float scale, std::int32_t low, std::int32_t high) {
    const float rounded = std::isnan(value) ? 0 : std::nearbyint(value * scale);
    return static_cast<std::int32_t>(
        std::clamp(rounded, static_cast<float>(low), static_cast<float>(high)));
}

std::array<float, 3> color_scales(const ClusterParams& params) {
    return params.rgb != 0 ? std::array{1.F, 1.F, 1.F}
                           : std::array<float, 3>{2, slic_chroma_steps, slic_chroma_steps};
}

Color color_offsets(const ClusterParams& params) {
    return params.rgb != 0 ? Color{} : Color{0, a_offset, b_offset};
}

}  // namespace

void move_centers_cpu(const ClusterParams& params, const Array& sums, const Array& centers,
                      const Array& moved) {
    Sums* const totals = host_data<Sums>(sums);
    const Center* const from = host_data<Center>(centers);
    auto* const to = host_data<Center>(moved);
    cpu::parallel_for(
        sums.device(), params.labels, centers_per_task, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t i = begin; i < end; ++i) {
                to[i] = moved_center(from[i], std::exchange(totals[i], {}), params.adaptive != 0);
            }
        });
}

void resume_cpu(const ClusterParams& params, const Array& earlier_centers,
                const Array& earlier_seeds, const Array& seeds, const Array& centers,
                const Array& next_seeds) {
    const Center* const now = host_data<Center>(seeds);
    const Center* const then = host_data<Center>(earlier_seeds);
    const auto has_changed = [&](std::uint32_t index) {
        return now[index].spread != then[index].spread ||
               color_distance(now[index].color, then[index].color) > still_mean_distance;
    };
    for (std::uint32_t index = 0; index < params.labels; ++index) {
        Center center = host_data<Center>(earlier_centers)[index];
        center.color |= frozen_center;
        for (std::uint32_t i = 0; i < 9; ++i) {
            const std::uint32_t column = (index % params.columns) + (i % 3) - 1;
            const std::uint32_t row = (index / params.columns) + (i / 3) - 1;
            if (column < params.columns && row < params.rows &&
                has_changed((row * params.columns) + column)) {
                center.color &= ~frozen_center;
            }
        }
        host_data<Center>(centers)[index] = has_changed(index) ? now[index] : center;
        host_data<Center>(next_seeds)[index] = has_changed(index) ? now[index] : then[index];
    }
}

void import_centers_cpu(const ClusterParams& params, const Array& floats, const Array& centers) {
    const float* values = host_data<float>(floats);
    auto* const to = host_data<Center>(centers);
    for (std::uint32_t index = 0; index < params.labels; ++index, values += 5) {
        Color color = color_offsets(params);
        for (int i = 0; i < 3; ++i) {
            color[i] += whole(values[i + 2], color_scales(params)[i], -color[i],
                              (i == 0 ? 255 : 1023) - color[i]);
        }
        to[index] = values[0] >= 0 ? Center{pack_color(color), whole(values[0], 16, 0, 1 << 24),
                                            whole(values[1], 16, 0, 1 << 24), plain_weight}
                                   : Center{};
    }
}

void export_centers_cpu(const ClusterParams& params, const Array& centers, const Array& floats) {
    const Center* const from = host_data<Center>(centers);
    auto* values = host_data<float>(floats);
    for (std::uint32_t index = 0; index < params.labels; ++index, values += 5) {
        const Center& center = from[index];
        values[0] = static_cast<float>(center.x) / 16;
        values[1] = static_cast<float>(center.y) / 16;
        for (int i = 0; i < 3; ++i) {
            const std::int32_t channel = unpack_color(center.color)[i] - color_offsets(params)[i];
            values[i + 2] = static_cast<float>(channel) * (1 / color_scales(params)[i]);
        }
        if (center.spread == 0) {
            std::fill_n(values, 5, -1.F);
        }
    }
}

}  // namespace windrow::detail::segment
