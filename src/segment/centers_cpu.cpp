// The steps of clustering that take one centre at a time. centers.wgsl is their twin.
#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/arrays.hpp"
#include "cpu/parallel.hpp"
#include "segment/clusters.hpp"
#include "segment/colors.hpp"
#include "segment/moments.hpp"

namespace windrow::detail::segment {
namespace {

constexpr std::int64_t centers_per_task = 1024;

std::uint32_t spread_of(std::uint32_t own_variance, const ClusterParams& params) {
    if (params.variance_floor == 0) {
        return plain_weight;
    }
    const std::uint32_t variance = own_variance + params.variance_floor;
    const std::uint32_t weight = std::max((adaptive_weight + (variance / 2)) / variance, 1U);
    return weight | (((logarithm(variance) * bias_per_octave) >> 8) << weight_bits);
}

/// An unused centre stays so, and one over a masked pixel stays as it is.
Center revived(const Center& center, const ClusterParams& params, const std::uint32_t* colors) {
    const std::int64_t x = std::min<std::int64_t>((center.x + 8) / 16, params.width - 1);
    const std::int64_t y = std::min<std::int64_t>((center.y + 8) / 16, params.height - 1);
    const std::uint32_t color = colors[(y * params.width) + x];
    if (center.spread == 0 || color == masked_pixel) {
        return center;
    }
    return {color, center.x, center.y, spread_of(0, params)};
}

Center moved_center(const Center& center, const Sums& sums, const ClusterParams& params,
                    const std::uint32_t* colors) {
    const std::uint64_t count = sums[0];
    const bool is_free = (center.color & frozen_center) == 0;
    if (is_free && count < params.least_pixels) {
        return revived(center, params, colors);
    }
    if (!is_free || count == 0) {
        return center;
    }
    // One division in place of six. With a half added, rounding cannot carry a quotient across a
    // whole number unless the sum is huge.
    const double share = 1 / static_cast<double>(static_cast<std::int64_t>(count));
    const auto mean_of = [&](std::uint64_t sum) {
        const auto rounded = static_cast<std::int64_t>(sum + (count / 2));
        return count < (1 << 24)
                   ? static_cast<std::int32_t>((static_cast<double>(rounded) + 0.5) * share)
                   : mean(sum, count);
    };
    const std::uint32_t color = pack_color({mean_of(sums[1]), mean_of(sums[2]), mean_of(sums[3])});
    const std::int32_t variance = mean_of(sums[6]) - color_distance(color, center.color);
    const std::uint32_t spread = spread_of(std::max(variance, 0), params);
    return {color, mean_of(sums[4] * 16), mean_of(sums[5] * 16), spread};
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

void move_centers_cpu(const ClusterParams& params, const PixelMap& colors, const Array& sums,
                      const Array& centers, const Array& moved) {
    Sums* const totals = host_data<Sums>(sums);
    const Center* const from = host_data<Center>(centers);
    auto* const to = host_data<Center>(moved);
    const auto* const pixels = host_data<const std::uint32_t>(colors.words);
    cpu::parallel_for(
        sums.device(), params.labels, centers_per_task, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t i = begin; i < end; ++i) {
                to[i] = moved_center(from[i], std::exchange(totals[i], {}), params, pixels);
            }
        });
}

void centers_of_stats_cpu(const ClusterParams& params, const RegionStats& stats,
                          const Array& centers) {
    const float* centroid = host_data<float>(stats.centroid);
    const float* means = host_data<float>(stats.mean);
    const float* variances = host_data<float>(stats.variance);
    for (Center& center : std::span(host_data<Center>(centers), stats.area.capacity())) {
        Color color{};
        std::uint32_t variance = 0;
        for (std::int32_t& channel : color) {
            channel = (static_cast<std::int32_t>(2 * *means++) + 1) / 2;
            variance += static_cast<std::uint32_t>(*variances++);
        }
        center = {pack_color(color), static_cast<std::int32_t>(16 * centroid[0]),
                  static_cast<std::int32_t>(16 * centroid[1]), spread_of(variance, params)};
        centroid += 2;
    }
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
